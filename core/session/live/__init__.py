"""Simulations that record themselves, and the preparation that comes before them."""
