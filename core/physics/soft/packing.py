"""Concatenating the arrays of all the bodies in a simulation, with their indices offset to match.

The kernels step all the bodies at once, so each kind of record is kept in one array. A body's own record
holds its range in each of them. A `model` is one body's finite elements, and a pin holds a point of its
surface to its animation.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...runtime.arrays import Floats, Records
from .cloth.model import ClothModel
from .discretization import Discretization
from .state import Cell, CellShape, Link, SoftArrays

# An array, its field that holds indices, and the array that those point into.
_INDEX_FIELDS = (
    ("cells", "corners", "nodes"),
    ("cell_shapes", "piece", "pieces"),
    ("probes", "nodes", "nodes"),
    ("patches", "probes", "probes"),
    ("patches", "piece", "pieces"),
    ("pieces", "nodes", "nodes"),
    ("links", "nodes", "nodes"),
    ("edges", "nodes", "nodes"),
    ("pins", "probe", "probes"),
)
_BODY_RANGES = "nodes", "cells", "links", "edges", "patches", "pieces", "bvh_boxes"
_NO_CAGE: dict[str, Any] = {
    "cells": np.zeros(0, Cell.dtype),
    "cell_shapes": np.zeros(0, CellShape.dtype),
    "cell_boxes": np.zeros((0, 6)),
    "bvh_boxes": np.zeros((0, 6)),
    "links": np.zeros(0, Link.dtype),
    "distances": np.zeros(0, np.float32),
}

Model = Discretization | ClothModel


def pack(
    models: Sequence[Model], fps: float, gravity: Floats, spare_nodes: int = 0
) -> tuple[SoftArrays, Records]:
    """Return the arrays of all the bodies, and their pins. Copies of a mesh share one distance field.

    `gravity` is a vector in m/s². `fps` turns a mesh's motion into its first frame into velocities.
    The `spare_nodes` at the end are for the proxies of rigid bodies.
    """
    parts: dict[str, list[Any]] = {name: [] for name in (*SoftArrays._fields, "pins")}
    offsets = dict.fromkeys(parts, 0)
    first_voxels: dict[int, int] = {}  # by the id of a rest shape
    for model in models:
        arrays = _NO_CAGE | model.arrays(fps, gravity)
        if isinstance(model, Discretization):
            if id(model.rest_shape) in first_voxels:
                arrays["distances"] = arrays["distances"][:0]
            arrays["bodies"]["first_voxel"] = first_voxels.setdefault(
                id(model.rest_shape), offsets["distances"]
            )
        for name in _BODY_RANGES:
            arrays["bodies"][name] = offsets[name], offsets[name] + len(arrays[name])
        patch_cells = arrays["patches"]["cell"]
        patch_cells[patch_cells >= 0] += offsets["cells"]  # A tentacle's patches have -1.
        for name, field, target in _INDEX_FIELDS:
            arrays[name][field] += offsets[target]
        for name, values in arrays.items():
            parts[name].append(values)
            offsets[name] += len(values)
    for name in ("positions", "velocities", "accelerations", "inverse_masses"):
        parts[name].append(np.zeros((spare_nodes, *parts[name][0].shape[1:])))
    packed = {name: np.concatenate(chunks, dtype=chunks[0].dtype) for name, chunks in parts.items()}
    pins = packed.pop("pins")
    return SoftArrays(**packed), pins
