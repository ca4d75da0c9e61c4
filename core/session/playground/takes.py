"""What was played, as a row for each frame of the scene."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...geometry.keyframes import hemisphere_signs
from ...physics.rigid import baking
from ...physics.rigid.actor import Actor
from ...physics.skeleton.settings import LONGEST_BAKE
from ...runtime.arrays import Floats, Records

_MOST_BYTES = 2_000_000_000


class Moment(NamedTuple):
    bodies: Records  # of SHOWN
    nodes: Floats  # the jellies', from where they began
    pieces: Floats  # the matrices of the toys, the apple and the hands' shots


@dataclass
class Recorder:
    """Each time that it is switched on, the take goes on from where it stopped."""

    fps: float
    is_on: bool = False
    moments: list[Moment] = field(default_factory=list)
    cuts: list[int] = field(default_factory=list)  # the frames at which it was switched on
    _last: Moment | None = None
    _due: float = 0.0  # seconds from the last step to the next frame

    def toggle(self) -> None:
        self.is_on, self._last = not self.is_on and not self.is_full, None

    def cut(self) -> None:
        self._last = None

    @property
    def is_full(self) -> bool:
        size = sum(each.nbytes for moment in self.moments[:1] for each in moment)
        return len(self.moments) >= LONGEST_BAKE or size * len(self.moments) > _MOST_BYTES

    def note(self, now: Moment, seconds: float) -> None:
        if not self._last:
            self._last, self._due = now, seconds
            self.cuts.append(len(self.moments))
        while self._due <= seconds:
            self.moments.append(_between(self._last, now, self._due / seconds))
            self._due += 1 / self.fps
        self._last, self._due, self.is_on = now, self._due - seconds, not self.is_full


def _between(start: Moment, end: Moment, share: float) -> Moment:
    bodies, before = end.bodies.copy(), start.bodies
    signs = hemisphere_signs(before["turn"], bodies["turn"])
    is_cut = np.linalg.norm(bodies["place"] - before["place"], axis=1) > 1
    bodies["turn"] += (1 - share) * (signs * before["turn"] - bodies["turn"])
    bodies["place"] += ((1 - share) * ~is_cut)[:, None] * (before["place"] - bodies["place"])
    is_smooth = np.abs(end.pieces - start.pieces).max(axis=(1, 2)) < 0.7
    pieces = end.pieces + ((1 - share) * is_smooth)[:, None, None] * (start.pieces - end.pieces)
    return Moment(bodies, end.nodes + np.float32(1 - share) * (start.nodes - end.nodes), pieces)


def motion_of(actor: Actor, states: Records) -> Floats:
    return baking.motion_of(replace(actor, animation=actor.lead[1:2]).held_for(len(states)), states)
