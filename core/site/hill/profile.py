"""A hill's centre line, by the FIS construction norm (Gasser), and its distances."""

from collections.abc import Iterator
from math import atan, cos, hypot, radians, sin, tan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .certificate import Certificate

SPACING = 0.1  # of the tables, in metres
ABOVE_TOP_GATE = 2.5
_SAMPLES = 400  # a curve


def _arc(start: ArrayLike, radius: float, first: float, slopes: ArrayLike) -> Floats:
    """Places on a hollow circle, by their slopes, from the one whose slope is `first`."""
    return start + radius * np.stack([sin(first) - np.sin(slopes), cos(first) - np.cos(slopes)], axis=-1)


def inrun_curve(c: Any) -> tuple[Floats, Floats, Floats]:
    """The transition from E1 to E2: its places, slopes and curvatures."""
    gamma, alpha = radians(c.gamma), radians(c.alpha)
    e2, bend = np.array([-c.t * cos(alpha), c.t * sin(alpha)]), gamma - alpha
    if c.transition == "CIRCLE":
        slopes = np.linspace(gamma, alpha, _SAMPLES)
        return _arc(e2, c.r1, alpha, slopes), slopes, np.full(_SAMPLES, 1 / c.r1)
    d = 2 * c.r1 * sin(bend) * cos(bend) ** 2
    k, u = tan(bend) / (3 * d**2), np.linspace(0, d, _SAMPLES)
    places = np.outer(u, (cos(gamma), -sin(gamma))) + np.outer(k * u**3, (sin(gamma), cos(gamma)))
    return places + e2 - places[-1], gamma - np.arctan(3 * k * u**2), 6 * k * u / (1 + 9 * k**2 * u**4) ** 1.5


def landing_curves(c: Any) -> tuple[Floats, Floats, Floats]:
    """The places of the knoll, of the landing area from P to L, and of the transition from L to U."""
    beta_0, beta_P, beta, beta_L = map(radians, (c.beta_0, c.beta_P, c.beta, c.beta_L))
    area = _arc(np.array([c.n, -c.h]), c.r_L, beta, np.linspace(beta_P, beta_L, _SAMPLES))
    (px, pz), k = area[0], np.linspace(0, 1, _SAMPLES)
    u, v = -pz - c.s - px * tan(beta_0), px * (tan(beta_P) - tan(beta_0))
    knoll = np.column_stack([k * px, -c.s - k * px * tan(beta_0) - (3 * u - v) * k**2 + (2 * u - v) * k**3])
    if c.transition == "CIRCLE":
        return knoll, area, _arc(area[-1], c.r2, beta_L, np.linspace(beta_L, 0, _SAMPLES))
    tau = atan((cos(beta_L) - (c.r2 / c.r2L) ** (1 / 3)) / sin(beta_L))
    bend = 1 / (2 * c.r2 * cos(tau) ** 3)
    along = np.linspace(-tan(beta_L + tau), -tan(tau), _SAMPLES) / (2 * bend)
    rise = np.outer(bend * (along**2 - along[0] ** 2), (-sin(tau), cos(tau)))
    return knoll, area, area[-1] + np.outer(along - along[0], (cos(tau), sin(tau))) + rise


def _lengths(places: Floats) -> Floats:
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(places, axis=0), axis=1)))


def _conflicts(c: Certificate) -> Iterator[str]:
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
    if abs(1.005 * hypot(c.h, c.n) / c.w - 1) > 0.03:
        yield f"h and n ({c.h:g} m, {c.n:g} m) put K at {1.005 * hypot(c.h, c.n):.1f} m, but w is {c.w:g} m"


