"""Dressing a terrain: giving any mesh ground cover, water and plants, and then a base, light and cameras.

A worker computes the cover masks, the water and the plants. This module starts that job and puts its result
in the scene. The water and the plants are children of the *holder*, an empty under the terrain whose record
keeps the settings. *Notes* are warnings for the user.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ....core import tasks
from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import DressingResult
from ....core.terrain.overview import TerrainOverview
from ....core.terrain.settings import DressSettings
from ...runtime.jobs import Job
from ...scene import coordinates, haze, lighting, objects, records, viewport
from ...terrain import landscapes, masks, plinth, terrains
from ..hill import grading, hills
from . import ground_material, inputs, plants, water

DRAPE_AGAIN = "The photo does not fit the new mesh: drape it again"
_ALPINE_RELIEF = 1400.0  # metres, which make a mountain however wide it is
_PATTERNS_ACROSS = 8  # The material's largest patches fit at least this many times across the terrain,
_MAX_PATTERN_SIZE = 700  # and are at most this many metres wide.
_FRAMED_PLANTS = 5000  # of each group, whose tops the camera keeps in view
# These are in widths of the terrain.
_MIN_ISLAND_SEA = 2  # Water that is wider is the open sea around an island.
_FRAMED_BASE_DEPTH = 0.04
_SUN_ICON_HEIGHT = 0.2
_VALLEY_CAMERA_CLIP = 20


def dressing_root_of(terrain: Any) -> Any:
    """Return the terrain's holder, or None if it has not been dressed."""
    return records.find(terrain.children, "dressing") if terrain else None


@dataclass
class Dressing:
    """A running job that dresses one terrain, with what is needed to put its result in the scene."""

    uid: int  # the terrain's `session_uid`
    vertex_count: int
    settings: DressSettings
    overview: TerrainOverview  # in metres
    scale: float  # the terrain's size over that of the real landscape
    job: Job[DressingResult]

    @classmethod
    def start(cls, context: Any, terrain: Any, settings: DressSettings) -> Self:
        """Read the terrain, and return the started job. Nothing in the scene changes yet."""
        context.view_layer.update()
        ground_material.check(settings, has_scan_colors=bool(terrains.scan_texture_of(terrain.data)))
        ground, overview = inputs.gather(context, terrain, settings)
        if settings.cover in ("MOUNTAIN", "LOWLAND"):
            is_mountain = settings.cover == "MOUNTAIN"
        else:
            is_range = bool(landscapes.record_of(terrain).get("is_range"))
            is_mountain = overview.is_mountain or overview.relief > _ALPINE_RELIEF * ground.scale or is_range
        job = Job(tasks.dress_terrain, ground, settings, is_mountain)
        return cls(terrain.session_uid, len(terrain.data.vertices), settings, overview, ground.scale, job)

    def finish(self, context: Any, result: DressingResult, sets_look: bool = True) -> list[str]:
        """Store the masks, water and plants, and return notes.

        With `sets_look`, this also sets the material, the haze, the base, the light and the cameras.
        """
        terrain = objects.by_uid(context.scene).get(self.uid)
        if not terrain or len(terrain.data.vertices) != self.vertex_count:
            raise RidgeliftError("the terrain was deleted or changed while it was being dressed")
        settings = self.settings
        units_per_metre = coordinates.units_per_metre(context.scene)
        with hills.updates_suspended():  # This stops each change from regrading the earthworks by itself.
            masks.write(terrain.data, result.masks)
            if not terrain.data.uv_layers:
                terrains.add_uvs(terrain.data)
            holder = _updated_holder(terrain, settings, units_per_metre)
            water.update(holder, *result.water, self.scale)
            # Once its scans have been deleted, the trees that they showed cannot be found again.
            keeps_trees = inputs.uses_scanned_trees(settings) and inputs.has_lost_its_scans(context, terrain)
            plants.update(
                holder, result.plants, is_winter=settings.season == "WINTER", keeps_trees=keeps_trees
            )
            if sets_look:
                pattern_size = min(self.overview.width / _PATTERNS_ACROSS, _MAX_PATTERN_SIZE * self.scale)
                ground_material.apply(terrain, settings, pattern_size * units_per_metre)
                haze.set_thickness(context.scene, settings.haze / self.scale, units_per_metre)
                self._set_up_scene(context, terrain, np.array(holder.matrix_world), result)
            context.view_layer.update()
            grading.regrade(context, force=terrain)  # Earthworks take on the new cover, and clear new plants.
            return plants.keep_to_budget(context, settings.budget)

    def _set_up_scene(self, context: Any, terrain: Any, to_world: Floats, result: DressingResult) -> None:
        """Add the base, the light and the cameras, as the settings ask. `to_world` is the holder's matrix."""
        settings = self.settings
        overview = self.overview.scaled(coordinates.units_per_metre(context.scene))
        positions = objects.vertex_sample(terrain)
        # An island needs no base, and is framed by its shore. The sea lies at the holder's origin.
        water_vertices, _ = result.water
        water_width = np.ptp(water_vertices[:, 0]) if len(water_vertices) else 0
        is_island = water_width > _MIN_ISLAND_SEA * self.overview.width
        is_dry = positions[:, 2] > to_world[2, 3]
        if is_island and is_dry.any():
            positions = positions[is_dry]
        has_base = settings.base and not is_island
        if has_base:
            plinth.add_under(context, terrain)
        if settings.sky:
            _add_light(context, overview, positions)
        if settings.camera:
            framed = [positions, *_plant_tops(result, to_world)]
            if has_base:
                base_height = positions[:, 2].min() - _FRAMED_BASE_DEPTH * overview.width
                framed.append(np.column_stack([positions[:, :2], np.full(len(positions), base_height)]))
            lighting.add_camera(context, overview, np.vstack(framed))
            if records.is_a(terrain.data, "landscape"):
                eye, summit = map(Vector, transform_points(to_world, result.viewpoint))
                lighting.add_valley_camera(context, eye, summit, far=_VALLEY_CAMERA_CLIP * overview.width)
        viewport.show_materials(context, scene_light=settings.sky)


