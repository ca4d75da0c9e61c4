"""Reading scans, cleaning them and finding their ground."""
