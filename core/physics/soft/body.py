"""The inputs of a soft-body simulation. Blender's own process imports this, so it needs only numpy.

Positions are in metres. A jelly is simulated as a cage of cells, a cloth as triangles, and a rope as
segments. The skin is the mesh that they deform. A clip is the shape keys or bones that play the result.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry.transforms import decompose, transform_points
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError
from ..collision.collider import MovingCollider
from ..skeleton.settings import BulkSettings
from .lattice import Lattice
from .settings import (
    PAINTS,
    ClothSettings,
    JellySettings,
    RopeSettings,
    SwimSettings,
    WaterSettings,
    WobbleSettings,
)

MAX_CLOTH_VERTICES = 500_000
MAX_ROPE_EDGES = 100_000
_MIN_SIZE = 1e-3  # m, of a cloth's side or a rope's length
_CLOTH_RESOLUTION = 48  # edges along the side of one cloth whose mesh is coarse
_MIN_CLOTH_RESOLUTION = 12  # the same, among many
_LONG_EDGE = 1.6  # spacings
_SEGMENTS_PER_ROPE = 48  # along the diagonal of its bounding box
_MIN_SEGMENT = 1.5  # diameters
_MAX_ADDED_SEGMENTS = 1000  # about, in one rope or net; among many there are fewer


class Tie(NamedTuple):
    """Pinned vertices that follow a simulated prop or bone, and pull on it, in place of their animation."""

    vertices: Integers  # of the mesh's own
    actor: int  # its index among the world's actors
    link: int  # the index of one of that actor's links


@dataclass
class PaintedMesh:
    """An animated mesh with its painted vertex weights. Its frame 0 is the first frame of its clip."""

    mesh: MovingCollider
    paint: Mapping[str, Floats] = field(default_factory=dict)  # a weight for each vertex, by name in PAINTS
    earlier: Floats | None = None  # its vertices in the world a frame before the start, if it is animated
    _: KW_ONLY
    family: str = ""  # Meshes with the same family are parts of one thing, and move as one.
    ties: Sequence[Tie] = ()
    carrier: tuple[int, int] | None = None  # a simulated actor and its link, which its object is parented to
    start: int = 0  # the frame at which its simulation starts, if that carries on from an earlier bake

    @property
    def name(self) -> str:
        return self.mesh.name

    @cached_property
    def positions(self) -> Floats:
        """The world positions of the vertices at the first frame."""
        return self.mesh.positions_at(0)

    @property
    def previous_positions(self) -> Floats:
        """The world positions of the vertices one frame before the first."""
        return self.positions if self.earlier is None else self.earlier

    def weights_of(self, name: str) -> Floats:
        """Return each vertex's weight in a painted group, or the group's default if it is not painted."""
        weights = self.paint.get(name, np.full(len(self.positions), PAINTS[name]))
        if name == "Pin" and self.ties:
            weights = weights.copy()
            weights[np.concatenate([tie.vertices for tie in self.ties])] = 1
        return weights

    def check(self) -> None:
        """Raise an error if the mesh is empty or its coordinates are not finite."""
        if not len(self.positions):
            raise RidgeliftError("it has no vertices")
        if not (np.isfinite(self.mesh.vertices).all() and np.isfinite(self.mesh.matrices).all()):
            raise RidgeliftError("some of its coordinates are not numbers")


@dataclass
class Wobbler(PaintedMesh):
    """A mesh that gets secondary motion: its vertices trail their own animation on springs."""

    settings: WobbleSettings = field(default_factory=WobbleSettings)
    is_applied: bool = False  # Its modifiers and shape keys go into the clip, and do not play under it.
    # (frames, vertices, 3, 3): what its modifiers make of a shape key's offset along each axis
    jacobians: Floats | None = None
    family_bounds: Floats | None = None  # the lowest and highest corner of its whole family


@dataclass(kw_only=True)
class Deformable(PaintedMesh):
    """A mesh that is simulated: a jelly, a cloth or a rope."""

    swim: SwimSettings = field(default_factory=SwimSettings)
    bulk: BulkSettings = field(default_factory=BulkSettings)
    body_count: int = 1  # how many are simulated together; many bodies are simulated more coarsely
    # The vertices that subdividing or a rope's tube adds, in the mesh's own axes.
    added_vertices: Floats = field(default_factory=lambda: np.empty((0, 3)))
    # For each of them, the corners of the triangle that it lies on, and their barycentric weights.
    added_interpolation: tuple[Integers, Floats] | None = None
    # Its object's world matrices at the frames after the bake.
    later_matrices: Floats = field(default_factory=lambda: np.empty((0, 4, 4)))
    # What an earlier bake played up to the frame after `start`: the skin in the world, (frames, vertices, 3)
    past: Floats | None = None
    # Its animation once the props and bones that it follows are baked. Frame 0 of this may not be at rest.
    followed: MovingCollider | None = None

    @property
    def animation(self) -> MovingCollider:
        """The mesh as it plays under its clip."""
        return self.followed or self.mesh

    @property
    def start_positions(self) -> Floats:
        """The world positions of the mesh's own vertices as the simulation starts."""
        return self.positions if self.past is None else self.past[self.start, : len(self.positions)]

    @cached_property
    def skin_positions(self) -> Floats:
        """The world positions of the skin, which is the baked mesh: its own vertices, then those added."""
        return np.vstack([self.positions, transform_points(self.mesh.matrices[0], self.added_vertices)])

    @cached_property
    def interpolation(self) -> tuple[Integers, Floats]:
        """For each vertex of the skin, three of the mesh's own that it lies between, and their weights."""
        count = len(self.positions)
        corners = np.arange(count).repeat(3).reshape(-1, 3)
        weights = np.tile((1.0, 0, 0), (count, 1))
        if self.added_interpolation is None:
            return corners, weights
        added_corners, added_weights = self.added_interpolation
        return np.vstack([corners, added_corners]), np.vstack([weights, added_weights])

    def animated_positions(self, frames: int, vertices: Integers) -> Floats:
        """Return (frames, vertices, 3): where its animation has these vertices of the skin, in the world."""
        corners, weights = (column[vertices] for column in self.interpolation)
        rest = self.mesh.vertices[0]
        shapes = self.animation.vertices[:frames]
        matrices = self.animation.matrices[:frames]
        local = np.vstack([rest, self.added_vertices])[vertices].astype(float)
        for corner, weight in zip(corners.T, weights.T, strict=True):
            local = local + (shapes[:, corner] - rest[corner]) * weight[:, None]
        world = local @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        return np.broadcast_to(world, (frames, len(vertices), 3))


