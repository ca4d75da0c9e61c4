"""The operators of the Physics panel."""
