"""A terrain's material: snow, rock and grass by height and slope, or the scan's own colours."""

from math import degrees
from typing import Any

import bpy

from ...core.errors import RidgeliftError
from ...core.surface.cover import Lie
from ...core.surface.settings import DressSettings
from .. import compat
from . import records, terrains
from .nodes import Nodes, Socket, srgb

_NUMBERS = {
    "Snow Line": "The height above the object's origin where half the ground is snow",
    "Snow Blend": "The height over which snow sets in",
    "Rock Slope": "Ground steeper than this, in degrees, is bare rock",
    "Pattern Size": "The size of the largest patches of colour",
}
_COLOURS = {"Grass": "46592C", "Dry Grass": "777545", "Rock": "857E75", "Snow": "F2F5FA"}
_RAGGEDNESS = 22.0  # degrees of noise on the slope


def check(settings: DressSettings, has_picture: bool) -> None:
    if settings.cover == "SCAN" and not has_picture:
        raise RidgeliftError("this terrain has no scan colours; choose another Cover")


def apply(terrain: Any, settings: DressSettings, lie: Lie) -> None:
    picture = terrains.picture_of(terrain.data)
    check(settings, has_picture=bool(picture))
    if picture and settings.cover in ("AUTO", "SCAN"):
        _assign(terrain, _picture_material(terrain, picture))
        return
    snowy = settings.cover == "MOUNTAIN" or (settings.cover == "AUTO" and lie.is_mountain)
    material = _own_material(terrain, "ground cover") or _new_cover_material(terrain.name)
    inputs = _cover_node(material).inputs
    inputs["Snow Line"].default_value = lie.snow_line(settings.snow if snowy else 0)
    inputs["Snow Blend"].default_value = 0.04 * lie.relief + 1e-3
    inputs["Rock Slope"].default_value = settings.rock_slope
    inputs["Pattern Size"].default_value = lie.width / 8
    _assign(terrain, material)


def _cover_node(material: Any) -> Any:
    groups = (node for node in material.node_tree.nodes if node.type == "GROUP")
    return next((node for node in groups if records.is_a(node.node_tree, "ground cover")), None)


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


def _new_material(name: str, kind: str, viewport_colour: str) -> tuple[bpy.types.Material, Nodes]:
    material = bpy.data.materials.new(name)
    material.diffuse_color = srgb(viewport_colour)
    records.write(material, kind)
    return material, Nodes(compat.node_tree_of(material))


def _picture_material(terrain: Any, picture: bpy.types.Image) -> bpy.types.Material:
    for material in bpy.data.materials:
        if records.is_a(material, "scan colours") and picture in (
            getattr(n, "image", None) for n in material.node_tree.nodes
        ):
            return material
    material, nodes = _new_material(f"{terrain.name} Scan Colours", "scan colours", _COLOURS["Dry Grass"])
    nodes.finish_matte(
        {"Base Color": nodes.add("ShaderNodeTexImage", image=picture, extension="EXTEND")["Color"]}
    )
    return material


def _new_cover_material(name: str) -> bpy.types.Material:
    material, nodes = _new_material(f"{name} Cover", "ground cover", _COLOURS["Grass"])
    cover = nodes.add(
        "ShaderNodeGroup", node_tree=records.find(bpy.data.node_groups, "ground cover") or _new_group()
    )
    nodes.finish_matte({"Base Color": cover["Colour"], "Normal": cover["Normal"]})
    return material


def _new_group() -> bpy.types.NodeTree:
    """The masks of Soiffer and Cheng's "Bird-like Flight in Virtual Reality", with ragged edges."""
    group: Any = bpy.data.node_groups.new("Ridgelift Ground Cover", "ShaderNodeTree")
    records.write(group, "ground cover")
    for name, description in _NUMBERS.items():
        group.interface.new_socket(name, description=description, socket_type="NodeSocketFloat")
    for name, code in _COLOURS.items():
        group.interface.new_socket(name, socket_type="NodeSocketColor").default_value = srgb(code)
    group.interface.new_socket("Colour", in_out="OUTPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Normal", in_out="OUTPUT", socket_type="NodeSocketVector")
    nodes = Nodes(group)
    given = nodes.add("NodeGroupInput")

    # Turned and scaled as in the world, but measured from the object, so that the cover moves with it.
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
        scale = nodes.math("DIVIDE", frequency, given["Pattern Size"])
        return nodes.add(
            "ShaderNodeTexNoise", {"Vector": at, "Scale": scale, "Detail": detail, "Roughness": 0.68}
        )[0]

    patches, grain, strata = noise(1.3, 6), noise(14, 4), noise(5, 6, (1, 1, 2.5))
    upness = nodes.math("ABSOLUTE", nodes.height_of(nodes.add("ShaderNodeNewGeometry")["Normal"]))
    ragged = nodes.remap(nodes.math("ADD", grain, strata), 0.0, 2.0, -_RAGGEDNESS, _RAGGEDNESS)
    slope = nodes.math("MULTIPLY_ADD", nodes.math("ARCCOSINE", upness), degrees(1), ragged)
    steepness = nodes.math("SUBTRACT", slope, given["Rock Slope"])
    altitude = nodes.math(
        "DIVIDE", nodes.math("SUBTRACT", nodes.height_of(place), given["Snow Line"]), given["Snow Blend"]
    )
    altitude = nodes.math(
        "ADD", altitude, nodes.remap(nodes.math("ADD", patches, grain), 0.0, 2.0, -9.0, 9.0)
    )

    # Grass gives way to rock on ever gentler slopes as it nears the snow.
    rockiness = nodes.remap(
        nodes.math("ADD", steepness, nodes.remap(altitude, -6.0, 0.0, 0.0, 16.0)), -4.0, 4.0
    )
    snow_holds = nodes.remap(steepness, 6.0, 1.0)
    snowiness = nodes.math("MULTIPLY", nodes.remap(altitude, -0.3, 0.3), snow_holds)

    dryness = nodes.math("ADD", nodes.remap(patches, 0.42, 0.72), nodes.remap(altitude, -9.0, 0.0, 0.0, 0.45))
    grass = nodes.mix(dryness, given["Grass"], given["Dry Grass"])
    grass = nodes.mix(1.0, grass, nodes.remap(grain, 0.3, 0.7, 0.65, 1.2), "MULTIPLY")
    rock = nodes.mix(1.0, given["Rock"], nodes.remap(strata, 0.3, 0.7, 0.25, 1.1), "MULTIPLY")
    colour = nodes.mix(snowiness, nodes.mix(rockiness, grass, rock), given["Snow"])

    roughness = nodes.math(
        "MULTIPLY", nodes.remap(rockiness, 0.0, 1.0, 0.25, 1.0), nodes.remap(snowiness, 0.0, 1.0, 1.0, 0.1)
    )
    depth = nodes.math("MULTIPLY", given["Pattern Size"], 0.05)
    bumps = nodes.add("ShaderNodeBump", {"Strength": roughness, "Distance": depth, "Height": strata})[0]
    nodes.add("NodeGroupOutput", {"Colour": colour, "Normal": bumps})
    nodes.arrange()
    return group
