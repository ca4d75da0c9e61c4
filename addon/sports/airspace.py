"""The objects that a user places for a flight: thermals, race gates, and the camera that it starts from.

A thermal is an empty at the foot of a column of rising air. A gate is a circle empty to fly through, along
its Y axis. A heading is in radians anticlockwise from +Y. Arrays are in metres, and vectors in the scene's
units. A record is a custom property that says what kind of thing an object is, and `object.ridgelift` holds
its settings. Allen's thermal widens with height, and Gedeon's is an even column.
"""

import re
from math import atan2
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...core.runtime.arrays import Floats
from ...core.sports.flight.settings import ThermalSettings
from ...core.sports.flight.state import Start
from ..scene import coordinates, objects, records

_THERMAL_COLUMNS, _GATE_COLUMNS = 6, 7
_UNCHANGED_TOLERANCE = 1e-3
_NEARLY_VERTICAL = 0.99  # the Z of a unit vector
# Metres
_THERMAL_ARROW_LENGTH = 80
_GATE_RADIUS = 6.0
_GATE_SPACING = 70.0
_GATE_CLEARANCE = 15.0  # above the ground
_GATE_LIFTS = range(0, 150, 5)  # that are tried, to clear an obstacle
_GLIDE_GRADIENT = 0.06  # from one gate down to the next
# Continuing a ray through an object that does not collide
_RAY_RESTART = 1e-3  # of its length
_MIN_RAY_LENGTH = 0.1


def _visible(context: Any, kind: str) -> list[Any]:
    """Return the visible objects that have a record of this kind."""
    return [
        target for target in context.view_layer.objects if records.is_a(target, kind) and target.visible_get()
    ]


def thermals(context: Any) -> Floats:
    """Return a row for each visible thermal: its foot's X, Y and Z, its strength, its top and its radius.

    The radius is 0 for Allen's profile, which works out its own.
    """
    rows = []
    for thermal in _visible(context, "thermal"):
        settings = ThermalSettings.taken_from(thermal.ridgelift)
        foot = thermal.matrix_world.translation / coordinates.units_per_metre(context.scene)
        radius = settings.radius if settings.profile == "GEDEON" else 0.0
        rows.append((*foot, settings.strength, settings.top, radius))
    return np.reshape(rows, (-1, _THERMAL_COLUMNS))


def add_thermal(context: Any, location: Any) -> bpy.types.Object:
    """Return a new thermal with its foot at this location."""
    thermal = objects.add(context, "Thermal", data=None)
    records.write(thermal, "thermal")
    thermal.location = location
    thermal.empty_display_type = "SINGLE_ARROW"
    thermal.empty_display_size = _THERMAL_ARROW_LENGTH * coordinates.units_per_metre(context.scene)
    return thermal


def scatter(context: Any, feet: Floats) -> list[bpy.types.Object]:
    """Return new thermals at these (n, 3) feet. They replace earlier scattered ones that are unchanged."""
    for thermal in _visible(context, "thermal"):
        if _is_as_scattered(thermal) and not thermal.library and not thermal.children:
            bpy.data.objects.remove(thermal)
    added = [add_thermal(context, foot * coordinates.units_per_metre(context.scene)) for foot in feet]
    for thermal in added:
        records.write(thermal, "thermal", scattered=_snapshot(thermal))
    return added


def _snapshot(thermal: Any) -> list[float]:
    """Return the thermal's location and settings as numbers, to tell later whether they have changed."""
    settings = thermal.ridgelift
    is_column = settings.profile == "GEDEON"
    return [*thermal.location, settings.strength, settings.top, settings.radius, float(is_column)]


def _is_as_scattered(thermal: Any) -> bool:
    """Return whether `scatter` made this thermal, and the user has not renamed, moved or changed it."""
    snapshot = records.read(thermal).get("scattered")
    if not snapshot or thermal.name.split(".")[0] != "Thermal":
        return False
    return np.allclose(snapshot, _snapshot(thermal), atol=_UNCHANGED_TOLERANCE)


def gate_objects(context: Any) -> list[Any]:
    """Return the visible gates in the natural order of their names, where "Gate 9" comes before "Gate 10"."""

    def natural_key(gate: Any) -> list[Any]:
        parts = re.split(r"(\d+)", gate.name.lower())  # text and digits in turn
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(_visible(context, "gate"), key=natural_key)


