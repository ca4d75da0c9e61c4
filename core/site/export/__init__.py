"""Writing a terrain, and all that stands on it, for game engines and for a GIS."""
