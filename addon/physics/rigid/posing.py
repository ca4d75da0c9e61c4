"""From motion in the world to the values of an object's or its controls' own transforms."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from mathutils import Euler, Matrix

from ....core.geometry.transforms import compose, decompose
from ....core.runtime.arrays import Floats
from . import channels
from .performers import Samples, SimulatedObject, evened


class Posed(NamedTuple):
    """An object or a pose bone, at every frame."""

    owner: Any
    link: int
    bases: list[Matrix]
    metres: float  # in a unit of its location
    poses: Floats | None = None  # a bone's, in the armature

    def parts(self, before: Floats) -> tuple[Floats, Floats, Floats]:
        """Locations, rotations in its own mode, and scales. Euler angles carry on from `before`."""
        places, turns, sizes = zip(*(each.decompose() for each in self.bases), strict=True)
        mode = self.owner.rotation_mode
        rotations: list[Any] = [each[:] for each in turns]
        if mode == "AXIS_ANGLE":
            rotations = [(each.angle, *each.axis) for each in turns]
        elif mode != "QUATERNION":
            last = Euler(before.tolist(), mode)
            rotations = [(last := each.to_euler(mode, last))[:] for each in turns]
        return (
            np.array([each[:] for each in places]),
            np.array(rotations),
            np.array([each[:] for each in sizes]),
        )


def of(performer: SimulatedObject, motion: Floats, samples: Samples) -> list[Posed]:
    """`samples` say where the parents are that are not keyed."""
    return (
        list(_controls(performer, motion, samples))
        if performer.shown_by
        else [_prop(performer, motion, samples)]
    )


def _prop(performer: SimulatedObject, motion: Floats, samples: Samples) -> Posed:
    target, parents = performer.target, np.array(samples.bones)
    world = motion[:, 0] * np.append(performer.stretch, 1)
    world[:, :3] *= performer.units
    own = np.linalg.inv(parents) @ world
    # The object keeps its own scale, whichever axes of it are negative.
    turns, _ = decompose(own[:, :3, :3] / np.array(target.scale))
    delta = (
        target.delta_rotation_quaternion
        if target.rotation_mode == "QUATERNION"
        else target.delta_rotation_euler
    )
    bases = compose(np.array(delta.to_matrix()).T @ turns, own[:, :3, 3] - np.array(target.delta_location))
    return Posed(
        target, 0, list(map(Matrix, bases.tolist())), abs(float(decompose(parents[0])[1])) / performer.units
    )


def _controls(performer: SimulatedObject, motion: Floats, samples: Samples) -> Iterator[Posed]:
    armature, doll = performer.target, performer.ragdoll
    objects = performer.in_metres(np.array(samples.objects))
    played = dict(zip(armature.pose.bones.keys(), np.array(samples.bones).swapaxes(0, 1), strict=True))
    links = np.linalg.inv(evened(objects))[:, None] @ motion
    links[..., 3] += ((np.linalg.inv(objects) @ motion[:, 0])[..., 3] - links[:, 0, :, 3])[:, None]
    poses = {}
    for link, (name, shown) in enumerate(zip(doll.names, performer.shown_by, strict=True)):
        if armature.pose.bones[shown].name == name:
            poses[name] = links[:, link]
        else:  # Rigify's spine stretches, which no control should.
            links[:, link, :3, :3] = decompose(links[:, link])[0] * decompose(played[name])[1][:, None, None]

    for name, link in channels.controls_of(armature, doll).items():
        bone = armature.data.bones[name]
        rest, above = bone.matrix_local, bone.parent.matrix_local if bone.parent else Matrix()
        poses[name] = links[:, link] @ np.linalg.inv(doll.rest[link]) @ np.array(rest)
        parents = _parents_of(bone, poses, played)
        bases = [
            bone.convert_local_to_pose(
                Matrix(pose), rest, parent_matrix=Matrix(parent), parent_matrix_local=above, invert=True
            )
            for pose, parent in zip(poses[name].tolist(), parents.tolist(), strict=True)
        ]
        yield Posed(
            armature.pose.bones[name],
            link,
            bases,
            abs(float(decompose(objects[0] @ parents[0])[1])),
            poses[name],
        )


def _parents_of(bone: Any, poses: dict[str, Floats], played: dict[str, Floats]) -> Floats:
    """A parent with no new pose of its own is carried by the nearest ancestor that has one."""
    if not bone.parent:
        return np.tile(np.eye(4), (len(played[bone.name]), 1, 1))
    if bone.parent.name in poses:
        return poses[bone.parent.name]
    if known := next((each.name for each in bone.parent_recursive if each.name in poses), None):
        return poses[known] @ np.linalg.inv(played[known]) @ played[bone.parent.name]
    return played[bone.parent.name]
