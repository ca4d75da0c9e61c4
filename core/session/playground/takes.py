"""Recording a take: the playground's steps, resampled at the scene's frame rate.

The playground is the live physics sandbox, and a take is a recording of it. An actor is a character or a
prop, and its links are its bones. A cut is a break in a take, across which nothing is interpolated.
"""

from dataclasses import dataclass, field, replace
from math import ceil
from typing import NamedTuple

import numpy as np

from ...geometry.keyframes import hemisphere_signs
from ...physics.rigid import baking
from ...physics.rigid.actor import Actor
from ...physics.skeleton.settings import LONGEST_BAKE
from ...runtime.arrays import Floats, Records

_MAX_BYTES = 2_000_000_000
# A greater change in one step is a jump, as when a shot is fired, and is not interpolated.
_MAX_BODY_TRAVEL = 1  # m
_MAX_PIECE_CHANGE = 0.7  # in any element of its matrix


class Moment(NamedTuple):
    """Where everything in the playground is at one time."""

    bodies: Records  # a `BodySnapshot` of each rigid body
    nodes: Floats  # m, (nodes, 3): how far each node of the soft bodies is from where it began
    pieces: Floats  # (pieces, 4, 4): the world matrices of the toys, the apple and the hands' shots


@dataclass
class Recorder:
    """A take, as a `Moment` for each frame. Each time that it is switched on, it adds to the same take."""

    fps: float
    is_on: bool = False
    moments: list[Moment] = field(default_factory=list)
    cuts: list[int] = field(
        default_factory=list
    )  # the frames at which it was switched on or cut, or the scene looped
    _last: Moment | None = None  # at the last step, or None just after a cut
    _until_frame: float = 0.0  # s from the last step to the next frame

    def toggle(self) -> None:
        """Switch recording on or off. It stays off if the take is full."""
        self.is_on = not self.is_on and not self.is_full
        self.cut()

    def cut(self) -> None:
        """Begin afresh at the next step, without interpolating from the last."""
        self._last = None

    @property
    def is_full(self) -> bool:
        """Whether the take has as many frames as a bake may have, or takes too much memory."""
        frame_bytes = sum(array.nbytes for array in self.moments[0]) if self.moments else 0
        return len(self.moments) >= LONGEST_BAKE or frame_bytes * len(self.moments) > _MAX_BYTES

    def add_step(self, now: Moment, dt: float, scene_time: float | None = None) -> None:
        """Add the frames that fall within a step of `dt` seconds, which ended at `now`. Stop when full.

        If the scene's animation plays, `scene_time` is its frame at `now`, counted from its first. The take
        then waits, if it can, until it has as many frames, so that its bake is in step with the scene.
        """
        if not self._last:
            self._last = now
            self._until_frame = dt
            if scene_time is not None and (waiting := ceil(scene_time) - len(self.moments)) >= 0:
                self.moments += (self.moments[-1:] or [now]) * waiting
                self._until_frame += (ceil(scene_time) - scene_time) / self.fps
            self.cuts.append(len(self.moments))
        elif scene_time is not None and scene_time < dt * self.fps:  # The animation has begun again.
            self.cuts.append(len(self.moments))
        while self._until_frame <= dt:
            self.moments.append(_interpolate(self._last, now, self._until_frame / dt))
            self._until_frame += 1 / self.fps
        self._last = now
        self._until_frame -= dt
        self.is_on = not self.is_full


def _interpolate(start: Moment, end: Moment, fraction: float) -> Moment:
    """Return the moment at this fraction of the way from `start` to `end`. What has jumped is at its end."""
    back = 1 - fraction
    before = start.bodies
    bodies = end.bodies.copy()
    signs = hemisphere_signs(before["rotation"], bodies["rotation"])
    bodies["rotation"] += back * (signs * before["rotation"] - bodies["rotation"])
    has_jumped = np.linalg.norm(bodies["position"] - before["position"], axis=1) > _MAX_BODY_TRAVEL
    bodies["position"] += np.where(has_jumped, 0, back)[:, None] * (before["position"] - bodies["position"])
    is_smooth = np.abs(end.pieces - start.pieces).max(axis=(1, 2)) < _MAX_PIECE_CHANGE
    pieces = end.pieces + np.where(is_smooth, back, 0)[:, None, None] * (start.pieces - end.pieces)
    return Moment(bodies, end.nodes + np.float32(back) * (start.nodes - end.nodes), pieces)


def motion_of(actor: Actor, snapshots: Records) -> Floats:
    """Return the world matrices of an actor's bones, (frames, links, 4, 4), from its recorded bodies.

    `snapshots` are indexed by frame and body. Bones that have no body keep their starting pose.
    """
    # `lead[1]` is the starting pose, which is repeated for every frame.
    still = replace(actor, animation=actor.lead[1:2]).held_for(len(snapshots))
    return baking.motion_of(still, snapshots)
