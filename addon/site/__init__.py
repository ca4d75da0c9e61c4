"""What stands on a terrain, as Blender objects."""
