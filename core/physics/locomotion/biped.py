"""Making a doll ready to walk: flat soles, freer hips and ankles, and a standing pose."""

from dataclasses import replace

import numpy as np

from ...geometry.rotation_arrays import to_quaternions
from ...geometry.transforms import (
    X,
    Y,
    Z,
    axes_along,
    compose,
    decompose,
    matrices_from_rotation_vectors,
    norm,
    perpendicular,
    rotation_between,
    transform_points,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.errors import RidgeliftError
from ..rigid.actor import Actor
from ..rigid.convex_hulls import bounding_radius, core_of
from ..skeleton.limbs import Joint
from ..skeleton.ragdoll import Body, Ragdoll
from ..skeleton.shapes import SIGNS, BodyShape
from .state import GIVE, HIP_HEIGHT

SIDES = "Left", "Right"
_LEG, _ARM = ("Thigh", "Shin", "Foot"), ("Upper Arm", "Forearm", "Hand")
_TREAD = 0.7  # A sole grips better than the cloth that friction is given for.
_FASTEST = 1.86  # m/s, for a person
_ELBOW_BEND = 0.25  # radians, of a hanging arm
_LIFTS = np.linspace(0, 1.6, 17)  # the extra bends that are tried for an arm that carries something
_ARM_SWINGS = np.linspace(-0.5, 0.7, 5)  # the pitches that a stride adds to a forearm
_CARRY_CLEARANCE = 0.05  # above the ankle, over the shoulder's height
_LEAST_HEEL = 0.07
_LEAST_SOLE = np.array([0.05, 0.135])  # half its width and length, over the hips' height


def limbs_of(doll: Ragdoll, parts: tuple[str, ...]) -> list[list[int]]:
    roles = doll.roles
    return [[roles.get(f"{side} {part}", -1) for part in parts] for side in SIDES]


def leg_bodies(doll: Ragdoll) -> list[int]:
    """Return the bodies of both legs, each from the thigh down."""
    return [body for leg in limbs_of(doll, _LEG) for body in leg if body >= 0]


def check(doll: Ragdoll) -> None:
    if doll.axes is None:
        raise RidgeliftError("it cannot walk: it is not a biped, with two legs, a spine and two arms")
    for thigh, shin, _ in limbs_of(doll, _LEG):
        if min(thigh, shin) < 0 or doll.bodies[shin].parent != thigh:
            raise RidgeliftError("it cannot walk: each leg needs a body on its thigh and one on its shin")


def axes_of(doll: Ragdoll) -> Floats:
    """A figure that leans a little was still modelled on level ground."""
    assert doll.axes is not None
    _, forward, up = doll.axes.T
    if np.abs(up).max() > 0.95:
        up = np.round(up)
    forward = perpendicular(forward, up)
    return np.column_stack([np.cross(forward, up), forward, up])


def ready(doll: Ragdoll) -> Ragdoll:
    """A leg with no foot gets one that no bone shows, as the last links."""
    check(doll)
    for side, (_, shin, foot) in zip(SIDES, limbs_of(doll, _LEG), strict=True):
        doll = doll if foot >= 0 else _with_foot(doll, shin, side)
    axes, bodies = axes_of(doll), list(doll.bodies)
    for thigh, shin, foot in limbs_of(doll, _LEG):
        outward = np.sign(sum(bodies[thigh].joint.side))
        spread = tuple(sorted((-40 * outward, 55 * outward))) if outward else (-50, 50)
        bodies[thigh] = _freed(bodies[thigh], bend=(-45, 115), side=spread, twist=(-50, 50))
        bodies[shin] = _freed(bodies[shin], bend=(0, 135))
        hip, (turn, scale) = (
            doll.rest[bodies[thigh].link, :3, 3],
            decompose(rest := doll.rest[bodies[foot].link]),
        )
        solid, own = bodies[foot].shape, turn.T @ axes
        corners = (solid.centre + SIGNS * solid.half @ solid.axes.T) @ own
        low, high = corners.min(axis=0) - solid.radius, corners.max(axis=0) + solid.radius
        for worn in bodies[foot].carried:  # It stands on its skis or its platform shoes.
            low[2] = min(low[2], (worn.vertices @ own[:, 2]).min())
        height = (hip - rest[:3, 3]) @ axes[:, 2] / scale - low[2]
        low[1] = min(low[1], -_LEAST_HEEL * height)
        extent = np.maximum((high - low) / 2, [*_LEAST_SOLE * height, 0])
        radius = min(0.012 * height, 0.5 * extent.min())
        sole = BodyShape("BOX", own @ (low + high) / 2, own, extent - radius, (radius, radius))
        bodies[foot] = replace(
            _freed(bodies[foot], bend=(-55, 50), side=(-12, 12), twist=(-40, 40)), shape=sole
        )
    return replace(doll, bodies=tuple(bodies))


def _freed(body: Body, **least: tuple[float, ...]) -> Body:
    ranges = {
        name: (min(getattr(body.joint, name)[0], low), max(getattr(body.joint, name)[1], high))
        for name, (low, high) in least.items()
    }
    return replace(body, joint=replace(body.joint, **ranges))  # type: ignore[arg-type]


def _with_foot(doll: Ragdoll, shin: int, side: str) -> Ragdoll:
    above, axes = doll.bodies[shin], axes_of(doll)
    rest, solid = doll.rest[above.link], above.shape
    turn, _ = decompose(rest)
    down = turn.T @ -axes[:, 2]
    tip = solid.centre + solid.axes[:, 1] * solid.half[1] * np.sign(solid.axes[:, 1] @ down)
    half, own = np.array([1, 1, 0.6]) * solid.radius, turn.T @ axes
    foot = Body(
        len(doll.names),
        shin,
        f"{side} Foot",
        BodyShape("BOX", 0.55 * solid.radius * down, own, half, (0, 0)),
        Joint(own, own, (-45, 35)),
        0.25 * above.mass_fraction,
    )
    bodies = [
        *doll.bodies[:shin],
        replace(above, mass_fraction=0.75 * above.mass_fraction),
        *doll.bodies[shin + 1 :],
        foot,
    ]
    return replace(
        doll,
        names=(*doll.names, foot.role),
        parents=(*doll.parents, above.link),
        rest=np.concatenate([doll.rest, [rest @ compose(np.eye(3), tip)]]),
        bodies=tuple(bodies),
    )


def neutral_turns(doll: Ragdoll) -> Floats:
    """Of its bodies, in its own axes: as modelled, but with the legs under it and the arms down."""
    plugs = doll.joint_frames
    rest = axes_of(doll).T @ decompose(doll.rest[doll.body_links])[0] @ plugs
    places = doll.rest[doll.body_links, :3, 3] @ axes_of(doll)
    turns, changed = rest.copy(), {}
    for thigh, _, foot in limbs_of(doll, _LEG):
        leg = places[foot] - places[thigh]
        sole = decompose(doll.rest[0])[1] * rest[foot] @ plugs[foot].T @ doll.bodies[foot].shape.centre
        changed[thigh] = rotation_between(leg, -Z * norm(leg) - 0.8 * Y * sole[1]) @ rest[thigh]
        changed[foot] = rest[foot]
    for side, (arm, forearm, _) in enumerate(limbs_of(doll, _ARM)):
        changed[arm] = axes_along(matrices_from_rotation_vectors((1 - 2 * side) * splay_of(doll) * Y) @ -Z, Y)
        changed[forearm] = changed[arm] @ matrices_from_rotation_vectors(
            (_ELBOW_BEND + elbow_lift(doll, side)) * X
        )
    for number, body in list(enumerate(doll.bodies))[1:]:
        turns[number] = changed.get(number, turns[body.parent] @ rest[body.parent].T @ rest[number])
    return turns


def elbow_lift(doll: Ragdoll, side: int) -> float:
    """Return the least extra bend of an elbow, in radians, that keeps what the arm carries off the ground."""
    arm, forearm, hand = limbs_of(doll, _ARM)[side]
    holders = [doll.bodies[each] for each in (forearm, hand) if each >= 0]
    hulls = [
        transform_points(doll.rest[body.link], each.vertices) for body in holders for each in body.carried
    ]
    if not hulls or min(arm, forearm) < 0:
        return 0.0
    shoulder, elbow = (doll.rest[doll.bodies[each].link] for each in (arm, forearm))
    ankle = doll.rest[doll.bodies[limbs_of(doll, _LEG)[side][2]].link]
    height = (shoulder - ankle)[:3, 3] @ axes_of(doll)[:, 2]
    _, along, ahead = ((np.vstack(hulls) - elbow[:3, 3]) @ decompose(elbow)[0] @ doll.joint_frames[forearm]).T
    pitches = (_ELBOW_BEND + _LIFTS[:, None] + _ARM_SWINGS)[..., None]
    drops = (along * np.cos(pitches) - ahead * np.sin(pitches)).max(axis=(1, 2))
    clearances = height - norm((elbow - shoulder)[:3, 3]) - drops
    return float(_LIFTS[np.minimum(clearances, _CARRY_CLEARANCE * height).argmax()])


def splay_of(doll: Ragdoll) -> float:
    """The least angle at which hanging arms pass the trunk and the thighs."""
    (_, (arm, forearm, hand)), axes, angle = limbs_of(doll, _ARM), axes_of(doll), 0.1
    if arm < 0:
        return angle
    shoulder, scale = doll.rest[doll.bodies[arm].link, :3, 3] @ axes, decompose(doll.rest[0])[1]
    girth = scale * doll.bodies[forearm if forearm >= 0 else arm].shape.radius
    length = 1.3 * norm(doll.rest[doll.bodies[max(arm, forearm, hand)].link, :3, 3] @ axes - shoulder)
    for body in (each for each in doll.bodies if each.role in ("Pelvis", "Abdomen", "Right Thigh")):
        solid, rest = body.shape, doll.rest[body.link]
        corners = (
            (solid.centre + SIGNS * solid.half @ solid.axes.T) @ rest[:3, :3].T + rest[:3, 3]
        ) @ axes - shoulder
        corners = corners[(-corners[:, 2] < length) & (-corners[:, 2] > 0.45 * length)]
        angles = np.arctan2(corners[:, 0] + scale * solid.radius + girth, -corners[:, 2])
        angle = max(angle, angles.max(initial=0))
    return float(min(angle + 0.03, 1.0))


def standing(doll: Ragdoll, scale: float, heading: float, place: Floats) -> Floats:
    """Its links in the neutral pose, with its soles' middle at this place."""
    plugs = doll.joint_frames
    turns = dict(zip(doll.body_links, neutral_turns(doll) @ plugs.swapaxes(1, 2), strict=True))
    links, scales = np.empty_like(doll.rest), decompose(doll.rest)[1]
    for link, parent in enumerate(doll.parents):
        above = (
            links[parent] @ np.linalg.inv(doll.rest[parent]) if link else compose(scale * axes_of(doll).T, 0)
        )
        links[link] = above @ doll.rest[link]
        if link in turns:
            links[link, :3, :3] = turns[link] * scale * scales[link]
    feet = [doll.bodies[foot] for _, _, foot in limbs_of(doll, _LEG)]
    soles = [
        (links[each.link] @ (*each.shape.centre, 1))[:3]
        - Z * each.shape.extent[2] * scale * scales[each.link]
        for each in feet
    ]
    return (
        compose(matrices_from_rotation_vectors(heading * Z), place)
        @ compose(np.eye(3), -np.mean(soles, axis=0))
        @ links
    )


def sole_corners(doll: Ragdoll, links: Floats) -> Floats:
    """In the world, for links in the standing pose."""
    feet = (doll.bodies[foot] for _, _, foot in limbs_of(doll, _LEG))
    return np.vstack(
        [
            transform_points(
                links[each.link],
                each.shape.centre + SIGNS[SIGNS[:, 2] < 0] * each.shape.extent @ each.shape.axes.T,
            )
            for each in feet
        ]
    )


def describe(walker: Record, parts: Records, actor: Actor, bodies: Records, first: int) -> None:
    """Fill in its build, from its actor in the standing pose. `parts` and `bodies` are its own."""
    doll, turns = actor.ragdoll, neutral_turns(actor.ragdoll)
    legs, arms = (np.array(limbs_of(doll, each)) for each in (_LEG, _ARM))
    roles = doll.roles
    places = actor.lead[1, doll.body_links, :3, 3]
    foot, solid = legs[0, 2], actor.shapes[legs[0, 2]]
    sole = turns[foot] @ solid.centre - Z * solid.extent[2]
    floor = places[foot, 2] + sole[2]
    pelvis = doll.bodies[legs[0, 0]].parent
    chest = roles.get("Chest", doll.bodies[arms[0, 0]].parent if arms[0, 0] >= 0 else pelvis)
    bodies["tread"][legs[:, 2]] = _TREAD
    parts["neutral"] = to_quaternions(turns)
    parts["radius"] = [bounding_radius(core_of(each)[0], each.centre) for each in actor.shapes]
    walker["legs"], walker["arms"] = legs + first, np.where(arms < 0, -1, arms + first)
    walker["pelvis"], walker["chest"], walker["head"] = (
        first + pelvis,
        first + chest,
        first + roles.get("Head", chest),
    )
    walker["size"], walker["splay"] = (places[legs[0, 0], 2] - floor) / HIP_HEIGHT, splay_of(doll)
    heights = places[:, 2] + np.einsum("bj,bj->b", turns[:, 2], bodies["centre"])
    walker["height"] = np.average(heights, weights=bodies["mass"]) - floor
    walker["sole"], walker["sole_half"] = sole, solid.half[:2]
    walker["clearance"] = (
        2 * max(solid.extent[0], (1 - GIVE) * actor.shapes[legs[0, 1]].radius) + 0.02 * walker["size"]
    )
    walker["leg"] = np.linalg.norm(np.diff(places[legs[0]], axis=0), axis=1).sum()
    # Long feet on short legs trip the most easily.
    free, root = max(walker["leg"] - 2 * solid.half[1], 0.4 * walker["leg"]), np.sqrt(walker["size"])
    walker["fastest"], walker["careful"] = min(_FASTEST * root, 3.5 * free / root), 1.45 * np.sqrt(free)
    walker["hip_width"] = norm(places[legs[0, 0]] - places[legs[1, 0]])
    chain = [each for each in arms[0] if each >= 0]
    walker["arm_reach"] = np.linalg.norm(np.diff(places[chain], axis=0), axis=1).sum() + 0.1 * walker["size"]
    walker["elbow_lifts"] = [elbow_lift(doll, side) for side in range(2)]
    walker["punch"], walker["width"] = -1, 1
