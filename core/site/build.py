"""Building a site: the one function that derives its ground, structures, cover and plants from its sources.

The result depends on the sources alone. Each step is cached by its inputs, so a local edit costs little.
*Works* are what the ground is cut and filled to meet. Positions are in metres, in the site's frame.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry.mesh import Mesh
from ..runtime import progress
from ..runtime.arrays import Floats
from . import cache
from .cache import cached
from .dressing.dress import dress, with_choices_made
from .dressing.sources import DressingSource
from .earthworks.grading import Works, graded_ground
from .earthworks.patch import GradedTile, Surface, grade_tiles, join_banks, welded
from .earthworks.splitting import doubled_areas
from .earthworks.tiles import NaturalGround
from .features import Features, lay_out
from .hill.earthworks import Placement, sampled_round
from .hill.profile import Profile
from .resort.lift import Lift, LiftLine
from .resort.piste import Piste
from .resort.settings import LiftSettings
from .results import Furniture, PisteSurface, SeatedHill, Site
from .sources import SiteSources

_MAX_CLIMB = 0.03  # the uphill gradient that a skier can glide over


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
            site.dressing = dress(features.ground, sources.dressing, features.works, features.lift_lines)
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
    for piste in sources.pistes:
        if pistes := features.pistes.get(piste.name):
            site.surfaces[piste.name] = _piste_surface(pistes, [surfaces_of(each, tiles) for each in pistes])
            near = features.works_near(list(pistes))
            site.pistes[piste.name] = _piste_furniture(ground, pistes, piste.settings.nets, near)
    for lift in sources.lifts:
        if lines := features.lifts.get(lift.name):
            near = features.works_near(list(lines))
            site.lifts[lift.name] = _lift_furniture(ground, lines, lift.settings, near)
    for hill in sources.hills:
        near = features.works_near(features.hills[hill.name])
        site.hills[hill.name] = _seated_hill(ground, hill.profile, *features.seats[hill.name], near)


@cached
def _piste_surface(pistes: list[Piste], surfaces: list[list[Surface]]) -> PisteSurface:
    """Return one mesh, facing up, from each piste's parts in the tiles."""
    corners = np.concatenate([np.empty((0, 3, 3)), *(part.corners for parts in surfaces for part in parts)])
    is_down = doubled_areas(corners) < 0
    corners[is_down] = corners[is_down, ::-1]
    vertices, faces = welded(corners)
    across, gradients = np.zeros((2, len(vertices)), np.float32)
    for piste in pistes:
        indices, stations, _, offsets = piste.nearest(vertices, piste.edge_length)
        across[indices] = offsets + piste.half_width
        gradients[indices] = piste.gradients[np.rint(stations).astype(int)]
    has_area = (faces != faces[:, [1, 2, 0]]).all(axis=1)
    return PisteSurface(Mesh(vertices.astype(np.float32), faces[has_area]), across, gradients)


@cached
def _piste_furniture(
    ground: NaturalGround, pistes: list[Piste], has_nets: bool, near: list[Works]
) -> Furniture:
    gradients = np.concatenate([piste.gradients for piste in pistes])
    return Furniture(
        _merged([piste.furniture(has_nets, ground.heights, near) for piste in pistes]),
        summary=f"{sum(piste.length for piste in pistes):,.0f} m, {gradients.max():.0%} at its steepest",
        warning="it climbs in places, where skiers would have to walk"
        if gradients.min() < -_MAX_CLIMB
        else "",
    )


@cached
def _lift_furniture(
    ground: NaturalGround, lines: list[LiftLine], settings: LiftSettings, near: list[Works]
) -> Furniture:
    lifts = [Lift.over(line, ground.heights, near, settings) for line in lines]
    tower_count = sum(len(lift.towers) - 2 for lift in lifts)  # The two stations are in that list too.
    rise = sum(lift.cable[0] - lift.cable[-1] for lift in lifts)
    return Furniture(
        _merged([lift.furniture() for lift in lifts]), f"{tower_count} towers, rising {rise:,.0f} m"
    )


@cached
def _seated_hill(
    ground: NaturalGround, profile: Profile, placement: Placement, rise: float, near: list[Works]
) -> SeatedHill:
    return SeatedHill(placement, rise, sampled_round(profile, placement, graded_ground(near, ground.heights)))


def _merged(furniture: Sequence[dict[str, Floats]]) -> dict[str, Floats]:
    """Return the pieces of several splines, joined by the name of their part."""
    names = dict.fromkeys(name for parts in furniture for name in parts)
    return {
        name: np.vstack([parts[name] for parts in furniture if name in parts], dtype=np.float32)
        for name in names
    }
