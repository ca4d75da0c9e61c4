"""The operators of the Terrain panel."""