@dataclass
class SoftBody(Deformable):
    """A mesh that is simulated as an elastic solid, which the interface calls a jelly."""

    settings: JellySettings = field(default_factory=JellySettings)
    indenter_radius: float = 0  # m, of the smallest prop or trunk that may press on it; 0 if there is none

    @cached_property
    def solid_faces(self) -> Integers:
        """The faces that the cage encloses: all but those that are painted as tentacle."""
        faces = self.mesh.faces
        return faces[self.weights_of("Tentacle")[faces].min(axis=1) < 0.5]

    @cached_property
    def axes(self) -> Floats:
        """The object's rotation at the first frame, with its axes as columns."""
        return decompose(self.mesh.matrices[0])[0]

    @cached_property
    def lattice(self) -> Lattice:
        """The grid of cells around the mesh. Reading it raises an error if the mesh cannot be simulated."""
        self.check()
        if not len(self.mesh.faces):
            raise RidgeliftError("it has no faces, and a jelly needs some")
        if not len(self.solid_faces):
            raise RidgeliftError("all of it is painted as tentacle, which leaves nothing for them to hang on")
        if not np.linalg.det(self.mesh.matrices[0]):
            raise RidgeliftError("it is scaled to nothing")
        return Lattice.around(
            self.positions,
            self.solid_faces,
            self.axes,
            self.settings.cells,
            self.body_count,
            self.indenter_radius,
        )