def _plant_tops(result: DressingResult, to_world: Floats) -> list[Floats]:
    """Return the world positions of the tops of some plants from each group. A model is a metre tall."""
    return [
        transform_points(
            to_world, group.positions[:_FRAMED_PLANTS] + group.scales[:_FRAMED_PLANTS] * (0, 0, 1)
        )
        for group in result.plants.values()
    ]


def _add_light(context: Any, overview: TerrainOverview, positions: Floats) -> None:
    """Add a sky, and a sun whose object stands above these world positions."""
    above = *positions[:, :2].mean(axis=0), positions[:, 2].max() + _SUN_ICON_HEIGHT * overview.width
    lighting.add_light(context, overview.downhill, above)


def dress_now(context: Any, terrain: Any, settings: DressSettings, sets_look: bool = True) -> list[str]:
    """Dress the terrain, waiting for the job to end, and return notes."""
    dressing = Dressing.start(context, terrain, settings)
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
        _add_light(context, overview, positions)
    if settings.camera:
        lighting.add_camera(context, overview, positions)
    viewport.show_materials(context, scene_light=settings.sky)


def settings_of(terrain: Any) -> DressSettings | None:
    """Return the settings that the terrain was last dressed with, or None if it has not been dressed."""
    if not (holder := dressing_root_of(terrain)):
        return None
    stored = records.read(holder)["settings"].to_dict()
    declared = DressSettings.declared()
    # A custom property may come back as another type, such as an int for a bool.
    return DressSettings(**{name: type(declared[name].default)(value) for name, value in stored.items()})


def with_optional_scan_colors(settings: DressSettings) -> DressSettings:
    """Return the settings with a Cover of Scan Colours changed to Automatic, which suits any mesh."""
    return replace(settings, cover="AUTO") if settings.cover == "SCAN" else settings


def refresh(context: Any, terrain: Any) -> None:
    """Renew a dressed terrain's masks, water and plants. Its materials and the scene stay as they are."""
    if settings := settings_of(terrain):
        dress_now(context, terrain, with_optional_scan_colors(settings), sets_look=False)


def after_building(context: Any, terrain: Any, settings: DressSettings | None) -> list[str]:
    """Dress a terrain that has no material, if there are settings, or else refresh it. Return notes.

    A rebuilt terrain loses its draped photo, and is then dressed with its earlier settings.
    """
    had_photo = ground_material.remove_photo(terrain)
    if had_photo:
        settings = settings_of(terrain)
    if settings and not any(slot.material for slot in terrain.material_slots):
        dress_new(context, terrain, settings)
    else:
        refresh(context, terrain)
    return [DRAPE_AGAIN] if had_photo else []


def _updated_holder(terrain: Any, settings: DressSettings, units_per_metre: float) -> Any:
    """Return the holder, which is made if need be, with these settings in its record.

    Its local space is in metres from the terrain's origin, along the world's axes.
    """
    holder = dressing_root_of(terrain) or objects.add_child(terrain, f"{terrain.name} Dressing", None)
    records.write(holder, "dressing", settings=asdict(settings))
    holder.matrix_parent_inverse = terrain.matrix_world.inverted_safe()
    holder.matrix_basis = Matrix.Translation(terrain.matrix_world.translation) @ Matrix.Scale(
        units_per_metre, 4
    )
    # The water and the plants are put back, even if the user has moved them or deleted their holder.
    orphans = [
        target
        for target in bpy.context.scene.objects
        if not target.parent and target.name.startswith(f"{terrain.name} ")
    ]
    for target in (*holder.children, *orphans):
        if records.is_a(target, "plants", "water surface"):
            target.parent = holder
            target.matrix_basis = Matrix()
    bpy.context.view_layer.update()
    return holder
