"""The operators of the Walk panel."""
