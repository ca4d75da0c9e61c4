"""Finding a site on the globe, and the sun in its sky, by NOAA's solar equations as astral has them."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import astral.sun
import numpy as np
import pyproj

from ...formats.crs import horizontal_axis_unit, parse_crs
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from . import clock
from .results import Place, SunPosition, SurveyPosition
from .settings import DaySettings, TimeSettings

_COMPASS_STEP = 100.0  # metres walked north and east, to see where those lie on the map
_DEGREES_PER_HOUR = 15
_HOURS, _STEPS_PER_HOUR = 24, 16  # The steps are exact in Blender's single precision.
_WGS84 = "EPSG:4326"


def locate_site(survey: SurveyPosition, settings: DaySettings) -> Place:
    """Return a site's place by its map projection, or the typed place if it has none on Earth.

    True north differs from the map's by the grid convergence, which reaches 3° in UTM and more elsewhere.
    """
    typed = Place(settings.latitude, settings.longitude)
    crs = parse_crs(survey.crs)
    if not (crs and crs.is_projected):
        return typed
    try:
        to_globe = pyproj.Transformer.from_crs(crs.to_2d(), _WGS84, always_xy=True)
    except pyproj.exceptions.ProjError:  # The map is of another planet.
        return typed
    unit = horizontal_axis_unit(crs)
    centre = (survey.to_survey @ np.append(survey.centre, 1))[:2]
    longitude, latitude = to_globe.transform(*centre / unit)
    # The steps are north, east, and nowhere, which cancels any error in the round trip.
    longitudes, latitudes, _ = pyproj.Geod(ellps="WGS84").fwd(
        [longitude] * 3, [latitude] * 3, [0, 90, 0], [_COMPASS_STEP, _COMPASS_STEP, 0]
    )
    on_map = np.array(to_globe.transform(longitudes, latitudes, direction="INVERSE"))
    if not np.isfinite(on_map).all():
        raise RidgeliftError(f"the terrain lies outside its coordinate system, {crs.name}")
    north, east = (np.linalg.pinv(survey.to_survey[:3, :3])[:2, :2] @ (on_map[:, :2] - on_map[:, 2:])).T
    if not north.any():
        raise RidgeliftError("the terrain is scaled to nothing, or stands on its edge")
    north /= np.linalg.norm(north)
    right = np.array([north[1], -north[0]])
    east = right if right @ east >= 0 else -right  # On a mirrored terrain, east is to the left.
    return Place(latitude, longitude, tuple(east.tolist()), tuple(north.tolist()), is_surveyed=True)


def sun_position(survey: SurveyPosition, settings: TimeSettings) -> SunPosition:
    """Return where the sun stands over a site, at the settings' date and time."""
    place = locate_site(survey, settings)
    day = clock.day_at(place, settings.date)
    moment, zone = clock.moment_at(place, day, settings.time, settings.time_zone)
    return SunPosition(place, moment, zone, *_azimuth_and_elevation(place, moment))


def time_at_elevation(
    survey: SurveyPosition, settings: TimeSettings, elevation: float, is_morning: bool
) -> float:
    """Return the hours on the clock when the rising or the setting sun is nearest to this elevation."""
    noon = sun_position(survey, replace(settings, time=_HOURS / 2))
    hours = np.arange(_HOURS * _STEPS_PER_HOUR + 1) / _STEPS_PER_HOUR
    moments = (noon.moment + timedelta(hours=hour - _HOURS / 2) for hour in hours)
    elevations = np.array([_azimuth_and_elevation(noon.place, moment)[1] for moment in moments])
    is_wanted_half = (np.gradient(elevations) > 0) == is_morning
    return float(hours[np.where(is_wanted_half, np.abs(elevations - elevation), np.inf).argmin()])


def sun_path(place: Place, day: date, steps: int) -> Floats:
    """Return the (n, 3) directions to the sun while it is up, at the middles of equal steps through a day.

    The day runs from one mean solar midnight to the next, so it needs no time zone.
    """
    midnight = datetime(day.year, day.month, day.day, tzinfo=UTC)
    midnight -= timedelta(hours=place.longitude / _DEGREES_PER_HOUR)
    moments = (midnight + timedelta(days=(step + 0.5) / steps) for step in range(steps))
    directions = np.array([place.direction(*_azimuth_and_elevation(place, moment)) for moment in moments])
    return directions[directions[:, 2] > 0]


def _azimuth_and_elevation(place: Place, moment: datetime) -> tuple[float, float]:
    """Return the sun's degrees clockwise from true north, and above the horizon, with refraction."""
    observer = astral.Observer(place.latitude, place.longitude)
    # astral wraps the hour angle only once, which is too little for some zones, so it is given UTC.
    zenith, azimuth = astral.sun.zenith_and_azimuth(observer, moment.astimezone(UTC))
    return azimuth, 90 - zenith
