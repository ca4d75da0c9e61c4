"""Reading vector maps: OpenStreetMap, GeoJSON, KML, GPX, shapefiles and GeoPackage."""
