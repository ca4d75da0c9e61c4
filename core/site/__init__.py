"""What stands on a terrain, and the export of it all."""
