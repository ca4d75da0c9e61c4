"""Ski lifts: their layout, their structures and their moving carriers."""
