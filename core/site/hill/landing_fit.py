"""The landing slope's figures, from its centre line as scanned.

The hill size is the distance to L, where one curve runs into the next. That join is faint, and dents of a few
decimetres hide it. So the fit is regularized towards the proportions that real hills share, the more strongly
the further the scan is from any of the norm's shapes.
"""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import ndimage

from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .certificate import Certificate
from .locating import NotAHill
from .presets import nearest_design
from .profile import landing_curves
from .solving import SCATTER, solve

# The presets all ease to this slope about 5% beyond their hill size, and the flying hills a little sooner.
_EASED = np.tan(np.radians(28))
_EASED_SIZES, _EASED_RATIOS = (150, 240), (1.052, 1.015)
_DENT_BINS = 40  # of the centre line, over which its errors are alike
_ABSORBED = 2.0  # Dents are deeper than the misfit shows, since a fit bends to follow them.
_EXACT, _SMOOTH = 0.003, 0.02  # misfits, in metres
_ROUGHEST = 0.006  # misfit, as a fraction of the hill size
_LONGEST_GAP = 0.45  # of the hill size
# How far the rough hill's HS, or its own L, may be from the fitted L. Official sizes are up to 3.3% from it.
_SAME_SIZE, _SAME_SHAPE = 0.035, 0.02


def slopes_of(line: Floats) -> tuple[Floats, Floats, Floats, int]:
    """Return X at every metre, the smoothed heights and slopes there, and the index of the steepest."""
    x = np.arange(line[0, 0], line[-1, 0])
    if len(x) < 15:
        raise RidgeliftError("the scan has no landing slope below the table")
    z = ndimage.gaussian_filter1d(np.interp(x, *line.T), 4, mode="nearest")
    slopes = -np.gradient(z)
    outrun = np.argmax((slopes < 0.1) & (np.maximum.accumulate(slopes) > 0.45))
    steepest = int(slopes[: outrun or None].argmax())
    if slopes[steepest] < 0.4:
        raise NotAHill("the ground below the table is too gentle to be a landing slope")
    return x, z, slopes, steepest


def fit_landing(line: Floats, rough: Certificate, transition: str) -> Any:
    """Return the figures. K can be anywhere on the landing area, so P is fitted, and K placed afterwards."""
    line, size = _down_to_outrun(line)
    x, z = line.T
    if (gap := np.diff(x, prepend=0).max()) > _LONGEST_GAP * size:
        raise RidgeliftError(
            f"the scan lacks {gap:.0f} m of the landing slope, which is too much to tell its size"
        )
    like = nearest_design(size)
    px, pz = landing_curves(like)[1][0]
    guess = asdict(like) | {"n": px, "h": -pz, "s": max(-z[0] - 0.1 * x[0], 0.2), "transition": transition}
    names = ["s", "beta_0", "n", "h", "beta_P", "beta_L", "r_L", "r2"] + ["r2L"] * (transition == "CUBIC")

    def fitted(misfit: float) -> tuple[Any, float]:
        def errors(figures: Any) -> Floats:
            figures.beta = figures.beta_P
            curves = landing_curves(figures)
            priors = np.repeat(misfit * _oddities(figures, curves), _DENT_BINS)
            return np.append(np.interp(x, *np.vstack(curves).T) - z, priors)

        found = solve(errors, guess, names, max(SCATTER, 2 * misfit))[1]
        dents = ndimage.median_filter(errors(found)[: len(x)], 9, mode="nearest")
        return found, float(np.sqrt(np.mean(dents**2)))

    found, misfit = fitted(_EXACT)
    if misfit > _SMOOTH:
        found, misfit = fitted(_ABSORBED * misfit)
    if misfit > _ROUGHEST * size:
        raise RidgeliftError(
            f"the scanned slope is {misfit:.1f} m from the nearest that the norm allows, which hides its size"
        )
    found.r2L = found.r2L if transition == "CUBIC" else found.r2
    return _place_k(found, rough)


def _down_to_outrun(line: Floats) -> tuple[Floats, float]:
    """Return the part of the centre line that the norm describes, and a first guess at the hill size."""
    x, z, slopes, steepest = slopes_of(line)
    gentlest = slopes[steepest : steepest + 200][:-6].min(initial=np.inf)
    if gentlest > 0.3:
        raise RidgeliftError("the scan ends before the landing slope levels out")
    # The norm's outrun is level, and a real one need not be, so the fit may stop where they part.
    last = x[steepest:][slopes[steepest:] < max(gentlest, 0) + 0.05][0]
    is_level = x[-1] > last + 25 and abs(np.median(slopes[(x > last + 5) & (x < last + 25)])) < 0.005
    eased = np.flatnonzero((slopes >= min(_EASED, slopes[steepest])) & (x < last))[-1]
    return line[line[:, 0] < last + 20 * is_level], _size_from(
        float(_distance_to(np.array([x[eased], z[eased]])))
    )


def _distance_to(points: Floats) -> Floats:
    """Return the norm's distance along the slope, from the straight line to the table's edge."""
    return 1.005 * np.linalg.norm(points, axis=-1)


def _size_from(eased: float) -> float:
    """Return the usual size of a hill whose slope has eased at this distance."""
    return eased / float(np.interp(eased, _EASED_SIZES, _EASED_RATIOS))


def _oddities(figures: Any, curves: tuple[Floats, Floats, Floats]) -> Floats:
    """Return how far some proportions are from the presets' own, in standard deviations."""
    hollow = np.vstack([curves[1][:-1], curves[2]])
    runs, falls = np.diff(hollow, axis=0).T
    middles = _distance_to(hollow[1:] + hollow[:-1]) / 2
    size, eased = _distance_to(curves[1][-1]), float(np.interp(-_EASED, falls / (runs + 1e-12), middles))
    return np.array(
        [
            (size / _size_from(eased) - 1) / 0.015,
            (figures.r_L / size - 2.2) / 0.25,
            (figures.beta_P - figures.beta_L - 5.6) / 1.2,
            (figures.beta_0 - 6.2) / 1.0,
        ]
    )


def _place_k(found: Any, rough: Certificate) -> Any:
    """Keep the rough certificate's K and HS if it is of this size, or else go by the landing area."""
    area = landing_curves(found)[1]
    reach, slopes = _distance_to(area), np.linspace(found.beta_P, found.beta_L, len(area))
    rough_reach = _distance_to(landing_curves(rough)[1][-1])
    is_same = abs(rough.HS / reach[-1] - 1) < _SAME_SIZE or abs(rough_reach / reach[-1] - 1) < _SAME_SHAPE
    if is_same and reach[0] < rough.w < reach[-1]:
        found.w, found.HS = rough.w, rough.HS
    else:
        found.w, found.HS = float(round(reach.mean())), float(round(reach[-1]))
    found.n, found.h, found.beta = (
        np.interp(found.w, reach, each) for each in (area[:, 0], -area[:, 1], slopes)
    )
    return found
