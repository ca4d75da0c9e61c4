"""What a trail map is drawn from.

Positions are in metres in the site's frame, which has the terrain's origin and heading. Only the X and Y of
lines count. Blender's own process makes these types, so this module imports nothing heavy.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats
from ..resort.settings import LandSettings, PisteSettings


@dataclass(frozen=True)
class RunSource:
    """A curve that is a run, or a piece of one."""

    name: str  # empty if it has none
    lines: Sequence[Floats]  # Those that are closed are outlines, which are read even-odd.
    settings: PisteSettings


@dataclass(frozen=True)
class LiftLine:
    """A lift."""

    name: str  # empty if it has none
    line: Floats
    lift_type: str  # a key of `LIFT_TYPES`


@dataclass(frozen=True)
class LandFeature:
    """The lines of a road or a stream, or the rings of a lake or a forest."""

    lines: Sequence[Floats]
    settings: LandSettings


@dataclass(frozen=True)
class Camera:
    """A pinhole camera."""

    eye: Floats
    axes: Floats  # (3, 3): the unit vectors to the right, downwards and forwards
    frame: Floats  # (2, 2): the picture's top left and bottom right corners, at a distance of 1


@dataclass(frozen=True)
class Glyph:
    """One character of a font, in heights of a capital letter, with Y down from the baseline."""

    rings: Sequence[Floats]
    advance: float


@dataclass(frozen=True)
class Resort:
    """A terrain, with all that its trail map shows."""

    title: str
    ground: Mesh
    runs: Sequence[RunSource]
    lifts: Sequence[LiftLine] = ()
    land: Sequence[LandFeature] = ()
    buildings: Sequence[Floats] = ()  # the footprint of each
    hills: Sequence[Floats] = ()  # the corners of the box round each ski hill
    forest: Floats | None = None  # the dressing's forest mask at each vertex of the ground
    to_survey: Floats | None = None  # 4 by 4, from the site's frame to eastings, northings and altitudes
    crs: str | None = None
    credit: str = ""
    camera: Camera | None = None
    glyphs: Mapping[str, Glyph] = field(default_factory=dict)  # by character. Only a PNG file needs them.

    @property
    def datum(self) -> float:
        """The altitude of the site's origin."""
        return 0.0 if self.to_survey is None else float(self.to_survey[2, 3])

    def land_of(self, kind: str) -> list[LandFeature]:
        """Return the roads, the streams, the lakes or the forests."""
        return [feature for feature in self.land if feature.settings.kind == kind]
