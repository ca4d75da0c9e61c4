"""Import Map."""
