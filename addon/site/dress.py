"""Dressing a terrain: giving any mesh ground cover, water and plants, and then a base, light and cameras.

A worker chooses a viewpoint, finds a scan's trees, and derives the whole site. This module starts that job
and puts its result in the scene. Updates of the site then keep the cover, the water and the plants right, and
leave the rest alone. *Notes* are warnings for the user.
"""

from dataclasses import dataclass, replace
from math import atan2
from typing import Any, Self

import numpy as np
from mathutils import Vector

from ...core import tasks
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.digests import digest
from ...core.runtime.errors import RidgeliftError
from ...core.site.dressing.results import Dressing
from ...core.site.dressing.sources import DressingSource
from ...core.site.results import Site
from ...core.terrain.overview import TerrainOverview
from ...core.terrain.settings import DressSettings
from ..runtime.jobs import Job
from ..scene import coordinates, haze, lighting, objects, records, viewport
from ..terrain import plinth, terrains
from . import frames, members, reading, sky, updates, writing
from .dressing import ground_material, inputs, outputs, plants
from .members import Members
from .suspension import updates_suspended

DRAPE_AGAIN = "The photo does not fit the new mesh: drape it again"
_PATTERNS_ACROSS = 8  # The material's largest patches fit at least this many times across the terrain,
_MAX_PATTERN_SIZE = 700  # and are at most this many metres wide.
_FRAMED_PLANTS = 5000  # of each group, whose tops the camera keeps in view
# These are in widths of the terrain.
_MIN_ISLAND_SEA = 2  # Water that is wider is the open sea around an island.
_FRAMED_BASE_DEPTH = 0.04
_SUN_ICON_HEIGHT = 0.2
_VALLEY_CAMERA_CLIP = 20


@dataclass
class DressingJob:
    """A running job that dresses one terrain, with what is needed to put its result in the scene."""

    uid: int  # the terrain's `session_uid`
    source: DressingSource  # as chosen, before the job adds its viewpoint and any scanned trees
    sources_digest: str  # of the whole site when the job began
    overview: TerrainOverview  # in the site's frame
    job: Job[tuple[DressingSource, Site]]

    @classmethod
    def start(cls, context: Any, terrain: Any, settings: DressSettings) -> Self:
        """Read the terrain's site, and return the started job."""
        ground_material.check(settings, has_scan_colors=bool(terrains.scan_texture_of(terrain.data)))
        with updates_suspended():
            updates.prepare(context)
            source, overview = inputs.choose(context, terrain, settings)
            sources = _read(context, terrain, source).sources
        # This caches digests in the sources, so it must precede their sending.
        sources_digest = digest(sources)
        job = Job(tasks.dress_site, sources, inputs.canopy_points(context, terrain, settings))
        return cls(terrain.session_uid, source, sources_digest, overview, job)

    def finish(self, context: Any, result: tuple[DressingSource, Site], sets_look: bool = True) -> list[str]:
        """Store the dressing, write the site, and return notes.

        With `sets_look`, this also sets the material, the haze, the base, the light and the cameras.
        """
        source, site = result
        settings = source.settings
        terrain = objects.by_uid(context.scene).get(self.uid)
        with updates_suspended():
            if not terrain or digest(_read(context, terrain, self.source).sources) != self.sources_digest:
                raise RidgeliftError("the terrain was deleted or changed while it was being dressed")
            assert site.dressing
            inputs.store(terrain, source)
            outputs.put_back(terrain)
            notes = []
            if not terrain.data.uv_layers:
                terrains.add_uvs(terrain.data)
            if sets_look:
                units_per_metre = coordinates.units_per_metre(context.scene)
                pattern_size = min(self.overview.width / _PATTERNS_ACROSS, _MAX_PATTERN_SIZE * source.scale)
                notes = ground_material.apply(terrain, settings, pattern_size * units_per_metre)
                haze.set_thickness(context.scene, settings.haze / source.scale, units_per_metre)
                self._set_up_scene(context, terrain, source, site.dressing)
            ground_material.show_paint(terrain)
            writing.write(context, _read(context, terrain, None), site)
            notes += plants.keep_to_budget(context, settings.budget)
            updates.finish(context)
        return notes

    def _set_up_scene(self, context: Any, terrain: Any, source: DressingSource, result: Dressing) -> None:
        """Add the base, the light and the cameras, as the settings ask."""
        settings = source.settings
        to_world = frames.site_to_world(terrain)
        overview = self.overview.scaled(coordinates.units_per_metre(context.scene))
        overview = replace(overview, downhill=overview.downhill + atan2(to_world[1, 0], to_world[0, 0]))
        positions = objects.vertex_sample(terrain)
        # An island needs no base, and is framed by its shore. The sea lies at the site's origin.
        water_vertices, _ = result.water
        water_width = np.ptp(water_vertices[:, 0]) if len(water_vertices) else 0
        is_island = water_width > _MIN_ISLAND_SEA * self.overview.width
        is_dry = positions[:, 2] > to_world[2, 3]
        if is_island and is_dry.any():
            positions = positions[is_dry]
        has_base = settings.base and not is_island
        if has_base:
            plinth.add_under(terrain)
        if settings.sky:
            _add_light(context, overview, positions, settings)
        if settings.camera:
            framed = [positions, *_plant_tops(result, to_world)]
            if has_base:
                base_height = positions[:, 2].min() - _FRAMED_BASE_DEPTH * overview.width
                framed.append(np.column_stack([positions[:, :2], np.full(len(positions), base_height)]))
            lighting.add_camera(context, overview, np.vstack(framed))
            if records.is_a(terrain.data, "landscape") and source.viewpoint is not None:
                eye, summit = map(Vector, transform_points(to_world, source.viewpoint))
                lighting.add_valley_camera(context, eye, summit, far=_VALLEY_CAMERA_CLIP * overview.width)
        viewport.show_materials(context, scene_light=settings.sky)


