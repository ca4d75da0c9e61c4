"""The materials of buildings and of their details. Each is made once, and is then the user's to change."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ..scene import haze, records
from ..scene.node_groups import Graph
from ..scene.nodes import new_material, srgb
from . import buildings_shading as shading

WALL_SLOT, ROOF_SLOT = 0, 1
_SHELL_MATERIALS = "Plaster", "Chalet", "Roof", "Snowy Roof"
_WHITE = "F4F6FA"
# Each material's sRGB colour in Solid shading, and its shader.
_MATERIALS: dict[str, tuple[str, Callable[[Graph], shading.Inputs]]] = {
    "Plaster": (shading.PLASTER[0], partial(shading.wall, is_chalet=False)),
    "Chalet": (shading.TIMBER[-1], partial(shading.wall, is_chalet=True)),
    "Roof": (shading.ROOFING[0], partial(shading.roof, is_snowy=False)),
    "Snowy Roof": (_WHITE, partial(shading.roof, is_snowy=True)),
    "Timber": (shading.TIMBER[0], shading.timber),
    "Shutter": (shading.SHUTTERS[0], partial(shading.paint, colors=shading.SHUTTERS)),
    "Frame": (shading.FRAMES[0], partial(shading.paint, colors=shading.FRAMES)),
    "Glass": ("33424F", partial(shading.glazing, color=shading.GLASS, brightness=1.4)),
    "Curtain": (shading.CURTAIN, partial(shading.glazing, color=shading.CURTAIN, brightness=3.5)),
    "Masonry": (shading.STONE[1], shading.masonry),
    "Metal": (shading.METAL, partial(shading.plain, color=srgb(shading.METAL))),
    "Snow": (_WHITE, shading.snow),
    "Leaves": (shading.LEAVES, partial(shading.plain, color=srgb(shading.LEAVES))),
    "Flowers": (shading.FLOWERS[0], partial(shading.paint, colors=shading.FLOWERS)),
}


def materials_for(is_scanned: bool, is_winter: bool) -> list[Any]:
    """Return a building's materials for its walls and its roof. One from a map alone is a chalet."""
    return [named("Plaster" if is_scanned else "Chalet"), _roof(is_winter)]


def are_standard(target: Any) -> bool:
    """Return whether an object has just the materials that Ridgelift gives to buildings."""
    kinds = [f"building {name}" for name in _SHELL_MATERIALS]
    return len(target.material_slots) == 2 and all(
        records.is_a(slot.material, *kinds) for slot in target.material_slots
    )


def is_chalet(target: Any) -> bool:
    """Return whether a building with the standard materials has a chalet's walls."""
    return records.is_a(target.material_slots[WALL_SLOT].material, "building Chalet")


def follow_season(terrain: Any, is_winter: bool) -> None:
    """Put snow on the roofs of a terrain's buildings, or take it off. The user's own materials stay."""
    outdated = "building Roof" if is_winter else "building Snowy Roof"
    if not records.find(bpy.data.materials, outdated):
        return
    for child in terrain.children:
        if records.is_a(child, "building") and not child.data.library:
            for index, material in enumerate(child.data.materials):
                if records.is_a(material, outdated):
                    child.data.materials[index] = _roof(is_winter)


def _roof(is_winter: bool) -> Any:
    return named("Snowy Roof" if is_winter else "Roof")


def named(name: str) -> Any:
    """Return the material of this name, which is made if the file does not have it yet."""
    if not (material := records.find(bpy.data.materials, f"building {name}")):
        color, shader = _MATERIALS[name]
        material, _ = new_material(f"Building {name}", f"building {name}", color)
        nodes = Graph(material.node_tree)
        nodes.finish_matte(shader(nodes), through=haze.group())
    return material
