"""The operators of the top panel."""
