"""Soft bodies and water."""
