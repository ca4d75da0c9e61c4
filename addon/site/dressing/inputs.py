"""A terrain, and what the scene says about it, as the core's dressing needs them."""

from typing import Any

import numpy as np

from ....core.geometry.point_cloud import LAND_CLASSES, STRUCTURE_CLASSES, WATER, WATER_COLUMN_CLASSES
from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import DressingInput
from ....core.terrain.overview import SUN_TURN, TerrainOverview
from ....core.terrain.settings import DressSettings
from ...pointcloud import scans
from ...scene import attributes, coordinates, objects, records
from ...terrain import landscapes, masks, terrains
from ..hill import lands, works

_RAIL_AND_ROAD = 10, 11
_NOT_TREES = *LAND_CLASSES, WATER, *_RAIL_AND_ROAD, *STRUCTURE_CLASSES, *WATER_COLUMN_CLASSES


def gather(context: Any, terrain: Any, settings: DressSettings) -> tuple[DressingInput, TerrainOverview]:
    mesh, scene, units = terrain.data, context.scene, coordinates.units_per_metre(context.scene)
    origin, (vertices, faces) = (
        np.array(terrain.matrix_world.translation) / units,
        lands.as_shown(context, terrain),
    )
    a, b, c = vertices[faces[:: faces.size // 150_000 + 1].T] - origin
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    if not areas.any() or not np.isfinite(vertices).all():
        raise RidgeliftError(f"{terrain.name} has no surface to dress")
    made = landscapes.facts_of(terrain)
    lie, cursor = TerrainOverview.of((a + b + c) / 3, areas), np.array(scene.cursor.location) / units
    is_focused = cursor.any() and np.linalg.norm(cursor - origin) > 1e-3
    is_scanned = settings.trees and settings.woods == "SCANNED" and source_of(terrain)
    insets = [each for each in works.by_terrain(scene).get(terrain, []) if not records.is_a(each, "piste")]
    outlines = (
        edge[:, :2] - origin[:2]
        for site in works.sites_of(scene, insets)
        if (edge := site.outline()) is not None
    )
    ground = DressingInput(
        vertices - origin,
        faces,
        scale=made["scale"] * terrain.matrix_world.median_scale / units if made else 1.0,
        sea=0.0 if made.get("has_sea") else None,
        focus=cursor - origin if is_focused else None,
        returns=_returns(context, terrain, origin) if is_scanned else None,
        painted=masks.painted(mesh),
        sun=lie.downhill + SUN_TURN,
        own=(objects.positions_in_metres(terrain, scene) - origin, attributes.triangles(mesh))
        if terrain.modifiers
        else None,
        dry=[np.array([each.min(axis=0), each.max(axis=0)]) for each in outlines],
    )
    return ground, lie


def has_lost_its_scans(context: Any, terrain: Any) -> bool:
    return bool(source_of(terrain)) and not scans.behind(context, source_of(terrain))


def source_of(terrain: Any) -> Any:
    """The terrain that was built from an imported scan, if it is that or an eroded copy."""
    source = landscapes.facts_of(terrain).get("source", terrain)
    return source if records.is_a(source, "terrain") and len(records.read(source)["scans"]) else None


def _returns(context: Any, terrain: Any, origin: Floats) -> Floats:
    found, behind = [np.empty((0, 3))], scans.behind(context, source_of(terrain))
    for scan in behind:
        cloud, matrix = (
            scans.cloud_of(scan),
            coordinates.in_metres(context.scene, terrains.users_shift(context, behind) @ scan.matrix_world),
        )
        found.append(
            transform_points(matrix, cloud.positions[cloud.usable() & ~cloud.of_class(*_NOT_TREES)]) - origin
        )
    return np.vstack(found)
