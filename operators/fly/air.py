"""Placing thermals and gates, and showing the air.

A thermal is a column of rising air, and a gate is a ring to fly through in a time trial.
"""

from typing import Any

from ...addon import live
from ...addon.runtime.jobs import Job, stand_by
from ...addon.runtime.settings import with_settings
from ...addon.scene import colliders, objects
from ...addon.sports import airspace
from ...core import tasks
from ...core.runtime.arrays import Floats
from ...core.sports.flight.settings import ScatterSettings, ThermalSettings
from ..base import JobOperator, Operator, ViewOperator


@with_settings(ThermalSettings)
class RIDGELIFT_OT_add_thermal(Operator):
    """Add a column of rising air, with its foot at the 3D cursor"""

    bl_idname = "ridgelift.add_thermal"
    bl_label = "Add Thermal"

    def execute(self, context: Any) -> Any:
        def add() -> None:
            thermal: Any = airspace.add_thermal(context, context.scene.cursor.location)
            for name in ThermalSettings.declared():
                setattr(thermal.ridgelift, name, getattr(self, name))
            objects.select_only(context, [thermal])

        return self.change_scene(context, add)


@with_settings(ScatterSettings)
class RIDGELIFT_OT_scatter_thermals(JobOperator):
    """Spread thermals over the ground. This replaces those scattered before, unless you edited them"""

    bl_idname = "ridgelift.scatter_thermals"
    bl_label = "Scatter Thermals"

    def begin(self, context: Any) -> Job[Floats]:
        """Return the job that picks random positions on the scene's top surface."""
        return Job(tasks.scatter_thermals, colliders.gather(context), ScatterSettings.taken_from(self))

    def finish(self, context: Any, result: Floats) -> None:
        """Add and select a thermal at each of the (n, 3) positions, in place of unedited scattered ones."""
        objects.select_only(context, airspace.scatter(context, result))


class RIDGELIFT_OT_add_gate(Operator):
    """Add a time trial's next gate, a short glide beyond the last. Move, turn and scale it as you like"""

    bl_idname = "ridgelift.add_gate"
    bl_label = "Add Gate"

    def execute(self, context: Any) -> Any:
        return self.change_scene(context, lambda: objects.select_only(context, [airspace.add_gate(context)]))


class RIDGELIFT_OT_show_air(ViewOperator, JobOperator):
    """Draw thermals as spirals, and the wind over slopes as arrows: green rises, blue sinks"""

    bl_idname = "ridgelift.show_air"
    bl_label = "Show Air"
    bl_options = set()

    def begin(self, context: Any) -> Job[Any]:
        """Return the job that samples the ground's heights. The worker and the kernels load meanwhile."""
        stand_by()
        live.load()
        return Job(tasks.survey_ground, colliders.gather(context))

    def finish(self, context: Any, result: Any) -> None:
        """Start drawing the air. `result` is the ground that the job sampled."""
        live.hide_air()
        live.shown_air = live.load().AirOverlay(result)
        if not context.scene.ridgelift.wind_speed and not len(airspace.thermals(context)):
            self.report({"INFO"}, "The air is still: set a wind, or add a thermal")


class RIDGELIFT_OT_hide_air(ViewOperator):
    """Stop drawing the air"""

    bl_idname = "ridgelift.hide_air"
    bl_label = "Hide Air"
    bl_options = set()

    def execute(self, context: Any) -> Any:
        live.hide_air()
        return {"FINISHED"}
