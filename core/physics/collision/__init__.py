"""Collision queries against the scene's triangles."""
