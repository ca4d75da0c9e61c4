"""A certificate from a scan."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.optimize import least_squares
from scipy.stats import binned_statistic, binned_statistic_2d

from ...runtime import progress
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError, about
from . import locating
from .certificate import Certificate
from .earthworks import Heights
from .frames import into_frame, out_of_frame
from .landing_fit import fit_landing, slopes_of
from .presets import nearest_design
from .profile import ABOVE_TOP_GATE, Profile, inrun_curve
from .solving import SCATTER, solve
from .surface import inrun_grid, landing_grid

_BIN, _COARSE_BIN = 0.5, 2.0  # metres along the slope
_ON_SLOPE, _LEVEL_ACROSS = 0.35, 0.2  # metres above or below the centre line
_LEAST_BEND = 8  # degrees from the in-run to its table; real hills have 16 or more
_RADII, _LONGEST_TABLE = (20, 220), 12  # metres; real hills have 40 to 140, and up to 8
_GAMMA_SPREAD, _PRIOR_ROWS = 2.0, 16  # degrees, and how many points the usual slope counts as


@dataclass(frozen=True)
class Fit:
    origin: Floats  # the table's edge, in the rough frame
    heading: float
    certificate: Certificate
    centre_line: Floats  # the landing slope's X and Z, as scanned
    grids: list[Floats]  # over the in-run and the landing slope, with the scan's Z, or NaN
    ground: Heights
    rms_error: float
    unseen: float  # metres of in-run
    notes: list[str]


def fit_hill(points: Floats, rough: Certificate) -> Fit:
    """`points` are in the frame of a hill that stands roughly right. Its height does not matter."""
    with progress.stage("Finding the table", 0, 0.3):
        tables = locating.find_tables(points)
    refusals = []
    for table in tables:  # A bank or a roof can look like a table, but has no hill above and below it.
        try:
            return _fit_from(table, points, rough)
        except RidgeliftError as error:
            refusals.append(error)
    raise next((each for each in refusals if not isinstance(each, locating.NotAHill)), refusals[0])


def _fit_from(origin: Floats, points: Floats, rough: Certificate) -> Fit:
    with progress.stage("Finding the heading", 0.3, 0.4):
        heading = locating.find_heading(points - origin)
        origin = out_of_frame(locating.measure_edge(into_frame(points, origin, heading))[0], origin, heading)
    with progress.stage("Fitting the profile", 0.4, 0.9):
        near = into_frame(points, origin, heading)
        near = near[np.abs(near[:, 1]) < 30]
        turn = _twist_of(near)
        turn += _twist_of(into_frame(near, (0, 0, 0), turn))  # Plants hide less from a better heading.
        near = into_frame(near, (0, 0, 0), turn)
        shift, is_centred = locating.measure_edge(near)
        near -= shift
        figures, seen = _fit_inrun(near, rough)
        centre_line = _centre_line(near)
        _check_level_across(near, centre_line)
        landing = fit_landing(centre_line, rough, figures["transition"])
        like = rough if landing.w == rough.w else nearest_design(landing.HS)
        stops_in_curve = seen < np.linalg.norm(inrun_curve(like)[0][0])
        if stops_in_curve and like is not rough:  # Its slope was taken from a hill of another size.
            figures, seen = _fit_inrun(near, like)
        figures |= {
            "e1": max(like.e1, seen - figures["t"] - ABOVE_TOP_GATE),
            "es": like.es,
            "gates": like.gates,
        }
    with about("what was found there is not the shape of a ski hill"):
        certificate = _certificate(vars(landing) | figures, rough)
        profile = Profile(certificate)
    origin, heading = out_of_frame(shift, origin, heading + turn), heading + turn
    grids = [
        _measured(near, profile, grid) for grid in (inrun_grid(profile, False)[::2], landing_grid(profile))
    ]
    centre_line = centre_line[centre_line[:, 0] < profile.x[-1]]
    errors = (centre_line[:, 1] - profile.height(centre_line[:, 0]))[centre_line[:, 0] < profile.U[0]]
    ground = _ground(into_frame(points, origin, heading))
    unseen = max(certificate.e1 + certificate.t - seen, 0)
    rms_error, notes = float(np.sqrt(np.mean(errors**2))), []
    if not is_centred:
        notes.append("The table is level with what is beside it, so check the hill's place from side to side")
    if rms_error > 0.3:
        notes.append("The scan's slope is far from any that the norm allows: check the figures")
    return Fit(origin, heading, certificate, centre_line, grids, ground, rms_error, unseen, notes)


def _medians(x: Floats, z: Floats, width: float) -> Floats:
    """In bins along X, which passes over branches and people."""
    bins = np.arange(x.min(), x.max() + 2 * width, width)
    rough = binned_statistic(x, [x, z], "median", bins).statistic
    known = np.isfinite(rough[0])
    # About a line through the bins, so that the slope within one does not count as scatter.
    smooth = ndimage.gaussian_filter1d(rough[1, known], 1, mode="nearest")
    level = np.interp(x, rough[0, known], smooth)
    rest = binned_statistic(x, z - level, "median", bins).statistic[known]
    return np.column_stack([rough[0, known], smooth + rest])


def _bare_slope(points: Floats) -> Floats:
    """Return the points on the landing slope itself, without those of plants and people."""
    corridor = points[locating.on_slope(points, 450)]
    if len(corridor) < 30:
        raise RidgeliftError("the scan has no landing slope below the table")
    x, _, z = locating.lowest(corridor).T
    level = np.interp(corridor[:, 0], *_medians(x, z, _COARSE_BIN).T)
    return corridor[np.abs(corridor[:, 2] - level) < _ON_SLOPE]


def _centre_line(points: Floats) -> Floats:
    x, _, z = _bare_slope(points).T
    return _medians(x, z, _BIN)


def _twist_of(points: Floats) -> float:
    """Return the small turn that is left: seen from a wrong heading, a slope's sections are tilted."""
    x, y, z = _bare_slope(points).T
    line = _medians(x, z, _BIN)
    along, _, slopes, steepest = slopes_of(line)
    upper = x < 1.3 * along[steepest]
    lever, errors = (-y * np.interp(x, along, slopes))[upper], (z - np.interp(x, *line.T))[upper]
    return float(
        least_squares(lambda turn: errors - turn * lever, [0.0], loss="cauchy", f_scale=SCATTER).x[0]
    )


