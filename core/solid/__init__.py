"""Full 3D surfaces from points, for cliffs, overhangs and towers."""
