"""Decimate Mesh."""

from typing import Any

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import attributes, georeference, objects
from ...addon.terrain import decimated
from ...core import tasks
from ...core.terrain.settings import DecimateSettings
from .dress_terrain import OnTerrain


@with_settings(DecimateSettings)
class RIDGELIFT_OT_decimate_mesh(OnTerrain):
    """Make a copy of the active mesh with fewer faces and the same boundary. The original is hidden"""

    bl_idname = "ridgelift.decimate_mesh"
    bl_label = "Decimate Mesh"

    def begin(self, context: Any) -> Job[Any]:
        original: Any = context.view_layer.objects.active
        self._uid, self._count = original.session_uid, len(original.data.vertices)
        mesh = original.evaluated_get(context.evaluated_depsgraph_get()).data
        shape = attributes.read(mesh, "position"), attributes.triangles(mesh)
        return Job(
            tasks.decimate_with_mapping, original.name, *shape, DecimateSettings.taken_from(self).faces
        )

    def finish(self, context: Any, result: Any) -> None:
        (original,) = objects.still_as_read([self._uid], [self._count])
        copy = decimated.copy_of(context, original, *result)
        context.view_layer.update()
        georeference.hand_on(context.scene, original, copy)
        objects.set_hidden(context, original, True)
        objects.select_only(context, [copy])
        self.report({"INFO"}, f"{len(copy.data.polygons):,} faces")
