"""Pistes and lifts."""
