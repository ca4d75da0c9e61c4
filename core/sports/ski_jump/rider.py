"""A jump on the user's own humanoid, and a fall as a ragdoll's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.rigged_models import SCALE, TRANSLATION
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...geometry.transforms import X, Y, Z, axes_along, compose, decompose, matrices_from_rotation_vectors
from ...physics.rigid.actor import Actor, Environment
from ...physics.skeleton import ragdoll as dolls
from ...physics.skeleton.ragdoll import Ragdoll
from ...physics.skeleton.rig import Rig
from ...physics.skeleton.settings import BakeSettings, BoneSettings, BulkSettings, SurfaceSettings
from ...runtime.arrays import Floats
from . import figure
from .figure import ARM, HEAD, HIPS, LEFT, RIGHT, SHIN, SKELETON, SKI, THIGH, TORSO
from .motion import SLIDING

SKIS = [LEFT + SKI, RIGHT + SKI]
_SKI = BulkSettings(mass=3), SurfaceSettings(friction=0.08, bounce=0.1)
# The figure's bones that a part of the trunk lies between, and how far towards the second.
_TRUNK = {
    "Pelvis": (HIPS, TORSO, 0.72),
    "Abdomen": (HIPS, TORSO, 0.88),
    "Chest": (HIPS, TORSO, 1.0),
    "Neck": (TORSO, HEAD, 0.55),
    "Head": (TORSO, HEAD, 1.0),
}
# The figure's bone for a part of a limb, and the way that the part folds when it hangs.
_LIMBS = {"Thigh": (THIGH, Y), "Shin": (SHIN, -Y), "Upper Arm": (ARM, Y), "Forearm": (ARM, Y)}


def bones_of(poses: Floats) -> Floats:
    """The generated figure's bones in the world, (frames, bones, 4, 4)."""
    offsets = SKELETON.heads - SKELETON.heads[np.maximum(SKELETON.parents, 0)]
    world = compose(to_matrices(poses[..., :SCALE]), offsets + poses[..., TRANSLATION:])
    for bone, parent in list(enumerate(SKELETON.parents))[1:]:
        world[:, bone] = world[:, parent] @ world[:, bone]
    return world


def poses_of(world: Floats) -> Floats:
    own = np.linalg.inv(world[:, np.maximum(SKELETON.parents, 0)]) @ world
    own[:, HIPS] = world[:, HIPS]
    shifts = own[..., :3, 3] - SKELETON.heads + SKELETON.heads[np.maximum(SKELETON.parents, 0)]
    return np.concatenate(
        [to_quaternions(own[..., :3, :3]), np.ones((*own.shape[:2], 1)), shifts.round(9)], axis=2
    )


