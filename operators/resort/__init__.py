"""The operators of the Resort panel."""