class Profile:
    """Tables of the in-run by the length still to go, and of the landing slope by X."""

    def __init__(self, certificate: Certificate, scanned: Floats | None = None) -> None:
        """`scanned` rows of X and Z replace the landing slope as far as they go."""
        self.certificate = c = certificate
        if conflicts := list(_conflicts(c)):
            raise RidgeliftError("; ".join(conflicts))
        self._lay_inrun()
        knoll, area, transition = landing_curves(c)
        slopes = -np.diff(knoll[:, 1]) / np.diff(knoll[:, 0])
        if knoll[-1, 0] < 0.1 * c.n or slopes.min() < -1e-6 or slopes.max() > tan(radians(c.beta_P + 5)):
            raise RidgeliftError(
                "no knoll joins the table to P: s, h, n, beta_0, beta_P, beta and r_L conflict"
            )
        if (np.diff(transition[:, 0]) <= 0).any() or transition[-1, 0] > 3 * c.n + 100:
            raise RidgeliftError("no transition joins L to the outrun: beta_L, r2L and r2 conflict")
        self.P, self.L, self.U = area[0], area[-1], transition[-1]
        self.x = np.arange(0, self.U[0] + c.a + SPACING, SPACING)
        self.z = np.interp(self.x, *np.vstack([knoll, area, transition]).T)
        if scanned is not None and len(scanned):
            self.z += np.interp(self.x, scanned[:, 0], scanned[:, 1] - self.height(scanned[:, 0]))
        self.slope = np.arctan(-np.gradient(self.z, SPACING))

        # A straight line from the table's edge up to half of w, and along the surface from there.
        direct, along = np.hypot(self.x, self.z), _lengths(np.column_stack([self.x, self.z]))
        self.distance = np.where(
            direct < c.w / 2, direct, c.w / 2 + along - np.interp(c.w / 2, direct, along)
        )
        if self.x_at(c.HS) >= self.U[0]:
            raise RidgeliftError(f"HS ({c.HS:g} m) lies on the outrun that w, beta_L, r_L and r2 give")

    def _lay_inrun(self) -> None:
        c, (places, slopes, curvatures) = self.certificate, inrun_curve(self.certificate)
        to_go = c.t + _lengths(places[::-1])[::-1]
        if to_go[0] - c.t > c.e1:
            raise RidgeliftError(
                f"gamma, alpha and r1 need a transition of {to_go[0] - c.t:.1f} m, but e1 is only {c.e1:g} m"
            )
        self.E1 = places[0]
        self.to_go = np.arange(0, c.e1 + c.t + ABOVE_TOP_GATE + SPACING, SPACING)
        top = self.E1 + 1000 * np.array([-cos(slopes[0]), sin(slopes[0])])
        knots, line = (
            np.concatenate([[0], to_go[::-1], [to_go[0] + 1000]]),
            np.vstack([(0, 0), places[::-1], top]),
        )
        self.inrun = np.column_stack([np.interp(self.to_go, knots, each) for each in line.T])
        self.inrun_slope = np.interp(self.to_go, to_go[::-1], slopes[::-1])
        self.inrun_curvature = np.interp(self.to_go, to_go[::-1], curvatures[::-1], left=0, right=0)

    def on_inrun(self, to_go: ArrayLike, side: Any = 0, above: Any = 0) -> Floats:
        """Places, by the length to the edge, to the left of the middle, and vertically above."""
        x, z = (np.interp(to_go, self.to_go, each) for each in self.inrun.T)  # type: ignore[arg-type]
        return np.stack(np.broadcast_arrays(x, side, z + above), axis=-1)

    def inrun_height(self, x: Any) -> Any:
        return np.interp(-x, -self.inrun[:, 0], self.inrun[:, 1])

    def height(self, x: Any) -> Any:
        return np.interp(x, self.x, self.z)

    def x_at(self, distance: Any) -> Any:
        return np.interp(distance, self.distance, self.x)

    def half_width(self, x: Any) -> Any:
        c, (_, knoll, at_k, outrun) = self.certificate, self.certificate.widths
        return np.interp(x, (0, c.n, self.U[0]), (knoll, at_k, outrun)) / 2

    @property
    def fall_line(self) -> float:
        """Its X. A fall beyond it costs nothing."""
        return float(self.U[0] + min(15, self.certificate.a / 2))


def unusual(c: Certificate) -> list[str]:
    """Where a hill is outside the norm's usual ranges. Being inside them certifies nothing."""
    checks = (
        ("h/n", c.h / c.n, 0.5 if c.w < 100 else 0.55, 0.61),
        ("s/w", c.s / c.w, 0.012, 0.037),
        ("w/HS", c.w / c.HS, 0.83, 0.93),
        ("gamma", c.gamma, 26, 37),
        ("alpha", c.alpha, 8, 12),
        ("beta", c.beta, 30, 37),
    )
    return [
        f"{name} is {value:.3g}, usually {low} to {high}"
        for name, value, low, high in checks
        if not low <= value <= high
    ]
