"""The sources of a site: all that the user owns, from which its ground, structures and plants are derived.

A *site* is a terrain with what stands on it. Positions are in metres, in the site's frame, which has the
terrain's origin and heading. Blender's own process makes these types, so this module imports nothing heavy.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..geometry.mesh import Mesh
from ..runtime.arrays import Floats
from .dressing.sources import DressingSource
from .hill.earthworks import Placement
from .hill.profile import Profile
from .lift.settings import LiftSettings
from .resort.settings import LandSettings, PisteSettings


@dataclass(frozen=True)
class PisteSource:
    """A curve whose splines are ski runs. Those that are closed are the outlines of one."""

    name: str
    lines: Sequence[Floats]  # the (points, 3) of each spline
    settings: PisteSettings


@dataclass(frozen=True)
class LiftSource:
    """A curve whose splines are lifts."""

    name: str
    lines: Sequence[Floats]
    settings: LiftSettings


@dataclass(frozen=True)
class LandSource:
    """A curve whose splines are roads or streams, or the edges of a lake or a forest."""

    name: str
    lines: Sequence[Floats]
    settings: LandSettings


@dataclass(frozen=True)
class HillSource:
    """A ski hill."""

    name: str
    profile: Profile
    placement: Placement
    shapes_landing: bool  # It is false if the terrain's own, scanned slope is landed on.
    # If it has just been moved or resized: how far above the height of least earthworks it is to stand.
    rise: float | None = None


@dataclass(frozen=True)
class InlaySource:
    """Any other mesh that is set into the terrain."""

    name: str
    mesh: Mesh


@dataclass(frozen=True)
class SiteSources:
    """All the sources of one site."""

    ground: Mesh  # the terrain with its modifiers, but without earthworks
    pistes: Sequence[PisteSource] = ()
    lifts: Sequence[LiftSource] = ()
    hills: Sequence[HillSource] = ()
    inlays: Sequence[InlaySource] = ()
    dressing: DressingSource | None = None
    land: Sequence[LandSource] = ()
    footprints: Sequence[Floats] = ()  # the rings of X and Y under buildings, which plants keep off
