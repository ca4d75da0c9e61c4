"""Scans as Blender objects."""
