"""Ski runs and lifts along drawn lines. Places are in the world, in metres."""
