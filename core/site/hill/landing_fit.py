"""Fitting the landing slope's figures to its scanned centre line.

The slope is a knoll from the table to P, a circular landing area from P through K to L, and a transition from
L to the level outrun at U. The hill size, HS, is the distance to L, where one curve runs into the next. That
join is faint, and dents of a few decimetres hide it. So the fit is regularised towards the proportions that
real hills share, the more strongly the further the scan is from any of the norm's shapes.

Lengths are metres, from the table's edge with +X downhill. A gradient is the fall for each metre along X.
The figures have the symbols of the FIS norm:

    s, beta_0              the height of the table's edge, and the knoll's slope under it in degrees
    n, h, w                K's distance beyond the edge, its depth below it, and the length of a jump to it
    beta_P, beta, beta_L   the slopes at P, K and L, in degrees
    r_L, r2L, r2           the radii of the landing area, and of the transition at L and at U

`rough` is the certificate (all the figures) of the hill that the user began with, and the presets are real
hills. `landing_curves` returns the knoll, the area and the transition, each as rows of X and Z.
"""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .certificate import Certificate
from .locating import NotAHill
from .presets import nearest_design
from .profile import DISTANCE_PER_CHORD, landing_curves
from .robust_fit import SCAN_NOISE, fit_figures

# Finding the steepest point
_MIN_LENGTH = 15
_SMOOTHING = 4  # the Gaussian's standard deviation
_STEEP_GRADIENT, _FLAT_GRADIENT = 0.45, 0.1  # The search ends where a slope that has been steep is flat.
_MIN_STEEPEST_GRADIENT = 0.4

# Finding the outrun
_OUTRUN_SEARCH = 200  # beyond the steepest point
_END_MARGIN = 6  # Smoothing flattens the last metres of a line.
_MAX_OUTRUN_GRADIENT = 0.3
_OUTRUN_TOLERANCE = 0.05  # The outrun starts where the gradient comes this near to its least.
_LEVEL_FROM, _LEVEL_TO = 5, 25  # the stretch of the outrun that is tested for being level
_LEVEL_GRADIENT = 0.005
_FITTED_OUTRUN = 20

# The presets all ease to this slope about 5% beyond their hill size, and the flying hills a little sooner.
_EASED_GRADIENT = np.tan(np.radians(28))
_EASED_DISTANCES = (150, 240)
_EASED_RATIOS = (1.052, 1.015)
# The other priors: the mean and the standard deviation of each proportion among the presets.
_SIZE_RATIO_PRIOR = 1, 0.015  # the distance to L, over the size that the eased slope suggests
_RADIUS_PRIOR = 2.2, 0.25  # r_L over the size
_LANDING_BEND_PRIOR = 5.6, 1.2  # degrees from P to L
_KNOLL_SLOPE_PRIOR = 6.2, 1.0  # beta_0, in degrees
_PRIOR_WEIGHT = 40  # rows of the centre line: as many as one dent spans, since their errors are alike

_KNOLL_GRADIENT = 0.1  # for the first guess at s
_MIN_TABLE_HEIGHT = 0.2
_TINY_LENGTH = 1e-12  # It prevents a division by zero.
_MISFIT_FILTER_ROWS = 9
_EXACT_MISFIT = 0.003  # the depth of dents that the first fit assumes
_SMOOTH_MISFIT = 0.02  # A slope that fits worse than this is fitted again, with stronger priors.
_DENT_PER_MISFIT = 2.0  # Dents are deeper than the misfit shows, since a fit bends to follow them.
_MAX_MISFIT = 0.006  # of the hill size
_MAX_GAP = 0.45  # of the hill size
# How far the rough hill's HS, or its own L, may be from the fitted L. Official sizes are up to 3.3% from it.
_SAME_SIZE, _SAME_SHAPE = 0.035, 0.02


class SmoothSlope(NamedTuple):
    """A smoothed centre line, with a sample at every metre of X."""

    x: Floats
    z: Floats
    gradients: Floats
    steepest: int  # an index


def smooth_slope(centre_line: Floats) -> SmoothSlope:
    """Return the smoothed form of these rows of X and Z. Refuse one that cannot be a landing slope."""
    x = np.arange(centre_line[0, 0], centre_line[-1, 0])
    if len(x) < _MIN_LENGTH:
        raise RidgeliftError("the scan has no landing slope below the table")
    z = ndimage.gaussian_filter1d(np.interp(x, *centre_line.T), _SMOOTHING, mode="nearest")
    gradients = -np.gradient(z)
    outrun = np.argmax((gradients < _FLAT_GRADIENT) & (np.maximum.accumulate(gradients) > _STEEP_GRADIENT))
    steepest = int(gradients[: outrun or None].argmax())
    if gradients[steepest] < _MIN_STEEPEST_GRADIENT:
        raise NotAHill("the ground below the table is too gentle to be a landing slope")
    return SmoothSlope(x, z, gradients, steepest)


