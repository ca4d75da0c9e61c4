"""Keeping what the user has changed on a baked rope curve.

While it is baked, a curve has *bare* data in place of its original: a polyline with no bevel, which follows
the rope. `changes` logs each edit, and rolls all of them back unless it is committed.
"""

from typing import Any

import numpy as np

from ....core.runtime.arrays import Floats
from ...runtime.transaction import Transaction
from ...scene import records
from . import originals

NO_BEVEL = {"bevel_mode": "ROUND", "bevel_depth": 0, "extrude": 0, "offset": 0}
_SETTINGS = (
    *NO_BEVEL,
    *("bevel_object", "bevel_resolution", "bevel_factor_start", "bevel_factor_end", "use_fill_caps"),
    *("taper_object", "taper_radius_mode", "use_map_taper", "twist_mode", "twist_smooth"),
    *("resolution_u", "render_resolution_u", "use_radius", "use_stretch", "use_deform_bounds"),
    *("use_path_follow", "use_path_clamp", "path_duration"),
)


def remember_points(bare: Any) -> None:
    """Note in bare data's record where its points are, so that later edits can be told."""
    records.update(bare, points=_positions(bare).ravel().tolist())


def carry_over(changes: Transaction, curve: Any, stand_in: Any) -> list[str]:
    """Give a baked curve its original data, with the settings, materials and transform that it has got since.

    Other edits of its points are kept in a spare curve, and a warning that names it is returned. The
    materials of its `stand_in`, which may be None, count unless the curve's own were changed.
    """
    bare = curve.data
    record = records.read(bare)
    original = data = record["original"]
    settings = {
        name: getattr(bare, name)
        for name in _SETTINGS
        if getattr(bare, name) != NO_BEVEL.get(name, getattr(original, name))
    }
    if bare.use_path and not original.use_path:  # The bake itself may have turned it off, but never on.
        settings["use_path"] = True
    holders = [bare, stand_in.data] if stand_in else [bare]
    repainted = next((each for each in holders if _materials(each) != _materials(original)), None)
    now = _positions(bare)
    at_bake = np.reshape(record.get("points", now), (-1, 3))
    radii = [point.radius for point in _points(bare)] if "points" in record else [1.0]
    is_reshaped = not np.array_equal(at_bake, now) or set(radii) != {1}
    if settings or repainted or is_reshaped:
        changes.remove_if_unused(original)
        data = changes.track_new(original.copy(), original.name)
    for name, value in settings.items():
        setattr(data, name, value)
    for slot, material in enumerate(repainted.materials if repainted else ()):
        if slot < len(data.materials):
            data.materials[slot] = material or data.materials[slot]
        else:
            data.materials.append(material)
    notes = []
    if is_reshaped and not (len(set(radii)) == 1 and _follow_transform(data, at_bake, now, radii[0])):
        spare = _spare_copy(changes, curve, data)
        notes.append(f"{curve.name} was edited after its bake: the edits are kept in the curve {spare.name}")
    changes.set(curve, data=data)
    return notes


def _materials(data: Any) -> list[Any]:
    return list(filter(None, data.materials))


def _points(data: Any) -> list[Any]:
    return [point for spline in data.splines for point in spline.bezier_points or spline.points]


def _positions(data: Any) -> Floats:
    return np.reshape([point.co[:3] for point in _points(data)], (-1, 3))


def _follow_transform(data: Any, before: Floats, after: Floats, scale: float) -> bool:
    """Transform a curve as these points were, and scale its radii. Return False if no affine map does it."""
    matrix = originals.transform_between(before, after)
    if matrix is None:
        return False
    if data.dimensions == "2D" and after[:, 2].any():
        data.dimensions = "3D"
        data.fill_mode = "FULL"
    radii = [scale * point.radius for point in _points(data)]
    data.transform(matrix, shape_keys=True)
    # The points of a straight or flat curve say nothing about the scale across it.
    for point, radius in zip(_points(data), radii, strict=True):
        point.radius = radius
    return True


def _spare_copy(changes: Transaction, curve: Any, bevelled: Any) -> Any:
    """Return a copy of a curve's bare data that stays in the file, with the bevel of other data."""
    spare = changes.track_new(curve.data.copy())
    spare.name, spare.use_fake_user = f"{curve.name} Edited", True
    records.erase(spare)
    for name in NO_BEVEL:
        setattr(spare, name, getattr(bevelled, name))
    changes.set(curve, data=spare)
    curve.shape_key_clear()
    return spare
