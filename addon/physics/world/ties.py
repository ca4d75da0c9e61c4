"""Which vertices of a soft body are tied to a simulated prop or bone, and so follow it and pull on it.

A vertex is tied by a Hook modifier, by being pinned on a mesh that a character or a prop carries, or by
starting inside one. A performer is a character or a prop in the bake, and an actor is the same as the
simulation takes it. Its links are the bones that a bake keys, or else the prop itself.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.geometry.centre_lines import nearest_points
from ....core.geometry.transforms import transform_points
from ....core.physics.rigid.actor import Actor
from ....core.physics.soft.body import Deformable, Rope, SoftBody, Tie
from ....core.runtime.arrays import Floats, Integers
from ..rigid import bone_controls
from ..rigid.simulated_objects import SimulatedObject
from ..skeleton import attachments, rigs
from ..soft import cloth

_MIN_PIN = 0.5  # A vertex with less is set free on a mesh that is carried, whose animation is then void.
_TOUCH = 0.02  # of a body's size: the gap across which a rope's end still touches it
_NEAR = 0.2  # of a prop's size, by which its collision shape may be larger than its mesh
_FREE = -1


def props_near(bodies: Sequence[Any], props: Sequence[Any]) -> list[Any]:
    """Return the loose props that one of these objects follows, or that reach into one's bounding box."""
    holders = [attachments.holder_of(body, props) for body in bodies] if props else []
    hooked = [hook.object for body in bodies for hook in body.modifiers if hook.type == "HOOK"]
    followed = {*hooked, *(holder[0] for holder in holders if holder)}
    boxes = np.array([_box_of(body) for body in bodies])
    near = []
    for prop in props:
        low, high = _box_of(prop)
        margin = _NEAR * (high - low).max()
        if (
            prop in followed
            or ((boxes[:, 0] <= high + margin) & (low - margin <= boxes[:, 1])).all(axis=1).any()
        ):
            near.append(prop)
    return near


def _box_of(target: Any) -> Floats:
    corners = transform_points(np.array(target.matrix_world), np.array(target.bound_box))
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def tie(
    context: Any,
    target: Any,
    body: Deformable,
    performers: Sequence[SimulatedObject],
    actors: Sequence[Actor],
    simulated: Sequence[Any],
) -> None:
    """Give a soft body its ties. `simulated` are the performers' objects. The scene is at the first frame."""
    mesh = target.evaluated_get(context.evaluated_depsgraph_get()).data
    pins = body.weights_of("Pin")
    holders = np.full((len(pins), 2), _FREE)  # each vertex's actor and link
    own = holders[: len(mesh.vertices)]
    if not isinstance(body, SoftBody):
        _tie_by_touch(holders, body, actors)

    is_animated = np.zeros(len(own), bool)  # These follow a hook on something that is not simulated.
    hooked = []
    for hook in cloth.hooks_of(target):
        is_hooked = cloth.hook_weights(target, mesh, hook) * pins[: len(own)] >= _MIN_PIN
        holder = (
            (hook.object, hook.subtarget)
            if hook.object in simulated
            else attachments.holder_of(hook.object, simulated)
        )
        hooked.append((is_hooked, holder))
        is_animated |= is_hooked & (holder is None)
    if pins.any() and (leader := _parent_or_armature(target, simulated)):
        vertices = np.flatnonzero(pins[: len(own)] >= _MIN_PIN)
        bones = _strongest_bones(target, mesh, leader[0], vertices)
        for bone in np.unique(bones):
            chosen = vertices[bones == bone]
            own[chosen] = _holders(leader[0], bone or leader[1], body.positions[chosen], performers, actors)
        body.paint = {**body.paint, "Pin": np.where(pins >= _MIN_PIN, pins, 0)}
    for is_hooked, holder in hooked:
        if holder:
            own[is_hooked] = _holders(
                holder[0], holder[1], body.positions[: len(own)][is_hooked], performers, actors
            )
    own[is_animated] = _FREE

    # The centre line of a modelled rope is held as the pinned vertices round it are.
    if len(on_line := len(own) + np.flatnonzero(pins[len(own) :] >= _MIN_PIN)):
        pinned = np.flatnonzero(pins[: len(own)] >= _MIN_PIN)
        holders[on_line] = own[pinned[nearest_points(body.positions[on_line], body.positions[pinned])]]
    body.ties = [
        Tie(np.flatnonzero((holders == (actor, link)).all(axis=1)), actor, link)
        for actor, link in np.unique(holders[holders[:, 0] != _FREE], axis=0).tolist()
    ]


