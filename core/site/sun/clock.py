"""Reading a typed date, time and time zone as a moment."""

import re
import zoneinfo
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.util import find_spec
from math import acos, cos, radians, sin
from pathlib import Path

from ...runtime.errors import RidgeliftError
from .results import Place

_NORTHERN_SEASON, _SOUTHERN_SEASON = date(2027, 3, 1), date(2027, 9, 1)  # days in the ski season
_FIRST_YEAR, _LAST_YEAR = 1800, 2200  # NOAA's equations lose accuracy far from the present.
_OFFSET = re.compile(r"(?:UTC|GMT)? *([+-]?) *(\d{1,2}(?:\.\d+)?)(?::?([0-5]\d))?", re.IGNORECASE)
_MAX_OFFSET_HOURS = 14
_DEGREES_PER_HOUR = 15
_MAX_CITY_ANGLE = radians(15)  # of arc. A place that is further from every city takes its longitude's zone.
# A row of the tz database's zone.tab: a country, degrees and minutes of latitude and longitude, and a name.
_CITY = re.compile(r"^\w\w\t([+-])(\d\d)(\d\d)\d*([+-])(\d{3})(\d\d)\d*\t(\S+)", re.MULTILINE)


def day_at(place: Place, text: str) -> date:
    """Return the day that is typed as YYYY-MM-DD. An empty text gives a day in the place's ski season."""
    if not text.strip():
        return _SOUTHERN_SEASON if place.latitude < 0 else _NORTHERN_SEASON
    try:
        day = datetime.strptime(text.strip(), "%Y-%m-%d").date()
    except ValueError:
        raise RidgeliftError(f"Date must be a real day as YYYY-MM-DD, not {text!r}") from None
    if not _FIRST_YEAR <= day.year <= _LAST_YEAR:
        raise RidgeliftError(f"Date must be in the years {_FIRST_YEAR} to {_LAST_YEAR}, not {day.year}")
    return day


def moment_at(place: Place, day: date, hours: float, zone_text: str) -> tuple[datetime, str]:
    """Return the moment when the clocks show these hours, with a fixed offset, and the time zone's label."""
    zone = _parse_zone(zone_text.strip()) if zone_text.strip() else _guess_zone(place)
    on_clock = datetime(day.year, day.month, day.day) + timedelta(seconds=round(hours * 3600))
    offset = timezone(zone.utcoffset(on_clock) or timedelta())
    label = str(offset) if str(zone) == str(offset) else f"{zone}, {offset}"
    return on_clock.replace(tzinfo=offset), label


def _parse_zone(text: str) -> tzinfo:
    """Return the time zone with this name in the tz database, or with this offset from UTC."""
    if match := _OFFSET.fullmatch(text):
        sign, hours, minutes = match.groups()
        offset = timedelta(hours=float(hours), minutes=int(minutes or 0))
        if offset <= timedelta(hours=_MAX_OFFSET_HOURS):
            return timezone(-offset if sign == "-" else offset)
    elif text.upper() in ("UTC", "GMT", "Z"):
        return timezone(timedelta())
    elif name := _zone_names().get(text.lower().replace(" ", "_")):
        return zoneinfo.ZoneInfo(name)
    raise RidgeliftError(
        f"Time Zone must be a name such as Europe/Andorra, or an offset such as UTC-5, not {text!r}"
    )


@cache
def _zone_names() -> dict[str, str]:
    """Return the name of each zone in the tz database, by that name in lower case."""
    return {name.lower(): name for name in zoneinfo.available_timezones()}


def _guess_zone(place: Place) -> tzinfo:
    """Return the zone of the nearest city in the tz database, or else the nautical zone of the longitude."""
    latitude, longitude = radians(place.latitude), radians(place.longitude)

    def angle_to(city: tuple[float, float]) -> float:
        cosine = sin(latitude) * sin(city[0]) + cos(latitude) * cos(city[0]) * cos(longitude - city[1])
        return acos(max(min(cosine, 1), -1))

    angle, name = min(((angle_to(city), name) for name, city in _cities().items()), default=(0, ""))
    if name and angle < _MAX_CITY_ANGLE:
        return zoneinfo.ZoneInfo(name)
    return timezone(timedelta(hours=round(place.longitude / _DEGREES_PER_HOUR)))


@cache
def _cities() -> dict[str, tuple[float, float]]:
    """Return the latitude and longitude of each zone's city in radians, or nothing if there is no table."""
    package = find_spec("tzdata")  # Windows has no database of its own.
    folders = [Path(folder) for folder in zoneinfo.TZPATH]
    if package and package.origin:
        folders.append(Path(package.origin).with_name("zoneinfo"))
    tables = [folder / "zone.tab" for folder in folders if (folder / "zone.tab").is_file()]
    rows = _CITY.findall(tables[0].read_text("utf-8")) if tables else []
    return {row[6]: (_angle(*row[:3]), _angle(*row[3:6])) for row in rows if row[6].lower() in _zone_names()}


def _angle(sign: str, degrees: str, minutes: str) -> float:
    """Return the radians of an angle that is written as a sign, degrees and minutes."""
    return radians(int(degrees) + int(minutes) / 60) * (-1 if sign == "-" else 1)
