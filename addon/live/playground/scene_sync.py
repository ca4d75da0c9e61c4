"""The scene's own objects, showing the playground. Their animation stands still until this is closed."""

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
from ..jellies import ShownJellies
from .participants import Participants

_TRANSFORMS = {
    "location": 3,
    "rotation_quaternion": 4,
    "rotation_euler": 3,
    "rotation_axis_angle": 4,
    "scale": 3,
}


class Puppets(ExitStack):
    def __init__(self, context: Any, cast: Participants, playground: Playground, shots: list[int]) -> None:
        super().__init__()
        found = objects.by_uid(context.scene)
        changes, firsts = self.enter_context(Transaction()), playground.simulation.rigid_model.firsts
        self._units = 1 / coordinates.in_metres(context.scene, np.ones((4, 1)))
        self._skeletons, self._loose, bodies, owns = [], [], [], []
        for performer, actor, first in zip(cast.performers, playground.yard.cast, firsts, strict=False):
            _hold_still(changes, target := found[performer.uid])
            if performer.shown_by:
                self._skeletons.append(_Skeleton(changes, performer, actor, first))
            else:
                self._loose.append(_loosened(changes, target))
                bodies.append(first)
                owns.append(compose(actor.joint_frames[0].T * actor.scales[0] * performer.stretch, 0))
        self._props, self._owns = np.array(bodies, int), np.reshape(owns, (-1, 4, 4))
        for target in (found[uid] for uid in (*cast.pieces, *shots)):
            _hold_still(changes, target)
            self._loose.append(_loosened(changes, target))
        units = self._units[0, 0]
        self._sizes = np.ones((len(self._loose), 1, 4))
        self._sizes[len(self._loose) - len(shots) :, :, :3] = 1 / units
        self._shown = np.full((len(self._loose), 4, 4), np.inf)
        self._jellies = None
        if aquarium := playground.aquarium:
            targets = [found[each.uid] for each in cast.jellies]
            self._jellies = self.enter_context(
                ShownJellies(context, targets, cast.jellies, aquarium.simulation)
            )

    def show(self, playground: Playground) -> None:
        shown = playground.simulation.shown()
        bodies = compose(to_matrices(shown["turn"]), shown["place"])
        for skeleton in self._skeletons:
            skeleton.show(bodies)
        loose = (
            np.concatenate([bodies[self._props] @ self._owns, playground.pieces()])
            * self._units
            * self._sizes
        )
        for number in np.flatnonzero(np.abs(loose - self._shown).max(axis=(1, 2)) > 1e-4):
            self._loose[number].matrix_world, self._shown[number] = (
                Matrix(loose[number].tolist()),
                loose[number],
            )
        if self._jellies:
            self._jellies.show(playground.aquarium.simulation)


def _hold_still(changes: Transaction, target: Any) -> None:
    for each in target.constraints:
        changes.set(each, enabled=False)
    if animation := target.animation_data:
        changes.callback(compat.set_action, target, animation.action)
        changes.set(animation, use_nla=False)
        animation.action = None
        for each in animation.drivers:
            changes.set(each, mute=True)


def _loosened(changes: Transaction, target: Any) -> Any:
    for name in _TRANSFORMS:
        changes.callback(setattr, target, name, getattr(target, name)[:])
    if target.parent:
        changes.set_parent(target, None, "OBJECT", "", Matrix())
    return target


class _Skeleton:
    """Each bone is carried by a body, as it is at rest. Only those that part from their parents are posed."""

    def __init__(self, changes: Transaction, performer: Any, actor: Any, first: int) -> None:
        self._armature = armature = performer.target
        posed, doll = armature.pose.bones, actor.ragdoll
        for name, width in _TRANSFORMS.items():
            posed.foreach_get(name, values := np.empty(width * len(posed), np.float32))
            changes.callback(posed.foreach_set, name, values)
        changes.callback(armature.update_tag)
        for constraint in (each for bone in posed for each in bone.constraints if each.enabled):
            changes.set(constraint, enabled=False)
        carriers = np.array(bone_controls.bodies_of(performer, posed.keys()))
        parents = np.array([posed.find(each.parent.name) if each.parent else -1 for each in posed])
        rests = np.array([each.bone.matrix_local for each in posed])
        on_paths = np.isin(posed.keys(), doll.names)
        self._bones = np.flatnonzero((parents < 0) | (carriers != carriers[parents]))
        for bone in (posed[int(each)].bone for each in self._bones if not armature.data.library):
            changes.set(bone, use_inherit_rotation=True, inherit_scale="FULL", use_local_location=True)
        self._bases = rigs.matrices_of(posed, "matrix_basis").swapaxes(1, 2).astype(np.float32)
        is_above = np.isin(
            posed.keys(),
            [each.name for name in performer.ragdoll.names for each in posed[name].parent_recursive],
        )
        self._bases[on_paths | is_above] = np.eye(4)
        # From a body's axes to the armature at rest, and back
        to_links = compose(actor.joint_frames.swapaxes(1, 2) * actor.scales[:, None, None], 0)
        self._to_rest = to_links @ np.linalg.inv(doll.rest[doll.body_links])
        self._outward = performer.in_metres(np.array(armature.matrix_world))
        self._span, self._own = slice(first, first + len(doll.bodies)), carriers[self._bones]
        self._above = np.where(parents < 0, -1, carriers[parents])[self._bones]
        self._rests, self._inverse_rests = rests[self._bones], np.linalg.inv(rests[self._bones])

    def show(self, bodies: Any) -> None:
        carried = np.concatenate([bodies[self._span] @ self._to_rest, [self._outward]])
        moves = np.linalg.solve(carried[self._above], carried[self._own])
        self._bases[self._bones] = (self._inverse_rests @ moves @ self._rests).swapaxes(1, 2)
        self._armature.pose.bones.foreach_set("matrix_basis", self._bases.ravel())
        self._armature.update_tag(refresh={"DATA"})
