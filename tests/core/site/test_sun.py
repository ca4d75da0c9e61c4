"""The sun's position against published values, and hours of sun against analytic shapes."""

from datetime import date

import numpy as np
import pyproj
import pytest

from ridgelift.core.geometry.height_field import HeightField
from ridgelift.core.geometry.mesh import Mesh
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.sun import legends
from ridgelift.core.site.sun.position import locate_site, sun_path, sun_position
from ridgelift.core.site.sun.results import Place, SurveyPosition
from ridgelift.core.site.sun.settings import DaySettings, TimeSettings
from ridgelift.core.site.sun.shadows import count_lit, hours_of_sun

NOWHERE = SurveyPosition(np.eye(4), np.zeros(3), None)
GOLDEN = {"latitude": 39.742476, "longitude": -105.1786, "date": "2003-10-17"}
EQUINOX = "2027-03-20"


def typed(**settings):
    return sun_position(NOWHERE, TimeSettings(**settings))


def surveyed(crs, longitude, latitude, axes=((1, 0), (0, 1))):
    system = pyproj.CRS(crs)
    matrix = np.eye(4)
    matrix[:2, :2] = axes
    matrix[:2, 3] = pyproj.Transformer.from_crs(4326, system, always_xy=True).transform(longitude, latitude)
    matrix[:2, 3] *= system.axis_info[0].unit_conversion_factor
    return SurveyPosition(matrix, np.zeros(3), system.to_wkt())


def bearing(vector):
    return np.degrees(np.arctan2(vector[0], vector[1]))


@pytest.mark.parametrize(
    ("hour", "zone"),
    [(12, "-7"), (12, "UTC-07:00"), (19, "utc"), (13, "America/Denver"), (13, ""), (23, "+0400")],
)
def test_the_worked_example_of_nrel_in_any_time_zone(hour, zone):
    """Reda and Andreas, Solar Position Algorithm, NREL/TP-560-34302. Denver was on summer time."""
    sun = typed(**GOLDEN, time=hour + 30.5 / 60, time_zone=zone)
    assert (sun.azimuth, 90 - sun.elevation) == pytest.approx((194.34024, 50.11162), abs=0.02)


def test_south_of_the_equator_the_noon_sun_is_north_and_the_season_is_september():
    place = {"latitude": -45.0, "longitude": 165.0, "time": 12.03, "time_zone": "+11"}
    sun = typed(**place, date="2027-06-21")
    assert bearing(sun.direction) == pytest.approx(0, abs=0.2)
    assert sun.elevation == pytest.approx(90 - 45 - 23.44, abs=0.1)
    assert typed(**place).moment.month == 9


def test_one_moment_is_one_sun_across_the_date_line():
    place = {"latitude": -14.0, "longitude": -172.0}
    local = typed(**place, date="2027-01-02", time=0.5, time_zone="+14")
    utc = typed(**place, date="2027-01-01", time=10.5, time_zone="UTC")
    np.testing.assert_allclose(local.direction, utc.direction, atol=1e-9)
    assert local.elevation < 0
    assert "below the horizon" in local.summary


@pytest.mark.parametrize(
    ("latitude", "longitude", "offset"),
    [(44.17, -71.7, -5), (42.55, 1.7, 1), (-45, 168.8, 13), (-55, -125, -8)],
)
def test_an_empty_time_zone_is_the_nearest_citys_or_the_longitudes(latitude, longitude, offset):
    sun = typed(latitude=latitude, longitude=longitude, date="2027-01-15")
    assert sun.moment.utcoffset().total_seconds() == 3600 * offset


@pytest.mark.parametrize(
    "settings",
    [{"date": "2027-02-30"}, {"date": "1/3/27"}, {"date": "0001-01-01"}]
    + [{"time_zone": zone} for zone in ("Europe", "Mars/Olympus", "+15", "../UTC")],
)
def test_a_bad_date_or_zone_is_named(settings):
    with pytest.raises(RidgeliftError, match="Date must" if "date" in settings else "Time Zone must"):
        typed(**settings)


@pytest.mark.parametrize(
    ("crs", "meridian", "longitude", "latitude"),
    [(32619, -69, -71.7, 44.17), (32759, 171, 168.8, -45), (3437, -71.6667, -71.0, 44.17)],
)
def test_true_north_differs_from_grid_north_by_the_convergence(crs, meridian, longitude, latitude):
    """These are transverse Mercator maps, the last in feet."""
    place = locate_site(surveyed(crs, longitude, latitude), DaySettings())
    convergence = np.arctan(np.tan(np.radians(longitude - meridian)) * np.sin(np.radians(latitude)))
    assert (place.longitude, place.latitude) == pytest.approx((longitude, latitude), abs=1e-4)
    assert bearing(place.north) == pytest.approx(-np.degrees(convergence), abs=0.01)


