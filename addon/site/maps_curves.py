"""The curve object of one imported feature, and what a later import may change in it.

The `map` field of the curve's site record has its shape, its settings and its name as they were imported.
Whichever of those differs from that now is the user's edit, and is kept.
"""

import json
import re
from math import isclose
from typing import Any

import bpy
import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.digests import digest
from ...core.site.maps.results import MapCurve
from ..runtime.transaction import Transaction
from ..scene import curves
from . import frames, members, site_records

_COLLECTIONS = {
    "RUN": "Pistes",
    "LIFT": "Lifts",
    "ROAD": "Roads",
    "STREAM": "Water",
    "LAKE": "Water",
    "FOREST": "Forests",
    "LINE": "Map Lines",
}
# The curve's properties for each kind, as `members.settings_of` names them. A plain line has none.
_GROUPS = {"RUN": "piste", "LIFT": "lift", "ROAD": "land", "STREAM": "land", "LAKE": "land", "FOREST": "land"}
_MAX_DRIFT = 0.01  # in a matrix's entries. Less is rounding, and not a move.
_FLOAT32_TOLERANCE = 1e-6


def add(context: Any, terrain: Any, mapped: MapCurve, changes: Transaction) -> None:
    """Add a feature's curve to its collection, as a child of the terrain and a source of its site."""
    curve = changes.track_new(bpy.data.objects.new(mapped.label, _new_data(mapped, changes)))
    _collection_for(context.scene, mapped.identity.kind).objects.link(curve)
    frames.attach(curve, terrain, _origin_of(mapped))
    settings = _settings_of(mapped)
    for path, value in settings.items():
        setattr(*_property_at(curve, path), value)
    if settings:
        curve.ridgelift.set_into = terrain
        site_records.ensure(curve)["adopted_by"] = terrain
    site_records.note_made(curve, [])
    site_records.ensure(curve)["map"] = {
        **_identity_fields(mapped),
        **_shape_fields(terrain, curve),
        "settings": json.dumps(settings),
        "object_name": curve.name,
    }


def update(context: Any, terrain: Any, curve: Any, mapped: MapCurve, changes: Transaction) -> bool:
    """Give a curve the map's shape, settings and name, except those that the user has changed.

    Return whether there were any such.
    """
    had_edits = is_edited(terrain, curve)
    remember_field(changes, site_records.read(curve), "map")
    record = site_records.read(curve)["map"]
    if not _is_reshaped(terrain, curve):
        _replace_shape(terrain, curve, mapped, changes)
        record.update(_shape_fields(terrain, curve))

    before, wanted = json.loads(record["settings"]), _settings_of(mapped)
    if record["kind"] == mapped.identity.kind and record["file"] != mapped.identity.file:
        wanted = before | wanted  # Another file may know less about the same feature.
    for path in before | wanted:
        group, name = _property_at(curve, path)
        default = group.bl_rna.properties[name].default
        if _is_same(getattr(group, name), before.get(path, default)):
            changes.set(group, **{name: wanted.get(path, default)})
    if record["kind"] != mapped.identity.kind:
        changes.set(curve.ridgelift, set_into=terrain if wanted else None)
        changes.on_commit(_move_to_collection, context.scene, curve, record["kind"], mapped.identity.kind)

    if curve.name == record["object_name"] and mapped.identity.name not in ("", record["name"]):
        changes.set(curve, name=mapped.label)
        record["object_name"] = curve.name
    name = mapped.identity.name or record["name"]
    record.update({**_identity_fields(mapped), "name": name, "settings": json.dumps(wanted)})
    return had_edits


def is_edited(terrain: Any, curve: Any) -> bool:
    """Return whether the user has renamed, moved or reshaped a curve, or changed any of its settings."""
    record = site_records.read(curve)["map"]
    imported = json.loads(record["settings"])
    for kind in members.ROUTE_KINDS:
        group = members.settings_of(curve, kind)
        for name in type(group).__annotations__:
            expected = imported.get(f"{kind}.{name}", group.bl_rna.properties[name].default)
            if not _is_same(getattr(group, name), expected):
                return True
    return curve.name != record["object_name"] or bool(curve.modifiers) or _is_reshaped(terrain, curve)


def remember_field(changes: Transaction, record: Any, field: str) -> None:
    """Have a rollback give a record's field the value that it has now, or remove it if it has none."""
    if field not in record:
        changes.callback(record.pop, field, None)
    else:
        value = record[field]
        changes.callback(record.update, {field: value.to_dict() if hasattr(value, "to_dict") else value})


