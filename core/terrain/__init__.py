"""Terrain meshes: reconstructed from scans, or generated and eroded."""
