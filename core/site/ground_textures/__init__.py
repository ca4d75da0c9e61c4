"""Tileable textures of rock, scree, turf, litter, gravel and snow, generated with numpy alone."""
