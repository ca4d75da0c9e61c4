"""Ski hills in a scene."""
