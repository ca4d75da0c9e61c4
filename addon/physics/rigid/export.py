"""Exporting baked characters, props and soft bodies as one clip, through Blender's own exporters."""

from pathlib import Path
from typing import Any

import bpy

from ...runtime.overrides import all_overridden
from ...scene import objects
from ..skeleton import rigs
from ..soft import originals


def write(context: Any, targets: list[Any], path: Path) -> None:
    """Write the objects with their skins and parents to .glb or .fbx.

    This turns off `hide_select` on all that it exports, and leaves them as the selection.
    """
    exported = list(targets)
    for armature in (target for target in targets if target.type == "ARMATURE"):
        exported += [skin for skin in rigs.skins_of(context, armature) if skin.visible_get()]
    for target in exported:  # The list grows, so that parents' parents are included too.
        target.hide_select = False
        if target.parent and target.parent not in exported:
            exported.append(target.parent)  # Keys are relative to the parent.
    objects.select_only(context, exported)
    exporters: Any = bpy.ops.export_scene
    if path.suffix.lower() == ".glb":
        exporters.gltf(
            filepath=str(path),
            use_selection=True,
            export_animation_mode="ACTIVE_ACTIONS",
            export_frame_range=True,
        )
    else:
        # This exporter drops the shape keys of a mesh to which it applies modifiers.
        shaped = (each for each in exported if originals.is_baked(each) and each.data.shape_keys)
        modifiers = [
            modifier for each in shaped for modifier in each.modifiers if modifier.type != "ARMATURE"
        ]
        with (
            all_overridden(modifiers, "show_viewport", False),
            all_overridden(modifiers, "show_render", False),
        ):
            exporters.fbx(
                filepath=str(path),
                use_selection=True,
                add_leaf_bones=False,
                path_mode="COPY",
                embed_textures=True,
                bake_anim_use_all_actions=False,
                bake_anim_use_nla_strips=False,
                bake_anim_simplify_factor=0,
            )
