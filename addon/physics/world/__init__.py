"""The one physics world in Blender: choosing what is baked, reading the scene, and writing the result."""
