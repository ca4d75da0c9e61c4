"""Poses of a doll's links, and those that simulated bodies give them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry.keyframes import fade_in, hemisphere_signs, without_flips
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...geometry.transforms import compose, decompose
from ...runtime.arrays import Floats, Mask
from .actor import Actor
from .animated import activity


@dataclass
class Pose:
    """By frame and link: a quaternion and an offset in the parent's unscaled axes, and its own stretch."""

    rotations: Floats
    offsets: Floats
    stretches: Floats

    @classmethod
    def of(cls, world: Floats, actor: Actor) -> Self:
        parents, (turns, _), places = np.array(actor.ragdoll.parents), decompose(world), world[..., :3, 3]
        inward, offsets = turns[:, parents].swapaxes(2, 3), places - places[:, parents]
        inward[:, 0], offsets[:, 0] = np.eye(3), places[:, 0]
        own = without_flips(to_quaternions(inward @ turns))
        return cls(
            own, np.einsum("flij,flj->fli", inward, offsets), turns.swapaxes(2, 3) @ world[..., :3, :3]
        )

    def in_world(self, actor: Actor) -> Floats:
        world = compose(to_matrices(self.rotations), self.offsets)
        for link, parent in list(enumerate(actor.ragdoll.parents))[1:]:
            world[:, link] = world[:, parent] @ world[:, link]
        world[..., :3, :3] = world[..., :3, :3] @ self.stretches
        return world

    def faded(self, other: Self, frames_in: int, frames_out: int) -> Self:
        count = len(self.rotations)
        for length, order in ((frames_in, np.arange(count)), (frames_out, np.arange(count)[::-1])):
            if frames := list(order[:length]):
                shares = (1 - fade_in(len(frames)))[:, None, None]
                # The way round is chosen once, or it could change from one frame to the next.
                middle = frames[len(frames) // 2]
                self.rotations *= hemisphere_signs(self.rotations[middle], other.rotations[middle])
                self.rotations[frames] += shares * (other.rotations - self.rotations)[frames]
                self.offsets[frames] += shares * (other.offsets - self.offsets)[frames]
                self.stretches[frames] += shares[..., None] * (other.stretches - self.stretches)[frames]
        return self


def simulated(
    actor: Actor, wanted: Pose, start: Pose, places: Floats, turns: Floats, strengths: Floats, is_free: Mask
) -> Pose:
    """Bodies turn as simulated. All else is animated while they follow, and holds when they are limp."""
    links, parents = actor.ragdoll.body_links, actor.ragdoll.parents
    shares = np.zeros((len(places), len(parents)))
    shares[:, links] = activity(strengths)
    for link in range(len(parents) - 1, 0, -1):
        if parents[link] not in links:
            shares[:, parents[link]] = np.maximum(shares[:, parents[link]], shares[:, link])
    for link in set(range(len(parents))) - {*links, *parents}:
        shares[:, link] = shares[:, parents[link]]
    held = Pose(*(np.repeat(each, len(places), axis=0) for each in vars(start).values()))
    held.rotations *= hemisphere_signs(start.rotations[0], wanted.rotations[0])
    for series, aims in zip(vars(held).values(), vars(wanted).values(), strict=True):
        for frame in range(1, len(places) if shares.any() else 0):
            series[frame] = series[frame - 1] + (shares[frame - 1] * (aims[frame] - series[frame - 1]).T).T

    world = compose(to_matrices(held.rotations), held.offsets)
    for link, parent in enumerate(parents):
        world[:, link] = world[:, parent] @ world[:, link] if link else world[:, link]
        if link in links:
            body = links.index(link)
            world[:, link, :3, :3] = turns[:, body]
            world[is_free[:, body], link, :3, 3] = places[is_free[:, body], body]
    pose = Pose.of(world, actor)
    pose.stretches = held.stretches
    return pose
