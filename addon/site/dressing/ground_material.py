"""Choosing and making a terrain's material: ground cover by its masks, a scan's colours, or a draped photo.

It goes in the first slot. Each of these has a record, a custom property by whose kind it is recognised later.
A material with none is the user's own, and dressing leaves it in place.
"""

from typing import Any

import bpy
import numpy as np

from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import COLORS
from ....core.terrain.settings import DressSettings
from ...scene import coordinates, haze, records
from ...scene.nodes import Nodes, new_material, srgb
from ...terrain import terrains
from . import cover_material, cover_shader, ground_own_textures, inputs, paint, surface_materials

# A ground cover material from an older file has only these nodes, until the user adds some.
_OLD_NODE_TYPES = {
    "ATTRIBUTE",
    "BSDF_PRINCIPLED",
    "GROUP",
    "MIX",
    "NEW_GEOMETRY",
    "NORMAL_MAP",
    "OUTPUT_MATERIAL",
    "TEX_IMAGE",
    "UVMAP",
}


def check(settings: DressSettings, has_scan_colors: bool) -> None:
    """Raise an error if the settings ask for scan colours that the terrain lacks."""
    if settings.cover == "SCAN" and not has_scan_colors:
        raise RidgeliftError("this terrain has no scan colours; choose another Cover")


def apply(terrain: Any, settings: DressSettings, pattern_size: float) -> list[str]:
    """Give the terrain the material for its Cover. Automatic keeps a photo, and else prefers scan colours.

    `pattern_size` is that of the ground cover's largest patches of colour, in world units. The result
    has a note for the user if the terrain keeps a material of their own.
    """
    if own := _users_material(terrain):
        return [f"{terrain.name} keeps your material {own.name}: remove it and dress again for ground cover"]
    if settings.cover == "AUTO" and _first_material(terrain, "photo"):
        return []
    texture = terrains.scan_texture_of(terrain.data)
    if texture and settings.cover in ("AUTO", "SCAN"):
        _assign(terrain, _scan_colors_material(terrain, texture))
        return []
    material = _reusable_cover_material(terrain) or _new_cover_material(terrain, settings.season)
    if _is_untouched_old_cover(material):
        material = _renewed(terrain, material)
    cover_material.set_season(material, settings.season)
    cover_material.cover_node(material).inputs["Pattern Size"].default_value = pattern_size
    _set_scale(terrain, material)
    _assign(terrain, material)
    if not cover_node_of(terrain):
        return [
            f"{material.name} has nodes of yours, so it stays: remove it and dress again for textured ground"
        ]
    return []


def cover_node_of(terrain: Any) -> Any:
    """Return the ground cover's node in the terrain's first material, or None if it has no current one."""
    material = _first_material(terrain, cover_material.KIND)
    node = material and cover_material.cover_node(material)
    return node if node and records.is_a(node.node_tree, cover_shader.KIND) else None


def show_paint(terrain: Any) -> None:
    """Connect the terrain's paint images to its ground cover material, if it has that."""
    material, images = _first_material(terrain, cover_material.KIND), paint.images_of(terrain)
    if not (images and material and (cover := cover_material.cover_node(material))):
        return
    if cover_shader.paint_inputs("snow")[0] not in cover.inputs:  # The group of 0.7 takes no paint.
        material = _renewed(terrain, material)
        cover = cover_material.cover_node(material)
    nodes = Nodes(material.node_tree)
    for mask, image in images.items():
        value, opacity = (cover.inputs[name] for name in cover_shader.paint_inputs(mask))
        if not value.is_linked:
            uvs = nodes.add("ShaderNodeUVMap", uv_map=terrains.PAINT)[0]
            texture = nodes.add("ShaderNodeTexImage", {"Vector": uvs}, image=image, extension="EXTEND")
            nodes.connect(value, texture["Color"])
            nodes.connect(opacity, texture["Alpha"])
            nodes.arrange()
            surface_materials.keep_solid_color(nodes.tree)


def apply_photo(terrain: Any, image: bpy.types.Image) -> None:
    """Give the terrain a new material that shows an orthophoto, through the photo's own UV map."""
    material, nodes = new_material(image.name, "photo", COLORS["Dry Grass"])
    uvs = nodes.add("ShaderNodeUVMap", uv_map=terrains.PHOTO)[0]
    photo = nodes.add("ShaderNodeTexImage", {"Vector": uvs}, image=image, extension="EXTEND")
    nodes.finish_matte({"Base Color": photo["Color"]}, through=haze.group())
    _assign(terrain, material)


