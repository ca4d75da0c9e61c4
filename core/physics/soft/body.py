"""What a simulation is given. Blender's own process imports this, so it needs only numpy."""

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
class Painted:
    """A mesh, as it is animated and painted. The first entries of its series are at the bake's start."""

    mesh: MovingCollider
    paint: Mapping[str, Floats] = field(default_factory=dict)
    earlier: Floats | None = None  # its vertices in the world a frame before the start, if it is animated
    _: KW_ONLY
    family: str = ""  # what it is a part of, if others are too

    @property
    def name(self) -> str:
        return self.mesh.name

    @cached_property
    def places(self) -> Floats:
        return self.mesh.positions_at(0)

    @property
    def before(self) -> Floats:
        return self.places if self.earlier is None else self.earlier

    def painted(self, name: str) -> Floats:
        return self.paint.get(name, np.full(len(self.places), PAINTS[name]))

    def check(self) -> None:
        if not len(self.places):
            raise RidgeliftError("it has no vertices")
        if not (np.isfinite(self.mesh.vertices).all() and np.isfinite(self.mesh.matrices).all()):
            raise RidgeliftError("some of its coordinates are not numbers")


@dataclass
class Wobbler(Painted):
    settings: WobbleSettings = field(default_factory=WobbleSettings)
    is_applied: bool = False  # Its modifiers and shape keys go into the clip, and do not play under it.
    bends: Floats | None = None  # by frame and vertex, where they take each axis of a shape key's offset
    bounds: Floats | None = None  # of its whole family


@dataclass
class SoftBody(Painted):
    settings: JellySettings = field(default_factory=JellySettings)
    swim: SwimSettings = field(default_factory=SwimSettings)
    bulk: BulkSettings = field(default_factory=BulkSettings)
    crowd: int = 1  # how many are simulated together
    added: Floats = field(default_factory=lambda: np.empty((0, 3)))  # vertices that subdividing makes
    added_between: tuple[Integers, Floats] | None = None  # the three vertices round each, and their weights
    later: Floats = field(default_factory=lambda: np.empty((0, 4, 4)))  # its object's matrices after the bake

    @cached_property
    def flesh(self) -> Integers:
        """The faces that are not of tentacles."""
        faces = self.mesh.faces
        return faces[self.painted("Tentacle")[faces].min(axis=1) < 0.5]

    @cached_property
    def axes(self) -> Floats:
        """The object's, as columns."""
        return decompose(self.mesh.matrices[0])[0]

    @cached_property
    def lattice(self) -> Lattice:
        self.check()
        if not len(self.mesh.faces):
            raise RidgeliftError("it has no faces, and a jelly needs some")
        if not len(self.flesh):
            raise RidgeliftError("all of it is painted as tentacle, which leaves nothing for them to hang on")
        if not np.linalg.det(self.mesh.matrices[0]):
            raise RidgeliftError("it is scaled to nothing")
        return Lattice.around(self.places, self.flesh, self.axes, self.settings.cells, self.crowd)

    @cached_property
    def shown(self) -> Floats:
        """Every vertex of the baked mesh, in the world."""
        return np.vstack([self.places, transform_points(self.mesh.matrices[0], self.added)])

    @cached_property
    def interpolation(self) -> tuple[Integers, Floats]:
        """For each vertex that is shown, three of the mesh's own that it lies between, and their weights."""
        count = len(self.places)
        corners, weights = np.arange(count).repeat(3).reshape(-1, 3), np.tile((1.0, 0, 0), (count, 1))
        if self.added_between is None:
            return corners, weights
        return np.vstack([corners, self.added_between[0]]), np.vstack([weights, self.added_between[1]])

    def animated(self, frames: int, vertices: Integers) -> Floats:
        """Return (frames, vertices, 3): where its animation has these shown vertices, in the world."""
        corners, weights = (each[vertices] for each in self.interpolation)
        shapes, matrices = self.mesh.vertices[:frames], self.mesh.matrices[:frames]
        own = np.vstack([shapes[0], self.added])[vertices].astype(float)
        for corner, weight in zip(corners.T, weights.T, strict=True):
            own = own + (shapes[:, corner] - shapes[0, corner]) * weight[:, None]
        world = own @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        return np.broadcast_to(world, (frames, len(vertices), 3))


@dataclass(frozen=True)
class Water:
    """A row a frame, or one for all. A matrix takes the cube from -1 to 1 to the box."""

    matrices: Sequence[Floats]
    settings: Sequence[WaterSettings]
