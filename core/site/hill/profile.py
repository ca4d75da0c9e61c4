"""A hill's centre line and its jump distances, by the FIS construction norm (Gasser).

Points are X and Z in metres. The origin is the edge of the take-off table, and +X is downhill. Slopes are
angles, positive downwards. The norm names these points, from the top:

    E1  the in-run's straight ends, and its transition curve begins
    E2  the table begins
    P   the convex knoll below the table ends, and the landing area, a concave arc, begins
    K   the construction point, on that arc
    L   the landing area ends, and the transition to the outrun begins
    U   the level outrun begins

Throughout, `c` is a `Certificate`, or anything with the same attributes. Its angles are degrees:

    e1, es        the in-run's length from the top gate to E2, and from the top gate to the lowest
    gamma, r1     the slope of the in-run's straight, and its radius at E2
    t, alpha, s   the table's length, its slope, and the height of its edge above the knoll
    n, h          K's distance beyond the origin, and its depth below it
    w, HS         the lengths of jumps to K and to L; HS is the hill size
    beta_0        the knoll's slope under the table
    beta_P, beta, beta_L   the slopes at P, K and L
    r_L           the landing area's radius
    r2L, r2       the transition's radii at L and at U
    a             the outrun's length
"""

from collections.abc import Iterator
from math import atan, cos, hypot, radians, sin, tan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .certificate import Certificate

SPACING = 0.1  # metres between the samples of a `Profile`
ABOVE_TOP_GATE = 2.5  # metres of in-run
DISTANCE_PER_CHORD = 1.005  # a jump's official distance, over the straight line from the table's edge
_CURVE_SAMPLES = 400
_STRAIGHT_LENGTH = 1000  # metres, which is longer than any in-run
_FALL_LINE_BEYOND_U = 15  # metres

# What makes a certificate impossible
_MAX_K_MISMATCH = 0.03  # of w
_MIN_KNOLL_LENGTH = 0.1  # of n
_MAX_KNOLL_CLIMB = 1e-6  # a gradient, which allows for rounding
_MAX_KNOLL_EXCESS = 5  # degrees steeper than at P
_MAX_U_PER_N, _MAX_U_EXTRA = 3, 100  # U's X is at most this multiple of n, plus these metres.


class LandingCurves(NamedTuple):
    """The three parts of a landing slope, each as (n, 2) points."""

    knoll: Floats  # from below the table's edge to P
    area: Floats  # from P to L
    transition: Floats  # from L to U


def _concave_arc(start: ArrayLike, radius: float, start_slope: float, slopes: ArrayLike) -> Floats:
    """Return the points that have these slopes, on the concave arc through `start` at `start_slope`."""
    offsets = [sin(start_slope) - np.sin(slopes), cos(start_slope) - np.cos(slopes)]
    return start + radius * np.stack(offsets, axis=-1)


def inrun_curve(c: Any) -> tuple[Floats, Floats, Floats]:
    """Return the points, slopes (radians) and curvatures (1/m) of the in-run's transition, from E1 to E2."""
    gamma, alpha = radians(c.gamma), radians(c.alpha)
    e2 = np.array([-c.t * cos(alpha), c.t * sin(alpha)])
    if c.transition == "CIRCLE":
        slopes = np.linspace(gamma, alpha, _CURVE_SAMPLES)
        return _concave_arc(e2, c.r1, alpha, slopes), slopes, np.full(_CURVE_SAMPLES, 1 / c.r1)
    # The cubic parabola k u^3, where u runs along the line of the straight. Its radius is r1 at its end.
    bend = gamma - alpha
    length = 2 * c.r1 * sin(bend) * cos(bend) ** 2
    k = tan(bend) / (3 * length**2)
    u = np.linspace(0, length, _CURVE_SAMPLES)
    points = np.outer(u, (cos(gamma), -sin(gamma))) + np.outer(k * u**3, (sin(gamma), cos(gamma)))
    slopes = gamma - np.arctan(3 * k * u**2)
    curvatures = 6 * k * u / (1 + 9 * k**2 * u**4) ** 1.5
    return points + e2 - points[-1], slopes, curvatures