def carrier_of(
    body: Any, performers: Sequence[SimulatedObject], targets: list[Any]
) -> tuple[int, int] | None:
    """Return the actor and the link that move a soft body's object, or None if no simulated thing does."""
    holder, bone = attachments.holder_of(body, targets, by_modifiers=False) or (None, "")
    if not holder:
        return None
    index = targets.index(holder)
    performer = performers[index]
    if not performer.is_character:
        return index, 0
    if bone not in holder.data.bones:
        return None  # A bake keys the bones, and leaves the armature's object where it is.
    (rigid_body,) = bone_controls.bodies_of(performer, [bone])
    return index, performer.ragdoll.bodies[rigid_body].link


def _parent_or_armature(target: Any, simulated: Sequence[Any]) -> tuple[Any, str] | None:
    """Return the performer that a mesh is skinned or parented to, and its bone's name or ""; or None."""
    is_skinned = any(each.type == "ARMATURE" for each in target.modifiers) or target.parent_type == "ARMATURE"
    if is_skinned and (armature := rigs.deformer_of(target)) in simulated and target.vertex_groups:
        return attachments.holder_of(target, [armature], by_modifiers=False) or (armature, "")
    return attachments.holder_of(target, simulated, by_modifiers=False)


def _strongest_bones(target: Any, mesh: Any, holder: Any, vertices: Integers) -> Any:
    """Return the name of the holder's bone that has the most weight on each vertex, or "" if none has."""
    is_skinned = holder.type == "ARMATURE" and rigs.deformer_of(target) == holder
    bones = {
        group.index: group.name
        for group in target.vertex_groups
        if is_skinned and group.name in holder.data.bones
    }
    strongest = (
        max(
            (
                (each.weight, bones[each.group])
                for each in mesh.vertices[index].groups
                if each.group in bones and each.weight
            ),
            default=(0, ""),
        )
        for index in vertices.tolist()
    )
    return np.array([name for _, name in strongest], str)


def _holders(
    holder: Any, bone: str, points: Floats, performers: Sequence[SimulatedObject], actors: Sequence[Actor]
) -> Integers:
    """Return for each point an actor, and the link that moves a bone of it, or else the nearest link."""
    index = [each.uid for each in performers].index(holder.session_uid)
    if holder.type == "ARMATURE" and bone in holder.data.bones:
        bodies = np.repeat(bone_controls.bodies_of(performers[index], [bone]), len(points))
    else:
        bodies = _distances(actors[index], points).argmin(axis=0)
    return np.column_stack([np.full(len(points), index), np.take(actors[index].ragdoll.body_links, bodies)])


def _distances(actor: Actor, points: Floats) -> Floats:
    """Return (bodies, points) signed distances in metres from an actor's shapes at the first frame."""
    return np.array(
        [
            abs(scale)
            * body.shape.distances(transform_points(np.linalg.inv(actor.lead[1, body.link]), points))
            for body, scale in zip(actor.ragdoll.bodies, actor.scales, strict=True)
        ]
    )


def _tie_by_touch(holders: Integers, body: Deformable, actors: Sequence[Actor]) -> None:
    """Tie a rope's ends that touch a prop or lie inside a character, and pins that lie inside a prop."""
    is_end = np.zeros(len(holders), bool)
    radius = 0.0
    if isinstance(body, Rope):
        is_end = np.bincount(body.edges.ravel(), minlength=len(holders)) == 1
        radius = body.radius
    vertices = np.flatnonzero(is_end | (body.weights_of("Pin") >= _MIN_PIN))
    nearest = np.full(len(vertices), np.inf)
    for index, actor in enumerate(actors if len(vertices) else ()):
        distances = _distances(actor, body.positions[vertices])
        gaps = distances.min(axis=0)
        if len(actor.ragdoll.bodies) == 1:
            is_tied = gaps < np.where(is_end[vertices], radius + _TOUCH * actor.size, -_TOUCH * actor.size)
        else:
            is_tied = is_end[vertices] & (gaps < 0)
        is_tied &= gaps < nearest
        nearest[is_tied] = gaps[is_tied]
        holders[vertices[is_tied], 0] = index
        holders[vertices[is_tied], 1] = np.take(actor.ragdoll.body_links, distances.argmin(axis=0)[is_tied])
