"""Making any mesh look like a landscape."""

from typing import Any

import bpy
import numpy as np

from ...core.errors import RidgeliftError
from ...core.surface.cover import Lie
from ...core.surface.settings import DressSettings
from . import attributes, ground_cover, objects, plinth, stage, terrains, viewport


def dress(context: bpy.types.Context, terrain: Any, settings: DressSettings) -> None:
    context.view_layer.update()
    mesh, turn_and_scale = terrain.data, np.array(terrain.matrix_world)[:3, :3]
    positions = attributes.read(mesh, "position")
    triangles = attributes.read(mesh, ".corner_vert")[attributes.triangle_loops(mesh)]
    a, b, c = positions[triangles[:: triangles.size // 150_000 + 1].T] @ turn_and_scale.T
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
    if not areas.any():
        raise RidgeliftError(f"{terrain.name} has no surface to dress")
    lie = Lie.of((a + b + c) / 3, areas)

    ground_cover.apply(terrain, settings, lie)
    if not mesh.uv_layers:
        terrains.add_uvs(mesh)
    if settings.base:
        plinth.add_under(context, terrain)
    places = objects.world_sample(terrain, positions)
    if settings.sky:
        stage.add_light(
            context, lie.downhill, (*places[:, :2].mean(axis=0), places[:, 2].max() + 0.2 * lie.width)
        )
    if settings.camera:
        floor = np.column_stack([places[:, :2], np.full(len(places), places[:, 2].min() - 0.04 * lie.width)])
        stage.add_camera(context, lie, np.concatenate([places, floor]) if settings.base else places)
    viewport.show_materials(context, scene_light=settings.sky)
