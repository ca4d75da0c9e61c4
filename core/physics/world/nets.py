"""A piste's safety nets in a bake. Only the spans that something comes near are simulated.

A span is the netting between two poles. The simulated cords are every second one of those that are shown.
Blender's own process imports this, so it needs only numpy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...geometry.centre_lines import nearest_points
from ...geometry.quad_mesh import QuadMesh, join_meshes
from ...geometry.transforms import transform_points
from ...runtime.arrays import Floats, Integers, Mask
from ...site.modelling.fittings import NET_HEIGHT
from ...site.modelling.solids import loft, swept
from ..collision.collider import MovingCollider, StaticCollider
from ..soft.body import Rope
from ..soft.clips import Clip, Modes, Poses
from ..soft.settings import RopeSettings

_COLUMNS, _ROWS = 26, 11  # of simulated meshes in a span, each about 15 cm wide
_CORDS = RopeSettings(diameter=10, linear_density=80, axial_stiffness=1, rope_bending_length=2)
_FRICTION = 0.8
# Weights in Pin, which are damped springs. A pole between two simulated spans bends, the rope along the top
# keeps the net up so that it forms a pocket, and the knots take up energy as they slip.
_POLE_PIN, _HEM_PIN, _KNOT_PIN = 0.93, 0.93, 0.75
_SAG, _BELLY = 0.13, 0.1  # m, of a span's top edge, and sideways
_CORD, _HEM, _POLE = 0.009, 0.022, 0.045  # m, the diameters that are shown
_POLE_ENDS = -0.4, 0.2  # m, from a net's foot and from its top
_POLE_SMOOTHING = 3  # rows
_REACH = 0.6  # m, from a span to the surface of a body that counts as reaching it
_PATH_STEP = 0.5  # m, between the points of a path that are tested
_SAME_PLACE = 0.05  # m


class NetPast(NamedTuple):
    """The earlier bake of some spans, from which a new one carries on."""

    replaces: Floats  # as in `BakedNet`
    rest: Floats  # its mesh, in the axes of its `Netting`
    positions: Floats  # (frames, vertices, 3) in the world, up to the frame after the new bake's start
    reached_by: list[int]  # the actors that came near it


@dataclass(frozen=True)
class Netting:
    """The nets along one piste."""

    name: str  # of their object
    matrix: Floats  # from its axes to the world
    feet: Floats  # (spans, 2, 3): where each span's poles stand, in those axes
    past: NetPast | None = None

    @property
    def start(self) -> int:
        """The frame of the nets' clip at which the simulation starts."""
        return len(self.past.positions) - 2 if self.past else 0

    def baked_before(self) -> Mask:
        """Return the spans whose bake is carried on."""
        if not self.past:
            return np.zeros(len(self.feet), bool)
        return _are_among(self.feet.mean(axis=1), self.past.replaces)

    def reached_by(self, paths: Floats, radius: float) -> Mask:
        """Return the spans that spheres come near, on (frames, spheres, 3) paths in the world."""
        points = transform_points(np.linalg.inv(self.matrix), _along(paths))
        reach = _REACH + radius / np.linalg.norm(self.matrix[:3, 0])
        lows, highs = self.feet.min(axis=1) - reach, self.feet.max(axis=1) + reach + (0, 0, NET_HEIGHT)
        is_reached = ((lows <= points.max(axis=0)) & (points.min(axis=0) <= highs)).all(axis=1)
        for span in np.flatnonzero(is_reached):
            start, end = self.feet[span]
            offsets = points[((lows[span] <= points) & (points <= highs[span])).all(axis=1)] - start
            along = (end - start)[:2]
            fractions = (offsets[:, :2] @ along / (along @ along)).clip(0, 1)
            is_reached[span] = (
                np.linalg.norm(offsets[:, :2] - fractions[:, None] * along, axis=1) < reach
            ).any()
        return is_reached

    def with_neighbours(self, is_chosen: Mask) -> Mask:
        """Return these spans, and those that share a pole with one."""
        if not is_chosen.any():
            return is_chosen
        return (
            _are_among(self.feet.reshape(-1, 3), self.feet[is_chosen].reshape(-1, 3))
            .reshape(-1, 2)
            .any(axis=1)
        )