def landing_curves(c: Any) -> LandingCurves:
    """Return the points of the landing slope, from below the table's edge to the start of the outrun."""
    beta_0, beta_P, beta, beta_L = map(radians, (c.beta_0, c.beta_P, c.beta, c.beta_L))
    area = _concave_arc(np.array([c.n, -c.h]), c.r_L, beta, np.linspace(beta_P, beta_L, _CURVE_SAMPLES))

    # The knoll is the cubic that leaves (0, -s) at beta_0 and reaches P at beta_P. u and v are the norm's.
    px, pz = area[0]
    u = -pz - c.s - px * tan(beta_0)
    v = px * (tan(beta_P) - tan(beta_0))
    k = np.linspace(0, 1, _CURVE_SAMPLES)
    knoll = np.column_stack([k * px, -c.s - k * px * tan(beta_0) - (3 * u - v) * k**2 + (2 * u - v) * k**3])
    if c.transition == "CIRCLE":
        transition = _concave_arc(area[-1], c.r2, beta_L, np.linspace(beta_L, 0, _CURVE_SAMPLES))
        return LandingCurves(knoll, area, transition)

    # A quadratic parabola, tilted by tau so that its radius is r2L at L and r2 at U.
    tau = atan((cos(beta_L) - (c.r2 / c.r2L) ** (1 / 3)) / sin(beta_L))
    coefficient = 1 / (2 * c.r2 * cos(tau) ** 3)
    along = np.linspace(-tan(beta_L + tau), -tan(tau), _CURVE_SAMPLES) / (2 * coefficient)
    rise = np.outer(coefficient * (along**2 - along[0] ** 2), (-sin(tau), cos(tau)))
    return LandingCurves(knoll, area, area[-1] + np.outer(along - along[0], (cos(tau), sin(tau))) + rise)


def _arc_lengths(points: Floats) -> Floats:
    """Return the length along a polyline to each of its points."""
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))


def _conflicts(c: Certificate) -> Iterator[str]:
    """Yield a message for each set of figures that contradict each other."""
    if c.gamma <= c.alpha:
        yield f"gamma ({c.gamma:g}°) must be steeper than alpha ({c.alpha:g}°)"
    if c.es >= c.e1:
        yield f"es ({c.es:g} m) must be shorter than e1 ({c.e1:g} m)"
    if not c.beta_P >= c.beta >= c.beta_L:
        yield f"beta_P, beta and beta_L ({c.beta_P:g}°, {c.beta:g}°, {c.beta_L:g}°) must fall in turn"
    if c.beta_0 >= c.beta_P:
        yield f"beta_0 ({c.beta_0:g}°) must be gentler than beta_P ({c.beta_P:g}°)"
    if c.w > c.HS:
        yield f"HS ({c.HS:g} m) must not be less than w ({c.w:g} m)"
    k_distance = DISTANCE_PER_CHORD * hypot(c.h, c.n)
    if abs(k_distance / c.w - 1) > _MAX_K_MISMATCH:
        yield f"h and n ({c.h:g} m, {c.n:g} m) put K at {k_distance:.1f} m, but w is {c.w:g} m"


def _check_landing_curves(c: Certificate, curves: LandingCurves) -> None:
    """Refuse a knoll that is too short, climbs or is too steep, or a transition that folds or runs on."""
    knoll, _, transition = curves
    gradients = -np.diff(knoll[:, 1]) / np.diff(knoll[:, 0])
    is_too_steep = gradients.max() > tan(radians(c.beta_P + _MAX_KNOLL_EXCESS))
    if knoll[-1, 0] < _MIN_KNOLL_LENGTH * c.n or gradients.min() < -_MAX_KNOLL_CLIMB or is_too_steep:
        raise RidgeliftError("no knoll joins the table to P: s, h, n, beta_0, beta_P, beta and r_L conflict")
    if (np.diff(transition[:, 0]) <= 0).any() or transition[-1, 0] > _MAX_U_PER_N * c.n + _MAX_U_EXTRA:
        raise RidgeliftError("no transition joins L to the outrun: beta_L, r2L and r2 conflict")


