"""Simulations that record themselves, and the work before they start."""
