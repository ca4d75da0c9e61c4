"""Finding the objects that a terrain is cut and filled for: ski hills, and other meshes set into it."""

from typing import Any

from ....core.site.hill.grading import HillWorks, Works
from ....core.site.hill.inlays import Inlay
from ...scene import attributes, objects, records
from . import hills


def by_terrain(scene: Any) -> dict[Any, list[Any]]:
    """Return the objects that are set into each terrain. A terrain with none is left out."""
    insets: dict[Any, list[Any]] = {}
    for target in scene.objects:
        if target.type != "MESH":
            continue
        terrain = target.ridgelift_hill.terrain if records.is_a(target, "hill") else target.ridgelift.set_into
        if terrain and terrain != target and terrain.name in scene.objects:
            insets.setdefault(terrain, []).append(target)
    return insets


def works_of(scene: Any, insets: list[Any]) -> list[Works]:
    """Return the earthworks that these objects need: one for a hill, and one for each outer border of a mesh.

    A hill with impossible dimensions counts as it was last built, so that it does not hold up the others.
    """
    works: list[Works] = []
    for inset in insets:
        if records.is_a(inset, "hill"):
            profile = hills.built_profile(inset)
            origin, heading = hills.placement(inset, scene)
            # A hill that keeps the scanned ground as its landing slope has no earthworks there.
            works.append(HillWorks(profile, origin, heading, shapes_landing=not hills.keeps_scanned(inset)))
        elif inset.data.polygons:
            works += Inlay.all_of(objects.positions_in_metres(inset, scene), attributes.triangles(inset.data))
    return works
