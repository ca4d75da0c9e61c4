"""A rig's bodies, each in its own bone's axes and units, so that they hold in any pose and scale."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.transforms import (
    X,
    axes_along,
    decompose,
    matrices_from_rotation_vectors,
    norm,
    transform_points,
)
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.errors import RidgeliftError
from . import carried, creature, humanoid, shapes
from .limbs import LOCKED, Joint, Part
from .rig import NO_BONE, Rig, Tree, without_stray_bones
from .settings import BoneSettings
from .shapes import BodyShape

_FEWEST_POINTS = 12
_GIVE = 0.007  # of its size: 12 mm of flesh on a person
_OVERLAP = 0.48  # A person's volume over that of the shapes, which overlap and cover clothes.
_MOST_HULLS = 3  # of carried things, on one body
_HULL_PADDING = 0.003  # of its size


@dataclass(frozen=True)
class Body:
    link: int
    parent: int  # a body
    role: str
    shape: BodyShape
    joint: Joint  # Its socket is in the parent's axes.
    mass_fraction: float  # of the doll's mass
    mass: float = 0  # in kg, in place of the share
    breaks_at: float = 0
    carried: tuple[BodyShape, ...] = ()  # the things on it, which collide but have no mass


@dataclass(frozen=True)
class Ragdoll:
    """Its links are the bones of its bodies, and those between or riding on them, parents first."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    rest: Floats  # (links, 4, 4), in the armature
    bodies: tuple[Body, ...]
    size: float  # its greatest extent
    volume: float = 0  # 0 is that of its shapes
    axes: Floats | None = None  # a humanoid's right, forward and up

    @property
    def body_links(self) -> list[int]:
        return [body.link for body in self.bodies]

    @property
    def joint_frames(self) -> Floats:
        """The axes that each body is simulated in, in its bone's."""
        return np.array([body.joint.child_frame for body in self.bodies])

    @property
    def roles(self) -> dict[str, int]:
        """The number of the body that has each."""
        return {body.role: number for number, body in enumerate(self.bodies)}

    def name_of(self, body: int) -> str:
        return self.names[self.bodies[body].link]


def of_prop(name: str, kind: str, vertices: Floats) -> Ragdoll:
    solid, free = shapes.around_mesh(kind, vertices), Joint(np.eye(3), np.eye(3), LOCKED)
    body = Body(0, NO_BONE, "", solid, free, 1)
    return Ragdoll((name,), (NO_BONE,), np.eye(4)[None], (body,), 2 * float(solid.extent.max()))


def of_rig(rig: Rig, edits: Mapping[str, BoneSettings]) -> Ragdoll:
    chosen = {bone: edits.get(name, BoneSettings()) for bone, name in enumerate(rig.names)}
    wanted = [bone for bone, each in chosen.items() if each.body == "ALWAYS"]
    rig = without_stray_bones(rig)
    is_carried = carried.find_carried(rig)
    tree = Tree(carried.without(rig, is_carried), wanted)
    if not tree.size > 0:
        raise RidgeliftError(f"the skin of its bone {rig.names[tree.root]!r} has no size")
    human = humanoid.recognise(tree)
    lateral = human.axes[:, 0] if human else X
    parts = human.parts | creature.extras_of(tree, human.parts, lateral) if human else creature.parts_of(tree)
    parts = {bone: part for bone, part in parts.items() if chosen[bone].body != "NEVER"}
    if not parts and not wanted:
        raise RidgeliftError("every bone's Body is set to Never")
    # One body must be above all the others.
    first, *others = [*parts, *wanted]
    top = min(
        (tree.fork_of(first, other) for other in others),
        key=lambda bone: len(tree.path_to(bone)),
        default=first,
    )
    if chosen[top].body == "NEVER":
        raise RidgeliftError(f"its bone {rig.names[top]!r} joins the others, so its Body cannot be Never")
    for bone in {top, *wanted} - parts.keys():
        parts[bone] = creature.plain_part(tree, bone, [*parts, *wanted], lateral)
    doll = replace(_assembled(tree, top, parts, chosen), axes=human.axes if human else None)
    return _carrying(doll, rig, is_carried)


def _carrying(doll: Ragdoll, rig: Rig, is_carried: Mask) -> Ragdoll:
    """Return the doll with hulls of the carried things, each on the nearest body above its bone."""
    numbers = {rig.names.index(doll.name_of(number)): number for number in range(len(doll.bodies))}
    holders = np.full(len(rig.skin), NO_BONE)
    for owner in np.unique(rig.owners[is_carried]).tolist():
        holder = next((bone for bone in (owner, *rig.ancestors(owner)) if bone in numbers), NO_BONE)
        holders[is_carried & (rig.owners == owner)] = holder
    bodies = list(doll.bodies)
    for bone, number in numbers.items():
        if (own := holders == bone).any():
            points = transform_points(np.linalg.inv(rig.rest[bone]), rig.skin[own])
            hulls = _hulls(points, rig.islands[own], _HULL_PADDING * doll.size)
            bodies[number] = replace(bodies[number], carried=hulls)
    return replace(doll, bodies=tuple(bodies))


