"""From ground points to a terrain mesh, and what covers it."""
