"""Reading a terrain's natural ground: its mesh with its modifiers and shape keys, but with no earthworks.

The *earthworks* are the modifier that cuts and fills it for pistes, ski hills and meshes that are set in.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from ...core.geometry.mesh import Mesh
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ..runtime.overrides import all_overridden
from ..scene import attributes, records

EARTHWORKS_KINDS = "earthworks", "hill cut"  # of the node group's record. Files of 0.7 have the second.
_NOT_SHAPING = "COLLISION", "PARTICLE_SYSTEM", "SURFACE"  # types of modifier


def is_earthworks(modifier: Any) -> bool:
    """Return whether this is the modifier that cuts and fills a terrain."""
    return modifier.type == "NODES" and records.is_a(modifier.node_group, *EARTHWORKS_KINDS)


def is_shaping(modifier: Any) -> bool:
    """Return whether a modifier is one of the user's that may change the ground."""
    return modifier.type not in _NOT_SHAPING and not is_earthworks(modifier)


def is_modified(terrain: Any) -> bool:
    """Return whether the natural ground may differ from the terrain's own mesh."""
    is_shaped = any(is_shaping(modifier) and modifier.show_viewport for modifier in terrain.modifiers)
    return is_shaped or bool(terrain.data.shape_keys)


def without_earthworks(terrain: Any) -> AbstractContextManager[None]:
    """Return a context manager within which the terrain's earthworks are switched off in the viewport."""
    return all_overridden(filter(is_earthworks, terrain.modifiers), "show_viewport", False)


@contextmanager
def natural_mesh(context: Any, terrain: Any) -> Iterator[Any]:
    """Yield the Blender mesh of the natural ground, which is valid only inside the `with` block."""
    if not is_modified(terrain):
        yield terrain.data
        return
    with without_earthworks(terrain):
        evaluated = terrain.evaluated_get(context.evaluated_depsgraph_get()).data
        yield evaluated if evaluated.polygons else terrain.data


def triangles_of(mesh: Any, matrix: Floats) -> Mesh:
    """Return a Blender mesh's triangles, transformed by a 4 by 4 matrix."""
    return Mesh(transform_points(matrix, attributes.read(mesh, "position")), attributes.triangles(mesh))
