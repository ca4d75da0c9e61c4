"""What the sun's jobs take and return. Blender's process uses these, so this imports nothing heavy.

A site's frame is in metres with Z up, and turns with its terrain. Azimuths are degrees clockwise from true
north, and elevations are degrees above the horizon.
"""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np

from ...runtime.arrays import Floats


@dataclass(frozen=True)
class SurveyPosition:
    """Where a site lies on a map."""

    to_survey: Floats  # 4 by 4, from the site's frame to survey metres
    centre: Floats  # (3,), the middle of its terrain in the site's frame
    crs: str | None  # as WKT


@dataclass(frozen=True)
class Place:
    """Where a site lies on the globe, and how it is turned."""

    latitude: float
    longitude: float
    east: tuple[float, float] = (1.0, 0.0)  # unit vectors in the site's frame
    north: tuple[float, float] = (0.0, 1.0)
    is_surveyed: bool = False  # Otherwise the user has typed it.

    def direction(self, azimuth: float, elevation: float) -> Floats:
        """Return the unit vector in the site's frame that points to this part of the sky."""
        azimuth, elevation = np.radians([azimuth, elevation])
        level = np.sin(azimuth) * np.array(self.east) + np.cos(azimuth) * np.array(self.north)
        return np.append(np.cos(elevation) * level, np.sin(elevation))

    def __str__(self) -> str:
        north_or_south = "S" if self.latitude < 0 else "N"
        east_or_west = "W" if self.longitude < 0 else "E"
        return f"{abs(self.latitude):.2f}° {north_or_south}, {abs(self.longitude):.2f}° {east_or_west}"


@dataclass(frozen=True)
class SunPosition:
    """Where the sun is seen from a place at a moment, with the air's refraction."""

    place: Place
    moment: datetime  # on the local clock, with a fixed offset from UTC
    zone: str  # the time zone's name, or its offset
    azimuth: float
    elevation: float

    @property
    def direction(self) -> Floats:
        """The unit vector towards the sun, in the site's frame."""
        return self.place.direction(self.azimuth, self.elevation)

    @property
    def summary(self) -> str:
        """A line each for the place, the moment, the time zone and the sun's angles."""
        height = f"{self.elevation:.1f}° high" if self.elevation >= 0 else "below the horizon"
        moment = f"{self.moment:%Y-%m-%d %H:%M}"
        return f"{self.place}\n{moment}\n{self.zone}\nAzimuth {self.azimuth:.1f}°, {height}"


@dataclass(frozen=True)
class SunHours:
    """The hours of direct sun on one day, on a grid whose outer nodes lie on the edge of a box."""

    hours: Floats  # (rows, columns), with the row of least Y first
    low: Floats  # the box's least X and Y, in the site's frame
    high: Floats  # and its greatest
    day: date
    daylight: float  # the hours from sunrise to sunset, under a level horizon
