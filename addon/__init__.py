"""All that touches Blender, bar the operators."""
