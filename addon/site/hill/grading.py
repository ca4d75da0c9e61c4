"""Grading: cutting and filling a terrain to meet the ski hills, pistes and other meshes that are set into it.

The terrain's own mesh keeps its shape. A modifier hides the faces in the way and joins in a patch, which is
a hidden child object. So removing a hill, or clearing its Terrain, brings the ground back as it was. The
patch's record holds a fingerprint of what it was made from, under "state".
"""

import zlib
from typing import Any

import numpy as np

from ....core.site.hill.earthworks import GroundFunction
from ....core.site.hill.frames import out_of_frame
from ....core.site.hill.pieces import xyz
from ...scene import records
from ...terrain.terrains import CUT
from . import clearings, hills, patches, terrain_regions, works


def natural_ground(context: Any, hill: Any) -> GroundFunction | None:
    """Return the ungraded height of the hill's terrain as a function of X and Y, or None if it has none.

    The function works in metres in the hill's frame, and gives NaN beyond the terrain.
    """
    terrain = hill.ridgelift_hill.terrain
    if terrain not in works.by_terrain(context.scene):
        return None
    (hill_works,) = works.works_of(context.scene, [hill])
    world_heights = terrain_regions.region_of(
        context.scene, terrain, hill_works.bounds(), hill_works.cell
    ).natural
    origin, heading = hills.placement(hill, context.scene)

    def ground(x: Any, y: Any) -> Any:
        points = out_of_frame(xyz(x, y, 0), origin, heading)
        return world_heights(points[..., 0], points[..., 1]) - origin[2]

    return ground


def _shape_of(inset: Any) -> Any:
    """Return plain values that change whenever a hill, or another mesh, needs different earthworks."""
    if not records.is_a(inset, "hill"):
        return terrain_regions.fingerprint(inset)
    certificate = records.read(inset).get("built")
    return (
        np.array(inset.matrix_world).tolist(),
        certificate and certificate.to_dict(),
        hills.keeps_scanned(inset),
    )


def _fingerprint(terrain: Any, insets: list[Any]) -> str:
    """Return a string that changes whenever the terrain's patch for these objects has to be made again."""
    shapes = [_shape_of(inset) for inset in insets]
    is_intact = CUT in terrain.data.attributes and any(map(terrain_regions.is_earthworks, terrain.modifiers))
    return f"{terrain_regions.fingerprint(terrain)} {is_intact} {zlib.crc32(repr(shapes).encode())}"


def is_stale(scene: Any) -> bool:
    """Return whether any terrain's patch is missing, out of date or no longer needed."""
    needed = {terrain: _fingerprint(terrain, insets) for terrain, insets in works.by_terrain(scene).items()}
    return needed != {patch.parent: records.read(patch)["state"] for patch in patches.in_scene(scene)}


def regrade(context: Any, force: Any = None) -> None:
    """Bring every terrain's patch up to date, and clear the plants that are in the way.

    `force` is a terrain to patch again even if no shape has changed, as when it has new colours.
    """
    scene = context.scene
    insets_by_terrain = works.by_terrain(scene)
    patch_by_terrain = {patch.parent: patch for patch in patches.in_scene(scene)}
    for terrain in patch_by_terrain.keys() - insets_by_terrain.keys():
        patches.remove(terrain, patch_by_terrain[terrain])
    for terrain, insets in insets_by_terrain.items():
        patch = patch_by_terrain.get(terrain)
        if not patch or terrain == force or records.read(patch)["state"] != _fingerprint(terrain, insets):
            _regrade_terrain(scene, terrain, patch, insets)
    clearings.update(scene)


def _regrade_terrain(scene: Any, terrain: Any, patch: Any, insets: list[Any]) -> None:
    """Fill the terrain's patch, after adding the patch and its modifier if they are missing."""
    all_works = works.works_of(scene, insets)
    for site in all_works:  # Sampling the terrain can fail, so it is cached before any change is made.
        terrain_regions.region_of(scene, terrain, site.bounds(), site.cell)
    patch = patch or patches.add(terrain)
    if not any(map(terrain_regions.is_earthworks, terrain.modifiers)):
        patches.add_modifier(terrain, patch)
    patches.fill(scene, terrain, patch, all_works)
    records.read(patch)["state"] = _fingerprint(terrain, insets)
