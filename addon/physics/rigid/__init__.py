"""Ragdolls, walkers and props."""
