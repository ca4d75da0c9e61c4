"""Reading and writing a soft body's paint: its weights in vertex groups such as "Soft Pin".

A group is known here by the second word of its name.
"""

from typing import Any

import numpy as np

from ....core.physics.soft.settings import PAINTS, group_name
from ....core.runtime.arrays import Floats


def read(target: Any, mesh: Any) -> dict[str, Floats]:
    """Return each vertex's weight in those of the groups that the object has, by their short names.

    `mesh` is the object's own mesh or its evaluated one.
    """
    return _read(mesh, {name: target.vertex_groups.find(group_name(name)) for name in PAINTS})


def read_group(target: Any, mesh: Any, name: str) -> Any:
    """Return each vertex's weight in the group with this full name, or None if the object has no such."""
    return _read(mesh, {name: target.vertex_groups.find(name)}).get(name)


def _read(mesh: Any, indices: dict[str, int]) -> dict[str, Floats]:
    """Return each vertex's weight in the groups at these indices, of which -1 stands for a missing one."""
    weights = {index: np.zeros(len(mesh.vertices)) for index in indices.values() if index >= 0}
    if not weights:
        return {}
    for vertex in mesh.vertices:
        for membership in vertex.groups:
            if membership.group in weights:
                weights[membership.group][vertex.index] = membership.weight
    return {name: weights[index] for name, index in indices.items() if index >= 0}


def write(target: Any, name: str, weights: Floats) -> Any:
    """Set each vertex's weight in a group, which is made if it is missing, and return the group."""
    group = target.vertex_groups.get(group_name(name)) or target.vertex_groups.new(name=group_name(name))
    for weight in np.unique(weights):
        group.add(np.flatnonzero(weights == weight).tolist(), weight, "REPLACE")
    return group
