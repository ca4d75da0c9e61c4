"""Ski jumping hills: their certificates, profiles, structures and earthworks."""
