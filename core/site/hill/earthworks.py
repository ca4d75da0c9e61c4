"""The ground round a hill: as nature left it, and cut and filled to meet the hill."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...runtime.arrays import Floats
from .profile import Profile
from .surface import landing_rows

GroundFunction = Callable[[Any, Any], Any]  # its height at X and Y
_CUT, _FILL = 0.9, 0.7  # the steepest banks, as gradients
_SHOULDER, _UNDER_INRUN = 2.0, 1.0  # metres


@dataclass(frozen=True)
class Heights:
    """Ground on a grid, by X and then Y. Beyond its edge it is the edge's."""

    corner: tuple[float, float]
    cell: float
    heights: Floats

    def __call__(self, x: Any, y: Any) -> Any:
        (i, u), (j, v) = (
            np.divmod(np.clip((each - first) / self.cell, 0, count - 1.001), 1)
            for each, first, count in zip((x, y), self.corner, self.heights.shape, strict=True)
        )
        i, j, z = i.astype(int), j.astype(int), self.heights
        return (1 - u) * ((1 - v) * z[i, j] + v * z[i, j + 1]) + u * (
            (1 - v) * z[i + 1, j] + v * z[i + 1, j + 1]
        )


def outside(profile: Profile, x: Any, y: Any) -> Any:
    """How far these places are from the landing slope, or 0 on it."""
    return np.hypot(x - np.clip(x, 0, profile.x[-1]), np.maximum(np.abs(y) - profile.half_width(x), 0))


def banked(natural: Any, level: Any, away: Any) -> Any:
    """Heights that meet a level, from this far away."""
    return np.clip(np.where(np.isnan(natural), level, natural), level - _FILL * away, level + _CUT * away)


def graded(profile: Profile, x: Any, y: Any, natural: Any, shapes_landing: bool = True) -> Any:
    """Heights that meet the landing slope's edge and clear the in-run, by banks of earth."""
    z = natural
    if shapes_landing:
        away, level = np.maximum(outside(profile, x, y) - _SHOULDER, 0), profile.height(x)
        z = banked(z, level, away)
    beside = np.maximum(np.abs(y) - profile.certificate.widths[0] / 2 - 2 * _SHOULDER, 0)
    away = np.hypot(beside, np.maximum(profile.inrun[-1, 0] - 4 * _SHOULDER - x, 0))
    clearance = min(_UNDER_INRUN, profile.certificate.s)
    return np.where(x < 0, np.minimum(z, profile.inrun_height(x) - clearance + _CUT * away), z)


def hillside(profile: Profile) -> GroundFunction:
    """A generated one, from which the knoll stands out, with a bowl round the outrun."""
    c, drop = profile.certificate, -profile.U[1]

    def natural(x: Any, y: Any) -> Any:
        aside = np.maximum(np.abs(y) - profile.half_width(x), 0)
        wander = np.tanh(aside / 120) * (35 * np.sin(y / 170 + 1) + 0.12 * aside)
        slope = sum(profile.height(x + wander + shift * np.tanh(aside / 30)) for shift in (-18, 0, 18)) / 3
        behind = 1.3 * c.e1 * 0.24 * np.tanh(np.maximum(-x - wander, 0) / (1.3 * c.e1))
        far = np.hypot(aside, x - np.clip(x, -c.e1, profile.x[-1]))
        rolling = sum(np.sin(x / k + k) * np.sin(y / (1.3 * k) + 2 * k) * k / 11 for k in (23, 61, 170, 410))
        return slope + behind + rolling * np.tanh(far / 250) + 0.5 * drop * (1 - np.exp(-((far / 1100) ** 2)))

    return natural


def hillside_grids(profile: Profile, ground: GroundFunction) -> list[Floats]:
    """Sheets that share the landing slope's edge: one on each side, one behind and one beyond."""
    steps = np.append(0, np.cumsum(2 * 1.085 ** np.arange(56)))
    rows = landing_rows(profile)
    behind, beyond = -steps[::-1], rows[-1] + steps

    def grid(x: Floats, inner: Floats, outer: Floats) -> Floats:
        y = profile.half_width(x)[:, None] * inner + outer
        return np.stack(np.broadcast_arrays(x[:, None], y, ground(x[:, None], y)), axis=-1)

    x, across, ones = np.r_[behind[:-1], rows, beyond[1:]], np.linspace(-1, 1, 9), np.ones(len(steps))
    return [
        grid(x, ones, steps),
        grid(x, -ones, -steps[::-1]),
        *(grid(each, across, 0 * across) for each in (behind, beyond)),
    ]
