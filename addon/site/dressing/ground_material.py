"""A terrain's material: snow, rock, scree, grass and forest by its masks, or the scan's own colours."""

from functools import reduce
from math import degrees
from typing import Any

import bpy

from ....core.runtime.errors import RidgeliftError
from ....core.site.dressing.results import COLOURS, MASKS
from ....core.terrain.settings import DressSettings
from ...scene import haze, records
from ...scene.nodes import Nodes, Socket, new_material, srgb
from ...terrain import landscapes, terrains

_NUMBERS = {
    "Pattern Size": "The size of the largest patches of colour",
    "Hollow": "From 0 on a rib to 1 in a gully, finer than the mesh",
}


def check(settings: DressSettings, has_picture: bool) -> None:
    if settings.cover == "SCAN" and not has_picture:
        raise RidgeliftError("this terrain has no scan colours; choose another Cover")


def apply(terrain: Any, settings: DressSettings, pattern: float) -> None:
    picture, first = terrains.picture_of(terrain.data), [slot.material for slot in terrain.material_slots[:1]]
    if settings.cover == "AUTO" and records.find(first, "photo"):
        return
    if picture and settings.cover in ("AUTO", "SCAN"):
        _assign(terrain, _picture_material(terrain, picture))
        return
    material = _own_material(terrain, "ground cover") or _new_cover_material(terrain)
    material.diffuse_color = srgb(COLOURS["Snow" if settings.season == "WINTER" else "Grass"])
    _cover_node(material).inputs["Pattern Size"].default_value = pattern
    _assign(terrain, material)


def apply_photo(terrain: Any, picture: bpy.types.Image) -> None:
    material, nodes = new_material(picture.name, "photo", COLOURS["Dry Grass"])
    uvs = nodes.add("ShaderNodeUVMap", uv_map=terrains.PHOTO)[0]
    photo = nodes.add("ShaderNodeTexImage", {"Vector": uvs}, image=picture, extension="EXTEND")
    nodes.finish_matte({"Base Color": photo["Color"]}, haze.group())
    _assign(terrain, material)


def drop_photo(terrain: Any) -> bool:
    """From a mesh that has inherited its material, but not its UVs. The material stays in the file."""
    found = [number for number, each in enumerate(terrain.data.materials) if records.is_a(each, "photo")]
    for number in reversed(found):
        terrain.data.materials.pop(index=number).use_fake_user = True
    return bool(found)


def apply_to_solid(terrain: Any) -> None:
    """The scan's colours, or else plain stone."""
    material, nodes = new_material(f"{terrain.name} Stone", "stone", COLOURS["Scree"])
    has_colours = "Colour" in terrain.data.attributes
    colour = (
        nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0] if has_colours else srgb(COLOURS["Scree"])
    )
    nodes.finish_matte({"Base Color": colour}, haze.group())
    _assign(terrain, material)


def _cover_node(material: Any) -> Any:
    groups = (node for node in material.node_tree.nodes if node.type == "GROUP")
    return next((node for node in groups if records.is_a(node.node_tree, "masked cover")), None)


def _own_material(terrain: Any, kind: str) -> Any:
    """The first material, if it is still of this kind and nothing else would change with it."""
    material = records.find([slot.material for slot in terrain.material_slots[:1]], kind)
    return material if material and material.users == 1 and _cover_node(material) else None


def _assign(terrain: Any, material: bpy.types.Material) -> None:
    if not terrain.material_slots:
        terrain.data.materials.append(material)
        return
    slot = terrain.material_slots[0]
    replaced, slot.material = slot.material, material
    if replaced and not replaced.users:
        replaced.use_fake_user = True  # Or it would be lost on saving.


def _picture_material(terrain: Any, picture: bpy.types.Image) -> bpy.types.Material:
    for material in bpy.data.materials:
        if records.is_a(material, "scan colours") and picture in (
            getattr(n, "image", None) for n in material.node_tree.nodes
        ):
            return material
    material, nodes = new_material(f"{terrain.name} Scan Colours", "scan colours", COLOURS["Dry Grass"])
    nodes.finish_matte(
        {"Base Color": nodes.add("ShaderNodeTexImage", image=picture, extension="EXTEND")["Color"]},
        haze.group(),
    )
    return material


def _new_cover_material(terrain: Any) -> bpy.types.Material:
    material, nodes = new_material(f"{terrain.name} Cover", "ground cover", COLOURS["Grass"])
    normal, hollow = nodes.add("ShaderNodeNewGeometry")["Normal"], 0.5
    if picture := landscapes.facts_of(terrain).get("normals"):
        fine = nodes.add("ShaderNodeTexImage", image=picture, extension="EXTEND")
        mapped = nodes.add("ShaderNodeNormalMap", {"Color": fine["Color"]}, space="OBJECT")[0]
        # Earthworks have a shape of their own.
        is_cut = nodes.add("ShaderNodeAttribute", attribute_name=terrains.CUT)["Fac"]
        normal, hollow = nodes.mix(is_cut, mapped, normal), fine["Alpha"]
    group = records.find(bpy.data.node_groups, "masked cover") or _new_group()
    cover = nodes.add("ShaderNodeGroup", {"Normal": normal, "Hollow": hollow}, node_tree=group)
    nodes.finish_matte({"Base Color": cover["Colour"], "Normal": cover["Normal"]}, haze.group())
    return material


