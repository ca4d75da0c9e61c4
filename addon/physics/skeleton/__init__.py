"""Reading armatures and what is attached to them."""
