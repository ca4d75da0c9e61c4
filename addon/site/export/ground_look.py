"""Finding how an export job can draw a terrain's colours, so that this Blender need not bake them."""

import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....core.formats.models import Material
from ....core.runtime.arrays import Floats, Integers
from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import COLORS
from ....core.site.export.level import Bake, Cover, Drape
from ....core.site.export.settings import ExportSettings
from ....core.terrain.terrain_mesh import planar_uvs
from ...runtime.transaction import Transaction
from ...scene import attributes, coordinates
from . import members
from .materials import Materials, mapping_of, source_of, surface_input, upstream
from .props import corner_uvs

_USER_FOLDERS = "RESOURCES", "CONFIG", "SCRIPTS", "EXTENSIONS", "DATAFILES"
_BAKE_SCRIPT = Path(__file__).with_name("bake_script.py")


def look_of(
    context: Any, terrain: Any, vertices: Floats, loops: Integers, settings: ExportSettings, scratch: Path
) -> Cover | Drape | Bake | Material | None:
    """Return the terrain's ground cover, picture or plain colour, or else a bake of its materials.

    `vertices` are its evaluated mesh's as exported, and `loops` the face corners of each triangle. A bake's
    files go in the folder `scratch`. The result is None if it has no material.
    """
    evaluated = terrain.evaluated_get(context.evaluated_depsgraph_get())
    mesh = evaluated.data
    slots = [slot.material and slot.material.original for slot in evaluated.material_slots]
    if not (any(slots) and mesh.polygons):
        return None
    indices = attributes.read(mesh, "material_index") if "material_index" in mesh.attributes else [0]
    material, *others = {slots[index] for index in np.unique(indices).clip(0, len(slots) - 1)}
    look = None if others or settings.bake else _simple_look(context.scene, material, mesh, loops)
    return look or _bake(context, terrain, vertices, settings.texture, scratch)


def _simple_look(scene: Any, material: Any, mesh: Any, loops: Integers) -> Cover | Drape | Material | None:
    """Return what gives a material its colour, or None if it is more than one node that the job can draw."""
    if not (surface := surface_input(material)):
        return Materials().shading_of(material).material if material else None
    shader = source_of(surface)
    if not shader or shader.node.type != "BSDF_PRINCIPLED":
        return None
    socket = shader.node.inputs["Base Color"]
    if not (source := source_of(socket)):
        return Materials().shading_of(material).material
    node = source.node
    if members.is_ground_cover(node) and (colors := _palette(node)):
        pattern_size = node.inputs["Pattern Size"].default_value / coordinates.units_per_metre(scene)
        return Cover(colors, pattern_size)
    is_picture = (
        node.type == "TEX_IMAGE" and node.image and source.name == "Color" and node.projection == "FLAT"
    )
    if is_picture and all(each.type in ("UVMAP", "MAPPING") for each in upstream(node.inputs["Vector"])):
        texture, uvs = Materials().texture_of(node), corner_uvs(mesh, *mapping_of(node))
        if texture and uvs is not None:
            return Drape(texture, uvs.take(loops, axis=0))
    return None


def _palette(cover: Any) -> dict[str, Any] | None:
    """Return the colours of a ground cover's node, or None if other nodes feed any of them."""
    # The group in an older file has no litter or gravel, and one colour for all of a forest's floor.
    sockets = {name: cover.inputs.get(name, cover.inputs["Forest"]) for name in COLORS}
    if any(socket.is_linked for socket in sockets.values()):
        return None
    return {name: socket.default_value[:3] for name, socket in sockets.items()}


def _bake(context: Any, terrain: Any, vertices: Floats, pixels: int, scratch: Path) -> Bake:
    """Save a copy of the terrain with its materials, and return the command that bakes their colours."""
    depsgraph = context.evaluated_depsgraph_get()
    blend, output = scratch / "terrain.blend", scratch / "colors.npy"
    with Transaction() as temporary:
        evaluated = terrain.evaluated_get(depsgraph)
        mesh = temporary.track_new(
            bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=depsgraph)
        )
        uvs = planar_uvs(vertices)[attributes.read(mesh, ".corner_vert")]
        uv_map = mesh.attributes.new("Baked", "FLOAT2", "CORNER").name
        attributes.write(mesh, uv_map, "FLOAT2", uvs, "CORNER")
        copy = temporary.track_new(bpy.data.objects.new("Baked Terrain", mesh))
        copy.matrix_world = terrain.matrix_world
        arguments = "--", str(blend), copy.name, uv_map, str(pixels), str(output)
        try:
            scratch.mkdir()
            bpy.data.libraries.write(str(blend), {copy}, path_remap="ABSOLUTE")
            _save_painted_images(mesh, scratch)
        except (OSError, RuntimeError) as error:
            raise RidgeliftError(
                f"{terrain.name} could not be saved in {scratch} to be baked: {error}"
            ) from error
    # Blender as a Python module has no program of its own.
    program = (
        [bpy.app.binary_path, "-b", "--factory-startup", "-P"] if bpy.app.binary_path else [sys.executable]
    )
    # With no extensions enabled, that Blender would uninstall all of their wheels from the user's folders.
    (profile := scratch / "profile").mkdir()
    variables = {f"BLENDER_USER_{folder}": str(profile) for folder in _USER_FOLDERS}
    return Bake([*program, str(_BAKE_SCRIPT), *arguments], variables, output)


def _save_painted_images(mesh: Any, scratch: Path) -> None:
    """Save the pixels of the materials' images that have unsaved paint, which a .blend does not hold."""
    trees = [material.node_tree for material in mesh.materials if material and material.node_tree]
    images = set()
    for tree in trees:  # The list grows as it is walked.
        trees += [
            node.node_tree for node in tree.nodes if getattr(node, "node_tree", None) not in (None, *trees)
        ]
        images |= {node.image for node in tree.nodes if getattr(node, "image", None) and node.image.is_dirty}
    for number, image in enumerate(images):
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        np.savez(scratch / f"painted_{number}.npz", name=image.name, size=image.size[:], pixels=pixels)
