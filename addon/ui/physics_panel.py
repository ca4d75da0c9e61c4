"""The Physics panel.

A character is an armature that is simulated as a ragdoll, a prop is a loose rigid object, and a push is an
arrow that shoves a bone. Their settings are properties whose names begin with `PREFIX`. `section` draws a
subpanel, and returns its layout, or None while it is closed.
"""

from typing import Any

import bpy

from ...core.physics.skeleton import settings
from ...core.physics.skeleton.ragdoll import Ragdoll
from ...core.physics.skeleton.settings import PREFIX
from ...core.physics.soft.settings import SoftBakeSettings
from ...core.physics.world.settings import WorldBakeSettings
from ...core.session.playground.settings import CANNON, CannonSettings
from ..physics import toys
from ..physics.rigid import presets, pushes
from ..physics.world import previews, selections
from ..physics.world.selections import Selection
from ..runtime import status
from . import chain_section, ragdoll_overlay, soft_section, walk_section
from .widgets import Sidebar, button, fields, hint, paragraph, passing, section

_FREE_AXES = {"HINGE": 1, "UNIVERSAL": 2, "BALL": 3}  # of each kind of joint
# What can be added besides toys, and its icon
_ADDED: dict[str, Any] = {
    "push": "EMPTY_SINGLE_ARROW",
    "water": "MOD_FLUIDSIM",
    "jellyfish": "OUTLINER_OB_FORCE_FIELD",
    "ocean": "MOD_OCEAN",
    "studio": "LIGHT_SUN",
}


class RIDGELIFT_MT_ragdoll_presets(bpy.types.Menu):
    """Load or save a ragdoll's masses, surface, shapes and limits"""

    bl_label = "Presets"

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for path in sorted(presets.folder(create=False).glob("*.json")):
            load = layout.operator("ridgelift.load_ragdoll_preset", text=path.stem, translate=False)
            load.filepath = str(path)
        layout.separator()
        layout.operator("ridgelift.load_ragdoll_preset", text="Load...", icon="FILEBROWSER")
        layout.operator("ridgelift.save_ragdoll_preset", text="Save...", icon="FILE_TICK")


class RIDGELIFT_MT_add_physics(bpy.types.Menu):
    """Add a toy, a push, water or a studio"""

    bl_label = "Add"

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.operator_enum("ridgelift.add_toy", "toy")
        layout.separator()
        for name, icon in _ADDED.items():
            layout.operator(f"ridgelift.add_{name}", text=name.title(), icon=icon)


class RIDGELIFT_PT_physics(Sidebar):
    bl_label = "Physics"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.layout
        chosen = selections.for_physics(context)
        _draw_buttons(layout, context, chosen)
        layout.separator()
        _draw_active(layout, context, chosen)
        soft_section.draw_water(layout, context)
        if body := section(layout, "Wind"):
            for name in ("wind_speed", "wind_from"):
                body.prop(context.scene.ridgelift, name)
        if chosen.objects and (body := section(layout, "Frames and Storage")):
            _draw_bake_settings(body, context.scene.ridgelift, chosen)
        layout.menu("RIDGELIFT_MT_add_physics", icon="ADD")


def _draw_buttons(layout: Any, context: Any, chosen: Selection) -> None:
    """Draw Bake Physics with what it will bake, and the buttons that preview, keep or discard a bake."""
    values = context.scene.ridgelift
    button(layout, "ridgelift.bake_physics", "PHYSICS", values, WorldBakeSettings).from_here = False
    status.draw_progress(layout, "physics")
    is_previewing = bool(previews.previewed(context))
    if chosen.objects:
        hint(layout, f"Bakes {chosen.description()}")
    column = layout.column(align=True)
    if chosen.objects:
        row = column.row(align=True)
        preview = passing(row.operator("ridgelift.bake_physics", text="Preview"), values, WorldBakeSettings)
        preview.preview, preview.from_here = True, False
        again = passing(row.operator("ridgelift.bake_physics", text="From Here"), values, WorldBakeSettings)
        again.preview, again.from_here, again.start = is_previewing, True, context.scene.frame_current
        row.prop(values, "loop", toggle=True)
    if is_previewing:
        row = column.row(align=True)
        row.operator("ridgelift.keep_physics", icon="CHECKMARK")
        row.operator("ridgelift.discard_physics", icon="X")
    elif previews.baked_in(chosen).objects:
        column.operator("ridgelift.discard_physics", text="Back to Original", icon="LOOP_BACK")


def _draw_bake_settings(layout: Any, values: Any, chosen: Selection) -> None:
    """Draw those of the scene's settings for a bake that matter to the kinds of object that are chosen."""
    hint(layout, "0 is the scene's start or end")
    names = settings.SpanSettings.declared()
    if chosen.characters or chosen.props:
        names |= settings.BakeSettings.declared()
    if chosen.soft_bodies:
        names |= SoftBakeSettings.declared()
    column = layout.column()
    for name in names:
        if name != "loop":  # It is beside the buttons.
            column.prop(values, name)


