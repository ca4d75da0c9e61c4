"""A terrain's masks, as colour attributes that can be painted. Paint outlasts dressing again."""

from typing import Any

import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.dressing.results import MASKS
from ..scene import attributes

_AS_DRESSED = ".ridgelift_"  # before a mask's name


def _is_stored(mesh: Any, name: str, kind: str) -> bool:
    found = mesh.attributes.get(name)
    return bool(found) and (found.data_type, found.domain) == (kind, "POINT")


def read(mesh: Any) -> Floats | None:
    """(vertices, masks)."""
    if not all(_is_stored(mesh, name, "FLOAT_COLOR") for name in MASKS):
        return None
    return np.column_stack([attributes.read(mesh, name)[:, :3].mean(axis=1) for name in MASKS])


def painted(mesh: Any) -> Floats | None:
    """NaN where they are as they were dressed, or None if they all are."""
    if (now := read(mesh)) is None or not all(
        _is_stored(mesh, _AS_DRESSED + name, "FLOAT") for name in MASKS
    ):
        return None
    is_painted = (
        np.abs(now - np.column_stack([attributes.read(mesh, _AS_DRESSED + name) for name in MASKS])) > 0.002
    )
    return np.where(is_painted, now, np.nan) if is_painted.any() else None


def write(mesh: Any, dressed: Floats) -> None:
    paint, shown = (
        painted(mesh),
        (mesh.color_attributes.active_color_name, mesh.color_attributes.default_color_name),
    )
    values = dressed if paint is None else np.where(np.isnan(paint), dressed, paint)
    for name, own, plain in zip(MASKS, values.T, dressed.T, strict=True):
        if name in mesh.attributes and not _is_stored(mesh, name, "FLOAT_COLOR"):
            mesh.attributes[name].name = f"{name} before dressing"
        _write_grey(mesh, name, own)
        attributes.write(mesh, _AS_DRESSED + name, "FLOAT", plain)
    mesh.color_attributes.active_color_name, mesh.color_attributes.default_color_name = (
        shown[0] or MASKS[0],
        shown[1],
    )


def copy_paint(source: Any, target: Any) -> bool:
    """From one dressed object's nearest vertices to another's. Returns whether there was any."""
    if (paint := painted(source.data)) is None or (values := read(target.data)) is None:
        return False
    to_source = source.matrix_world.inverted_safe() @ target.matrix_world
    paint = paint[
        attributes.nearest(
            [each.co for each in source.data.vertices], [to_source @ each.co for each in target.data.vertices]
        )
    ]
    for name, own in zip(MASKS, np.where(np.isnan(paint), values, paint).T, strict=True):
        _write_grey(target.data, name, own)
    return True


def _write_grey(mesh: Any, name: str, values: Floats) -> None:
    attributes.write(
        mesh, name, "FLOAT_COLOR", np.column_stack([values, values, values, np.ones_like(values)])
    )
