"""What a world is made from, and what baking it gives. Blender's own process imports this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...runtime.arrays import Floats
from ..locomotion.goals import Goal
from ..rigid.actor import Actor, Environment
from ..soft.body import Deformable, Water, Wobbler
from ..soft.clips import Clip
from .nets import BakedNet, Netting


@dataclass(frozen=True)
class WorldSetup:
    """A scene as arrays. An actor is a character or a prop, and one that has a goal walks."""

    environment: Environment
    frames: int  # that are kept; a loop is simulated for longer, and every actor's animation covers that
    actors: Sequence[Actor] = ()
    goals: Mapping[int, Goal] = field(default_factory=dict)  # by actor
    soft_bodies: Sequence[Deformable | Wobbler] = ()
    waters: Sequence[Water] = ()
    nets: Sequence[Netting] = ()  # of pistes; a bake simulates the spans that are reached


@dataclass
class WorldBake:
    """The motion of everything in a world. Frames count from 0 unless they are called the scene's."""

    motions: list[Floats] = field(default_factory=list)  # by actor: world matrices, (frames, links, 4, 4)
    hits: list[list[float]] = field(default_factory=list)  # by actor: the scene's frames of its knockdowns
    # By walker: each footfall's frame and side (0 is left), and the frame at which it fell
    footfalls: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    falls: dict[int, int] = field(default_factory=dict)
    clips: list[Clip] = field(default_factory=list)  # by soft body
    nets: list[BakedNet] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the user
