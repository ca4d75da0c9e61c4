"""Turbulence in air or water, as a sum of random Fourier modes (Kraichnan 1970)."""

from math import cos

import numpy as np

from ..geometry.vectors import Vector, add_scaled, dot, load_vector
from ..runtime.arrays import Floats
from ..runtime.kernels import inline

_SEED = 7
_WAVE_COUNT = 9
_AMPLITUDE = 3  # the first column of a wave's amplitude vector, after its wave vector
_PHASE = 6  # the column of its phase
_FREQUENCIES = 0.5, 3  # the lowest and highest, in cycles per eddy size


def _eddy_waves() -> Floats:
    """Return random Fourier modes, as rows of a wave vector, an amplitude vector and a phase.

    Each amplitude is perpendicular to its wave vector, so their sum has no divergence.
    """
    random = np.random.default_rng(_SEED)
    directions = random.normal(size=(_WAVE_COUNT, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    amplitudes = np.cross(directions, random.normal(size=directions.shape))
    wavenumbers = 2 * np.pi * np.geomspace(*_FREQUENCIES, _WAVE_COUNT)[:, None]
    speeds = wavenumbers ** (-1 / 3)  # Kolmogorov's law
    amplitudes *= (
        np.sqrt(2) * speeds / np.linalg.norm(speeds) / np.linalg.norm(amplitudes, axis=1, keepdims=True)
    )
    phases = random.uniform(0, 2 * np.pi, (_WAVE_COUNT, 1))
    return np.hstack([directions * wavenumbers, amplitudes, phases])


EDDY_WAVES = _eddy_waves()


@inline
def add_eddies(flow: Vector, offset: Vector, size: float, speed: float, travel: float) -> Vector:
    """Return `flow` plus the velocity at `offset` of eddies of this size and root mean square speed.

    The pattern changes as `travel` grows, which is a distance: their speed times the time.
    """
    for wave in EDDY_WAVES:
        # A wave's random phase also sets how fast it travels.
        along = dot(load_vector(wave), offset) + wave[_PHASE] * travel / 3
        flow = add_scaled(flow, load_vector(wave[_AMPLITUDE:]), speed * cos(along / size + wave[_PHASE]))
    return flow