def gates(context: Any) -> Floats:
    """Return a row for each visible gate, in order: its centre, its unit normal and its radius."""
    metres_per_unit = 1 / coordinates.units_per_metre(context.scene)
    rows = []
    for gate in gate_objects(context):
        location, rotation, scale = gate.matrix_world.decompose()
        normal = np.array(rotation @ Vector((0, 1, 0)))
        radius = gate.empty_display_size * max(abs(scale.x), abs(scale.z)) * metres_per_unit
        if radius > 0:
            rows.append([*np.multiply(location, metres_per_unit), *normal, radius])
    return np.reshape(rows, (-1, _GATE_COLUMNS))


def add_gate(context: Any) -> bpy.types.Object:
    """Return a new gate, a short glide beyond the last one or beyond the flight's start."""
    earlier = gate_objects(context)
    units = coordinates.units_per_metre(context.scene)
    if earlier:
        previous = earlier[-1].matrix_world.translation
        heading = _heading(earlier[-1].matrix_world.col[1])
    else:
        start = start_of(context)
        previous = Vector(start.place) * units
        heading = start.heading
    location = _next_gate_location(context, previous, heading)
    numbers = [int(digits[0]) for gate in earlier if (digits := re.search(r"\d+", gate.name))]
    gate = objects.add(context, f"Gate {max(numbers, default=0) + 1}", data=None)
    records.write(gate, "gate")
    gate.location = location
    gate.rotation_euler.z = heading
    gate.show_name = True
    gate.empty_display_type = "CIRCLE"
    gate.empty_display_size = _GATE_RADIUS * units
    return gate


def _next_gate_location(context: Any, previous: Any, heading: float) -> Any:
    """Return the end of a glide from `previous`, raised to be in sight of it and clear of the ground."""
    units = coordinates.units_per_metre(context.scene)
    glide = Matrix.Rotation(heading, 3, "Z") @ Vector((0, 1, -_GLIDE_GRADIENT))
    location = previous + glide * _GATE_SPACING * units
    for lift in _GATE_LIFTS:  # If no height is in sight, as in a cave, the gate is not raised.
        raised = location + Vector((0, 0, lift * units))
        if not _first_hit(context, previous, raised):
            location = raised
            break
    if ground := _first_hit(context, location, location - Vector((0, 0, _GATE_CLEARANCE * units))):
        location.z = ground.z + _GATE_CLEARANCE * units
    return location


def _first_hit(context: Any, start: Any, end: Any) -> Any:
    """Return the first point between these two at which a flyer would hit an object, or None."""
    ray = end - start
    is_hit, location, _, _, target, _ = context.scene.ray_cast(
        context.evaluated_depsgraph_get(), start, ray.normalized(), distance=ray.length
    )
    # A flyer passes through this object, so the ray goes on beyond it.
    if is_hit and target.ridgelift.collides == "NEVER":
        return (
            _first_hit(context, location + _RAY_RESTART * ray, end) if ray.length > _MIN_RAY_LENGTH else None
        )
    return location if is_hit else None


def _heading(direction: Any) -> float:
    """Return the heading of a direction's horizontal part."""
    return atan2(-direction[0], direction[1])


def start_of(context: Any, view: Any = None) -> Start:
    """Return where a flight starts: the scene's camera, or else the viewport's eye or the 3D cursor.

    The result is a position in metres and a heading. `view` is a `RegionView3D`, by default the context's.
    """
    view = view or getattr(context.space_data, "region_3d", None)
    if camera := context.scene.camera:
        matrix = camera.evaluated_get(context.evaluated_depsgraph_get()).matrix_world
    elif view:
        matrix = view.view_matrix.inverted()
    else:
        matrix = Matrix.Translation(context.scene.cursor.location)
    forward = -matrix.col[2].xyz.normalized()
    if abs(forward.z) >= _NEARLY_VERTICAL:  # Looking straight down, ahead is the top of the picture.
        forward = matrix.col[1].xyz.normalized() * -forward.z
    x, y, z = matrix.translation / coordinates.units_per_metre(context.scene)
    return Start((x, y, z), _heading(forward))
