"""Pistes and lifts as objects. Building one again from the same line replaces it."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.bodies.frames import moved
from ...core.errors import RidgeliftError, about
from ...core.hill.earthworks import Ground
from ...core.resort.lifts import Lift
from ...core.resort.pistes import Piste, checked_length
from ...core.resort.settings import LiftSettings, PisteSettings
from ..hill import grading, hills, lands
from ..hill.materials import material_for
from ..hill.parts import Parts
from ..scene import attributes, objects, records, survey
from . import direction

_NOT_GROUND = "hill", "hill part", "piste", "water surface", "plinth"
_MARGIN, _STRIP = 100.0, 4.0  # metres


def _lines(context: Any, curve: Any) -> Iterator[tuple[Floats, Any, Ground]]:
    """Each with the terrain under it, and that one's natural ground."""
    for line in direction.lines_of(context, curve):
        checked_length(line, 1)
        terrain = _terrain_under(context, line[len(line) // 2])
        bounds = np.array([line[:, :2].min(axis=0) - _MARGIN, line[:, :2].max(axis=0) + _MARGIN])
        yield line, terrain, lands.of(context.scene, terrain, bounds).natural


def _terrain_under(context: Any, place: Floats) -> Any:
    """The smallest large mesh whose box is under it. One that is selected with the curve comes first."""
    found = []
    for each in context.view_layer.objects:
        is_ours = any(records.is_a(each, kind) for kind in _NOT_GROUND)
        if each.type == "MESH" and each.data.polygons and each.visible_get() and not is_ours:
            corners = moved(survey.in_metres(context.scene, each.matrix_world), np.array(each.bound_box))[
                :, :2
            ]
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
        each.matrix_world = survey.frame_at(context.scene, origin)
    return made


def _furnish(target: Any, furniture: dict[str, Floats], origin: Floats) -> None:
    parts = Parts(target, is_night=False)
    for name, pieces in furniture.items():
        parts.pieces(name, pieces - np.pad(origin, (0, pieces.shape[1] - 3)))
    parts.finish()


def add_pistes(context: Any, curve: Any, settings: PisteSettings) -> list[tuple[Any, Piste]]:
    with about(curve.name):
        found = [
            (Piste.along(line, ground, settings), terrain) for line, terrain, ground in _lines(context, curve)
        ]
    with hills.filling():
        made = _objects_for(context, curve, "piste", [each.grid[0, 0] for each, _ in found])
        for target, (piste, terrain) in zip(made, found, strict=True):
            records.write(target, "piste", curve=curve)
            (vertices, quads), mesh = piste.sheet, target.data
            attributes.set_geometry(mesh, vertices - vertices[0], quads)
            attributes.write(mesh, "across", "FLOAT", np.linalg.norm(piste.grid - piste.grid[:, :1], axis=2))
            attributes.write(mesh, "gradient", "FLOAT", piste.gradients.repeat(piste.grid.shape[1]))
            mesh.shade_smooth()
            if not mesh.materials:
                mesh.materials.append(material_for("Piste"))
            _furnish(target, piste.furniture(settings.nets), vertices[0])
            target.ridgelift.set_into = terrain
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
            records.write(target, "lift", curve=curve, terrain=terrain)
            # Its own mesh is the corners of the strip that is cleared.
            attributes.set_geometry(target.data, lift.outline(_STRIP) - lift.ground[0])
            _furnish(target, lift.furniture(), lift.ground[0])
        context.view_layer.update()
        grading.regrade(context)
    return [(target, lift) for target, (lift, _) in zip(made, found, strict=True)]
