"""Fitting a ski hill's position, heading and certificate (its defining figures) to a point cloud.

The take-off table is found first, then the heading, and then the in-run above the table and the landing slope
below it are fitted to the points along the centre line. Lengths are metres. X runs downhill from the table's
edge, and Y to the left.

The figures have the symbols of the FIS norm. The in-run is e1 long, with its gates over es of that. It has a
straight at gamma degrees, a curve of radius r1, and a table t long at alpha degrees. w is the length of a
jump to the construction point K, and HS is the hill size. The slope levels out at the point U.
`transition` is the kind of curve, CIRCLE or CUBIC. Points are (n, 3). A grid is (rows, columns, 3), with rows
along X. `rough` is the certificate of the hill that the user began with.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.optimize import least_squares
from scipy.stats import binned_statistic, binned_statistic_2d

from ...runtime import progress
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError, about
from . import locating
from .certificate import Certificate
from .frames import into_frame, out_of_frame
from .height_grid import HeightGrid
from .landing_fit import fit_landing, smooth_slope
from .presets import nearest_design
from .profile import ABOVE_TOP_GATE, Profile, inrun_curve
from .robust_fit import SCAN_NOISE, fit_figures
from .surface import inrun_grid, landing_grid

# Where the stages of the progress bar end.
_TABLE_FOUND, _HEADING_FOUND, _PROFILE_FITTED = 0.3, 0.4, 0.9
_CORRIDOR_HALF_WIDTH = 30
_MAX_GOOD_RMS_ERROR = 0.3

# The landing slope's centre line
_MAX_SLOPE_LENGTH = 450
_MIN_SLOPE_POINTS = 30
_BIN_WIDTH = 0.5
_COARSE_BIN_WIDTH = 2.0
_SLOPE_TOLERANCE = 0.35  # Points further above or below the centre line are plants or people.
_MAX_CROSS_FALL = 0.2  # the median height of the slope's points above or below the centre line
_HEADING_REACH = 1.3  # The heading is refined as far as this multiple of the steepest point's X.

# Following the in-run up from the table
_INRUN_HALF_WIDTH = 0.8
_EDGE_MARGIN = 0.3
_TABLE_SLOPE = 11  # degrees
_MIN_INRUN_LENGTH, _MAX_INRUN_LENGTH = 15, 260
_MAX_INRUN_GAP = 14
_INRUN_TOLERANCE = 0.35
_TOLERANCE_PER_GAP_SQUARED = 0.014  # The in-run may curve away from its tangent within a gap.
_TANGENT_LENGTH = 3

# Fitting the in-run
_MAX_INRUN_POINTS = 4000
_STRAIGHT_LENGTH = 500  # longer than any in-run
_GAMMA_DEVIATION = 2.0  # degrees: the standard deviation of the prior on the straight's slope
_PRIOR_WEIGHT = 16  # how many points that prior counts as
_MIN_BEND = 8  # degrees from the in-run to its table; real hills have 16 or more
_MIN_RADIUS, _MAX_RADIUS = 20, 220  # Real hills have 40 to 140.
_MAX_TABLE_LENGTH = 12  # Real hills have up to 8.

# Comparing the scan with the fitted hill
_MAX_INRUN_DEVIATION, _MAX_LANDING_DEVIATION = 0.8, 3
_INSIDE_FENCES = 0.95  # of the half width
_GROUND_CELL_SIZE = 4.0


@dataclass(frozen=True)
class Fit:
    """A hill as it was fitted to a scan."""

    origin: Floats  # the middle of the table's edge, in the frame of the points
    heading: float  # radians, in the same frame
    certificate: Certificate
    centre_line: Floats  # (n, 2): the landing slope's X and Z, as scanned
    grids: list[Floats]  # over the in-run and the landing slope, with the scan's Z, or NaN
    ground: HeightGrid  # the scan's lowest points, in the fitted hill's frame
    rms_error: float  # of the centre line
    unseen: float  # metres at the top of the in-run that the scan lacks
    notes: list[str]


def fit_hill(points: Floats, rough: Certificate) -> Fit:
    """Return the hill that fits these (n, 3) points best, or raise a `RidgeliftError` that says why not.

    The points are in the frame of a hill that the user has placed roughly, at any height. `rough` is that
    hill's certificate, which supplies the figures that a shape cannot show.
    """
    with progress.stage("Finding the table", 0, _TABLE_FOUND):
        tables = locating.find_tables(points)
    refusals = []
    for table in tables:  # A bank or a roof can look like a table, but has no hill above and below it.
        try:
            return _fit_from_table(table, points, rough)
        except RidgeliftError as error:
            refusals.append(error)
    # The most telling refusal is one from a table that did seem to be a hill's.
    raise next((error for error in refusals if not isinstance(error, locating.NotAHill)), refusals[0])


def _fit_from_table(origin: Floats, points: Floats, rough: Certificate) -> Fit:
    """Return the hill whose table's edge is near `origin`, or raise a `RidgeliftError` if there is none."""
    with progress.stage("Finding the heading", _TABLE_FOUND, _HEADING_FOUND):
        heading = locating.find_heading(points - origin)
        edge, _ = locating.measure_edge(into_frame(points, origin, heading))  # the middle of the edge
        origin = out_of_frame(edge, origin, heading)
    with progress.stage("Fitting the profile", _HEADING_FOUND, _PROFILE_FITTED):
        corridor = into_frame(points, origin, heading)
        corridor = corridor[np.abs(corridor[:, 1]) < _CORRIDOR_HALF_WIDTH]
        correction = _heading_error(corridor)
        # A second pass helps, since plants hide less from a better heading.
        correction += _heading_error(into_frame(corridor, (0, 0, 0), correction))
        corridor = into_frame(corridor, (0, 0, 0), correction)
        edge, is_centred = locating.measure_edge(corridor)
        corridor -= edge
        figures, centre_line, scanned_length = _fit_profile(corridor, rough)
    with about("what was found there is not the shape of a ski hill"):
        certificate = _certificate_from(figures, rough)
        profile = Profile(certificate)
    heading += correction
    origin = out_of_frame(edge, origin, heading)

    # The rest compares the scan with the fitted hill.
    surfaces = inrun_grid(profile, tracks=False)[::2], landing_grid(profile)
    grids = [_at_scanned_heights(grid, corridor, profile) for grid in surfaces]
    centre_line = centre_line[centre_line[:, 0] < profile.x[-1]]
    errors = (centre_line[:, 1] - profile.height(centre_line[:, 0]))[centre_line[:, 0] < profile.U[0]]
    rms_error = float(np.sqrt(np.mean(errors**2)))
    ground = _lowest_surface(into_frame(points, origin, heading))
    unseen = max(certificate.e1 + certificate.t - scanned_length, 0)
    notes = []
    if not is_centred:
        notes.append("The table is level with what is beside it, so check the hill's place from side to side")
    if rms_error > _MAX_GOOD_RMS_ERROR:
        notes.append("The scan's slope is far from any that the norm allows: check the figures")
    return Fit(origin, heading, certificate, centre_line, grids, ground, rms_error, unseen, notes)


