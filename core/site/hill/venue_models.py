"""The models of what stands round a ski hill's landing slope and outrun.

The unnamed numbers are dimensions in metres. `boxes` takes centres and sizes, and `rods` two ends and a
diameter.
"""

from functools import cache

import numpy as np

from ..modelling import fittings
from ..modelling.lettering import lettering, on_both_faces
from ..modelling.model import Finish, Model, coarse, fine, join, moved, painted
from ..modelling.pieces import BOTH_SIDES, xyz
from ..modelling.solids import ALONG_X, boxes, cylinders, lathe, rods, rounded_box

FENCE_LENGTH, FENCE_HEIGHT = 2.5, 1.0  # of one panel
BOOTH_SIZE = 2.4, 6.0, 3.0  # of one storey
SEAT_ROW_LENGTH = 4.0
_BOOTH_ROOF = 2.9, 7.2
_SEATS_IN_A_ROW = 7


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
def seat_row() -> Model:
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
    return fine(painted(Finish.BLUE_PAINT, moved(seat, xyz(along, 0, 0))), painted(Finish.STEEL, *frame))


@cache
def stand_railing() -> Model:
    """Return a railing as long as a row of seats, centred on X."""
    return fittings.railing(xyz(np.linspace(-0.5, 0.5, 3) * SEAT_ROW_LENGTH, 0, 0))
