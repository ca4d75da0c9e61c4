"""A character or a loose prop in a rigid-body bake: its ragdoll, and the poses sampled from the scene.

Other modules call one a performer. A ragdoll's links are the bones that it poses. A prop has one link, which
is the object itself. A loose prop is a mesh that is simulated as one rigid body. A rig is an armature's bones
and skin, as arrays.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ....core.geometry.transforms import decompose
from ....core.physics.skeleton import ragdoll as ragdolls
from ....core.physics.skeleton.ragdoll import Ragdoll
from ....core.physics.skeleton.rig import Rig
from ....core.physics.skeleton.settings import CHAIN_SETTINGS, PREFIX, BoneSettings
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError, about
from ...scene import attributes, coordinates, objects, visibility
from ..skeleton import rigify, rigs
from . import chains

_MIN_DETERMINANT = 1e-24  # A matrix with less has no volume, and no inverse.
_MAX_EVEN_SCALE_RATIO = 1.05


def edits_of(armature: Any) -> dict[str, BoneSettings]:
    """Return the shape and joint settings of each bone on which the user has set any, by the bone's name."""
    names = [PREFIX + name for name in BoneSettings.declared()]
    edited = (bone for bone in armature.pose.bones if any(map(bone.is_property_set, names)))
    edits = {bone.name: BoneSettings.taken_from(bone, PREFIX) for bone in edited}
    # A chain that is marked on a Rigify control or deforming bone is one of the skeleton.
    for name, marked in [(name, settings) for name, settings in edits.items() if settings.chain]:
        if (skeleton_name := rigify.skeleton_bone_of(armature.pose.bones[name]).name) != name:
            values = {setting: getattr(marked, setting) for setting in CHAIN_SETTINGS}
            edits[skeleton_name] = replace(edits.get(skeleton_name, BoneSettings()), **values)
            del edits[name]
    return edits


def read_rigs(context: Any, armatures: list[Any]) -> list[Rig]:
    """Return each armature's bones and skin in Rest Position."""
    with rigs.at_rest(armatures):
        return [rigs.read(context, armature) for armature in armatures]


def ragdoll_of(armature: Any, rig: Rig) -> Ragdoll:
    """Return the ragdoll that fits the rig, with the user's edits. An error names the armature."""
    with about(armature.name):
        return ragdolls.of_rig(rig, edits_of(armature))


@dataclass
class Samples:
    """An object's matrices as Blender evaluated them, in the scene's units, with an item for each frame."""

    objects: list[Floats] = field(default_factory=list)  # its world matrix
    # All of an armature's bone poses, (bones, 4, 4). For a prop, the matrix that its parent gives it.
    bones: list[Floats] = field(default_factory=list)

    def __getitem__(self, frames: slice) -> "Samples":
        return Samples(self.objects[frames], self.bones[frames])


