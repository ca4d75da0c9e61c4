"""One small file a feature: poll, gather, call, report."""

import bpy

from ..addon import jobs, panels, properties, status
from .build_terrain import RIDGELIFT_OT_build_terrain
from .dress_terrain import RIDGELIFT_OT_dress_terrain
from .import_scan import RIDGELIFT_FH_scan, RIDGELIFT_OT_import_scan, draw_menu_item
from .mark_region import RIDGELIFT_OT_mark_region

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        *properties.CLASSES,
        RIDGELIFT_OT_import_scan,
        RIDGELIFT_OT_build_terrain,
        RIDGELIFT_OT_mark_region,
        RIDGELIFT_OT_dress_terrain,
        RIDGELIFT_FH_scan,
        *panels.CLASSES,
    )
)


def register() -> None:
    _register_classes()
    properties.attach()
    bpy.types.TOPBAR_MT_file_import.append(draw_menu_item)  # type: ignore[arg-type]


def unregister() -> None:
    if status.running:
        status.running.cancel()
        status.show(bpy.context, None)
    jobs.stand_down()
    bpy.types.TOPBAR_MT_file_import.remove(draw_menu_item)  # type: ignore[arg-type]
    properties.detach()
    _unregister_classes()
