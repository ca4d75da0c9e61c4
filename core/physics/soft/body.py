"""The inputs of a soft-body simulation. Blender's own process imports this, so it needs only numpy.

Positions are in metres. A soft body is simulated as a cage of cells, and its skin is the mesh that the cage
deforms. A clip is the shape keys or bones that play the result.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

import numpy as np

from ...geometry.transforms import decompose, transform_points
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError
from ..collision.collider import MovingCollider
from ..skeleton.settings import BulkSettings
from .lattice import Lattice
from .settings import PAINTS, JellySettings, SwimSettings, WaterSettings, WobbleSettings


@dataclass
class PaintedMesh:
    """An animated mesh with its painted vertex weights. Its frame 0 is the first frame of the bake."""

    mesh: MovingCollider
    paint: Mapping[str, Floats] = field(default_factory=dict)  # a weight for each vertex, by name in PAINTS
    earlier: Floats | None = None  # its vertices in the world a frame before the start, if it is animated
    _: KW_ONLY
    family: str = ""  # Meshes with the same family are parts of one thing, and move as one.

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
        return self.paint.get(name, np.full(len(self.positions), PAINTS[name]))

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


@dataclass
class SoftBody(PaintedMesh):
    """A mesh that is simulated as an elastic solid, which the interface calls a jelly."""

    settings: JellySettings = field(default_factory=JellySettings)
    swim: SwimSettings = field(default_factory=SwimSettings)
    bulk: BulkSettings = field(default_factory=BulkSettings)
    body_count: int = 1  # how many are simulated together; many bodies get coarser cages
    # The vertices that subdividing adds, in the mesh's own axes.
    added_vertices: Floats = field(default_factory=lambda: np.empty((0, 3)))
    # For each of them, the corners of the triangle that it lies on, and their barycentric weights.
    added_interpolation: tuple[Integers, Floats] | None = None
    # Its object's world matrices at the frames after the bake.
    later_matrices: Floats = field(default_factory=lambda: np.empty((0, 4, 4)))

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
            self.positions, self.solid_faces, self.axes, self.settings.cells, self.body_count
        )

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
        shapes = self.mesh.vertices[:frames]
        matrices = self.mesh.matrices[:frames]
        local = np.vstack([shapes[0], self.added_vertices])[vertices].astype(float)
        for corner, weight in zip(corners.T, weights.T, strict=True):
            local = local + (shapes[:, corner] - shapes[0, corner]) * weight[:, None]
        world = local @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        return np.broadcast_to(world, (frames, len(vertices), 3))


@dataclass(frozen=True)
class Water:
    """A box of water. Both series have an entry for each frame, or one entry for all frames."""

    matrices: Sequence[Floats]  # Each takes the cube from -1 to 1 to the box.
    settings: Sequence[WaterSettings]