def _fit_profile(points: Floats, rough: Certificate) -> tuple[dict[str, Any], Floats, float]:
    """Return the certificate's figures, the landing slope's centre line, and the length of scanned in-run."""
    inrun, scanned_length = _fit_inrun(points, rough)
    centre_line = _centre_line(points)
    _check_level_across(points, centre_line)
    landing = fit_landing(centre_line, rough, inrun["transition"])
    # A scan shows no gates, so they come from the rough hill, or else from a generic one of the fitted size.
    typical = rough if landing.w == rough.w else nearest_design(landing.HS)
    curve, _, _ = inrun_curve(typical)  # X and Z, from the curve's top down to the table
    stops_in_curve = scanned_length < np.linalg.norm(curve[0])
    if stops_in_curve and typical is not rough:  # The straight's slope came from a hill of another size.
        inrun, scanned_length = _fit_inrun(points, typical)
    gates = {
        "e1": max(typical.e1, scanned_length - inrun["t"] - ABOVE_TOP_GATE),
        "es": typical.es,
        "gates": typical.gates,
    }
    return vars(landing) | inrun | gates, centre_line, scanned_length


def _binned_medians(x: Floats, z: Floats, bin_width: float) -> Floats:
    """Return the median X and Z of each bin along X that has points. Medians ignore branches and people."""
    bins = np.arange(x.min(), x.max() + 2 * bin_width, bin_width)
    medians = binned_statistic(x, [x, z], "median", bins).statistic
    has_points = np.isfinite(medians[0])
    # The medians are taken again about a smooth line, so that the slope within a bin does not count as noise.
    smooth = ndimage.gaussian_filter1d(medians[1, has_points], 1, mode="nearest")
    trend = np.interp(x, medians[0, has_points], smooth)
    residuals = binned_statistic(x, z - trend, "median", bins).statistic[has_points]
    return np.column_stack([medians[0, has_points], smooth + residuals])


