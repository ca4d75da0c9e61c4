"""Undergrowth: the models of grass, herbs, shrubs, dead wood and stones, and the layers that they grow in."""
