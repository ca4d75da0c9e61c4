"""Vectors, rotations, point clouds, height fields, meshes, and the searches and solvers on them."""
