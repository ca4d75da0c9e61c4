"""The ground as a height field, decimated to a face budget."""
