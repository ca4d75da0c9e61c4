"""The Fly panel.

`scene` is the scene's Ridgelift settings, and `pilot` is the user's own preferences for flying.
`live.current` is the running session, if there is one. A take is a recording from the playground, the live
physics sandbox. `section` and `folded` draw a subpanel, and return its layout, or None while it is closed.
"""

from typing import Any

from ...core.session.playground.settings import ConeSettings, ShotSettings, SwitchSettings
from ...core.sports.flight.settings import (
    AirSettings,
    ComfortSettings,
    FeedbackSettings,
    FlightSettings,
    FlockSettings,
    HawkSettings,
)
from ...core.sports.ski_jump.settings import StanceSettings
from .. import live
from ..live import unbaked
from ..runtime import status
from ..scene import records
from ..session.preferences import pilot_of
from ..sports import airspace
from .widgets import Sidebar, button, fields, folded, section


class RIDGELIFT_PT_fly(Sidebar):
    bl_label = "Fly"

    def draw(self, context: Any) -> None:
        layout = self.layout
        scene = context.scene.ridgelift
        pilot = pilot_of(context)
        active = context.view_layer.objects.active
        if live.current:
            button(layout, "ridgelift.end_flight", "CANCEL")
            return
        choices = layout.column()
        choices.grid_flow(columns=2, row_major=True, align=True).prop(scene, "mode", expand=True)
        choices.row(align=True).prop(scene, "device", expand=True)
        button(layout, "ridgelift.fly", "PLAY", scene, FlightSettings)
        status.draw_progress(layout, "fly")
        if not context.scene.camera and scene.mode != "SKI_JUMP":
            layout.label(text="No camera: starts at this view", icon="INFO")
        if takes := unbaked.waiting():
            row = layout.row(align=True)
            label = "Bake Take" if len(takes) == 1 else f"Bake Newest of {len(takes)} Takes"
            row.operator("ridgelift.bake_take", text=label, icon="REC")
            row.operator("ridgelift.discard_take", text="", icon="TRASH")
        if scene.mode == "PLAYGROUND":
            layout.prop(scene, "play_animation")
            _draw_playground(layout, scene.play)
            return

        if body := section(layout, "Air"):
            _draw_air(body, scene, active)
        if body := section(layout, "Hawks and Games"):
            fields(body.column(), scene, FlockSettings)
            body.operator("ridgelift.add_gate", icon="MESH_CIRCLE")
            if len(airspace.gate_objects(context)) == 1:
                body.label(text="A time trial needs two gates", icon="INFO")
        if scene.mode == "SKI_JUMP":
            folded(layout, "Stance", pilot, StanceSettings)
        elif scene.mode == "HAWK":
            folded(layout, "Hawk", pilot, HawkSettings)
        elif body := section(layout, "Wings"):
            _draw_wings(body, pilot)
        folded(layout, "Comfort", pilot, ComfortSettings)
        folded(layout, "Sound and Display", pilot, FeedbackSettings)
        if body := section(layout, "Scene"):
            body.operator("ridgelift.check_scene", icon="VIEWZOOM")
            body.prop(scene, "lighter_view")
            body.prop(scene, "play_animation")
            if active and not records.is_a(active, "scan") and (active.data or active.is_instancer):
                body.label(text=active.name, icon="OBJECT_DATA", translate=False)
                body.prop(active.ridgelift, "collides")


def _draw_playground(layout: Any, settings: Any) -> None:
    """Draw the playground's toys and settings. `settings` is the scene's property group for it."""
    layout.prop(settings, "tabletop")
    layout.operator_menu_enum("ridgelift.add_toy", "toy", icon="ADD")
    for title, group in (("Switches", SwitchSettings), ("Shots", ShotSettings), ("Force Cone", ConeSettings)):
        folded(layout, title, settings, group)


def _draw_air(layout: Any, scene: Any, active: Any) -> None:
    """Draw the wind, the buttons for thermals, and the settings of the active object if it is a thermal."""
    fields(layout.column(), scene, AirSettings)
    buttons = layout.column(align=True)
    buttons.operator("ridgelift.add_thermal", icon="FORCE_VORTEX")
    buttons.operator("ridgelift.scatter_thermals", icon="PARTICLE_POINT")
    if records.is_a(active, "thermal"):
        column = layout.box().column()
        for name in ("profile", "strength", "top"):
            column.prop(active.ridgelift, name)
        if active.ridgelift.profile == "GEDEON":
            column.prop(active.ridgelift, "radius")
    if live.shown_air:
        layout.operator("ridgelift.hide_air", icon="HIDE_ON")
    else:
        layout.operator("ridgelift.show_air", icon="FORCE_WIND")


def _draw_wings(layout: Any, pilot: Any) -> None:
    """Draw the settings of Bird mode, with the two wings' sizes as a table. `pilot` is the preferences."""
    layout.operator_menu_enum("ridgelift.wing_preset", "preset", text="Presets", icon="PRESET")
    column = layout.column()
    for name in ("mass", "amplify", "thrust", "no_torque", "one_wing"):
        column.prop(pilot, name)
    table = layout.column(align=True)
    table.use_property_split = False
    rows = {"": "Metres", "span": "Span", "chord": "Chord", "out": "Mount Out", "back": "Back", "up": "Up"}
    for name, label in rows.items():
        split = table.split(factor=0.4, align=True)
        split.label(text=label)
        row = split.row(align=True)
        for side in ("left", "right"):
            if name:
                row.prop(pilot, f"{side}_{name}", text="")
            else:
                row.label(text=side.title())
