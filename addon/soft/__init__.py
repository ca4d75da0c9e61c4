"""Meshes and water to the core, and soft bodies' motion to shape keys and bones."""
