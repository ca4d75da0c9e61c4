"""One small file a feature: poll, gather, call, report."""

from typing import Any

import bpy
from bpy.app import handlers

from ..addon import flights, jobs, live, panels, preferences, properties, status
from ..addon.bodies import properties as body_properties
from ..addon.bodies import shapes_overlay
from ..addon.hill import building
from ..addon.hill import properties as hill_properties
from ..addon.live import bindings
from . import (
    add_water,
    air,
    bake_ragdoll,
    bake_soft_body,
    edit_ragdoll,
    edit_scan,
    edit_soft_body,
    flying,
    review_flight,
    ski_area,
)
from .add_mountains import RIDGELIFT_OT_add_mountains
from .add_ski_hill import RIDGELIFT_OT_add_ski_hill, RIDGELIFT_OT_open_certificate, RIDGELIFT_OT_remove_hill
from .add_toy import RIDGELIFT_OT_add_toy
from .bake_flight import RIDGELIFT_OT_bake_flight
from .bake_walk import RIDGELIFT_OT_bake_walk
from .build_terrain import RIDGELIFT_OT_build_terrain
from .check_scene import RIDGELIFT_OT_check_scene
from .decimate_mesh import RIDGELIFT_OT_decimate_mesh
from .drape_photo import RIDGELIFT_OT_drape_photo
from .dress_terrain import RIDGELIFT_OT_dress_terrain
from .erode_terrain import RIDGELIFT_OT_erode_terrain
from .export_terrain import RIDGELIFT_OT_export_terrain
from .fit_hill import RIDGELIFT_OT_fit_hill
from .fly import RIDGELIFT_OT_fly
from .import_scan import RIDGELIFT_FH_scan, RIDGELIFT_OT_import_scan, draw_menu_item
from .jump import RIDGELIFT_OT_bake_jump, RIDGELIFT_OT_report_jump
from .mark_region import RIDGELIFT_OT_mark_region
from .terrain_from_files import RIDGELIFT_OT_terrain_from_files
from .wing_preset import RIDGELIFT_OT_wing_preset

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        *properties.CLASSES,
        *preferences.CLASSES,
        hill_properties.RidgeliftHill,
        RIDGELIFT_OT_import_scan,
        RIDGELIFT_OT_build_terrain,
        RIDGELIFT_OT_terrain_from_files,
        edit_scan.RIDGELIFT_OT_clean_scan,
        edit_scan.RIDGELIFT_OT_find_ground,
        RIDGELIFT_OT_decimate_mesh,
        RIDGELIFT_OT_drape_photo,
        RIDGELIFT_OT_mark_region,
        RIDGELIFT_OT_dress_terrain,
        RIDGELIFT_FH_scan,
        RIDGELIFT_OT_add_mountains,
        RIDGELIFT_OT_erode_terrain,
        RIDGELIFT_OT_export_terrain,
        ski_area.RIDGELIFT_OT_add_piste,
        ski_area.RIDGELIFT_OT_add_lift,
        RIDGELIFT_OT_add_ski_hill,
        RIDGELIFT_OT_open_certificate,
        RIDGELIFT_OT_remove_hill,
        RIDGELIFT_OT_fit_hill,
        RIDGELIFT_OT_bake_jump,
        RIDGELIFT_OT_report_jump,
        bake_ragdoll.RIDGELIFT_OT_bake_ragdoll,
        bake_ragdoll.RIDGELIFT_OT_keep_ragdoll,
        bake_ragdoll.RIDGELIFT_OT_discard_ragdoll,
        RIDGELIFT_OT_bake_walk,
        RIDGELIFT_OT_add_toy,
        flying.RIDGELIFT_OT_bake_take,
        edit_ragdoll.RIDGELIFT_OT_show_ragdoll,
        edit_ragdoll.RIDGELIFT_OT_hide_ragdoll,
        edit_ragdoll.RIDGELIFT_OT_save_ragdoll_preset,
        edit_ragdoll.RIDGELIFT_OT_load_ragdoll_preset,
        edit_ragdoll.RIDGELIFT_OT_add_push,
        bake_soft_body.RIDGELIFT_OT_bake_soft_body,
        bake_soft_body.RIDGELIFT_OT_discard_soft_body,
        edit_soft_body.RIDGELIFT_OT_soft_body_preset,
        edit_soft_body.RIDGELIFT_OT_paint_soft_body,
        add_water.RIDGELIFT_OT_add_water,
        add_water.RIDGELIFT_OT_add_jellyfish,
        add_water.RIDGELIFT_OT_add_ocean,
        RIDGELIFT_OT_fly,
        flying.RIDGELIFT_OT_flying,
        flying.RIDGELIFT_OT_end_flight,
        RIDGELIFT_OT_check_scene,
        RIDGELIFT_OT_wing_preset,
        air.RIDGELIFT_OT_add_thermal,
        air.RIDGELIFT_OT_scatter_thermals,
        air.RIDGELIFT_OT_add_gate,
        air.RIDGELIFT_OT_show_air,
        air.RIDGELIFT_OT_hide_air,
        review_flight.RIDGELIFT_OT_open_flight,
        review_flight.RIDGELIFT_OT_show_moment,
        review_flight.RIDGELIFT_OT_report_flight,
        review_flight.RIDGELIFT_FH_flight,
        RIDGELIFT_OT_bake_flight,
        *panels.CLASSES,
    )
)
_HOOKS: list[tuple[Any, Any]] = [
    (bpy.types.TOPBAR_MT_file_import, draw_menu_item),
    (handlers.xr_session_start_pre, bindings.create_actions),
    (handlers.depsgraph_update_post, building.follow_moves),
    (handlers.load_pre, flying.leave_file),
    (handlers.load_pre, shapes_overlay.hide),
    (handlers.undo_pre, flying.before_undo),
    (handlers.redo_pre, flying.before_undo),
    (handlers.undo_post, flying.after_undo),
    (handlers.redo_post, flying.after_undo),
    (handlers.save_pre, flying.before_saving),
    (handlers.save_post, flying.after_saving),
    (handlers.save_post_fail, flying.after_saving),
]


def register() -> None:
    _register_classes()
    properties.attach()
    preferences.attach()
    hill_properties.attach()
    body_properties.attach()
    for hook, function in _HOOKS:
        hook.append(function)


def unregister() -> None:
    if live.current:
        flying.end(bpy.context, "Ridgelift was disabled")
    flights.review(None)
    live.hide_air()
    shapes_overlay.hide()
    if status.running:
        status.running.cancel()
        status.show(bpy.context, None)
    jobs.stand_down()
    for hook, function in _HOOKS:
        hook.remove(function)
    body_properties.detach()
    hill_properties.detach()
    preferences.detach()
    properties.detach()
    _unregister_classes()
