"""Cars and a coach, which stand on the origin and face +X. The unnamed numbers are dimensions in metres."""

from functools import cache

import numpy as np

from ...runtime.arrays import Floats
from . import fittings
from .lettering import signboard
from .model import Finish, Model, fine, join, mirrored, moved, painted
from .pieces import xyz
from .solids import ON_EDGE, boxes, cylinders, lathe, loft, rods, rounded_box, tubes

_STRETCHES = 1.0, 1.12, 0.95  # of the height: a crossover's, a van's and an estate's
CAR_COUNT = 8

# Each cross-section's X, its half width, and the heights of its bottom and its top.
_BODY = (
    (-2.27, 0.62, 0.42, 0.98), (-2.26, 0.74, 0.36, 1.02), (-2.2, 0.84, 0.32, 1.05), (-2.05, 0.89, 0.29, 1.06),
    (-1.4, 0.92, 0.25, 1.06), (0.0, 0.91, 0.22, 1.02), (1.1, 0.92, 0.22, 1.0), (1.85, 0.88, 0.24, 0.92),
    (2.12, 0.82, 0.25, 0.84), (2.24, 0.7, 0.28, 0.77), (2.28, 0.55, 0.33, 0.7),
)  # fmt: skip
_GLAZING = (
    (-2.2, 0.72, 0.8, 1.0), (-1.8, 0.76, 0.6, 1.5), (-0.6, 0.78, 0.5, 1.55), (0.25, 0.77, 0.5, 1.5),
    (1.2, 0.76, 0.7, 0.99),
)  # fmt: skip
_ROOF = (-1.98, 0.56, 1.47, 1.5), (-1.7, 0.67, 1.44, 1.55), (-0.6, 0.69, 1.46, 1.58), (0.3, 0.65, 1.44, 1.52)
_PILLARS = (-2.12, -1.75), (-1.25, -1.15), (-0.2, -0.3), (1.1, 0.25)  # the X of each one's foot and top
WHEELBASE = 2.74
_AXLES, _WHEEL_RADIUS = WHEELBASE * np.array([-0.5, 0.5]), 0.35
_SIDES, _SQUARENESS = 28, 0.3  # of a cross-section, which is a superellipse


@cache
def car(number: int, has_snow: bool) -> Model:
    """Return one of `CAR_COUNT` cars, which differ in height and load. Each instance has its own paint."""
    pillars = [
        [(foot, 0.79, 0.98), ((foot + top) / 2, 0.76, 1.26), (top, 0.63, 1.5)] for foot, top in _PILLARS
    ]
    mirror = moved(rounded_box((0.1, 0.2, 0.12), 0.04), (0.78, 0.98, 1.08))
    shell = join(_skin(_BODY), _skin(_ROOF), mirrored(fine(tubes(pillars, 0.09)), mirror))
    trim = mirrored(
        cylinders(xyz(_AXLES, 0.72, _WHEEL_RADIUS + 0.07), 0.8, 0.4, ON_EDGE),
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
        painted(Finish.CAR_PAINT, shell),
        painted(Finish.GLASS, _skin(_GLAZING), mirrored(_lens((2.08, 0.6, 0.75), 0.3))),
        painted(Finish.RUBBER, trim),
        _tail(number),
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


def _tail(number: int) -> Model:
    """Return a car's rear bumper, lamps, seams, wiper and spoiler, and both its number plates."""
    seam = [(-2.2, 0.6, 1.04), (-2.275, 0.58, 0.92), (-2.278, 0.55, 0.62), (-2.278, 0, 0.62)]
    plate = signboard(
        f"RL {(37 * number + 14) % 90 + 10} {number + 2}K", 0.5, 0.11, Finish.WHITE_PAINT, Finish.RUBBER
    )
    lamps = moved(rounded_box((0.26, 0.42, 0.12), 0.06), (-2.15, 0.64, 0.9))
    return join(
        painted(Finish.RUBBER, moved(rounded_box((0.5, 1.78, 0.24), 0.2), (-2.08, 0, 0.42))),
        painted(
            Finish.RUBBER,
            fine(mirrored(tubes(seam, 0.012, 0.06)), rods((-2.19, 0, 1.08), (-2.16, 0.4, 1.12), 0.02)),
        ),
        painted(Finish.CAR_PAINT, fine(moved(rounded_box((0.34, 1.22, 0.05), 0.1), (-1.92, 0, 1.5)))),
        painted(Finish.TAIL_LAMPS, mirrored(lamps, fine(boxes((-2.325, 0.55, 0.46), (0.02, 0.2, 0.03))))),
        painted(
            Finish.ALUMINIUM,
            fine(boxes([(-2.275, 0, 0.86), (-2.32, 0, 0.33)], [(0.03, 0.7, 0.025), (0.04, 0.9, 0.05)])),
        ),
        fine(moved(plate, [(2.29, 0, 0.46), (-2.26, 0, 0.75)])),
    )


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
    tyre = lathe([(0.31, 0.0), (_WHEEL_RADIUS, 0.04), (_WHEEL_RADIUS, 0.19), (0.31, 0.24), (0.23, 0.235)])
    spokes = boxes((0, 0, 0.24), (0.46, 0.045, 0.02), xyz(0, 0, np.arange(5) * np.pi / 5))
    rim = lathe([(0.245, 0.23), (0.24, 0.25), (0.215, 0.24)], has_caps=False)
    return join(painted(Finish.RUBBER, tyre), painted(Finish.ALUMINIUM, fine(spokes, rim)))