def fit_landing(centre_line: Floats, rough: Certificate, transition: str) -> Any:
    """Return a namespace of a certificate's figures, whose landing slope fits these rows of X and Z.

    K can be anywhere on the landing area. So it is held at P during the fit, and placed afterwards.
    `transition` is the kind of curve that leads to the outrun: "CIRCLE" or "CUBIC".
    """
    centre_line, size = _crop_at_outrun(centre_line)
    x, z = centre_line.T
    if (gap := np.diff(x, prepend=0).max()) > _MAX_GAP * size:
        raise RidgeliftError(
            f"the scan lacks {gap:.0f} m of the landing slope, which is too much to tell its size"
        )
    typical = nearest_design(size)  # the certificate of a generic hill of about this size
    px, pz = landing_curves(typical).area[0]  # its point P
    table_height = max(-z[0] - _KNOLL_GRADIENT * x[0], _MIN_TABLE_HEIGHT)
    guess = asdict(typical) | {"n": px, "h": -pz, "s": table_height, "transition": transition}
    free = ["s", "beta_0", "n", "h", "beta_P", "beta_L", "r_L", "r2"]
    if transition == "CUBIC":
        free.append("r2L")

    def fit(dent_depth: float) -> tuple[Any, float]:
        """Return the figures, and their RMS misfit without the noise. Deeper dents strengthen the priors."""

        def errors(figures: Any) -> Floats:
            """Return the height of this slope above each scanned row, followed by the priors' penalties."""
            figures.beta = figures.beta_P  # This holds K at P, in the caller's figures too.
            curves = landing_curves(figures)
            z_scores = _prior_z_scores(figures, curves.area, curves.transition)
            priors = np.repeat(dent_depth * z_scores, _PRIOR_WEIGHT)
            return np.append(np.interp(x, *np.vstack(curves).T) - z, priors)

        _, figures = fit_figures(errors, guess, free, noise=max(SCAN_NOISE, 2 * dent_depth))
        dents = ndimage.median_filter(errors(figures)[: len(x)], _MISFIT_FILTER_ROWS, mode="nearest")
        return figures, float(np.sqrt(np.mean(dents**2)))

    figures, misfit = fit(_EXACT_MISFIT)
    if misfit > _SMOOTH_MISFIT:
        figures, misfit = fit(_DENT_PER_MISFIT * misfit)
    if misfit > _MAX_MISFIT * size:
        raise RidgeliftError(
            f"the scanned slope is {misfit:.1f} m from the nearest that the norm allows, which hides its size"
        )
    if transition != "CUBIC":
        figures.r2L = figures.r2
    _choose_k_point(figures, rough)
    return figures


def _crop_at_outrun(centre_line: Floats) -> tuple[Floats, float]:
    """Return the part of the centre line that the norm describes, and a first guess at the hill size."""
    x, z, gradients, steepest = smooth_slope(centre_line)
    gentlest = gradients[steepest : steepest + _OUTRUN_SEARCH][:-_END_MARGIN].min(initial=np.inf)
    if gentlest > _MAX_OUTRUN_GRADIENT:
        raise RidgeliftError("the scan ends before the landing slope levels out")
    outrun_x = x[steepest:][gradients[steepest:] < max(gentlest, 0) + _OUTRUN_TOLERANCE][0]
    # The norm's outrun is level, and a real one need not be, so only a level one is fitted.
    tested = gradients[(x > outrun_x + _LEVEL_FROM) & (x < outrun_x + _LEVEL_TO)]
    is_level = x[-1] > outrun_x + _LEVEL_TO and abs(np.median(tested)) < _LEVEL_GRADIENT
    last_x = outrun_x + _FITTED_OUTRUN if is_level else outrun_x
    eased = np.flatnonzero((gradients >= min(_EASED_GRADIENT, gradients[steepest])) & (x < outrun_x))[-1]
    size = _typical_size(float(_jump_distance(np.array([x[eased], z[eased]]))))
    return centre_line[centre_line[:, 0] < last_x], size


def _jump_distance(points: Floats) -> Floats:
    """Return about how long a jump to each point is, from the straight line to the table's edge."""
    return DISTANCE_PER_CHORD * np.linalg.norm(points, axis=-1)


def _typical_size(eased_distance: float) -> float:
    """Return the usual size of a hill whose slope has eased to `_EASED_GRADIENT` at this distance."""
    return eased_distance / float(np.interp(eased_distance, _EASED_DISTANCES, _EASED_RATIOS))


def _prior_z_scores(figures: Any, area: Floats, transition: Floats) -> Floats:
    """Return how far four proportions are from those of the presets, in standard deviations."""
    concave = np.vstack([area[:-1], transition])
    dx, dz = np.diff(concave, axis=0).T
    midpoint_distances = _jump_distance(concave[1:] + concave[:-1]) / 2
    eased_distance = float(np.interp(-_EASED_GRADIENT, dz / (dx + _TINY_LENGTH), midpoint_distances))
    size = _jump_distance(area[-1])
    proportions = (
        (size / _typical_size(eased_distance), _SIZE_RATIO_PRIOR),
        (figures.r_L / size, _RADIUS_PRIOR),
        (figures.beta_P - figures.beta_L, _LANDING_BEND_PRIOR),
        (figures.beta_0, _KNOLL_SLOPE_PRIOR),
    )
    return np.array([(value - mean) / deviation for value, (mean, deviation) in proportions])


def _choose_k_point(figures: Any, rough: Certificate) -> None:
    """Set K and HS to the rough hill's if it has this size, or else to the landing area's middle and end.

    This changes w, HS, n, h and beta in `figures`.
    """
    area = landing_curves(figures).area
    distances = _jump_distance(area)
    slopes = np.linspace(figures.beta_P, figures.beta_L, len(area))
    size = distances[-1]
    rough_size = _jump_distance(landing_curves(rough).area[-1])
    is_same_hill = abs(rough.HS / size - 1) < _SAME_SIZE or abs(rough_size / size - 1) < _SAME_SHAPE
    if is_same_hill and distances[0] < rough.w < size:
        figures.w, figures.HS = rough.w, rough.HS
    else:
        figures.w = float(round(distances.mean()))
        figures.HS = float(round(size))
    figures.n = np.interp(figures.w, distances, area[:, 0])
    figures.h = np.interp(figures.w, distances, -area[:, 1])
    figures.beta = np.interp(figures.w, distances, slopes)
