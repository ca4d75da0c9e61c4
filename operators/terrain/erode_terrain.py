"""Erode Terrain: a copy of the active terrain with gullies, which takes over the original's ski area.

To dress a terrain is to give it ground cover (a material of snow, rock and grass), plants, water and light.
Its `look` is the settings that it was dressed with, or None. A record is Ridgelift's custom property on a
data-block, and a `Landscape` is the eroded mesh with its normal map.
"""

from typing import Any

import numpy as np

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import coordinates, georeference, objects, records
from ...addon.site import dress, frames, mountain_guides, updates
from ...addon.site.dressing import ground_material, inputs, outputs, paint
from ...addon.terrain import landscapes, terrains
from ...core import tasks
from ...core.runtime.errors import RidgeliftError
from ...core.terrain.mountains.landscape import Landscape
from ...core.terrain.mountains.settings import ErosionSettings
from ...core.terrain.settings import DressSettings
from .on_terrain import OnTerrain


@with_settings(ErosionSettings)
class RIDGELIFT_OT_erode_terrain(OnTerrain):
    """Make a copy of the active terrain with gullies cut by running water. The original is hidden"""

    bl_idname = "ridgelift.erode_terrain"
    bl_label = "Erode Terrain"

    def begin(self, context: Any) -> Job[Landscape]:
        """Return the job that erodes the terrain, in metres along the world's axes from its origin."""
        context.view_layer.update()
        terrain = context.view_layer.objects.active
        surface = mountain_guides.surface_of(context, terrain)
        self._uid = terrain.session_uid
        self._origin = np.array(terrain.matrix_world.translation) / coordinates.units_per_metre(context.scene)
        vertices = surface.vertices - self._origin
        # These are the packed heights of any finer grid that the mesh was decimated from.
        detail = landscapes.detail_of(terrain, terrain.matrix_world)
        settings = ErosionSettings.taken_from(self)
        return Job(tasks.erode_terrain, terrain.name, vertices, surface.faces, detail, settings)

    def finish(self, context: Any, result: Landscape) -> None:
        """Add the copy, move the ski hills, pistes and lifts to it, dress it, and hide the original."""
        original = objects.by_uid(context.scene).get(self._uid)
        if not original:
            raise RidgeliftError("the terrain was deleted while it was being eroded")
        look = inputs.settings_of(original)
        eroded = self._add_copy(context, original, result)
        # Ground cover needs a new material, for the new normal map. Any other material is shared.
        needs_cover = look is not None and not _shows_scan_colors(original, look)
        if not needs_cover:
            for slot in original.material_slots:
                eroded.data.materials.append(slot.material)
        if ground_material.remove_photo(eroded) or records.is_a(original.active_material, "photo"):
            self.report({"WARNING"}, dress.DRAPE_AGAIN)
        updates.prepare(context)
        frames.share_anchor(original, eroded)
        painted = paint.lift_off(original, np.array(original.matrix_world))
        paint.lay_on(eroded, painted, np.array(eroded.matrix_world))
        try:
            updates.transfer(context, original, eroded)
            outputs.transfer(original, eroded)
            if look:
                dress.dress_now(context, eroded, dress.with_optional_scan_colors(look), sets_look=needs_cover)
            updates.update(context)
        except RidgeliftError:
            updates.transfer(context, eroded, original)
            outputs.transfer(eroded, original)
            raise
        objects.set_hidden(context, original, hidden=True)
        objects.select_only(context, [eroded])

    def _add_copy(self, context: Any, original: Any, result: Landscape) -> Any:
        """Return the eroded terrain's object, with the original's scale, sea, scans and survey position."""
        record = landscapes.record_of(original)
        fields = {name: record[name] for name in ("datum", "has_sea", "is_range") if name in record}
        if source := inputs.scanned_source_of(original):
            fields["source"] = source
        name = f"{original.name} Eroded"
        eroded = landscapes.add(context, name, result, self._origin, record.get("scale", 1.0), **fields)
        georeference.inherit(context.scene, original, eroded)
        return eroded


def _shows_scan_colors(terrain: Any, look: DressSettings) -> bool:
    """Return whether the terrain has a texture of its scan's colours, and a look that uses it."""
    return bool(terrains.scan_texture_of(terrain.data)) and look.cover in ("AUTO", "SCAN")
