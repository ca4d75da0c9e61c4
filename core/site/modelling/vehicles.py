"""Cars and a coach, which stand on the origin and face +X. The unnamed numbers are dimensions in metres."""

from functools import cache

import numpy as np

from ...runtime.arrays import Floats
from . import fittings
from .model import Finish, Model, fine, join, mirrored, moved, painted
from .pieces import xyz
from .solids import ON_EDGE, boxes, cylinders, lathe, loft, rods, rounded_box, tubes

_PAINTS = Finish.DARK_PAINT, Finish.ALUMINIUM, Finish.WHITE_PAINT, Finish.BLUE_PAINT, Finish.PAINT
_STRETCHES = 1.0, 1.12, 0.95  # of the height: a crossover's, a van's and an estate's
CAR_COUNT = 8

# Each cross-section's X, its half width, and the heights of its bottom and its top.
_BODY = (
    (-2.28, 0.66, 0.46, 0.8), (-2.22, 0.84, 0.33, 1.0), (-1.9, 0.9, 0.26, 1.06), (0.0, 0.92, 0.22, 1.02),
    (1.1, 0.91, 0.22, 1.0), (1.85, 0.87, 0.24, 0.9), (2.17, 0.79, 0.26, 0.79), (2.28, 0.6, 0.33, 0.66),
)  # fmt: skip
_GLAZING = (
    (-2.2, 0.72, 0.8, 1.0), (-1.8, 0.76, 0.6, 1.5), (-0.6, 0.78, 0.5, 1.55), (0.25, 0.77, 0.5, 1.5),
    (1.2, 0.76, 0.7, 0.99),
)  # fmt: skip
_ROOF = (-1.98, 0.56, 1.47, 1.5), (-1.7, 0.67, 1.44, 1.55), (-0.6, 0.69, 1.46, 1.58), (0.3, 0.65, 1.44, 1.52)
_PILLARS = (-2.12, -1.75), (-1.25, -1.15), (-0.2, -0.3), (1.1, 0.25)  # the X of each one's foot and top
WHEELBASE = 2.74
_AXLES, _WHEEL_RADIUS = WHEELBASE * np.array([-0.5, 0.5]), 0.35
_SIDES, _SQUARENESS = 20, 0.36  # of a cross-section, which is a superellipse


@cache
def car(number: int, has_snow: bool) -> Model:
    """Return one of `CAR_COUNT` cars, which differ in their paint, height and load."""
    pillars = [
        [(foot, 0.79, 0.98), ((foot + top) / 2, 0.76, 1.26), (top, 0.63, 1.5)] for foot, top in _PILLARS
    ]
    mirror = moved(rounded_box((0.1, 0.2, 0.12), 0.04), (0.78, 0.98, 1.08))
    shell = join(_skin(_BODY), _skin(_ROOF), mirrored(fine(tubes(pillars, 0.09)), mirror))
    trim = mirrored(
        cylinders(xyz(_AXLES, 0.72, _WHEEL_RADIUS + 0.03), 0.86, 0.39, ON_EDGE),
        boxes(
            [(0, 0.85, 0.28), (2.24, 0.22, 0.58), (-2.2, 0.35, 0.4)],
            [(2, 0.1, 0.12), *[(0.14, 0.7, 0.2)] * 2],
        ),
        fine(
            rods((-1.6, 0.55, 1.6), (0, 0.55, 1.6), 0.04),
            boxes(xyz([-0.2, 0.85], 0.9, 0.65), (0.012, 0.04, 0.6)),
        ),
    )
    parts = [
        painted(_PAINTS[number % len(_PAINTS)], shell),
        painted(Finish.GLASS, _skin(_GLAZING), mirrored(_lens((2.08, 0.6, 0.75), 0.3))),
        painted(Finish.RUBBER, trim),
        painted(Finish.PAINT, mirrored(_lens((-2.17, 0.62, 0.88), 0.18))),
        painted(Finish.WHITE_PAINT, boxes([(2.31, 0, 0.46), (-2.28, 0, 0.68)], (0.02, 0.5, 0.11))),
        mirrored(moved(_wheel(), xyz(_AXLES, 0.7, _WHEEL_RADIUS), (-np.pi / 2, 0, 0))),
    ]
    if number % 4 == 1:
        parts.append(painted(Finish.DARK_PAINT, moved(rounded_box((1.9, 0.72, 0.28), 0.25), (-0.8, 0, 1.78))))
    elif has_snow and number % 2 == 0:
        parts.append(moved(fittings.snow_cap(2.1, 1.2, 0.17), (-0.82, 0, 1.53)))
    whole = join(*parts)
    heights = whole.mesh.vertices[:, 2]
    heights += (_STRETCHES[number % len(_STRETCHES)] - 1) * (heights - 2 * _WHEEL_RADIUS).clip(0)
    return whole


@cache
def coach() -> Model:
    """Return a coach, in another colour on each instance."""
    wheels = moved(_wheel(), xyz([-3.2, 3.6], 1.05, _WHEEL_RADIUS), (-np.pi / 2, 0, 0))
    return join(
        painted(Finish.CANVAS, moved(rounded_box((12, 2.5, 3.0), 0.2), (0, 0, 1.85))),
        painted(Finish.GLASS, boxes((0.2, 0, 2.4), (11.64, 2.53, 0.95))),
        fine(mirrored(wheels)),
    )


def _skin(sections: tuple[tuple[float, ...], ...]) -> Model:
    """Return the smooth surface over some cross-sections."""
    x, half_widths, bottoms, tops = np.transpose(sections)[..., None]
    angles = (np.arange(_SIDES) + 0.5) * 2 * np.pi / _SIDES
    across, up = (np.sign(wave) * np.abs(wave) ** _SQUARENESS for wave in (np.cos(angles), np.sin(angles)))
    return loft(xyz(x, half_widths * across, (bottoms + tops + (tops - bottoms) * up) / 2))


def _lens(position: Floats | tuple[float, float, float], length: float) -> Model:
    """Return the lens of a lamp at one of the car's corners."""
    return fine(moved(rounded_box((length, 0.38, 0.12), 0.06), position))


def _wheel() -> Model:
    """Return a tyre about Z, with the spokes of its rim on top."""
    tyre = lathe([(_WHEEL_RADIUS, 0.0), (_WHEEL_RADIUS, 0.2), (0.31, 0.24), (0.23, 0.235)])
    spokes = boxes((0, 0, 0.24), (0.46, 0.045, 0.02), xyz(0, 0, np.arange(5) * np.pi / 5))
    rim = lathe([(0.245, 0.23), (0.24, 0.25), (0.215, 0.24)], has_caps=False)
    return join(painted(Finish.RUBBER, tyre), painted(Finish.ALUMINIUM, fine(spokes, rim)))
