"""Dress Terrain: ground cover, water, plants, light and a camera for the active mesh."""

from typing import Any

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.site import dress
from ...core.site.dressing.sources import DressingSource
from ...core.site.results import Site
from ...core.terrain.settings import DressSettings
from .on_terrain import OnTerrain


@with_settings(DressSettings)
class RIDGELIFT_OT_dress_terrain(OnTerrain):
    """Give the active mesh snow, rock, grass, water and trees, then light and frame it"""

    bl_idname = "ridgelift.dress_terrain"
    bl_label = "Dress Terrain"

    def begin(self, context: Any) -> Job[tuple[DressingSource, Site]]:
        """Return the job that computes the terrain's cover masks, water and plants."""
        terrain = context.view_layer.objects.active
        self._dressing = dress.DressingJob.start(context, terrain, DressSettings.taken_from(self))
        return self._dressing.job

    def finish(self, context: Any, result: tuple[DressingSource, Site]) -> None:
        """Put the job's result in the scene, and report any warnings."""
        dressing = self._dressing
        del self._dressing  # The redo panel keeps the operator, which must not keep the job's result.
        for note in dressing.finish(context, result):
            self.report({"WARNING"}, note)
