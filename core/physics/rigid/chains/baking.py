"""Swinging the bone chains of some actors on top of their finished motions.

An actor is a ragdoll or a prop, and its motion is its links' world matrices, (frames, links, 4, 4). A body's
strength is how firmly it follows its animation. A chain's target is the pose that it would have if it did not
swing, and its influence at a frame is the fraction of its swing that shows.
"""

from collections.abc import Collection, Sequence
from math import ceil

import numpy as np
from scipy.spatial.transform import Rotation

from ....geometry.keyframes import fade_in, hemisphere_signs
from ....geometry.rotation_arrays import to_matrices, to_quaternions
from ....geometry.transforms import decompose
from ....runtime import progress
from ....runtime.arrays import Floats, Mask, Records
from ....runtime.errors import RidgeliftError
from ...air import NATURAL_GUSTINESS, Air
from ...collision.broadphase import SceneColliders
from ...skeleton.chains import Chain
from ...skeleton.settings import BakeSettings
from ..actor import ANIMATED, Actor, Environment
from ..state import STANDARD_GRAVITY
from . import model, stepping
from .model import PosedChain

_SEARCH_RATE = 240  # Hz
# Frequencies are in units of sqrt(gravity / length), so that a chain's size does not change how it sags.
_MAX_FREQUENCY = 8.0  # at a Stiffness of 1. It grows with the square of that.
_PENDULUM_FREQUENCY = 1.2  # of a hanging chain
_TWIST_FREQUENCY = 3.0
# The most stiffness of an automatic chain on a limp body, and the least when that follows at full strength
_LIMP_STIFFNESS, _FOLLOWING_STIFFNESS = 0.35, 0.85
_RETURN_TIME = 0.15  # s in which an automatic chain's swing fades, before its body plays its animation
# A chain's first head has been cut to another place, if it is this fast and so much slower before and after.
_CUT_SPEED, _CUT_RATIO = 15.0, 4.0  # m/s for a chain of 1 m
_SAME_POSE = 1e-4  # of an actor's size
_FRAMES_PER_REPORT = 24


def swing_chains(
    actors: Sequence[Actor],
    motions: Sequence[Floats],
    snapshots: Sequence[Records],
    environment: Environment,
    colliders: SceneColliders,
    settings: BakeSettings,
    walkers: Collection[int],
) -> None:
    """Simulate the actors' chains, and write them into the motions.

    `snapshots` has a `BodySnapshot` by actor, frame and body. `walkers` are the actors that walk.
    """
    chains, influences, stiffnesses = [], [], []
    for index, (actor, motion, bodies) in enumerate(zip(actors, motions, snapshots, strict=True)):
        if actor.swings_only_chains(bodies["strength"]):
            motion[:] = _with_exact_body(actor, motion)
        for chain in actor.ragdoll.chains:
            strengths = _strengths_of(actor, chain, bodies)
            influence = _influence(actor, chain, strengths, environment.fps, settings)
            if influence.any():
                chains.append(PosedChain(actor, index, chain, _targets(actor, chain, motion, strengths)))
                influences.append(influence)
                stiffnesses.append(_stiffness(chain, strengths, index in walkers))
    if not chains:
        return
    simulation = _ChainSimulation(chains, actors, motions, environment, colliders)
    rotations = simulation.run(np.column_stack(influences) > 0, np.column_stack(stiffnesses))
    for posed, influence, span in zip(chains, influences, simulation.spans, strict=True):
        if not np.isfinite(rotations[:, span]).all():
            bone = posed.actor.ragdoll.names[posed.chain.links[0]]
            raise RidgeliftError(f"{posed.actor.name}'s chain from its bone {bone!r} diverged")
        _write(posed, rotations[:, span], influence, motions[posed.actor_index])


def _with_exact_body(actor: Actor, motion: Floats) -> Floats:
    """Return the actor's animation, which the simulation has only come close to, with its chains on it."""
    exact = actor.animation.copy()
    for chain in actor.ragdoll.chains:
        anchor, links = _anchor_of(actor, chain), list(chain.links)
        exact[:, links] = (actor.animation[:, anchor] @ np.linalg.inv(motion[:, anchor]))[:, None] @ motion[
            :, links
        ]
    return exact


def _anchor_of(actor: Actor, chain: Chain) -> int:
    """Return the link that a chain hangs on, or its own first link if it has no parent."""
    return max(actor.ragdoll.parents[chain.links[0]], 0)


def _strengths_of(actor: Actor, chain: Chain, bodies: Records) -> Floats:
    """Return by frame the strength of a chain's own bodies, or else of the one that it hangs on.

    An automatic chain whose bodies are pinned, broken off or set apart counts as ANIMATED: they then pose it.
    """
    ragdoll = actor.ragdoll
    own = [body for body, link in enumerate(ragdoll.body_links) if link in chain.links]
    strengths = bodies["strength"][:, own or [ragdoll.bearer_of(chain)]]
    if chain.is_automatic and (actor.pinned[:, own].any() or np.ptp(strengths, axis=1).any()):
        return np.full(len(strengths), ANIMATED)
    return strengths[:, 0].copy()