def _hulls(points: Floats, islands: Integers, padding: float) -> tuple[BodyShape, ...]:
    """Return a hull for each of the largest islands, and one for all the rest."""
    _, labels, counts = np.unique(islands, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    groups = np.minimum(ranks[labels], _MOST_HULLS - 1)
    return tuple(shapes.hull_around(points[groups == group], padding) for group in np.unique(groups))


def _assembled(tree: Tree, top: int, parts: dict[int, Part], chosen: dict[int, BoneSettings]) -> Ragdoll:
    rig = tree.rig
    on_paths = {each for bone in parts for each in tree.path_to(bone)}
    links = [
        bone
        for bone in tree.below(top)
        if bone in on_paths or (rig.rides[bone] and tree.parent[bone] in on_paths)
    ]
    bones = [bone for bone in links if bone in parts]
    carrier = {
        bone: next((each for each in tree.path_to(bone)[::-1] if each in parts), top) for bone in tree.parent
    }
    turns, _ = decompose(rig.rest)
    bodies = []
    for bone in bones:
        part, edits, above = parts[bone], chosen[bone], carrier.get(tree.parent[bone], top)
        skin = _skin_of(tree, bone, part, [each for each in carrier if carrier[each] == bone])
        axes = turns[bone].T @ axes_along(part.joint.child_frame[:, 1], part.joint.child_frame[:, 2])
        kind = part.shape if edits.shape == "AUTO" else edits.shape
        solid = shapes.fitted(
            kind, transform_points(np.linalg.inv(rig.rest[bone]), skin), axes, _GIVE * tree.size
        ).edited(edits)
        joint = (
            _holding_rest(part.joint)
            if edits.joint == "AUTO"
            else _edited(part.joint, edits, rig.names[bone])
        )
        joint = replace(
            joint, socket=turns[above].T @ joint.socket, child_frame=turns[bone].T @ joint.child_frame
        )
        parent = NO_BONE if bone == top else bones.index(above)
        bodies.append(
            Body(links.index(bone), parent, part.role, solid, joint, part.share, edits.mass, edits.breaks_at)
        )

    volumes, shares = np.array([(body.shape.volume, body.mass_fraction) for body in bodies]).T
    per_volume = shares.sum() / volumes[shares > 0].sum() if shares.any() else 1
    shares = np.where(shares > 0, shares, per_volume * volumes)
    return Ragdoll(
        tuple(rig.names[bone] for bone in links),
        tuple(NO_BONE if bone == top else links.index(tree.parent[bone]) for bone in links),
        rig.rest[links],
        tuple(
            replace(body, mass_fraction=share / shares.sum())
            for body, share in zip(bodies, shares, strict=True)
        ),
        tree.size,
        (_OVERLAP if len(rig.skin) else 0.75) * float(volumes.sum()),
    )


def _skin_of(tree: Tree, bone: int, part: Part, bones: list[int]) -> Floats:
    """Where there is too little, a tube of the usual girth stands in."""
    skin = tree.rig.skin[np.isin(tree.rig.owners, bones)]
    if len(skin) >= _FEWEST_POINTS:
        return skin
    run = part.end - tree.heads[bone]
    run = run if norm(run) > 0.02 * tree.size else 0.02 * tree.size * part.joint.child_frame[:, 1]
    around = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.column_stack([part.girth[0] * np.cos(around), 0 * around, part.girth[1] * np.sin(around)])
    ring = tree.size * ring @ axes_along(run, part.joint.child_frame[:, 2]).T
    return (tree.heads[bone] + np.linspace(0, 1, 7)[:, None, None] * run + ring).reshape(-1, 3)


def angles_of(turn: Floats, middle: float) -> tuple[float, float, float]:
    """Bend, side and twist in degrees, of a plug in its socket. Swings start from a bend of `middle`."""
    own = matrices_from_rotation_vectors(-X * np.radians(middle)) @ turn
    x, y, z = own[:, 1]
    bend, _, side = swing = np.array([z, 0, -x]) * np.arctan2(np.hypot(x, z), y) / (np.hypot(x, z) + 1e-300)
    twisted = matrices_from_rotation_vectors(-swing) @ own
    return middle + np.degrees(bend), np.degrees(side), np.degrees(np.arctan2(twisted[0, 2], twisted[0, 0]))


def _holding_rest(joint: Joint) -> Joint:
    """The pose that a figure was modelled in is never out of bounds."""
    at_rest = angles_of(joint.socket.T @ joint.child_frame, sum(joint.bend) / 2)
    bend, side, twist = (
        limits
        if limits == LOCKED
        else (min(limits[0], round(angle) - 1.0), max(limits[1], round(angle) + 1.0))
        for limits, angle in zip((joint.bend, joint.side, joint.twist), at_rest, strict=True)
    )
    return replace(joint, bend=bend, side=side, twist=twist)


def _edited(joint: Joint, edits: BoneSettings, name: str) -> Joint:
    free = ("FIXED", "HINGE", "UNIVERSAL", "BALL").index(edits.joint)
    ranges = [edits.bend, edits.side, edits.twist][:free] + [LOCKED] * (3 - free)
    if any(low > high for low, high in ranges):
        raise RidgeliftError(f"its bone {name!r} has a limit whose least angle is above its most")
    # A joint that loses an axis is locked where it rests.
    socket = joint.child_frame if not free else joint.socket
    if 0 < free < 3:
        bend, _, _ = angles_of(joint.socket.T @ joint.child_frame, sum(edits.bend) / 2)
        socket = joint.child_frame @ matrices_from_rotation_vectors(-X * np.radians(bend))
    return Joint(socket, joint.child_frame, *ranges)
