"""The work behind dev.py. Only `package` needs more than the standard library."""
