"""One stride that loops, in place."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.interpolate import make_interp_spline

from ...geometry.transforms import X, Y, Z, compose, matrices_from_rotation_vectors
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..rigid import baking
from ..rigid.actor import Actor, Environment
from ..rigid.posing import Pose
from ..skeleton.settings import BakeSettings
from .baking import Footfall, WalkingPlay
from .goals import Goal
from .state import FALLING, LEFT

_RATE, _SECONDS = 72, 14  # for a person. It has long been steady by the end.


def bake_walk_cycle(actor: Actor, gait: Floats, stage: Environment) -> tuple[Floats, list[Footfall], float]:
    """Its links, whose last frame is their first again; the footfalls; and the speed to carry it at."""
    count, rate = _RATE * _SECONDS, _RATE / np.sqrt(actor.size / 1.75)
    actor = replace(actor.held_for(count), grips={})
    play = WalkingPlay([actor], {0: Goal(gait[None])}, Environment(0, rate, gravity=stage.gravity))
    (walker,), ready = play.troupe.records, play.rigid_model.actors[0]
    forward = matrices_from_rotation_vectors(walker["heading"] * Z) @ Y
    (motion,) = baking.motions_of(play, BakeSettings(), fresh=[0])
    lefts = [frame for frame, side in play.footfalls[0] if side == LEFT][-5:]
    if walker["state"] >= FALLING:
        raise RidgeliftError(f"{actor.name} falls over at this speed and style, so they give no cycle")
    if len(lefts) < 5:
        raise RidgeliftError(f"{actor.name} takes no steps at this speed, so it gives no cycle")
    pose = Pose.of(motion, ready)
    mismatches = [np.abs(pose.rotations[a] - pose.rotations[b]).max() for a, b in pairwise(lefts)]
    first, last = lefts[int(np.argmin(mismatches)) :][:2]
    frames = max(round((last - first) / rate * stage.fps), 4)
    shares = np.linspace(0, 1, frames + 1)

    def looped(series: Floats) -> Floats:
        stride = make_interp_spline(np.linspace(0, 1, last - first + 1), series[first : last + 1], k=1)(
            shares
        )
        return stride - np.multiply.outer(shares, stride[-1] - stride[0])

    travel = (motion[last, 0, :3, 3] - motion[first, 0, :3, 3]) * (X + Y)
    cycle = Pose(looped(pose.rotations), looped(pose.offsets), looped(pose.stretches)).in_world(ready)
    middle, home = cycle[:-1, 0, :3, 3].mean(axis=0) * (X + Y), motion[0, 0, :3, 3] * (X + Y)
    astray = matrices_from_rotation_vectors(np.arctan(np.cross(travel, forward)[2] / (travel @ forward)) * Z)
    cycle = compose(astray, home - astray @ middle) @ cycle
    footfalls = [
        (round((frame - first) / (last - first) * frames), side)
        for frame, side in play.footfalls[0]
        if first <= frame < last
    ]
    return (cycle[:, : len(actor.ragdoll.names)], footfalls, float(travel @ forward * stage.fps / frames))
