"""Fitting a ragdoll's legs for walking: they get flat soles, and freer joints than a limp figure has.

A link is a bone of the ragdoll, and `rest` has the links' matrices in the armature. A body's shape and joint
are in its link's axes and units. The walking axes are the figure's right, forward and up. A shape is a box of
`half` sizes along its `axes`, grown by a `radius` all round.
"""

from dataclasses import replace

import numpy as np

from ...geometry.transforms import compose, decompose
from ..skeleton.limbs import Joint
from ..skeleton.ragdoll import Body, Ragdoll
from ..skeleton.settings import Range
from ..skeleton.shapes import CUBE_CORNERS, BodyShape
from .biped import SIDE_NAMES, check, legs_of, walking_axes

# The least ranges of the joints, in degrees
_HIP_BEND, _HIP_TWIST = (-45, 115), (-50, 50)
_HIP_INWARD, _HIP_OUTWARD = 40, 55
_HIP_EITHER_WAY = (-50, 50)  # where the joint's limits do not show which way is outward
_KNEE_BEND = (0, 135)
_ANKLE_BEND, _ANKLE_SIDE, _ANKLE_TWIST = (-55, 50), (-12, 12), (-40, 40)

# A sole, in fractions of the hip's height
_MIN_HEEL_LENGTH = 0.07  # behind the ankle
_MIN_SOLE_HALF_SIZE = np.array([0.05, 0.135])  # across and along
_SOLE_ROUNDING = 0.012

# A foot that is added to a leg with none
_ADDED_FOOT_HALF_SIZE = np.array([1, 1, 0.6])  # in radii of the shin
_ADDED_FOOT_DROP = 0.55  # radii of the shin, from its lower end
_ADDED_FOOT_MASS = 0.25  # of the shin's, which loses it
_ADDED_ANKLE_BEND = (-45, 35)  # degrees


def with_walking_legs(ragdoll: Ragdoll) -> Ragdoll:
    """Return the ragdoll with its legs fitted for walking. Raise RidgeliftError if it is no biped.

    A leg with no foot gets one that no bone shows. Such feet are the last links and the last bodies.
    """
    check(ragdoll)
    for side_name, (_, shin, foot) in zip(SIDE_NAMES, legs_of(ragdoll), strict=True):
        if foot < 0:
            ragdoll = _with_added_foot(ragdoll, shin, side_name)
    bodies = list(ragdoll.bodies)
    for thigh, shin, foot in legs_of(ragdoll):
        # A hip's side range is wider outwards, so the sum of its two limits has that sign.
        outward = np.sign(sum(bodies[thigh].joint.side))
        low, high = sorted((-_HIP_INWARD * outward, _HIP_OUTWARD * outward)) if outward else _HIP_EITHER_WAY
        bodies[thigh] = _widened(bodies[thigh], bend=_HIP_BEND, side=(low, high), twist=_HIP_TWIST)
        bodies[shin] = _widened(bodies[shin], bend=_KNEE_BEND)
        freed_foot = _widened(bodies[foot], bend=_ANKLE_BEND, side=_ANKLE_SIDE, twist=_ANKLE_TWIST)
        bodies[foot] = replace(freed_foot, shape=_flat_foot(ragdoll, bodies[thigh], bodies[foot]))
    return replace(ragdoll, bodies=tuple(bodies))


def _widened(body: Body, **least_ranges: Range) -> Body:
    """Return the body with the named ranges of its joint widened to take in those given."""
    ranges = {}
    for name, (low, high) in least_ranges.items():
        old_low, old_high = getattr(body.joint, name)
        ranges[name] = min(old_low, low), max(old_high, high)
    return replace(body, joint=replace(body.joint, **ranges))  # type: ignore[arg-type]


def _flat_foot(ragdoll: Ragdoll, thigh: Body, foot: Body) -> BodyShape:
    """Return a level box round a foot's shape, made large enough to balance on.

    The `thigh` gives the hip's height, which scales the sole.
    """
    axes = walking_axes(ragdoll)
    rest = ragdoll.rest[foot.link]
    rotation, scale = decompose(rest)
    box_axes = rotation.T @ axes
    shape = foot.shape
    corners = (shape.centre + CUBE_CORNERS * shape.half @ shape.axes.T) @ box_axes
    low = corners.min(axis=0) - shape.radius
    high = corners.max(axis=0) + shape.radius
    for worn in foot.carried:  # A figure stands on its skis or its platform shoes.
        low[2] = min(low[2], (worn.vertices @ box_axes[:, 2]).min())
    ankle_to_hip = ragdoll.rest[thigh.link, :3, 3] - rest[:3, 3]
    hip_height = ankle_to_hip @ axes[:, 2] / scale - low[2]
    low[1] = min(low[1], -_MIN_HEEL_LENGTH * hip_height)
    extent = np.maximum((high - low) / 2, [*_MIN_SOLE_HALF_SIZE * hip_height, 0])
    radius = min(_SOLE_ROUNDING * hip_height, 0.5 * extent.min())
    return BodyShape("BOX", box_axes @ (low + high) / 2, box_axes, extent - radius, (radius, radius))


def _with_added_foot(ragdoll: Ragdoll, shin_index: int, side_name: str) -> Ragdoll:
    """Return the ragdoll with one more link and body: a foot at the lower end of this shin."""
    shin = ragdoll.bodies[shin_index]
    axes = walking_axes(ragdoll)
    rest = ragdoll.rest[shin.link]
    rotation, _ = decompose(rest)
    down = rotation.T @ -axes[:, 2]
    shape = shin.shape
    lengthwise = shape.axes[:, 1]
    ankle = shape.centre + lengthwise * shape.half[1] * np.sign(lengthwise @ down)
    box_axes = rotation.T @ axes
    box_centre = _ADDED_FOOT_DROP * shape.radius * down
    foot = Body(
        link=len(ragdoll.names),
        parent=shin_index,
        role=f"{side_name} Foot",
        shape=BodyShape("BOX", box_centre, box_axes, _ADDED_FOOT_HALF_SIZE * shape.radius, (0, 0)),
        joint=Joint(box_axes, box_axes, _ADDED_ANKLE_BEND),
        mass_fraction=_ADDED_FOOT_MASS * shin.mass_fraction,
    )
    bodies = [*ragdoll.bodies, foot]
    bodies[shin_index] = replace(shin, mass_fraction=(1 - _ADDED_FOOT_MASS) * shin.mass_fraction)
    return replace(
        ragdoll,
        names=(*ragdoll.names, foot.role),
        parents=(*ragdoll.parents, shin.link),
        rest=np.concatenate([ragdoll.rest, [rest @ compose(np.eye(3), ankle)]]),
        bodies=tuple(bodies),
    )
