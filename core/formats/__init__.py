"""File formats and coordinate systems."""
