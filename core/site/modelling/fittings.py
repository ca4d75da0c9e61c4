"""What many structures have: railings, ladders, gratings, nets, clad walls, roofs and snow.

The unnamed numbers are the dimensions of these models, in metres. `boxes` takes centres and sizes, `rods` two
ends and a diameter, and `tubes` a polyline, a diameter and the length of its bends.
"""

from functools import cache
from typing import Any

import numpy as np

from ...runtime.arrays import Floats
from .model import Finish, Model, coarse, fine, join, model_of, moved, painted
from .pieces import BOTH_SIDES, xyz
from .solids import bars, boxes, loft, rods, shell_rings, swept, tubes

RAILING_HEIGHT = 1.1
NET_LENGTH, NET_HEIGHT = 4.0, 1.7  # of one panel

_RUNG_SPACING = 0.3
_BEARING_BAR_SPACING, _CROSS_BAR_SPACING = 0.034, 0.1  # of a grating
_NET_MESH, _NET_CORD = 0.075, 0.009
_NET_SAG, _NET_BELLY = 0.13, 0.1  # of its top edge, and sideways
_NET_SEGMENTS = 6
_BOARD_HEIGHT = 0.16
_WALL_THICKNESS = 0.1
_PANE_WIDTH = 1.25
_SNOW_SECTION = (0.12, -0.03), (0.0, 0.15), (-0.08, 0.5), (0.1, 0.82), (0.7, 0.97), (1.8, 1.0)  # in depths
_SNOW_BAY = 0.5  # between the points along a cap of snow
_SNOW_WAVES = np.array([(2.1, 0.7), (-1.1, 2.6), (4.7, 3.9), (-6.3, 5.1)])  # radians per metre
_SNOW_WAVE_HEIGHT = 0.07  # of its depth


def railing(feet: Any) -> Model:
    """Return a post on each point of a polyline, with a handrail and a knee rail."""
    feet = np.asarray(feet, float)
    rails = feet + xyz(0, 0, [[RAILING_HEIGHT / 2], [RAILING_HEIGHT]])
    straights = rods(rails[:, :-1], rails[:, 1:], 0.04)
    return painted(Finish.STEEL, rods(feet, feet + (0, 0, RAILING_HEIGHT), 0.042), straights)


def ladder(height: float) -> Model:
    """Return a ladder across X that rises from the origin, with a fall-arrest rail up its middle."""
    rungs = np.arange(_RUNG_SPACING / 2, height, _RUNG_SPACING)
    stiles = boxes(xyz(0, 0.2 * BOTH_SIDES, height / 2), (0.05, 0.022, height))
    arrester = boxes((0.025, 0, height / 2), (0.025, 0.04, height))
    return join(stiles, fine(rods(xyz(0, -0.2, rungs), xyz(0, 0.2, rungs), 0.026), arrester))


def grating(length: float, width: float) -> Model:
    """Return an open steel floor with its top at the origin. Its bearing bars run along X."""
    across = np.linspace(-width / 2, width / 2, round(width / _BEARING_BAR_SPACING) + 1)
    along = np.linspace(-length / 2, length / 2, round(length / _CROSS_BAR_SPACING) + 1)
    mesh = (
        boxes(xyz(0, across, -0.016), (length, 0.007, 0.032)),
        boxes(xyz(along, 0, -0.009), (0.008, width, 0.014)),
    )
    return join(fine(*mesh), coarse(boxes((0, 0, -0.016), (length, width, 0.032))))


def _on_net(along: Any, up: Any) -> Floats:
    """Return points on a sagging panel of netting, from fractions of its length and of its height."""
    slack = 4 * along * (1 - along)
    belly = _NET_BELLY * slack * (np.sin(np.pi * up) + 0.3 * np.sin(19 * along + 4 * up))
    return xyz(NET_LENGTH * (along - 0.5), belly, (NET_HEIGHT - _NET_SAG * slack) * up)


