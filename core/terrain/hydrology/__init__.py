"""Drainage basins, and the flow of water over a height field."""