def _draw_active(layout: Any, context: Any, chosen: Selection) -> None:
    """Draw the settings of the active object, or of the character or the soft body that it stands for."""
    active = context.object
    if active and pushes.is_push(active):
        layout.label(text=active.name, icon="EMPTY_SINGLE_ARROW", translate=False)
        fields(layout.column(), active, settings.PushSettings, PREFIX)
    if toys.kind_of(active) == "CANNON":
        fields(layout.column(), active, CannonSettings, CANNON)
    is_surface = active and active.type in ("MESH", "CURVE", "SURFACE", "FONT")
    is_skin = is_surface and any(modifier.type == "ARMATURE" for modifier in active.modifiers)
    if chosen.characters and active not in (*chosen.soft_bodies, *chosen.props):
        character = active if active in chosen.characters else chosen.characters[0]
        layout.label(text=character.name, icon="OUTLINER_OB_ARMATURE", translate=False)
        walk_section.draw(layout, context, character, character in chosen.walkers)
        _draw_character(layout, context, character, character in chosen.walkers)
        # Changing any of these marks it as soft.
        if is_surface and active.select_get() and (body := section(layout, "Make Soft")):
            soft_section.draw_body(body, active)
    elif active in chosen.props:
        layout.label(text=active.name, icon="RIGID_BODY", translate=False)
        _draw_mesh(layout.column(), active)
        return
    elif chosen.soft_bodies:
        target = active if active in chosen.soft_bodies else chosen.soft_bodies[0]
        layout.label(text=target.name, icon="MOD_SOFT", translate=False)
        soft_section.draw_body(layout, target)
    if is_surface and not is_skin and (body := section(layout, "Prop or Collider")):
        _draw_mesh(body, active)


def _draw_motion(layout: Any, target: Any) -> None:
    """Draw how a character or a prop follows its animation, and when it goes limp."""
    column = layout.column()
    column.use_property_split = column.use_property_decorate = True
    _field(column, target, "motion")
    if target.ridgelift_motion == "FOLLOW":
        _field(column, target, "strength")
        _field(column, target, "stay")
    column = layout.column()
    column.use_property_decorate = False
    if target.ridgelift_motion != "LIMP":
        _field(column, target, "limp_on_impact")
        if target.ridgelift_limp_on_impact:
            _field(column, target, "recover_after")


def _draw_character(layout: Any, context: Any, armature: Any, walks: bool) -> None:
    """Draw an armature's settings, the toggle for its ragdoll's overlay, and the active bone's settings."""
    if body := section(layout, "Character"):
        if not walks:
            _draw_motion(body, armature)
        for group in (settings.BulkSettings, settings.SurfaceSettings):
            fields(body.column(), armature, group, PREFIX)
    chain_section.draw(layout, context)
    if not (body := section(layout, "Shapes and Limits")):
        return
    ragdoll = ragdoll_overlay.shown and ragdoll_overlay.shown.ragdoll_of(armature)
    row = body.row(align=True)
    row.operator(
        "ridgelift.hide_ragdoll" if ragdoll else "ridgelift.show_ragdoll",
        text="Hide" if ragdoll else "Show",
        icon="HIDE_OFF" if ragdoll else "HIDE_ON",
    )
    row.menu("RIDGELIFT_MT_ragdoll_presets")
    if isinstance(ragdoll, str):  # It is the reason why no ragdoll could be made.
        paragraph(body, context, ragdoll, "ERROR")
    if bone := ragdoll_overlay.edited_bone(context):
        _draw_bone(body, context, bone, ragdoll if isinstance(ragdoll, Ragdoll) else None)
    else:
        paragraph(body, context, "Select a bone in Pose Mode to edit it", "INFO")


def _draw_bone(layout: Any, context: Any, bone: Any, ragdoll: Ragdoll | None) -> None:
    """Draw the settings of a bone's rigid body and joint. `ragdoll` is None while the overlay is hidden."""
    index = ragdoll_overlay.active_body(context, bone.id_data, ragdoll) if ragdoll else None
    role = ragdoll.bodies[index].role if ragdoll and index is not None else ""
    layout.label(text=role or bone.name, icon="BONE_DATA", translate=False)
    _field(layout, bone, "body")
    if ragdoll and index is None:
        layout.label(text="It has no body of its own")
        return
    column = layout.column()
    column.use_property_decorate = True
    for name in settings.BoneMotionSettings.declared():
        _field(column, bone, name)
    column = layout.column()
    if bone.ridgelift_pinned:
        _field(column, bone, "pin_to")
    for name in ("shape", "size", "shift", "turn", "mass"):
        _field(column, bone, name)
    if index != 0:  # The root has no joint.
        free_axes = _FREE_AXES.get(bone.ridgelift_joint, 0)
        for name in ("joint", *settings.LIMITS[:free_axes], "breaks_at"):
            _field(column, bone, name)


def _field(layout: Any, owner: Any, name: str) -> None:
    layout.prop(owner, PREFIX + name)


def _draw_mesh(layout: Any, target: Any) -> None:
    """Draw the settings of an object that is either a moving prop or part of the solid scene."""
    layout.use_property_split = True
    layout.use_property_decorate = False
    column = layout.column()
    if target.type == "MESH":
        _field(column, target, "prop")
    if target.ridgelift_prop == "NONE":
        column.prop(target.ridgelift, "collides")
    else:
        _draw_motion(layout, target)
        column = layout.column()
        for name in ("mass", "density"):
            _field(column, target, name)
    fields(column, target, settings.SurfaceSettings, PREFIX)
