"""All of a ski hill's structures, with its judges' tower and its stands.

The origin is the edge of the take-off table, +X is downhill and +Y is left. The construction point K is at
the certificate's X = n, where a jump is w long. The level outrun begins at the point U and ends at
`profile.x[-1]`.

Each maker yields the name of a part, a model, and the *pieces* that say where its copies stand. The unnamed
numbers are dimensions in metres. `ground(x, y)` returns the ground's height.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from ..modelling.lettering import legible
from ..modelling.model import Finish, NamedInstances, Part, group_parts
from ..modelling.pieces import YAW, columns_to_ground, make_pieces, rotate, standing, upright, xyz
from ..modelling.solids import BOX
from . import inrun_furniture, inrun_tower, slope_furniture
from . import venue_models as models
from .profile import Profile
from .settings import VenueSettings

JUDGES_OFFSET = 0.11  # from the slope's edge, as a fraction of the K point's distance
_STANDS_GAP = 7.0  # from the outrun
_FLAG_VEER = 0.8  # radians from the line of the hill
_TIERS = 12
_TIER_DEPTH, _TIER_RISE = 1.1, 0.55
_MAX_STAND_STILTS = 1.0  # the most by which a block is taller than it would be on level ground
_PLACES_PER_BLOCK = 5
_BLOCKS_PER_SECTION = 4  # The first of each is an aisle.
_SEAT_FINISHES = Finish.PAINT, Finish.YELLOW_PAINT
_FLAG_SPACING, _HELD_FLAG_SPACING = 2, 8  # blocks
_GATHERING = 0.4  # by which the fullness varies from group to group
_FULLNESS = 0.95, 0.1  # the fraction of places that are taken, in the first tier and in the last


def furniture(
    profile: Profile, ground: GroundFunction, settings: VenueSettings, wind: float, is_winter: bool
) -> dict[str, Part]:
    """Return each part that the settings ask for, by name. `wind` is the head wind in m/s."""
    makers = (
        (settings.tracks, inrun_furniture.tracks),
        (settings.tracks and is_winter, inrun_furniture.snow_by_tracks),
        (settings.start_gates, inrun_furniture.start_gates),
        (settings.start_gates, inrun_furniture.stairs),
        (settings.start_gates and is_winter, inrun_furniture.snow_on_stairs),
        (settings.tower, inrun_tower.tower),
        (settings.tower and is_winter, inrun_tower.snow_on_tower),
        (settings.fences, inrun_furniture.fences),
        (settings.lamps, inrun_furniture.lamps),
        (settings.fences, slope_furniture.fences),
        (settings.lines, slope_furniture.lines),
        (settings.signs, slope_furniture.signs),
        (settings.floodlights, slope_furniture.floodlights),
        (settings.flags, partial(slope_furniture.flags, wind=wind)),
        (settings.judges, partial(_judges_tower, is_winter=is_winter)),
        (settings.stands, _stands),
        (settings.stands, partial(_stadium_fittings, wind=wind)),
    )
    return group_parts(each for is_wanted, make in makers if is_wanted for each in make(profile, ground))


def _judges_tower(profile: Profile, ground: GroundFunction, is_winter: bool) -> NamedInstances:
    """Yield five booths of two storeys, which step down with the slope so that each sees past the next."""
    length, width, storey = models.BOOTH_SIZE
    booths = np.arange(-2, 3)
    x = 0.68 * profile.certificate.n + (length + 0.12) * booths
    y = -(profile.half_width(x[2]) + JUDGES_OFFSET * profile.certificate.w + 4)
    central_floor = max(profile.height(x[2]) + 7, ground(x[:1], np.array([y]))[0] + 2)
    floors = xyz(x, y, central_floor - 0.5 * booths)
    yield "Tower", BOX, columns_to_ground(floors[2] - (0, 1, 1), ground, 5.0, 4.0)
    yield "Tower", BOX, upright(floors - (0, 0, 1.6), 1.42, length + 0.12, width - 0.8)
    yield "Cladding", models.booth(), standing(floors + xyz(0, 0, [[0], [storey]]))
    roofs = standing(floors + (0, 0.3, 2 * storey))
    yield "Cladding", models.booth_roof(), roofs
    if is_winter:
        yield "Cladding", models.booth_snow(), roofs


def _terraces(profile: Profile, ground: GroundFunction) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Yield the terraces along the outrun and in a half circle round its end.

    Each is its blocks' (tiers, blocks, 3) tops, the yaw of each block, whose -Y faces the outrun, and the
    (tiers, 1) lengths of the blocks.
    """
    end_x, length = profile.x[-1], models.SEAT_ROW_LENGTH
    tier = np.arange(_TIERS)[:, None]
    radius = profile.half_width(end_x) + _STANDS_GAP + _TIER_DEPTH * tier
    floor = profile.z[-1] + 1 + _TIER_RISE * tier
    x = np.arange(end_x - 2, profile.U[0] - 12, -length)
    terraces = [
        (xyz(x, side * radius, floor), 0 * x + np.pi * (side < 0), length + 0 * radius) for side in (-1, 1)
    ]
    angles = np.radians(np.linspace(-86.25, 86.25, 24))
    curved = xyz(end_x + radius * np.cos(angles), radius * np.sin(angles), floor)
    terraces.append((curved, angles - np.pi / 2, 0.135 * radius))
    for tops, yaws, lengths in terraces:
        # A block rises with ground that is higher than its tier, and steps down where the ground falls away.
        under = ground(tops[..., 0], tops[..., 1])
        excess = np.maximum(profile.z[-1] - under - _MAX_STAND_STILTS, 0)
        tops[..., 2] = np.maximum(tops[..., 2] - np.ceil(excess / _TIER_RISE) * _TIER_RISE, under + 0.3)
        yield tops, yaws, lengths


