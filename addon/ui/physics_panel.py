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
from ..physics.rigid import bake_actions, presets, pushes, selection
from ..runtime import status
from . import ragdoll_overlay
from .widgets import Sidebar, button, fields, hint, paragraph, passing, section

_FREE_AXES = {"HINGE": 1, "UNIVERSAL": 2, "BALL": 3}  # of each kind of joint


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


class RIDGELIFT_PT_physics(Sidebar):
    bl_label = "Physics"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout = self.layout
        values = context.scene.ridgelift
        active = context.object
        armatures = selection.chosen_rigs(context)
        bake = button(layout, "ridgelift.bake_ragdoll", "ARMATURE_DATA", values, settings.BakeSettings)
        bake.from_here = False
        status.draw_progress(layout, "physics")
        _draw_takes(layout, context, armatures)
        if body := section(layout, "Frames and Keys"):
            hint(body, "0 is the scene's start or end")
            fields(body.column(), values, settings.BakeSettings)
        if active and pushes.is_push(active):
            fields(layout.column(), active, settings.PushSettings, PREFIX)
        if armatures:
            _draw_character(layout, context, active if active in armatures else armatures[0])
        is_skin = active and any(modifier.type == "ARMATURE" for modifier in active.modifiers)
        if active and active.type in ("MESH", "CURVE", "SURFACE", "FONT") and not is_skin:
            _draw_mesh(layout, active)
        row = layout.row(align=True)
        row.operator_menu_enum("ridgelift.add_toy", "toy", icon="ADD")
        row.operator("ridgelift.add_studio", icon="LIGHT_SUN")
        if body := section(layout, "Pushes and Wind"):
            body.operator("ridgelift.add_push", icon="EMPTY_SINGLE_ARROW")
            for name in ("wind_speed", "wind_from"):
                body.prop(values, name)


def _draw_takes(layout: Any, context: Any, armatures: list[Any]) -> None:
    """Draw the buttons that preview a bake, and those that keep or discard one."""

    def bake(row: Any, text: str, icon: str) -> Any:
        """Draw a Bake Ragdoll button, and return its properties, which hold the sidebar's settings."""
        properties = row.operator("ridgelift.bake_ragdoll", text=text, icon=icon)
        properties.from_here = False
        return passing(properties, context.scene.ridgelift, settings.BakeSettings)

    column = layout.column(align=True)
    row = column.row(align=True)
    is_previewing = bpy.ops.ridgelift.keep_ragdoll.poll()  # type: ignore[attr-defined]
    bake(row, "Preview", "PLAY").preview = True
    again = bake(row, "From Here", "TRACKING_FORWARDS")
    again.start = context.scene.frame_current
    again.from_here = True
    again.preview = is_previewing
    if is_previewing:
        row = column.row(align=True)
        row.operator("ridgelift.keep_ragdoll", icon="CHECKMARK")
        row.operator("ridgelift.discard_ragdoll", icon="X")
    elif bake_actions.baked_among([*armatures, *selection.props_to_bake(context)]):
        column.operator("ridgelift.discard_ragdoll", text="Back to Original", icon="LOOP_BACK")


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


def _draw_character(layout: Any, context: Any, armature: Any) -> None:
    """Draw an armature's settings, the toggle for its ragdoll's overlay, and the active bone's settings."""
    if body := section(layout, "Character"):
        _draw_motion(body, armature)
        for group in (settings.BulkSettings, settings.SurfaceSettings):
            fields(body.column(), armature, group, PREFIX)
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
    if body := section(layout, "Prop or Collider"):
        column = body.column()
        if target.type == "MESH":
            _field(column, target, "prop")
        if target.ridgelift_prop == "NONE":
            column.prop(target.ridgelift, "collides")
        else:
            _draw_motion(body, target)
            column = body.column()
            for name in ("mass", "density"):
                _field(column, target, name)
        fields(column, target, settings.SurfaceSettings, PREFIX)
