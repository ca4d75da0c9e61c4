"""Surfaces with overhangs, by Poisson reconstruction, RIMLS or ball pivoting."""
