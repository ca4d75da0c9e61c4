"""The operators of the Hill panel."""
