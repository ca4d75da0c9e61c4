"""Collision with a scene's triangles, instances included."""
