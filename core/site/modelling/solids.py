"""The solids that models are made of: boxes, bent tubes, turned shapes and rounded shells, in metres.

Each round one has a fine form for renders, and a coarse one with fewer sides for the viewport.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...geometry.quad_mesh import QuadMesh
from ...runtime.arrays import Floats
from .model import Model, coarse, copies, fine, join, model_of, moved
from .pieces import beams, make_pieces, xyz

Section = Sequence[tuple[float, float]]  # from the bottom up: a radius or an inset, and a Z

ON_EDGE = np.pi / 2, 0.0, 0.0  # the Euler angles that turn a shape's Z to -Y, as for a wheel
ALONG_X = 0.0, np.pi / 2, 0.0  # those that turn it to +X

# The greatest diameter that gets each pair of fine and coarse numbers of sides.
_SIDES = (0.03, 6, 4), (0.055, 8, 4), (0.2, 10, 4), (0.6, 16, 6), (1.5, 24, 10), (np.inf, 48, 20)
_FINE_BEND_POINTS, _COARSE_BEND_POINTS = 5, 1
_MAX_BEND_FRACTION = 0.45  # of a straight length, which the bend at each of its ends may take
_MIN_CORNER_RADIUS = 0.2  # of a shell's outermost one
_CORNER_POINTS = 3  # of a cushion


def loft(rings: Floats, has_caps: bool = True, is_smooth: bool = True) -> Model:
    """Return the skin over (..., rings, sides, 3) points, with flat caps, which need an even count of sides.

    Each ring runs anticlockwise, seen from the next. A ring that is repeated makes a sharp edge.
    """
    rings = rings.reshape(-1, *rings.shape[-3:])
    count, length, sides = rings.shape[:3]
    indices = np.arange(length * sides).reshape(length, sides)
    following = np.roll(indices, -1, axis=1)
    walls = np.stack([indices[:-1], following[:-1], following[1:], indices[1:]], axis=-1)
    walls = walls[(rings[0, 1:] != rings[0, :-1]).any(axis=(1, 2))].reshape(-1, 4)
    strip = np.arange(sides // 2 - 1 if has_caps else 0)
    cap = np.column_stack([strip, strip + 1, sides - 2 - strip, sides - 1 - strip])
    quads = np.vstack([walls, cap[:, ::-1], cap + indices[-1, 0]])
    is_wall = np.arange(len(quads)) < len(walls)
    quads = quads + indices.size * np.arange(count)[:, None, None]
    return model_of(QuadMesh(rings.reshape(-1, 3), quads.reshape(-1, 4)), np.tile(is_wall & is_smooth, count))


def boxes(centres: Any, sizes: Any, rotations: Any = 0.0) -> Model:
    """Return boxes with these centres, sizes and Euler angles, which broadcast."""
    return copies(BOX, make_pieces(centres, sizes, rotations))


def bars(starts: Any, ends: Any, width: Any, depth: Any = None) -> Model:
    """Return boxes that run between points, `width` across and `depth` from top to bottom."""
    return copies(BOX, beams(starts, ends, width, depth))


def _circle(sides: int) -> Floats:
    """Return the cosines and the sines of evenly spaced angles, as (2, sides)."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.array([np.cos(angles), np.sin(angles)])


def _sides_for(diameter: float) -> tuple[int, int]:
    """Return the fine and the coarse number of sides of something round."""
    return next((many, few) for limit, many, few in _SIDES if diameter <= limit)


def turned(section: Section, sides: int, has_caps: bool = True) -> Model:
    """Return radii and heights revolved about Z, with this many sides and a sharp edge at each point."""
    radii, z = np.repeat(section, 2, axis=0)[1:-1].T[..., None]
    cos, sin = _circle(sides)
    return loft(xyz(radii * cos, radii * sin, z), has_caps)


def lathe(section: Section, has_caps: bool = True) -> Model:
    """Return radii and heights revolved about Z, at both levels of detail."""
    many, few = _sides_for(2 * max(radius for radius, _ in section))
    return join(fine(turned(section, many, has_caps)), coarse(turned(section, few, has_caps)))


def cylinders(centres: Any, diameter: float, length: float, rotations: Any = 0.0) -> Model:
    """Return cylinders whose axes are Z until they are rotated."""
    return moved(lathe([(diameter / 2, -length / 2), (diameter / 2, length / 2)]), centres, rotations)


def tubes(polylines: Any, diameter: float, bend: float = 0.0) -> Model:
    """Return round tubes along (..., points, 3) polylines, which start to curve `bend` before each corner."""
    lines = np.asarray(polylines, float)
    lines = lines.reshape(-1, *lines.shape[-2:])
    many, few = _sides_for(diameter)
    return join(
        fine(loft(swept(_rounded(lines, bend, _FINE_BEND_POINTS), diameter, many))),
        coarse(loft(swept(_rounded(lines, bend, _COARSE_BEND_POINTS), diameter, few), has_caps=False)),
    )


