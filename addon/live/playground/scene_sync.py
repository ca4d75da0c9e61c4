"""Posing the scene's own objects as the playground's bodies.

A performer is a character or a loose prop in Blender, and its actor is the same thing in the simulation. A
piece is a toy, an apple or a shot from the hand. A ragdoll's links are its bones, and a bone's carrier is
the rigid body that it follows. `changes` undoes its edits when it is closed.
"""

from contextlib import ExitStack
from typing import Any

import numpy as np
from mathutils import Matrix

from ....core.geometry.rotation_arrays import to_matrices
from ....core.geometry.transforms import compose
from ....core.session.playground.world import Playground
from ...physics.rigid import bone_controls
from ...physics.skeleton import rigs
from ...runtime import compat
from ...runtime.transaction import Transaction
from ...scene import coordinates, objects
from ..soft_bodies import ShownSoftBodies
from .participants import Participants

_MIN_CHANGE = 1e-4  # in a matrix, for which it is worth updating an object


class Puppets(ExitStack):
    """The objects that the simulation moves. Their animation is muted, and closing this restores them."""

    def __init__(
        self, context: Any, participants: Participants, playground: Playground, shots: list[int]
    ) -> None:
        """Take over the participants' objects: mute their animation, and unparent the props and pieces.

        `shots` has the session_uids of the objects that the hands fire.
        """
        super().__init__()
        found = objects.by_uid(context.scene)
        self._soft_bodies, soft_targets = None, []
        if soft := playground.soft_bodies:
            parts = participants.soft_parts
            shown = ShownSoftBodies(context, [found[each.uid] for each in parts], parts, soft.simulation)
            self._soft_bodies, soft_targets = self.enter_context(shown), shown.targets
        changes = self.enter_context(Transaction())
        first_bodies = playground.simulation.rigid_model.firsts  # the index of each actor's first body
        # This (4, 1) column scales the rows of a world matrix from metres to the scene's units.
        self._to_units = 1 / coordinates.in_metres(context.scene, np.ones((4, 1)))
        self._skeletons = []
        self._free_objects = []
        bodies = []
        body_to_prop = []
        for performer, actor, first_body in zip(
            participants.performers, playground.setup.all_actors, first_bodies, strict=False
        ):
            target = found[performer.uid]
            _mute_animation(changes, target)
            if performer.is_character:
                self._skeletons.append(_Skeleton(changes, performer, actor, first_body))
            else:
                self._free_objects.append(_unparented(changes, target))
                bodies.append(first_body)
                # This takes the object's own axes and scale to its rigid body's axes.
                body_to_prop.append(compose(actor.joint_frames[0].T * actor.scales[0] * performer.stretch, 0))
        self._prop_bodies = np.array(bodies, int)
        self._body_to_prop = np.reshape(body_to_prop, (-1, 4, 4))
        for target in (found[uid] for uid in (*participants.pieces, *shots)):
            _mute_animation(changes, target)
            self._free_objects.append(_unparented(changes, target))
        units = self._to_units[0, 0]
        self._column_scales = np.ones((len(self._free_objects), 1, 4))
        first_shot = len(self._free_objects) - len(shots)  # A shot's axes are in units already.
        self._column_scales[first_shot:, :, :3] = 1 / units
        self._shown = np.full((len(self._free_objects), 4, 4), np.inf)
        # Its vertices are written in the axes that a soft body starts with, so its object must stay there.
        for target, body in zip(soft_targets, playground.setup.soft_bodies, strict=True):
            if target.parent or target.animation_data or target.constraints:
                _mute_animation(changes, target)
                _unparented(changes, target).matrix_world = Matrix(
                    (body.mesh.matrices[0] * self._to_units).tolist()
                )

    def show(self, playground: Playground) -> None:
        """Pose the armatures, props, toys, shots and soft bodies as the simulation has them."""
        shown = playground.simulation.shown()
        bodies = compose(to_matrices(shown["rotation"]), shown["position"])
        for skeleton in self._skeletons:
            skeleton.show(bodies)
        matrices = (
            np.concatenate([bodies[self._prop_bodies] @ self._body_to_prop, playground.pieces()])
            * self._to_units
            * self._column_scales
        )
        for number in np.flatnonzero(np.abs(matrices - self._shown).max(axis=(1, 2)) > _MIN_CHANGE):
            self._free_objects[number].matrix_world = Matrix(matrices[number].tolist())
            self._shown[number] = matrices[number]
        if self._soft_bodies:
            self._soft_bodies.show(playground.soft_bodies.simulation)


