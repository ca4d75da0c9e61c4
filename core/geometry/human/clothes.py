"""The figure's trunk, arms and legs in their clothes, as one continuous skin.

The sleeves grow from holes in the trunk, and the legs fork from its lower edge. The tables are the bare
body's, after adult anthropometry, and a garment adds its ease: the room between the body and the cloth.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Integers
from .. import lofting
from ..easing import smoothstep
from ..lofting import STATION, Surface, matching_angles, profile, rings, superellipse
from ..transforms import Z, transform_points
from .detail import Detail
from .folds import Folds, fold_heights, quilted, seams
from .outfits import Cut, Paint
from .skeleton import SIDES, arm_frame

_TRUNK = (
    (0.9, 0.172, -0.09, 0.112, 0),
    (0.98, 0.164, -0.096, 0.104, 0),
    (1.08, 0.147, -0.098, 0.082, 0),
    (1.2, 0.151, -0.106, 0.09, 0),
    (1.305, 0.158, -0.112, 0.102, 0),  # the armpit
    (1.39, 0.162, -0.092, 0.1, 0),
    (1.452, 0.148, -0.057, 0.081, 0),  # the top of the shoulder
    (1.477, 0.1, -0.048, 0.069, 0),
    (1.495, 0.064, -0.048, 0.062, 0),  # the base of the neck
    (1.535, 0.058, -0.05, 0.064, 0),
)
_ARMPIT, _SHOULDER, _NECK = 4, 6, 8
_ARM = (  # from the shoulder joint
    (0.065, 0.052, -0.054, 0.054, 0),
    (0.16, 0.048, -0.048, 0.053, 0),
    (0.29, 0.04, -0.031, 0.051, 0),  # the elbow
    (0.37, 0.04, -0.036, 0.049, 0),
    (0.485, 0.031, -0.033, 0.036, 0),
    (0.53, 0.016, -0.022, 0.022, 0),
)
_LEG = (
    (0.775, 0.073, -0.085, 0.085, 0.095),
    (0.66, 0.068, -0.081, 0.066, 0.093),
    (0.5, 0.056, -0.07, 0.05, 0.09),  # the knee
    (0.37, 0.054, -0.05, 0.063, 0.09),
    (0.22, 0.049, -0.046, 0.06, 0.09),
    (0.135, 0.042, -0.046, 0.058, 0.09),
)
_ELBOW_OR_KNEE = 2
_SEAT = (0.895, 0.171, -0.088, 0.112, 0), (0.86, 0.173, -0.084, 0.111, 0), (0.835, 0.174, -0.08, 0.102, 0)
_TRUNK_SQUARENESS = 2.45
_LONG_HEM, _HIGH_COLLAR, _FLARE = 0.07, 0.025, 0.016  # by which baggy clothes reach further
_SUIT_HIPS = 0.86  # a factor on the width of a jumper's hips
_CLEFT_DEPTH, _CLEFT_WIDTH, _CLEFT_HEIGHTS = 0.1, 0.05, (1.02, 0.86)  # where a tight suit is drawn in
_STRIPE_HEIGHTS = 1.2, 1.25  # round a shell jacket, which has another colour above
_LEG_GAP = 0.003  # Cloth that crossed the middle would follow the other leg.
_CROTCH_SAG = 0.035
_COLLAR_DIP = 0.03  # at the front, under the chin
_ARMHOLE_FRACTION = 1 / 13  # of the way round the trunk, from the middle of an armhole to its edge
_DELTOID_BULGE = 0.13  # of the gap between an armhole and its sleeve
_YOKE_HEIGHT = 1.375
_BIB_HEIGHTS = 1.08, 1.26, 1.465  # of its lower edge, its armholes and its neck
_BIB_COSINE = 0.6  # Beside the arms, it is within this cosine of the front and of the back.
_PANEL_COSINE = 0.88  # A suit's side panel is within this cosine of a limb's outer side.

_PUFF, _SLEEVE_PUFF, _SEAM_DEPTH, _BIB_THICKNESS = 0.007, 0.003, 0.002, 0.002
_SHADE_PER_METRE = 26  # by which hollows are darker, as dust and lost light make them
_SEAM_SHADE, _LINING_SHADE = 0.35, 0.4
_TRUNK_FOLDS = (
    Folds((0.95, 1.16), (50, 130), 4, 25, 0.08, 0.005),
    Folds((0.95, 1.16), (-130, -50), 4, 25, 0.08, 0.005),
    Folds((0.95, 1.3), (-60, 60), 6, 40, 0.1, 0.0035),
    Folds((0.98, 1.3), (120, 240), 6, 55, 0.12, 0.004),
)
_ARM_FOLDS = (
    Folds((0.07, 0.2), (-160, -20), 4, 45, 0.06, 0.005),
    Folds((0.24, 0.35), (-60, 60), 4, 22, 0.05, 0.007),
    Folds((0.39, 0.49), (-180, 180), 6, 28, 0.05, 0.005),
)
_LEG_FOLDS = (
    Folds((0.72, 0.8), (-70, 10), 3, 30, 0.06, 0.005),
    Folds((0.72, 0.79), (150, 230), 2, 15, 0.07, 0.006),
    Folds((0.58, 0.7), (-180, 180), 6, 66, 0.11, 0.005),
    Folds((0.44, 0.57), (120, 240), 5, 20, 0.06, 0.008),
    Folds((0.41, 0.58), (-80, 80), 4, 28, 0.06, 0.005),
    Folds((0.3, 0.38), (-180, 180), 5, 70, 0.1, 0.006),
    Folds((0.16, 0.27), (-180, 180), 9, 26, 0.06, 0.008),
)


class _Fit(NamedTuple):
    """The ease of each garment, and a factor on the height of the folds."""

    jacket: float
    sleeve: float
    seat: float
    leg: float
    folds: float


def _fit(cut: Cut) -> _Fit:
    if cut.is_suit:
        return _Fit(0.014, 0.009, 0.014, 0.02, 1.5)
    return _Fit(0.025, 0.012, 0.008, 0.02, 2.0) if cut.is_baggy else _Fit(0.016, 0.012, 0.005, 0.01, 1.0)


def _slimmed(rows: Floats, cut: Cut) -> Floats:
    """Return a profile of the trunk or the seat, with narrower hips for a jumper."""
    on_hips = cut.is_suit * smoothstep(rows[:, STATION], _TRUNK[_ARMPIT][STATION], _TRUNK[1][STATION])
    return rows * (1 - np.outer(on_hips * (1 - _SUIT_HIPS), (0, 1, 0, 0, 0)))


def add_clothed_body(surface: Surface, cut: Cut, detail: Detail) -> None:
    """Add all of the figure but its head, hands and feet."""
    hem, armholes = _add_trunk(surface, cut, detail)
    for suffix, armhole in zip(SIDES, armholes, strict=True):
        _add_sleeve(surface, armhole, suffix, cut, detail)
    for sign, loop in zip(SIDES.values(), _add_seat(surface, hem, cut, detail), strict=True):
        _add_leg(surface, loop, sign, cut, detail)
    if cut.is_suit and detail.is_at_least(Detail.REDUCED):
        x, y, z = surface.vertices.T
        y *= 1 - _CLEFT_DEPTH * np.exp(-((x / _CLEFT_WIDTH) ** 2)) * smoothstep(z, *_CLEFT_HEIGHTS) * (y > 0)


def _eased(rows: Floats, room: float | Floats) -> Floats:
    """Return a profile that is larger all round by this much."""
    return rows + np.multiply(room, (0, 1, -1, 1, 0))


def _emboss(surface: Surface, grid: Integers, heights: Floats, stitching: Floats) -> None:
    """Raise a loft by these heights, sink its seams, where `stitching` is 1, and darken the hollows."""
    surface.displace(grid, heights - _SEAM_DEPTH * stitching)
    shade = (1 + _SHADE_PER_METRE * np.minimum(heights, 0)) * (1 - _SEAM_SHADE * stitching)
    surface.tints[grid] *= shade[..., None]


def _add_opening(surface: Surface, loop: Integers, inwards: Floats, detail: Detail) -> None:
    """Close a cuff or a collar, with an edge that has thickness and a dark lining."""
    if detail.is_at_least(Detail.REDUCED):
        loop = surface.turn_in(loop, Paint.TRIM, 0.9, -0.003 * inwards)
        loop = surface.turn_in(loop, Paint.TRIM, 0.8, 0.012 * inwards)
    if detail.is_at_least(Detail.LOW):
        surface.cap(loop, Paint.TRIM)


def _add_trunk(surface: Surface, cut: Cut, detail: Detail) -> tuple[Integers, list[Integers]]:
    """Add the trunk, and return the loops of its lower edge and of its left and right armholes."""
    is_proxy = detail is Detail.PROXY
    rows = profile(_TRUNK, detail.spacing, (_ARMPIT, _SHOULDER) if is_proxy else (_ARMPIT, _SHOULDER, _NECK))
    low, high = (
        int(np.abs(rows[:, STATION] - _TRUNK[row][STATION]).argmin()) for row in (_ARMPIT, _SHOULDER)
    )
    rows = _slimmed(_eased(rows, _fit(cut).jacket), cut)
    if cut.is_baggy and not is_proxy:
        ends = [_TRUNK[row][STATION] for row in (0, 2, _NECK, -1)]
        rows[:, STATION] += np.interp(rows[:, STATION], ends, (-_LONG_HEM, 0, 0, _HIGH_COLLAR))
    puff = np.zeros(len(rows))
    if detail is Detail.FULL and cut.is_quilted:
        rows, puff = quilted(rows)
    angles = lofting.even_angles(detail.columns)
    points = rings(rows, superellipse(angles, _TRUNK_SQUARENESS))
    on_collar = smoothstep(rows[:, STATION], _TRUNK[_SHOULDER][STATION], _TRUNK[-1][STATION])
    points[..., 2] -= _COLLAR_DIP * np.outer(on_collar, (1 + np.cos(angles)) / 2)

    reach = round(_ARMHOLE_FRACTION * detail.columns)
    sides = detail.columns // 4, 3 * detail.columns // 4
    holes = np.zeros((len(rows) - 1, detail.columns), bool)
    for side in sides:
        holes[low:high, side - reach : side + reach] = True
    paints = _trunk_paints(rows[:-1, STATION, None], angles, cut)
    grid = surface.loft(points, paints, holes=holes)
    _add_opening(surface, grid[-1], -Z, detail)
    if detail is Detail.FULL:
        heights = _fit(cut).folds * fold_heights(rows[:, STATION], angles, 0.15, _TRUNK_FOLDS, seed=1)
        if cut.is_suit:
            heights[1:] += _BIB_THICKNESS * (paints == Paint.BIB)
            _emboss(
                surface,
                grid,
                heights,
                np.outer(rows[:, STATION] < _BIB_HEIGHTS[0], seams(angles, [180])),
            )
        else:
            is_quilted = cut.is_quilted & (rows[:, STATION, None] < _YOKE_HEIGHT)
            heights += _PUFF * np.where(is_quilted, puff[:, None] - 0.5, 0)
            _emboss(
                surface, grid, heights, np.maximum((puff[:, None] < 0.1) & is_quilted, seams(angles, [0]))
            )
    armholes = [lofting.perimeter(grid[low : high + 1, side - reach : side + reach + 1]) for side in sides]
    return grid[0, ::-1], armholes


def _trunk_paints(z: Floats, angles: Floats, cut: Cut) -> Integers:
    """Return the paint of each cell of the trunk, given its rows' heights: a jacket, or a suit and a bib."""
    if cut.is_baggy:
        return np.array([Paint.JACKET, Paint.BIB, Paint.PANEL])[np.digitize(z, _STRIPE_HEIGHTS)]
    if not cut.is_suit:
        return np.where(z < _YOKE_HEIGHT, Paint.JACKET, Paint.PANEL)
    hem, armholes, neck = _BIB_HEIGHTS
    is_bib = (z > hem) & ((z < armholes) | (np.abs(np.cos(_cell_angles(angles))) > _BIB_COSINE))
    return np.select([z > neck, is_bib], [Paint.PANEL, Paint.BIB], _flank_paints(angles, Paint.JACKET, cut))


