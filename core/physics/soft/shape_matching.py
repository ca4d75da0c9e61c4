"""The rigid motion that is nearest to a deformation (Müller and others 2005)."""

import numpy as np

from ...runtime.arrays import Floats


def best_fit(rest: Floats, places: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """Rotations and shifts that take `rest` towards each of (..., nodes, 3) places."""
    shares = masses / masses.sum()
    middle, centres = shares @ rest, shares @ places
    left, _, right = np.linalg.svd(places.swapaxes(-1, -2) @ ((rest - middle) * shares[:, None]))
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    turns = left @ right
    return turns, centres - turns @ middle


def shape_matching(rest: Floats, places: Floats, masses: Floats, frequency: float, seconds: float) -> Floats:
    """The move towards the rest shape that a spring of this frequency makes in one step."""
    turn, shift = best_fit(rest, places, masses)
    stiffness = (2 * np.pi * frequency * seconds) ** 2
    return (rest @ turn.T + shift - places) * stiffness / (1 + stiffness)
