"""Reading and writing Blender's data: the helpers that every subject shares."""
