"""Rigid-body bakes: sampling characters and props from the scene, and keying their simulated motion."""
