"""Checking a recorded flight against a scene as it is now, to find objects that have come into its path.

`shapes` are the scene's solid meshes. A recording has a row of `body` for each step, whose `place` is the
flyer's world position in metres, and notes, which are events such as a restart. An arena is a scene's
colliders, air and gates.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...geometry.vectors import load_row, subtract
from ...physics.collision.animated_bvh import AnimatedBvh
from ...physics.collision.animation import SceneAnimation
from ...physics.collision.collider import StaticCollider
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime import progress
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ...sports.flight.arena import Arena
from ...sports.flight.ground import sample_heights
from ...sports.flight.moving_contact import MovingScenery, Ride
from ...sports.flight.settings import Rules
from ...sports.flight.simulation import FlightSimulation
from ...sports.flight.state import BODY_RADIUS, RATE, UNTOUCHED, Status
from ..recording import flight_file
from ..recording.flight_file import Recording
from . import findings
from .relief_map import ReliefMap
from .report import Inspection, NewContact

_TOLERANCE = 0.02  # m, so that a surface that the flight slid along is not a new contact
_MAP_NODES = 640  # across its width
_MAP_ASPECT = 1.5  # its width over its height
_MAP_MARGIN = 1.25  # its size over the route's
_MIN_ROUTE_WIDTH = 120.0  # m


def inspect_flight(
    path: Path, shapes: Sequence[StaticCollider], with_map: bool, animation: SceneAnimation | None = None
) -> tuple[Inspection, list[str]]:
    """Return a recorded flight's new contacts with the shapes, and any warnings for the user.

    `with_map` also makes the relief map that a report needs. `animation` has the colliders that move.
    """
    flight = flight_file.read(path)
    with progress.stage("Building colliders", 0, 0.6):
        colliders = SceneBvh.of(shapes)
        animated = AnimatedBvh.of(animation, first_shape=len(shapes))
    with progress.stage("Following the route", 0.6, 1):
        names = [shape.name for shape in shapes] + (animation.names if animation else [])
        contacts = new_contacts(flight, colliders, animated, names)
        relief_map = _map_round_route(flight, colliders) if with_map else None
    warnings = ["the scene was edited during this flight"] if flight.noted("scene") else []
    return Inspection(contacts, relief_map), warnings


def new_contacts(
    flight: Recording, colliders: SceneBvh, animated: AnimatedBvh, names: Sequence[str]
) -> list[NewContact]:
    """Return the moments at which the recorded path runs into a collider. `names` are the colliders'.

    The path never entered the scene that it was flown in, so any such hit is new. Hits on one collider that
    are up to a second apart count once.
    """
    positions = np.vstack([flight.start.place, flight.body["place"]])
    hits = np.empty(len(flight.body), np.int64)
    _sweep_path(colliders, positions, hits)
    if len(animated.movers):
        scenery = MovingScenery(animated, np.zeros(0, Ride.dtype))
        # What moves may go on into a flyer that it has knocked down, or has pressed against a wall.
        is_free = (flight.body["status"] != Status.CRASHED) & (flight.body["touched"] == UNTOUCHED)
        for row in np.flatnonzero(is_free & (hits == MISSED)).tolist():
            hits[row] = scenery.hit_between(
                positions[row], positions[row + 1], BODY_RADIUS - _TOLERANCE, row + 1
            )
    hits[[row for row in findings.teleport_rows(flight) if row < len(hits)]] = MISSED
    # A jumper passes through objects, so those that it noted are not new.
    if flight.rules.mode == "SKI_JUMP":
        hits[flight.body["touched"] != UNTOUCHED] = MISSED
    rows = np.flatnonzero(hits != MISSED)
    is_after_gap = np.diff(rows, prepend=-2 * RATE) > RATE
    is_other_collider = np.diff(hits[rows], prepend=MISSED) != 0
    return [NewContact(int(row) + 1, names[hits[row]]) for row in rows[is_after_gap | is_other_collider]]


@kernel
def _sweep_path(colliders: SceneBvh, positions: Floats, hits: Integers) -> None:
    """Write the index of the collider that the flyer's sphere hits on each segment of a path, or MISSED."""
    for i in range(len(hits)):
        displacement = subtract(load_row(positions, i + 1), load_row(positions, i))
        _, _, hit = sweep_sphere(colliders, load_row(positions, i), displacement, BODY_RADIUS - _TOLERANCE)
        hits[i] = hit


def _map_round_route(flight: Recording, colliders: SceneBvh) -> ReliefMap:
    """Return the scene's heights over a rectangle that holds the whole route."""
    low, high = flight.body["place"].min(axis=0), flight.body["place"].max(axis=0)
    centre = (low + high) / 2
    width = _MAP_MARGIN * max(high[0] - low[0], _MAP_ASPECT * (high[1] - low[1]), _MIN_ROUTE_WIDTH)
    half_size = np.array([width / 2, width / (2 * _MAP_ASPECT), 0])
    grid, heights = sample_heights(colliders, centre - half_size, centre + half_size, _MAP_NODES)
    return ReliefMap(grid.corner, grid.cell_size, heights)


def resimulate(flight: Recording, arena: Arena) -> Floats:
    """Return the player's position after each step, when the recorded inputs are flown in this arena."""
    simulation = FlightSimulation(arena, flight.rules, flight.start)
    positions = np.empty((len(flight.inputs), 3))
    pending = [note for note in reversed(flight.notes) if note.kind in ("rules", "restart")]
    for step in range(len(positions)):
        while pending and pending[-1].step <= step:
            note = pending.pop()
            if note.kind == "rules":
                simulation.change(simulation.arena, Rules.stored(note.details))
            else:
                simulation.restart()
        simulation.step(flight.inputs[step : step + 1])
        positions[step] = simulation.bodies[0]["place"]
    return positions
