"""Open Sample, and two operators that the samples use: Sample Scan and Add Studio."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty

from ...addon.runtime.jobs import Job
from ...addon.scene import studio
from ...addon.session import sample_scenes
from ...addon.terrain import survey_origin
from ...core import tasks
from ...core.session.sample_scenes import SAMPLES
from ..base import Operator
from ..scan.import_scan import Importing


class RIDGELIFT_OT_open_sample(Operator):
    """Build a sample in a new scene of this file, in a few seconds. Your own scene stays as it is"""

    bl_idname = "ridgelift.open_sample"
    bl_label = "Open Sample"
    bl_options = {"UNDO"}

    sample: EnumProperty(
        name="Sample",
        description="The scene to build",
        items=[(name.upper(), label, description) for name, (label, description) in SAMPLES.items()],
    )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return cls.job_in_the_way()

    def execute(self, context: Any) -> Any:
        def build() -> None:
            name = self.sample.lower()
            sample_scenes.open_in_new_scene(context, name)
            _, description = SAMPLES[name]
            self.report({"INFO"}, description)

        return self.change_scene(context, build)


class RIDGELIFT_OT_add_sample_scan(Importing):
    """Import a synthetic airborne survey of a wooded mountain, 1.4 km across"""

    bl_idname = "ridgelift.add_sample_scan"
    bl_label = "Sample Scan"

    def paths(self) -> list[Path]:
        return [Path(bpy.app.tempdir, "Mountainside.las")]

    def begin(self, context: Any) -> Job[Any]:
        """Return the job that generates the survey as a temporary file, and reads it.

        The base class then adds the points to the scene as a scan.
        """
        return Job(tasks.read_sample, self.paths()[0], survey_origin.in_use(context.scene))


class RIDGELIFT_OT_add_studio(Operator):
    """Add a floor, a sky, a sun and a camera. Press it again after a bake, to frame all of the action"""

    bl_idname = "ridgelift.add_studio"
    bl_label = "Add Studio"

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: studio.add(context))
