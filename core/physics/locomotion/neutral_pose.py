"""A walker's neutral pose: as it was modelled, but with its legs under it and its arms down.

A link is a bone of the ragdoll, and `rest` has the links' matrices in the armature. A body is simulated in
its joint's frame, with Y along the limb and X as the hinge. The walking axes are the figure's right, forward
and up. Side 0 is the left and 1 the right. Angles are in radians. `joint_frames` are those frames as seen
from the links, and `carried` are the hulls of the things that a body holds or wears.
"""

import numpy as np

from ...geometry.transforms import (
    X,
    Y,
    Z,
    axes_along,
    compose,
    decompose,
    matrices_from_rotation_vectors,
    norm,
    rotation_between,
    transform_points,
)
from ...runtime.arrays import Floats
from ..skeleton.ragdoll import Ragdoll
from ..skeleton.shapes import CUBE_CORNERS
from .biped import arms_of, legs_of, walking_axes

_HIP_OVER_SOLE = 0.8  # The hip is this fraction of the way from above the ankle to above the sole's middle.
_ELBOW_BEND = 0.25  # of a hanging arm

# An arm that carries something
_TRIAL_LIFTS = np.linspace(0, 1.6, 17)  # extra bends of the elbow
_STRIDE_PITCHES = np.linspace(-0.5, 0.7, 5)  # what a stride adds to the forearm's pitch
_CARRY_CLEARANCE = 0.05  # above the ankle, as a fraction of the shoulder's height

# The angle at which the arms hang out from the body
_MIN_SPLAY, _MAX_SPLAY, _SPLAY_MARGIN = 0.1, 1.0, 0.03
_ARM_LENGTH_FACTOR = 1.3  # an arm's length with its fingers, over the distance to its last joint
_ARMPIT_DEPTH = 0.45  # the upper fraction of the arm, which may touch the trunk
_IN_THE_ARMS_WAY = "Pelvis", "Abdomen", "Right Thigh"


def neutral_rotations(ragdoll: Ragdoll) -> Floats:
    """Return each body's rotation matrix in the neutral pose, in the walking axes: (bodies, 3, 3)."""
    axes = walking_axes(ragdoll)
    joint_frames = ragdoll.joint_frames
    at_rest = axes.T @ decompose(ragdoll.rest[ragdoll.body_links])[0] @ joint_frames
    positions = ragdoll.rest[ragdoll.body_links, :3, 3] @ axes
    scale = decompose(ragdoll.rest[0])[1]
    posed = {}
    for thigh, _, foot in legs_of(ragdoll):
        leg = positions[foot] - positions[thigh]
        ankle_to_sole = scale * at_rest[foot] @ joint_frames[foot].T @ ragdoll.bodies[foot].shape.centre
        standing_leg = -Z * norm(leg) - _HIP_OVER_SOLE * Y * ankle_to_sole[1]
        posed[thigh] = rotation_between(leg, standing_leg) @ at_rest[thigh]
        posed[foot] = at_rest[foot]
    for side, (upper_arm, forearm, _) in enumerate(arms_of(ragdoll)):
        hanging = matrices_from_rotation_vectors((1 - 2 * side) * arm_splay(ragdoll) * Y) @ -Z
        posed[upper_arm] = axes_along(hanging, Y)
        bend = _ELBOW_BEND + elbow_lift(ragdoll, side)
        posed[forearm] = posed[upper_arm] @ matrices_from_rotation_vectors(bend * X)
    # Every other body keeps its rest rotation in its parent.
    rotations = at_rest.copy()
    for index, body in enumerate(ragdoll.bodies[1:], start=1):
        rotations[index] = posed.get(index, rotations[body.parent] @ at_rest[body.parent].T @ at_rest[index])
    return rotations


def elbow_lift(ragdoll: Ragdoll, side: int) -> float:
    """Return the least extra bend of an elbow that keeps what the arm carries off the ground."""
    upper_arm, forearm, hand = arms_of(ragdoll)[side]
    holders = [ragdoll.bodies[index] for index in (forearm, hand) if index >= 0]
    hulls = [
        transform_points(ragdoll.rest[body.link], hull.vertices) for body in holders for hull in body.carried
    ]
    if not hulls or min(upper_arm, forearm) < 0:
        return 0.0
    _, _, foot = legs_of(ragdoll)[side]
    shoulder, elbow, ankle = (
        ragdoll.rest[ragdoll.bodies[index].link] for index in (upper_arm, forearm, foot)
    )
    shoulder_height = (shoulder - ankle)[:3, 3] @ walking_axes(ragdoll)[:, 2]
    in_forearm = (np.vstack(hulls) - elbow[:3, 3]) @ decompose(elbow)[0] @ ragdoll.joint_frames[forearm]
    _, along, ahead = in_forearm.T
    pitches = (_ELBOW_BEND + _TRIAL_LIFTS[:, None] + _STRIDE_PITCHES)[..., None]  # by lift, stride and point
    depths_below_elbow = (along * np.cos(pitches) - ahead * np.sin(pitches)).max(axis=(1, 2))
    clearances = shoulder_height - norm((elbow - shoulder)[:3, 3]) - depths_below_elbow
    # This takes the first lift that is enough, or else the best.
    return float(_TRIAL_LIFTS[np.minimum(clearances, _CARRY_CLEARANCE * shoulder_height).argmax()])


