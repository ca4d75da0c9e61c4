"""Keeping plants off hills, pistes, their banks, and the line of a lift."""

from typing import Any

import numpy as np

from ....core.site.hill.grading import Works
from ....core.site.hill.inlays import Inlay
from ...scene import attributes, objects, records
from . import hills, works

CLEARED = "cleared"
_ROUND_A_HILL, _ROUND_OTHERS = 28.0, 6.0  # metres


def update(scene: Any) -> None:
    planted = [
        each
        for each in scene.objects
        if records.is_a(each, "plants") and each.data.vertices and not each.library
    ]
    if not planted:
        return
    built = [each for each in hills.in_scene(scene) if "built" in records.read(each)]
    lifts = [each for each in scene.objects if records.is_a(each, "lift")]
    everywhere: list[tuple[Works, float]] = [(site, _ROUND_A_HILL) for site in works.sites_of(scene, built)]
    strips = [Inlay(objects.positions_in_metres(each, scene)) for each in lifts]
    for each in planted:
        inlaid = [
            one
            for one in works.by_terrain(scene).get(each.parent and each.parent.parent, [])
            if one not in built
        ]
        places = objects.positions_in_metres(each, scene)
        is_cleared = np.zeros(len(places), bool)
        for site, margin in [
            *everywhere,
            *((one, _ROUND_OTHERS) for one in (*works.sites_of(scene, inlaid), *strips)),
        ]:
            low, high = site.bounds()
            near = np.flatnonzero(((low < places[:, :2]) & (places[:, :2] < high)).all(axis=1))
            banks, heights = site.banks(places[near]), places[near, 2]
            is_regraded = np.abs(banks.graded(heights) - heights) > 0.4
            is_cleared[near] |= (banks.to_works < margin) | (
                is_regraded & all(site is not one for one in strips)
            )
        if CLEARED not in each.data.attributes or (is_cleared != attributes.read(each.data, CLEARED)).any():
            attributes.write(each.data, CLEARED, "BOOLEAN", is_cleared)
            each.data.update()
