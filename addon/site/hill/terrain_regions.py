"""Reading a terrain without its earthworks, the modifier that cuts and fills it for hills and pistes.

Sampling a large mesh is slow, so the regions that were last asked for are cached. Positions are in the world,
in metres. Bounds are a (2, 2) array of the least and the greatest X and Y.
"""

import zlib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Integers, Mask
from ....core.runtime.errors import RidgeliftError
from ....core.site.hill.earthworks import HeightGrid
from ...runtime.overrides import all_overridden
from ...scene import attributes, coordinates, objects, records

_MARGIN = 40.0  # metres that are sampled beyond the need, so that small edits can reuse a region
_MAX_NODES = 300_000
_CACHE_SIZE = 32
_CHECKED_VERTICES = 60
_MAX_MODIFIER_OFFSET = 0.02  # metres


@dataclass(frozen=True)
class Region:
    """A rectangular part of a terrain: the triangles that reach into it, and a height field over it."""

    fingerprint: str  # of the terrain when it was sampled
    bounds: Floats
    vertices: Floats  # (n, 3), of the whole terrain
    loops: Integers  # (triangles, 3): indices of the mesh's face corners
    triangles: Integers  # (triangles, 3): indices of `vertices`
    polygons: Integers  # the mesh's face that each triangle is part of
    natural: HeightGrid  # NaN beyond the terrain


_cache: list[Region] = []  # the newest first


def clear_cache() -> None:
    """Empty the cache of regions."""
    _cache.clear()


def fingerprint(target: Any) -> str:
    """Return a string that changes when a mesh object is moved or edited, or gains or loses a modifier."""
    mesh = target.data
    checksum = zlib.crc32(coordinates.in_metres(bpy.context.scene, target.matrix_world).tobytes())
    checksum = zlib.crc32(attributes.read(mesh, "position").data, checksum)
    if mesh.polygons:
        checksum = zlib.crc32(attributes.read(mesh, ".corner_vert").data, checksum)
    return f"{len(mesh.loops)} {len(_other_modifiers(target))} {checksum}"


def region_of(scene: Any, terrain: Any, bounds: Floats, min_cell_size: float) -> Region:
    """Return a region of the terrain that covers these bounds. A very large one has coarser cells."""
    if terrain.library or terrain.data.library or terrain.mode == "EDIT":
        raise RidgeliftError(f"{terrain.name} is linked or in Edit Mode, so it cannot be graded")
    key = fingerprint(terrain)
    low, high = bounds
    cell_size = _cell_size_for(high - low + 2 * _MARGIN, min_cell_size)
    for region in _cache:
        covers_bounds = (region.bounds[0] <= low).all() and (high <= region.bounds[1]).all()
        if region.fingerprint == key and region.natural.cell_size <= cell_size and covers_bounds:
            return region
    # The grids line up, so that neighbouring earthworks add the same vertices.
    aligned_low = (low - _MARGIN) // cell_size * cell_size
    region = _sample_region(scene, terrain, key, aligned_low, high + _MARGIN, cell_size)
    _cache[:] = [region, *_cache[: _CACHE_SIZE - 1]]
    return region


def _cell_size_for(size: Floats, min_cell_size: float) -> float:
    """Return the least cell size, doubled until a grid of this size fits within `_MAX_NODES`."""
    doublings = float(np.ceil(np.log2(np.sqrt(size.prod() / _MAX_NODES) / min_cell_size)))
    return min_cell_size * 2 ** max(doublings, 0)


def _sample_region(scene: Any, terrain: Any, key: str, low: Floats, high: Floats, cell_size: float) -> Region:
    """Return a new region between these corners. `key` is the terrain's fingerprint."""
    mesh = terrain.data
    vertices = objects.positions_in_metres(terrain, scene)
    loops = attributes.triangle_loops(mesh)
    if not len(loops):
        raise RidgeliftError(f"{terrain.name} has no surface to stand on")
    polygons = attributes.triangle_polygons(mesh)
    triangles = attributes.read(mesh, ".corner_vert")[loops]
    # A face is taken whole, even if only one of its triangles is near.
    is_near = np.isin(polygons, polygons[_may_overlap(vertices, triangles, low, high)])
    _check_unmodified(terrain, np.unique(triangles[is_near]))
    heights = _ray_cast_heights(vertices, triangles[is_near], low, high, cell_size)
    # Regions of the same terrain share one array of its vertices, to save memory.
    vertices = next((region.vertices for region in _cache if region.fingerprint == key), vertices)
    bounds = np.array([low, high])
    return Region(key, bounds, vertices, loops[is_near], triangles[is_near], polygons[is_near], heights)


