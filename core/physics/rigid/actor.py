"""The inputs of a simulation: ragdolls and props with their animation and settings, and their environment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...geometry.transforms import decompose
from ...runtime.arrays import Floats, Mask
from ..collision.collider import MovingCollider, StaticCollider
from ..force_fields import ForceField
from ..skeleton.ragdoll import Ragdoll
from ..skeleton.settings import BulkSettings, MotionSettings, SurfaceSettings
from ..skeleton.shapes import BodyShape

ANIMATED = 2.0  # the strength of a body that plays its animation exactly; others are from 0 to 1


@dataclass(frozen=True)
class Actor:
    """A character or a prop.

    Its links are the bones that a bake keys. Some of them have a rigid body. Matrices are the links' world
    matrices, in metres.
    """

    name: str
    ragdoll: Ragdoll
    animation: Floats  # (frames, links, 4, 4)
    lead: Floats  # (3, links, 4, 4): the pose a frame before the start, at it, and a frame after
    strengths: Floats  # (frames, bodies): 0 (limp) to 1 (follows its animation), or ANIMATED
    stay: Floats  # (frames,): 0 to 1, how firmly the root keeps to its animated path
    pinned: Mask  # (frames, bodies)
    # By body, what it is pinned to: an object's matrices, (frames, 4, 4), or another actor and its body.
    carriers: Mapping[int, Floats] = field(default_factory=dict)
    grips: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    held_by: int | None = None  # an actor, which drops this one on going limp
    # Seconds since it was knocked down, in the bake that this one continues
    time_since_knockdown: float | None = None
    motion: MotionSettings = field(default_factory=MotionSettings)
    bulk: BulkSettings = field(default_factory=BulkSettings)
    surface: SurfaceSettings = field(default_factory=SurfaceSettings)
    # The bodies whose Motion a bone sets, in place of the character's. It broadcasts to (frames, bodies).
    overridden: Mask = field(default_factory=lambda: np.zeros((1, 1), bool))

    @classmethod
    def limp(cls, name: str, ragdoll: Ragdoll, lead: Floats, frames: int, **settings: Any) -> Self:
        """Return an actor with no strength, no pins and no animation, which lasts this many frames.

        `lead` has its three starting poses, and `settings` are any of the fields that have defaults.
        """
        animation = np.repeat(lead[1:2], frames, axis=0)
        strengths = np.zeros((frames, len(ragdoll.bodies)))
        return cls(
            name, ragdoll, animation, lead, strengths, stay=np.ones(frames), pinned=strengths > 0, **settings
        )

    @cached_property
    def scales(self) -> Floats:
        """Each body's uniform scale in the world at the start, negative where it is mirrored."""
        return decompose(self.lead[1, self.ragdoll.body_links])[1]

    @cached_property
    def joint_frames(self) -> Floats:
        """The axes that each body is simulated in, as seen from its link: (bodies, 3, 3)."""
        return self.ragdoll.joint_frames

    @cached_property
    def shapes(self) -> list[BodyShape]:
        """Each body's shape, in metres and in the axes that it is simulated in."""
        return [self._simulated(index, body.shape) for index, body in enumerate(self.ragdoll.bodies)]

    @cached_property
    def carried(self) -> list[list[BodyShape]]:
        """The shapes of the things on each body, in the same axes and units as `shapes`."""
        return [
            [self._simulated(index, shape) for shape in body.carried]
            for index, body in enumerate(self.ragdoll.bodies)
        ]

    def _simulated(self, body: int, shape: BodyShape) -> BodyShape:
        """Return a shape in metres, and in the axes that its body is simulated in."""
        sized = shape.scaled(self.scales[body])
        frame = self.joint_frames[body]
        return replace(sized, centre=frame.T @ sized.centre, axes=frame.T @ sized.axes)

    def held_for(self, frames: int) -> Self:
        """Return a copy that repeats its first frame's animation and settings for this many frames.

        The copy has no `carriers`, so pins that followed an object stay still.
        """
        names = "animation", "strengths", "stay", "pinned", "overridden"
        held: dict[str, Any] = {name: np.repeat(getattr(self, name)[:1], frames, axis=0) for name in names}
        return replace(self, **held, carriers={})

    def swings_only_chains(self, strengths: Floats) -> bool:
        """Return whether it has chains, and all its other bodies are ANIMATED in these (frames, bodies)."""
        swinging = self.ragdoll.chain_links
        others = [not link or link not in swinging for link in self.ragdoll.body_links]
        return bool(swinging and (strengths[:, others] == ANIMATED).all())

    @property
    def size(self) -> float:
        """Its size in the world, in metres. For a person that is the height."""
        return self.ragdoll.size * abs(float(self.scales[0]))


@dataclass(frozen=True)
class Push:
    """A force that the bodies within a sphere divide among them by mass."""

    positions: Floats  # m, (frames, 3)
    forces: Floats  # N, (frames, 3)
    reach: float  # m: the sphere's radius


@dataclass(frozen=True)
class Cannon:
    """A source of projectiles. Its arrays have a row for each frame, and the last row holds after that."""

    muzzles: Floats  # world matrices, which fire along Y
    intervals: Floats  # seconds between shots; 0 holds its fire
    power: float  # m/s
    spread: float  # rad: the most by which the impulse of a hit is deflected
    shots: Sequence[int]  # the actors that it fires


@dataclass(frozen=True)
class Environment:
    """Everything that acts on a simulation without being simulated itself."""

    first_frame: int
    fps: float
    static_colliders: Sequence[StaticCollider] = ()
    moving_colliders: Sequence[MovingCollider] = ()
    pushes: Sequence[Push] = ()
    winds: Floats = field(default_factory=lambda: np.zeros((1, 3)))  # m/s: a row a frame, or one for all
    gravity: tuple[float, float, float] = (0, 0, -9.81)  # m/s²
    cannons: Sequence[Cannon] = ()
    hidden: Mapping[int, Mask] = field(default_factory=dict)  # by actor, the frames at which a prop is absent
    fields: Sequence[ForceField] = ()  # which move the air, as the wind does
