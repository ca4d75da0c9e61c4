"""Pistes, and the roads, streams, lakes and forests between them."""
