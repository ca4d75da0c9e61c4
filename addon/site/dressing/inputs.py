"""Reading a terrain and its surroundings from the scene, as the input of the dressing job.

Positions are in metres from the terrain's origin, along the world's axes.
"""

from typing import Any

import numpy as np

from ....core.geometry.point_cloud import LAND_CLASSES, STRUCTURE_CLASSES, WATER, WATER_COLUMN_CLASSES
from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Integers
from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import DressingInput
from ....core.terrain.overview import SUN_AZIMUTH_OFFSET, TerrainOverview
from ....core.terrain.settings import DressSettings
from ...pointcloud import scans
from ...scene import attributes, coordinates, objects, records
from ...terrain import landscapes, masks, terrains
from ..hill import terrain_regions, works

_RAIL_AND_ROAD = 10, 11  # ASPRS classes
_NOT_TREES = *LAND_CLASSES, WATER, *_RAIL_AND_ROAD, *STRUCTURE_CLASSES, *WATER_COLUMN_CLASSES
_OVERVIEW_CORNERS = 150_000  # of the faces that are sampled for the overview
_CURSOR_TOLERANCE = 1e-3  # metres


def gather(context: Any, terrain: Any, settings: DressSettings) -> tuple[DressingInput, TerrainOverview]:
    """Return the job's input, and a summary of the terrain's shape. Earthworks are left out of both."""
    scene = context.scene
    units_per_metre = coordinates.units_per_metre(scene)
    origin = np.array(terrain.matrix_world.translation) / units_per_metre
    vertices, faces = terrain_regions.as_shown(context, terrain)
    overview = _overview(terrain.name, vertices, faces, origin)
    landscape = landscapes.record_of(terrain)
    cursor = np.array(scene.cursor.location) / units_per_metre
    is_cursor_moved = cursor.any() and np.linalg.norm(cursor - origin) > _CURSOR_TOLERANCE
    has_scanned_trees = uses_scanned_trees(settings) and scanned_source_of(terrain)
    base_mesh = None
    if terrain.modifiers:
        base_mesh = objects.positions_in_metres(terrain, scene) - origin, attributes.triangles(terrain.data)
    ground = DressingInput(
        vertices - origin,
        faces,
        scale=landscape["scale"] * terrain.matrix_world.median_scale / units_per_metre if landscape else 1.0,
        sea_level=0.0 if landscape.get("has_sea") else None,
        grass_centre=cursor - origin if is_cursor_moved else None,
        canopy_points=_canopy_points(context, terrain, origin) if has_scanned_trees else None,
        painted=masks.read_paint(terrain.data),
        sun_azimuth=overview.downhill + SUN_AZIMUTH_OFFSET,
        base_mesh=base_mesh,
        dry_boxes=_dry_boxes(scene, terrain, origin),
    )
    return ground, overview


def _overview(name: str, vertices: Floats, faces: Integers, origin: Floats) -> TerrainOverview:
    """Return the overview of a sample of the triangles, or raise an error if they make no surface."""
    a, b, c = vertices[faces[:: faces.size // _OVERVIEW_CORNERS + 1].T] - origin
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    if not areas.any() or not np.isfinite(vertices).all():
        raise RidgeliftError(f"{name} has no surface to dress")
    return TerrainOverview.of((a + b + c) / 3, areas)


def _dry_boxes(scene: Any, terrain: Any, origin: Floats) -> list[Floats]:
    """Return the low and high XY corners of each ski hill or other mesh set into the terrain, bar pistes."""
    inlays = [inlay for inlay in works.by_terrain(scene).get(terrain, []) if not records.is_a(inlay, "piste")]
    boxes = []
    for site in works.works_of(scene, inlays):
        if (outline := site.outline()) is not None:
            xy = outline[:, :2] - origin[:2]
            boxes.append(np.array([xy.min(axis=0), xy.max(axis=0)]))
    return boxes


def uses_scanned_trees(settings: DressSettings) -> bool:
    """Return whether the settings ask for trees where a scan saw them."""
    return settings.trees > 0 and settings.woods == "SCANNED"


def has_lost_its_scans(context: Any, terrain: Any) -> bool:
    """Return whether the terrain comes from imported scans, of which none is left in the scene."""
    source = scanned_source_of(terrain)
    return bool(source) and not scans.sources_of(context, source)


def scanned_source_of(terrain: Any) -> Any:
    """Return the terrain built from scans that this object is, or was eroded from, or None."""
    source = landscapes.record_of(terrain).get("source", terrain)
    return source if records.is_a(source, "terrain") and len(records.read(source)["scans"]) else None


def _canopy_points(context: Any, terrain: Any, origin: Floats) -> Floats:
    """Return the scans' points that may be trees by their class, moved as the user has moved the terrain."""
    sources = scans.sources_of(context, scanned_source_of(terrain))
    points = [np.empty((0, 3))]
    for scan in sources:
        cloud = scans.cloud_of(scan)
        to_world = coordinates.in_metres(
            context.scene, terrains.user_offset(context, sources) @ scan.matrix_world
        )
        may_be_tree = cloud.usable() & ~cloud.of_class(*_NOT_TREES)
        points.append(transform_points(to_world, cloud.positions[may_be_tree]) - origin)
    return np.vstack(points)
