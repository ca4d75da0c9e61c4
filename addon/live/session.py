"""The base of a flight and of a play in the playground.

A device is a headset or a viewport. The tracker turns its poses into inputs for each physics step, and a
command is the name of a button's action, such as "menu". Overrides are changes to Blender's settings that are
undone at the end. A card is a flat panel of text.
"""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import gpu
from mathutils import Matrix

from ...core.session.clock import FrameClock
from ...core.session.playground.take_file import Take
from ...core.session.tracking import Tracker
from ...core.sports.flight.state import RATE
from ..runtime.overrides import Overrides
from ..scene import colliders, coordinates, drawing, records, viewport
from ..session import preferences
from ..site import members
from ..site.dressing.live_plants import LivePlants
from .animation import Playhead
from .daylight import SkyDome, light_solid_shading, show_material_colors
from .device import Device, SessionLost, View
from .menu import Menu, Row, setting_row
from .plan import Plan
from .vignette import Vignette

_IDLE_SECONDS = 0.02  # of sleep in each frame that the headset does not show


class Session:
    """A device, a pause menu, and a set of overridden Blender settings, which a modal operator ticks."""

    noun: str  # what messages call it
    device: Device
    tracker: Tracker
    menu: Menu
    shows_floor = False
    shows_sky = True
    solid_color = ""  # Solid shading's Color in a scene with no dressing or hill; empty keeps the user's
    survives_undo = True
    take: Take | None = None  # what was recorded in the playground, once it has stopped
    notes: Sequence[str] = ()  # warnings for the user
    _playhead: Playhead | None = None  # once the scene's animation has begun to play
    _stand_ins: Collection[int] = ()  # the session_uids of baked figures that are in the player's way

    def __init__(self, context: Any, plan: Plan, space: int) -> None:
        """`space` is the `as_pointer()` of the 3D viewport in which the session was started."""
        self._plan = plan
        self._space_pointer = space
        self._scene_uid = context.scene.session_uid
        self._units_per_metre = coordinates.units_per_metre(context.scene)
        self.feedback = plan.feedback
        self.in_headset = plan.settings.device == "HEADSET"
        self.ending = ""  # the reason, once the session is over
        self._view: View | None = None
        self._vignette = Vignette()
        self._sky = SkyDome(context.scene)
        self._is_solid = False
        self._overrides = Overrides()
        self.plants = LivePlants([each * self._units_per_metre for each in plan.start.place])
        self._fade = 0.0  # from 0 for clear to 1 for black
        self._cpu_seconds = 0.0  # of this frame, in Ridgelift's own code

    def _start(self, context: Any) -> None:
        """Start the device, the drawing and the clock. A subclass calls this once it has a device."""
        self.device.start(context)
        self.apply_overrides()
        region = self.device.region_kind
        self._handler = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), region, "POST_VIEW")
        self._last_tick = time.perf_counter()
        self._clock = FrameClock(self._last_tick)

    def _closing_row(self, label: str, action: Callable[[], None], value: Callable[[], str] = str) -> Row:
        """Return a menu row that closes the menu and then acts."""

        def choose() -> None:
            self.menu.toggle()
            action()

        return Row(label, choose, value)

    def _feedback_row(self, name: str) -> Row:
        """Return a menu row for one of the `FeedbackSettings`, which is also kept in the preferences."""

        def change(name: str, value: Any) -> None:
            self.feedback = replace(self.feedback, **{name: value})
            preferences.remember(bpy.context, {name: value})

        return setting_row(name, lambda: self.feedback, change)

    def _end_row(self) -> Row:
        """Return the menu row that ends the session."""
        return Row(f"End {self.noun.title()}", partial(setattr, self, "ending", "it was ended"))

    def apply_overrides(self) -> None:
        """Change the viewport, VR and visibility settings that the session needs."""
        scene = bpy.context.scene
        self.device.apply_overrides(self._overrides, show_floor=self.shows_floor)
        hidden = [obj for obj in bpy.context.view_layer.objects if obj.session_uid in self._stand_ins]
        hidden += _site_wires(bpy.context) if self.in_headset else []
        if self._plan.settings.lighter_view:
            self._overrides.set(self._shading, type="SOLID", show_shadows=False, show_cavity=False)
            hidden += colliders.decorations(bpy.context)  # the visible objects that do not collide
        light_solid_shading(
            self._overrides, self._shading, scene, self._units_per_metre if self.in_headset else 1.0
        )
        # Ground cover and foliage are images, which only the Texture mode shows.
        has_images = any(records.is_a(each, "dressing", "hill") for each in scene.objects)
        if color_type := "TEXTURE" if has_images else self.solid_color:
            self._overrides.set(self._shading, color_type=color_type)
        if color_type == "VERTEX":
            show_material_colors(self._overrides, scene.objects)
        if hidden:
            self._overrides.hide(bpy.context, hidden)
        self.plants.start(bpy.context)

    def _shading(self) -> Any:
        """Return the viewport's shading, which the headset also uses, or None if it has been closed."""
        return (space := viewport.space_at(self._space_pointer)) and space.shading

    def restore_overrides(self) -> None:
        """Undo `apply_overrides`."""
        self.plants.stop()
        self._overrides.restore()
        if self._playhead:
            self._playhead.restore()
        self._playhead = None

    def _show_scene_at(self, context: Any, steps: int) -> None:
        """Show the frame of the scene's animation that goes with this many steps of the physics."""
        self._playhead = self._playhead or Playhead(context)
        self._playhead.show(context, self._plan.loop.frame_at(steps / RATE))

    def tick(self, context: Any) -> None:
        """Run one frame. If that ends the session, set `ending` to the reason."""
        began = time.perf_counter()
        dt = self._clock.tick(began)
        self._time_frame(began - self._last_tick)
        self._last_tick = began
        # Blender 4.3 crashes if the viewport is looked up while a headset's picture is being drawn.
        self._is_solid = getattr(self._shading(), "type", "") == "SOLID"
        try:
            if context.scene.session_uid != self._scene_uid:
                raise SessionLost("the scene was changed")
            commands = self.device.read(context, self.tracker)
            if "pause" in commands:
                commands = []
                self._pause()
            self._update(context, commands, dt)
            if self._view:
                self.plants.move(self.device.eye(self._view).translation * self._units_per_metre)
        except SessionLost as lost:
            self.ending = str(lost)
        self._cpu_seconds = time.perf_counter() - began
        if not self.device.is_shown:  # Blender never sleeps in a VR session, and nothing else paces it now.
            time.sleep(_IDLE_SECONDS)

    def _pause(self) -> None:
        if not self.menu.is_open:
            self.menu.toggle()

    def _time_frame(self, seconds: float) -> None:
        """Note how long the last frame took by the wall clock."""

    def _update(self, context: Any, commands: list[str], dt: float) -> None:
        """Step the simulation by `dt` seconds, carry out the commands, and set `_view`."""
        raise NotImplementedError

    def _draw_scene(self, player_frame: Matrix) -> None:
        """Draw the session's own geometry, in metres. `player_frame` is the player's world matrix."""
        raise NotImplementedError

    @property
    def _draws_sky(self) -> bool:
        """Whether the session draws the sky itself, as Solid shading has none."""
        return self.shows_sky and self._is_solid and not self.shows_floor

    def _draw(self) -> None:
        """Draw the figures, the vignette and the cards. Blender calls this for each picture."""
        began = time.perf_counter()
        if not self._view or (player_frame := self.device.drawn_player_frame(self._view)) is None:
            return
        if self._draws_sky:
            self._sky.draw()
        with drawing.saved_matrices():
            gpu.matrix.scale_uniform(self._units_per_metre)
            self._draw_scene(player_frame)
            self._vignette.draw(self._view.vignette, self._view.fade)
            self.device.draw_cards(self._view)
        drawing.reset_state()
        self._cpu_seconds += time.perf_counter() - began

    def stop(self, context: Any, can_call_operators: bool = True) -> Path | None:
        """Restore Blender's state, and return the path of the recording, if there is one.

        `can_call_operators` is false while Blender is cancelling the modal operator.
        """
        bpy.types.SpaceView3D.draw_handler_remove(self._handler, self.device.region_kind)
        self.restore_overrides()
        drawing.clear_cache()
        self.device.stop(context, can_call_operators)
        return None


def _site_wires(context: Any) -> list[Any]:
    """Return the visible curves of pistes, lifts and roads that have no surface, and are drawn as wires."""
    curves = (curve for site in members.sites_in(context.scene).values() for curve in site.routes)
    depsgraph = context.evaluated_depsgraph_get()
    surfaces = {each.object.original for each in depsgraph.object_instances if each.object.type == "MESH"}
    return [curve for curve in curves if curve.visible_get() and curve not in surfaces]