def _flank_paints(angles: Floats, paint: Paint, cut: Cut) -> Integers:
    """Return the paint of each column of the trunk or the seat, down whose sides a suit has panels."""
    return np.where(cut.is_suit & (np.abs(np.sin(_cell_angles(angles))) > _PANEL_COSINE), Paint.PANEL, paint)


def _cell_angles(angles: Floats) -> Floats:
    """Return the angle of the middle of each of a loft's columns of cells."""
    return np.angle(np.exp(1j * angles) + np.exp(1j * np.roll(angles, -1)))


def _limb_paints(angles: Floats, paint: Paint, cut: Cut) -> Integers:
    """Return the paint of each column of a limb, whose outer side is at 90 degrees."""
    return np.where(cut.is_suit & (np.sin(_cell_angles(angles)) > _PANEL_COSINE), Paint.PANEL, paint)


def _graft(
    surface: Surface, loop: Integers, points: Floats, paints: Integers, bulge: float, detail: Detail
) -> Integers:
    """Add a limb's rings, join them smoothly to a loop, and return the vertex indices of the rings."""
    start = surface.vertices[loop]
    gaps = np.linalg.norm(points[0] - start, axis=1, keepdims=True)
    count = int(gaps.mean() / detail.spacing)
    t = np.linspace(0, 1, count + 2)[1:-1, None, None]
    outwards = points[0] - points[0].mean(axis=0)
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
    between = start + t * (points[0] - start) + 4 * t * (1 - t) * bulge * gaps * outwards
    grid = surface.loft(np.vstack([between, points]), paints, loop)
    if count:
        surface.relax(grid[: count + 2], iterations=2 * count)
    return grid[count + 1 :]


