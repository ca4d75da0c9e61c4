"""What holds up a ski jump's in-run: its concrete table, its steel truss and trestles, and the start house.

The origin is the edge of the take-off table, +X is downhill and +Y is left. `profile.on_inrun(to_go, y,
above)` is the point `to_go` metres up the in-run from that edge. The certificate's t is the table's length.
Each function yields the name of a part, a model, and the *pieces* that say where its copies stand. The
unnamed numbers are dimensions in metres.
"""

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from ..modelling.lettering import legible, signboard
from ..modelling.model import Finish, NamedInstances, painted
from ..modelling.pieces import BOTH_SIDES, beams, columns_to_ground, make_pieces, rail, standing, xyz
from ..modelling.solids import BOX, ROD
from . import inrun_models as models
from .inrun_furniture import STAIR_GAP, half_width_of
from .profile import Profile

_BAY = 3.0  # of the truss
_CHORD_DROP, _TRUSS_DEPTH = 0.5, 2.0  # from the in-run to the top chords, and from those to the bottom ones
_BAYS_PER_TRESTLE = 5
_TRESTLE_TIER, _TRESTLE_SPLAY = 4.5, 0.11  # the height of one of its crosses, and how its legs lean
_MIN_TRESTLE_HEIGHT = 0.8
_STOREY = 3.0  # of the shaft under the start house


def _under_inrun(profile: Profile, to_go: Floats, y: Floats | float, depth: float) -> Floats:
    """Return points at this depth under the in-run, measured at right angles to it."""
    slopes = np.interp(to_go, profile.to_go, profile.inrun_slope)
    return profile.on_inrun(to_go, y) - depth * xyz(np.sin(slopes), 0, np.cos(slopes))


def _outer_edge(profile: Profile) -> float:
    """Return the Y of the outside of the left stairs."""
    return half_width_of(profile) + STAIR_GAP + models.STAIR_WIDTH


def _house(profile: Profile) -> tuple[Floats, float]:
    """Return the middle of the start house's floor, and its width."""
    floor = profile.on_inrun(profile.to_go[-1]) - (models.HOUSE_LENGTH / 2 + 0.6, 0, 0)
    return floor, round(2 * _outer_edge(profile) + 1.6, 1)


def tower(profile: Profile, ground: GroundFunction) -> NamedInstances:
    """Yield the deck under the in-run, its supports, and the start house at its top."""
    table_length, length = profile.certificate.t, profile.to_go[-1]
    half_width = half_width_of(profile)
    deck = np.linspace(0.1, length, int(length / 1.5) + 2)
    yield "Tower", BOX, rail(_under_inrun(profile, deck, 0, 0.17), 2 * half_width + 0.1, 0.2)
    table = profile.on_inrun(np.arange(0.25, table_length, 0.5), 0, -0.22)  # solid, in slices
    yield "Tower", BOX, columns_to_ground(table, ground, 0.5, 2 * _outer_edge(profile) + 0.2)
    joints = np.linspace(table_length, length, int((length - table_length) / _BAY) + 2)
    yield from _truss(profile, joints)
    for to_go in joints[_BAYS_PER_TRESTLE - 2 : -2 : _BAYS_PER_TRESTLE]:
        yield from _trestle(_under_inrun(profile, to_go, half_width, _CHORD_DROP + _TRUSS_DEPTH), ground)
    yield from _start_house(profile, ground)


def snow_on_tower(profile: Profile, _ground: GroundFunction) -> NamedInstances:
    """Yield the snow on the start house."""
    floor, width = _house(profile)
    yield "Cladding", models.start_house_snow(width), standing(floor)


def _truss(profile: Profile, joints: Floats) -> NamedInstances:
    """Yield two Warren girders that are braced together, and the outriggers that carry the stairs."""
    sides = BOTH_SIDES * half_width_of(profile)
    top = _under_inrun(profile, joints, sides, _CHORD_DROP)
    bottom = _under_inrun(profile, joints, sides, _CHORD_DROP + _TRUSS_DEPTH)
    tips = _under_inrun(profile, joints, BOTH_SIDES * (_outer_edge(profile) + 0.1), 0.3)
    yield (
        "Steelwork",
        BOX,
        np.vstack([rail(top, 0.24, 0.26), rail(bottom, 0.24, 0.26), beams(tips[0], tips[1], 0.12, 0.2)]),
    )
    is_odd = (np.arange(len(joints)) % 2 == 1)[:, None]
    for members, diameter in (
        (np.where(is_odd, top, bottom), 0.16),
        (np.where(is_odd, bottom[0], bottom[1]), 0.1),
        (np.stack([top, bottom, tips], axis=-2), 0.1),
        (bottom.swapaxes(0, 1), 0.13),
    ):
        yield "Steelwork", ROD, rail(members, diameter)
    yield (
        "Steelwork",
        BOX,
        make_pieces(
            bottom, (0.8, 0.03, 0.75), xyz(0, np.interp(joints, profile.to_go, profile.inrun_slope), 0)
        ),
    )


def _trestle(left_top: Floats, ground: GroundFunction) -> NamedInstances:
    """Yield two splayed, cross-braced legs on their footings, unless the truss is at the ground already."""
    x, y, z = left_top
    height = z - ground(np.array([x]), np.zeros(1))[0]
    if height < _MIN_TRESTLE_HEIGHT:
        return
    spread = BOTH_SIDES[:, 0] * (y + _TRESTLE_SPLAY * height)
    feet = xyz(x, spread, np.minimum(ground(x + 0 * spread, spread) + 0.5, z - 0.3))
    legs = np.linspace(xyz(x, BOTH_SIDES[:, 0] * y, z), feet, int(height / _TRESTLE_TIER) + 2)
    yield "Steelwork", ROD, beams(legs[0], legs[-1], 0.42)
    yield "Steelwork", ROD, np.vstack([beams(legs[:-1], legs[1:, ::-1], 0.13), rail(legs[1:], 0.18)])
    yield "Steelwork", BOX, make_pieces(feet, (0.8, 0.8, 0.1))
    yield "Tower", BOX, columns_to_ground(feet, ground, 1.4)


def _start_house(profile: Profile, ground: GroundFunction) -> NamedInstances:
    """Yield the start house with the hill's size over its windows, on a concrete shaft with a lift in it."""
    floor, width = _house(profile)
    yield "Cladding", models.start_house(width), standing(floor)
    board = signboard(legible(f"HS {profile.certificate.HS:.0f}"), 2.4, 0.5, Finish.BLUE_PAINT)
    yield "Cladding", board, standing(floor + (models.HOUSE_LENGTH / 2 + 0.08, 0, models.HOUSE_HEIGHT - 0.3))
    shaft = columns_to_ground(floor - (0, 0, 0.3), ground, 5.0, width - 1.6)
    yield "Tower", BOX, shaft
    windows = floor - xyz(0, 0, np.arange(_STOREY, shaft[0, 8] - 4, _STOREY))
    yield "Tower", painted(Finish.WINDOWS, BOX), make_pieces(windows, (1.2, width - 1.56, 2.2))
