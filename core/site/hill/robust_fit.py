"""Robust least squares on a ski hill's figures, the lengths and angles in its certificate."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from ...runtime.arrays import Floats
from .certificate import Certificate

SCAN_NOISE = 0.05  # metres, in a good scan
_UNDEFINED_ERROR = 50  # metres, where the figures give no curve
_ABOVE_MINIMUM = 1e-3  # A figure is kept this far above its least value, which may be 0.
_MAX_EVALUATIONS = 40


def fit_figures(
    errors: Callable[[Any], Floats], start: dict[str, Any], free: list[str], noise: float = SCAN_NOISE
) -> tuple[float, Any]:
    """Return the least soft L1 cost of `errors`, and a namespace of the figures that give it.

    Only the figures named in `free` change from `start`, each within the limits of a `Certificate`. `errors`
    takes such a namespace. Errors well beyond `noise` count as outliers.
    """
    declared = Certificate.declared()
    limits = np.array([(declared[name].minimum + _ABOVE_MINIMUM, declared[name].maximum) for name in free]).T
    initial = np.clip([start[name] for name in free], *limits)

    def figures(values: Floats) -> Any:
        """Return a namespace of all the figures, with these values for the free ones."""
        return SimpleNamespace(**start | dict(zip(free, values.tolist(), strict=True)))

    result = least_squares(
        lambda values: np.nan_to_num(errors(figures(values)), nan=_UNDEFINED_ERROR),
        initial,
        bounds=limits,
        x_scale=np.maximum(initial, 1),
        loss="soft_l1",
        f_scale=noise,
        max_nfev=_MAX_EVALUATIONS,
    )
    return result.cost, figures(result.x)
