"""Choosing and making a terrain's material: ground cover by its masks, a scan's colours, or a draped photo.

It goes in the first slot. Each of these has a record, a custom property by whose kind it is recognised later.
A material with none is the user's own, and dressing leaves it in place.
"""

from typing import Any

import bpy

from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import COLORS
from ....core.terrain.settings import DressSettings
from ...scene import haze, records
from ...scene.nodes import Nodes, new_material, srgb
from ...terrain import landscapes, terrains
from . import cover_shader, paint

_NO_HOLLOW = 0.5  # halfway from a rib to a gully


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
    material = _reusable_cover_material(terrain) or _new_cover_material(terrain)
    material.diffuse_color = srgb(COLORS["Snow" if settings.season == "WINTER" else "Grass"])
    _cover_node(material).inputs["Pattern Size"].default_value = pattern_size
    _assign(terrain, material)
    return []


def show_paint(terrain: Any) -> None:
    """Connect the terrain's paint images to its ground cover material, if it has that."""
    material = _first_material(terrain, "ground cover")
    if not (material and (cover := _cover_node(material))):
        return
    nodes = Nodes(material.node_tree)
    for mask, image in paint.images_of(terrain).items():
        if cover.node_tree != cover_shader.group():
            cover.node_tree = cover_shader.group()
        value, opacity = (cover.inputs[name] for name in cover_shader.paint_inputs(mask))
        if not value.is_linked:
            uvs = nodes.add("ShaderNodeUVMap", uv_map=terrains.PAINT)[0]
            texture = nodes.add("ShaderNodeTexImage", {"Vector": uvs}, image=image, extension="EXTEND")
            nodes.connect(value, texture["Color"])
            nodes.connect(opacity, texture["Alpha"])
            nodes.arrange()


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


def _cover_node(material: Any) -> Any:
    """Return the material's node for the ground cover group, or None."""
    groups = (node for node in material.node_tree.nodes if node.type == "GROUP")
    return next((node for node in groups if records.is_a(node.node_tree, *cover_shader.KINDS)), None)


def _reusable_cover_material(terrain: Any) -> Any:
    """Return the terrain's ground cover material if it still has its group and no other user, or None."""
    material = _first_material(terrain, "ground cover")
    return material if material and _terrain_count(material) == 1 and _cover_node(material) else None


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


def _new_cover_material(terrain: Any) -> bpy.types.Material:
    """Return a material around the ground cover group, fed by the terrain's normal map if it has one."""
    material, nodes = new_material(f"{terrain.name} Cover", "ground cover", COLORS["Grass"])
    normal = nodes.add("ShaderNodeNewGeometry")["Normal"]
    hollow = _NO_HOLLOW
    if normal_map := landscapes.record_of(terrain).get("normals"):
        texture = nodes.add("ShaderNodeTexImage", image=normal_map, extension="EXTEND")
        fine_normal = nodes.add("ShaderNodeNormalMap", {"Color": texture["Color"]}, space="OBJECT")[0]
        # The map is of the natural ground, so earthworks keep the mesh's own normal.
        is_earthwork = nodes.add("ShaderNodeAttribute", attribute_name=terrains.CUT)["Fac"]
        normal = nodes.mix(is_earthwork, fine_normal, normal)
        hollow = texture["Alpha"]
    cover = nodes.add("ShaderNodeGroup", {"Normal": normal, "Hollow": hollow}, node_tree=cover_shader.group())
    nodes.finish_matte({"Base Color": cover["Colour"], "Normal": cover["Normal"]}, through=haze.group())
    return material
