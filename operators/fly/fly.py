"""Fly: prepare the scene in the worker, then hand over to the live loop.

The plan holds the flight's settings, rules and start. The snapshot holds the scene's colliders, and rebuilds
them after an edit. The playground is the live physics sandbox, and Lighter View draws less of a heavy scene.
`live.load` imports the modules that need numba, and `live.current` is the running session.
"""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import FloatProperty, StringProperty

from ...addon import live
from ...addon.live.plan import Plan
from ...addon.live.stand_ins import find_stand_ins
from ...addon.live.watch import SceneSnapshot
from ...addon.physics.soft import reading
from ...addon.runtime import jobs
from ...addon.runtime.compat import RELATIVE_PATH
from ...addon.runtime.jobs import Job
from ...addon.runtime.settings import with_settings
from ...addon.scene import colliders, viewport
from ...addon.site import following
from ...addon.ui import flight_review
from ...core import tasks
from ...core.physics.rigid.engine import missing_engine
from ...core.runtime.errors import NoHeadset, RidgeliftError
from ...core.sports.flight.settings import FlightSettings
from ..base import JobOperator, ViewOperator
from .check_scene import HEAVY_SCENE, draw_triangle_counts

_HIDDEN = {"SKIP_SAVE", "HIDDEN"}


@with_settings(FlightSettings, options={"SKIP_SAVE"})
class RIDGELIFT_OT_fly(ViewOperator, JobOperator):
    """Fly through the scene from its camera, or play in it. Every flight is recorded"""

    bl_idname = "ridgelift.fly"
    bl_label = "Fly"
    bl_options = set()
    reads_sites = True

    if TYPE_CHECKING:
        lighter_view: bool
    replay: StringProperty(name="Replay", subtype="FILE_PATH", options=_HIDDEN | RELATIVE_PATH)
    resume: StringProperty(name="Resume", subtype="FILE_PATH", options=_HIDDEN | RELATIVE_PATH)
    resume_at: FloatProperty(name="Resume At (s)", min=0, options=_HIDDEN)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.resume:
            return "Fly again from five seconds before this"
        return "Watch the recorded flight" if properties.replay else cls.__doc__

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        return "A flight is under way" if live.current else None

    def invoke(self, context: Any, event: bpy.types.Event) -> Any:
        """Start, or first offer Lighter View if the scene is heavy, and return the operator's status."""
        skips_check = self.lighter_view or bpy.app.background
        self._triangle_counts = [] if skips_check else colliders.count_triangles(context)
        if sum(count for _, count in self._triangle_counts) < HEAVY_SCENE:
            return self.execute(context)
        self.lighter_view = True
        return context.window_manager.invoke_props_dialog(
            self, width=340, title="A Heavy Scene", confirm_text="Fly"
        )

    def draw(self, context: Any) -> None:
        draw_triangle_counts(self.layout, context, self._triangle_counts)
        self.layout.prop(self, "lighter_view")

    def begin(self, context: Any) -> Job[Any]:
        """Plan the flight, and return the job in which the worker process prepares the scene for it."""
        view = None if bpy.app.background else viewport.main_view(context)
        if not view:
            raise RidgeliftError(
                "flying needs a window with a 3D viewport. "
                "Without one, `blender -c ridgelift fly SCENE.blend --replay FILE` checks a recorded flight"
            )
        space = view["area"].spaces.active
        self._space_pointer = space.as_pointer()
        self._plan = Plan.of(context, FlightSettings.taken_from(self), space.region_3d)
        if self.replay:
            self._plan = self._plan.replaying(flight_review.chosen(self.replay))
        elif self.resume:
            self._plan = self._plan.resuming(flight_review.chosen(self.resume), self.resume_at)
        elif self._plan.settings.mode == "PLAYGROUND":
            return self._prepare_playground(context)
        if self._plan.rules.mode == "SKI_JUMP" and not self.replay:
            self._plan = self._plan.on_hill(context)
        jobs.stand_by()  # The worker starts now, so that it loads its libraries while Blender does.
        live.load()
        # Stand-ins are baked figures on the player's route, which the flight hides.
        stand_ins = find_stand_ins(context, self._plan)
        self._snapshot: SceneSnapshot | None = SceneSnapshot(context, stand_ins, self._plan.loop)
        prepare = tasks.prepare_jump if self._plan.course else tasks.prepare_flight
        return self._snapshot.start_job(prepare, start_height=self._plan.start.place[2])

    def _prepare_playground(self, context: Any) -> Job[Any]:
        """Switch to Object Mode, and return the job that compiles the playground's kernels."""
        if reason := missing_engine():  # MuJoCo is not installed.
            raise RidgeliftError(reason)
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        self._snapshot = None
        visible = (obj for obj in context.view_layer.objects if obj.visible_get())
        soft_kinds = {reading.kind_of(obj) for obj in visible if reading.is_marked(obj)}
        return Job(tasks.warm_up_playground, soft_kinds)

    def finish(self, context: Any, result: Any) -> None:
        """Create the session from the job's result, and start the modal operator that drives it.

        For a flight, `result` has the colliders and the air that the worker built. The playground needs none.
        """
        if not (view := viewport.main_view(context, self._space_pointer)):
            raise RidgeliftError("the 3D viewport was closed")
        with context.temp_override(**view):
            space = view["area"].spaces.active.as_pointer()
            if self._snapshot:
                live.current = live.load().Live(context, self._plan, self._snapshot, result, space)
            else:
                live.current = live.load_playground().Playing(context, self._plan, space)
            for note in live.current.notes:
                self.report({"WARNING"}, note)
            following.pause(True)  # Sites stay as they are until the session ends.
            bpy.ops.ridgelift.flying("INVOKE_DEFAULT")  # type: ignore[attr-defined]

    def fail(self, error: RidgeliftError) -> Any:
        """Report an error, and return the operator's status. With no headset, offer the keyboard."""
        if not (isinstance(error, NoHeadset) and self.options.is_invoke):
            return super().fail(error)
        names = *FlightSettings.declared(), "replay", "resume", "resume_at"
        values = {name: getattr(self, name) for name in names}

        def offer(menu: Any, _context: Any) -> None:
            for line in error.advice:
                menu.layout.label(text=line)
            menu.layout.operator_context = "INVOKE_DEFAULT"
            keyboard = menu.layout.operator(
                RIDGELIFT_OT_fly.bl_idname, text="Fly With the Keyboard", icon="PLAY"
            )
            for name, value in (values | {"device": "DESKTOP"}).items():
                setattr(keyboard, name, value)

        self.report({"WARNING"}, str(error))
        bpy.context.window_manager.popup_menu(offer, title="No Headset Was Found", icon="ERROR")
        return {"CANCELLED"}
