"""The classes that `live.load` makes available. Importing them imports numba."""

from .air_overlay import AirOverlay
from .loop import Live

__all__ = ["AirOverlay", "Live"]
