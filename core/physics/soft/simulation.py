"""Jellies in a scene, a frame at a time. A bake and a live session step the same way."""

from collections.abc import Sequence
from math import ceil
from typing import NoReturn

import numpy as np

from ...geometry.transforms import Z, norm, normalized
from ...runtime import progress
from ...runtime.arrays import Floats, Records
from ...runtime.errors import RidgeliftError, about
from ..collision.broadphase import MAX_NEARBY, SceneColliders
from ..collision.collider import MovingCollider, StaticCollider
from ..rigid.actor import Environment
from . import collide_bodies, collide_scene, locating, sleeping, stepping, water
from .body import SoftBody, Water
from .discretization import Discretization
from .hands import Hand, Hands, with_hands
from .packing import together
from .rest_shape import Moulds
from .shape_matching import shape_matching
from .state import CONTACT, PIN

_SEARCHES = 90  # for contacts, a second, at least
_STRIDE = 0.8  # cells that a node may go between two
_CRUSHED, _UNFOLDING = 0.55, 0.15  # of a cell's volume, and swings between two searches
_HAND_WAKE = 0.2  # metres


class SoftSimulation:
    def __init__(
        self, jellies: Sequence[SoftBody], stage: Environment, waters: Sequence[Water] = (), rate: float = 0
    ) -> None:
        """`rate` is the steps a second, if not what the stiffest body needs."""
        moulds, made = Moulds(), []
        for number, jelly in enumerate(jellies):
            with about(jelly.name):
                made.append(moulds.of(jelly))
            progress.advance(number / len(jellies))
        largest = max(each.lattice.length for each in jellies)
        self.discretizations = [
            Discretization(jelly, mould, largest) for jelly, mould in zip(jellies, made, strict=True)
        ]
        self.frame, self._stage, self._waters = 0, stage, waters
        gravity = np.array(stage.gravity, float)
        self.jellies, self._pins = together(self.discretizations, stage.fps, gravity)
        self._steps = ceil(
            (rate or 1 / min(each.matter.step for each in self.discretizations)) / stage.fps - 1e-6
        )
        self._cell, self._weight = self.jellies.bodies["cell"].min(), norm(gravity)

        walls = [water.walls_of(each) for each in waters if each.settings[0].walls != "NONE"]
        shapes = [*stage.static_colliders, *(each for each in walls if isinstance(each, StaticCollider))]
        movers = [*stage.moving_colliders, *(each for each in walls if isinstance(each, MovingCollider))]
        self._surroundings = around = SceneColliders.of(shapes, movers)
        self._stirrers = [
            water.stirring_points(each.positions_at(0)) for each in stage.moving_colliders if waters
        ]
        self._memories = np.array([each.settings.memory for each in jellies])
        self._wakes, self._hands = water.Wakes(), Hands()
        self._contacts, self._found = np.zeros(1024, CONTACT), np.empty(len(self.jellies.cells), np.int64)
        self._near, self._nearest = np.empty((MAX_NEARBY, 8, 3)), np.empty((MAX_NEARBY, 4))
        self._safe, self._scratch = (
            self.jellies.probes["safe"].copy(),
            np.empty((2, *self.jellies.positions.shape)),
        )

        stepping.relax(self.jellies, 0.0, 0.0)
        locating.locate(self.jellies, 0.0)
        lookouts = np.vstack([each.lookouts(normalized(1e-9 * Z - gravity)) for each in self.discretizations])
        inward = np.ascontiguousarray(np.linalg.inv([each.lattice.matrix for each in jellies])[:, :3])
        collide_scene.start_outside(self.jellies, around.static, around.moving, lookouts, inward, self._near)

    def places_of(self, body: int) -> Floats:
        return self.jellies.positions[slice(*self.jellies.bodies["nodes"][body])]

    def step(self, hands: Sequence[Hand | None] = ()) -> None:
        """On to the next frame."""
        seconds, steps, done = 1 / self._stage.fps, self._steps, 0
        self._surroundings.set_frame(self.frame)
        spheres, grips = self._hands.follow(self.jellies, hands, seconds)
        pins, pools = (
            np.concatenate([self._moved_pins(), grips], dtype=PIN),
            water.pools_at(self._waters, self.frame),
        )
        if len(pools):
            self._stir(spheres)
        while done < steps:
            speed = max(self.jellies.velocities.max(), -self.jellies.velocities.min())
            searches = max(_SEARCHES, speed / (_STRIDE * self._cell)) * seconds * (1 - done / steps)
            count = ceil((steps - done) / ceil(searches - 1e-6))
            self._run(
                done / steps, count, pools, spheres, _part_of(pins, done / steps, (done + count) / steps)
            )
            spheres["place"] += spheres["velocity"] * seconds * count / steps
            done += count
        if not len(pools):
            sleeping.lull(self.jellies, self._weight, seconds)
        self.frame += 1

    def _run(self, share: float, count: int, pools: Records, spheres: Records, pins: Records) -> None:
        jellies, step = self.jellies, 1 / (self._stage.fps * self._steps)
        seconds, clock = count * step, (self.frame + share) / self._stage.fps
        if len(pools):
            x, y, z = map(float, self._stage.gravity)
            water.drift(jellies, pools, self._wakes.puffs, (x, y, z), seconds, clock)
        self._hold_shapes(seconds)
        if (torn := locating.locate(jellies, seconds)) >= 0:
            self._give_up(torn)
        sleeping.rouse(jellies, self._surroundings.moving, spheres, seconds)
        while (found := self._search(share, seconds, spheres)) >= len(self._contacts):
            self._contacts = np.zeros(2 * found, CONTACT)
        jellies.probes["safe"] = self._safe
        stepping.run(jellies, self._contacts[:found], pins, self._scratch, step, count)
        if (lost := stepping.relax(jellies, seconds, clock + seconds)) >= 0:
            self._give_up(lost)

    def _search(self, share: float, seconds: float, spheres: Records) -> int:
        """The scene's come last, so that they have the last word."""
        jellies, around, found = self.jellies, self._surroundings, self._contacts
        count = collide_bodies.between_bodies(jellies, seconds, self._found, found)
        if len(spheres):
            count = with_hands(jellies, spheres, seconds, found, count)
        times, scratch = (share, 1 / self._stage.fps, seconds), (self._near, self._nearest, self._safe)
        return collide_scene.with_scene(
            jellies, around.static, around.moving, around.surfaces, times, *scratch, found, count
        )

    def _moved_pins(self) -> Records:
        first = 0
        for cast in self.discretizations if len(self._pins) else ():
            if count := len(cast.pinned):
                for frame, end in enumerate(("start", "end"), self.frame):
                    places = cast.mould.probes.taken_from(cast.jelly.mesh.positions_at(frame))
                    self._pins[end][first : first + count] = places[cast.pinned]
                first += count
        return self._pins

    def _stir(self, spheres: Records) -> None:
        fps = self._stage.fps
        for number, (mover, (chosen, radius)) in enumerate(
            zip(self._stage.moving_colliders, self._stirrers, strict=True)
        ):
            start, end = (mover.positions_at(self.frame + each)[chosen] for each in range(2))
            self._wakes.stir(number, start, (end - start) * fps, radius, self.frame / fps)
        hands = "hands", len(spheres)
        self._wakes.stir(hands, spheres["place"], spheres["velocity"], _HAND_WAKE, self.frame / fps)

    def _hold_shapes(self, seconds: float) -> None:
        """A stout body that has been crushed is also drawn back to its shape, or it could stay folded."""
        bodies = self.jellies.bodies
        is_crushed = (bodies["least_volume"] < _CRUSHED) & (bodies["keeps_volume"] > bodies["can_fold"])
        frequencies = np.where(is_crushed & (bodies["yields_at"] == 0), _UNFOLDING / seconds, self._memories)
        for body in np.flatnonzero(frequencies * (1 - bodies["is_asleep"])):
            cast, first = self.discretizations[body], bodies["nodes"][body, 0]
            count = len(cast.mould.cage.nodes)
            own = slice(first, first + count)
            places, hefts = self.jellies.positions[own], self.jellies.nodes["heft"][own]
            moves = shape_matching(cast.rest[:count], places, hefts, frequencies[body], seconds)
            self.jellies.velocities[own] += moves / seconds

    def _give_up(self, body: int) -> NoReturn:
        name, frame = self.discretizations[body].jelly.name, self._stage.first_frame + self.frame
        raise RidgeliftError(
            f"{name}: it was torn apart at frame {frame}."
            " Raise its stiffness, or ease the pins or colliders that pull on it"
        )


def _part_of(pins: Records, first: float, last: float) -> Records:
    part, travels = pins.copy(), pins["end"] - pins["start"]
    part["start"], part["end"] = pins["start"] + first * travels, pins["start"] + last * travels
    return part
