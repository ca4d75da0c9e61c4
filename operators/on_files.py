"""The base class of the operators that read one or more files."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import CollectionProperty, StringProperty

from ..addon.runtime.compat import RELATIVE_PATH
from .base import JobOperator


class OnFiles(JobOperator):
    """A job on files, which are chosen in the file browser, dropped, or given by a script."""

    filepath: StringProperty(
        name="File", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH
    )
    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"} | RELATIVE_PATH)
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        if self.paths():  # The files were dropped on the window.
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def paths(self) -> list[Path]:
        """Return the absolute paths of `files`, or else of `filepath`."""
        listed = [Path(bpy.path.abspath(self.directory), file.name) for file in self.files if file.name]
        return listed or ([Path(bpy.path.abspath(self.filepath))] if self.filepath else [])