def _stands(profile: Profile, ground: GroundFunction) -> NamedInstances:
    """Yield the terraces' blocks with seats in the upper tiers, and a railing in front and behind."""
    for tops, yaws, lengths in _terraces(profile, ground):
        blocks = columns_to_ground(tops, ground, lengths, _TIER_DEPTH)
        blocks[:, YAW] = np.broadcast_to(yaws, tops.shape[:2]).ravel()
        sizes, rotations = xyz(lengths / models.SEAT_ROW_LENGTH, 1, 1), xyz(0, 0, yaws)
        edges = rotate(xyz(0, np.array([[-0.5], [0.5]]) * (_TIER_DEPTH - 0.06), 0), rotations)
        yield "Stands", BOX, blocks
        sections, places = np.divmod(np.arange(len(yaws)), _BLOCKS_PER_SECTION)
        seats = make_pieces(tops, sizes, rotations).reshape(*tops.shape[:2], -1)[_TIERS // 2 :]
        for number, finish in enumerate(_SEAT_FINISHES):
            is_chosen = (places > 0) & (sections % len(_SEAT_FINISHES) == number)
            yield "Stands", models.seat_row(finish), seats[:, is_chosen].reshape(-1, seats.shape[-1])
        yield "Stands", models.stand_railing(), make_pieces(tops[[0, -1]] + edges, sizes[[0, -1]], rotations)


def stands_radius(profile: Profile) -> float:
    """Return the distance from the middle of the outrun's end to the back of the stands."""
    return float(profile.half_width(profile.x[-1])) + _STANDS_GAP + _TIER_DEPTH * _TIERS


def _stadium_fittings(profile: Profile, ground: GroundFunction, wind: float) -> NamedInstances:
    """Yield the terraces' flags, the roof over the left one, and the screen beyond the outrun."""
    right, left, curve = _terraces(profile, ground)
    feet = np.vstack([tops[-1, ::_FLAG_SPACING] for tops, *_ in (right, curve)])
    yaws = np.pi * (wind >= 0) + _FLAG_VEER + 0.25 * np.sin(feet[:, 0] + feet[:, 1])
    flags = standing(feet + (0, 0, models.FLAG_HEIGHT), yaws)
    yield "Crowd Flags", models.flagpole(), standing(feet)
    held = np.vstack(
        [
            standing(tops[4, 2::_HELD_FLAG_SPACING], turns[2::_HELD_FLAG_SPACING])
            for tops, turns, _ in (right, curve)
        ]
    )
    for number, stripes in enumerate(models.FLAG_STRIPES):
        yield (
            "Crowd Flags",
            models.supporters_flag(stripes, _TIER_RISE / _TIER_DEPTH),
            held[number :: len(models.FLAG_STRIPES)],
        )
        yield "Crowd Flags", models.flag(stripes), flags[number :: len(models.FLAG_STRIPES)]
    tops, yaws, _ = left
    yield "Stands", models.canopy(), standing(tops[-1], yaws)
    top = xyz(profile.x[-1] + stands_radius(profile) + 1, 0, curve[0][-1, :, 2].max() + 2.5)
    yield "Stands", models.scoreboard(legible(f"HS {profile.certificate.HS:.0f}")), standing(top)
    yield "Poles", BOX, columns_to_ground(top + xyz(0.3, [-4, 4], 0), ground, 0.5)


def spectators(profile: Profile, ground: GroundFunction) -> Floats:
    """Return the X, Y, Z and heading of each person in the stands. The front tiers are the fullest."""
    random = np.random.default_rng(0)
    places = []
    for tops, yaws, lengths in _terraces(profile, ground):
        chances, along, across = random.random((3, *tops.shape[:2], _PLACES_PER_BLOCK))
        fractions = (np.arange(_PLACES_PER_BLOCK) + 0.3 + 0.4 * along) / _PLACES_PER_BLOCK - 0.5
        offsets = rotate(
            xyz(fractions * lengths[..., None], -0.15 - 0.15 * across, 0), xyz(0, 0, yaws[:, None])
        )
        # People gather in groups, which waves along and up the terrace stand for.
        chances = chances - _GATHERING * np.sin(
            tops[..., 1:2] / 2.1 + np.sin(tops[..., :1] / 3.3) * 3 + tops[..., 2:] / 2
        )
        is_taken = chances < np.linspace(*_FULLNESS, _TIERS)[:, None, None]
        is_taken[:, ::_BLOCKS_PER_SECTION] &= np.arange(_PLACES_PER_BLOCK) % (_PLACES_PER_BLOCK - 1) == 0
        headings = np.broadcast_to(yaws[:, None] - np.pi / 2, is_taken.shape)
        places.append(np.column_stack([(tops[..., None, :] + offsets)[is_taken], headings[is_taken]]))
    return np.vstack(places)
