"""The operators of the Fly panel."""
