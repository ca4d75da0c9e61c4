"""Pistes and lifts as Blender objects, built along the splines of a curve.

Each is a child of its terrain, with a record that names its curve, so that building again replaces it. Its
poles, nets and towers are child objects, of the kind "hill part". A piste's mesh is a grid of `COLUMNS`
vertices across. It is *set into* its terrain, and *regrading* cuts and fills the ground to meet it.
Positions are in world metres. An object's mesh is in metres from its `origin`.
"""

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
from ...core.site.resort.piste import COLUMNS, Piste
from ...core.site.resort.routes import check_length
from ...core.site.resort.settings import LiftSettings, PisteSettings
from ..scene import attributes, coordinates, curves, objects, records
from .hill import building, grading, hills, terrain_regions, works
from .hill.materials import material_for
from .hill.parts import Parts

_NOT_TERRAIN = "hill", "hill part", "piste", "water surface", "plinth"  # kinds of record
_GROUND_MARGIN = 100.0  # metres around a line, within which the ground is sampled
_MIN_TERRAIN_WIDTH = 100.0  # metres
_LIFT_CLEARING = 4.0  # metres to each side of a lift, where no tree stands
_MAX_ROTATION = 1e-4  # radians, of a piste that counts as unrotated


def add_pistes(context: Any, curve: Any, settings: PisteSettings) -> list[tuple[Any, Piste]]:
    """Build a piste along each of the curve's splines, and return each one's object and layout.

    The poles and nets of all the scene's pistes are placed again, so that none stands on a new one.
    """
    with about(curve.name):
        layouts = [
            (Piste.along(line, ground, settings), terrain) for line, terrain, ground in _lines(context, curve)
        ]
    with hills.updates_suspended():  # This stops each change of a property from regrading by itself.
        targets = _objects_for(context, curve, "piste", [piste.grid[0, 0] for piste, _ in layouts])
        in_scene = {
            other: _read_piste(context, other)
            for other in context.scene.objects
            if _is_intact_piste(other) and other not in targets
        }
        for target, (piste, terrain) in zip(targets, layouts, strict=True):
            records.write(target, "piste", curve=curve, has_nets=settings.nets)
            in_scene[target] = piste.blended_into(list(in_scene.values()))
            _write_piste(target, in_scene[target], piste.grid[0, 0])
            target.ridgelift.set_into = terrain
            _set_parent(target, terrain)
        for target, piste in in_scene.items():
            others = [other for other in in_scene.values() if other is not piste]
            origin = coordinates.in_metres(context.scene, target.matrix_world)[:3, 3]
            _set_furniture(target, piste.furniture(records.read(target)["has_nets"], others), origin)
        context.view_layer.update()
        grading.regrade(context)
    return [(target, piste) for target, (piste, _) in zip(targets, layouts, strict=True)]


def add_lifts(context: Any, curve: Any, settings: LiftSettings) -> list[tuple[Any, Lift]]:
    """Build a lift between the ends of each spline, and return each one's object and layout."""
    with about(curve.name):
        layouts = [
            (Lift.along(line, ground, settings), terrain) for line, terrain, ground in _lines(context, curve)
        ]
    with hills.updates_suspended():  # This stops each change of a property from regrading by itself.
        targets = _objects_for(context, curve, "lift", [lift.ground[0] for lift, _ in layouts])
        for target, (lift, terrain) in zip(targets, layouts, strict=True):
            origin = lift.ground[0]
            records.write(target, "lift", curve=curve)
            _set_parent(target, terrain)
            # A lift's own mesh is only the corners of the strip that is cleared of trees.
            attributes.set_geometry(target.data, lift.outline(_LIFT_CLEARING) - origin)
            _set_furniture(target, lift.furniture(), origin)
        context.view_layer.update()
        grading.regrade(context)
    return [(target, lift) for target, (lift, _) in zip(targets, layouts, strict=True)]


def transfer(context: Any, old: Any, new: Any) -> None:
    """Move one terrain's pistes, lifts and all that is set into it to another. The caller must regrade."""
    context.view_layer.update()
    for inlay in works.by_terrain(context.scene).get(old, []):
        building.set_into(context, inlay, new)
    for child in old.children:
        if records.is_a(child, "piste", "lift"):
            _set_parent(child, new)


