"""Pistes and lifts as objects. Building one again from the same line replaces it."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError, about
from ...core.site.hill.earthworks import GroundFunction
from ...core.site.hill.inlays import Inlay
from ...core.site.resort.lift import Lift
from ...core.site.resort.piste import COLUMNS, Piste, checked_length
from ...core.site.resort.settings import LiftSettings, PisteSettings
from ..scene import attributes, coordinates, curves, objects, records
from .hill import building, grading, hills, lands, works
from .hill.materials import material_for
from .hill.parts import Parts

_NOT_GROUND = "hill", "hill part", "piste", "water surface", "plinth"
_MARGIN, _STRIP = 100.0, 4.0  # metres


def _lines(context: Any, curve: Any) -> Iterator[tuple[Floats, Any, GroundFunction]]:
    """Each with the terrain under it, and that one's natural ground."""
    for line in curves.lines_of(context, curve):
        checked_length(line, 1)
        terrain = _terrain_under(context, line[len(line) // 2])
        bounds = np.array([line[:, :2].min(axis=0) - _MARGIN, line[:, :2].max(axis=0) + _MARGIN])
        yield line, terrain, lands.of(context.scene, terrain, bounds, Inlay.cell).natural


def _terrain_under(context: Any, place: Floats) -> Any:
    """The smallest large mesh whose box is under it. One that is selected with the curve comes first."""
    found = []
    for each in context.view_layer.objects:
        is_ours = any(records.is_a(each, kind) for kind in _NOT_GROUND)
        if each.type == "MESH" and each.data.polygons and each.visible_get() and not is_ours:
            corners = transform_points(
                coordinates.in_metres(context.scene, each.matrix_world), np.array(each.bound_box)
            )[:, :2]
            low, high = corners.min(axis=0), corners.max(axis=0)
            if (low < place[:2]).all() and (place[:2] < high).all() and (high - low).min() > _MARGIN:
                found.append((not each.select_get(), (high - low).prod(), each.name, each))
    if not found:
        raise RidgeliftError("it lies over no terrain")
    return min(found)[-1]


def _objects_for(context: Any, curve: Any, kind: str, origins: list[Floats]) -> list[Any]:
    earlier = [
        each
        for each in context.scene.objects
        if records.is_a(each, kind) and records.read(each).get("curve") == curve
    ]
    spare = earlier[len(origins) :]
    bpy.data.batch_remove(
        [*spare, *(part for each in spare for part in each.children if records.is_a(part, "hill part"))]
    )
    made = earlier[: len(origins)]
    made += [
        objects.add(context, kind.title(), bpy.data.meshes.new(kind.title())) for _ in origins[len(made) :]
    ]
    for each, origin in zip(made, origins, strict=True):
        each.matrix_world = coordinates.frame_at(context.scene, origin)
    return made


def _furnish(target: Any, furniture: dict[str, Floats], origin: Floats) -> None:
    parts = Parts(target, is_night=False)
    for name, pieces in furniture.items():
        parts.pieces(name, pieces - np.pad(origin, (0, pieces.shape[1] - 3)))
    parts.finish()


def _attach(target: Any, terrain: Any) -> None:
    placed, target.parent = target.matrix_world.copy(), terrain
    target.matrix_parent_inverse, target.matrix_world = terrain.matrix_world.inverted_safe(), placed


def hand_over(context: Any, old: Any, new: Any) -> None:
    """All that is set into a terrain or stands on it. The ground is then to be regraded."""
    context.view_layer.update()
    for each in works.by_terrain(context.scene).get(old, []):
        building.set_into(context, each, new)
    for each in (each for each in old.children if records.is_a(each, "piste") or records.is_a(each, "lift")):
        _attach(each, new)


def _store(target: Any, piste: Piste, origin: Floats) -> None:
    (vertices, quads), mesh = piste.sheet, target.data
    attributes.set_geometry(mesh, vertices - origin, quads)
    attributes.write(mesh, "across", "FLOAT", np.linalg.norm(piste.grid - piste.grid[:, :1], axis=2))
    attributes.write(mesh, "gradient", "FLOAT", piste.gradients.repeat(COLUMNS))
    attributes.write(
        mesh, "drop", "FLOAT", np.pad(np.nan_to_num(piste.drops), ((0, 0), (0, COLUMNS - 2)), "edge")
    )
    mesh.shade_smooth()
    if not mesh.materials:
        mesh.materials.append(material_for("Piste"))


def _is_piste(target: Any) -> bool:
    """One that has been remodelled or turned is left alone."""
    if (
        not records.is_a(target, "piste")
        or target.library
        or not {"gradient", "drop"} <= set(target.data.attributes.keys())
    ):
        return False
    rows, spare = divmod(len(target.data.vertices), COLUMNS)
    return (
        not spare
        and len(target.data.polygons) == (rows - 1) * (COLUMNS - 1)
        and target.matrix_world.to_quaternion().angle < 1e-4
    )


def _stored(context: Any, target: Any) -> Piste:
    gradients, drops = (
        attributes.read(target.data, name).reshape(-1, COLUMNS) for name in ("gradient", "drop")
    )
    return Piste(
        objects.positions_in_metres(target, context.scene).reshape(-1, COLUMNS, 3),
        gradients[:, 0],
        drops[:, :2],
    )


def add_pistes(context: Any, curve: Any, settings: PisteSettings) -> list[tuple[Any, Piste]]:
    with about(curve.name):
        found = [
            (Piste.along(line, ground, settings), terrain) for line, terrain, ground in _lines(context, curve)
        ]
    with hills.filling():
        made = _objects_for(context, curve, "piste", [each.grid[0, 0] for each, _ in found])
        standing = {
            each: _stored(context, each)
            for each in context.scene.objects
            if _is_piste(each) and each not in made
        }
        for target, (piste, terrain) in zip(made, found, strict=True):
            records.write(target, "piste", curve=curve, has_nets=settings.nets)
            standing[target] = piste.meeting(list(standing.values()))
            _store(target, standing[target], piste.grid[0, 0])
            target.ridgelift.set_into = terrain
            _attach(target, terrain)
        for target, piste in standing.items():
            others = [each for each in standing.values() if each is not piste]
            origin = coordinates.in_metres(context.scene, target.matrix_world)[:3, 3]
            _furnish(target, piste.furniture(records.read(target)["has_nets"], others), origin)
        context.view_layer.update()
        grading.regrade(context)
    return [(target, piste) for target, (piste, _) in zip(made, found, strict=True)]


def add_lifts(context: Any, curve: Any, settings: LiftSettings) -> list[tuple[Any, Lift]]:
    with about(curve.name):
        found = [
            (Lift.along(line, ground, settings), terrain) for line, terrain, ground in _lines(context, curve)
        ]
    with hills.filling():
        made = _objects_for(context, curve, "lift", [each.ground[0] for each, _ in found])
        for target, (lift, terrain) in zip(made, found, strict=True):
            records.write(target, "lift", curve=curve)
            _attach(target, terrain)
            # Its own mesh is the corners of the strip that is cleared.
            attributes.set_geometry(target.data, lift.outline(_STRIP) - lift.ground[0])
            _furnish(target, lift.furniture(), lift.ground[0])
        context.view_layer.update()
        grading.regrade(context)
    return [(target, lift) for target, (lift, _) in zip(made, found, strict=True)]
