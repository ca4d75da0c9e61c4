"""The operators of the Scan panel."""
