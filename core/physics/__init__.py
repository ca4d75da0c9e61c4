"""Rigid bodies, characters and soft bodies."""