def _bare_slope(points: Floats) -> Floats:
    """Return the points on the landing slope itself, without those of plants and people."""
    strip = points[locating.is_on_slope(points, _MAX_SLOPE_LENGTH)]
    if len(strip) < _MIN_SLOPE_POINTS:
        raise RidgeliftError("the scan has no landing slope below the table")
    x, _, z = locating.lowest_points(strip).T
    ground = np.interp(strip[:, 0], *_binned_medians(x, z, _COARSE_BIN_WIDTH).T)
    return strip[np.abs(strip[:, 2] - ground) < _SLOPE_TOLERANCE]


def _centre_line(points: Floats) -> Floats:
    """Return the landing slope's X and Z as (n, 2) rows, one for each bin that has points."""
    x, _, z = _bare_slope(points).T
    return _binned_medians(x, z, _BIN_WIDTH)


def _heading_error(points: Floats) -> float:
    """Return the small angle from +X to the slope's true axis, in radians.

    Seen from a wrong heading, a cross-section is tilted by the angle times the slope's gradient.
    """
    x, y, z = _bare_slope(points).T
    centre_line = _binned_medians(x, z, _BIN_WIDTH)
    slope = smooth_slope(centre_line)  # sampled at each metre; `steepest` is an index
    is_upper = x < _HEADING_REACH * slope.x[slope.steepest]
    rise_per_radian = (-y * np.interp(x, slope.x, slope.gradients))[is_upper]
    rises = (z - np.interp(x, *centre_line.T))[is_upper]
    fit = least_squares(
        lambda angle: rises - angle * rise_per_radian, [0.0], loss="cauchy", f_scale=SCAN_NOISE
    )
    return float(fit.x[0])


def _check_level_across(points: Floats, centre_line: Floats) -> None:
    """Refuse a slope that falls to one side, which is a hillside or a hill seen from a wrong heading."""
    slope = smooth_slope(centre_line)
    x, _, z = locating.lowest_points(points[locating.is_on_slope(points, slope.x[slope.steepest])]).T
    if np.median(np.abs(z - np.interp(x, *centre_line.T))) > _MAX_CROSS_FALL:
        raise locating.NotAHill("the slope below the table is not level from side to side")


def _follow_inrun(x: Floats, z: Floats) -> Mask:
    """Return which points are on the in-run, by extending its tangent up from the table a metre at a time.

    A `RidgeliftError` is raised if too little of it is found.
    """
    tip = np.zeros(2)  # X and Z of the highest part that has been found
    gradient = np.tan(np.radians(_TABLE_SLOPE))
    is_inrun = np.zeros(len(x), bool)
    for behind in np.arange(1.0, _MAX_INRUN_LENGTH):
        gap = behind + tip[0]
        if gap > _MAX_INRUN_GAP:
            break
        tolerance = _INRUN_TOLERANCE + _TOLERANCE_PER_GAP_SQUARED * gap**2
        off_tangent = np.abs(z - tip[1] + gradient * (x - tip[0]))
        is_next = (np.abs(x + behind) <= 0.5) & (off_tangent < tolerance)
        if is_next.sum() >= 2:
            is_inrun |= is_next
            recent = is_inrun & (x < _TANGENT_LENGTH - behind + gap)
            tangent = np.polyfit(x[recent], z[recent], 1) if behind > _TANGENT_LENGTH else (-gradient, 0)
            tip = np.array([-behind, np.polyval(tangent, -behind)])
            gradient = -tangent[0]
    if tip[0] > -_MIN_INRUN_LENGTH:
        raise RidgeliftError(f"the scan has less than {_MIN_INRUN_LENGTH} m of in-run above the table")
    return is_inrun


