"""The operators of the Mountains panel."""
