"""Baked characters, props and soft bodies as one clip, through Blender's own exporters."""

from pathlib import Path
from typing import Any

import bpy

from ...scene import objects
from ..skeleton import rigs


def write(context: Any, targets: list[Any], path: Path) -> None:
    """It changes the scene, which is not to be saved."""
    wanted = [
        *targets,
        *(
            skin
            for each in targets
            if each.type == "ARMATURE"
            for skin in rigs.skins_of(context, each)
            if skin.visible_get()
        ),
    ]
    for each in wanted:
        each.hide_select = False
        if each.parent and each.parent not in wanted:  # Its keys are relative to its parent's.
            wanted.append(each.parent)
    objects.select_only(context, wanted)
    exporters: Any = bpy.ops.export_scene
    if path.suffix.lower() == ".glb":
        exporters.gltf(
            filepath=str(path),
            use_selection=True,
            export_animation_mode="ACTIVE_ACTIONS",
            export_frame_range=True,
        )
    else:
        clip = {
            "bake_anim_use_all_actions": False,
            "bake_anim_use_nla_strips": False,
            "bake_anim_simplify_factor": 0,
        }
        exporters.fbx(
            filepath=str(path),
            use_selection=True,
            add_leaf_bones=False,
            path_mode="COPY",
            embed_textures=True,
            **clip,
        )
