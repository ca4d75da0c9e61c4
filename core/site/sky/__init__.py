"""The sky: its colours from day to night, its clouds, and the land beyond a terrain. It needs only numpy."""
