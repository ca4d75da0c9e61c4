"""Export Trail Map."""
