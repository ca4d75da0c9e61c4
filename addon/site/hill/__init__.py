"""A ski hill's objects, and the earthworks under hills and pistes."""
