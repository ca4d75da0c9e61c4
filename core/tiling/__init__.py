"""Surveys that are too large for memory: sorted into tiles on disk, and built a tile at a time."""
