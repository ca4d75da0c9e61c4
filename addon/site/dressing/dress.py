"""Making any mesh look like a landscape."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ....core import tasks
from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import Dress
from ....core.terrain.overview import TerrainOverview
from ....core.terrain.settings import DressSettings
from ...runtime.jobs import Job
from ...scene import attributes, coordinates, haze, lighting, objects, records, viewport
from ...terrain import landscapes, masks, plinth, terrains
from ..hill import grading, hills
from . import ground_material, inputs, plants, water

DRAPE_AGAIN = "The photo does not fit the new mesh: drape it again"
_ALPINE_RELIEF = 1400.0  # metres, which make a mountain however wide it is


def holder_of(terrain: Any) -> Any:
    """The empty that has its water and plants, and the settings that it was dressed with."""
    return records.find(terrain.children, "dressing") if terrain else None


@dataclass
class Dressing:
    uid: int
    vertices: int
    settings: DressSettings
    lie: TerrainOverview
    scale: float
    job: Job[Dress]

    @classmethod
    def begun(cls, context: Any, terrain: Any, settings: DressSettings) -> Self:
        context.view_layer.update()
        ground_material.check(settings, has_picture=bool(terrains.picture_of(terrain.data)))
        ground, lie = inputs.gather(context, terrain, settings)
        is_range = landscapes.facts_of(terrain).get("is_range")
        is_mountain = lie.is_mountain or lie.relief > _ALPINE_RELIEF * ground.scale or bool(is_range)
        is_mountain = settings.cover == "MOUNTAIN" or (settings.cover != "LOWLAND" and is_mountain)
        job = Job(tasks.dress_terrain, ground, settings, is_mountain)
        return cls(terrain.session_uid, len(terrain.data.vertices), settings, lie, ground.scale, job)

    def finish(self, context: Any, result: Dress, is_staged: bool = True) -> list[str]:
        """Returns notes."""
        terrain = objects.by_uid(context.scene).get(self.uid)
        if not terrain or len(terrain.data.vertices) != self.vertices:
            raise RidgeliftError("the terrain was deleted or changed while it was being dressed")
        settings, units = self.settings, coordinates.units_per_metre(context.scene)
        with hills.filling():
            masks.write(terrain.data, result.masks)
            if not terrain.data.uv_layers:
                terrains.add_uvs(terrain.data)
            holder = _holder_for(terrain, settings, units)
            water.fill(holder, *result.water, self.scale)
            # Once its scans have been deleted, the trees that they showed cannot be found again.
            is_kept = (
                settings.trees and settings.woods == "SCANNED" and inputs.has_lost_its_scans(context, terrain)
            )
            plants.fill(holder, result.plants, settings.season == "WINTER", ["Trees"] if is_kept else [])
            if is_staged:
                ground_material.apply(terrain, settings, min(self.lie.width / 8, 700 * self.scale) * units)
                haze.set_thickness(context.scene, settings.haze / self.scale, units)
                self._stage(context, terrain, np.array(holder.matrix_world), result)
            context.view_layer.update()
            grading.regrade(context, anew=terrain)
            return plants.keep_to_budget(context, settings.budget)

    def _stage(self, context: Any, terrain: Any, matrix: Floats, result: Dress) -> None:
        settings, places = (
            self.settings,
            objects.world_sample(terrain, attributes.read(terrain.data, "position")),
        )
        lie = self.lie.scaled(coordinates.units_per_metre(context.scene))
        # An island has the sea round it, and is framed by its shore.
        is_island = np.ptp(result.water[0][:, 0] if len(result.water[0]) else [0]) > 2 * self.lie.width
        is_dry = places[:, 2] > matrix[2, 3]
        places, has_base = (
            places[is_dry] if is_island and is_dry.any() else places,
            settings.base and not is_island,
        )
        if has_base:
            plinth.add_under(context, terrain)
        if settings.sky:
            _add_light(context, lie, places)
        if settings.camera:
            floor = np.column_stack(
                [places[:, :2], np.full(len(places), places[:, 2].min() - 0.04 * lie.width)]
            )
            tops = [
                transform_points(matrix, each.places[:5000] + each.sizes[:5000] * (0, 0, 1))
                for each in result.plants.values()
            ]
            lighting.add_camera(context, lie, np.vstack([places, *tops, *[floor] * has_base]))
            if records.is_a(terrain.data, "landscape"):
                eye, summit = map(Vector, transform_points(matrix, result.viewpoint))
                lighting.add_valley_camera(context, eye, summit, 20 * lie.width)
        viewport.show_materials(context, scene_light=settings.sky)


def _add_light(context: Any, lie: TerrainOverview, places: Floats) -> None:
    above = *places[:, :2].mean(axis=0), places[:, 2].max() + 0.2 * lie.width
    lighting.add_light(context, lie.downhill, above)


def now(context: Any, terrain: Any, settings: DressSettings, is_staged: bool = True) -> list[str]:
    dressing = Dressing.begun(context, terrain, settings)
    return dressing.finish(context, dressing.job.result(), is_staged)


def built(context: Any, terrain: Any, settings: DressSettings) -> None:
    """Masks, water and plants are laid out from above, so a surface in full 3D is only lit and framed."""
    if not terrains.is_solid(terrain):
        now(context, terrain, settings)
        return
    ground_material.apply_to_solid(terrain)
    context.view_layer.update()
    places = objects.world_sample(terrain, attributes.read(terrain.data, "position"))
    lie = TerrainOverview.of(places, np.ones(len(places)))
    if settings.sky:
        _add_light(context, lie, places)
    if settings.camera:
        lighting.add_camera(context, lie, places)
    viewport.show_materials(context, scene_light=settings.sky)


def settings_of(terrain: Any) -> DressSettings | None:
    if not (holder := holder_of(terrain)):
        return None
    stored, declared = records.read(holder)["settings"].to_dict(), DressSettings.declared()
    return DressSettings(**{name: type(declared[name].default)(value) for name, value in stored.items()})


def again(context: Any, terrain: Any) -> None:
    """A rebuilt terrain needs new masks, water and plants. Its materials and the scene stay as they are."""
    if settings := settings_of(terrain):
        now(
            context, terrain, replace(settings, cover="AUTO") if settings.cover == "SCAN" else settings, False
        )


def after_building(context: Any, terrain: Any, settings: DressSettings | None) -> list[str]:
    """Dress a new terrain, if there are settings, or bring a rebuilt one up to date. Returns notes."""
    had_photo = ground_material.drop_photo(terrain)
    settings = settings_of(terrain) if had_photo else settings
    if settings and not any(slot.material for slot in terrain.material_slots):
        built(context, terrain, settings)
    else:
        again(context, terrain)
    return [DRAPE_AGAIN] * had_photo


def _holder_for(terrain: Any, settings: DressSettings, units: float) -> Any:
    """Its axes are the world's, and it counts in metres."""
    holder = holder_of(terrain) or objects.add_child(terrain, f"{terrain.name} Dressing", None)
    records.write(holder, "dressing", settings=asdict(settings))
    holder.matrix_parent_inverse = terrain.matrix_world.inverted_safe()
    holder.matrix_basis = Matrix.Translation(terrain.matrix_world.translation) @ Matrix.Scale(units, 4)
    # Its parts are put back where they belong, even if they were moved or it was deleted.
    loose = (
        each
        for each in bpy.context.scene.objects
        if not each.parent and each.name.startswith(f"{terrain.name} ")
    )
    for each in (*holder.children, *loose):
        if records.is_a(each, "plants") or records.is_a(each, "water surface"):
            each.parent, each.matrix_basis = holder, Matrix()
    bpy.context.view_layer.update()
    return holder
