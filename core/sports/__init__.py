"""The physics of flying and of ski jumping."""
