"""A resort's trail map, and the table of its runs."""
