"""Soft bodies and water in Blender: reading them from the scene, writing their bakes, and undoing those."""
