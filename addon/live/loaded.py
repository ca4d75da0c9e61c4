"""What `load` gives."""

from .air_overlay import AirOverlay
from .loop import Live

__all__ = ["AirOverlay", "Live"]
