"""The models of what stands round a ski hill's landing slope and outrun.

The unnamed numbers are dimensions in metres. `boxes` takes centres and sizes, and `rods` two ends and a
diameter.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from ...geometry.quad_mesh import grid_mesh
from ...runtime.arrays import Floats
from ..modelling import fittings
from ..modelling.lettering import lettering, on_both_faces, signboard
from ..modelling.model import Finish, Model, coarse, fine, join, model_of, moved, painted
from ..modelling.pieces import BOTH_SIDES, xyz
from ..modelling.solids import ALONG_X, bars, boxes, cylinders, lathe, rods, rounded_box

FENCE_LENGTH, FENCE_HEIGHT = 2.5, 1.0  # of one panel
BOOTH_SIZE = 2.4, 6.0, 3.0  # of one storey
SEAT_ROW_LENGTH = 4.0
_BOOTH_ROOF = 2.9, 7.2
_SEATS_IN_A_ROW = 7
FLAG_HEIGHT = 9.0  # of its top edge
FLAG_STRIPES = (  # from the top
    (Finish.PAINT, Finish.WHITE_PAINT, Finish.PAINT),
    (Finish.BLUE_PAINT, Finish.YELLOW_PAINT, Finish.BLUE_PAINT),
    (Finish.DARK_PAINT, Finish.PAINT, Finish.YELLOW_PAINT),
    (Finish.GREEN_PAINT, Finish.WHITE_PAINT, Finish.PADDING),
    (Finish.WHITE_PAINT, Finish.BLUE_PAINT, Finish.PAINT),
)


@cache
def fence() -> Model:
    """Return a panel of planks, centred on X, with a post on the +Y side. The lowest plank is half buried."""
    heights = np.linspace(-0.1, FENCE_HEIGHT - 0.1, 6)
    planks = boxes(xyz(0, 0, heights), (FENCE_LENGTH - 0.01, 0.026, 0.19))
    plain = boxes((0, 0, FENCE_HEIGHT / 2 - 0.1), (FENCE_LENGTH, 0.03, FENCE_HEIGHT + 0.2))
    cap = boxes((0, 0.02, FENCE_HEIGHT + 0.015), (FENCE_LENGTH - 0.01, 0.11, 0.03))
    posts = boxes(xyz([-FENCE_LENGTH / 2, 0], 0.055, 0.25), (0.08, 0.07, FENCE_HEIGHT + 0.5))
    return join(fine(planks, cap, painted(Finish.STEEL, posts)), coarse(plain))


@cache
def distance_sign(text: str) -> Model:
    """Return a disc across X with a number on both faces."""
    return join(
        cylinders((0, 0, 0), 1.3, 0.04, ALONG_X),
        painted(Finish.RUBBER, on_both_faces(lettering(text, 0.46, 1.15), 0.04)),
    )


@cache
def floodlight(columns: int, rows: int) -> Model:
    """Return a bank of lamps on a frame, which shine along +X from just behind the origin."""
    fins = boxes(xyz(-0.22, np.linspace(-0.24, 0.24, 7), 0), (0.12, 0.015, 0.36))
    visor = boxes((0.02, 0, 0.24), (0.2, 0.62, 0.012))
    housing = join(moved(rounded_box((0.16, 0.62, 0.46), 0.03), (-0.1, 0, 0)), fine(fins, visor))
    lamp = join(painted(Finish.DARK_PAINT, housing), boxes((-0.02, 0, 0), (0.012, 0.54, 0.38)))
    across, up = 0.8 * (np.arange(columns) - (columns - 1) / 2), 0.7 * (np.arange(rows) - (rows - 1) / 2)
    frame = join(
        rods(xyz(-0.62, across[0] - 0.3, up), xyz(-0.62, across[-1] + 0.3, up), 0.07),
        rods(xyz(-0.68, 0.2 * BOTH_SIDES, up[0] - 0.2), xyz(-0.68, 0.2 * BOTH_SIDES, up[-1] + 0.2), 0.07),
    )
    return join(moved(lamp, xyz(-0.35, across, up[:, None])), painted(Finish.STEEL, frame))


@cache
def windsock() -> Model:
    """Return a striped sleeve that tapers from the origin along +X."""
    stripes = [
        lathe([(0.18 - 0.02 * k, 0.3 * k), (0.16 - 0.02 * k, 0.3 * k + 0.3)], has_caps=False)
        for k in range(5)
    ]
    return moved(join(*stripes[::2], painted(Finish.WHITE_PAINT, *stripes[1::2])), (0, 0, 0), ALONG_X)


@cache
def booth() -> Model:
    """Return one storey of a judge's booth, with its floor at the origin and its windows to the +Y side."""
    length, width, _ = BOOTH_SIZE
    floor = painted(Finish.CONCRETE, boxes((0, 0, -0.08), (length + 0.1, width + 0.14, 0.24)))
    return join(fittings.room(BOOTH_SIZE, (0.9, 2.4), "-X +X +Y", Finish.WINDOWS), floor)