@cache
def net() -> Model:
    """Return a panel of safety netting, centred on X. The viewport shows a few thick cords."""

    def cords(columns: int, rows: int, segments: int, diameter: float) -> list[Model]:
        warp = _on_net(np.linspace(0, 1, segments + 1), np.linspace(0, 1, rows)[:, None])
        weft = _on_net((np.arange(columns)[:, None] + 0.5) / columns, np.linspace(0, 1, segments // 3 + 2))
        return [loft(swept(lines, diameter, 3), has_caps=False) for lines in (warp, weft)]

    mesh = cords(round(NET_LENGTH / _NET_MESH), round(NET_HEIGHT / _NET_MESH), _NET_SEGMENTS, _NET_CORD)
    hem = tubes(_on_net(np.linspace(0, 1, _NET_SEGMENTS + 1), 1.0), 0.022)
    return join(fine(*mesh, hem), coarse(*cords(3, 3, 1, 0.05)))


@cache
def net_pole() -> Model:
    """Return one of the plastic poles that a net is hooked to."""
    return rods((0, 0, -0.4), (0, 0, NET_HEIGHT + 0.2), 0.045)


def _cladding(length: float, bottom: float, top: float) -> Model:
    """Return a stretch of wall between two heights, with lapped boards on the side that faces -Y."""
    count = max(round((top - bottom) / _BOARD_HEIGHT), 1)
    pitch = (top - bottom) / count
    boards = boxes(
        xyz(0, -0.012, bottom + pitch * (np.arange(count) + 0.5)), (length, 0.02, pitch), (-0.13, 0, 0)
    )
    backing = boxes(
        (0, _WALL_THICKNESS / 2, (bottom + top) / 2), (length - 0.02, _WALL_THICKNESS, top - bottom)
    )
    return join(backing, fine(boards))


def wall(length: float, height: float, window: tuple[float, float] | None, glass: Finish) -> Model:
    """Return a boarded wall that faces -Y, centred on X, with any band of windows between two heights."""
    if not window:
        return _cladding(length, 0, height)
    sill, head = window
    middle, tall = (sill + head) / 2, head - sill
    mullions = np.linspace(-1, 1, max(round(length / _PANE_WIDTH), 1) + 1) * (length / 2 - 0.1)
    frame = (
        boxes(xyz(mullions, 0.03, middle), (0.07, 0.09, tall)),
        boxes(xyz(0, 0.02, window), (length - 0.04, 0.13, 0.07)),
    )
    return join(
        _cladding(length, 0, sill),
        _cladding(length, head, height),
        painted(Finish.DARK_PAINT, *frame),
        painted(glass, boxes((0, 0.04, middle), (length - 0.1, 0.01, tall))),
        painted(
            Finish.ALUMINIUM, fine(boxes((0, -0.06, sill - 0.04), (length - 0.1, 0.1, 0.012), (0.2, 0, 0)))
        ),
    )


def room(size: tuple[float, float, float], window: tuple[float, float], glazed: str, glass: Finish) -> Model:
    """Return four walls that stand round the origin. `glazed` names those with windows, as in "-X +Y"."""
    length, width, height = size
    sides = {
        "-Y": (length, (0, -width / 2, 0)),
        "+X": (width, (length / 2, 0, 0)),
        "+Y": (length, (0, width / 2, 0)),
        "-X": (width, (-length / 2, 0, 0)),
    }
    walls = [
        moved(wall(span, height, window if name in glazed else None, glass), foot, (0, 0, turns * np.pi / 2))
        for turns, (name, (span, foot)) in enumerate(sides.items())
    ]
    corners = xyz(np.array([-1, 1]) * (length / 2 - 0.02), BOTH_SIDES * (width / 2 - 0.02), height / 2)
    return join(*walls, boxes(corners, (0.13, 0.13, height - 0.01)))


def door() -> Model:
    """Return a steel door that stands on the origin and faces -X, with its frame, window and handle."""
    return join(
        painted(Finish.DARK_PAINT, boxes((-0.02, 0, 1.03), (0.06, 1.0, 2.06))),
        painted(Finish.PAINT, boxes((-0.04, 0, 1.0), (0.05, 0.86, 1.96))),
        painted(Finish.GLASS, boxes((-0.05, 0, 1.5), (0.04, 0.5, 0.55))),
        painted(Finish.ALUMINIUM, fine(bars((-0.1, 0.36, 1.02), (-0.1, 0.22, 1.02), 0.025))),
    )


def flat_roof(length: float, width: float) -> Model:
    """Return a sheet-metal roof on timber rafters, whose underside is at the origin and top 0.25 m higher."""
    along = np.linspace(-1, 1, int(length / 0.6) + 2) * (length / 2 - 0.15)
    rafters = fine(boxes(xyz(along, 0, 0.06), (0.07, width - 0.12, 0.12)))
    deck = boxes((0, 0, 0.13), (length - 0.06, width - 0.06, 0.04))
    sheet = boxes((0, 0, 0.2), (length, width, 0.1))
    return join(painted(Finish.TIMBER, rafters, deck), painted(Finish.DARK_PAINT, sheet))


def drifted(rings: Floats, depth: float) -> Model:
    """Return snow over some rings, with waves of a fraction of its depth in all but the first."""
    waves = _SNOW_WAVE_HEIGHT * depth * np.sin(rings[1:, :, :2] @ _SNOW_WAVES.T).sum(axis=-1)
    surface = np.concatenate([rings[:1], rings[1:] + xyz(0.4 * waves, 0.4 * waves[:, ::-1], waves)])
    return painted(Finish.FRESH_SNOW, model_of(loft(surface).mesh, is_smooth=True))


@cache
def snow_cap(length: float, width: float, depth: float) -> Model:
    """Return the pillow of snow that lies on a level rectangle about the origin."""
    section = [(min(inset * depth, 0.4 * min(length, width)), z * depth) for inset, z in _SNOW_SECTION]
    radius = min(depth, 0.4 * min(length, width))
    return drifted(shell_rings(length, width, radius, section, 3, int(length / _SNOW_BAY) + 1), depth)


@cache
def heap(finish: Finish = Finish.FRESH_SNOW) -> Model:
    """Return a lumpy heap of shovelled snow for renders, which is a metre long, wide and high."""
    random = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    radii = np.array([0.5, 0.47, 0.42, 0.36, 0.29, 0.21, 0.12, 0.02])[:, None]
    reach = radii * (
        1 + 0.1 * np.sin(3 * angles) + 0.07 * np.sin(7 * angles + 1) + random.normal(0, 0.04, 36)
    )
    x, y = reach * np.cos(angles), reach * np.sin(angles)
    lumps = np.sin(np.stack([x, y], axis=-1) @ (5 * _SNOW_WAVES.T)).sum(axis=-1) + random.normal(
        0, 0.7, x.shape
    )
    z = (1 - (2 * radii) ** 3) * (0.8 + 0.09 * lumps)
    return painted(finish, fine(model_of(loft(xyz(x, y, z)).mesh, is_smooth=True)))
