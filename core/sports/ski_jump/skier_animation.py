"""Transferring the generated figure's jump to a ragdoll, to animate a humanoid or to simulate a fall.

A ragdoll's links are its bones, parents first, and its bodies are the links that have a shape and a role such
as "Left Thigh". Its `axes` are the humanoid's right, forward and up at rest. Matrices are 4 x 4, in the
world, in metres. `bones` are the generated figure's, as (frames, bones, 4, 4). A pose has a row for each of
those bones: a quaternion, a scale and a translation, in its parent's axes.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.rigged_models import SCALE, TRANSLATION
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...geometry.transforms import X, Y, Z, axes_along, compose, decompose, matrices_from_rotation_vectors
from ...physics.rigid.actor import Actor, Environment
from ...physics.skeleton import ragdoll as ragdolls
from ...physics.skeleton.ragdoll import Ragdoll
from ...physics.skeleton.rig import Rig, skin_points
from ...physics.skeleton.settings import BakeSettings, BoneSettings, BulkSettings, SurfaceSettings
from ...runtime.arrays import Floats
from . import figure
from .figure import ARM, HEAD, HIPS, LEFT, RIGHT, SHIN, SKELETON, SKI, THIGH, TORSO
from .motion import FALLEN_FRICTION
from .skis import SKI_THICKNESS

_SKI_BONES = [LEFT + SKI, RIGHT + SKI]
_PARENTS = np.maximum(SKELETON.parents, 0)  # The root counts as its own parent.
_SKI_BULK = BulkSettings(mass=3)
_SKI_SURFACE = SurfaceSettings(friction=0.08, bounce=0.1)
_BODY_SURFACE = SurfaceSettings(friction=FALLEN_FRICTION)
# For each role in the trunk: the figure's two bones that it lies between, and how far towards the second.
_TRUNK = {
    "Pelvis": (HIPS, TORSO, 0.44),
    "Abdomen": (HIPS, TORSO, 0.76),
    "Chest": (HIPS, TORSO, 1.0),
    "Neck": (TORSO, HEAD, 0.55),
    "Head": (TORSO, HEAD, 1.0),
}
# For each part of a limb: the figure's bone, and the direction that the part folds in when it hangs down.
_LIMBS = {"Thigh": (THIGH, Y), "Shin": (SHIN, -Y), "Upper Arm": (ARM, Y), "Forearm": (ARM, Y)}


def bones_from_poses(poses: Floats) -> Floats:
    """Return the figure's bones in the world, by forward kinematics from a pose for each frame."""
    rest_offsets = SKELETON.heads - SKELETON.heads[_PARENTS]
    bones = compose(to_matrices(poses[..., :SCALE]), rest_offsets + poses[..., TRANSLATION:])
    for bone in range(1, len(_PARENTS)):
        bones[:, bone] = bones[:, _PARENTS[bone]] @ bones[:, bone]
    return bones


def _poses_from_bones(bones: Floats) -> Floats:
    """Return the pose for each frame. This is the inverse of `bones_from_poses`."""
    local = np.linalg.inv(bones[:, _PARENTS]) @ bones
    local[:, HIPS] = bones[:, HIPS]
    translations = local[..., :3, 3] - SKELETON.heads + SKELETON.heads[_PARENTS]
    translations = translations.round(9)  # so that a bone that never moves has exactly none
    scales = np.ones((*local.shape[:2], 1))
    return np.concatenate([to_quaternions(local[..., :3, :3]), scales, translations], axis=2)


def _figure_bones_of(ragdoll: Ragdoll) -> list[int]:
    """Return the figure's bone for each link of the figure's own ragdoll."""
    return [SKELETON.names.index(name) for name in ragdoll.names]