def arm_splay(ragdoll: Ragdoll) -> float:
    """Return the least angle from the vertical at which hanging arms pass the trunk and the thighs.

    It is measured on the right arm.
    """
    _, (upper_arm, forearm, hand) = arms_of(ragdoll)
    if upper_arm < 0:
        return _MIN_SPLAY
    axes = walking_axes(ragdoll)
    scale = decompose(ragdoll.rest[0])[1]
    shoulder = ragdoll.rest[ragdoll.bodies[upper_arm].link, :3, 3] @ axes
    last_joint = ragdoll.rest[ragdoll.bodies[max(upper_arm, forearm, hand)].link, :3, 3] @ axes
    arm_length = _ARM_LENGTH_FACTOR * norm(last_joint - shoulder)
    arm_radius = scale * ragdoll.bodies[forearm if forearm >= 0 else upper_arm].shape.radius
    splay = _MIN_SPLAY
    for body in ragdoll.bodies:
        if body.role not in _IN_THE_ARMS_WAY:
            continue
        shape = body.shape
        rest = ragdoll.rest[body.link]
        corners = (shape.centre + CUBE_CORNERS * shape.half @ shape.axes.T) @ rest[:3, :3].T + rest[:3, 3]
        corners = corners @ axes - shoulder
        corners = corners[(-corners[:, 2] < arm_length) & (-corners[:, 2] > _ARMPIT_DEPTH * arm_length)]
        angles = np.arctan2(corners[:, 0] + scale * shape.radius + arm_radius, -corners[:, 2])
        splay = max(splay, angles.max(initial=0))
    return float(min(splay + _SPLAY_MARGIN, _MAX_SPLAY))


def standing_links(ragdoll: Ragdoll, scale: float, heading: float, position: Floats) -> Floats:
    """Return the links' world matrices in the neutral pose, with `position` between the two soles.

    The result is (links, 4, 4). `scale` is the metres in one of the armature's units, and `heading` is
    anticlockwise from +Y.
    """
    link_rotations = neutral_rotations(ragdoll) @ ragdoll.joint_frames.swapaxes(1, 2)
    rotation_of_link = dict(zip(ragdoll.body_links, link_rotations, strict=True))
    link_scales = decompose(ragdoll.rest)[1]
    links = np.empty_like(ragdoll.rest)
    for link, parent in enumerate(ragdoll.parents):
        if link:
            rest_to_posed = links[parent] @ np.linalg.inv(ragdoll.rest[parent])
        else:
            rest_to_posed = compose(scale * walking_axes(ragdoll).T, 0)
        links[link] = rest_to_posed @ ragdoll.rest[link]
        if link in rotation_of_link:
            links[link, :3, :3] = rotation_of_link[link] * scale * link_scales[link]
    soles = []
    for _, _, index in legs_of(ragdoll):
        foot = ragdoll.bodies[index]
        centre = (links[foot.link] @ (*foot.shape.centre, 1))[:3]
        soles.append(centre - Z * foot.shape.extent[2] * scale * link_scales[foot.link])
    to_world = compose(matrices_from_rotation_vectors(heading * Z), position)
    return to_world @ compose(np.eye(3), -np.mean(soles, axis=0)) @ links


def sole_corners(ragdoll: Ragdoll, links: Floats) -> Floats:
    """Return the world positions of the eight corners of the soles, given the links' world matrices."""
    lower_corners = CUBE_CORNERS[CUBE_CORNERS[:, 2] < 0]
    corners = []
    for _, _, index in legs_of(ragdoll):
        foot = ragdoll.bodies[index]
        in_link = foot.shape.centre + lower_corners * foot.shape.extent @ foot.shape.axes.T
        corners.append(transform_points(links[foot.link], in_link))
    return np.vstack(corners)
