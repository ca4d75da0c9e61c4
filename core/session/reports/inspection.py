"""Holding a recording against a scene as it is now."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...geometry.vectors import load_row, subtract
from ...physics.collision.collider import StaticCollider
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime import progress
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ...sports.flight.arena import Arena
from ...sports.flight.ground import heights_over
from ...sports.flight.settings import Rules
from ...sports.flight.simulation import FlightSimulation
from ...sports.flight.state import BODY_RADIUS, RATE, UNTOUCHED
from ..recording import flight_file
from ..recording.flight_file import Recording
from . import findings
from .report import Chart, Inspection, NewContact

_ALLOWANCE = 0.02  # metres, so that what the flight slid along is not counted against it
_MAP_NODES, _LEAST_MAP = 640, 120.0


def inspect_flight(
    path: Path, shapes: Sequence[StaticCollider], with_chart: bool
) -> tuple[Inspection, list[str]]:
    flight = flight_file.read(path)
    with progress.stage("Building colliders", 0, 0.6):
        world = SceneBvh.of(shapes)
    with progress.stage("Following the route", 0.6, 1):
        contacts = new_contacts(flight, world, [shape.name for shape in shapes])
        chart = _chart(flight, world) if with_chart else None
    notes = ["the scene was edited during this flight"] if flight.noted("scene") else []
    return Inspection(contacts, chart), notes


def new_contacts(flight: Recording, world: SceneBvh, names: Sequence[str]) -> list[NewContact]:
    """The recorded path never enters what it flew in, so whatever it now runs into is new."""
    places = np.vstack([flight.start.place, flight.body["place"]])
    hits = np.empty(len(flight.body), np.int64)
    _sweep_path(world, places, hits)
    hits[[each for each in findings.fresh_starts(flight) if each < len(hits)]] = MISSED
    if flight.rules.mode == "SKI_JUMP":  # A jumper passes through things, and only notes them.
        hits[flight.body["touched"] != UNTOUCHED] = MISSED
    steps = np.flatnonzero(hits != MISSED)
    is_first = (np.diff(steps, prepend=-2 * RATE) > RATE) | (np.diff(hits[steps], prepend=MISSED) != 0)
    return [NewContact(int(step) + 1, names[hits[step]]) for step in steps[is_first]]


@kernel
def _sweep_path(world: SceneBvh, places: Floats, hits: Integers) -> None:
    for i in range(len(hits)):
        travel = subtract(load_row(places, i + 1), load_row(places, i))
        hits[i] = sweep_sphere(world, load_row(places, i), travel, BODY_RADIUS - _ALLOWANCE)[2]


def _chart(flight: Recording, world: SceneBvh) -> Chart:
    low, high = flight.body["place"].min(axis=0), flight.body["place"].max(axis=0)
    width = 1.25 * max(high[0] - low[0], 1.5 * (high[1] - low[1]), _LEAST_MAP)
    half = np.array([width / 2, width / 3, 0])
    grid, heights = heights_over(world, (low + high) / 2 - half, (low + high) / 2 + half, _MAP_NODES)
    return Chart(grid.corner, grid.cell_size, heights)


def fly_again(flight: Recording, arena: Arena) -> Floats:
    """The path that the recorded inputs give in this arena."""
    again, path = FlightSimulation(arena, flight.rules, flight.start), np.empty((len(flight.inputs), 3))
    notes = [note for note in reversed(flight.notes) if note.kind in ("rules", "restart")]
    for step in range(len(path)):
        while notes and notes[-1].step <= step:
            if (note := notes.pop()).kind == "rules":
                again.change(again.arena, Rules.stored(note.details))
            else:
                again.restart()
        again.step(flight.inputs[step : step + 1])
        path[step] = again.bodies[0]["place"]
    return path
