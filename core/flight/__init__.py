"""Wings and the air that they fly in. SI units, Z up, angles in radians."""
