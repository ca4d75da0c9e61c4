"""Converting simulated motion in the world to the local transforms that are keyed on a prop or on bones.

A motion is an array of world matrices in metres, (frames, links, 4, 4). The links are the bones of a
character's ragdoll; a prop has one. A performer is a character or a prop in a bake, and its `target` is the
Blender object. Its samples are what Blender played at each frame: `objects` has its world matrix, and `bones`
its bones' poses or, for a prop, the matrix that its parent gives it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from mathutils import Euler, Matrix

from ....core.geometry.transforms import compose, decompose
from ....core.runtime.arrays import Floats
from . import channels
from .simulated_objects import Samples, SimulatedObject, with_uniform_scale


class LocalTrack(NamedTuple):
    """The local transform of an object or a pose bone at every frame."""

    owner: Any
    link: int  # the link that it poses
    bases: list[Matrix]  # its matrix_basis
    metres_per_unit: float  # how far one unit of its location moves it in the world
    poses: Floats | None = None  # a bone's matrices in the armature's space

    def components(self, rotation_before: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the locations, the rotations in the owner's mode, and the scales.

        Euler angles carry on from `rotation_before` without a jump of a whole turn.
        """
        locations, quaternions, scales = zip(*(basis.decompose() for basis in self.bases), strict=True)
        mode = self.owner.rotation_mode
        rotations: list[Any] = []
        if mode == "QUATERNION":
            rotations = [quaternion[:] for quaternion in quaternions]
        elif mode == "AXIS_ANGLE":
            rotations = [(quaternion.angle, *quaternion.axis) for quaternion in quaternions]
        else:
            euler = Euler(rotation_before.tolist(), mode)
            for quaternion in quaternions:
                euler = quaternion.to_euler(mode, euler)
                rotations.append(euler[:])
        # numpy reads tuples, which slicing gives, much faster than mathutils' own types.
        return (
            np.array([location[:] for location in locations]),
            np.array(rotations),
            np.array([scale[:] for scale in scales]),
        )


def local_tracks(performer: SimulatedObject, motion: Floats, samples: Samples) -> list[LocalTrack]:
    """Return a track for the prop, or for each bone to key. The samples say where the unkeyed parents are."""
    if performer.is_character:
        return list(_bone_tracks(performer, motion, samples))
    return [_prop_track(performer, motion, samples)]


def _prop_track(performer: SimulatedObject, motion: Floats, samples: Samples) -> LocalTrack:
    """Return the prop's motion relative to its parent and its Delta Transform."""
    target = performer.target
    parents = np.array(samples.bones)
    # The prop's scale (`stretch`) was built into its shape. It is put back, and metres become scene units.
    world = motion[:, 0] * np.append(performer.stretch, 1)
    world[:, :3] *= performer.units
    local = np.linalg.inv(parents) @ world
    # The object keeps its own scale, whichever axes of it are negative.
    rotations, _ = decompose(local[:, :3, :3] / np.array(target.scale))
    is_quaternion = target.rotation_mode == "QUATERNION"
    delta_rotation = target.delta_rotation_quaternion if is_quaternion else target.delta_rotation_euler
    bases = compose(
        np.array(delta_rotation.to_matrix()).T @ rotations, local[:, :3, 3] - np.array(target.delta_location)
    )
    metres_per_unit = _scale_of(parents[0]) / performer.units
    return LocalTrack(target, 0, list(map(Matrix, bases.tolist())), metres_per_unit)


def _bone_tracks(performer: SimulatedObject, motion: Floats, samples: Samples) -> Iterator[LocalTrack]:
    """Yield the track of each bone to key, parents first."""
    armature = performer.target
    ragdoll = performer.ragdoll
    world = performer.in_metres(np.array(samples.objects))
    played = dict(zip(armature.pose.bones.keys(), np.array(samples.bones).swapaxes(0, 1), strict=True))

    # The simulation saw the armature with its scale made uniform about the root bone. This undoes that.
    links = np.linalg.inv(with_uniform_scale(world))[:, None] @ motion
    root_positions = (np.linalg.inv(world) @ motion[:, 0])[..., 3]
    links[..., 3] += (root_positions - links[:, 0, :, 3])[:, None]

    poses = {}  # the new matrices in the armature's space, by bone
    for link, (name, sampled_bone) in enumerate(zip(ragdoll.names, performer.pose_bone_indices, strict=True)):
        if armature.pose.bones[sampled_bone].name == name:
            poses[name] = links[:, link]
        else:  # It was read from one of Rigify's deforming spine bones, whose stretch no control should get.
            rotations, _ = decompose(links[:, link])
            _, scales = decompose(played[name])
            links[:, link, :3, :3] = rotations * scales[:, None, None]

    # A control is the bone that is keyed to pose a link. Except in Rigify, it is the link's own bone.
    for name, link in channels.controls_of(armature, ragdoll).items():
        bone = armature.data.bones[name]
        rest = bone.matrix_local
        parent_rest = bone.parent.matrix_local if bone.parent else Matrix()
        poses[name] = links[:, link] @ np.linalg.inv(ragdoll.rest[link]) @ np.array(rest)
        parents = _parent_poses(bone, poses, played)
        bases = [
            bone.convert_local_to_pose(
                Matrix(pose), rest, parent_matrix=Matrix(parent), parent_matrix_local=parent_rest, invert=True
            )
            for pose, parent in zip(poses[name].tolist(), parents.tolist(), strict=True)
        ]
        yield LocalTrack(
            armature.pose.bones[name], link, bases, _scale_of(world[0] @ parents[0]), poses[name]
        )


def _parent_poses(bone: Any, poses: dict[str, Floats], played: dict[str, Floats]) -> Floats:
    """Return the parent's new matrices. One that has none goes with its nearest ancestor that has some.

    `poses` has the new matrices and `played` the sampled ones, by bone: (frames, 4, 4) in the armature's
    space.
    """
    if not bone.parent:
        return np.tile(np.eye(4), (len(played[bone.name]), 1, 1))
    if bone.parent.name in poses:
        return poses[bone.parent.name]
    if posed := next((ancestor.name for ancestor in bone.parent_recursive if ancestor.name in poses), None):
        return poses[posed] @ np.linalg.inv(played[posed]) @ played[bone.parent.name]
    return played[bone.parent.name]


def _scale_of(matrix: Floats) -> float:
    """Return a matrix's mean scale, without its sign."""
    return abs(float(decompose(matrix)[1]))
