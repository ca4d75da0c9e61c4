"""Baking a walk cycle: one stride, from a left footfall to the next, that loops in place.

A character walks on level ground until its gait is steady. The stride whose ends match best is cut out, and
what mismatch is left is spread evenly over it. An actor's links are the bones that a bake keys. An actor is
the character's ragdoll with its animation and settings. A footfall is a frame and a side, which is 0 for the
left foot.
"""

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
from ..rigid.state import PERSON_SIZE
from ..skeleton.settings import BakeSettings
from .baking import Footfall, WalkSimulation
from .goals import Goal
from .state import FALLING, LEFT

_SAMPLE_RATE = 72  # Hz for a person
_DURATION = 14  # s for a person, by the end of which the gait has long been steady
_CANDIDATE_STRIDES = 4  # the last of the walk
_MIN_FRAMES = 4
_LEVEL = X + Y  # Multiplying by this drops a vector's height.


def bake_walk_cycle(
    actor: Actor, gait: Floats, environment: Environment
) -> tuple[Floats, list[Footfall], float]:
    """Return a cycle's world matrices (frames, links, 4, 4), its footfalls, and its speed over the ground.

    The last frame repeats the first. `gait` is one row of gait settings. Of the environment, only gravity
    and the frame rate are used.
    """
    sample_rate = _SAMPLE_RATE / np.sqrt(actor.size / PERSON_SIZE)
    # The actor repeats its first frame for the whole walk, and is pinned to no other actor.
    actor = replace(actor.held_for(_SAMPLE_RATE * _DURATION), grips={})
    walk = WalkSimulation(
        [actor],
        {0: Goal(gait[None])},
        Environment(first_frame=0, fps=sample_rate, gravity=environment.gravity),
    )
    (walker,) = walk.crowd.records  # the controller's live state, which the simulation changes
    (walking_actor,) = walk.rigid_model.actors
    forward = matrices_from_rotation_vectors(walker["heading"] * Z) @ Y
    (motion,) = baking.simulate_motions(walk, BakeSettings(), reposed=[0])
    left_footfalls = [sample for sample, side in walk.footfalls[0] if side == LEFT]
    strides = list(pairwise(left_footfalls))[-_CANDIDATE_STRIDES:]
    if walker["state"] >= FALLING:
        raise RidgeliftError(f"{actor.name} falls over at this speed and style, so they give no cycle")
    if len(strides) < _CANDIDATE_STRIDES:
        raise RidgeliftError(f"{actor.name} takes no steps at this speed, so it gives no cycle")

    pose = Pose.of(motion, walking_actor)  # each link's transform in its parent, by sample
    mismatches = [np.abs(pose.rotations[start] - pose.rotations[end]).max() for start, end in strides]
    start, end = strides[int(np.argmin(mismatches))]
    frames = max(round((end - start) / sample_rate * environment.fps), _MIN_FRAMES)
    channels = pose.rotations, pose.offsets, pose.stretches
    cycle = Pose(*(_looped(samples[start : end + 1], frames) for samples in channels)).in_world(walking_actor)

    # The cycle is moved to where the character started, and turned so that its stride leads straight ahead.
    root_positions = motion[:, 0, :3, 3]
    travel = (root_positions[end] - root_positions[start]) * _LEVEL
    centre = cycle[:-1, 0, :3, 3].mean(axis=0) * _LEVEL
    straighten = matrices_from_rotation_vectors(
        np.arctan(np.cross(travel, forward)[2] / (travel @ forward)) * Z
    )
    cycle = compose(straighten, root_positions[0] * _LEVEL - straighten @ centre) @ cycle
    footfalls = [
        (round((sample - start) / (end - start) * frames), side)
        for sample, side in walk.footfalls[0]
        if start <= sample < end
    ]
    speed = float(travel @ forward * environment.fps / frames)
    return cycle[:, : len(actor.ragdoll.names)], footfalls, speed


def _looped(samples: Floats, frames: int) -> Floats:
    """Return the samples at `frames` + 1 even times, less the linear drift, so that the ends are equal."""
    fractions = np.linspace(0, 1, frames + 1)
    resampled = make_interp_spline(np.linspace(0, 1, len(samples)), samples, k=1)(fractions)
    return resampled - np.multiply.outer(fractions, resampled[-1] - resampled[0])