def _add_sleeve(surface: Surface, armhole: Integers, suffix: str, cut: Cut, detail: Detail) -> None:
    frame = arm_frame(suffix)
    angles = matching_angles(transform_points(np.linalg.inv(frame), surface.vertices[armhole]))
    rows = _eased(profile(_ARM, detail.spacing, [_ELBOW_OR_KNEE]), _fit(cut).sleeve)
    puff = np.full(len(rows), 0.5)
    if detail is Detail.FULL and cut.is_quilted:
        rows, puff = quilted(rows)
    points = transform_points(frame, rings(rows, superellipse(angles)))
    paints = _limb_paints(angles, Paint.PANEL if cut.is_baggy else Paint.JACKET, cut)
    grid = _graft(surface, armhole, points, paints, _DELTOID_BULGE, detail)
    _add_opening(surface, grid[-1], -frame[:3, 2], detail)
    if detail is Detail.FULL:
        heights = fold_heights(rows[:, STATION], angles, 0.05, _ARM_FOLDS, seed=3 + SIDES[suffix])
        heights = heights * _fit(cut).folds + _SLEEVE_PUFF * (puff[:, None] - 0.5)
        heights *= smoothstep(
            rows[:, STATION, None], _ARM[-1][STATION], _ARM[-2][STATION]
        )  # The cuff is tight.
        _emboss(surface, grid, heights, np.maximum(puff[:, None] < 0.1, seams(angles, [-90])))