class Profile:
    """A hill's centre line, sampled every `SPACING` metres. `E1`, `P`, `L` and `U` are the norm's points."""

    # The in-run, from the table's edge upwards
    to_go: Floats  # the length along it to the edge
    inrun: Floats  # (n, 2): X and Z
    inrun_slope: Floats  # radians
    inrun_curvature: Floats  # 1/m
    # The landing slope, from below the edge to the end of the outrun
    x: Floats
    z: Floats
    slope: Floats  # radians
    distance: Floats  # the official distance of a jump that lands there

    def __init__(self, certificate: Certificate, scanned: Floats | None = None) -> None:
        """Sample the hill, or raise a `RidgeliftError` that names the figures in conflict.

        `scanned` rows of X and Z replace the landing slope as far as they go.
        """
        self.certificate = certificate
        if conflicts := list(_conflicts(certificate)):
            raise RidgeliftError("; ".join(conflicts))
        self._sample_inrun()
        self._sample_landing(scanned)

    def _sample_inrun(self) -> None:
        """Sample the table, the transition and the straight, upwards from the edge."""
        c = self.certificate
        points, slopes, curvatures = (values[::-1] for values in inrun_curve(c))  # uphill, from E2 to E1
        to_go = c.t + _arc_lengths(points)
        if (length := to_go[-1] - c.t) > c.e1:
            raise RidgeliftError(
                f"gamma, alpha and r1 need a transition of {length:.1f} m, but e1 is only {c.e1:g} m"
            )
        self.E1 = points[-1]
        self.to_go = np.arange(0, c.e1 + c.t + ABOVE_TOP_GATE + SPACING, SPACING)
        top = self.E1 + _STRAIGHT_LENGTH * np.array([-cos(slopes[-1]), sin(slopes[-1])])
        polyline = np.vstack([(0, 0), points, top])
        knots = np.concatenate([[0], to_go, [to_go[-1] + _STRAIGHT_LENGTH]])
        self.inrun = np.column_stack([np.interp(self.to_go, knots, column) for column in polyline.T])
        self.inrun_slope = np.interp(self.to_go, to_go, slopes)
        self.inrun_curvature = np.interp(self.to_go, to_go, curvatures, left=0, right=0)

    def _sample_landing(self, scanned: Floats | None) -> None:
        """Sample the landing slope and the outrun, and work out the official distance to each sample."""
        c = self.certificate
        curves = landing_curves(c)
        _check_landing_curves(c, curves)
        self.P, self.L, self.U = curves.area[0], curves.area[-1], curves.transition[-1]
        self.x = np.arange(0, self.U[0] + c.a + SPACING, SPACING)
        self.z = np.interp(self.x, *np.vstack(curves).T)
        if scanned is not None and len(scanned):
            self.z += np.interp(self.x, scanned[:, 0], scanned[:, 1] - self.height(scanned[:, 0]))
        self.slope = np.arctan(-np.gradient(self.z, SPACING))

        # A distance is the straight line from the origin up to half of w, and follows the surface after.
        chords = np.hypot(self.x, self.z)
        along = _arc_lengths(np.column_stack([self.x, self.z]))
        self.distance = np.where(
            chords < c.w / 2, chords, c.w / 2 + along - np.interp(c.w / 2, chords, along)
        )
        if self.x_at(c.HS) >= self.U[0]:
            raise RidgeliftError(f"HS ({c.HS:g} m) lies on the outrun that w, beta_L, r_L and r2 give")

    def on_inrun(self, to_go: ArrayLike, side: Any = 0, above: Any = 0) -> Floats:
        """Return (..., 3) points, `to_go` metres up the in-run, `side` to the left and `above` vertically."""
        x, z = (np.interp(to_go, self.to_go, column) for column in self.inrun.T)  # type: ignore[arg-type]
        return np.stack(np.broadcast_arrays(x, side, z + above), axis=-1)

    def inrun_height(self, x: Any) -> Any:
        """Return the in-run's Z at this X, which is negative."""
        return np.interp(-x, -self.inrun[:, 0], self.inrun[:, 1])

    def height(self, x: Any) -> Any:
        """Return the landing slope's Z at this X."""
        return np.interp(x, self.x, self.z)

    def x_at(self, distance: Any) -> Any:
        """Return the X at which a jump of this official distance lands."""
        return np.interp(distance, self.distance, self.x)

    def half_width(self, x: Any) -> Any:
        """Return half of the landing slope's width at this X."""
        _, at_table, at_k, at_outrun = self.certificate.widths
        return np.interp(x, (0, self.certificate.n, self.U[0]), (at_table, at_k, at_outrun)) / 2

    @property
    def fall_line(self) -> float:
        """The X of the line across the outrun beyond which a fall costs no points."""
        return float(self.U[0] + min(_FALL_LINE_BEYOND_U, self.certificate.a / 2))


def unusual(c: Certificate) -> list[str]:
    """Return a note for each figure outside the norm's usual range. A hill with none may still be unsafe."""
    ranges = (  # a name, its value, and the least and the greatest that are usual
        ("h/n", c.h / c.n, 0.5 if c.w < 100 else 0.55, 0.61),
        ("s/w", c.s / c.w, 0.012, 0.037),
        ("w/HS", c.w / c.HS, 0.83, 0.93),
        ("gamma", c.gamma, 26, 37),
        ("alpha", c.alpha, 8, 12),
        ("beta", c.beta, 30, 37),
    )
    return [
        f"{name} is {value:.3g}, usually {low} to {high}"
        for name, value, low, high in ranges
        if not low <= value <= high
    ]