def test_north_and_east_follow_a_turned_or_mirrored_survey():
    turned = locate_site(surveyed(32632, 9, 46, axes=((0, -2), (2, 0))), DaySettings())
    mirrored = locate_site(surveyed(32632, 9, 46, axes=((-1, 0), (0, 1))), DaySettings())
    np.testing.assert_allclose([turned.north, turned.east], [(1, 0), (0, -1)], atol=1e-4)
    np.testing.assert_allclose([mirrored.north, mirrored.east], [(0, 1), (-1, 0)], atol=1e-4)


def field_of(height, nodes=201):
    y, x = np.mgrid[-500 : 500 : nodes * 1j, -500 : 500 : nodes * 1j]
    return HeightField(height(x, y).astype(np.float32), np.full(2, -500.0), np.full(2, 500.0)), x, y


@pytest.mark.parametrize("azimuth", [0, 20, 45, 100, 170, 200, 260, 270, 340])
def test_a_tower_casts_its_shadow_the_right_way_and_length(azimuth):
    field, x, y = field_of(lambda x, y: 100.0 * (np.hypot(x, y) <= 50))
    direction = Place(0, 0).direction(azimuth, np.degrees(np.arctan(100 / 300)))
    is_lit = count_lit(field, direction[None]) > 0
    away = -direction[:2] / np.linalg.norm(direction[:2])
    along = np.clip(x * away[0] + y * away[1], 0, 300)
    from_axis = np.hypot(x - along * away[0], y - along * away[1])
    assert not is_lit[(from_axis < 42) & (np.hypot(x, y) > 58)].any()
    assert is_lit[(from_axis > 58) | (np.hypot(x, y) < 40)].all()


def hours_on_plane(northward_rise, **settings):
    corners = np.array([(x, y, northward_rise * y) for x in (0, 1000.0) for y in (0, 30.0)])
    return hours_of_sun(Mesh(corners, [(0, 2, 3), (0, 3, 1)]), NOWHERE, DaySettings(**settings))


@pytest.mark.parametrize(
    ("latitude", "slope", "day", "declination"),
    [(45, 0, "2027-12-21", -23.44), (45, -15, "2027-12-21", -23.44), (-40, -30, "2027-12-21", -23.44)],
)
def test_a_slope_gets_the_day_of_its_equivalent_latitude(latitude, slope, day, declination):
    result = hours_on_plane(np.tan(np.radians(slope)), latitude=latitude, date=day)
    horizon = 0 if slope else -0.57  # Refraction lifts the sun by this much at a level horizon.
    horizon, latitude, declination = np.radians([horizon, latitude - slope, declination])
    sunset = np.arccos(
        (np.sin(horizon) - np.sin(latitude) * np.sin(declination)) / (np.cos(latitude) * np.cos(declination))
    )
    np.testing.assert_allclose(result.hours, 24 * sunset / np.pi, atol=0.15)


def test_polar_night_midnight_sun_and_a_north_face_in_winter():
    assert not hours_on_plane(0, latitude=78, date="2027-12-21").hours.any()
    assert (hours_on_plane(0, latitude=78, date="2027-06-21").hours == 24).all()
    assert not hours_on_plane(-0.6, latitude=45, date="2027-12-21").hours.any()
    assert [band.label for band in legends.hours_legend("", 0).bands] == ["0 to 1 h"]


def test_a_valley_on_the_equator_sees_the_sun_between_its_walls():
    field, x, _ = field_of(lambda x, y: np.tan(np.radians(30)) * np.maximum(np.abs(x) - 5, 0))
    hours = count_lit(field, sun_path(Place(0, 0), date.fromisoformat(EQUINOX), 288)) / 12
    np.testing.assert_allclose(hours[5:-5][x[5:-5] == 0], (180 - 2 * 30) / 15, atol=0.12)


def test_the_space_round_a_terrain_casts_no_shadow():
    field, x, _ = field_of(lambda x, y: 500.0 * (x > 0))
    field = HeightField(field.heights, field.low, field.high, is_known=x <= 0)
    assert count_lit(field, Place(0, 0).direction(90, 10)[None])[x < -5].all()


def test_contours_have_round_intervals_and_bands_that_cover_the_heights():
    assert [legends.contour_interval(relief) for relief in (0, 40, 700, 2400)] == [0.1, 1, 20, 50]
    labels = [band.label for band in legends.height_legend(-30, 1010, 20).bands]
    assert (labels[0], labels[-1]) == ("-100 to 0 m", "1,000 to 1,100 m")
