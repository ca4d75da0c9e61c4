"""Robust least squares on some of a certificate's figures."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from ...runtime.arrays import Floats
from .certificate import Certificate

SCATTER = 0.05  # metres, of a good scan


def solve(
    errors: Callable[[Any], Floats], start: dict[str, Any], names: list[str], scatter: float = SCATTER
) -> tuple[float, Any]:
    """Return the least cost and the figures that give it, changing only these names.

    Errors well beyond `scatter` count as outliers.
    """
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
        f_scale=scatter,
        max_nfev=40,
    )
    return found.cost, figures(found.x)