class BakedNet(NamedTuple):
    """Some spans of a piste's nets, as a mesh with its motion, in the axes of their `Netting`."""

    netting: int  # its index in the world
    replaces: Floats  # the positions of the spans and the poles that it shows
    mesh: QuadMesh
    clip: Clip
    reached_by: list[int]  # the actors that came near it, and then the soft bodies, counted on from those


class SimulatedNet:
    """Some spans of a piste's nets, as one rope."""

    def __init__(self, netting: Netting, is_chosen: Mask) -> None:
        self._netting = netting
        feet = netting.feet[is_chosen].reshape(-1, 3)
        is_same = np.linalg.norm(feet[:, None] - feet, axis=2) < _SAME_PLACE
        poles = is_same.argmax(axis=1)  # of each span's two ends, the first end that stands there
        is_bending = is_same.sum(axis=1) > 1
        self.replaces = np.vstack([netting.feet[is_chosen].mean(axis=1), feet[np.unique(poles[is_bending])]])

        grids = np.array([_hanging(*ends) for ends in feet[poles].reshape(-1, 2, 3)])
        nodes = np.arange(grids[..., 0].size).reshape(grids.shape[:-1])  # (spans, columns, rows)
        nodes[:, [0, -1]] = nodes[:, [0, -1]].reshape(len(feet), -1)[poles].reshape(len(nodes), 2, -1)
        used, inverse = np.unique(nodes, return_inverse=True)
        self._nodes = nodes = inverse.reshape(nodes.shape)
        self._rest = grids.reshape(-1, 3)[used]
        at_poles = nodes[:, [0, -1]].reshape(len(feet), -1)
        self._poles = np.unique(at_poles[is_bending], axis=0)
        pins = np.full(len(used), _KNOT_PIN)
        pins[nodes[:, :, -1]] = _HEM_PIN
        pins[at_poles] = np.where(is_bending[:, None], _POLE_PIN, 1)
        pins[nodes[:, :, 0]] = 1  # A net's foot is buried in the snow.
        pairs = (nodes[:, :-1], nodes[:, 1:]), (nodes[:, :, :-1], nodes[:, :, 1:])
        edges = np.unique(np.vstack([np.stack(pair, axis=-1).reshape(-1, 2) for pair in pairs]), axis=0)
        mesh = MovingCollider(
            self._rest[None], np.empty((0, 3), int), netting.matrix[None], netting.name, _FRICTION
        )
        self.rope = Rope(mesh, {"Pin": pins}, settings=_CORDS, edges=edges, start=netting.start)
        if past := netting.past:  # Each knot has moved as the shown cord through it has.
            nearest = nearest_points(self._rest, past.rest)
            moves = past.positions[:, nearest] - transform_points(netting.matrix, past.rest[nearest])
            is_shown = np.linalg.norm(past.rest[nearest] - self._rest, axis=1) < _SAME_PLACE
            self.rope.past = self.rope.positions + moves * is_shown[:, None]

    def without_replaced(self, colliders: Sequence[StaticCollider]) -> list[StaticCollider]:
        """Return the colliders without the instances of the spans and the poles that are simulated."""
        positions = transform_points(self._netting.matrix, self.replaces)
        remaining = (
            replace(each, matrices=each.matrices[~_are_among(each.matrices[:, :3, 3], positions)])
            if self._netting.name in each.name
            else each
            for each in colliders
        )
        return [each for each in remaining if len(each.matrices)]

    def shown(self, clip: Clip) -> tuple[QuadMesh, Clip]:
        """Return the tubes of all the cords and of the bending poles, and their clip from the rope's."""
        columns, rows = (np.arange(2 * count + 1) / 2 for count in (_COLUMNS, _ROWS))
        warp = self._corners(np.arange(_COLUMNS + 1), rows[1:-1, None])
        weft = self._corners(columns[1:-1, None], np.arange(_ROWS + 1))
        hem = self._corners(np.arange(_COLUMNS + 1), rows[-1:, None])
        # A pole bends smoothly, so each of its points moves by the mean of the knots above and below.
        heights = np.r_[0, np.arange(_ROWS + 1), _ROWS][:, None]
        spread = np.minimum(heights, _ROWS - heights).clip(max=_POLE_SMOOTHING)
        poles = self._poles[:, heights + np.rint(spread * (-1, -0.4, 0.4, 1)).astype(int)]
        meshes, corners = [], []
        for lines, diameter, sides in (warp, _CORD, 3), (weft, _CORD, 3), (hem, _HEM, 4), (poles, _POLE, 8):
            if len(lines):
                points = self._rest[lines].mean(axis=2)
                if lines is poles:
                    points[:, [0, -1], 2] += _POLE_ENDS
                meshes.append(loft(swept(points, diameter, sides), has_caps=lines is poles).mesh)
                corners.append(lines.reshape(-1, 4).repeat(sides, axis=0))
        mesh = join_meshes(*meshes)
        return mesh, _interpolated(clip, self._rest, mesh.vertices, np.vstack(corners))

    def _corners(self, columns: Floats | Integers, rows: Floats | Integers) -> Integers:
        """Return (lines, points, 4) nodes, whose mean is at these whole or half columns and rows."""
        around = [
            self._nodes[:, across(columns).astype(int), up(rows).astype(int)]
            for across in (np.floor, np.ceil)
            for up in (np.floor, np.ceil)
        ]
        return np.concatenate(np.stack(around, axis=-1))


