"""A ragdoll: the rigid bodies and joints of a rig or a prop.

Each body's shape and joint are in its own bone's axes and units, so that they hold in any pose and scale.
A `Part` is the plan for one body, in the armature's space, before its shape is fitted to the skin.

A link is a bone that a bake keys, with or without a body. A joint's `socket` is its axes on the parent, and
its `child_frame` is its axes on the child: Y runs along the limb, which bends about X towards Z. Carried
things, such as a sword, are skin that is not the figure's own.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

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
from . import carried, chains, creature, humanoid, shape_fitting
from .bone_tree import BoneTree
from .chains import Chain
from .limbs import JOINT_KINDS, LOCKED, Joint, Part, joint_angles
from .rig import NO_BONE, Rig, without_stray_bones
from .settings import BoneSettings, Range
from .shapes import CUBE_CORNERS, BodyShape

# In fractions of the ragdoll's size
_SKIN_TOLERANCE = 0.007  # by which skin may stick out of a shape: 12 mm of flesh on a person
_HULL_PADDING = 0.003
_MIN_TUBE_LENGTH = 0.02
_BARE_ROOT_RADIUS = 0.02

_MIN_SKIN_POINTS = 12  # A body with fewer is fitted to a tube.
_TUBE_RINGS, _RING_POINTS = 7, 12
# A person's volume over that of the shapes, which overlap, and on a skin also cover clothes
_SKINNED_FILL, _BARE_FILL = 0.48, 0.75
_MAX_HULLS = 3  # of carried things, on one body
_REST_MARGIN = 1.0  # degrees between a joint's rest pose and its limits


@dataclass(frozen=True)
class Body:
    """One rigid body of a ragdoll, with the joint by which it hangs on its parent."""

    link: int  # the index of its bone among the ragdoll's links
    parent: int  # the index of a body, or NO_BONE
    role: str  # such as "Left Thigh", or empty
    shape: BodyShape
    joint: Joint  # Its socket is in the parent's axes.
    mass_fraction: float  # of the ragdoll's mass
    mass: float = 0  # kg, in place of that fraction unless it is 0
    breaks_at: float = 0  # N through the joint; 0 is never
    carried: tuple[BodyShape, ...] = ()  # the things on it, which collide but have no mass


@dataclass(frozen=True)
class Ragdoll:
    """A tree of bodies. Its links are their bones and any others that must be keyed, parents first."""

    names: tuple[str, ...]  # by link, as are the next two
    parents: tuple[int, ...]
    rest: Floats  # (links, 4, 4), in the armature
    bodies: tuple[Body, ...]
    size: float  # its greatest extent, in the armature's units
    volume: float = 0  # in those units; 0 stands for that of its shape
    axes: Floats | None = None  # a humanoid's right, forward and up, as columns in the armature
    chains: tuple[Chain, ...] = ()
    has_flesh: bool = True  # Otherwise the rig is all chains, and its one body only carries them.
    keys_only_chains: bool = False  # A bake leaves its other links to their animation.

    @property
    def chain_links(self) -> list[int]:
        """The links of all its chains."""
        return [link for chain in self.chains for link in chain.links]

    @property
    def collision_shapes(self) -> list[tuple[int, BodyShape]]:
        """Each body's index and shape, and then those of what the bodies carry."""
        carried_shapes = [(index, shape) for index, body in enumerate(self.bodies) for shape in body.carried]
        return [*enumerate(body.shape for body in self.bodies), *carried_shapes]

    def bearer_of(self, chain: Chain) -> int:
        """Return the body that a chain hangs on."""
        link = max(self.parents[chain.links[0]], 0)
        while link not in self.body_links:
            link = self.parents[link]
        return self.body_links.index(link)

    @property
    def body_links(self) -> list[int]:
        """The link of each body."""
        return [body.link for body in self.bodies]

    @property
    def joint_frames(self) -> Floats:
        """The axes that each body is simulated in, as seen from its bone: (bodies, 3, 3)."""
        return np.array([body.joint.child_frame for body in self.bodies])

    @property
    def roles(self) -> dict[str, int]:
        """The index of the body that has each role."""
        return {body.role: index for index, body in enumerate(self.bodies)}

    def name_of(self, body: int) -> str:
        """Return the name of a body's bone."""
        return self.names[self.bodies[body].link]


def of_prop(name: str, kind: str, vertices: Floats) -> Ragdoll:
    """Return a ragdoll of one body, with a shape of this kind round a mesh's vertices."""
    shape = shape_fitting.fit_to_mesh(kind, vertices)
    joint = Joint(np.eye(3), np.eye(3), LOCKED)
    body = Body(link=0, parent=NO_BONE, role="", shape=shape, joint=joint, mass_fraction=1)
    return Ragdoll((name,), (NO_BONE,), np.eye(4)[None], (body,), size=2 * float(shape.extent.max()))


