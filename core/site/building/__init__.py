"""Buildings, from a scan's roof points or from a map's footprints."""
