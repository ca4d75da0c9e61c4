"""Local poses of a ragdoll's links, and the poses that simulated bodies give them.

Links are the bones that a bake keys, with each parent before its children. Only some have a rigid body. An
actor is a ragdoll or a prop, with its animation. A body's strength is how firmly it follows that animation,
and is 0 if it is limp.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry.keyframes import fade_in, hemisphere_signs, without_flips
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...geometry.transforms import compose, decompose
from ...runtime.arrays import Floats, Mask
from .actor import Actor
from .animated import animation_weights


@dataclass
class Pose:
    """Each link's transform in its parent's unscaled axes, by frame and link. The root's is in the world."""

    rotations: Floats  # quaternions
    offsets: Floats  # m
    stretches: Floats  # 3 x 3: its own scale and shear, which its children do not inherit

    @classmethod
    def of(cls, world: Floats, actor: Actor) -> Self:
        """Return the pose of the actor's links that have these world matrices, (frames, links, 4, 4)."""
        parents = np.array(actor.ragdoll.parents)
        rotations = decompose(world)[0]
        positions = world[..., :3, 3]
        to_parent = rotations[:, parents].swapaxes(2, 3)
        to_parent[:, 0] = np.eye(3)
        offsets = positions - positions[:, parents]
        offsets[:, 0] = positions[:, 0]
        return cls(
            without_flips(to_quaternions(to_parent @ rotations)),
            np.einsum("flij,flj->fli", to_parent, offsets),
            rotations.swapaxes(2, 3) @ world[..., :3, :3],
        )

    def in_world(self, actor: Actor) -> Floats:
        """Return the links' world matrices, (frames, links, 4, 4)."""
        world = compose(to_matrices(self.rotations), self.offsets)
        for link, parent in enumerate(actor.ragdoll.parents[1:], 1):
            world[:, link] = world[:, parent] @ world[:, link]
        world[..., :3, :3] = world[..., :3, :3] @ self.stretches
        return world

    def blend_ends(self, other: Self, frames_in: int, frames_out: int) -> Self:
        """Blend in from `other` over the first frames, and out to it over the last.

        This pose is changed in place, and returned.
        """
        forwards = np.arange(len(self.rotations))
        for length, order in ((frames_in, forwards), (frames_out, forwards[::-1])):
            if frames := list(order[:length]):
                weights = (1 - fade_in(len(frames)))[:, None, None]
                # The way round is chosen once, or it could change from one frame to the next.
                halfway = frames[len(frames) // 2]
                self.rotations *= hemisphere_signs(self.rotations[halfway], other.rotations[halfway])
                self.rotations[frames] += weights * (other.rotations - self.rotations)[frames]
                self.offsets[frames] += weights * (other.offsets - self.offsets)[frames]
                self.stretches[frames] += weights[..., None] * (other.stretches - self.stretches)[frames]
        return self


def simulated_pose(
    actor: Actor,
    animation: Pose,
    start: Pose,
    positions: Floats,
    rotations: Floats,
    strengths: Floats,
    is_root: Mask,
) -> Pose:
    """Return the pose of all links, given the bodies' simulated world positions and rotation matrices.

    The last four arrays are indexed by frame and body. Whatever the bodies do not decide plays its
    `animation` while they have strength, and holds still while they are limp, beginning from `start`.
    `is_root` marks the bodies that hang on no other, which are the only ones whose positions are used.
    """
    body_links = actor.ragdoll.body_links
    unsimulated = _follow_animation(start, animation, _link_weights(actor, strengths))
    world = compose(to_matrices(unsimulated.rotations), unsimulated.offsets)
    for link, parent in enumerate(actor.ragdoll.parents):
        if link:
            world[:, link] = world[:, parent] @ world[:, link]
        if link in body_links:
            body = body_links.index(link)
            world[:, link, :3, :3] = rotations[:, body]
            world[is_root[:, body], link, :3, 3] = positions[is_root[:, body], body]
    pose = Pose.of(world, actor)
    pose.stretches = unsimulated.stretches
    return pose


def _link_weights(actor: Actor, strengths: Floats) -> Floats:
    """Return by frame and link the fraction of the way to its animation that it goes in that frame.

    A link with no body takes the greatest weight of its children, or its parent's if no body is below it.
    """
    body_links, parents = actor.ragdoll.body_links, actor.ragdoll.parents
    weights = np.zeros((len(strengths), len(parents)))
    weights[:, body_links] = animation_weights(strengths)  # 0 when limp, and 1 from half strength up
    for link in range(len(parents) - 1, 0, -1):
        if parents[link] not in body_links:
            weights[:, parents[link]] = np.maximum(weights[:, parents[link]], weights[:, link])
    leads_to_body = set(body_links)
    for link in range(len(parents) - 1, 0, -1):
        if link in leads_to_body:
            leads_to_body.add(parents[link])
    for link in sorted(set(range(len(parents))) - leads_to_body):
        weights[:, link] = weights[:, parents[link]]
    return weights


def _follow_animation(start: Pose, animation: Pose, weights: Floats) -> Pose:
    """Return a pose that begins at `start`, and in each frame goes `weights` of the way to the animation.

    `start` has one frame, and `weights` are (frames, links).
    """
    pose = Pose(*(np.repeat(values, len(weights), axis=0) for values in vars(start).values()))
    pose.rotations *= hemisphere_signs(start.rotations[0], animation.rotations[0])
    if not weights.any():
        return pose
    for values, targets in zip(vars(pose).values(), vars(animation).values(), strict=True):
        for frame in range(1, len(weights)):
            before = values[frame - 1]
            values[frame] = before + (weights[frame - 1] * (targets[frame] - before).T).T
    return pose
