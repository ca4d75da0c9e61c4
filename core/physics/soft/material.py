"""A body's elastic constants and damping in SI units, and the longest substep that resolves them.

The body is simulated as a cage of cells, which are cut from its lattice. Smaller cells and stiffer materials
need shorter substeps.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Self

from ..rigid.state import STANDARD_GRAVITY
from .body import SoftBody

MAX_SUBSTEP_RATE = 16_000  # Hz
# The automatic Young's modulus, over the pressure under a column of the material as tall as the body.
_AUTO_STIFFNESS = 18
_MAX_LOAD_SIZE = 8  # A body is made stiff enough to carry one up to this many times its length.
_COURANT_NUMBER = 0.3  # cells that an elastic wave crosses in a substep
_MAX_DT_PER_FALL_TIME = 0.03  # The fall time is sqrt(cell size / gravity).
_MAX_VISCOSITY = 1.5  # undamped substeps
_CAPPED_BELOW = 0.99  # of the stiffness that was asked for


@dataclass(frozen=True)
class Material:
    """An isotropic, viscoelastic material."""

    density: float  # kg/m³
    youngs_modulus: float  # Pa
    poisson_ratio: float
    viscosity: float  # s, the Kelvin-Voigt retardation time
    damping_rate: float  # 1/s, at which velocities decay towards the rigid motion
    max_dt: float  # s, the longest substep that keeps it accurate
    is_capped: bool  # It is softer than was asked for, to stay within MAX_SUBSTEP_RATE.

    @classmethod
    def of(cls, body: SoftBody, volume: float, largest_length: float) -> Self:
        """Return the material that a body's settings give, for its volume in m³.

        `largest_length` is that of the largest body in the simulation, which would crush a far softer one.
        """
        settings = body.settings
        density = body.bulk.mass / volume or body.bulk.density  # A mass of 0 means that none is set.
        size = body.lattice.length
        shortest_edge = float(body.lattice.cell_edges.min())
        load_size = min(max(size, largest_length), _MAX_LOAD_SIZE * size)
        automatic = _AUTO_STIFFNESS * density * STANDARD_GRAVITY * load_size
        requested = 1000 * settings.stiffness or automatic  # Pa; the setting is in kPa
        # A material that would need substeps faster than MAX_SUBSTEP_RATE is softened.
        wave_speed = min(sqrt(requested / density), _COURANT_NUMBER * shortest_edge * MAX_SUBSTEP_RATE / 2)
        lowest_frequency = wave_speed / size  # rad/s
        undamped_dt = _COURANT_NUMBER * shortest_edge / wave_speed
        # Viscosity shortens the substep. Past a point, damping towards the rigid motion does the rest.
        viscosity = min(2 * settings.damping / lowest_frequency, _MAX_VISCOSITY * undamped_dt)
        max_dt = min(
            sqrt(undamped_dt**2 + viscosity**2 / 4) - viscosity / 2,
            _MAX_DT_PER_FALL_TIME * sqrt(shortest_edge / STANDARD_GRAVITY),
        )
        damping_rate = 4 * settings.damping * lowest_frequency - viscosity * lowest_frequency**2
        youngs_modulus = density * wave_speed**2
        is_capped = youngs_modulus < _CAPPED_BELOW * requested
        return cls(density, youngs_modulus, settings.poisson, viscosity, damping_rate, max_dt, is_capped)

    @property
    def shear_modulus(self) -> float:
        """Lamé's second parameter, in Pa."""
        return self.youngs_modulus / (2 + 2 * self.poisson_ratio)

    @property
    def lame_lambda(self) -> float:
        """Lamé's first parameter in Pa, as Smith and others (2018) shift it to match Hooke's law."""
        return self.shear_modulus / (1 - 2 * self.poisson_ratio)
