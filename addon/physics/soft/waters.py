"""Water is an empty, shown as the box that it fills."""

from typing import Any

from numpy.typing import ArrayLike

from ....core.physics.soft.settings import WATER, WaterSettings
from ....core.runtime.arrays import Floats
from ...scene import coordinates, objects, records

_KIND = "water"


def is_water(target: Any) -> bool:
    return records.is_a(target, _KIND)


def in_scene(context: Any) -> list[Any]:
    found = (each for each in context.view_layer.objects if is_water(each) and each.visible_get())
    return sorted(found, key=lambda each: each.name)


def add(context: Any, centre: ArrayLike, half: ArrayLike) -> Any:
    """In the scene's units."""
    water: Any = objects.add(context, "Water", None)
    water.empty_display_type, water.location, water.scale = "CUBE", centre, half
    records.write(water, _KIND)
    return water


def sample(scene: Any, water: Any) -> tuple[Floats, WaterSettings]:
    records.read(water)
    matrix = coordinates.in_metres(scene, water.matrix_world)
    matrix[:3, :3] *= water.empty_display_size
    return matrix, WaterSettings.taken_from(water, WATER)
