"""The objects that a terrain is graded for: ski hills, and meshes that are set into it."""

from typing import Any

from ....core.site.hill.grading import Site, Works
from ....core.site.hill.inlays import Inlay
from ...scene import attributes, objects, records
from . import hills


def by_terrain(scene: Any) -> dict[Any, list[Any]]:
    found: dict[Any, list[Any]] = {}
    for each in (each for each in scene.objects if each.type == "MESH"):
        terrain = each.ridgelift_hill.terrain if records.is_a(each, "hill") else each.ridgelift.set_into
        if terrain and terrain != each and terrain.name in scene.objects:
            found.setdefault(terrain, []).append(each)
    return found


def sites_of(scene: Any, standing: list[Any]) -> list[Works]:
    """As each hill was last built, so that one with a problem does not hold up the others."""
    found: list[Works] = []
    for each in standing:
        if records.is_a(each, "hill"):
            found.append(
                Site(hills.built_profile(each), *hills.stance(each, scene), not hills.keeps_scanned(each))
            )
        elif each.data.polygons:
            found += Inlay.all_of(objects.positions_in_metres(each, scene), attributes.triangles(each.data))
    return found
