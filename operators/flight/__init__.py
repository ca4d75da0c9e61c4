"""The operators of the Recorded Flight panel."""