@dataclass
class Cloth(Deformable):
    """A mesh whose faces are simulated as a thin sheet. Its shape at the first frame is its rest shape."""

    settings: ClothSettings = field(default_factory=ClothSettings)
    subdivided_faces: Integers | None = None  # the triangles of the skin, if vertices were added

    @property
    def skin_faces(self) -> Integers:
        return self.mesh.faces if self.subdivided_faces is None else self.subdivided_faces

    @cached_property
    def area(self) -> float:
        """The area of its faces, in m²."""
        a, b, c = self.positions[self.mesh.faces.T]
        return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)

    @property
    def spacing(self) -> float:
        """The length in metres of the edges into which a coarse mesh is to be cut."""
        automatic = max(_CLOTH_RESOLUTION / self.body_count**0.25, _MIN_CLOTH_RESOLUTION)
        return float(self.area**0.5 / (self.settings.cloth_resolution or automatic))

    @property
    def max_edge_length(self) -> float:
        """The length in metres beyond which an edge of the skin is too long to show the folds."""
        return _LONG_EDGE * self.spacing

    def check(self) -> None:
        """Raise an error if the mesh cannot be cloth, or is too large."""
        super().check()
        if not len(self.mesh.faces):
            raise RidgeliftError("it has no faces, and cloth needs some. Edges alone can be a rope")
        if len(self.positions) > MAX_CLOTH_VERTICES:
            raise RidgeliftError(
                f"it has {len(self.positions):,} vertices, and cloth can have {MAX_CLOTH_VERTICES:,}"
            )
        if self.area < _MIN_SIZE**2:
            raise RidgeliftError("its faces have no area, and cloth needs a square millimetre")


class Polylines(NamedTuple):
    """Points in the world, and the segments that join them."""

    points: Floats
    segments: Integers  # (segments, 2)
    ends: Integers  # (points, 2): the two vertices of the mesh between which each point lies
    fractions: Floats  # how far each point is from the first of those to the second


@dataclass
class Rope(Deformable):
    """A mesh whose edges are simulated as cords: a rope, or a net. Its faces are ignored.

    Each added vertex, as of a tube around the cords, follows the segment that is nearest to it.
    """

    settings: RopeSettings = field(default_factory=RopeSettings)
    edges: Integers = field(default_factory=lambda: np.empty((0, 2), int))

    @property
    def radius(self) -> float:
        """Half the cord's diameter, in metres."""
        return self.settings.diameter / 2000

    @cached_property
    def edge_lengths(self) -> Floats:
        starts, ends = self.positions[self.edges.T]
        return np.linalg.norm(ends - starts, axis=1)

    @property
    def spacing(self) -> float:
        """The length in metres of the segments into which long edges are divided."""
        size = float(np.linalg.norm(np.ptp(self.positions[self.edges.ravel()], axis=0)))
        affordable = self.edge_lengths.sum() * self.body_count**0.5 / _MAX_ADDED_SEGMENTS
        return float(max(size / _SEGMENTS_PER_ROPE, _MIN_SEGMENT * 2 * self.radius, affordable))

    @cached_property
    def divided(self) -> Polylines:
        """The edges, with the long ones divided. The mesh's own vertices are the first points."""
        counts = np.maximum(np.rint(self.edge_lengths / self.spacing), 1).astype(int)
        edges = np.arange(len(counts)).repeat(counts)
        steps = np.arange(len(edges)) - (np.cumsum(counts) - counts)[edges]
        is_added = steps > 0
        own = np.arange(len(self.positions))
        starts = np.where(is_added, len(own) + np.cumsum(is_added) - 1, self.edges[edges, 0])
        stops = np.where(steps + 1 < counts[edges], np.roll(starts, -1), self.edges[edges, 1])
        ends = np.vstack([np.column_stack([own, own]), self.edges[edges[is_added]]])
        fractions = np.append(np.zeros(len(own)), (steps / counts[edges])[is_added])
        first, second = self.positions[ends.T]
        points = first + fractions[:, None] * (second - first)
        return Polylines(points, np.column_stack([starts, stops]), ends, fractions)

    def check(self) -> None:
        """Raise an error if the mesh cannot be a rope or a net, or is too large."""
        super().check()
        if not len(self.edges):
            raise RidgeliftError("it has no edges, and a rope needs some")
        if len(self.edges) > MAX_ROPE_EDGES:
            raise RidgeliftError(
                f"it has {len(self.edges):,} edges, and a rope or a net can have {MAX_ROPE_EDGES:,}"
            )
        if self.edge_lengths.sum() < _MIN_SIZE:
            raise RidgeliftError("its edges have no length, and a rope needs a millimetre")


@dataclass(frozen=True)
class Water:
    """A box of water. Both series have an entry for each frame, or one entry for all frames."""

    matrices: Sequence[Floats]  # Each takes the cube from -1 to 1 to the box.
    settings: Sequence[WaterSettings]