def _may_overlap(vertices: Floats, triangles: Integers, low: Floats, high: Floats) -> Mask:
    """Return which triangles do not lie wholly beyond one side of the rectangle, by their outcodes."""
    is_beyond = np.hstack([vertices[:, :2] < low, vertices[:, :2] > high])
    outcodes = np.packbits(is_beyond, axis=1)[:, 0][triangles]
    return (outcodes[:, 0] & outcodes[:, 1] & outcodes[:, 2]) == 0


def is_earthworks(modifier: Any) -> bool:
    """Return whether this is the modifier that cuts and fills a terrain."""
    return modifier.type == "NODES" and records.is_a(modifier.node_group, "hill cut")


def _other_modifiers(terrain: Any) -> list[Any]:
    return [modifier for modifier in terrain.modifiers if not is_earthworks(modifier)]


def _may_be_deformed(terrain: Any) -> bool:
    return bool(_other_modifiers(terrain) or terrain.data.shape_keys)


def _check_unmodified(terrain: Any, vertex_indices: Integers) -> None:
    """Refuse a terrain whose modifiers or shape keys move its surface away from these vertices.

    Earthworks are fitted to the mesh itself. Modifiers that only scatter things over it do no harm.
    """
    if not len(vertex_indices) or not _may_be_deformed(terrain):
        return
    evaluated = terrain.evaluated_get(bpy.context.evaluated_depsgraph_get())
    offsets = []
    for index in vertex_indices[:: len(vertex_indices) // _CHECKED_VERTICES + 1].tolist():
        position = terrain.data.vertices[index].co
        _, nearest, *_ = evaluated.closest_point_on_mesh(position)
        offsets.append((nearest - position).length)
    max_offset = _MAX_MODIFIER_OFFSET * coordinates.units_per_metre(bpy.context.scene)
    if np.median(offsets) * terrain.matrix_world.median_scale > max_offset:
        raise RidgeliftError(f"{terrain.name} is shaped by modifiers or shape keys: apply them first")


def _ray_cast_heights(
    vertices: Floats, triangles: Integers, low: Floats, high: Floats, cell_size: float
) -> HeightGrid:
    """Return the height of the top surface at each node of a grid, or NaN where there is none."""
    used, faces = np.unique(triangles, return_inverse=True)
    points = vertices[used] - (*low, 0)  # The tree has single precision.
    tree: Any = BVHTree.FromPolygons(points.tolist(), faces.reshape(-1, 3).tolist(), all_triangles=True)
    top = float(points[:, 2].max(initial=0)) + 1
    xs, ys = (np.arange(0, extent, cell_size).tolist() for extent in high - low)
    heights = []
    for x in xs:
        hits = [tree.ray_cast((x, y, top), (0, 0, -1))[0] for y in ys]
        heights.append([hit.z if hit else np.nan for hit in hits])
    return HeightGrid((low[0], low[1]), cell_size, np.array(heights))


def without_earthworks(terrain: Any) -> AbstractContextManager[None]:
    """Return a context manager within which the terrain's earthworks are switched off in the viewport."""
    return all_overridden(filter(is_earthworks, terrain.modifiers), "show_viewport", False)


def as_shown(context: Any, terrain: Any) -> tuple[Floats, Integers]:
    """Return the terrain's vertices and triangles, with its modifiers and shape keys but no earthworks."""
    if not _may_be_deformed(terrain):
        return objects.positions_in_metres(terrain, context.scene), attributes.triangles(terrain.data)
    with without_earthworks(terrain):
        evaluated = terrain.evaluated_get(context.evaluated_depsgraph_get()).data
        mesh = evaluated if evaluated.polygons else terrain.data
        matrix = coordinates.in_metres(context.scene, terrain.matrix_world)
        return transform_points(matrix, attributes.read(mesh, "position")), attributes.triangles(mesh)