def of_rig(rig: Rig, edits: Mapping[str, BoneSettings]) -> Ragdoll:
    """Return a rig's ragdoll, as a humanoid if it is one. `edits` are the user's settings, by bone name."""
    settings = [edits.get(name, BoneSettings()) for name in rig.names]
    marked = chains.marked_chains(rig, settings)
    if not marked:
        return _of_flesh(rig, settings)
    swinging = [bone for bones in marked for bone in bones]
    rest = chains.without_bones(rig, swinging)
    if (rest.is_weighted if len(rig.skin) else rest.deforms).any():
        body_settings = [BoneSettings() if bone in swinging else each for bone, each in enumerate(settings)]
        ragdoll = _of_flesh(rest, body_settings)
    else:
        ragdoll = _of_bare_root(rig, marked)
    for bones in marked:
        ragdoll = _with_chain(ragdoll, rig, bones, rig.parents[bones].tolist(), settings[bones[0]], False)
    return ragdoll


def _of_flesh(rig: Rig, settings: list[BoneSettings]) -> Ragdoll:
    """Return the ragdoll of a rig that has no marked chain. `settings` are by bone."""
    required = [bone for bone, setting in enumerate(settings) if setting.body == "ALWAYS"]
    # Bones that pivot far outside the body, as in face rigs, give their skin to their ancestors.
    rig = without_stray_bones(rig)
    is_carried = carried.find_carried(rig)
    tree = BoneTree(carried.without(rig, is_carried), required)
    if not tree.size > 0:
        raise RidgeliftError(f"the skin of its bone {rig.names[tree.root]!r} has no size")
    human = humanoid.recognise(tree)
    if human:
        lateral, _, _ = human.axes.T
        automatic = chains.automatic_chains(tree, human.parts, settings)
        firsts = [bones[0] for found in automatic.values() for bones in found]
        parts = human.parts | creature.appendage_parts(tree, human.parts, lateral, firsts)
    else:
        lateral = X
        parts = creature.creature_parts(tree)
        automatic = {"TAIL": chains.creature_tails(tree, parts, settings)}
    parts = {bone: part for bone, part in parts.items() if settings[bone].body != "NEVER"}
    if not parts and not required:
        raise RidgeliftError("every bone's Body is set to Never")
    root = _common_root(tree, [*parts, *required])
    if settings[root].body == "NEVER":
        raise RidgeliftError(f"its bone {rig.names[root]!r} joins the others, so its Body cannot be Never")
    for bone in {root, *required} - parts.keys():
        parts[bone] = creature.plain_part(tree, bone, [*parts, *required], lateral)
    # The skin of a chain with no bodies must not swell the shape that it hangs on.
    bodiless = [
        bone for found in automatic.values() for bones in found if not parts.keys() & bones for bone in bones
    ]
    ragdoll = replace(_assemble(tree, root, parts, settings, bodiless), axes=human.axes if human else None)
    for preset, found in automatic.items():
        for bones in found:
            parents = [tree.parent[bone] for bone in bones]
            ragdoll = _with_chain(ragdoll, tree.rig, bones, parents, chains.preset_settings(preset), True)
    return _with_carried_hulls(ragdoll, rig, is_carried)


def _of_bare_root(rig: Rig, marked: list[list[int]]) -> Ragdoll:
    """Return a ragdoll with one small body, for a rig in which only these chains move any skin."""
    first = marked[0][0]
    root = next(rig.ancestors(first), first)
    bones = [bone for chain in marked for bone in chain]
    size = float(np.ptp(np.vstack([rig.heads[bones], rig.tails[bones]]), axis=0).max())
    ball = of_prop(rig.names[root], "SPHERE", _BARE_ROOT_RADIUS * size * CUBE_CORNERS)
    return replace(ball, rest=rig.rest[[root]], size=size, has_flesh=False)


