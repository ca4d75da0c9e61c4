"""What a modeler places for a flight: thermals, gates, and the camera that it starts from."""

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

_GATE_RADIUS, _GATE_SPACING, _GATE_HEIGHT, _GLIDE = 6.0, 70.0, 15.0, 0.06


def _visible(context: Any, kind: str) -> list[Any]:
    return [each for each in context.view_layer.objects if records.is_a(each, kind) and each.visible_get()]


def thermals(context: Any) -> Floats:
    """Rows as `Air` takes them."""
    rows = []
    for each in _visible(context, "thermal"):
        chosen = ThermalSettings.taken_from(each.ridgelift)
        foot = each.matrix_world.translation / coordinates.units_per_metre(context.scene)
        rows.append((*foot, chosen.strength, chosen.top, chosen.radius * (chosen.profile == "GEDEON")))
    return np.reshape(rows, (-1, 6))


def add_thermal(context: Any, place: Any) -> bpy.types.Object:
    thermal = objects.add(context, "Thermal", None)
    records.write(thermal, "thermal")
    thermal.location, thermal.empty_display_type = place, "SINGLE_ARROW"
    thermal.empty_display_size = 80 * coordinates.units_per_metre(context.scene)
    return thermal


def scatter(context: Any, feet: Floats) -> list[bpy.types.Object]:
    """In place of the last scattering's thermals, bar those that have been moved or changed since."""
    for each in _visible(context, "thermal"):
        placed = records.read(each).get("scattered")
        untouched = (
            placed and each.name.split(".")[0] == "Thermal" and np.allclose(placed, _numbers(each), atol=1e-3)
        )
        if untouched and not each.library and not each.children:
            bpy.data.objects.remove(each)
    added = [add_thermal(context, foot * coordinates.units_per_metre(context.scene)) for foot in feet]
    for each in added:
        records.write(each, "thermal", scattered=_numbers(each))
    return added


def _numbers(thermal: Any) -> list[float]:
    chosen = thermal.ridgelift
    return [*thermal.location, chosen.strength, chosen.top, chosen.radius, float(chosen.profile == "GEDEON")]


def gate_objects(context: Any) -> list[Any]:
    """In the order of their names, where 9 comes before 10."""

    def order(gate: Any) -> list[Any]:
        return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d+)", gate.name.lower()))]

    return sorted(_visible(context, "gate"), key=order)


def gates(context: Any) -> Floats:
    """Rows as `Arena` takes them. A circle empty lies across its Y axis."""
    rows, metres = [], 1 / coordinates.units_per_metre(context.scene)
    for gate in gate_objects(context):
        place, turn, scale = gate.matrix_world.decompose()
        radius = gate.empty_display_size * max(abs(scale.x), abs(scale.z)) * metres
        if radius > 0:
            rows.append([*np.multiply(place, metres), *np.array(turn @ Vector((0, 1, 0))), radius])
    return np.reshape(rows, (-1, 7))


def add_gate(context: Any) -> bpy.types.Object:
    """A glide ahead of the last gate, or of the start, and clear of the ground."""
    earlier, units = gate_objects(context), coordinates.units_per_metre(context.scene)
    if earlier:
        place, heading = earlier[-1].matrix_world.translation, _heading(earlier[-1].matrix_world.col[1])
    else:
        start = start_of(context)
        place, heading = Vector(start.place) * units, start.heading
    before, place = (
        place,
        place + Matrix.Rotation(heading, 3, "Z") @ Vector((0, 1, -_GLIDE)) * _GATE_SPACING * units,
    )
    # Over what is in the way, unless nothing within reach is clear, as in a cave.
    raised = (place + Vector((0, 0, metres * units)) for metres in range(0, 150, 5))
    place = next((each for each in raised if not _first_solid(context, before, each)), place)
    if ground := _first_solid(context, place, place - Vector((0, 0, _GATE_HEIGHT * units))):
        place.z = ground.z + _GATE_HEIGHT * units
    numbers = [int(number) for each in earlier for number in re.findall(r"\d+", each.name)[:1]]
    gate = objects.add(context, f"Gate {max(numbers, default=0) + 1}", None)
    records.write(gate, "gate")
    gate.location, gate.rotation_euler.z, gate.show_name = place, heading, True
    gate.empty_display_type, gate.empty_display_size = "CIRCLE", _GATE_RADIUS * units
    return gate


def _first_solid(context: Any, start: Any, end: Any) -> Any:
    way = end - start
    found, place, _, _, target, _ = context.scene.ray_cast(
        context.evaluated_depsgraph_get(), start, way.normalized(), distance=way.length
    )
    if found and target.ridgelift.collides == "NEVER":
        return _first_solid(context, place + 1e-3 * way, end) if way.length > 0.1 else None
    return place if found else None


def _heading(direction: Any) -> float:
    return atan2(-direction[0], direction[1])


def start_of(context: Any, view: Any = None) -> Start:
    """At the scene's camera, or without one at the viewport's eye."""
    view = view or getattr(context.space_data, "region_3d", None)
    camera = context.scene.camera
    if camera:
        matrix = camera.evaluated_get(context.evaluated_depsgraph_get()).matrix_world
    else:
        matrix = view.view_matrix.inverted() if view else Matrix.Translation(context.scene.cursor.location)
    looking, upwards = -matrix.col[2].xyz.normalized(), matrix.col[1].xyz.normalized()
    ahead = looking if abs(looking.z) < 0.99 else upwards * -looking.z
    x, y, z = matrix.translation / coordinates.units_per_metre(context.scene)
    return Start((x, y, z), _heading(ahead))
