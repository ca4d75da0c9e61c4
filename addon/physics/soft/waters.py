"""Boxes of water for soft bodies. Each is an empty that is shown as the cube that it fills."""

from typing import Any

from numpy.typing import ArrayLike

from ....core.physics.soft.settings import WATER_PREFIX, WaterSettings
from ....core.runtime.arrays import Floats
from ...scene import coordinates, objects, records

_KIND = "water"


def is_water(target: Any) -> bool:
    return records.is_a(target, _KIND)


def in_scene(context: Any) -> list[Any]:
    """Return the visible boxes of water, sorted by name."""
    visible = (water for water in context.view_layer.objects if is_water(water) and water.visible_get())
    return sorted(visible, key=lambda water: water.name)


def add(context: Any, centre: ArrayLike, half_size: ArrayLike) -> Any:
    """Return a new box of water. Both vectors are in the scene's units."""
    water: Any = objects.add(context, "Water", None)
    water.empty_display_type = "CUBE"
    water.location = centre
    water.scale = half_size
    records.write(water, _KIND)
    return water


def make_aquarium(water: Any) -> None:
    """Close all of a box's walls and make the bodies in it weightless, so that they stay in view."""
    water.ridgelift_water_lift = "WEIGHTLESS"
    water.ridgelift_water_walls = "CLOSED"


def sample(scene: Any, water: Any) -> tuple[Floats, WaterSettings]:
    """Return a box's current matrix, which takes the cube from -1 to 1 to it in metres, and its settings."""
    records.read(water)  # This raises an error if a newer Ridgelift saved it.
    matrix = coordinates.in_metres(scene, water.matrix_world)
    matrix[:3, :3] *= water.empty_display_size
    return matrix, WaterSettings.taken_from(water, WATER_PREFIX)
