"""The operators of the Soft Bodies panel."""