def _new_group() -> bpy.types.NodeTree:
    """The masks say where each cover is, and the fine shape and some noise give them ragged edges."""
    group: Any = bpy.data.node_groups.new("Ridgelift Ground Cover", "ShaderNodeTree")
    records.write(group, "masked cover")
    for name, code in COLOURS.items():
        group.interface.new_socket(name, socket_type="NodeSocketColor").default_value = srgb(code)
    for name, description in _NUMBERS.items():
        group.interface.new_socket(name, description=description, socket_type="NodeSocketFloat")
    group.interface.new_socket("Normal", socket_type="NodeSocketVector")
    group.interface.new_socket("Colour", in_out="OUTPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Normal", in_out="OUTPUT", socket_type="NodeSocketVector")
    nodes = Nodes(group)
    given, math, remap, mix = nodes.add("NodeGroupInput"), nodes.math, nodes.remap, nodes.mix
    snow, rock, grass, scree, forest = (
        nodes.add("ShaderNodeAttribute", attribute_name=name)["Fac"] for name in MASKS
    )

    # Noise is solid, so no cliff stretches it. It is measured from the object, and moves with it.
    local = nodes.add("ShaderNodeTexCoord")["Object"]
    place = nodes.add(
        "ShaderNodeVectorTransform",
        {0: local},
        vector_type="VECTOR",
        convert_from="OBJECT",
        convert_to="WORLD",
    )[0]

    def noise(frequency: float, detail: float, stretch: tuple[float, ...] = (1, 1, 1)) -> Socket:
        at = nodes.add("ShaderNodeVectorMath", {0: place, 1: stretch}, operation="MULTIPLY")[0]
        scale = math("DIVIDE", frequency, given["Pattern Size"])
        return nodes.add(
            "ShaderNodeTexNoise", {"Vector": at, "Scale": scale, "Detail": detail, "Roughness": 0.7}
        )[0]

    def slope_of(normal: Socket) -> Socket:
        return math("MULTIPLY", math("ARCCOSINE", math("ABSOLUTE", nodes.height_of(normal))), degrees(1))

    def total(*terms: tuple[Socket, float]) -> Socket:
        return reduce(lambda so_far, term: math("MULTIPLY_ADD", *term, so_far), terms, 0.0)

    patches, grain, strata = noise(1.3, 4), noise(12, 7), noise(3.5, 8, (1, 1, 1.7))
    slope, mesh_slope = slope_of(given["Normal"]), slope_of(nodes.add("ShaderNodeNewGeometry")["Normal"])
    crags = total(
        (slope, 0.03), (mesh_slope, -0.03), (grain, 2.2), (strata, 2.0), (given["Hollow"], -0.5), (1.85, -1)
    )
    crags = remap(crags, -0.44, 0.44, -0.44, 0.44)
    bare = math("DIVIDE", rock, math("MAXIMUM", math("ADD", rock, grass), 1e-4))
    rockiness = remap(total((bare, 1), (crags, 1), (remap(slope, 58.0, 70.0), 1)), 0.44, 0.56)
    snowiness = remap(total((snow, 1), (crags, -1), (remap(slope, 54.0, 66.0), -1)), 0.46, 0.54)

    turf = mix(remap(total((patches, 0.6), (strata, 0.4)), 0.4, 0.62), given["Grass"], given["Dry Grass"])
    turf = mix(remap(total((forest, 1), (grain, 2.5)), 1.5, 2.1), turf, given["Forest"])
    stone = mix(remap(patches, 0.45, 0.7, 0.0, 0.7), given["Rock"], (1.12, 0.95, 0.8, 1), "MULTIPLY")
    stone = mix(1.0, stone, remap(strata, 0.33, 0.67, 0.3, 1.2), "MULTIPLY")
    looseness = remap(total((scree, 1), (crags, -0.8)), 0.3, 0.6)
    ground = mix(
        1.0,
        mix(rockiness, turf, mix(looseness, stone, given["Scree"])),
        remap(grain, 0.3, 0.7, 0.68, 1.2),
        "MULTIPLY",
    )

    solid = math("MULTIPLY", rockiness, math("SUBTRACT", 1.0, looseness))
    strength = math("MULTIPLY", remap(solid, 0.0, 1.0, 0.15, 1.0), remap(snowiness, 0.0, 1.0, 1.0, 0.1))
    depth = math("MULTIPLY", given["Pattern Size"], 0.11)
    bumps = nodes.add(
        "ShaderNodeBump",
        {"Strength": strength, "Distance": depth, "Height": strata, "Normal": given["Normal"]},
    )[0]
    nodes.add("NodeGroupOutput", {"Colour": mix(snowiness, ground, given["Snow"]), "Normal": bumps})
    nodes.arrange()
    return group