def _check_level_across(points: Floats, line: Floats) -> None:
    """Refuse a slope that falls to one side, which is a hillside or a hill seen from a wrong heading."""
    along, _, _, steepest = slopes_of(line)
    x, _, z = locating.lowest(points[locating.on_slope(points, along[steepest])]).T
    if np.median(np.abs(z - np.interp(x, *line.T))) > _LEVEL_ACROSS:
        raise locating.NotAHill("the slope below the table is not level from side to side")


def _fit_inrun(points: Floats, usual: Certificate) -> tuple[dict[str, Any], float]:
    """Its figures, and how much of it the scan has. It is followed up from the table."""
    x, _, z = points[(np.abs(points[:, 1]) < 0.8) & (points[:, 0] < -0.3)].T
    place, slope, taken = np.zeros(2), np.tan(np.radians(11)), np.zeros(len(x), bool)
    for behind in np.arange(1.0, 260):
        gap = -behind - place[0]
        if gap < -14:
            break
        here = (np.abs(x + behind) <= 0.5) & (
            np.abs(z - place[1] + slope * (x - place[0])) < 0.35 + 0.014 * gap**2
        )
        if here.sum() >= 2:
            taken |= here
            recent = taken & (x < 3 - behind - gap)
            line = np.polyfit(x[recent], z[recent], 1) if behind > 3 else (-slope, 0)
            place, slope = np.array([-behind, np.polyval(line, -behind)]), -line[0]
    if place[0] > -15:
        raise RidgeliftError("the scan has less than 15 m of in-run above the table")
    x, z = x[taken], z[taken]
    x, z = x[:: len(x) // 4000 + 1], z[:: len(x) // 4000 + 1]

    def errors(figures: Any) -> Floats:
        curve = inrun_curve(figures)[0]
        top = curve[0] + 500 * np.array([-1, np.tan(np.radians(figures.gamma))])
        return np.interp(x, *np.vstack([top, curve, (0, 0)]).T) - z

    def regularized(figures: Any) -> Floats:
        """A scan that stops short of the straight does not show its slope, which is then the usual one."""
        oddity = (figures.gamma - usual.gamma) / _GAMMA_SPREAD
        return np.append(errors(figures), np.full(_PRIOR_ROWS, SCATTER * oddity))

    fits = [
        solve(regularized, asdict(usual) | {"transition": kind}, ["t", "alpha", "gamma", "r1"])
        for kind in ("CIRCLE", "CUBIC")
    ]
    found = min(fits, key=lambda each: each[0])[1]
    is_curved = found.gamma - found.alpha > _LEAST_BEND and _RADII[0] < found.r1 < _RADII[1]
    if not is_curved or found.t > _LONGEST_TABLE:
        raise locating.NotAHill("no in-run curves up from what was taken for the table")
    order = np.argsort(-x)
    heights = (errors(found) + z)[order]
    seen = float(np.hypot(np.diff(x[order], prepend=0), np.diff(heights, prepend=0)).sum())
    figures = {name: getattr(found, name) for name in ("transition", "t", "alpha", "gamma", "r1")}
    return figures, seen


def _certificate(figures: dict[str, Any], rough: Certificate) -> Certificate:
    is_same = figures["w"] == rough.w
    kept = (
        ("altitude", "a", "b1", "b2", "bK", "bA", "wind_factor", "gate_factor") if is_same else ("altitude",)
    )
    values: dict[str, Any] = {
        name: round(float(value), 3) if isinstance(value, float) else value for name, value in figures.items()
    }
    return replace(Certificate(**values), **{name: getattr(rough, name) for name in kept})


def _measured(points: Floats, profile: Profile, grid: Floats) -> Floats:
    """The grid, moved to the height of the scan round each node."""
    rows, columns = grid[:, 0, 0], grid.shape[1]
    x, y, z = points[(points[:, 0] > rows[0]) & (points[:, 0] < rows[-1])].T
    gaps = z - np.where(x < 0, profile.inrun_height(x), profile.height(x))
    across = y / np.interp(x, rows, grid[:, -1, 1])
    near = (np.abs(gaps) < np.where(x < 0, 0.8, 3)) & (np.abs(across) < 0.95)
    edges = np.r_[rows[0], (rows[1:] + rows[:-1]) / 2, rows[-1]], np.linspace(-1, 1, columns + 1)
    found = grid.copy()
    found[..., 2] += binned_statistic_2d(x[near], across[near], gaps[near], "median", edges).statistic
    return found


def _ground(points: Floats, cell: float = 4.0) -> Heights:
    low = points[:, :2].min(axis=0)
    cells = ((points[:, :2] - low) / cell).astype(int)
    lowest = np.full(cells.max(axis=0) + 2, np.inf)
    np.minimum.at(lowest, tuple(cells.T), points[:, 2])
    nearest = ndimage.distance_transform_edt(np.isinf(lowest), None, False, True)
    return Heights((float(low[0] + cell / 2), float(low[1] + cell / 2)), cell, lowest[tuple(nearest)])