@dataclass(frozen=True)
class SkierAnimation:
    """The motion of a ragdoll and its two skis."""

    name: str
    ragdoll: Ragdoll
    links: Floats  # (frames, links, 4, 4)
    skis: Floats  # (frames, 2, 4, 4), each with its origin where the figure's ankle would be
    bulk: BulkSettings  # the ragdoll's mass

    @classmethod
    def of_figure(cls, bones: Floats, mass: float) -> Self:
        """Return the animation of the generated figure itself, with a ragdoll made from its mesh."""
        skin, owners = skin_points(figure.jumper())
        count = len(SKELETON.names)
        is_body = ~np.isin(range(count), _SKI_BONES)
        is_on_body = is_body[owners]
        rig = Rig(
            SKELETON.names,
            SKELETON.parents,
            rest=compose(np.tile(np.eye(3), (count, 1, 1)), SKELETON.heads),
            lengths=np.zeros(count),
            deforms=is_body,
            is_control=~is_body,
            rides=np.zeros(count, bool),
            skin=skin[is_on_body],
            owners=owners[is_on_body],
            is_weighted=is_body,
        )
        # The torso gets a rigid body of its own, whatever the automatic choice would be.
        ragdoll = ragdolls.of_rig(rig, {SKELETON.names[TORSO]: BoneSettings(body="ALWAYS")})
        links = bones[:, _figure_bones_of(ragdoll)]
        return cls("Jumper", ragdoll, links, bones[:, _SKI_BONES], BulkSettings(mass=mass))

    def figure_poses(self) -> Floats:
        """Return the generated figure's pose for each frame of an animation that `of_figure` began."""
        bones = np.empty((len(self.links), len(SKELETON.names), 4, 4))
        bones[:, _figure_bones_of(self.ragdoll)] = self.links
        bones[:, _SKI_BONES] = self.skis
        return _poses_from_bones(bones)

    @classmethod
    def of_humanoid(
        cls, name: str, ragdoll: Ragdoll, scale: float, bulk: BulkSettings, bones: Floats
    ) -> Self:
        """Return the figure's animation, retargeted to a humanoid whose scale is negative if it is mirrored.

        Each part rotates as the figure's does, and the whole is moved so that its skis are at the figure's.
        """
        rotations = _retargeted_rotations(ragdoll, bones[..., :3, :3], is_mirrored=scale < 0)
        links = np.empty((len(bones), len(ragdoll.names), 4, 4))
        links[:, 0] = np.eye(4)
        for link, parent in enumerate(ragdoll.parents):
            if link > 0:
                links[:, link] = links[:, parent] @ np.linalg.inv(ragdoll.rest[parent]) @ ragdoll.rest[link]
            if link in rotations:
                links[:, link, :3, :3] = scale * rotations[link]

        skis = bones[:, _SKI_BONES].copy()
        sides = ("Left", "Right") if scale > 0 else ("Right", "Left")
        for ski, side in enumerate(sides):
            ankle_offset = skis[:, ski, :3, 2] * (figure.ANKLE_HEIGHT - SKI_THICKNESS)
            skis[:, ski, :3, 3] = _sole_positions(ragdoll, links, side) + ankle_offset
        shift = (bones[:, _SKI_BONES] - skis)[..., :3, 3].mean(axis=1, keepdims=True)
        links[..., :3, 3] += shift
        skis[..., :3, 3] += shift
        return cls(name, ragdoll, links, skis, bulk)

    def with_fall(self, frame: int, frame_count: int, environment: Environment) -> tuple[Self, list[str]]:
        """Return this animation up to `frame`, followed by a simulated fall, and the simulation's warnings.

        The body is limp for those `frame_count` frames, and the skis come off.
        """
        from ...physics.rigid.baking import bake_ragdolls  # This is late because an Intel Mac has no MuJoCo.

        def limp_actor(
            name: str, ragdoll: Ragdoll, links: Floats, bulk: BulkSettings, surface: SurfaceSettings
        ) -> Actor:
            """Return a limp ragdoll that starts with the pose and the velocity of these links at `frame`."""
            around_start = links[[frame - 1, frame, frame]]  # as the frames before, at and after its start
            return Actor.limp(name, ragdoll, around_start, frame_count, bulk=bulk, surface=surface)

        ski = ragdolls.of_prop("a ski", "HULL", figure.ski().vertices.astype(float))
        actors = [limp_actor(self.name, self.ragdoll, self.links, self.bulk, _BODY_SURFACE)]
        actors += [limp_actor("a ski", ski, self.skis[:, [side]], _SKI_BULK, _SKI_SURFACE) for side in (0, 1)]
        from_the_fall = replace(
            environment,
            first_frame=environment.first_frame + frame,
            moving_colliders=[collider.from_frame(frame) for collider in environment.moving_colliders],
        )
        # Each motion is the (frames, links, 4, 4) of one actor, which is a ragdoll to simulate.
        (motions, _), notes = bake_ragdolls(actors, from_the_fall, BakeSettings())
        body_motion, *ski_motions = motions
        links = np.vstack([self.links[:frame], body_motion])
        skis = np.vstack([self.skis[:frame], np.hstack(ski_motions)])
        return replace(self, links=links, skis=skis), notes


