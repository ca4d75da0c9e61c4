"""Registering the operators, panels, properties and handlers.

Each sidebar panel has a folder of operators in this package.
"""

from typing import Any

import bpy
from bpy.app import handlers

from ..addon import live
from ..addon.live import bindings
from ..addon.physics.rigid import properties as body_properties
from ..addon.runtime import jobs, status
from ..addon.scene import georeference, node_batches
from ..addon.session import flight_files, preferences
from ..addon.site import following
from ..addon.site import properties as site_properties
from ..addon.site.dressing import paint
from ..addon.terrain import survey_origin
from ..addon.ui import flight_review, panels, properties, ragdoll_overlay
from .flight import bake_flight, review_flight
from .fly import air, check_scene, fly, flying
from .hill import add_ski_hill, fit_hill, jump
from .mountains import add_mountains
from .physics import (
    add_toy,
    add_water,
    bake_physics,
    bone_chains,
    cloth_presets,
    edit_ragdoll,
    edit_soft_body,
    keep_or_discard,
)
from .resort import add_buildings, export_trail_map, import_map, resort_from_files, sky, sun
from .samples import open_sample
from .scan import edit_scan, import_scan, move_in_survey, terrain_from_files
from .terrain import (
    build_terrain,
    decimate_mesh,
    drape_photo,
    dress_terrain,
    erode_terrain,
    export_terrain,
    ground_textures,
    mark_region,
    paint_cover,
    presets,
    report_earthworks,
    ski_area,
    update_site,
)

_OPERATOR_MODULES = (
    import_scan,
    edit_scan,
    build_terrain,
    terrain_from_files,
    mark_region,
    decimate_mesh,
    drape_photo,
    move_in_survey,
    add_mountains,
    dress_terrain,
    erode_terrain,
    export_terrain,
    ski_area,
    paint_cover,
    ground_textures,
    update_site,
    report_earthworks,
    import_map,
    resort_from_files,
    add_buildings,
    sun,
    sky,
    export_trail_map,
    add_ski_hill,
    fit_hill,
    jump,
    bake_physics,
    keep_or_discard,
    edit_ragdoll,
    bone_chains,
    add_toy,
    edit_soft_body,
    cloth_presets,
    add_water,
    fly,
    flying,
    check_scene,
    presets,
    air,
    review_flight,
    bake_flight,
    open_sample,
)


def _operator_classes() -> list[Any]:
    """Return the classes of those modules that Blender must register, whose names begin with RIDGELIFT_."""
    return [
        member
        for module in _OPERATOR_MODULES
        for name, member in vars(module).items()
        if name.startswith("RIDGELIFT_")
    ]


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        *properties.CLASSES,
        *preferences.CLASSES,
        *site_properties.CLASSES,
        *_operator_classes(),
        *panels.CLASSES,
        node_batches.RidgeliftBatchTree,
    )
)
# Each function is appended to a menu, or to one of Blender's lists of handlers.
_HOOKS: list[tuple[Any, Any]] = [
    (bpy.types.TOPBAR_MT_file_import, import_scan.draw_menu_item),
    (bpy.types.TOPBAR_MT_file_import, import_map.draw_menu_item),
    (handlers.xr_session_start_pre, bindings.create_actions),
    # The first of these reads the updated objects, so it must run before the second deletes any.
    (handlers.depsgraph_update_post, georeference.follow_updates),
    (handlers.depsgraph_update_post, following.follow_edits),
    (handlers.load_pre, following.before_loading),
    (handlers.load_pre, flying.leave_file),
    (handlers.load_pre, ragdoll_overlay.hide),
    (handlers.load_post, survey_origin.upgrade_file),
    (handlers.load_post, following.after_loading),
    (handlers.load_post, flying.enter_file),
    (handlers.undo_pre, flying.before_undo),
    (handlers.redo_pre, flying.before_undo),
    (handlers.undo_post, flying.after_undo),
    (handlers.redo_post, flying.after_undo),
    (handlers.undo_pre, following.before_undo),
    (handlers.redo_pre, following.before_undo),
    (handlers.undo_post, following.after_undo),
    (handlers.redo_post, following.after_undo),
    (handlers.save_pre, paint.pack_images),
    (handlers.save_pre, flying.before_saving),
    (handlers.save_post, flying.after_saving),
    (handlers.save_post, flying.resume_session),
    (handlers.save_post_fail, flying.resume_session),
]


def register() -> None:
    """Add all of Ridgelift to Blender."""
    _register_classes()
    properties.attach()
    preferences.attach()
    site_properties.attach()
    body_properties.attach()
    for hook, function in _HOOKS:
        hook.append(function)
    flight_files.migrate_old_flights()


def unregister() -> None:
    """End any session or job, and remove all of Ridgelift from Blender."""
    if live.current:
        flying.end(bpy.context, "Ridgelift was disabled")
    flight_review.show(None)
    live.hide_air()
    ragdoll_overlay.hide()
    if status.running:
        status.running.cancel()
        status.show(bpy.context, None)
    following.stop()
    jobs.stand_down()  # This ends the idle worker process.
    for hook, function in _HOOKS:
        hook.remove(function)
    body_properties.detach()
    site_properties.detach()
    preferences.detach()
    properties.detach()
    _unregister_classes()
