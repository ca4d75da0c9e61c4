"""The work behind dev.py. Only `package`, `wheels` and `reference` need more than the standard library."""
