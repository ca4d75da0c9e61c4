"""Dressing a terrain: its material, water and plants."""
