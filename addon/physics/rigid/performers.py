"""The objects that a bake moves: rigs and loose props."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ....core.geometry.transforms import decompose
from ....core.physics.skeleton import ragdoll as dolls
from ....core.physics.skeleton.ragdoll import Ragdoll
from ....core.physics.skeleton.rig import Rig
from ....core.physics.skeleton.settings import PREFIX, BoneSettings
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError, about
from ...scene import attributes, coordinates, objects, records, visibility
from ..skeleton import rigify, rigs
from ..soft import originals

NONE_CHOSEN = "Select a rigged character"


def chosen_rigs(context: Any) -> list[Any]:
    """Selecting a character's mesh is as good as selecting its armature."""
    return rigs_among(context.view_layer.objects.selected)


def rigs_among(targets: Iterable[Any]) -> list[Any]:
    found = {each if each.type == "ARMATURE" else rigs.deformer_of(each) for each in targets}
    characters = (each for each in found if each and not records.is_a(each, originals.RIG_KIND))
    return sorted(characters, key=lambda each: each.name)


def walkers(context: Any) -> list[Any]:
    """The active character, and then any others that are selected."""
    active = context.view_layer.objects.active
    return list(dict.fromkeys([*rigs_among([active] if active else []), *chosen_rigs(context)]))


def loose_props(context: Any) -> list[Any]:
    """Return the loose props that are visible at the present frame."""
    return [each for each in props_to_bake(context) if each.visible_get()]


def props_to_bake(context: Any) -> list[Any]:
    """Return the loose props that are visible, or are keyed to appear."""
    meshes = (
        each for each in context.view_layer.objects if each.type == "MESH" and each.ridgelift_prop != "NONE"
    )
    return sorted((each for each in meshes if visibility.can_show(context, each)), key=lambda each: each.name)


def edits_of(armature: Any) -> dict[str, BoneSettings]:
    names = [PREFIX + name for name in BoneSettings.declared()]
    edited = (bone for bone in armature.pose.bones if any(map(bone.is_property_set, names)))
    return {bone.name: BoneSettings.taken_from(bone, PREFIX) for bone in edited}


def read_rigs(context: Any, armatures: list[Any]) -> list[Rig]:
    with rigs.at_rest(armatures):
        return [rigs.read(context, each) for each in armatures]


def ragdoll_of(armature: Any, rig: Rig) -> Ragdoll:
    with about(armature.name):
        return dolls.of_rig(rig, edits_of(armature))


@dataclass
class Samples:
    """A row a frame."""

    objects: list[Floats] = field(default_factory=list)  # its world matrix
    bones: list[Floats] = field(
        default_factory=list
    )  # all its bones' poses; or a prop's matrix before its own transform

    def __getitem__(self, frames: slice) -> "Samples":
        return Samples(self.objects[frames], self.bones[frames])


