"""What passes between Blender and the job that lays a map on a terrain. It loads nothing heavier than numpy.

Positions are metres in the site's frame, which has its origin at the terrain's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats
from .footprints import Footprint

# What a feature can become, with its name for the user. A "LINE" is a plain curve, on which nothing is built.
KINDS = {
    "RUN": "run",
    "LIFT": "lift",
    "ROAD": "road",
    "STREAM": "stream",
    "LAKE": "lake",
    "FOREST": "forest",
    "LINE": "line",
    "BUILDING": "building",
}


@dataclass(frozen=True)
class MapTarget:
    """The terrain that a map is laid on."""

    name: str
    ground: Mesh
    to_survey: Floats  # 4 by 4, from the site's frame to eastings, northings and heights in metres
    crs: str | None  # of those, as WKT
    footprints: Sequence[Footprint] = ()  # those that it has from earlier imports


@dataclass(frozen=True)
class Identity:
    """What a feature is recognised by when a map is imported again."""

    identifier: str  # OpenStreetMap's, such as "way/123", or else "shape/" and a digest of its coordinates
    kind: str
    name: str  # as on the map, and so perhaps empty
    file: str  # the map's name, without its folder
    middle: tuple[float, ...]  # its centroid's easting and northing
    length: float  # metres, in plan


@dataclass(frozen=True)
class MapCurve:
    """One feature of a map, cut to a terrain and lying on it."""

    identity: Identity
    label: str  # its name, or else what it is, such as "Gondola"
    splines: list[Floats]  # each (points, 3). A closed one does not repeat its first point.
    is_closed: bool
    settings: dict[str, Any]  # those of its piste, its lift or its land that the map decides


@dataclass(frozen=True)
class DrapedMap:
    """All that some map files have on one terrain."""

    curves: list[MapCurve]
    footprints: list[Footprint]
    superseded: set[str]  # the identifiers of the terrain's earlier footprints that are to go
    credits: list[str]
    notes: list[str]  # warnings for the user

    @property
    def summary(self) -> str:
        """The number of each kind of feature, such as "105 runs, 1 lift"."""
        kinds = [curve.identity.kind for curve in self.curves] + ["BUILDING"] * len(self.footprints)
        return ", ".join(counted(kinds.count(kind), word) for kind, word in KINDS.items() if kind in kinds)


@dataclass(frozen=True)
class SkiArea:
    """Runs and lifts that lie together."""

    name: str  # No other area on its map has it.
    run_count: int
    lift_count: int

    @property
    def label(self) -> str:
        """Its name and its size, for the user to choose by."""
        return f"{self.name} ({counted(self.run_count, 'run')}, {counted(self.lift_count, 'lift')})"


@dataclass(frozen=True)
class MapExtent:
    """The ground that a map needs from an elevation model."""

    crop: str  # as Import Scan takes it
    name: str  # of the chosen ski area, or else of the map's file
    latitude: float | None  # of its middle, in degrees, if it has a place on Earth
    areas: list[SkiArea]  # all those that the elevation model reaches, with the largest first
    notes: list[str]  # warnings for the user


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as "1 run" or "2 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