def _add_seat(surface: Surface, hem: Integers, cut: Cut, detail: Detail) -> tuple[Integers, Integers]:
    """Continue the trunk down to the crotch, and return the loops of the left and the right leg."""
    if detail.is_at_least(Detail.LOW):
        rows = _slimmed(_eased(profile(_SEAT, detail.spacing), _fit(cut).seat), cut)
        if not cut.is_suit and detail.is_at_least(Detail.REDUCED):
            hem = surface.turn_in(hem, Paint.TRIM, 1.01, -0.014 * Z)  # the jacket's waistband
        angles = lofting.even_angles(detail.columns)[::-1]
        points = rings(rows[1:] if cut.is_suit else rows, superellipse(angles, _TRUNK_SQUARENESS))
        grid = surface.loft(points, _flank_paints(angles, Paint.TROUSERS, cut), hem)
        surface.tints[grid[1]] *= 1 if cut.is_suit else 1 - _LINING_SHADE
        hem = grid[-1]
    # The loop runs from the front round the right side, with the front's own vertex last.
    hem = np.roll(hem, 1)
    half = len(hem) // 2
    front, back = surface.vertices[hem[[0, half]]]
    arc = np.linspace(0, np.pi, detail.columns // 6 + 1)[1:-1, None]
    crotch = surface.add_vertices(
        front + (back - front) * (1 - np.cos(arc)) / 2 - _CROTCH_SAG * np.sin(arc) * Z
    )
    return np.concatenate([hem[half:], hem[:1], crotch]), np.concatenate([hem[: half + 1], crotch[::-1]])


def _add_leg(surface: Surface, loop: Integers, sign: int, cut: Cut, detail: Detail) -> None:
    mirror = np.array([sign, 1, 1])
    angles = matching_angles(surface.vertices[loop] * mirror)
    rows = _eased(profile(_LEG, detail.spacing, [_ELBOW_OR_KNEE]), _fit(cut).leg)
    down = smoothstep(rows[:, STATION, None], _LEG[0][STATION], _LEG[-2][STATION])
    rows = _eased(rows, cut.is_baggy * _FLARE * down)
    rows[:, lofting.CENTRE] += cut.is_baggy * _FLARE * down[:, 0]
    if detail is Detail.PROXY:  # It has no boots, and its seat is part of its legs.
        rows = rows[1:]
        rows[-1, STATION] = 0
    points = rings(rows, superellipse(angles)) * mirror
    grid = _graft(surface, loop, points, _limb_paints(angles, Paint.TROUSERS, cut), 0, detail)
    _add_opening(surface, grid[-1], Z, detail)
    if detail is Detail.FULL:
        heights = fold_heights(rows[:, STATION], angles, 0.07, _LEG_FOLDS, seed=6 + sign)
        heights *= _fit(cut).folds
        _emboss(
            surface, grid, heights, seams(angles, [-90, 0, 180] if cut.is_suit else [-90, 90]) + 0 * heights
        )
    surface.vertices[grid, 0] = sign * np.maximum(sign * surface.vertices[grid, 0], _LEG_GAP)