@dataclass
class SimulatedObject:
    uid: int
    name: str
    ragdoll: Ragdoll
    units: float  # a metre
    shown_by: list[int]  # for each link, the pose bone to read; empty for a prop
    stretch: Floats  # a prop's uneven scale, which is part of its shape
    samples: Samples = field(default_factory=Samples)
    source: Samples | None = None  # as it was before an earlier bake
    outside: dict[str, dict[int, Floats]] = field(
        default_factory=dict
    )  # channels' values before and after the bake
    restart: dict[str, Floats] = field(
        default_factory=dict
    )  # channels that the user has changed since a bake
    jump: Floats | None = None  # the user's move in the world, where a bake is carried on from a frame
    is_retimed: bool = False  # Its earlier bake is dropped whole, though this one starts later.

    @classmethod
    def all_of(cls, context: Any, armatures: list[Any], props: list[Any]) -> list[Self]:
        for each in (*armatures, *props):
            if each.library:
                raise RidgeliftError(
                    f"{each.name} is linked from another file: make a library override of it first"
                )
            if each.rigid_body:
                raise RidgeliftError(f"{each.name} is one of Blender's rigid bodies too: remove that first")
            if each.animation_data and each.animation_data.use_tweak_mode:
                raise RidgeliftError(f"{each.name} has an NLA strip open for editing: leave Tweak Mode first")
        for each in armatures:
            if each.data.pose_position == "REST":
                raise RidgeliftError(
                    f"{each.name} is in Rest Position, where no animation shows: choose Pose Position"
                )
        units, made = coordinates.units_per_metre(context.scene), []
        known: list[tuple[Rig, object, Ragdoll]] = []
        for armature, rig in zip(armatures, read_rigs(context, armatures), strict=True):
            # A crowd is mostly copies.
            edits = edits_of(armature)
            same = (doll for other, its_edits, doll in known if its_edits == edits and rig.is_like(other))
            known.append((rig, edits, doll := next(same, None) or ragdoll_of(armature, rig)))
            shown_by = [armature.pose.bones.find(rigify.showing(armature, name)) for name in doll.names]
            made.append(cls(armature.session_uid, armature.name, doll, units, shown_by, np.ones(3)))
        with visibility.evaluating(context, props):
            made += [cls._of_prop(context, each, units) for each in props]
        return made

    @classmethod
    def _of_prop(cls, context: Any, prop: Any, units: float) -> Self:
        mesh = prop.evaluated_get(context.evaluated_depsgraph_get()).data
        stretch = np.abs(prop.matrix_world.to_scale())
        vertices = attributes.read(mesh, "position") * stretch if len(mesh.vertices) else np.zeros((1, 3))
        if not 0 < np.ptp(vertices, axis=0).max() < np.inf or not stretch.all():
            raise RidgeliftError(f"{prop.name} is a loose prop, but has no size")
        doll = dolls.of_prop(prop.name, prop.ridgelift_prop, vertices)
        return cls(prop.session_uid, prop.name, doll, units, [], stretch)

    @property
    def target(self) -> Any:
        found = objects.by_uid().get(self.uid)
        if not found or (self.shown_by and set(self.ragdoll.names) - set(found.pose.bones.keys())):
            raise RidgeliftError(f"{self.name} was deleted or changed during the bake")
        return found

    def sample(self, target: Any, into: Samples) -> None:
        into.objects.append(np.array(target.matrix_world))
        if self.shown_by:
            into.bones.append(rigs.matrices_of(target.pose.bones, "matrix"))
        else:
            parent = target.matrix_world @ target.matrix_local.inverted_safe() @ target.matrix_parent_inverse
            into.bones.append(np.array(parent) if target.parent else np.eye(4))

    def in_metres(self, matrices: Floats) -> Floats:
        return matrices * np.array([[1 / self.units]] * 3 + [[1]])

    def links_in(self, samples: Samples, first_frame: int) -> Floats:
        """In the world, in metres. An armature's uneven scale is evened out about its root."""
        objects = self.in_metres(np.array(samples.objects))
        if self.shown_by:
            poses = np.array(samples.bones)[:, self.shown_by]
            self._refuse_flat(objects[:, None] @ poses, first_frame)
            links = evened(objects)[:, None] @ poses
            links[..., 3] += ((objects @ poses[:, 0])[..., 3] - links[:, 0, :, 3])[:, None]
            return links
        return self._refuse_flat(objects[:, None] / np.append(self.stretch, 1), first_frame)

    def links_now(self, context: Any) -> Floats:
        context.view_layer.update()
        self.sample(self.target, now := Samples())
        return self.links_in(now, context.scene.frame_current)[0]

    def _refuse_flat(self, links: Floats, first_frame: int) -> Floats:
        volumes = np.abs(np.linalg.det(np.nan_to_num(links[..., :3, :3])))
        for frame, link in np.argwhere(~np.isfinite(links).all(axis=(2, 3)) | (volumes < 1e-24))[:1]:
            bone = f"'s bone {self.ragdoll.names[link]!r}" if self.shown_by else ""
            raise RidgeliftError(
                f"{self.name}{bone} has no size, or no valid pose, at frame {first_frame + frame}"
            )
        return links

    def notes(self) -> list[str]:
        scales = np.linalg.svd(self.samples.objects[1][:3, :3], compute_uv=False)
        if self.shown_by and scales[0] > 1.05 * scales[2]:
            return [
                f"{self.name}'s scale is uneven, so limbs stretch as they turn: apply it for true contacts"
            ]
        return []


def evened(objects: Floats) -> Floats:
    """Return the matrices with their vertical scale on every axis, so that feet stay on the floor."""
    (turns, scales), even = decompose(objects), objects.copy()
    scales = np.sign(scales) * np.linalg.norm(objects[:, 2, :3], axis=1)
    even[:, :3, :3] = turns * scales[:, None, None]
    return even