def _with_chain(
    ragdoll: Ragdoll,
    rig: Rig,
    bones: list[int],
    parents: list[int],
    settings: BoneSettings,
    is_automatic: bool,
) -> Ragdoll:
    """Return the ragdoll with a chain of these bones, each of which has one of `parents`.

    They become links, as do the bones between them and the nearest link above. If there is none, as in some
    control rigs, the chain hangs on the nearest body.
    """
    names, link_parents = list(ragdoll.names), list(ragdoll.parents)
    above = [parents[0], *rig.ancestors(parents[0])] if parents[0] != NO_BONE else []
    between = list(takewhile(lambda bone: rig.names[bone] not in names, above))
    if len(between) < len(above):
        link = names.index(rig.names[above[len(between)]])
        for bone in (bone for bone in reversed(between) if not rig.is_control[bone]):
            names.append(rig.names[bone])
            link_parents.append(link)
            link = len(names) - 1
    else:
        local = np.linalg.inv(ragdoll.rest[ragdoll.body_links]) @ np.append(rig.heads[bones[0]], 1)
        gaps = [body.shape.distances(local[[index], :3])[0] for index, body in enumerate(ragdoll.bodies)]
        link = ragdoll.body_links[int(np.argmin(gaps))]
    for bone, parent in zip(bones, parents, strict=True):
        if rig.names[bone] not in names:
            link_parents.append(link if bone == bones[0] else names.index(rig.names[parent]))
            names.append(rig.names[bone])
    links = tuple(names.index(rig.names[bone]) for bone in bones)
    return replace(
        ragdoll,
        names=tuple(names),
        parents=tuple(link_parents),
        rest=rig.rest[[rig.names.index(name) for name in names]],
        chains=(*ragdoll.chains, Chain(links, *chains.measure(rig, bones, parents), settings, is_automatic)),
    )


def _common_root(tree: BoneTree, bones: list[int]) -> int:
    """Return the bone furthest from the root that has all of these in its subtree."""
    first, *others = bones
    ancestors = (tree.common_ancestor(first, other) for other in others)
    return min(ancestors, key=lambda bone: len(tree.path_to(bone)), default=first)


def _assemble(
    tree: BoneTree, root: int, parts: dict[int, Part], settings: list[BoneSettings], unfitted: list[int]
) -> Ragdoll:
    """Return the ragdoll that has a body for each part. `parts` and `settings` are by bone.

    No shape takes in the skin of the bones `unfitted`.
    """
    rig = tree.rig
    on_paths = {on_path for bone in parts for on_path in tree.path_to(bone)}
    # A bone that rides is keyed even without a body, or it would jump when a bake takes over.
    links = [
        bone
        for bone in tree.subtree(root)
        if bone in on_paths or (rig.rides[bone] and tree.parent[bone] in on_paths)
    ]
    body_bones = [bone for bone in links if bone in parts]
    # By bone, the nearest bone at or above it that has a body
    carriers = {
        bone: next((above for above in tree.path_to(bone)[::-1] if above in parts), root)
        for bone in tree.parent
        if bone not in unfitted
    }
    rotations, _ = decompose(rig.rest)
    bodies = []
    for bone in body_bones:
        part, edits = parts[bone], settings[bone]
        parent_bone = carriers.get(tree.parent[bone], root)
        skin = _skin_of(tree, bone, part, [other for other, carrier in carriers.items() if carrier == bone])
        _, along, front = part.joint.child_frame.T
        shape = shape_fitting.fit_to_skin(
            kind=part.shape if edits.shape == "AUTO" else edits.shape,
            skin=transform_points(np.linalg.inv(rig.rest[bone]), skin),
            limb_axes=rotations[bone].T @ axes_along(along, front),
            tolerance=_SKIN_TOLERANCE * tree.size,
        )
        if edits.joint == "AUTO":
            joint = _allowing_rest_pose(part.joint)
        else:
            joint = _edited_joint(part.joint, edits, rig.names[bone])
        joint = replace(
            joint,
            socket=rotations[parent_bone].T @ joint.socket,
            child_frame=rotations[bone].T @ joint.child_frame,
        )
        bodies.append(
            Body(
                link=links.index(bone),
                parent=NO_BONE if bone == root else body_bones.index(parent_bone),
                role=part.role,
                shape=shape.edited(edits),
                joint=joint,
                mass_fraction=0,
                mass=edits.mass,
                breaks_at=edits.breaks_at,
            )
        )
    volumes = np.array([body.shape.volume for body in bodies])
    fractions = _mass_fractions(np.array([parts[bone].mass_percent for bone in body_bones], float), volumes)
    return Ragdoll(
        names=tuple(rig.names[bone] for bone in links),
        parents=tuple(NO_BONE if bone == root else links.index(tree.parent[bone]) for bone in links),
        rest=rig.rest[links],
        bodies=tuple(
            replace(body, mass_fraction=fraction) for body, fraction in zip(bodies, fractions, strict=True)
        ),
        size=tree.size,
        volume=(_SKINNED_FILL if len(rig.skin) else _BARE_FILL) * float(volumes.sum()),
    )


