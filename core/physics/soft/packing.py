"""All the bodies of a simulation in one set of arrays, with their indices moved to match."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...geometry.transforms import norm
from ...runtime.arrays import Floats, Records
from . import state
from .discretization import Discretization

# An array, its column of indices, and the array that they point into.
_POINTERS = (
    ("cells", "corners", "nodes"),
    ("forms", "piece", "pieces"),
    ("probes", "nodes", "nodes"),
    ("patches", "probes", "probes"),
    ("patches", "piece", "pieces"),
    ("pieces", "nodes", "nodes"),
    ("links", "nodes", "nodes"),
    ("pins", "probe", "probes"),
)


def together(casts: Sequence[Discretization], fps: float, gravity: Floats) -> tuple[state.SoftState, Records]:
    """The arrays of all the bodies, and their pins."""
    parts: dict[str, list[Any]] = {name: [] for name in (*state.SoftState._fields, "pins")}
    at, fields = dict.fromkeys(parts, 0), dict[int, int]()
    for cast in casts:
        cage, is_new = cast.mould.cage, id(cast.mould) not in fields
        own = {
            "positions": cast.rest,
            "velocities": cast.velocities(fps),
            "pulls": np.tile(gravity, (len(cast.rest), 1)),
            "lightness": 1 / cast.masses,
            "nodes": cast.nodes(),
            "cells": cast.cells(),
            "forms": cast.forms(),
            "cell_boxes": np.zeros((len(cage.corners), 6)),
            "boxes": cage.boxes,
            "probes": cast.probes.copy(),
            "patches": cast.patches(),
            "pieces": cast.pieces(),
            "links": cast.links(),
            "bodies": cast.body(norm(gravity)),
            "distances": cage.field.distances.ravel()[: None if is_new else 0],
            "pins": cast.pins.copy(),
        }
        own["bodies"]["field"] = fields.setdefault(id(cast.mould), at["distances"])
        for name in ("nodes", "cells", "patches", "pieces", "boxes"):
            own["bodies"][name] = at[name], at[name] + len(own[name])
        own["patches"]["cell"] += at["cells"] * (own["patches"]["cell"] >= 0)
        for name, column, target in _POINTERS:
            own[name][column] += at[target]
        for name, values in own.items():
            parts[name].append(values)
            at[name] += len(values)
    *arrays, pins = (np.concatenate(each, dtype=each[0].dtype) for each in parts.values())
    return state.SoftState(*arrays), pins
