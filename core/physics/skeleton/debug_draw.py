"""A doll's shapes and limits as lines, in the axes of the bones that they go with."""

from collections.abc import Iterator

import numpy as np

from ...geometry.transforms import X, Y, Z, matrices_from_rotation_vectors
from ...runtime.arrays import Floats
from .limbs import LOCKED, Joint
from .shapes import SIGNS, BodyShape


def outline(solid: BodyShape) -> Iterator[Floats]:
    """Closed strokes round its core's faces."""
    around = (np.arange(4)[:, None] + np.linspace(1e-6, 1 - 1e-6, 7)).ravel() * np.pi / 2
    circle = np.column_stack([np.cos(around), np.sin(around), 0 * around])[[*range(len(around)), 0]]
    for axis in range(3):
        outward = np.roll(circle, axis + 1, axis=1)
        for side in np.unique(SIGNS[:, axis] * (solid.half[axis] > 0)):
            signs = np.sign(outward) + side * np.eye(3)[axis]
            radius = np.interp(signs[:, 1], (-1, 1), solid.radii)[:, None]
            yield solid.centre + (signs * solid.half + radius * outward) @ solid.axes.T


def hull_outline(solid: BodyShape) -> Iterator[Floats]:
    """Yield a stroke round a hull in each of its three planes."""
    angles = np.linspace(0, 2 * np.pi, 25)
    circle = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    for axis in range(3):
        outermost = (solid.points / solid.extent @ np.roll(circle, axis, axis=1).T).argmax(axis=0)
        yield solid.vertices[outermost]


def limits(joint: Joint, length: float) -> Iterator[Floats]:
    """From the joint, in the parent's axes: the rim of where the limb can point, and spokes to it."""
    middle = np.radians(np.mean(joint.bend))
    (least, most), (left, right) = np.radians(joint.bend) - middle, np.radians(joint.side)
    corners = np.array(
        [(least, 0, left), (most, 0, left), (most, 0, right), (least, 0, right), (least, 0, left)]
    )
    swings = np.linspace(corners[:-1], corners[1:], 17, axis=1)
    rim = (
        length
        * matrices_from_rotation_vectors(swings)
        @ Y
        @ (joint.socket @ matrices_from_rotation_vectors(X * middle)).T
    )
    yield rim.reshape(-1, 3)
    for spoke in rim[0, ::4] if joint.side == LOCKED else rim[:, ::8].reshape(-1, 3):
        yield np.array([0 * spoke, spoke])


def twists(joint: Joint, length: float) -> Iterator[Floats]:
    """In the limb's own axes: an arc round it, as wide as its twist."""
    if joint.twist != LOCKED:
        arc = matrices_from_rotation_vectors(np.radians(np.linspace(*joint.twist, 17))[:, None] * Y) @ Z
        yield length * (0.6 * Y + 0.45 * np.vstack([0 * Z, arc, 0 * Z])) @ joint.child_frame.T