@dataclass
class SimulatedObject:
    """A character or a prop. It holds no Blender data, since the user can edit the scene during a bake."""

    uid: int  # the object's session_uid
    name: str
    ragdoll: Ragdoll
    units: float  # the scene's units in a metre
    pose_bone_indices: list[int]  # for each link, the index of the pose bone to read; empty for a prop
    stretch: Floats  # a prop's scale on each axis, which is built into its shape
    samples: Samples = field(default_factory=Samples)  # what it plays now, from a frame before the bake
    source: Samples | None = None  # what it played before an earlier bake, if it has one
    # By data path and frame, what its properties play before and after the bake.
    outside: dict[str, dict[int, Floats]] = field(default_factory=dict)
    # By data path, the values that the user has changed since an earlier bake, and that this one starts from.
    restart: dict[str, Floats] = field(default_factory=dict)
    jump: Floats | None = None  # the user's move of a prop in the world, where a bake is carried on
    is_retimed: bool = False  # Its earlier bake is dropped whole, though this one starts later.

    @classmethod
    def all_of(cls, context: Any, armatures: list[Any], props: list[Any]) -> list[Self]:
        """Return the characters and then the props, or raise an error if one of them cannot be keyed."""
        for target in (*armatures, *props):
            _check_keyable(target)
        units = coordinates.units_per_metre(context.scene)
        performers = []
        for armature, ragdoll in zip(armatures, _ragdolls_of(context, armatures), strict=True):
            bones = [
                armature.pose.bones.find(rigify.bone_to_sample(armature, name)) for name in ragdoll.names
            ]
            performer = cls(armature.session_uid, armature.name, ragdoll, units, bones, stretch=np.ones(3))
            performer.is_retimed = chains.has_lost_chain(armature, ragdoll)
            performers.append(performer)
        # Blender evaluates even hidden props within this block.
        with visibility.evaluating(context, props):
            return performers + [cls._of_prop(context, prop, units) for prop in props]

    @classmethod
    def _of_prop(cls, context: Any, prop: Any, units: float) -> Self:
        """Return a loose prop, with a shape that is fitted to its evaluated mesh at its present scale."""
        mesh = prop.evaluated_get(context.evaluated_depsgraph_get()).data
        stretch = np.abs(prop.matrix_world.to_scale())
        vertices = attributes.read(mesh, "position") * stretch if len(mesh.vertices) else np.zeros((1, 3))
        if not 0 < np.ptp(vertices, axis=0).max() < np.inf or not stretch.all():
            raise RidgeliftError(f"{prop.name} is a loose prop, but has no size")
        ragdoll = ragdolls.of_prop(prop.name, prop.ridgelift_prop, vertices)
        return cls(prop.session_uid, prop.name, ragdoll, units, pose_bone_indices=[], stretch=stretch)

    @property
    def is_character(self) -> bool:
        """Whether it is an armature, and not a prop."""
        return bool(self.pose_bone_indices)

    @property
    def target(self) -> Any:
        """The Blender object. It is an error if the object, or one of the ragdoll's bones, is gone."""
        target = objects.by_uid().get(self.uid)
        if not target or (self.is_character and set(self.ragdoll.names) - set(target.pose.bones.keys())):
            raise RidgeliftError(f"{self.name} was deleted or changed during the bake")
        return target

    def name_of_link(self, link: int) -> str:
        """Return the words for a link in a message."""
        return f"{self.name}'s bone {self.ragdoll.names[link]!r}" if self.is_character else self.name

    def sample(self, target: Any, into: Samples) -> None:
        """Append the object's matrices at the current frame to the samples.

        `target` is `self.target`, which a caller looks up once for all frames.
        """
        into.objects.append(np.array(target.matrix_world))
        if self.is_character:
            into.bones.append(rigs.matrices_of(target.pose.bones, "matrix"))
        elif target.parent:
            parent = target.matrix_world @ target.matrix_local.inverted_safe() @ target.matrix_parent_inverse
            into.bones.append(np.array(parent))
        else:
            into.bones.append(np.eye(4))

    def in_metres(self, matrices: Floats) -> Floats:
        """Return world matrices that give metres in place of the scene's units."""
        return matrices * np.array([[1 / self.units]] * 3 + [[1]])

    def links_in(self, samples: Samples, first_frame: int) -> Floats:
        """Return the links' world matrices in metres, (frames, links, 4, 4). `first_frame` is for messages.

        Rigid bodies cannot shear, so an armature's uneven scale is made uniform about its root bone.
        """
        world = self.in_metres(np.array(samples.objects))
        if not self.is_character:
            links = world[:, None] / np.append(self.stretch, 1)
            self._check_invertible(links, first_frame)
            return links
        poses = np.array(samples.bones)[:, self.pose_bone_indices]
        self._check_invertible(world[:, None] @ poses, first_frame)
        links = with_uniform_scale(world)[:, None] @ poses
        root_positions = (world @ poses[:, 0])[..., 3]
        links[..., 3] += (root_positions - links[:, 0, :, 3])[:, None]
        return links

    def links_now(self, context: Any) -> Floats:
        """Return the links' world matrices in metres at the current frame, (links, 4, 4)."""
        context.view_layer.update()
        samples = Samples()
        self.sample(self.target, samples)
        return self.links_in(samples, context.scene.frame_current)[0]

    def _check_invertible(self, links: Floats, first_frame: int) -> None:
        """Raise an error that names the first link and frame whose matrix is singular or not finite.

        `links` are (frames, links, 4, 4), from `first_frame` on.
        """
        volumes = np.abs(np.linalg.det(np.nan_to_num(links[..., :3, :3])))
        is_invalid = ~np.isfinite(links).all(axis=(2, 3)) | (volumes < _MIN_DETERMINANT)
        if is_invalid.any():
            row, link = np.argwhere(is_invalid)[0]
            raise RidgeliftError(
                f"{self.name_of_link(link)} has no size, or no valid pose, at frame {first_frame + row}"
            )

    def notes(self) -> list[str]:
        """Return a warning for the user if a character's scale is uneven at the bake's first frame."""
        largest, _, smallest = np.linalg.svd(self.samples.objects[1][:3, :3], compute_uv=False)
        if self.is_character and largest > _MAX_EVEN_SCALE_RATIO * smallest:
            return [
                f"{self.name}'s scale is uneven, so limbs stretch as they turn: apply it for true contacts"
            ]
        return []


def _check_keyable(target: Any) -> None:
    """Raise an error if a bake cannot write keys on the object, or if they would not show."""
    if target.library:
        raise RidgeliftError(
            f"{target.name} is linked from another file: make a library override of it first"
        )
    if target.rigid_body:
        raise RidgeliftError(f"{target.name} is one of Blender's rigid bodies too: remove that first")
    if target.animation_data and target.animation_data.use_tweak_mode:
        raise RidgeliftError(f"{target.name} has an NLA strip open for editing: leave Tweak Mode first")
    if target.type == "ARMATURE" and target.data.pose_position == "REST":
        raise RidgeliftError(
            f"{target.name} is in Rest Position, where no animation shows: choose Pose Position"
        )


def _ragdolls_of(context: Any, armatures: list[Any]) -> list[Ragdoll]:
    """Return each armature's ragdoll. A crowd is mostly copies of one rig, which is fitted only once."""
    fitted: list[tuple[Rig, dict[str, BoneSettings], Ragdoll]] = []
    for armature, rig in zip(armatures, read_rigs(context, armatures), strict=True):
        edits = edits_of(armature)
        copies = (
            ragdoll for other, other_edits, ragdoll in fitted if other_edits == edits and rig.is_like(other)
        )
        fitted.append((rig, edits, next(copies, None) or ragdoll_of(armature, rig)))
    return [ragdoll for _, _, ragdoll in fitted]


def with_uniform_scale(matrices: Floats) -> Floats:
    """Return the matrices with their vertical scale on every axis, so that feet stay on the floor."""
    rotations, scales = decompose(matrices)
    vertical_scales = np.sign(scales) * np.linalg.norm(matrices[:, 2, :3], axis=1)
    uniform = matrices.copy()
    uniform[:, :3, :3] = rotations * vertical_scales[:, None, None]
    return uniform
