"""Cutting and filling a terrain to meet the pistes, ski hills and other works that are set into it."""
