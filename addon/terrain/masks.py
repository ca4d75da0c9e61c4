"""A terrain's cover masks (snow, rock, grass, scree and forest), as grey colour attributes on its vertices.

The user can paint them. A hidden copy keeps the values that dressing computed, so any difference from that is
paint, which outlasts dressing again. Arrays are (vertices, masks), in the order of `MASKS`.

Dressing is the step that works out a terrain's cover, and adds its plants and water.
"""

from typing import Any

import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.dressing.results import MASKS
from ..scene import attributes

_COMPUTED_NAMES = [f".ridgelift_{name}" for name in MASKS]  # of the hidden copies
_MIN_PAINT = 0.002  # A smaller difference is rounding.


def _has_attribute(mesh: Any, name: str, data_type: str) -> bool:
    """Return whether the mesh has an attribute with this name and type on its vertices."""
    attribute = mesh.attributes.get(name)
    return bool(attribute) and (attribute.data_type, attribute.domain) == (data_type, "POINT")


def read(mesh: Any) -> Floats | None:
    """Return the masks with any paint, or None if the mesh lacks one of them."""
    if not all(_has_attribute(mesh, name, "FLOAT_COLOR") for name in MASKS):
        return None
    return np.column_stack([attributes.read(mesh, name)[:, :3].mean(axis=1) for name in MASKS])


def read_paint(mesh: Any) -> Floats | None:
    """Return the values that the user has painted, with NaN elsewhere, or None if there is no paint."""
    current = read(mesh)
    if current is None or not all(_has_attribute(mesh, name, "FLOAT") for name in _COMPUTED_NAMES):
        return None
    computed = np.column_stack([attributes.read(mesh, name) for name in _COMPUTED_NAMES])
    is_painted = np.abs(current - computed) > _MIN_PAINT
    return np.where(is_painted, current, np.nan) if is_painted.any() else None


def write(mesh: Any, computed: Floats) -> None:
    """Store newly computed masks under any paint. Another attribute that has a mask's name is renamed."""
    paint = read_paint(mesh)
    active_name = mesh.color_attributes.active_color_name
    default_name = mesh.color_attributes.default_color_name
    values = computed if paint is None else np.where(np.isnan(paint), computed, paint)
    for index, name in enumerate(MASKS):
        if name in mesh.attributes and not _has_attribute(mesh, name, "FLOAT_COLOR"):
            mesh.attributes[name].name = f"{name} before dressing"
        _write_grey(mesh, name, values[:, index])
        attributes.write(mesh, _COMPUTED_NAMES[index], "FLOAT", computed[:, index])
    mesh.color_attributes.active_color_name = active_name or MASKS[0]
    mesh.color_attributes.default_color_name = default_name


def copy_paint(source: Any, target: Any) -> bool:
    """Copy paint between two dressed objects, by nearest vertex, and return whether there was any."""
    paint = read_paint(source.data)
    if paint is None or (values := read(target.data)) is None:
        return False
    to_source = source.matrix_world.inverted_safe() @ target.matrix_world
    nearest = attributes.nearest(
        [vertex.co for vertex in source.data.vertices],
        [to_source @ vertex.co for vertex in target.data.vertices],
    )
    painted = np.where(np.isnan(paint[nearest]), values, paint[nearest])
    for name, mask in zip(MASKS, painted.T, strict=True):
        _write_grey(target.data, name, mask)
    return True


def _write_grey(mesh: Any, name: str, values: Floats) -> None:
    rgba = np.column_stack([values, values, values, np.ones_like(values)])
    attributes.write(mesh, name, "FLOAT_COLOR", rgba)
