"""The sun, and overlays on a terrain."""
