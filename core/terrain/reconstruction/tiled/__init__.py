"""Height fields from surveys that are too large for memory."""
