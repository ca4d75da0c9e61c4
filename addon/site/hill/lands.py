"""A terrain as nature left it, near the works on it. Places are in the world, in metres."""

import zlib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Integers
from ....core.runtime.errors import RidgeliftError
from ....core.site.hill.earthworks import Heights
from ...runtime.overrides import all_overridden
from ...scene import attributes, coordinates, objects, records

_SPARE = 40.0  # metres of ground that are sampled beyond the need, so that small edits can reuse it
_MOST_NODES = 300_000
_REMEMBERED = 32


@dataclass(frozen=True)
class Land:
    key: str
    bounds: Floats
    vertices: Floats  # all of them
    loops: Integers  # of each triangle that is near
    triangles: Integers
    polygons: Integers
    natural: Heights


_lands: list[Land] = []


def forget() -> None:
    _lands.clear()


def key_of(terrain: Any) -> str:
    placed = zlib.crc32(coordinates.in_metres(bpy.context.scene, terrain.matrix_world).tobytes())
    for name in ("position", ".corner_vert") if terrain.data.polygons else ("position",):
        placed = zlib.crc32(attributes.read(terrain.data, name).data, placed)
    return f"{len(terrain.data.loops)} {len(_other_modifiers(terrain))} {placed}"


def of(scene: Any, terrain: Any, bounds: Floats, finest: float) -> Land:
    if terrain.library or terrain.data.library or terrain.mode == "EDIT":
        raise RidgeliftError(f"{terrain.name} is linked or in Edit Mode, so it cannot be graded")
    key, (low, high) = key_of(terrain), bounds
    for land in _lands:
        is_alike = land.key == key and land.natural.cell <= _cell_for(high - low + 2 * _SPARE, finest)
        if is_alike and (land.bounds[0] <= low).all() and (high <= land.bounds[1]).all():
            return land
    # Grids line up, so that neighbouring works add the same vertices.
    cell = _cell_for(high - low + 2 * _SPARE, finest)
    mesh, low, high = terrain.data, (low - _SPARE) // cell * cell, high + _SPARE
    vertices, loops = objects.positions_in_metres(terrain, scene), attributes.triangle_loops(mesh)
    if not len(loops):
        raise RidgeliftError(f"{terrain.name} has no surface to stand on")
    polygons = attributes.triangle_polygons(mesh)
    triangles = attributes.read(mesh, ".corner_vert")[loops]
    sides = np.packbits(np.hstack([vertices[:, :2] < low, vertices[:, :2] > high]), axis=1)[:, 0][triangles]
    near = np.isin(polygons, polygons[(sides[:, 0] & sides[:, 1] & sides[:, 2]) == 0])
    _check_unmodified(terrain, np.unique(triangles[near]))
    natural = _sampled(vertices, triangles[near], low, high, cell)
    vertices = next((each.vertices for each in _lands if each.key == key), vertices)
    land = Land(key, np.array([low, high]), vertices, loops[near], triangles[near], polygons[near], natural)
    _lands[:] = [land, *_lands[: _REMEMBERED - 1]]
    return land


def _cell_for(size: Floats, finest: float) -> float:
    return finest * 2 ** max(float(np.ceil(np.log2(np.sqrt(size.prod() / _MOST_NODES) / finest))), 0)


def is_cut(modifier: Any) -> bool:
    return modifier.type == "NODES" and records.is_a(modifier.node_group, "hill cut")


def _other_modifiers(terrain: Any) -> list[Any]:
    return [each for each in terrain.modifiers if not is_cut(each)]


def _check_unmodified(terrain: Any, near: Integers) -> None:
    """The earthworks are fitted to the mesh itself. Modifiers that only scatter things over it do no harm."""
    if len(near) and (_other_modifiers(terrain) or terrain.data.shape_keys):
        shown = terrain.evaluated_get(bpy.context.evaluated_depsgraph_get())
        places = [terrain.data.vertices[k].co for k in near[:: len(near) // 60 + 1].tolist()]
        gaps = [(shown.closest_point_on_mesh(place)[1] - place).length for place in places]
        if np.median(gaps) * terrain.matrix_world.median_scale > 0.02 * coordinates.units_per_metre(
            bpy.context.scene
        ):
            raise RidgeliftError(f"{terrain.name} is shaped by modifiers or shape keys: apply them first")


def _sampled(vertices: Floats, triangles: Integers, low: Floats, high: Floats, cell: float) -> Heights:
    used, faces = np.unique(triangles, return_inverse=True)
    places = vertices[used] - (*low, 0)
    cast: Any = BVHTree.FromPolygons(
        places.tolist(), faces.reshape(-1, 3).tolist(), all_triangles=True
    ).ray_cast
    top, (xs, ys) = (
        float(places[:, 2].max(initial=0)) + 1,
        (np.arange(0, each, cell).tolist() for each in high - low),
    )
    heights = [[hit.z if (hit := cast((x, y, top), (0, 0, -1))[0]) else np.nan for y in ys] for x in xs]
    return Heights((low[0], low[1]), cell, np.array(heights))


def without_earthworks(terrain: Any) -> AbstractContextManager[None]:
    return all_overridden(filter(is_cut, terrain.modifiers), "show_viewport", False)


def as_shown(context: Any, terrain: Any) -> tuple[Floats, Integers]:
    """Its vertices and triangles, with any modifiers and shape keys but without earthworks."""
    if not _other_modifiers(terrain) and not terrain.data.shape_keys:
        return objects.positions_in_metres(terrain, context.scene), attributes.triangles(terrain.data)
    with without_earthworks(terrain):
        mesh = terrain.evaluated_get(context.evaluated_depsgraph_get()).data
        mesh = mesh if mesh.polygons else terrain.data
        matrix = coordinates.in_metres(context.scene, terrain.matrix_world)
        return transform_points(matrix, attributes.read(mesh, "position")), attributes.triangles(mesh)
