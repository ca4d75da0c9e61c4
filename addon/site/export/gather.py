"""Gathering a level from the scene: as much of a terrain and what stands on it as a file's format holds.

Positions are in metres from the terrain's origin.
"""

from dataclasses import replace
from math import ceil, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from ....core.formats.settings import NULL_ISLAND
from ....core.geometry.mesh import Mesh
from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Integers
from ....core.runtime.errors import RidgeliftError
from ....core.site.export.level import Ground, Level
from ....core.site.export.settings import HEIGHTMAP_SUFFIXES, MODEL_SUFFIXES, ExportSettings
from ....core.site.vegetation.catalog import CARD, FULL, REDUCED
from ...scene import attributes, coordinates, georeference
from ...terrain import landscapes, masks, survey_origin, terrains
from .. import site_records
from ..dressing import paint
from ..natural import triangles_of
from . import members
from .ground_look import look_of
from .materials import Materials
from .props import model_props, plant_props

_SAMPLED_FACES = 10_000  # by which it is decided whether a sheet faces up
_TREE_DETAILS = {"FULL": FULL, "REDUCED": REDUCED, "CARD": CARD}
_MAX_TILES = 16  # along each side


def gather(context: Any, terrain: Any, suffix: str, settings: ExportSettings, scratch: Path) -> Level:
    """Return what a file with this suffix holds. Any files that the job needs go in the folder `scratch`."""
    scene = context.scene
    depsgraph = context.evaluated_depsgraph_get()
    matrix, survey_position, crs = _export_frame(scene, terrain, suffix)
    origin = matrix[:3, 3].copy()
    to_level = np.array(matrix)
    to_level[:3, 3] = 0
    mesh = terrain.evaluated_get(depsgraph).data
    mesh = mesh if mesh.polygons else terrain.data
    vertices = transform_points(to_level, attributes.read(mesh, "position"))
    if not np.isfinite(vertices).all():
        raise RidgeliftError(f"{terrain.name}: some of its coordinates are not numbers")
    is_solid = terrains.is_solid(terrain)
    corner_vertices, loops = attributes.read(mesh, ".corner_vert"), attributes.triangle_loops(mesh)
    is_inside_out = np.linalg.det(to_level) < 0 if is_solid else _faces_down(vertices, corner_vertices, loops)
    loops = loops[:, ::-1] if is_inside_out else loops
    ground = Ground(
        vertices,
        corner_vertices[loops],
        tiles=_tiles_along_a_side(terrain.data),
        detail=landscapes.detail_of(terrain, matrix),
        masks=masks.read(mesh) if suffix in (*MODEL_SUFFIXES, *HEIGHTMAP_SUFFIXES) else None,
        paint=paint.read(terrain, to_level),
        colors=attributes.read_colors(mesh, "Colour"),
        is_solid=is_solid,
    )
    from_world = to_level @ np.linalg.pinv(np.array(terrain.matrix_world))

    def meshes_of(targets: list[Any]) -> list[Mesh]:
        """Return the evaluated meshes of those objects that have faces, where they lie on the terrain."""
        evaluated = [target.evaluated_get(depsgraph) for target in targets]
        return [
            triangles_of(each.data, from_world @ np.array(each.matrix_world))
            for each in evaluated
            if each.data.polygons
        ]

    inlays = members.inlays_of(scene, terrain)
    if inlays and ground.detail:
        ground = replace(ground, natural=triangles_of(terrain.data, to_level))
    groomed = meshes_of([each for each in inlays if members.is_groomed(each)])
    set_into = meshes_of([each for each in inlays if not members.is_groomed(each)])
    credit = site_records.read(terrain).get("map_credit", "")
    level = Level(terrain.name, ground, survey_position, crs, groomed, set_into, credit=credit)
    if suffix in HEIGHTMAP_SUFFIXES:
        plants = list(plant_props(context, terrain, origin, materials=None))
        return replace(level, water=meshes_of(members.water_of(terrain)), props=plants)
    if suffix in MODEL_SUFFIXES:
        materials = Materials()
        props = [
            *plant_props(context, terrain, origin, materials, _TREE_DETAILS[settings.tree_detail]),
            *model_props(context, terrain, origin, materials),
        ]
        if is_solid:
            look: Any = materials.shading_of(terrain.active_material).material
        else:
            look = look_of(context, terrain, vertices, loops, settings, scratch)
        return replace(level, ground=replace(ground, look=look), props=props)
    return level


def _faces_down(vertices: Floats, corner_vertices: Integers, loops: Integers) -> bool:
    """Return whether most of a sheet runs clockwise from above, as it does when it is mirrored."""
    a, b, c = vertices[corner_vertices[loops[:: len(loops) // _SAMPLED_FACES + 1]].T]
    upward_areas = np.cross(b - a, c - a)[:, 2]
    return bool(upward_areas.sum() < -np.abs(upward_areas).sum() / 2)


def _tiles_along_a_side(mesh: Any) -> int:
    """Return how many tiles along each side a range was made with, or 0 for any other mesh."""
    tiles = mesh.attributes.get(terrains.TILE)
    if not tiles or tiles.data_type != "INT":
        return 0
    return min(ceil(sqrt(attributes.read(mesh, terrains.TILE).max(initial=0) + 1)), _MAX_TILES)


def _export_frame(scene: Any, terrain: Any, suffix: str) -> tuple[Floats, tuple[float, ...], str | None]:
    """Return the mesh's matrix for export, the survey position of its origin, and the coordinate system.

    Files for a GIS lie as surveyed. Those for a game engine are rotated and scaled as the terrain is shown,
    and so is a generated range, which is put at latitude and longitude 0.
    """
    as_shown = coordinates.in_metres(scene, terrain.matrix_world)
    landscape = landscapes.record_of(terrain)
    if landscape.get("is_range"):
        return as_shown, (0, 0, landscape["datum"] * landscape["scale"]), NULL_ISLAND
    survey_origin.upgrade(scene)
    if suffix in (*MODEL_SUFFIXES, *HEIGHTMAP_SUFFIXES):
        surveyed = georeference.of(scene, terrain) or georeference.at(as_shown[:3, 3], None)
        return as_shown, tuple(surveyed.matrix[:3, 3]), surveyed.crs
    surveyed = georeference.required(scene, terrain)
    return surveyed.matrix, tuple(surveyed.matrix[:3, 3]), surveyed.crs