def _stiffness(chain: Chain, strengths: Floats, walks: bool) -> Floats:
    """Return a chain's stiffness at each frame. An automatic one's goes with its character's strength."""
    least = most = chain.settings.chain_stiffness
    if chain.is_automatic:
        least, most = least if walks else min(least, _LIMP_STIFFNESS), _FOLLOWING_STIFFNESS
    return np.interp(strengths, (0, 1), (least, most))


def _influence(actor: Actor, chain: Chain, strengths: Floats, fps: float, settings: BakeSettings) -> Floats:
    """Return a chain's influence at each frame."""
    frames = np.arange(len(strengths))
    influence = np.ones(len(frames))
    if chain.is_automatic:
        next_animated = np.minimum.accumulate(np.where(strengths == ANIMATED, frames, np.inf)[::-1])[::-1]
        influence = np.minimum((next_animated - frames) / (_RETURN_TIME * fps), 1)
    if not _carries_on(actor, chain):
        influence[: settings.blend_in] *= fade_in(settings.blend_in)
    influence[::-1][: settings.blend_out] *= fade_in(settings.blend_out)
    return influence


def _carries_on(actor: Actor, chain: Chain) -> bool:
    """Return whether a chain starts from another pose than its animation's, such as an earlier bake's."""
    links = list(chain.links)
    return not np.allclose(actor.lead[1, links], actor.animation[0, links], atol=_SAME_POSE * actor.size)


def _targets(actor: Actor, chain: Chain, motion: Floats, strengths: Floats) -> Floats:
    """Return a chain's animation, carried by its anchor. It is held while an automatic one is limp."""
    frames = np.arange(len(motion))
    if chain.is_automatic:
        frames = np.maximum.accumulate(np.where(strengths > 0, frames, 0))
    anchor = _anchor_of(actor, chain)
    carried = motion[:, anchor] @ np.linalg.inv(actor.animation[frames, anchor])
    return carried[:, None] @ actor.animation[:, list(chain.links)][frames]


def _heads(posed: PosedChain, rotations: Floats, frames: slice | Mask) -> Floats:
    """Return the bones' heads at some frames, where they have these rotation matrices."""
    heads = posed.offsets[frames].copy()
    for bone, parent in enumerate(posed.parents[1:], 1):
        heads[:, bone] = heads[:, parent] + np.einsum("fij,fj->fi", rotations[:, parent], heads[:, bone])
    return heads


def _write(posed: PosedChain, quaternions: Floats, influence: Floats, motion: Floats) -> None:
    """Put a chain's simulated rotations into its actor's motion. Its bones keep their lengths exactly."""
    links, shows = list(posed.chain.links), influence > 0
    unswung = to_quaternions(decompose(motion[:, links])[0])
    unswung *= hemisphere_signs(unswung, quaternions)
    rotations = to_matrices((unswung + influence[:, None, None] * (quaternions - unswung))[shows])
    matrices = posed.targets[shows]
    matrices[..., :3, :3] = rotations @ posed.rotations[shows].swapaxes(2, 3) @ matrices[..., :3, :3]
    matrices[..., :3, 3] = _heads(posed, rotations, shows)
    motion[np.flatnonzero(shows)[:, None], links] = matrices


def _tangents(paths: Floats) -> Floats:
    """Return the tangents of (frames, paths, 7) poses, for a spline that does not overshoot a sudden stop.

    Each is a mean of the steps before and after, in which the shorter one counts for more (van Leer 1974).
    """
    steps = np.diff(paths, axis=0)
    steps = np.pad(steps, ((1, 1), (0, 0), (0, 0)), "reflect", reflect_type="odd")
    before, after = steps[:-1], steps[1:]
    tangents = np.empty_like(paths)
    for part in (np.s_[..., :3], np.s_[..., 3:]):
        first, second = (np.linalg.norm(step[part], axis=2, keepdims=True) for step in (before, after))
        tangents[part] = (second * before[part] + first * after[part]) / (first + second + 1e-30)
    return tangents


