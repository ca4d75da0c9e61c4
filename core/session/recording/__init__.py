"""The .flight format: writing it, reading it and playing it back."""
