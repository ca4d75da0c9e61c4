"""Reading a terrain, and all that stands on it, from the scene for an export job."""
