"""Choosing the terrain, the height and the heading for a new ski hill.

Points are in the world, in metres. A hill's origin is the edge of its take-off table. Its heading is the
direction of downhill, in radians anticlockwise from +X. Its profile gives its own Z at each X downhill.
"""

from typing import Any

import numpy as np
from mathutils import Vector

from ....core.runtime.arrays import Floats
from ....core.site.hill import earthworks
from ....core.site.hill.earthworks import Placement
from ....core.site.hill.frames import out_of_frame
from ....core.site.hill.profile import Profile
from ....core.site.modelling.pieces import xyz
from ...scene import coordinates, objects, records
from .. import derived, members, natural

_MIN_TERRAIN_SIZE = 150
# A point may be over the hole that another hill has made, so the terrain is looked for beside it too.
_PROBE_OFFSETS = [(0, 0, 0), (30, 30, 0), (-30, -30, 0)]
_BEYOND_OUTRUN = 5


def terrain_under(context: Any, point: Any) -> Any:
    """Return the terrain above or below this point, or None. The active mesh comes first if it is large."""
    active = context.view_layer.objects.active
    min_size = _MIN_TERRAIN_SIZE * coordinates.units_per_metre(context.scene)
    is_large = active and active.type == "MESH" and min(active.dimensions.xy) > min_size
    is_built = records.is_a(active, "hill", *derived.KINDS)
    candidates = [active] if is_large and not is_built else []
    candidates += filter(_is_terrain, context.view_layer.objects)
    candidates += members.sites_in(context.scene)
    probes = np.add(point, _PROBE_OFFSETS)
    visible = set(objects.visible_in(context))
    for terrain in candidates:
        is_usable = terrain in visible and terrain.data.polygons and not terrain.library
        if is_usable and np.isfinite(_heights(context, terrain, probes)).any():
            return terrain
    return None


def _is_terrain(target: Any) -> bool:
    """Return whether Ridgelift generated this object as mountains, or built it from a scan."""
    is_generated = target.type == "MESH" and records.is_a(target.data, "landscape")
    return is_generated or records.is_a(target, "terrain")


def _heights(context: Any, terrain: Any, points: Any) -> Floats:
    """Return the evaluated terrain's height at the X and Y of each (n, 3) point, or NaN where it has none."""
    units = coordinates.units_per_metre(context.scene)
    to_terrain = terrain.matrix_world.inverted_safe()
    evaluated = terrain.evaluated_get(context.evaluated_depsgraph_get())
    down = to_terrain.to_3x3() @ Vector((0, 0, -1))
    top = max((terrain.matrix_world @ Vector(corner)).z for corner in terrain.bound_box) + 1
    heights = []
    for x, y, _ in points:
        is_hit, location, *_ = evaluated.ray_cast(to_terrain @ Vector((x * units, y * units, top)), down)
        heights.append((terrain.matrix_world @ location).z / units if is_hit else np.nan)
    return np.array(heights)


def best_placement(context: Any, terrain: Any, profile: Profile, point: Any, headings: Any) -> Placement:
    """Return the origin and the heading that move the least earth. The origin has the point's X and Y."""

    def ground(x: Any, y: Any) -> Floats:
        return _heights(context, terrain, xyz(x, y, 0).reshape(-1, 3)).reshape(x.shape)

    with natural.without_earthworks(terrain):
        best = earthworks.best_placement(profile, ground, point, headings)
    return best or Placement(tuple(point), headings[0])


def overhangs(context: Any, terrain: Any, profile: Profile, origin: Any, heading: float) -> bool:
    """Return whether either end of the hill lies beyond the terrain's edge."""
    # The terrain has a hole under the outrun itself.
    ends = xyz(np.array([profile.inrun[-1, 0], profile.x[-1] + _BEYOND_OUTRUN]), 0, 0)
    return bool(np.isnan(_heights(context, terrain, out_of_frame(ends, origin, heading))).any())
