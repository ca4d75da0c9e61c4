"""The pictures, curves and meshes that steer a range."""

from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.bodies.frames import moved
from ...core.errors import RidgeliftError
from ...core.mountains.landscape import Inset
from ..hill import lands
from ..scene import attributes, survey


def object_named(context: Any, name: str, kind: str) -> Any:
    found = context.scene.objects.get(name)
    if name and (not found or found.type != kind):
        raise RidgeliftError(f"the scene has no {kind.lower()} named {name!r}")
    return found


def brightness_of(name: str) -> Floats | None:
    if not name:
        return None
    picture: Any = bpy.data.images.get(name)
    if not picture or min(picture.size) < 2:
        raise RidgeliftError(f"there is no picture named {name!r}, or its file cannot be read")
    pixels = np.empty((*picture.size[:][::-1], picture.channels), np.float32)
    picture.pixels.foreach_get(pixels.ravel())
    return np.nan_to_num(pixels[..., :3].mean(axis=2) * (pixels[..., 3] if picture.channels == 4 else 1))


def lines_of(context: Any, curve: Any) -> list[Floats]:
    """Each spline's points, in the world and in metres. Its bevel and extrusion are left out."""
    curve.update_from_editmode()
    bare = bpy.data.objects.new("", curve.data.copy())
    data: Any = bare.data
    try:
        data.dimensions, data.bevel_mode, data.bevel_depth, data.extrude, data.offset = "3D", "ROUND", 0, 0, 0
        mesh = bare.to_mesh()
        if not mesh or not mesh.edges:
            raise RidgeliftError(f"{curve.name} has no line drawn in it")
        places = moved(survey.in_metres(context.scene, curve.matrix_world), attributes.read(mesh, "position"))
        tails, heads = attributes.read(mesh, ".edge_verts").T
        return np.split(places, np.setdiff1d(np.arange(1, len(places)), heads[heads == tails + 1]))
    finally:
        bpy.data.batch_remove([bare, data])


def surface_of(context: Any, target: Any) -> Inset:
    if target.mode == "EDIT":
        bpy.ops.object.mode_set(mode="OBJECT")
    if not target.data.polygons:
        raise RidgeliftError(f"{target.name} has no faces: for a scan, build its terrain first")
    return Inset(*lands.as_shown(context, target))