def remove_photo(terrain: Any) -> bool:
    """Take any photo materials off the mesh, keeping them in the file, and return whether it had one.

    This is for a new mesh that has inherited such a material, but not its UV map.
    """
    slots = [slot for slot, material in enumerate(terrain.data.materials) if records.is_a(material, "photo")]
    for slot in reversed(slots):
        terrain.data.materials.pop(index=slot).use_fake_user = True
    return bool(slots)


def apply_to_solid(terrain: Any) -> None:
    """Give a terrain in full 3D a material of its vertex colours, or of plain stone if it has none."""
    if _users_material(terrain):
        return
    material, nodes = new_material(f"{terrain.name} Stone", "stone", COLORS["Scree"])
    if "Colour" in terrain.data.attributes:
        color = nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0]
    else:
        color = srgb(COLORS["Scree"])
    nodes.finish_matte({"Base Color": color}, through=haze.group())
    _assign(terrain, material)


def _users_material(terrain: Any) -> Any:
    """Return the material in the first slot if Ridgelift did not make it, or else None."""
    material = terrain.material_slots[0].material if terrain.material_slots else None
    return None if records.has(material) else material


def _first_material(terrain: Any, kind: str) -> Any:
    """Return the material in the first slot if it is local and of this kind, or else None."""
    return records.find([slot.material for slot in terrain.material_slots[:1]], kind)


def _reusable_cover_material(terrain: Any) -> Any:
    """Return the terrain's ground cover material if it still has its group and no other user, or None."""
    material = _first_material(terrain, cover_material.KIND)
    return (
        material
        if material and _terrain_count(material) == 1 and cover_material.cover_node(material)
        else None
    )


def _new_cover_material(terrain: Any, season: str) -> Any:
    """Return a new ground cover material, with the user's textures from the terrain's present one."""
    material = cover_material.new(terrain, season)
    if shared := _first_material(terrain, cover_material.KIND):
        ground_own_textures.copy(shared, material)
    return material


def _is_untouched_old_cover(material: Any) -> bool:
    """Return whether a ground cover material is from an older file, and has no nodes of the user's."""
    is_old = not records.is_a(cover_material.cover_node(material).node_tree, cover_shader.KIND)
    return is_old and all(node.type in _OLD_NODE_TYPES for node in material.node_tree.nodes)


def _renewed(terrain: Any, old: Any) -> Any:
    """Give the terrain a new material in place of an older file's, with the user's colours, and return it."""
    material = cover_material.new(terrain, cover_material.season_of(old))
    material.diffuse_color = old.diffuse_color
    before, after = cover_material.cover_node(old), cover_material.cover_node(material)
    for name in {*COLORS, "Pattern Size"} & set(before.inputs.keys()):
        value = before.inputs[name].default_value
        if not np.allclose(value, before.node_tree.interface.items_tree[name].default_value):
            after.inputs[name].default_value = value
    _set_scale(terrain, material)
    _assign(terrain, material)
    return material


def _set_scale(terrain: Any, material: Any) -> None:
    """Give the material's textures their real size, or a smaller one on a shrunken landscape."""
    source = inputs.stored(terrain)
    if source and (socket := cover_material.scale_input(material)):
        socket.default_value = 1 / (coordinates.units_per_metre(bpy.context.scene) * source.scale)


def _terrain_count(material: Any) -> int:
    """Return how many objects have a material, apart from the earthworks, which copy their terrain's."""
    users = (target for target in bpy.data.objects if not records.is_a(target, "hill cut"))
    return sum(any(slot.material == material for slot in target.material_slots) for target in users)


def _assign(terrain: Any, material: bpy.types.Material) -> None:
    """Put the material in the first slot. The one that it replaces is kept in the file."""
    if not terrain.material_slots:
        terrain.data.materials.append(material)
        return
    slot = terrain.material_slots[0]
    replaced = slot.material
    slot.material = material
    if replaced and not _terrain_count(replaced):
        replaced.use_fake_user = True


def _scan_colors_material(terrain: Any, texture: bpy.types.Image) -> bpy.types.Material:
    """Return the material that shows this texture of a scan's colours. It is made if need be."""
    for material in bpy.data.materials:
        if records.is_a(material, "scan colours") and any(
            getattr(node, "image", None) == texture for node in material.node_tree.nodes
        ):
            return material
    material, nodes = new_material(f"{terrain.name} Scan Colours", "scan colours", COLORS["Dry Grass"])
    color = nodes.add("ShaderNodeTexImage", image=texture, extension="EXTEND")["Color"]
    nodes.finish_matte({"Base Color": color}, through=haze.group())
    return material
