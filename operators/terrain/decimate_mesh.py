"""Decimate Mesh: a lighter copy of the active mesh."""

from typing import Any

from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import attributes, georeference, objects
from ...addon.terrain import decimated
from ...core import tasks
from ...core.geometry.mesh_mapping import MeshMapping
from ...core.runtime.arrays import Floats, Integers
from ...core.terrain.settings import DecimateSettings
from .on_terrain import OnTerrain


@with_settings(DecimateSettings)
class RIDGELIFT_OT_decimate_mesh(OnTerrain):
    """Make a copy of the active mesh with fewer faces and the same boundary. The original is hidden"""

    bl_idname = "ridgelift.decimate_mesh"
    bl_label = "Decimate Mesh"

    def begin(self, context: Any) -> Job[tuple[Floats, Integers, MeshMapping]]:
        """Return the job that decimates the mesh, with its modifiers applied."""
        original: Any = context.view_layer.objects.active
        self._uid = original.session_uid
        self._vertex_count = len(original.data.vertices)
        mesh = original.evaluated_get(context.evaluated_depsgraph_get()).data
        vertices, faces = attributes.read(mesh, "position"), attributes.triangles(mesh)
        max_faces = DecimateSettings.taken_from(self).faces
        return Job(tasks.decimate_with_mapping, original.name, vertices, faces, max_faces)

    def finish(self, context: Any, result: tuple[Floats, Integers, MeshMapping]) -> None:
        """Add the copy, with the original's attributes and survey position, and hide the original.

        `result` is the new vertices and faces, and the mapping that carries attributes over to them.
        """
        (original,) = objects.unchanged_meshes([self._uid], [self._vertex_count])
        copy = decimated.copy_of(context, original, *result)
        context.view_layer.update()
        georeference.inherit(context.scene, original, copy)
        objects.set_hidden(context, original, hidden=True)
        objects.select_only(context, [copy])
        self.report({"INFO"}, f"{len(copy.data.polygons):,} faces")