def _hanging(start: Floats, end: Floats) -> Floats:
    """Return the (columns, rows, 3) knots of a span that hangs between two poles' feet."""
    along = np.linspace(0, 1, _COLUMNS + 1)[:, None, None]
    up = np.linspace(0, 1, _ROWS + 1)[:, None]
    slack = 4 * along * (1 - along)
    sideways = np.cross((0, 0, 1), end - start) / np.linalg.norm((end - start)[:2])
    heights = (NET_HEIGHT - _SAG * slack) * up
    return (
        start + along * (end - start) + heights * (0, 0, 1) + _BELLY * slack * np.sin(np.pi * up) * sideways
    )


def _interpolated(clip: Clip, nodes: Floats, vertices: Floats, corners: Integers) -> Clip:
    """Return the clip of vertices that each move by the mean of four nodes, which rest at `nodes`."""

    def moves(offsets: Floats) -> Floats:
        a, b, c, d = corners.T
        quarters = offsets.astype(np.float32) / 4
        return quarters[:, a] + quarters[:, b] + quarters[:, c] + quarters[:, d]

    if isinstance(clip, Poses):
        return Poses(clip.rows, vertices.astype(np.float32) + moves(clip.places - nodes))
    assert isinstance(clip, Modes)
    return Modes(moves(clip.offsets), clip.weights)


def _along(paths: Floats) -> Floats:
    """Return points at short steps along (frames, count, 3) paths."""
    starts, steps = paths.reshape(-1, 3), np.diff(paths, axis=0, append=paths[-1:]).reshape(-1, 3)
    counts = np.ceil(np.linalg.norm(steps, axis=1) / _PATH_STEP).clip(1, 100).astype(int)
    owners = np.arange(len(counts)).repeat(counts)
    fractions = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]) / counts[owners]
    return starts[owners] + fractions[:, None] * steps[owners]


def _are_among(points: Floats, others: Floats) -> Mask:
    return np.linalg.norm(points - others[nearest_points(points, others)], axis=1) < _SAME_PLACE
