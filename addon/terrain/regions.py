"""Important regions: empties that the user moves and scales over a scan."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.terrain.regions import Region
from ..pointcloud import scans
from ..scene import attributes, coordinates, objects, records


def add_region(context: bpy.types.Context, over: Sequence[Any]) -> bpy.types.Object:
    """Mark a region of these scans: at the 3D cursor if the user has placed it, else in the middle."""
    places = objects.world_sample(over[0], attributes.read(over[0].data, "position"))
    middle, cursor = np.median(places, axis=0), context.scene.cursor.location
    radius = max(float(np.median(np.abs(places - middle)[:, :2])) / 2, 1e-3)
    marker = objects.add(context, "Important Region", None)
    records.write(marker, "region", scans=scans.as_record(over))
    marker.empty_display_type, marker.show_in_front, marker.show_name = "SPHERE", True, True
    marker.location, marker.scale = cursor if cursor.length else middle.tolist(), (radius, radius, radius)
    return marker


def add_surveyed(context: bpy.types.Context, over: Sequence[Any], region: Region) -> None:
    """Mark a region that is given in survey coordinates."""
    marker, scale = add_region(context, over), coordinates.units_per_metre(context.scene)
    offset = coordinates.offset_of(context.scene, (*region.centre, 0.0))
    marker.location.x, marker.location.y = scale * offset[:2]
    marker.scale = (scale * np.array([*region.radii, min(region.radii)])).tolist()


def regions_in(context: bpy.types.Context, from_world: Matrix) -> list[Region]:
    """Every visible region, seen from above. One that is drawn as a cube is a rectangle."""
    markers: list[Any] = [
        each for each in context.view_layer.objects if records.is_a(each, "region") and each.visible_get()
    ]
    regions = []
    for marker in markers:
        place, turn, scale = (from_world @ marker.matrix_world).decompose()
        radii = abs(scale.x) * marker.empty_display_size, abs(scale.y) * marker.empty_display_size
        rectangular = marker.empty_display_type == "CUBE"
        regions.append(
            Region((place.x, place.y), radii, turn.to_euler().z, rectangular, marker.ridgelift.detail)
        )
    return regions
