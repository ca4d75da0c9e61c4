"""What lies and grows on a terrain, worked out from its shape."""
