"""A certificate from a scan."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.optimize import least_squares
from scipy.stats import binned_statistic, binned_statistic_2d

from .. import progress
from ..arrays import Floats
from ..errors import RidgeliftError, about
from . import locating
from .certificate import Certificate
from .earthworks import Heights
from .frames import into_frame, out_of_frame
from .presets import LARGEST, SMALLEST, designed
from .profile import Profile, inrun_curve, landing_curves
from .surface import inrun_grid, landing_grid

_BIN, _SCATTER = 0.5, 0.05  # metres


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
    with progress.stage("Finding the table", 0, 0.4):
        origin = locating.find_table(points)
        heading = locating.find_heading(points - origin)
        origin = out_of_frame(locating.measure_edge(into_frame(points, origin, heading))[0], origin, heading)
    with progress.stage("Fitting the profile", 0.4, 0.9):
        near = into_frame(points, origin, heading)
        near = near[np.abs(near[:, 1]) < 30]
        landing = _fit_landing(_centre_line(near), rough, "CUBIC")
        turn = _twist_of(near, landing)
        near = into_frame(near, (0, 0, 0), turn)
        shift, is_centred = locating.measure_edge(near)
        near -= shift
        centre_line = _centre_line(near)
        figures, seen = _fit_inrun(near, rough if landing.w == rough.w else _like(landing.HS))
        landing = _fit_landing(centre_line, rough, figures["transition"])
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


def _like(size: float) -> Certificate:
    return designed(float(np.clip(size, SMALLEST, LARGEST)))


def _medians(x: Floats, z: Floats) -> Floats:
    """In bins along X, which passes over branches and people."""
    bins = np.arange(x.min(), x.max() + _BIN, _BIN)
    rough = binned_statistic(x, [x, z], "median", bins).statistic
    known = np.isfinite(rough[0])
    # About a line through the bins, so that the slope within one does not count as scatter.
    smooth = ndimage.gaussian_filter1d(rough[1, known], 1, mode="nearest")
    level = np.interp(x, rough[0, known], smooth)
    rest = binned_statistic(x, z - level, "median", bins).statistic[known]
    return np.column_stack([rough[0, known], smooth + rest])


def _centre_line(points: Floats) -> Floats:
    x, _, z = points[locating.on_slope(points, 450)].T
    return _medians(x, z)


def _solve(errors: Callable[[Any], Floats], start: dict[str, Any], names: list[str]) -> tuple[float, Any]:
    """The least robust cost, and the figures that give it, changing only these names."""
    declared = Certificate.declared()
    limits = np.array([(declared[name].minimum + 1e-3, declared[name].maximum) for name in names]).T
    first = np.clip([start[name] for name in names], *limits)

    def figures(values: Floats) -> Any:
        return SimpleNamespace(**start | dict(zip(names, values.tolist(), strict=True)))

    found = least_squares(
        lambda values: np.nan_to_num(errors(figures(values)), nan=50),
        first,
        bounds=limits,
        x_scale=np.maximum(first, 1),
        loss="soft_l1",
        f_scale=_SCATTER,
        max_nfev=40,
    )
    return found.cost, figures(found.x)


def _landing_height(figures: Any, x: Floats) -> Floats:
    return np.interp(x, *np.vstack(landing_curves(figures)).T)


def _fit_landing(line: Floats, rough: Certificate, transition: str) -> Any:
    """K can be anywhere on the landing area, so the fit is of P, and K is placed afterwards."""
    x, z = line.T
    smooth = ndimage.gaussian_filter1d(np.interp(even := np.arange(x[0], x[-1]), x, z), 4, mode="nearest")
    slopes = -np.gradient(smooth)
    steepest = int(
        slopes[: np.argmax((slopes < 0.1) & (np.maximum.accumulate(slopes) > 0.45)) or None].argmax()
    )
    if slopes[steepest] < 0.4:
        raise RidgeliftError("the ground below the table is too gentle to be a landing slope")
    gentlest = slopes[steepest : steepest + 200][:-6].min(initial=np.inf)
    if gentlest > 0.3:
        raise RidgeliftError("the scan ends before the landing slope levels out")
    # The norm's outrun is level, and a real one need not be, so the fit may stop where they part.
    last = even[steepest:][slopes[steepest:] < max(gentlest, 0) + 0.05][0]
    is_level = (
        abs(np.median(slopes[(even > last + 5) & (even < last + 25)])) < 0.005
        if even[-1] > last + 25
        else False
    )
    x, z = line[x < last + 20 * is_level].T

    def errors(figures: Any) -> Floats:
        figures.beta = figures.beta_P
        return _landing_height(figures, x) - z

    like = _like(1.27 * np.hypot(even[steepest], smooth[steepest]))
    guess = asdict(like) | {"n": even[steepest], "h": -smooth[steepest], "s": -z[0]}
    names = ["s", "beta_0", "n", "h", "beta_P", "beta_L", "r_L", "r2"]
    found = _solve(errors, guess | {"transition": transition}, names + ["r2L"] * (transition == "CUBIC"))[1]
    found.r2L, found.beta = found.r2L if found.transition == "CUBIC" else found.r2, found.beta_P
    return _place_k(found, rough)


def _place_k(found: Any, rough: Certificate) -> Any:
    """At the rough certificate's w if that is on the landing area, and otherwise in the middle of it."""
    area = landing_curves(found)[1]
    reach, slopes = 1.005 * np.linalg.norm(area, axis=1), np.linspace(found.beta_P, found.beta_L, len(area))
    fits = reach[0] < rough.w < reach[-1] and abs(rough.HS / reach[-1] - 1) < 0.05
    found.w, found.HS = (rough.w, rough.HS) if fits else (float(round(reach.mean())), float(round(reach[-1])))
    found.n, found.h, found.beta = (
        np.interp(found.w, reach, each) for each in (area[:, 0], -area[:, 1], slopes)
    )
    return found


def _twist_of(points: Floats, landing: Any) -> float:
    """The small turn that is left: seen from a wrong heading, a slope's sections are tilted."""
    x, y, z = points[locating.on_slope(points, 1.2 * landing.n)].T
    level = _landing_height(landing, x)
    lever, errors = y * (_landing_height(landing, x + 0.1) - level) / 0.1, z - level
    return float(
        least_squares(lambda turn: errors - turn * lever, [0.0], loss="cauchy", f_scale=_SCATTER).x[0]
    )


def _fit_inrun(points: Floats, like: Certificate) -> tuple[dict[str, Any], float]:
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

    fits = [
        _solve(errors, asdict(like) | {"transition": kind}, ["t", "alpha", "gamma", "r1"])
        for kind in ("CIRCLE", "CUBIC")
    ]
    found = min(fits, key=lambda each: each[0])[1]
    order = np.argsort(-x)
    heights = (errors(found) + z)[order]
    seen = float(np.hypot(np.diff(x[order], prepend=0), np.diff(heights, prepend=0)).sum())
    figures = {name: getattr(found, name) for name in ("transition", "t", "alpha", "gamma", "r1")}
    return figures | {"e1": max(like.e1, seen - found.t - 2.5), "es": like.es, "gates": like.gates}, seen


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
