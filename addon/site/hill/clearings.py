"""Keeping plants off ski hills, pistes, their banks, and the line of a lift.

A plants object has a vertex for each plant. Its boolean attribute `CLEARED` hides those that are in the way,
so they come back when the obstacle is moved. Positions are in the world, in metres.
"""

from typing import Any

import numpy as np

from ....core.runtime.arrays import Floats, Mask
from ....core.site.hill.grading import Works
from ....core.site.hill.inlays import Inlay
from ...scene import attributes, objects, records
from . import hills, works

CLEARED = "cleared"
_HILL_MARGIN, _OTHER_MARGIN = 28.0, 6.0
_MAX_GROUND_CHANGE = 0.4  # A plant is cleared if a bank raises or lowers its ground by more than this.


def update(scene: Any) -> None:
    """Set the `CLEARED` attribute of every plants object in the scene."""
    plant_objects = [
        target
        for target in scene.objects
        if records.is_a(target, "plants") and target.data.vertices and not target.library
    ]
    if not plant_objects:
        return
    built_hills = [hill for hill in hills.in_scene(scene) if "built" in records.read(hill)]
    hill_works = works.works_of(scene, built_hills)
    # A lift's own vertices are the corners of the strip under it.
    lifts = [target for target in scene.objects if records.is_a(target, "lift")]
    lift_strips = [Inlay(objects.positions_in_metres(lift, scene)) for lift in lifts]
    for plants in plant_objects:
        terrain = plants.parent and plants.parent.parent
        inlaid = [target for target in works.by_terrain(scene).get(terrain, []) if target not in built_hills]
        positions = objects.positions_in_metres(plants, scene)
        is_cleared = np.zeros(len(positions), bool)
        for hill in hill_works:
            is_cleared |= _is_in_the_way(positions, hill, _HILL_MARGIN, has_banks=True)
        for inlay in works.works_of(scene, inlaid):
            is_cleared |= _is_in_the_way(positions, inlay, _OTHER_MARGIN, has_banks=True)
        for strip in lift_strips:
            is_cleared |= _is_in_the_way(positions, strip, _OTHER_MARGIN, has_banks=False)
        mesh = plants.data
        if CLEARED not in mesh.attributes or (is_cleared != attributes.read(mesh, CLEARED)).any():
            attributes.write(mesh, CLEARED, "BOOLEAN", is_cleared)
            mesh.update()


def _is_in_the_way(positions: Floats, obstacle: Works, margin: float, has_banks: bool) -> Mask:
    """Return which of the (n, 3) plants are within `margin` of the obstacle, or on its banks."""
    low, high = obstacle.bounds()
    is_near = ((low < positions[:, :2]) & (positions[:, :2] < high)).all(axis=1)
    banks = obstacle.banks(positions[is_near])
    is_in_the_way = np.zeros(len(positions), bool)
    is_in_the_way[is_near] = banks.distance_to_works < margin
    if has_banks:
        heights = positions[is_near, 2]
        is_in_the_way[is_near] |= np.abs(banks.grade(heights) - heights) > _MAX_GROUND_CHANGE
    return is_in_the_way
