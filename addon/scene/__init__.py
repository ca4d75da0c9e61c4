"""Core results to Blender data, and Blender data to core inputs."""
