"""Soft bodies: jelly on a cage, wobble, and the water that they drift in."""
