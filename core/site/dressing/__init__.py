"""Ground cover, water and vegetation."""
