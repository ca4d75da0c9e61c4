"""A terrain's dressing as a source of its site: choosing it, storing it on the terrain, and reading it back.

Dressing is a terrain's ground cover, water and plants. Positions are in metres in the site's frame. They are
stored in the terrain's *anchor*, its original local space, so that they are scaled with it.
"""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ....core.geometry.mesh import Mesh
from ....core.geometry.point_cloud import LAND_CLASSES, STRUCTURE_CLASSES, WATER, WATER_COLUMN_CLASSES
from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import Plants
from ....core.site.dressing.sources import DressingSource
from ....core.terrain.overview import SUN_AZIMUTH_OFFSET, TerrainOverview
from ....core.terrain.settings import DressSettings
from ...pointcloud import scans
from ...scene import records
from ...terrain import landscapes, masks, terrains
from .. import frames, natural, site_records
from . import paint, plant_rules, plants

_RAIL_AND_ROAD = 10, 11  # ASPRS classes
_NOT_TREES = *LAND_CLASSES, WATER, *_RAIL_AND_ROAD, *STRUCTURE_CLASSES, *WATER_COLUMN_CLASSES
_OVERVIEW_CORNERS = 150_000  # of the faces that are sampled for the overview
_CURSOR_TOLERANCE = 1e-3  # metres
_ALPINE_RELIEF = 1400.0  # metres, which make a mountain however wide it is
_POSITIONS = "viewpoint", "grass_centre"  # the fields of a `DressingSource` that hold any
_PLANT = np.dtype(
    [("positions", "<f4", 3), ("ranks", "<f4"), ("kinds", "<i4"), ("scales", "<f4", 3), ("yaws", "<f4")]
)


def choose(context: Any, terrain: Any, settings: DressSettings) -> tuple[DressingSource, TerrainOverview]:
    """Return a new dressing with these settings, and a summary of the terrain's shape in the site's frame."""
    frames.follow_applied_transform(terrain)
    with natural.natural_mesh(context, terrain) as mesh:
        overview = _overview(terrain.name, natural.triangles_of(mesh, frames.to_site(terrain)))
    scale, sea_level = _scale_and_sea(terrain)
    if settings.cover in ("MOUNTAIN", "LOWLAND"):
        is_mountain = settings.cover == "MOUNTAIN"
    else:
        is_range = bool(landscapes.record_of(terrain).get("is_range"))
        is_mountain = overview.is_mountain or overview.relief > _ALPINE_RELIEF * scale or is_range
    world_cursor = np.array([context.scene.cursor.location])
    (cursor,) = transform_points(np.linalg.inv(frames.site_to_world(terrain)), world_cursor)
    is_cursor_moved = world_cursor.any() and np.linalg.norm(cursor) > _CURSOR_TOLERANCE
    # Once its scans have been deleted, the trees that they showed cannot be found again.
    earlier = stored(terrain)
    keeps_trees = earlier and _uses_scanned_trees(settings) and _has_lost_its_scans(context, terrain)
    kept = earlier.fixed_plants.get("Trees") if earlier and keeps_trees else None
    source = DressingSource(
        settings,
        is_mountain,
        scale,
        sea_level,
        sun_azimuth=overview.downhill + float(SUN_AZIMUTH_OFFSET),
        grass_centre=cursor if is_cursor_moved else None,
        fixed_plants={"Trees": kept} if kept else {},
    )
    return source, overview


def store(terrain: Any, source: DressingSource) -> None:
    """Keep a dressing on its terrain, which makes that a site."""
    to_anchor = np.linalg.pinv(frames.anchor_to_site(terrain))
    fields = {
        "settings": asdict(source.settings),
        "is_mountain": source.is_mountain,
        "sun_azimuth": source.sun_azimuth,
        "fixed_plants": {group: _packed(each, to_anchor) for group, each in source.fixed_plants.items()},
    }
    for name in _POSITIONS:
        if (positions := getattr(source, name)) is not None:
            fields[name] = transform_points(to_anchor, positions.reshape(-1, 3)).ravel().tolist()
    site_records.ensure(terrain).update({"dressing": fields, "stamp": ""})


def store_from_holder(context: Any, terrain: Any, holder: Any) -> None:
    """Keep the dressing that 0.7 made. Its plants stay as they are, until the terrain is dressed again."""
    source, _ = choose(context, terrain, _settings_in(records.read(holder)))
    fixed = {
        records.read(scatter)["group"]: plants.read_points(scatter.data, frames.to_site(terrain, scatter))
        for scatter in plants.scatters_of(holder)
        if scatter.data.vertices
    }
    store(terrain, replace(source, fixed_plants=fixed))