def _read(context: Any, terrain: Any, source: DressingSource | None) -> reading.Reading:
    """Return the terrain's site with this dressing, or with the stored one."""
    site_members = members.sites_in(context.scene).get(terrain, Members())
    return reading.read(context, terrain, site_members, source)


def _plant_tops(result: Dressing, to_world: Floats) -> list[Floats]:
    """Return the world positions of the tops of some plants from each group. A model is a metre tall."""
    return [
        transform_points(
            to_world, group.positions[:_FRAMED_PLANTS] + group.scales[:_FRAMED_PLANTS] * (0, 0, 1)
        )
        for group in result.plants.values()
    ]


def _add_light(context: Any, overview: TerrainOverview, positions: Floats, settings: DressSettings) -> None:
    """Add a sky that suits the land, and a sun whose object stands above these world positions."""
    sky.describe_terrain(context.scene, overview, positions, is_winter=settings.season == "WINTER")
    above = *positions[:, :2].mean(axis=0), positions[:, 2].max() + _SUN_ICON_HEIGHT * overview.width
    lighting.add_light(context, overview.downhill, above)


def dress_now(context: Any, terrain: Any, settings: DressSettings, sets_look: bool = True) -> list[str]:
    """Dress the terrain, waiting for the job to end, and return notes."""
    dressing = DressingJob.start(context, terrain, settings)
    return dressing.finish(context, dressing.job.result(), sets_look)


def dress_new(context: Any, terrain: Any, settings: DressSettings) -> None:
    """Dress a newly built terrain.

    Masks, water and plants are laid out from above, so a surface in full 3D gets only a material, light and
    a camera.
    """
    if not terrains.is_solid(terrain):
        dress_now(context, terrain, settings)
        return
    ground_material.apply_to_solid(terrain)
    context.view_layer.update()
    positions = objects.vertex_sample(terrain)
    overview = TerrainOverview.of(positions, areas=np.ones(len(positions)))
    if settings.sky:
        _add_light(context, overview, positions, settings)
    if settings.camera:
        lighting.add_camera(context, overview, positions)
    viewport.show_materials(context, scene_light=settings.sky)


def with_optional_scan_colors(settings: DressSettings) -> DressSettings:
    """Return the settings with a Cover of Scan Colours changed to Automatic, which suits any mesh."""
    return replace(settings, cover="AUTO") if settings.cover == "SCAN" else settings


def refresh(context: Any, terrain: Any) -> None:
    """Renew a dressed terrain's masks, water and plants. Its materials and the scene stay as they are."""
    if settings := inputs.settings_of(terrain):
        dress_now(context, terrain, with_optional_scan_colors(settings), sets_look=False)


def after_building(context: Any, terrain: Any, settings: DressSettings | None) -> list[str]:
    """Dress a terrain that has no material, if there are settings, or else refresh it. Return notes.

    A rebuilt terrain loses its draped photo, and is then dressed with its earlier settings.
    """
    had_photo = ground_material.remove_photo(terrain)
    if had_photo:
        settings = inputs.settings_of(terrain)
    if settings and not any(slot.material for slot in terrain.material_slots):
        dress_new(context, terrain, settings)
    else:
        refresh(context, terrain)
    updates.update(context)
    return [DRAPE_AGAIN] if had_photo else []
