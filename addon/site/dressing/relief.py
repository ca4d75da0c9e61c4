"""A terrain's relief: the object that gives the ground its real shape near the camera, in renders only.

Its Geometry Nodes copy the terrain's faces round the active camera, divide them and raise them. So it only
ever lies above the terrain, which stays the true ground for the site, exports and physics. It is a child of
the *holder*, the empty that holds a terrain's dressing, and has the terrain's own local space.

Its own mesh is never seen. That holds the *guides*: the faces of the site's water, roads and driveways.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....core.geometry.mesh import Mesh, concatenate_meshes
from ....core.geometry.transforms import transform_points
from ....core.runtime.digests import digest
from ....core.site.dressing.results import MASKS
from ....core.site.dressing.sources import DressingSource
from ....core.site.results import Site
from ...runtime import compat
from ...scene import attributes, records
from .. import derived, frames
from . import cover_material, ground_material, paint, plants, relief_heights, relief_nodes

KIND = "relief"  # of its record


def of(terrain: Any) -> Any:
    """Return the terrain's relief, or None if it has none."""
    holder = records.find(terrain.children, "dressing") if terrain else None
    return holder and records.find(holder.children, KIND)


def modifier_of(relief: Any) -> Any:
    """Return the modifier that makes the relief, or None if that or the relief itself is gone."""
    modifiers = relief.modifiers if relief else ()
    return next((each for each in modifiers if records.is_a(getattr(each, "node_group", None), KIND)), None)


def update(terrain: Any, source: DressingSource | None, site: Site) -> None:
    """Bring the terrain's relief up to date. Only a terrain that shows its ground cover has one."""
    holder, relief = records.find(terrain.children, "dressing"), of(terrain)
    if not (holder and source and site.dressing and ground_material.cover_node_of(terrain)):
        derived.remove([relief] if relief else [])
        return
    if not modifier_of(relief):
        derived.remove([relief] if relief else [])
        relief = _add(holder)
        plants.follow_choices(holder, source.settings)  # The undergrowth stands on it.
    to_site = frames.to_site(terrain)
    if (relief.matrix_parent_inverse, relief.matrix_basis) != (Matrix(to_site.tolist()), Matrix()):
        relief.matrix_parent_inverse, relief.matrix_basis = Matrix(to_site.tolist()), Matrix()
    vertices, quads = site.dressing.water
    surfaces = [Mesh(vertices, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))]
    surfaces += [surface.mesh for surface in site.land.values()]
    curves: Any = bpy.data.objects
    is_road = [False, *(curves[name].ridgelift_land.kind == "ROAD" for name in site.land)]
    corners = np.concatenate([np.empty((0, 4, 3)), *(each.driveways for each in site.roads.values())])
    halves = 4 * np.arange(len(corners))[:, None] + [0, 1, 2, 0, 2, 3]
    surfaces.append(Mesh(corners.reshape(-1, 3), halves.reshape(-1, 3)))
    is_road.append(True)
    if not derived.is_current(relief, wanted := digest(surfaces, is_road, to_site)):
        mesh, guides = derived.own_mesh(relief), concatenate_meshes(surfaces)
        attributes.set_geometry(
            mesh, transform_points(np.linalg.pinv(to_site), guides.vertices), guides.faces
        )
        counts = [len(surface.faces) for surface in surfaces]
        attributes.write(mesh, relief_heights.IS_ROAD, "BOOLEAN", np.repeat(is_road, counts), "FACE")
        is_driveway = np.repeat(np.arange(len(counts)) == len(counts) - 1, counts)
        attributes.write(mesh, relief_heights.IS_DRIVEWAY, "BOOLEAN", is_driveway, "FACE")
        derived.mark_current(mesh, wanted)
    trees = [each for each in plants.scatters_of(holder) if records.read(each)["group"] == "Trees"]
    inputs = {"Terrain": terrain, "Trees": next(iter(trees), None), "Snow Depth": source.settings.snow_depth}
    _set_inputs(relief, inputs)
    follow_material(terrain)


def follow_material(terrain: Any) -> None:
    """Give the terrain's relief, if it has one, the scale, the heights and the paint of its material."""
    if not (modifier_of(relief := of(terrain)) and ground_material.cover_node_of(terrain)):
        return
    material, images = terrain.material_slots[0].material, paint.images_of(terrain)
    inputs = {relief_heights.paint_input(mask): images.get(mask) for mask in MASKS}
    if scale := cover_material.scale_input(material):
        inputs["Metres per Unit"] = scale.default_value
    for layer in relief_heights.SHAPED_LAYERS:
        node = cover_material.layer_node(material, layer)
        record = records.read(node.node_tree) if node and records.has(node.node_tree) else {}
        inputs |= {f"{layer} Heights": record.get("heights"), f"{layer} Width": record.get("width", 1.0)}
    _set_inputs(relief, inputs)


def _add(holder: Any) -> Any:
    """Return a new relief. It is off in the viewport, where the camera's every move would renew it."""
    relief = derived.add(holder, "Relief", bpy.data.meshes.new("Relief"), KIND)
    relief.name = f"{holder.parent.name} Relief"
    relief.hide_viewport = relief.hide_select = True
    relief.ridgelift.collides = "NEVER"
    relief.modifiers.new("Relief", "NODES").node_group = relief_nodes.group()
    return relief


def _set_inputs(relief: Any, inputs: dict[str, Any]) -> None:
    """Set those of the modifier's inputs that differ, since each change has the object evaluated again."""
    modifier = modifier_of(relief)
    for name, value in inputs.items():
        wanted = float(np.float32(value)) if isinstance(value, float) else value
        if compat.modifier_input(modifier, name) != wanted:
            compat.set_modifier_input(modifier, name, wanted)