def stored(terrain: Any) -> DressingSource | None:
    """Return the terrain's dressing without its paint, or None if it has not been dressed."""
    if not (fields := site_records.read(terrain).get("dressing")):
        return None
    to_site = frames.anchor_to_site(terrain)
    viewpoint, grass_centre = (
        transform_points(to_site, np.reshape(fields[name], (-1, 3))).squeeze() if name in fields else None
        for name in _POSITIONS
    )
    return DressingSource(
        _settings_in(fields),
        bool(fields["is_mountain"]),
        *_scale_and_sea(terrain),
        sun_azimuth=fields["sun_azimuth"],
        viewpoint=viewpoint,
        grass_centre=grass_centre,
        fixed_plants={group: _unpacked(data, to_site) for group, data in fields["fixed_plants"].items()},
    )


def settings_of(terrain: Any) -> DressSettings | None:
    """Return the settings that the terrain was last dressed with, or None if it has not been dressed."""
    fields = site_records.read(terrain).get("dressing")
    return _settings_in(fields) if fields else None


def with_paint(terrain: Any, source: DressingSource) -> DressingSource:
    """Return the dressing with the user's paint and rules, and with the mesh that the masks are stored on."""
    is_modified = natural.is_modified(terrain)
    return replace(
        source,
        base_mesh=natural.triangles_of(terrain.data, frames.to_site(terrain)) if is_modified else None,
        vertex_paint=masks.read_paint(terrain.data),
        image_paint=paint.read(terrain, frames.to_site(terrain)),
        rules=plant_rules.read(terrain),
    )


def _settings_in(fields: Any) -> DressSettings:
    declared = DressSettings.declared()
    # A custom property may come back as another type, such as an int for a bool.
    return DressSettings(
        **{name: type(declared[name].default)(value) for name, value in fields["settings"].items()}
    )


def _packed(some: Plants, matrix: Floats) -> bytes:
    """Return plants as bytes, with their positions transformed."""
    rows = np.empty(len(some.ranks), _PLANT)
    for name in _PLANT.names or ():
        rows[name] = getattr(some, name)
    rows["positions"] = transform_points(matrix, some.positions)
    return rows.tobytes()


def _unpacked(data: bytes, matrix: Floats) -> Plants:
    """Return the plants in these bytes, with their positions transformed."""
    rows: Any = np.frombuffer(data, _PLANT)
    columns: dict[str, Any] = {name: rows[name].copy() for name in _PLANT.names or ()}
    return Plants(**{**columns, "positions": transform_points(matrix, rows["positions"]).astype(np.float32)})


def _scale_and_sea(terrain: Any) -> tuple[float, float | None]:
    """Return the terrain's size over that of the real landscape, and the height of its sea if it has one."""
    if not (landscape := landscapes.record_of(terrain)):
        return 1.0, None
    own_scale = np.linalg.norm(frames.anchor_to_site(terrain)[:3, :3], axis=0).mean()
    return float(landscape["scale"] * own_scale), 0.0 if landscape.get("has_sea") else None


def _overview(name: str, mesh: Mesh) -> TerrainOverview:
    """Return the overview of a sample of the triangles, or raise an error if they make no surface."""
    a, b, c = mesh.vertices[mesh.faces[:: mesh.faces.size // _OVERVIEW_CORNERS + 1].T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    if not areas.any() or not np.isfinite(mesh.vertices).all():
        raise RidgeliftError(f"{name} has no surface to dress")
    return TerrainOverview.of((a + b + c) / 3, areas)


def _uses_scanned_trees(settings: DressSettings) -> bool:
    return settings.trees > 0 and settings.woods == "SCANNED"


def _has_lost_its_scans(context: Any, terrain: Any) -> bool:
    """Return whether the terrain comes from imported scans, of which none is left in the scene."""
    source = scanned_source_of(terrain)
    return bool(source) and not scans.sources_of(context, source)


def scanned_source_of(terrain: Any) -> Any:
    """Return the terrain built from scans that this object is, or was eroded from, or None."""
    source = landscapes.record_of(terrain).get("source", terrain)
    return source if records.is_a(source, "terrain") and len(records.read(source)["scans"]) else None


def canopy_points(context: Any, terrain: Any, settings: DressSettings) -> Floats | None:
    """Return the scans' points that may be trees by their class, moved as the user has moved the terrain.

    The result is None if the woods are to be generated, as for an elevation model, which has only ground
    and no colours.
    """
    if not _uses_scanned_trees(settings) or not (source := scanned_source_of(terrain)):
        return None
    sources = scans.sources_of(context, source)
    points = [np.empty((0, 3))]
    for scan in sources:
        cloud = scans.cloud_of(scan)
        to_world = np.array(terrains.user_offset(context, sources) @ scan.matrix_world)
        may_be_tree = cloud.usable() & ~cloud.of_class(*_NOT_TREES)
        to_site = np.linalg.solve(frames.site_to_world(terrain), to_world)
        points.append(transform_points(to_site, cloud.positions[may_be_tree]))
    is_bare_earth = not any(map(len, points)) and not (sources and terrains.scan_texture_of(source.data))
    return None if is_bare_earth else np.vstack(points)
