"""Building a site: the one function that derives its ground, structures, cover and plants from its sources.

The result depends on the sources alone. Each step is cached by its inputs, so a local edit costs little.
*Works* are what the ground is cut and filled to meet. Positions are in metres, in the site's frame.
"""

from dataclasses import replace

import numpy as np

from ..runtime import progress
from ..runtime.arrays import Floats
from . import cache
from .cache import cached
from .dressing.dress import dress, with_choices_made
from .dressing.sources import DressingSource
from .earthworks.grading import Works, graded_ground
from .earthworks.patch import GradedTile, Surface, grade_tiles, join_banks
from .earthworks.tiles import NaturalGround
from .features import Features, lay_out
from .hill.earthworks import Placement, sampled_round
from .hill.profile import Profile
from .lift.furniture import lift_furniture
from .resort.areas import Clearing
from .resort.roadside import road_furniture
from .resort.strips import Road, Strip
from .results import SeatedHill, Site
from .sources import SiteSources
from .structures import graded_surface, run_furniture, stream_surface


def build_site(sources: SiteSources) -> Site:
    """Return all that is derived from a site's sources. One that is at fault is left out, as a problem."""
    cache.start_build()
    with progress.stage("Grading the ground", 0, 0.4):
        features = lay_out(sources)
        tiles = grade_tiles(features.ground, features.works)
        site = Site(
            patch=join_banks(features.ground, features.works, tiles),
            volumes=volumes_of(features, tiles),
            problems=features.problems,
        )
    with progress.stage("Building", 0.4, 0.5):
        _add_structures(site, sources, features, tiles)
    if sources.dressing:
        with progress.stage("Dressing", 0.5, 1):
            woods = [wood for woods in features.woods.values() for wood in woods]
            driveways = [ring[[0, 1, 2, 3, 0], :2] for each in site.roads.values() for ring in each.driveways]
            clearings = [*features.clearings, *([Clearing(driveways)] if driveways else [])]
            site.dressing = dress(
                features.ground, sources.dressing, features.works, clearings, woods, features.streams
            )
    return site


def dress_site(sources: SiteSources, canopy_points: Floats | None) -> tuple[DressingSource, Site]:
    """Return the dressing's source with its viewpoint and any scanned trees chosen anew, and the site.

    `canopy_points` are those of a scan's points that may belong to trees.
    """
    assert sources.dressing
    dressing = with_choices_made(lay_out(sources).ground, sources.dressing, canopy_points)
    return dressing, build_site(replace(sources, dressing=dressing))


def volumes_of(features: Features, tiles: dict[int, GradedTile]) -> dict[str, tuple[float, float]]:
    """Return the m³ of cut and of fill for each feature. Ground counts towards the one nearest to it."""
    totals = {each.digest: np.zeros(2) for each in features.works}
    for tile in tiles.values():
        for digest, volumes in tile.volumes.items():
            totals[digest] += volumes
    by_name = {}
    for name, works in features.graded():
        cut, fill = sum((totals.pop(each.digest, np.zeros(2)) for each in works), np.zeros(2)).tolist()
        by_name[name] = cut, fill
    return by_name


def surfaces_of(works: Works, tiles: dict[int, GradedTile]) -> list[Surface]:
    """Return each tile's part of the finished surface of some works."""
    return [tile.surfaces[works.digest] for tile in tiles.values() if works.digest in tile.surfaces]


def _add_structures(
    site: Site, sources: SiteSources, features: Features, tiles: dict[int, GradedTile]
) -> None:
    """Give the site its pistes' surfaces, and all that stands on the finished ground."""
    ground = features.ground
    is_winter = bool(sources.dressing and sources.dressing.settings.season == "WINTER")
    for piste in sources.pistes:
        if pistes := features.pistes.get(piste.name):
            if piste.settings.grooming == "GROOMED":
                site.surfaces[piste.name] = graded_surface(
                    pistes, [surfaces_of(each, tiles) for each in pistes], features.works_near(pistes)
                )
            site.pistes[piste.name] = run_furniture(
                ground, pistes, piste.settings, features.works_near(pistes), piste.name
            )
    for name, shapes in features.land.items():
        if streams := [each for each in shapes if isinstance(each, Strip) and not each.cuts]:
            site.land[name] = stream_surface(ground, streams, features.works_near(streams))
        else:
            site.land[name] = graded_surface(
                shapes, [surfaces_of(each, tiles) for each in shapes], features.works_near(shapes)
            )
    for land in sources.land:
        roads = [each for each in features.land.get(land.name, ()) if isinstance(each, Road)]
        if roads and land.settings.furniture:
            near = features.works_near(roads)
            site.roads[land.name] = road_furniture(ground, roads, near, features.buildings, is_winter)
    for lift in sources.lifts:
        if lines := features.lifts.get(lift.name):
            near = features.works_near(list(lines))
            site.lifts[lift.name] = lift_furniture(ground, lines, lift.settings, near, lift.name, is_winter)
    for hill in sources.hills:
        near = features.works_near(features.hills[hill.name])
        site.hills[hill.name] = _seated_hill(ground, hill.profile, *features.seats[hill.name], near)


@cached
def _seated_hill(
    ground: NaturalGround, profile: Profile, placement: Placement, rise: float, near: list[Works]
) -> SeatedHill:
    return SeatedHill(placement, rise, sampled_round(profile, placement, graded_ground(near, ground.heights)))
