"""Baked jumpers and hawks that stand where the player will be, and so are hidden during a flight.

Such a figure is a stand-in. The plan says where the player starts, and has any replay, or the course of a ski
jump: the hill, with its position in the world.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from ...core.runtime.arrays import Floats
from ...core.sports.ski_jump.course import Course
from ..physics.skeleton import rigs
from ..scene import coordinates
from .plan import Plan

_LARGEST_FIGURE = 5.0  # metres
# The distance from the route, in metres along X, Y and Z, within which a figure is in the way.
_FLIGHT_CLEARANCE = 0.5, 0.5, 0.5
_JUMP_CLEARANCE = 1.0, 1.0, 12.0  # A baked jumper may be high above the landing slope.


def find_stand_ins(context: Any, plan: Plan) -> set[int]:
    """Return the session_uids of the animated figures on the player's route, with their meshes.

    They are found by their position, so a renamed or appended bake counts too.
    """
    route = _route(plan)
    clearance = _JUMP_CLEARANCE if plan.course else _FLIGHT_CLEARANCE
    uids: set[int] = set()
    for figure, meshes in _animated_figures(context).items():
        if not _can_stand_in(figure, meshes, plan):
            continue
        low, high = _bounds(context, meshes)
        is_near = ((route > low - clearance) & (route < high + clearance)).all(axis=1)
        if is_near.any() and (high - low).max() < _LARGEST_FIGURE:
            uids.update(part.session_uid for part in (figure, *meshes) if part.visible_get())
    return uids


def _animated_figures(context: Any) -> dict[Any, list[Any]]:
    """Return the visible meshes of each armature or lone mesh that plays an action."""
    figures = defaultdict(list)
    for mesh in context.view_layer.objects:
        if mesh.type == "MESH" and mesh.visible_get():
            figure = rigs.deformer_of(mesh) or mesh
            if figure.animation_data and figure.animation_data.action:
                figures[figure].append(mesh)
    return figures


def _can_stand_in(figure: Any, meshes: list[Any], plan: Plan) -> bool:
    """Return whether an animated figure is of a kind that could be a baked hawk or jumper."""
    is_rigged = figure.type == "ARMATURE"
    is_intangible = all(mesh.ridgelift.collides == "NEVER" for mesh in meshes)
    if plan.course:  # The user's own character may be the jumper, and its skis are separate objects.
        return is_rigged or is_intangible
    return is_rigged and is_intangible  # A bird must see whatever it can hit.


def _bounds(context: Any, meshes: list[Any]) -> tuple[Floats, Floats]:
    """Return the lowest and highest corners of a box round the posed meshes, in metres."""
    graph = context.evaluated_depsgraph_get()
    corners = []
    for mesh in meshes:
        posed = mesh.evaluated_get(graph)
        matrix = coordinates.in_metres(context.scene, posed.matrix_world)
        corners.extend(np.array(posed.bound_box) @ matrix[:3, :3].T + matrix[:3, 3])
    return np.min(corners, axis=0), np.max(corners, axis=0)


def _route(plan: Plan) -> Floats:
    """Return as much of the player's path as is known beforehand, as (n, 3) world positions in metres."""
    if plan.course:
        return _centre_line(plan.course)
    return plan.replay.body["place"] if plan.replay else np.array([plan.start.place])


def _centre_line(course: Course) -> Floats:
    """Return world positions down the middle of the in-run and the landing slope."""
    profile = course.profile
    along, height = np.vstack([profile.inrun, np.column_stack([profile.x, profile.z])]).T
    offsets = np.column_stack([along * np.cos(course.heading), along * np.sin(course.heading), height])
    return offsets + course.origin