def _lines(context: Any, curve: Any) -> Iterator[tuple[Floats, Any, GroundFunction]]:
    """Yield each spline's points, the terrain under it, and its height function before earthworks."""
    for line in curves.lines_of(context, curve):
        check_length(line, min_length=1)
        terrain = _terrain_under(context, line[len(line) // 2])
        bounds = np.array(
            [line[:, :2].min(axis=0) - _GROUND_MARGIN, line[:, :2].max(axis=0) + _GROUND_MARGIN]
        )
        yield line, terrain, terrain_regions.region_of(context.scene, terrain, bounds, Inlay.cell).natural


def _terrain_under(context: Any, position: Floats) -> Any:
    """Return the smallest visible mesh that is wide enough, and whose box covers the position in plan.

    A mesh that is selected together with the curve is preferred.
    """
    candidates = []
    for target in context.view_layer.objects:
        is_surface = target.type == "MESH" and target.data.polygons and target.visible_get()
        if not is_surface or records.is_a(target, *_NOT_TERRAIN):
            continue
        to_world = coordinates.in_metres(context.scene, target.matrix_world)
        corners = transform_points(to_world, np.array(target.bound_box))[:, :2]
        low, high = corners.min(axis=0), corners.max(axis=0)
        is_under = (low < position[:2]).all() and (position[:2] < high).all()
        if is_under and (high - low).min() > _MIN_TERRAIN_WIDTH:
            candidates.append((not target.select_get(), (high - low).prod(), target.name, target))
    if not candidates:
        raise RidgeliftError("it lies over no terrain")
    *_, terrain = min(candidates)
    return terrain


def _objects_for(context: Any, curve: Any, kind: str, origins: list[Floats]) -> list[Any]:
    """Return an object at each origin. Those built from this curve before are reused, or deleted if spare."""
    earlier = [
        target
        for target in context.scene.objects
        if records.is_a(target, kind) and records.read(target).get("curve") == curve
    ]
    targets = earlier[: len(origins)]
    spare = earlier[len(origins) :]
    spare_parts = [child for target in spare for child in target.children if records.is_a(child, "hill part")]
    bpy.data.batch_remove(spare + spare_parts)
    while len(targets) < len(origins):
        targets.append(objects.add(context, kind.title(), bpy.data.meshes.new(kind.title())))
    for target, origin in zip(targets, origins, strict=True):
        target.matrix_world = coordinates.frame_at(context.scene, origin)
    return targets


def _set_furniture(target: Any, furniture: dict[str, Floats], origin: Floats) -> None:
    """Give the object a child for each named set of boxes and cylinders, whose rows begin with a position."""
    parts = Parts(target, is_night=False)
    for name, pieces in furniture.items():
        parts.pieces(name, pieces - np.pad(origin, (0, pieces.shape[1] - 3)))
    parts.finish()


def _set_parent(target: Any, terrain: Any) -> None:
    """Make the terrain the object's parent, without moving the object."""
    matrix = target.matrix_world.copy()
    target.parent = terrain
    target.matrix_parent_inverse = terrain.matrix_world.inverted_safe()
    target.matrix_world = matrix


def _write_piste(target: Any, piste: Piste, origin: Floats) -> None:
    """Store a piste's layout in the object's mesh, from which `_read_piste` can recover it."""
    mesh = target.data
    vertices, quads = piste.mesh
    attributes.set_geometry(mesh, vertices - origin, quads)
    # The material draws the groomer's tracks by the distance from the right edge.
    attributes.write(mesh, "across", "FLOAT", np.linalg.norm(piste.grid - piste.grid[:, :1], axis=2))
    attributes.write(mesh, "gradient", "FLOAT", piste.gradients.repeat(COLUMNS))
    # A row's first vertex holds the drop on its right, and the others hold the drop on its left.
    drops = np.pad(np.nan_to_num(piste.drops), ((0, 0), (0, COLUMNS - 2)), "edge")
    attributes.write(mesh, "drop", "FLOAT", drops)
    mesh.shade_smooth()
    if not mesh.materials:
        mesh.materials.append(material_for("Piste"))


def _read_piste(context: Any, target: Any) -> Piste:
    """Return the layout that `_write_piste` stored, where the object now stands."""
    return Piste(
        grid=objects.positions_in_metres(target, context.scene).reshape(-1, COLUMNS, 3),
        gradients=attributes.read(target.data, "gradient").reshape(-1, COLUMNS)[:, 0],
        drops=attributes.read(target.data, "drop").reshape(-1, COLUMNS)[:, :2],
    )


def _is_intact_piste(target: Any) -> bool:
    """Return whether the object is a local piste that the user has neither remodelled nor rotated."""
    if not records.is_a(target, "piste") or target.library:
        return False
    mesh = target.data
    rows, left_over = divmod(len(mesh.vertices), COLUMNS)
    is_grid = not left_over and len(mesh.polygons) == (rows - 1) * (COLUMNS - 1)
    has_layout = "gradient" in mesh.attributes and "drop" in mesh.attributes
    return is_grid and has_layout and target.matrix_world.to_quaternion().angle < _MAX_ROTATION
