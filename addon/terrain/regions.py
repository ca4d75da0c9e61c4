"""Important regions: empties that the user moves and scales over a scan, to get more faces under them.

A marker is such an empty, and is recognised by its record, Ridgelift's custom property, of the kind "region".
Survey coordinates are map positions in metres.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.terrain.regions import Region
from ..pointcloud import scans
from ..scene import coordinates, objects, records

_MIN_RADIUS = 1e-3


def add_region(context: bpy.types.Context, over: Sequence[Any]) -> bpy.types.Object:
    """Return a new marker for these scans, at the 3D cursor if that was moved, or else on the first scan."""
    positions = objects.vertex_sample(over[0])
    centre = np.median(positions, axis=0)
    radius = max(float(np.median(np.abs(positions - centre)[:, :2])) / 2, _MIN_RADIUS)
    cursor = context.scene.cursor.location
    marker = objects.add(context, "Important Region", None)
    records.write(marker, "region", scans=scans.references_to(over))
    marker.empty_display_type = "SPHERE"
    marker.show_in_front = marker.show_name = True
    marker.location = cursor if cursor.length else centre.tolist()
    marker.scale = radius, radius, radius
    return marker


def add_surveyed(context: bpy.types.Context, over: Sequence[Any], region: Region) -> None:
    """Add a marker for these scans, with the centre and radii of a region in survey coordinates."""
    marker = add_region(context, over)
    units_per_metre = coordinates.units_per_metre(context.scene)
    offset = coordinates.offset_of(context.scene, (*region.centre, 0.0))
    marker.location.x, marker.location.y = units_per_metre * offset[:2]
    marker.scale = (units_per_metre * np.array([*region.radii, min(region.radii)])).tolist()


def regions_in(context: bpy.types.Context, from_world: Matrix) -> list[Region]:
    """Return each visible marker's outline from above, in the coordinates that `from_world` leads to.

    A marker that is drawn as a cube is a rectangle, and any other is an ellipse.
    """
    markers: list[Any] = [
        target
        for target in context.view_layer.objects
        if records.is_a(target, "region") and target.visible_get()
    ]
    regions = []
    for marker in markers:
        position, rotation, scale = (from_world @ marker.matrix_world).decompose()
        radii = abs(scale.x) * marker.empty_display_size, abs(scale.y) * marker.empty_display_size
        heading = rotation.to_euler().z
        is_rectangle = marker.empty_display_type == "CUBE"
        regions.append(
            Region((position.x, position.y), radii, heading, is_rectangle, marker.ridgelift.detail)
        )
    return regions