def _origin_of(mapped: MapCurve) -> Floats:
    """Return where a feature's object has its origin: at the middle point of its first spline."""
    return mapped.splines[0][len(mapped.splines[0]) // 2]


def _new_data(mapped: MapCurve, changes: Transaction) -> Any:
    """Return new curve data with a feature's splines."""
    data = changes.track_new(bpy.data.curves.new(mapped.label, "CURVE"))
    data.dimensions = "3D"
    _fill(data, [(points - _origin_of(mapped), mapped.is_closed) for points in mapped.splines])
    return data


def _fill(data: Any, splines: list[tuple[Floats, bool]]) -> None:
    """Give curve data these poly splines, each its points and whether it is closed, in place of its own."""
    data.splines.clear()
    for points, is_closed in splines:
        spline = data.splines.new("POLY")
        spline.points.add(len(points) - 1)
        spline.points.foreach_set("co", np.column_stack([points, np.ones(len(points))]).ravel())
        spline.use_cyclic_u = is_closed


def _replace_shape(terrain: Any, curve: Any, mapped: MapCurve, changes: Transaction) -> None:
    """Give an unedited curve a feature's splines. Its object, bevel and materials stay as they are."""
    from_site = np.linalg.pinv(frames.to_site(terrain, curve))
    new = [(transform_points(from_site, points), mapped.is_closed) for points in mapped.splines]
    old = [
        (np.array([point.co[:3] for point in each.points]), each.use_cyclic_u) for each in curve.data.splines
    ]
    has_same_counts = [(len(points), is_closed) for points, is_closed in new] == [
        (len(points), is_closed) for points, is_closed in old
    ]
    if has_same_counts and all(
        np.abs(a - b).max() < _MAX_DRIFT for (a, _), (b, _) in zip(new, old, strict=True)
    ):
        return  # Rounding must not make the site look changed.
    changes.callback(_fill, curve.data, old)
    _fill(curve.data, new)


def _identity_fields(mapped: MapCurve) -> dict[str, str]:
    """Return the fields of a curve's record that say which feature it is."""
    return {field: getattr(mapped.identity, field) for field in ("identifier", "name", "kind", "file")}


def _shape_fields(terrain: Any, curve: Any) -> dict[str, Any]:
    """Return the fields of a curve's record that show a later edit: its points' digest, and its matrix."""
    to_anchor = np.linalg.pinv(frames.anchor_to_site(terrain)) @ frames.to_site(terrain, curve)
    return {"shape": digest(repr(curves.shape_of(curve.data))), "matrix": to_anchor.ravel().tolist()}


def _is_reshaped(terrain: Any, curve: Any) -> bool:
    """Return whether a curve has been edited, or moved on its terrain, since it was imported."""
    record, now = site_records.read(curve)["map"], _shape_fields(terrain, curve)
    is_moved = np.abs(np.subtract(now["matrix"], record["matrix"])).max() > _MAX_DRIFT
    return bool(is_moved or now["shape"] != record["shape"] or curve.data.users > 1)


def _settings_of(mapped: MapCurve) -> dict[str, Any]:
    """Return the values that a map gives a curve's properties, by paths such as "piste.width"."""
    group = _GROUPS.get(mapped.identity.kind)
    values = mapped.settings | {"enabled": True}
    return {f"{group}.{name}": value for name, value in values.items()} if group else {}


def _property_at(curve: Any, path: str) -> tuple[Any, str]:
    """Return the property group and the property's name for a path such as "piste.width"."""
    group, name = path.split(".")
    return members.settings_of(curve, group), name


def _is_same(value: Any, other: Any) -> bool:
    """Return whether two values of a property are equal, as far as Blender stores them."""
    return isclose(value, other, rel_tol=_FLOAT32_TOLERANCE) if isinstance(value, float) else value == other


def _collection_for(scene: Any, kind: str) -> Any:
    """Return the scene's collection for a kind of feature, which is made if need be."""
    name = _COLLECTIONS[kind]
    for collection in scene.collection.children_recursive:
        if re.fullmatch(rf"{name}(\.\d+)?", collection.name) and collection.is_editable:
            return collection
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    return collection


def _move_to_collection(scene: Any, curve: Any, old_kind: str, new_kind: str) -> None:
    """Move a curve that has become another kind of feature, unless the user has put it elsewhere."""
    for collection in curve.users_collection:
        if collection.name.startswith(_COLLECTIONS[old_kind]):
            collection.objects.unlink(curve)
            _collection_for(scene, new_kind).objects.link(curve)
            return
