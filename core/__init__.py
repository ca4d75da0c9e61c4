"""Everything that runs without Blender: arrays and frozen dataclasses in, the same out."""