def _mute_animation(changes: Transaction, target: Any) -> None:
    """Turn off an object's constraints, action, NLA and drivers until `changes` is closed."""
    for each in target.constraints:
        changes.set(each, enabled=False)
    if animation := target.animation_data:
        changes.callback(compat.set_action, target, animation.action)
        changes.set(animation, use_nla=False)
        animation.action = None
        for each in animation.drivers:
            changes.set(each, mute=True)


def _unparented(changes: Transaction, target: Any) -> Any:
    """Clear the object's parent, and return the object. Closing `changes` restores parent and transform."""
    for name in objects.TRANSFORMS:
        changes.callback(setattr, target, name, getattr(target, name)[:])
    if target.parent:
        changes.set_parent(target, parent=None, kind="OBJECT", bone="", inverse=Matrix())
    return target


class _Skeleton:
    """An armature in which each bone follows one rigid body, and keeps its rest offset from it.

    Only the root bones, and those that follow another body than their parents do, need posing.
    """

    def __init__(self, changes: Transaction, performer: Any, actor: Any, first_body: int) -> None:
        """Turn off the bones' constraints, and work out the matrices that stay the same in every frame.

        `first_body` is the index of the actor's first rigid body among all the simulation's.
        """
        armature = performer.target
        self._armature = armature
        pose_bones = armature.pose.bones
        ragdoll = actor.ragdoll
        for name, width in objects.TRANSFORMS.items():
            pose_bones.foreach_get(name, values := np.empty(width * len(pose_bones), np.float32))
            changes.callback(pose_bones.foreach_set, name, values)
        changes.callback(armature.update_tag)
        for constraint in (each for bone in pose_bones for each in bone.constraints if each.enabled):
            changes.set(constraint, enabled=False)
        carriers = np.array(bone_controls.bodies_of(performer, pose_bones.keys()))
        parents = np.array([pose_bones.find(each.parent.name) if each.parent else -1 for each in pose_bones])
        rests = np.array([each.bone.matrix_local for each in pose_bones])
        is_simulated = np.isin(pose_bones.keys(), ragdoll.names)
        self._bones = np.flatnonzero((parents < 0) | (carriers != carriers[parents]))
        for bone in (pose_bones[int(each)].bone for each in self._bones if not armature.data.library):
            changes.set(bone, use_inherit_rotation=True, inherit_scale="FULL", use_local_location=True)
        # These are each bone's `matrix_basis`, transposed as `foreach_set` takes it.
        self._bases = rigs.matrices_of(pose_bones, "matrix_basis").swapaxes(1, 2).astype(np.float32)
        is_ancestor = np.isin(
            pose_bones.keys(),
            [each.name for name in performer.ragdoll.names for each in pose_bones[name].parent_recursive],
        )
        self._bases[is_simulated | is_ancestor] = np.eye(4)
        # A body's world matrix times `_rest_to_body` takes the armature's rest pose to the world.
        to_links = compose(actor.joint_frames.swapaxes(1, 2) * actor.scales[:, None, None], 0)
        self._rest_to_body = to_links @ np.linalg.inv(ragdoll.rest[ragdoll.body_links])
        self._armature_to_world = performer.in_metres(np.array(armature.matrix_world))
        self._bodies = slice(first_body, first_body + len(ragdoll.bodies))
        self._carriers = carriers[self._bones]
        self._parent_carriers = np.where(parents < 0, -1, carriers[parents])[self._bones]
        self._rests = rests[self._bones]
        self._inverse_rests = np.linalg.inv(rests[self._bones])

    def show(self, bodies: Any) -> None:
        """Pose the bones from the (n, 4, 4) matrices of all the simulation's bodies, in metres."""
        # The armature's own matrix comes last, where a root bone's parent carrier of -1 finds it.
        deformations = np.concatenate([bodies[self._bodies] @ self._rest_to_body, [self._armature_to_world]])
        relative = np.linalg.solve(deformations[self._parent_carriers], deformations[self._carriers])
        self._bases[self._bones] = (self._inverse_rests @ relative @ self._rests).swapaxes(1, 2)
        self._armature.pose.bones.foreach_set("matrix_basis", self._bases.ravel())
        self._armature.update_tag(refresh={"DATA"})
