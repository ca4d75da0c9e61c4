"""The vertex groups that a soft body reads."""

from typing import Any

import numpy as np

from ....core.physics.soft.settings import PAINTS, group_name
from ....core.runtime.arrays import Floats


def read(target: Any, mesh: Any) -> dict[str, Floats]:
    """`mesh` is the object's own, or an evaluated one."""
    groups = {name: target.vertex_groups.find(group_name(name)) for name in PAINTS}
    weights = {index: np.zeros(len(mesh.vertices)) for index in groups.values() if index >= 0}
    for vertex in mesh.vertices if weights else ():
        for each in vertex.groups:
            if each.group in weights:
                weights[each.group][vertex.index] = each.weight
    return {name: weights[index] for name, index in groups.items() if index >= 0}


def write(target: Any, name: str, weights: Floats) -> Any:
    group = target.vertex_groups.get(group_name(name)) or target.vertex_groups.new(name=group_name(name))
    for weight in np.unique(weights):
        group.add(np.flatnonzero(weights == weight).tolist(), weight, "REPLACE")
    return group
