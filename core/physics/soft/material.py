"""What a body is made of, in SI units, and the step that this calls for."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

from .body import SoftBody

FASTEST = 16_000  # steps a second
_JELLY_SAG = 18  # its stiffness, over the pressure of its own size in its own matter
_COURANT = 0.3  # cells that a wave crosses in a step
_FALL = 0.03  # the longest step, over the time to fall about a cell
_STANDARD_GRAVITY = 9.81


@dataclass(frozen=True)
class Matter:
    density: float
    young: float
    poisson: float
    viscosity: float  # seconds
    settling: float  # a second
    step: float  # the longest that keeps it accurate
    is_capped: bool

    @classmethod
    def of(cls, jelly: SoftBody, volume: float, largest: float) -> Self:
        """`largest` is the length of the largest body, which would crush one that was far softer."""
        settings, lattice = jelly.settings, jelly.lattice
        density = jelly.bulk.mass / volume or jelly.bulk.density
        size, cell = lattice.length, float(lattice.sizes.min())
        asked = 1000 * settings.stiffness or _JELLY_SAG * density * _STANDARD_GRAVITY * min(
            max(size, largest), 8 * size
        )
        sound = min(sqrt(asked / density), _COURANT * cell * FASTEST / 2)
        slowest, crossing = sound / size, _COURANT * cell / sound  # radians a second, and seconds
        # Viscosity shortens the step. Past a point, damping towards the rigid motion does the rest.
        viscosity = min(2 * settings.damping / slowest, 1.5 * crossing)
        step = min(
            sqrt(crossing**2 + viscosity**2 / 4) - viscosity / 2, _FALL * sqrt(cell / _STANDARD_GRAVITY)
        )
        settling = 4 * settings.damping * slowest - viscosity * slowest**2
        young = density * sound**2
        return cls(density, young, settings.poisson, viscosity, settling, step, young < 0.99 * asked)

    @property
    def shear(self) -> float:
        return self.young / (2 + 2 * self.poisson)

    @property
    def bulk(self) -> float:
        """Lamé's first parameter, as Smith and others (2018) shift it to match Hooke's law."""
        return self.shear / (1 - 2 * self.poisson)
