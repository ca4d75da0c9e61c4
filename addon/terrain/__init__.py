"""Terrains as Blender objects."""