def rods(starts: Any, ends: Any, diameter: float) -> Model:
    """Return straight tubes between points, which broadcast."""
    return tubes(np.stack(np.broadcast_arrays(starts, ends), axis=-2), diameter)


def _rounded(lines: Floats, bend: float, count: int) -> Floats:
    """Return (n, points, 3) polylines with a quadratic Bézier arc of `count` points for each corner."""
    if not bend or count == 1 or lines.shape[1] < 3:
        return lines
    corners = lines[:, 1:-1, None]
    back, ahead = (
        step * np.minimum(bend / np.linalg.norm(step, axis=-1, keepdims=True), _MAX_BEND_FRACTION)
        for step in (lines[:, :-2, None] - corners, lines[:, 2:, None] - corners)
    )
    t = np.linspace(0, 1, count)[:, None]
    arcs = corners + (1 - t) ** 2 * back + t**2 * ahead
    return np.concatenate([lines[:, :1], arcs.reshape(len(lines), -1, 3), lines[:, -1:]], axis=1)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def swept(lines: Floats, diameter: float, sides: int) -> Floats:
    """Return a ring round each point of (n, points, 3) polylines. Parallel transport prevents any twist."""
    steps = _unit(np.diff(lines, axis=1))
    tangents = _unit(np.concatenate([steps[:, :1], steps[:, 1:] + steps[:, :-1], steps[:, -1:]], axis=1))
    normals = np.empty_like(tangents)
    normal = np.eye(3)[np.abs(tangents[:, 0]).argmin(axis=1)]
    for index, tangent in enumerate(tangents.swapaxes(0, 1)):
        normal = _unit(normal - tangent * (normal * tangent).sum(axis=1, keepdims=True))
        normals[:, index] = normal
    cos, sin = _circle(sides)[..., None] * diameter / 2
    return lines[:, :, None] + cos * normals[:, :, None] + sin * np.cross(tangents, normals)[:, :, None]


def shell_rings(
    length: float, width: float, radius: float, section: Section, corner_points: int, bays: int = 1
) -> Floats:
    """Return a ring for each inset and Z: a rectangle with round corners, whose long sides have `bays`."""
    insets, z = np.transpose(section)[..., None]
    half_x, half_y = length / 2 - insets, width / 2 - insets
    radii = np.minimum(
        np.maximum(radius - insets, _MIN_CORNER_RADIUS * radius), 0.95 * np.minimum(half_x, half_y)
    )
    angles = np.linspace(0, np.pi / 2, corner_points)
    # Half of a ring is a corner, a long side and the next corner. The other half is that, turned round.
    along = np.r_[np.ones(corner_points), np.linspace(1, -1, bays + 1)[1:-1], -np.ones(corner_points)]
    angles = np.r_[angles, np.full(bays - 1, np.pi / 2), angles + np.pi / 2]
    half = xyz(along * (half_x - radii) + radii * np.cos(angles), half_y - radii + radii * np.sin(angles), z)
    return np.concatenate([half, half * (-1, -1, 1)], axis=1)


def rounded_box(size: tuple[float, float, float], radius: float) -> Model:
    """Return a box about the origin with its edges rounded. The viewport shows a plain one."""
    length, width, height = size
    edge = min(radius, 0.45 * height)
    lower = [(edge * inset, edge * rise - height / 2) for inset, rise in ((1, 0), (0.3, 0.3), (0, 1))]
    section = lower + [(inset, -z) for inset, z in reversed(lower)]
    skin = loft(shell_rings(length, width, radius, section, _CORNER_POINTS))
    return join(fine(model_of(skin.mesh, is_smooth=True)), coarse(boxes((0, 0, 0), size)))


# Unit shapes, about the origin, which pieces stretch to size.
BOX = loft(xyz([0.5, -0.5, -0.5, 0.5], [0.5, 0.5, -0.5, -0.5], [[-0.5], [0.5]]), is_smooth=False)
_UNIT_SECTION = (0.5, -0.5), (0.5, 0.5)
POST = join(fine(turned(_UNIT_SECTION, 12)), coarse(turned(_UNIT_SECTION, 4)))  # a cylinder along Z
ROD = moved(POST, (0, 0, 0), ALONG_X)
MAST_TAPER = 0.72  # a mast's diameter at its top, over that at its foot
MAST = lathe([(0.5, -0.5), (0.5 * MAST_TAPER, 0.5)])
