"""What a simulation is given: dolls, with their animation and settings at every frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...geometry.transforms import decompose
from ...runtime.arrays import Floats, Mask
from ..collision.collider import MovingCollider, StaticCollider
from ..skeleton.ragdoll import Ragdoll
from ..skeleton.settings import BulkSettings, MotionSettings, SurfaceSettings
from ..skeleton.shapes import BodyShape

ANIMATED = 2.0  # in place of a strength


@dataclass(frozen=True)
class Actor:
    """A character or a prop. Matrices are its links' in the world, in metres."""

    name: str
    ragdoll: Ragdoll
    animation: Floats  # (frames, links, 4, 4)
    lead: Floats  # (3, links, 4, 4): what shows a frame before the start, at it, and a frame after
    strengths: Floats  # (frames, bodies)
    stay: Floats  # (frames,)
    pinned: Mask  # (frames, bodies)
    # What a body is pinned to: something with a matrix a frame, or an actor and its body.
    carriers: Mapping[int, Floats] = field(default_factory=dict)
    grips: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    held_by: int | None = None  # an actor, which drops it on going limp
    felled_for: float | None = None  # seconds since a hit, in the bake that this one carries on
    motion: MotionSettings = field(default_factory=MotionSettings)
    bulk: BulkSettings = field(default_factory=BulkSettings)
    surface: SurfaceSettings = field(default_factory=SurfaceSettings)
    # The bodies whose Motion a bone sets, in place of the character's. It broadcasts to (frames, bodies).
    overridden: Mask = field(default_factory=lambda: np.zeros((1, 1), bool))

    @classmethod
    def limp(cls, name: str, doll: Ragdoll, lead: Floats, frames: int, **settings: Any) -> Self:
        """With no strength, no pins and no animation."""
        still, strengths = np.repeat(lead[1:2], frames, axis=0), np.zeros((frames, len(doll.bodies)))
        return cls(name, doll, still, lead, strengths, np.ones(frames), strengths > 0, **settings)

    @cached_property
    def scales(self) -> Floats:
        return decompose(self.lead[1, self.ragdoll.body_links])[1]

    @cached_property
    def joint_frames(self) -> Floats:
        return self.ragdoll.joint_frames

    @cached_property
    def shapes(self) -> list[BodyShape]:
        return [self._simulated(number, body.shape) for number, body in enumerate(self.ragdoll.bodies)]

    @cached_property
    def carried(self) -> list[list[BodyShape]]:
        """The shapes of the things on each body, in the same axes and units as `solids`."""
        return [
            [self._simulated(number, solid) for solid in body.carried]
            for number, body in enumerate(self.ragdoll.bodies)
        ]

    def _simulated(self, body: int, solid: BodyShape) -> BodyShape:
        """Return a shape in metres, and in the axes that its body is simulated in."""
        sized, plug = solid.scaled(self.scales[body]), self.joint_frames[body]
        return replace(sized, centre=plug.T @ sized.centre, axes=plug.T @ sized.axes)

    def held_for(self, frames: int) -> Self:
        """What is asked of it in its first frame, for this many."""
        names = "animation", "strengths", "stay", "pinned", "overridden"
        held: dict[str, Any] = {name: np.repeat(getattr(self, name)[:1], frames, axis=0) for name in names}
        return replace(self, **held, carriers={})

    @property
    def size(self) -> float:
        return self.ragdoll.size * abs(float(self.scales[0]))


@dataclass(frozen=True)
class Push:
    positions: Floats  # a row a frame
    forces: Floats
    reach: float


@dataclass(frozen=True)
class Cannon:
    """Its series have a row a frame, and their last row holds."""

    muzzles: Floats  # matrices, which fire along Y
    intervals: Floats  # seconds between shots; 0 holds its fire
    power: float  # m/s
    spread: float  # radians
    shots: Sequence[int]  # actors


@dataclass(frozen=True)
class Environment:
    """All that is not simulated."""

    first_frame: int
    fps: float
    static_colliders: Sequence[StaticCollider] = ()
    moving_colliders: Sequence[MovingCollider] = ()
    pushes: Sequence[Push] = ()
    winds: Floats = field(default_factory=lambda: np.zeros((1, 3)))  # a row a frame, or one for all
    gravity: tuple[float, float, float] = (0, 0, -9.81)
    cannons: Sequence[Cannon] = ()
    hidden: Mapping[int, Mask] = field(default_factory=dict)  # by actor: when a prop is not there