@dataclass(frozen=True)
class Ride:
    """A doll's links, and two skis by the place of the figure's ankle, at each frame."""

    name: str
    doll: Ragdoll
    links: Floats
    skis: Floats
    bulk: BulkSettings

    @classmethod
    def generated(cls, world: Floats, mass: float) -> Self:
        model, count = figure.jumper(), len(SKELETON.names)
        is_body = ~np.isin(range(count), SKIS)
        rest, skin = compose(np.tile(np.eye(3), (count, 1, 1)), SKELETON.heads), is_body[model.bones]
        rig = Rig(
            SKELETON.names,
            SKELETON.parents,
            rest,
            np.zeros(count),
            is_body,
            ~is_body,
            np.zeros(count, bool),
            model.vertices[skin].astype(float),
            model.bones[skin],
            is_body,
        )
        doll = dolls.of_rig(rig, {SKELETON.names[TORSO]: BoneSettings(body="ALWAYS")})
        return cls("Jumper", doll, world[:, cls.bones_in(doll)], world[:, SKIS], BulkSettings(mass=mass))

    @staticmethod
    def bones_in(doll: Ragdoll) -> list[int]:
        return [SKELETON.names.index(name) for name in doll.names]

    @classmethod
    def of_humanoid(cls, name: str, doll: Ragdoll, scale: float, bulk: BulkSettings, world: Floats) -> Self:
        """Each part turns as the figure's does, and the whole stands on the figure's skis."""
        assert doll.axes is not None
        roles = {body.role: body for body in doll.bodies}
        turns = _turns(doll, world[..., :3, :3], is_mirrored=scale < 0)
        links = np.empty((len(world), len(doll.names), 4, 4))
        for link, parent in enumerate(doll.parents):
            links[:, link] = (
                links[:, parent] @ np.linalg.inv(doll.rest[parent]) @ doll.rest[link] if link else np.eye(4)
            )
            if link in turns:
                links[:, link, :3, :3] = scale * turns[link]

        skis = world[:, SKIS].copy()
        for ski, side in enumerate(("Left", "Right")[:: 1 if scale > 0 else -1]):
            foot = roles.get(f"{side} Foot") or roles.get(f"{side} Shin") or roles[f"{side} Thigh"]
            up = doll.rest[foot.link, :3, :3].T @ doll.axes[:, 2]
            drop = np.abs(up @ foot.shape.axes) @ foot.shape.half + foot.shape.radius - foot.shape.centre @ up
            sole = (links[:, foot.link] @ (*(-drop * up), 1))[:, :3]
            skis[:, ski, :3, 3] = sole + skis[:, ski, :3, 2] * (figure.ANKLE - figure.SKI_THICKNESS)
        shift = (world[:, SKIS] - skis)[..., :3, 3].mean(axis=1, keepdims=True)
        links[..., :3, 3] += shift
        skis[..., :3, 3] += shift
        return cls(name, doll, links, skis, bulk)

    def falling(self, frame: int, count: int, stage: Environment) -> tuple[Self, list[str]]:
        """Limp from this frame, for `count` more, with the skis let go."""
        from ...physics.rigid.baking import bake_ragdolls  # Late, since an Intel Mac has no MuJoCo.

        def limp(
            name: str, doll: Ragdoll, links: Floats, bulk: BulkSettings, surface: SurfaceSettings
        ) -> Actor:
            lead = links[[frame - 1, frame, frame]]
            return Actor.limp(name, doll, lead, count, bulk=bulk, surface=surface)

        ski = dolls.of_prop("a ski", "HULL", figure.ski().vertices.astype(float))
        actors = [limp(self.name, self.doll, self.links, self.bulk, SurfaceSettings(friction=SLIDING))]
        actors += [limp("a ski", ski, self.skis[:, [side]], *_SKI) for side in range(2)]
        movers = [each.from_frame(frame) for each in stage.moving_colliders]
        later = replace(stage, first_frame=stage.first_frame + frame, moving_colliders=movers)
        ((body, *skis), _), notes = bake_ragdolls(actors, later, BakeSettings())
        links, both = np.vstack([self.links[:frame], body]), np.vstack([self.skis[:frame], np.hstack(skis)])
        return replace(self, links=links, skis=both), notes


def _turns(doll: Ragdoll, figures: Floats, is_mirrored: bool) -> dict[int, Floats]:
    """By link, for each that the figure has a part for."""
    assert doll.axes is not None
    rests, _ = decompose(doll.rest)
    # A negative scale turns a body inside out through a point, which is a mirror and half a turn.
    upright = matrices_from_rotation_vectors(X * np.pi * is_mirrored)
    turns = {0: figures[:, TORSO] @ upright @ doll.axes.T @ rests[0]}
    for body in doll.bodies:
        side, _, part = body.role.partition(" ")
        first, standing = LEFT if (side == "Left") != is_mirrored else RIGHT, doll.axes.T @ rests[body.link]
        if body.role in _TRUNK:
            turns[body.link] = _between(figures, *_TRUNK[body.role]) @ upright @ standing
        elif part == "Foot":
            turns[body.link] = figures[:, first + SKI] @ upright @ standing
        elif part in _LIMBS:
            bone, fold = _LIMBS[part]
            turns[body.link] = (
                figures[:, first + bone] @ upright @ axes_along(-Z, fold) @ body.joint.child_frame.T
            )
    return turns


def _between(figures: Floats, first: int, second: int, share: float) -> Floats:
    way = Rotation.from_matrix(figures[:, first].swapaxes(1, 2) @ figures[:, second]).as_rotvec()
    return figures[:, first] @ matrices_from_rotation_vectors(share * way)
