"""The sky's colours by the sun's elevation, and its pictures of clouds and far land."""

from dataclasses import replace

import numpy as np
import pytest

from ridgelift.core.site.sky import backdrop, clouds, noise
from ridgelift.core.site.sky.daylight import daylight_at
from ridgelift.core.site.sun.position import sun_position, time_at_elevation
from ridgelift.core.site.sun.results import SurveyPosition
from ridgelift.core.site.sun.settings import TimeSettings

HEIGHTS = np.linspace(-1, 1, 41)
UNSURVEYED = SurveyPosition(np.eye(4), np.zeros(3), None)


def test_the_light_fades_without_a_jump_from_noon_to_night():
    lights = [daylight_at(elevation) for elevation in np.arange(90, -90, -0.25)]
    skies = np.array([light.base(HEIGHTS) + light.glow(HEIGHTS) for light in lights])
    assert skies.min() > 0
    assert np.abs(np.diff(np.log(skies), axis=0)).max() < 0.2
    assert skies[0].mean() > 20 * skies[-1].mean()
    assert (lights[0].lamps, lights[0].darkness, lights[-1].lamps, lights[-1].darkness) == (0, 0, 1, 1)


def test_a_low_sun_is_redder_and_an_overcast_sky_is_grey():
    high, low, overcast = daylight_at(40), daylight_at(2), daylight_at(40, is_overcast=True)
    assert low.sunlight[0] / low.sunlight[2] > 3 * high.sunlight[0] / high.sunlight[2]
    zenith, _, horizon = high.base_colors
    assert zenith[2] > 4 * zenith[0]
    assert (horizon > zenith).all()
    assert np.ptp(overcast.base_colors[0]) < 0.25 * overcast.base_colors[0].mean()
    assert overcast.sunlight.max() < 0.2 * high.sunlight.max()
    assert daylight_at(40, exposure=1).sunlight == pytest.approx(2 * high.sunlight)


def test_more_cloud_covers_more_sky_and_is_lit_on_the_side_of_the_sun():
    few, broken = (clouds.cumulus_panorama(cover, 10, (32, 128)) for cover in ("FEW", "BROKEN"))
    assert 0.005 < few[..., 1].mean() < broken[..., 1].mean() / 3
    assert (broken[..., [0, 2]] <= broken[..., 1:2] + 1e-6).all()
    towards, away = broken[:, 48:80].sum(axis=(0, 1)), np.roll(broken, 64, axis=1)[:, 48:80].sum(axis=(0, 1))
    assert away[0] / away[1] > 1.2 * towards[0] / towards[1]


def test_mountains_stand_higher_than_hills_and_over_a_sea_of_cloud():
    elevations = np.degrees(np.arcsin(backdrop.row_heights(256)))
    mountains, hills = (
        backdrop.land_panorama(kind, 30, (256, 64))[..., 1] for kind in ("WINTER_MOUNTAINS", "SUMMER_HILLS")
    )
    assert (
        0
        < elevations[hills.max(axis=1) > 0.05].max()
        < 2
        < elevations[mountains.max(axis=1) > 0.05].max()
        < 8
    )
    assert mountains[elevations < -20].min() > 0.4
    assert not hills[elevations < -20].any()


def test_billows_repeat_without_a_seam():
    tile = noise.billows(np.random.default_rng(0), 64, 2, (4, 8))
    for turned in (tile, tile.T):
        assert np.abs(turned[0] - turned[-1]).max() <= np.abs(np.diff(turned, axis=0)).max()


@pytest.mark.parametrize(("is_morning", "hours"), [(True, (6, 9)), (False, (16, 19))])
def test_the_time_is_found_at_which_the_sun_stands_so_high(is_morning, hours):
    settings = TimeSettings(date="2027-03-01", time_zone="UTC+1")
    time = time_at_elevation(UNSURVEYED, settings, 7, is_morning)
    assert hours[0] < time < hours[1]
    assert sun_position(UNSURVEYED, replace(settings, time=time)).elevation == pytest.approx(7, abs=0.4)


def test_under_the_midnight_sun_the_darkest_time_is_taken():
    settings = TimeSettings(date="2027-06-21", latitude=80, longitude=0, time_zone="UTC")
    assert abs(time_at_elevation(UNSURVEYED, settings, -20, is_morning=False) - 12) > 11.8
