"""Laying out a site's features on its natural ground: its pistes, lifts, ski hills and set-in meshes.

Each becomes some *works*, which the ground is cut and filled to meet. Lengths are in metres.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..runtime.errors import RidgeliftError
from .cache import cached
from .earthworks.grading import Works
from .earthworks.inlays import Inlay, inlays_of
from .earthworks.tiles import NaturalGround
from .hill import earthworks as hill_earthworks
from .hill.earthworks import Placement, best_placement
from .resort.lift import LiftLine
from .resort.piste import Piste
from .sources import HillSource, InlaySource, LiftSource, PisteSource, SiteSources

Source = TypeVar("Source", PisteSource, LiftSource, InlaySource)
Laid = TypeVar("Laid", bound=Works)

_HEIGHT_DECIMALS = 3  # to which Blender's single precision keeps a hill's height


@dataclass
class Features:
    """A site's works, by the names of their sources."""

    ground: NaturalGround
    pistes: dict[str, list[Piste]] = field(default_factory=dict)
    lifts: dict[str, list[LiftLine]] = field(default_factory=dict)
    hills: dict[str, list[Works]] = field(default_factory=dict)
    inlays: dict[str, list[Inlay]] = field(default_factory=dict)
    # Each hill's placement, and how far it stands above the height of least earthworks.
    seats: dict[str, tuple[Placement, float]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # why a source has been left out

    def graded(self) -> Iterator[tuple[str, list[Works]]]:
        """Yield the name and the works of each feature that changes the ground."""
        for by_name in (self.hills, self.pistes, self.inlays):
            for name, works in by_name.items():
                yield name, list(works)

    @cached_property
    def works(self) -> list[Works]:
        """Those that change the ground, in an order that no name and no order of editing affects."""
        by_digest = {each.digest: each for _, works in self.graded() for each in works}
        # Where a landing slope and an in-run are equally near, the first has its way.
        return sorted(by_digest.values(), key=lambda each: (not each.fills, each.digest))

    @property
    def lift_lines(self) -> list[Works]:
        """The strips under all the lifts, in a fixed order."""
        return sorted((line for lines in self.lifts.values() for line in lines), key=lambda line: line.digest)

    def works_near(self, some: list[Works]) -> list[Works]:
        """Return the works that may change the ground within the reach of these."""
        is_reached = np.any([self.ground.tiles.reached_by(each) for each in some], axis=0)
        return [each for each in self.works if (self.ground.tiles.reached_by(each) & is_reached).any()]


def lay_out(sources: SiteSources) -> Features:
    """Return the site's features. A source that cannot be laid out is listed as a problem, and left out."""
    features = Features(_natural_ground(NaturalGround(sources.ground)))
    for piste in sources.pistes:
        _add(features, features.pistes, _pistes, piste)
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
def _pistes(ground: NaturalGround, source: PisteSource) -> list[Piste]:
    return [Piste.along(line, ground.heights, source.settings) for line in source.lines]


@cached
def _lift_lines(ground: NaturalGround, source: LiftSource) -> list[LiftLine]:
    return [LiftLine.between_ends(line, ground.heights) for line in source.lines]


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
