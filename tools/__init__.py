"""The work behind dev.py. Only `package` and `reference` need more than the standard library."""
