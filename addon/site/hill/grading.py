"""Cutting and filling a terrain for the hills on it, and for whatever is set into it.

The terrain's own mesh keeps its shape. A modifier hides the faces in the way and joins in a patch, so
removing the hill, or clearing its Terrain, brings the ground back as it was.
"""

import zlib
from typing import Any

import numpy as np

from ....core.site.hill.earthworks import GroundFunction
from ....core.site.hill.frames import out_of_frame
from ....core.site.hill.pieces import xyz
from ...scene import records
from ...terrain.terrains import CUT
from . import clearings, hills, lands, patches, works


def natural_ground(context: Any, hill: Any) -> GroundFunction | None:
    """The hill's terrain as it would be without it, in the hill's frame. It is NaN beyond the terrain."""
    terrain = hill.ridgelift_hill.terrain
    if terrain not in works.by_terrain(context.scene):
        return None
    (site,) = works.sites_of(context.scene, [hill])
    natural = lands.of(context.scene, terrain, site.bounds(), site.cell).natural
    origin, heading = hills.stance(hill, context.scene)

    def ground(x: Any, y: Any) -> Any:
        places = out_of_frame(xyz(x, y, 0), origin, heading)
        return natural(places[..., 0], places[..., 1]) - origin[2]

    return ground


def _state_of(terrain: Any, standing: list[Any]) -> str:
    stances = [
        (
            np.array(each.matrix_world).tolist(),
            records.read(each).get("built") and records.read(each)["built"].to_dict(),
            hills.keeps_scanned(each),
        )
        if records.is_a(each, "hill")
        else lands.key_of(each)
        for each in standing
    ]
    is_whole = CUT in terrain.data.attributes and any(map(lands.is_cut, terrain.modifiers))
    return f"{lands.key_of(terrain)} {is_whole} {zlib.crc32(repr(stances).encode())}"


def is_stale(scene: Any) -> bool:
    wanted = {terrain: _state_of(terrain, standing) for terrain, standing in works.by_terrain(scene).items()}
    return wanted != {patch.parent: records.read(patch)["state"] for patch in patches.in_scene(scene)}


def regrade(context: Any, anew: Any = None) -> None:
    """`anew` is a terrain whose colours have changed, which its patch has to follow."""
    scene, wanted = context.scene, works.by_terrain(context.scene)
    made = {patch.parent: patch for patch in patches.in_scene(scene)}
    for terrain in made.keys() - wanted.keys():
        patches.restore(terrain, made[terrain])
    for terrain, standing in wanted.items():
        patch = made.get(terrain)
        if not patch or terrain == anew or records.read(patch)["state"] != _state_of(terrain, standing):
            sites = works.sites_of(scene, standing)
            for site in sites:  # Any error comes before any change.
                lands.of(scene, terrain, site.bounds(), site.cell)
            patch = patch or patches.add(terrain)
            if not any(map(lands.is_cut, terrain.modifiers)):
                patches.add_modifier(terrain, patch)
            patches.cut(scene, terrain, patch, sites)
            records.read(patch)["state"] = _state_of(terrain, standing)
    clearings.update(scene)
