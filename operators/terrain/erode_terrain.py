"""Erode Terrain."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, georeference, objects, records
from ...addon.site import mountain_guides, resort
from ...addon.site.dressing import dress, ground_material, inputs
from ...addon.site.hill import grading
from ...addon.terrain import landscapes, masks, terrains
from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from ...core.terrain.mountains.settings import ErosionSettings
from .dress_terrain import OnTerrain

_DRESSING = "plinth", "dressing", "plants", "water surface"


@with_settings(ErosionSettings)
class RIDGELIFT_OT_erode_terrain(OnTerrain):
    """Make a copy of the active terrain with gullies cut by running water. The original is hidden"""

    bl_idname = "ridgelift.erode_terrain"
    bl_label = "Erode Terrain"

    def begin(self, context: Any) -> jobs.Job[Any]:
        context.view_layer.update()
        terrain = context.view_layer.objects.active
        surface, self._uid = mountain_guides.surface_of(context, terrain), terrain.session_uid
        self._origin = np.array(terrain.matrix_world.translation) / coordinates.units_per_metre(context.scene)
        vertices, detail = (
            surface.vertices - self._origin,
            landscapes.detail_of(terrain, terrain.matrix_world),
        )
        return jobs.Job(
            tasks.erode_terrain,
            terrain.name,
            vertices,
            surface.faces,
            detail,
            ErosionSettings.taken_from(self),
        )

    def finish(self, context: Any, result: Any) -> None:
        original = objects.by_uid(context.scene).get(self._uid)
        if not original:
            raise RidgeliftError("the terrain was deleted while it was being eroded")
        made, look = landscapes.facts_of(original), dress.settings_of(original)
        facts = {name: made[name] for name in ("datum", "has_sea", "is_range") if name in made}
        facts |= {"source": source} if (source := inputs.source_of(original)) else {}
        eroded = landscapes.add(
            context, f"{original.name} Eroded", result, self._origin, made.get("scale", 1.0), **facts
        )
        georeference.hand_on(context.scene, original, eroded)
        is_covered = look and not (terrains.picture_of(original.data) and look.cover in ("AUTO", "SCAN"))
        for slot in original.material_slots if not is_covered else ():
            eroded.data.materials.append(slot.material)
        if ground_material.drop_photo(eroded) or records.is_a(original.active_material, "photo"):
            self.report({"WARNING"}, dress.DRAPE_AGAIN)
        try:
            resort.hand_over(context, original, eroded)
            if look:
                look = replace(look, cover="AUTO") if look.cover == "SCAN" else look
                dress.now(context, eroded, look, bool(is_covered))
                if masks.copy_paint(original, eroded):
                    dress.again(context, eroded)
            grading.regrade(context)
        except RidgeliftError:
            resort.hand_over(context, eroded, original)
            raise
        for each in (original, *original.children_recursive):
            if each == original or any(records.is_a(each, kind) for kind in _DRESSING):
                objects.set_hidden(context, each, True)
        objects.select_only(context, [eroded])
