"""Preferences, stored flights and sample scenes."""
