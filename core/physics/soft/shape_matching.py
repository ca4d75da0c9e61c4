"""Shape matching: the rigid motion that is nearest to a deformation (Müller and others 2005)."""

import numpy as np

from ...runtime.arrays import Floats


def fit_rigid_motion(rest: Floats, positions: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """Return the rotation matrices and translations that best take `rest` to (..., nodes, 3) positions.

    This is Kabsch's method, weighted by `masses`. The results are (..., 3, 3) and (..., 3).
    """
    weights = masses / masses.sum()
    rest_centre = weights @ rest
    centres = weights @ positions
    left, _, right = np.linalg.svd(positions.swapaxes(-1, -2) @ ((rest - rest_centre) * weights[:, None]))
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]  # no reflections
    rotations = left @ right
    return rotations, centres - rotations @ rest_centre


def shape_matching(rest: Floats, positions: Floats, masses: Floats, frequency: float, dt: float) -> Floats:
    """Return how far a spring of `frequency` Hz moves each node towards the fitted rest shape in `dt`."""
    rotation, translation = fit_rigid_motion(rest, positions, masses)
    stiffness = (2 * np.pi * frequency * dt) ** 2
    return (rest @ rotation.T + translation - positions) * stiffness / (1 + stiffness)
