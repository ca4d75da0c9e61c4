"""Laying out a site's features on its natural ground: runs, lifts, roads, water, hills and set-in meshes.

Each becomes some *works*, which the ground is cut and filled to meet. Lengths are in metres.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..runtime.arrays import Floats, Mask
from ..runtime.errors import RidgeliftError
from .cache import cached
from .dressing.paint import Wood
from .earthworks.grading import Works
from .earthworks.inlays import Inlay, inlays_of
from .earthworks.tiles import NaturalGround
from .hill import earthworks as hill_earthworks
from .hill.earthworks import Placement, best_placement
from .lift.layout import LiftLine
from .resort.areas import Area, Clearing, Lake, OutlinedPiste, is_ring, polygon_of, rings_of
from .resort.strips import Piste, Road, Strip
from .sources import HillSource, InlaySource, LandSource, LiftSource, PisteSource, SiteSources

Source = TypeVar("Source", PisteSource, LiftSource, LandSource, InlaySource)
Laid = TypeVar("Laid")

_ROAD_GRADING = 24.0  # Shorter bumps are levelled.
_GLADE_DENSITY = 0.2  # of a forest's
_HEIGHT_DECIMALS = 3  # to which Blender's single precision keeps a hill's height


@dataclass
class Features:
    """A site's works, by the names of their sources."""

    ground: NaturalGround
    pistes: dict[str, list[Strip | Area]] = field(default_factory=dict)
    land: dict[str, list[Strip | Area]] = field(default_factory=dict)  # roads, streams and lakes
    woods: dict[str, list[Wood]] = field(default_factory=dict)  # forests and glades
    buildings: list[Works] = field(default_factory=list)
    lifts: dict[str, list[LiftLine]] = field(default_factory=dict)
    hills: dict[str, list[Works]] = field(default_factory=dict)
    inlays: dict[str, list[Inlay]] = field(default_factory=dict)
    # Each hill's placement, and how far it stands above the height of least earthworks.
    seats: dict[str, tuple[Placement, float]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # why a source has been left out

    def graded(self) -> Iterator[tuple[str, list[Works]]]:
        """Yield the name and the works of each feature that changes the ground."""
        for by_name in (self.hills, self.pistes, self.land, self.inlays):
            for name, works in by_name.items():
                if graded := [each for each in works if each.cuts]:
                    yield name, list(graded)

    @cached_property
    def works(self) -> list[Works]:
        """Those that change the ground, in an order that no name and no order of editing affects."""
        by_digest = {each.digest: each for _, works in self.graded() for each in works}
        # Where a landing slope and an in-run are equally near, the first has its way.
        return sorted(by_digest.values(), key=lambda each: (not each.fills, each.digest))

    @property
    def clearings(self) -> list[Works]:
        """Those that only keep plants off, in a fixed order. A glade keeps some."""
        runs = [works for name, works in self.pistes.items() if name not in self.woods]
        groups: list[Sequence[Works]] = [*runs, *self.lifts.values(), *self.land.values(), self.buildings]
        return sorted(
            (each for works in groups for each in works if not each.cuts), key=lambda each: each.digest
        )

    @property
    def streams(self) -> list[Strip]:
        """The streams that are drawn as curves, in a fixed order."""
        strips = (each for works in self.land.values() for each in works if isinstance(each, Strip))
        return sorted((each for each in strips if not each.cuts), key=lambda each: each.digest)

    @cached_property
    def _reached_tiles(self) -> Mask:
        """For each of the `works`, the terrain's tiles that it reaches."""
        return np.array([self.ground.tiles.reached_by(each) for each in self.works])

    def works_near(self, some: Sequence[Works]) -> list[Works]:
        """Return the works that may change the ground within the reach of these."""
        if not self.works or not some:
            return []
        is_reached = np.any([self.ground.tiles.reached_by(each) for each in some], axis=0)
        return [self.works[index] for index in np.flatnonzero(self._reached_tiles[:, is_reached].any(axis=1))]


def lay_out(sources: SiteSources) -> Features:
    """Return the site's features. A source that cannot be laid out is listed as a problem, and left out."""
    features = Features(_natural_ground(NaturalGround(sources.ground)))
    for piste in sources.pistes:
        _add(features, features.pistes, _pistes, piste)
        if piste.settings.grooming == "GLADE" and piste.name in features.pistes:
            features.woods[piste.name] = [_glade(run) for run in features.pistes[piste.name]]
    for land in sources.land:
        if land.settings.kind == "FOREST":
            _add(features, features.woods, _forests, land)
        else:
            _add(features, features.land, _land, land)
    if sources.footprints:
        features.buildings = [_clearing(list(sources.footprints))]
    for lift in sources.lifts:
        _add(features, features.lifts, _lift_lines, lift)
    for inlay in sources.inlays:
        _add(features, features.inlays, lambda _ground, source: _inlays(source), inlay)
    for hill in sources.hills:
        placement, _ = features.seats[hill.name] = _seated(features.ground, hill)
        features.hills[hill.name] = hill_earthworks.works_of(hill.profile, placement, hill.shapes_landing)
    return features


def _add(
    features: Features,
    by_name: dict[str, list[Laid]],
    lay: Callable[[NaturalGround, Source], list[Laid]],
    source: Source,
) -> None:
    """Store a source's works under its name, or else its problem."""
    try:
        by_name[source.name] = lay(features.ground, source)
    except RidgeliftError as error:
        features.problems[source.name] = str(error)


@cached
def _natural_ground(ground: NaturalGround) -> NaturalGround:
    """Return an equal ground from an earlier build if there is one, since that has its indexes already."""
    return ground


@cached
def _pistes(ground: NaturalGround, source: PisteSource) -> list[Strip | Area]:
    """Return a strip for each of a curve's open splines, and one area for all its closed ones."""
    settings = source.settings
    strip, area = (Piste, OutlinedPiste) if settings.grooming == "GROOMED" else (Strip, Area)
    runs: list[Strip | Area] = []
    for line in source.lines:
        runs += [] if is_ring(line) else strip.along(line, ground.heights, settings.width, settings.grading)
    if rings := list(filter(is_ring, source.lines)):
        runs.append(area.within(polygon_of(rings), ground.heights, settings.grading))
    return runs


def _glade(run: Strip | Area) -> Wood:
    return Wood(run.rings if isinstance(run, Area) else [run.plan().edge], _GLADE_DENSITY)


@cached
def _land(ground: NaturalGround, source: LandSource) -> list[Strip | Area]:
    """Return a curve's lake, or its roads or streams."""
    if source.settings.kind == "LAKE":
        return [Lake.level_within(polygon_of(source.lines), ground.heights)]
    strip = Road if source.settings.kind == "ROAD" else Strip
    width = source.settings.width
    return [leg for line in source.lines for leg in strip.along(line, ground.heights, width, _ROAD_GRADING)]


@cached
def _forests(_ground: NaturalGround, source: LandSource) -> list[Wood]:
    return [Wood(rings_of(polygon_of(source.lines)), 1.0)]


@cached
def _clearing(footprints: list[Floats]) -> Clearing:
    return Clearing(footprints)


@cached
def _lift_lines(ground: NaturalGround, source: LiftSource) -> list[LiftLine]:
    return [LiftLine.along(line, ground.heights, source.settings) for line in source.lines]


@cached
def _inlays(source: InlaySource) -> list[Inlay]:
    return inlays_of(source.mesh)


def _seated(ground: NaturalGround, hill: HillSource) -> tuple[Placement, float]:
    """Return the hill's placement, and how far it then stands above the height of least earthworks."""
    (x, y, z), heading = hill.placement
    best = best_placement(hill.profile, ground.heights, (x, y, 0), [heading])
    if not best:
        return hill.placement, hill.rise or 0.0
    if hill.rise is not None:
        z = round(best.origin[2] + hill.rise, _HEIGHT_DECIMALS)
    return Placement((x, y, z), heading), z - best.origin[2]
