"""A terrain's material, water and vegetation."""