def _fit_inrun(points: Floats, typical: Certificate) -> tuple[dict[str, Any], float]:
    """Return the in-run's figures, and the length of it that was scanned. The fit starts from `typical`."""
    x, _, z = points[(np.abs(points[:, 1]) < _INRUN_HALF_WIDTH) & (points[:, 0] < -_EDGE_MARGIN)].T
    is_inrun = _follow_inrun(x, z)
    stride = is_inrun.sum() // _MAX_INRUN_POINTS + 1
    x, z = x[is_inrun][::stride], z[is_inrun][::stride]

    def errors(figures: Any) -> Floats:
        """Return the height of an in-run with these figures above each point."""
        curve, _, _ = inrun_curve(figures)  # X and Z, from the curve's top down to the table
        top = curve[0] + _STRAIGHT_LENGTH * np.array([-1, np.tan(np.radians(figures.gamma))])
        return np.interp(x, *np.vstack([top, curve, (0, 0)]).T) - z

    def errors_with_prior(figures: Any) -> Floats:
        """Return those errors, and more that keep gamma typical if the scan stops short of the straight."""
        z_score = (figures.gamma - typical.gamma) / _GAMMA_DEVIATION
        return np.append(errors(figures), np.full(_PRIOR_WEIGHT, SCAN_NOISE * z_score))

    # Each fit varies only the four named figures, and returns its cost and a namespace of all of them.
    fits = [
        fit_figures(errors_with_prior, asdict(typical) | {"transition": kind}, ["t", "alpha", "gamma", "r1"])
        for kind in ("CIRCLE", "CUBIC")
    ]
    _, best = min(fits, key=lambda cost_and_figures: cost_and_figures[0])
    is_curved = best.gamma - best.alpha > _MIN_BEND and _MIN_RADIUS < best.r1 < _MAX_RADIUS
    if not is_curved or best.t > _MAX_TABLE_LENGTH:
        raise locating.NotAHill("no in-run curves up from what was taken for the table")
    uphill = np.argsort(-x)
    heights = (errors(best) + z)[uphill]
    scanned_length = float(np.hypot(np.diff(x[uphill], prepend=0), np.diff(heights, prepend=0)).sum())
    figures = {name: getattr(best, name) for name in ("transition", "t", "alpha", "gamma", "r1")}
    return figures, scanned_length


def _certificate_from(figures: dict[str, Any], rough: Certificate) -> Certificate:
    """Return the rounded figures, with the rough hill's altitude.

    If the two have the same K, the rough hill's outrun length, widths and scoring factors are kept too.
    """
    kept = ["altitude"]
    if figures["w"] == rough.w:
        kept += ["a", "b1", "b2", "bK", "bA", "wind_factor", "gate_factor"]
    values: dict[str, Any] = {
        name: round(float(value), 3) if isinstance(value, float) else value for name, value in figures.items()
    }
    return replace(Certificate(**values), **{name: getattr(rough, name) for name in kept})


def _at_scanned_heights(grid: Floats, points: Floats, profile: Profile) -> Floats:
    """Return the grid with each node at the median height of the points round it, or NaN without any."""
    rows = grid[:, 0, 0]
    x, y, z = points[(points[:, 0] > rows[0]) & (points[:, 0] < rows[-1])].T
    deviations = z - np.where(x < 0, profile.inrun_height(x), profile.height(x))
    across = y / np.interp(x, rows, grid[:, -1, 1])  # from -1 to 1 between the edges
    max_deviation = np.where(x < 0, _MAX_INRUN_DEVIATION, _MAX_LANDING_DEVIATION)
    near = (np.abs(deviations) < max_deviation) & (np.abs(across) < _INSIDE_FENCES)
    bins = np.r_[rows[0], (rows[1:] + rows[:-1]) / 2, rows[-1]], np.linspace(-1, 1, grid.shape[1] + 1)
    moved = grid.copy()
    moved[..., 2] += binned_statistic_2d(x[near], across[near], deviations[near], "median", bins).statistic
    return moved


def _lowest_surface(points: Floats) -> HeightGrid:
    """Return the height of each cell's lowest point. An empty cell takes that of its nearest neighbour."""
    low = points[:, :2].min(axis=0)
    cells = ((points[:, :2] - low) / _GROUND_CELL_SIZE).astype(int)
    lowest = np.full(cells.max(axis=0) + 2, np.inf)
    np.minimum.at(lowest, tuple(cells.T), points[:, 2])
    nearest = ndimage.distance_transform_edt(np.isinf(lowest), return_distances=False, return_indices=True)
    x, y = low + _GROUND_CELL_SIZE / 2
    return HeightGrid((float(x), float(y)), _GROUND_CELL_SIZE, lowest[tuple(nearest)])