def _mass_fractions(masses: Floats, volumes: Floats) -> Floats:
    """Return the masses scaled to a sum of 1. A body whose mass is 0 gets the density of the others."""
    density = masses.sum() / volumes[masses > 0].sum() if masses.any() else 1
    masses = np.where(masses > 0, masses, density * volumes)
    return masses / masses.sum()


def _skin_of(tree: BoneTree, bone: int, part: Part, owners: list[int]) -> Floats:
    """Return the skin points of the bones `owners`, or if too few, a tube of the part's usual girth."""
    skin = tree.rig.skin[np.isin(tree.rig.owners, owners)]
    if len(skin) >= _MIN_SKIN_POINTS:
        return skin
    _, along, front = part.joint.child_frame.T
    to_end = part.end - tree.heads[bone]
    if not norm(to_end) > _MIN_TUBE_LENGTH * tree.size:
        to_end = _MIN_TUBE_LENGTH * tree.size * along
    half_width, half_depth = part.half_girth
    angles = np.linspace(0, 2 * np.pi, _RING_POINTS, endpoint=False)
    ring = np.column_stack([half_width * np.cos(angles), np.zeros_like(angles), half_depth * np.sin(angles)])
    ring = tree.size * ring @ axes_along(to_end, front).T
    centres = tree.heads[bone] + np.linspace(0, 1, _TUBE_RINGS)[:, None, None] * to_end
    return (centres + ring).reshape(-1, 3)


def _allowing_rest_pose(joint: Joint) -> Joint:
    """Return the joint with its free angles' limits widened to take in the pose that it was modelled in."""

    def widened(limits: Range, angle: float) -> Range:
        if limits == LOCKED:
            return limits
        return min(limits[0], round(angle) - _REST_MARGIN), max(limits[1], round(angle) + _REST_MARGIN)

    bend, side, twist = joint_angles(joint.socket.T @ joint.child_frame, sum(joint.bend) / 2)
    return replace(
        joint,
        bend=widened(joint.bend, bend),
        side=widened(joint.side, side),
        twist=widened(joint.twist, twist),
    )


def _edited_joint(joint: Joint, edits: BoneSettings, bone_name: str) -> Joint:
    """Return the joint with the kind and the limits that the user chose.

    An angle that this kind of joint does not have is locked as it is in the rest pose.
    """
    free_count = JOINT_KINDS.index(edits.joint)
    ranges = [edits.bend, edits.side, edits.twist][:free_count] + [LOCKED] * (3 - free_count)
    if any(low > high for low, high in ranges):
        raise RidgeliftError(f"its bone {bone_name!r} has a limit whose least angle is above its most")
    if edits.joint == "BALL":
        socket = joint.socket
    elif edits.joint == "FIXED":
        socket = joint.child_frame
    else:
        bend, _, _ = joint_angles(joint.socket.T @ joint.child_frame, sum(edits.bend) / 2)
        socket = joint.child_frame @ matrices_from_rotation_vectors(-X * np.radians(bend))
    return Joint(socket, joint.child_frame, *ranges)


def _with_carried_hulls(ragdoll: Ragdoll, rig: Rig, is_carried: Mask) -> Ragdoll:
    """Return the ragdoll with hulls round the marked skin points, each on the nearest body above its bone."""
    body_of_bone = {rig.names.index(ragdoll.name_of(index)): index for index in range(len(ragdoll.bodies))}
    holders = np.full(len(rig.skin), NO_BONE)
    for owner in np.unique(rig.owners[is_carried]).tolist():
        holder = next((bone for bone in (owner, *rig.ancestors(owner)) if bone in body_of_bone), NO_BONE)
        holders[is_carried & (rig.owners == owner)] = holder
    bodies = list(ragdoll.bodies)
    for bone, index in body_of_bone.items():
        is_held = holders == bone
        if is_held.any():
            points = transform_points(np.linalg.inv(rig.rest[bone]), rig.skin[is_held])
            hulls = _hulls(points, rig.islands[is_held], _HULL_PADDING * ragdoll.size)
            bodies[index] = replace(bodies[index], carried=hulls)
    return replace(ragdoll, bodies=tuple(bodies))


def _hulls(points: Floats, islands: Integers, padding: float) -> tuple[BodyShape, ...]:
    """Return a hull for each of the largest mesh islands, and one for all the rest."""
    _, labels, counts = np.unique(islands, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    groups = np.minimum(ranks[labels], _MAX_HULLS - 1)
    return tuple(shape_fitting.hull_around(points[groups == group], padding) for group in np.unique(groups))
