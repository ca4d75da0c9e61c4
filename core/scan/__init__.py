"""Scans: reading them, their units and coordinate systems, and their ground."""