def _sole_positions(ragdoll: Ragdoll, links: Floats, side: str) -> Floats:
    """Return the (frames, 3) point under the "Left" or "Right" foot, or under the lowest part of that leg."""
    assert ragdoll.axes is not None
    by_role = {body.role: body for body in ragdoll.bodies}
    foot = by_role.get(f"{side} Foot") or by_role.get(f"{side} Shin") or by_role[f"{side} Thigh"]
    up = ragdoll.rest[foot.link, :3, :3].T @ ragdoll.axes[:, 2]  # in the foot's axes
    shape = foot.shape  # a box with rounded edges
    depth = np.abs(up @ shape.axes) @ shape.half + shape.radius - shape.centre @ up
    return (links[:, foot.link] @ (*(-depth * up), 1))[:, :3]


def _retargeted_rotations(ragdoll: Ragdoll, figure_rotations: Floats, is_mirrored: bool) -> dict[int, Floats]:
    """Return the (frames, 3, 3) rotations of the root, and of each link that the figure has a bone for.

    They are keyed by link. `figure_rotations` is (frames, bones, 3, 3).
    """
    assert ragdoll.axes is not None
    rest_rotations, _ = decompose(ragdoll.rest)
    # A negative scale reflects through a point, which is a mirror and half a turn. This undoes the half turn.
    unflip = matrices_from_rotation_vectors(X * np.pi * is_mirrored)
    rotations = {0: figure_rotations[:, TORSO] @ unflip @ ragdoll.axes.T @ rest_rotations[0]}
    for body in ragdoll.bodies:
        side_name, _, part = body.role.partition(" ")
        side = LEFT if (side_name == "Left") != is_mirrored else RIGHT
        at_rest = ragdoll.axes.T @ rest_rotations[body.link]  # in the figure's axes
        if body.role in _TRUNK:
            first, second, fraction = _TRUNK[body.role]
            between = _slerp(figure_rotations[:, first], figure_rotations[:, second], fraction)
            rotations[body.link] = between @ unflip @ at_rest
        elif part == "Foot":
            rotations[body.link] = figure_rotations[:, side + SKI] @ unflip @ at_rest
        elif part in _LIMBS:
            # The figure's limbs hang down at rest, and the humanoid's may not.
            bone, fold = _LIMBS[part]
            # `axes_along` gives a frame with Y down the limb, and `child_frame` is that frame in the link.
            hanging = figure_rotations[:, side + bone] @ unflip @ axes_along(-Z, fold)
            rotations[body.link] = hanging @ body.joint.child_frame.T
    return rotations


def _slerp(start: Floats, end: Floats, fraction: float) -> Floats:
    """Return the (n, 3, 3) rotations this fraction of the way from `start` to `end`."""
    rotation_vectors = Rotation.from_matrix(start.swapaxes(1, 2) @ end).as_rotvec()
    return start @ matrices_from_rotation_vectors(fraction * rotation_vectors)