@cache
def booth_roof() -> Model:
    return fittings.flat_roof(*_BOOTH_ROOF)


@cache
def booth_snow() -> Model:
    """Return the snow on a booth's roof."""
    return moved(fittings.snow_cap(*_BOOTH_ROOF, 0.35), (0, 0, 0.25))


@cache
def seat_row(finish: Finish) -> Model:
    """Return plastic seats for renders, along the back of a terrace that is centred on X and faces -Y."""
    along = (np.arange(_SEATS_IN_A_ROW) - (_SEATS_IN_A_ROW - 1) / 2) * 0.5
    seat = join(
        moved(rounded_box((0.44, 0.38, 0.05), 0.06), (0, 0.25, 0.42)),
        moved(rounded_box((0.44, 0.3, 0.04), 0.06), (0, 0.46, 0.58), (1.4, 0, 0)),
    )
    frame = (
        boxes((0, 0.3, 0.36), (SEAT_ROW_LENGTH - 0.6, 0.06, 0.06)),
        boxes(xyz([-1.25, 1.25], 0.3, 0.17), (0.05, 0.05, 0.34)),
    )
    return fine(painted(finish, moved(seat, xyz(along, 0, 0))), painted(Finish.STEEL, *frame))


@cache
def stand_railing() -> Model:
    """Return a railing as long as a row of seats, centred on X."""
    return fittings.railing(xyz(np.linspace(-0.5, 0.5, 3) * SEAT_ROW_LENGTH, 0, 0))


def _striped(stripes: tuple[Finish, ...], shape: Callable[[Floats, Floats], Floats]) -> Model:
    """Return a cloth whose `shape` gives its points, from fractions along its stripes and across them."""
    along = np.linspace(0, 1, 13)[:, None]
    grids = (shape(along, (number + np.linspace(0, 1, 3)) / len(stripes)) for number in range(len(stripes)))
    strips = (model_of(grid_mesh(grid), is_smooth=True) for grid in grids)
    return join(*map(painted, stripes, strips))


@cache
def flagpole() -> Model:
    return painted(Finish.WHITE_PAINT, rods((0, 0, -0.2), (0, 0, FLAG_HEIGHT + 0.1), 0.11))


@cache
def flag(stripes: tuple[Finish, ...]) -> Model:
    """Return a striped flag, which ripples out along +X from the top of its hoist."""
    return _striped(
        stripes, lambda u, v: xyz(3.6 * u, 0.3 * u * np.sin(12 * u - 2 * v), -2.4 * v - 0.6 * u**2)
    )


@cache
def supporters_flag(stripes: tuple[Finish, ...], gradient: float) -> Model:
    """Return a huge flag for renders, which is held overhead on terraces that rise along +Y."""

    def shape(u: Floats, v: Floats) -> Floats:
        billows = 0.25 * np.sin(14 * u + 5 * v) + 0.15 * np.sin(6 * u - 9 * v)
        return xyz(9 * (u - 0.5), 6 * (0.5 - v), 2.5 + 6 * gradient * (0.5 - v) + billows)

    return fine(_striped(stripes, shape))


@cache
def canopy() -> Model:
    """Return a bay of a grandstand's roof, which stands on the last tier and reaches out towards -Y."""
    back, front = np.array([0, 0.6, 3.6]), np.array([0, -7.5, 4.6])
    stays = rods((0, 0.45, 6.4), [0.3 * back + 0.7 * front, back], 0.09)
    rib = bars(back + (0, 0, 0.1), front + (0, 0, 0.1), 0.2, 0.4)
    fascia = boxes(front, (SEAT_ROW_LENGTH, 0.1, 0.7))
    return join(
        painted(Finish.STEEL, rods((0, 0.45, -0.2), (0, 0.45, 6.4), 0.26), stays, rib),
        painted(Finish.WHITE_PAINT, bars(back, front, SEAT_ROW_LENGTH, 0.1)),
        painted(Finish.BLUE_PAINT, fascia),
    )


@cache
def scoreboard(title: str) -> Model:
    """Return a large screen across X under a title, which stands on the origin."""
    rows = [
        moved(signboard(text, 10.6, 1.4, Finish.RUBBER, Finish.YELLOW_PAINT), (-0.3, 0, 3.9 - 1.45 * row))
        for row, text in enumerate(("ROUND 1", "NEXT 27", "WINTER CUP"))
    ]
    heading = moved(signboard(title, 11, 1.5, Finish.PAINT), (-0.3, 0, 5.5))
    return join(painted(Finish.DARK_PAINT, boxes((0, 0, 3.2), (0.55, 11.4, 6.4))), heading, *rows)
