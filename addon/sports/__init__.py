"""Thermals, gates and ski jumpers as Blender objects."""
