"""A terrain's cover masks (snow, rock, grass, scree and forest), as grey colour attributes on its vertices.

The user can paint them. A hidden copy keeps the values that dressing computed, so any difference from that is
paint, which outlasts dressing again. Arrays are (vertices, masks), in the order of `MASKS`.

Dressing is the step that works out a terrain's cover, and adds its plants and water.
"""

from typing import Any

import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.dressing.results import MASKS, VertexMasks
from ..scene import attributes

_COMPUTED_NAMES = {name: f".ridgelift_{name}" for name in MASKS}  # of the hidden copies
_DIGEST = "ridgelift_masks"  # a property of the mesh: the digest of the masks that were last written
_MIN_PAINT = 1e-5  # A smaller difference is rounding.
_MARGIN = 2e-5  # Computed masks keep this far from black and white, so that painting either always shows.


def _has_attribute(mesh: Any, name: str, data_type: str) -> bool:
    """Return whether the mesh has an attribute with this name and type on its vertices."""
    attribute = mesh.attributes.get(name)
    return bool(attribute) and (attribute.data_type, attribute.domain) == (data_type, "POINT")


def read(mesh: Any) -> Floats | None:
    """Return the masks with any paint, or None if the mesh lacks one of them."""
    if not all(_has_attribute(mesh, name, "FLOAT_COLOR") for name in MASKS):
        return None
    return np.column_stack([_read_grey(mesh, name) for name in MASKS])


def read_paint(mesh: Any) -> dict[str, Floats]:
    """Return each vertex's painted value, or NaN, under the name of each mask that has any paint."""
    paint = {}
    for name, computed_name in _COMPUTED_NAMES.items():
        if _has_attribute(mesh, name, "FLOAT_COLOR") and _has_attribute(mesh, computed_name, "FLOAT"):
            current = _read_grey(mesh, name)
            is_painted = np.abs(current - attributes.read(mesh, computed_name)) > _MIN_PAINT
            if is_painted.any():
                paint[name] = np.where(is_painted, current, np.nan)
    return paint


def write(mesh: Any, computed: VertexMasks) -> None:
    """Store newly computed masks under any paint. Another attribute that has a mask's name is renamed."""
    if mesh.get(_DIGEST) == computed.digest and all(name in mesh.attributes for name in MASKS):
        return
    paint = read_paint(mesh)
    active_name = mesh.color_attributes.active_color_name
    default_name = mesh.color_attributes.default_color_name
    for name, values in zip(MASKS, computed.values.T.clip(_MARGIN, 1 - _MARGIN), strict=True):
        if name in mesh.attributes and not _has_attribute(mesh, name, "FLOAT_COLOR"):
            mesh.attributes[name].name = f"{name} before dressing"
        _write_grey(
            mesh, name, np.where(np.isnan(paint[name]), values, paint[name]) if name in paint else values
        )
        attributes.write(mesh, _COMPUTED_NAMES[name], "FLOAT", values)
    mesh.color_attributes.active_color_name = active_name or MASKS[0]
    mesh.color_attributes.default_color_name = default_name
    mesh[_DIGEST] = computed.digest
    mesh.update()


def _read_grey(mesh: Any, name: str) -> Floats:
    red, green, blue, _ = attributes.read(mesh, name).T
    return (red + green + blue) / np.float32(3)


def _write_grey(mesh: Any, name: str, values: Floats) -> None:
    rgba = np.column_stack([values, values, values, np.ones_like(values)])
    attributes.write(mesh, name, "FLOAT_COLOR", rgba)