class _ChainSimulation:
    """All the chains of a bake, among the actors' shapes and the scene."""

    def __init__(
        self,
        chains: Sequence[PosedChain],
        actors: Sequence[Actor],
        motions: Sequence[Floats],
        environment: Environment,
        colliders: SceneColliders,
    ) -> None:
        self._chains, self._motions = chains, motions
        self._environment, self._colliders = environment, colliders
        self._arrays, self._paths, self._owners = model.build(chains, actors, motions, colliders.surfaces)
        self._tangents = _tangents(self._paths)
        strands = self._arrays.strands
        self.spans = list(map(slice, strands["first_segment"], strands["end_segment"]))  # of each chain
        speeds = np.linalg.norm(np.diff(self._paths[:, strands["first_segment"], :3], axis=0), axis=2)
        speeds = np.pad(speeds * environment.fps, ((1, 1), (0, 0)), "reflect" if len(speeds) > 1 else "edge")
        usual = np.maximum(
            _CUT_RATIO * np.maximum(speeds[:-2], speeds[2:]), _CUT_SPEED * strands["length"] ** 0.5
        )
        self._is_cut = speeds[1:-1] > usual  # by frame and chain, up to the next frame

    def run(self, is_shown: Mask, stiffnesses: Floats) -> Floats:
        """Return the segments' quaternions at each frame. Both arguments are by frame and chain."""
        arrays, environment, colliders = self._arrays, self._environment, self._colliders
        segments, paths, tangents = arrays.segments, self._paths, self._tangents
        air = Air.of(environment)
        gravity = np.array(environment.gravity, float)
        intervals = ceil(_SEARCH_RATE / environment.fps - 1e-6)
        is_solid = arrays.obstacles["is_solid"].copy()
        rotations = np.empty((len(paths), len(segments), 4))
        # A chain starts a frame before it shows, so that it is in step with the animation that it leaves.
        is_active = is_shown[:-1] | is_shown[1:]
        starts = is_active & ~np.vstack([np.zeros_like(is_active[:1]), is_active[:-1]])
        segments["rotation"] = 1, 0, 0, 0
        for frame in range(len(paths) - 1):
            for index in np.flatnonzero(starts[frame]):
                self._start(index, frame)
            rotations[frame] = segments["rotation"]
            self._set_springs(stiffnesses[frame])
            arrays.strands["is_active"] = is_active[frame] & ~self._is_cut[frame]
            absent = [
                actor for actor, hidden in environment.hidden.items() if hidden[frame : frame + 2].any()
            ]
            arrays.obstacles["is_solid"] = is_solid * ~np.isin(self._owners, absent) if absent else is_solid
            if not air.is_still:
                segments["wind"] = air.velocities(segments["position"], frame + 0.5, NATURAL_GUSTINESS)
            colliders.set_frame(frame)
            keys = np.concatenate([paths[frame : frame + 2], tangents[frame : frame + 2]])
            stepping.step_frame(
                arrays, colliders.static, colliders.moving, keys, gravity, 1 / environment.fps, intervals
            )
            for index in np.flatnonzero(self._is_cut[frame]):
                self._carry(index, frame)
            if not frame % _FRAMES_PER_REPORT:
                progress.advance(frame / len(paths))
        rotations[-1] = segments["rotation"]
        return rotations

    def _set_springs(self, stiffnesses: Floats) -> None:
        """Set the chains' frequencies and damping."""
        strands = self._arrays.strands
        squared_unit = STANDARD_GRAVITY / strands["length"]
        bending = squared_unit * (_MAX_FREQUENCY * stiffnesses**2) ** 2
        ratios = np.array([posed.chain.settings.chain_damping for posed in self._chains])
        strands["squared_frequency"] = bending
        strands["squared_twist_frequency"] = bending + squared_unit * _TWIST_FREQUENCY**2
        strands["damping_rate"] = 2 * ratios * np.sqrt(bending + squared_unit * _PENDULUM_FREQUENCY**2)

    def _start(self, index: int, frame: int) -> None:
        """Give a chain the pose that its actor's motion has at a frame, and the velocity of its first bone.

        One that carries on from an earlier bake gets the velocity that it had there.
        """
        posed, segments = self._chains[index], self._arrays.segments[self.spans[index]]
        links = list(posed.chain.links)
        rotations, _ = decompose(self._motions[posed.actor_index][frame : frame + 1, links])
        heads = _heads(posed, rotations, slice(frame, frame + 1))
        segments["rotation"] = to_quaternions(rotations[0])
        segments["position"] = heads[0] + np.einsum("bij,bj->bi", rotations[0], segments["centre"])
        if not frame and _carries_on(posed.actor, posed.chain):
            poses = posed.actor.lead[:2, links]
            rotations, _ = decompose(poses)
            centres = poses[..., :3, 3] + np.einsum("fbij,bj->fbi", rotations, segments["centre"])
            steps = centres[1] - centres[0]
            turns = Rotation.from_matrix(rotations[1] @ rotations[0].swapaxes(1, 2)).as_rotvec()
        else:
            pose, tangent = (rows[frame, self.spans[index].start] for rows in (self._paths, self._tangents))
            # The angular velocity of a quaternion q is twice the vector part of q' q*.
            turns = 2 * (pose[3] * tangent[4:] - tangent[3] * pose[4:] + np.cross(pose[4:], tangent[4:]))
            steps = tangent[:3] + np.cross(turns, segments["position"] - pose[:3])
        rate = self._environment.fps * ~self._is_cut[frame, index]
        segments["velocity"], segments["angular_velocity"] = rate * steps, rate * turns

    def _carry(self, index: int, frame: int) -> None:
        """Take a chain, as it swings, to where the animation has been cut to after this frame."""
        posed, segments = self._chains[index], self._arrays.segments[self.spans[index]]
        before, after = posed.offsets[frame : frame + 2, 0]
        change = posed.rotations[frame + 1, 0] @ posed.rotations[frame, 0].T
        segments["position"] = after + (segments["position"] - before) @ change.T
        segments["rotation"] = to_quaternions(change @ to_matrices(segments["rotation"]))
        for name in ("velocity", "angular_velocity"):
            segments[name] = segments[name] @ change.T
