"""Growing trees: their catalog, their wood and foliage, and the textures of both."""
