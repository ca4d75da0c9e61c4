"""The base classes of the operators that act on the active terrain."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.scene import objects
from ...addon.site import members
from ...core.runtime.files import check_output
from ..base import JobOperator, ViewOperator


class OnTerrain(JobOperator):
    """A job on the active object, which may be any local mesh with faces."""

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if it is not."""
        active = context.view_layer.objects.active
        if not (active and active.type == "MESH" and active.data.polygons):
            return "Select a terrain, or another mesh with faces"
        return objects.linked_data_message([active], with_data=True)

    def execute(self, context: Any) -> Any:
        """Leave Edit Mode, so that the mesh is up to date, and then run the job."""
        objects.leave_edit_mode(context)
        return super().execute(context)


class SiteWriter(ViewOperator, OnTerrain):
    """A job that writes a file about a terrain. Its curves, pistes and hills stand for the terrain."""

    bl_options = set()
    reads_sites = True
    suffixes: tuple[str, ...]

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | RELATIVE_PATH)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def terrain_in(cls, context: Any) -> Any:
        """Return the terrain that the active object stands for, or else the active object."""
        active = context.view_layer.objects.active
        return members.terrain_of(active) or active

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        """Return why the button is disabled, or None if it is not."""
        if (terrain := cls.terrain_in(context)) != context.view_layer.objects.active:
            return objects.linked_data_message([terrain])
        return super().disabled_reason(context)

    def suggested_name(self, context: Any) -> str:
        """Return the name that the file browser offers."""
        raise NotImplementedError

    def invoke(self, context: Any, _event: Any) -> Any:
        if self.properties.is_property_set("filepath"):
            return self.execute(context)
        self.filepath = self.suggested_name(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def checked_path(self) -> Path:
        """Return the file's absolute path, or raise an error if it cannot be written."""
        path = Path(bpy.path.abspath(self.filepath))
        check_output(path, self.suffixes)
        return path
