"""A terrain's rivers, lakes and sea, as one mesh object under the empty that holds its dressing."""

from functools import partial
from typing import Any

import bpy
import numpy as np

from ....core.geometry.quad_mesh import QuadMesh
from ....core.runtime.digests import digest
from ....core.site.dressing.sources import DressingSource
from ...scene import attributes, records
from .. import derived
from . import ground_material, surface_materials, water_materials


def update(holder: Any, surface: QuadMesh, source: DressingSource) -> None:
    """Replace the water's mesh, adding its object if need be. In winter, its lakes are ice."""
    water = records.find(holder.children, "water surface")
    if not water and len(surface.quads):
        water = derived.add(holder, "Water", bpy.data.meshes.new("Water"), "water surface")
        water.name = f"{holder.parent.name} Water"
    if not water:
        return
    is_winter = source.settings.season == "WINTER"
    renews = bool(ground_material.cover_node_of(holder.parent))
    if not derived.is_current(water, wanted := digest(surface, is_winter, renews)):
        mesh = derived.own_mesh(water)
        attributes.set_geometry(mesh, *surface)
        mesh.shade_smooth()
        surface_materials.assign(mesh, partial(water_materials.water, source.scale), renews)
        if is_winter and records.is_a(mesh.materials[0], water_materials.WATER):
            _freeze_lakes(mesh, surface, source)
        derived.mark_current(mesh, wanted)


def _freeze_lakes(mesh: Any, surface: QuadMesh, source: DressingSource) -> None:
    """Give the level faces that lie above any sea a second material, which is ice."""
    heights = surface.vertices[surface.quads, 2]
    is_lake = (np.ptp(heights, axis=1) == 0) & (heights[:, 0] != source.sea_level)
    if is_lake.any():
        if len(mesh.materials) < 2:
            mesh.materials.append(water_materials.ice(source.scale))
        attributes.write(mesh, "material_index", "INT", is_lake, "FACE")
