"""Fitting a hill to scans that are dented, overgrown, cut short or started from the wrong place."""

from functools import cache

import numpy as np
import pytest

from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.hill.fitting import fit_hill
from ridgelift.core.site.hill.frames import out_of_frame
from ridgelift.core.site.hill.landing_fit import fit_landing
from ridgelift.core.site.hill.presets import PRESETS, designed
from ridgelift.core.site.hill.profile import Profile
from ridgelift.core.site.hill.synthetic_scan import scan_of

SOCHI, OTHER_SIZE = PRESETS["sochi_hs106"][1], designed(190)


@cache
def scanned(certificate):
    return scan_of(Profile(certificate), 0)


def dents_at(x, length, seed):
    """Return five dents and bumps of 0.3 m."""
    random = np.random.default_rng(seed)
    centres, widths = random.uniform(15, length, 5), random.uniform(3, 12, 5)
    return (x > 3) * (np.exp(-(((x[:, None] - centres) / widths) ** 2)) @ random.choice([-0.3, 0.3], 5))


@pytest.mark.parametrize("name", PRESETS)
def test_dents_do_not_change_a_presets_size(name):
    profile = Profile(truth := PRESETS[name][1])
    x = np.arange(2, profile.x[-1], 0.5)
    for seed in range(2):
        line = np.column_stack([x, profile.height(x) + dents_at(x, profile.U[0], seed)])
        assert abs(fit_landing(line, OTHER_SIZE, truth.transition).HS / truth.HS - 1) < 0.05


@pytest.mark.parametrize(("seed", "rough"), [(0, OTHER_SIZE), (1, SOCHI), (2, OTHER_SIZE)])
def test_a_dented_scan_keeps_its_size(seed, rough):
    points = scanned(SOCHI).copy()
    points[:, 2] += dents_at(points[:, 0], 160, seed)
    assert abs(fit_hill(points, rough).certificate.HS - 106) <= (0 if rough is SOCHI else 3)


def test_a_hill_of_a_near_size_does_not_lend_its_own():
    assert fit_hill(scanned(PRESETS["oslo_hs134"][1]), designed(140)).certificate.HS == 134


def test_an_overgrown_slope_is_seen_through():
    random, points = np.random.default_rng(1), scanned(SOCHI).copy()
    for centre in random.uniform((10, -8), (160, 8), (25, 2)):
        is_leaf = (np.hypot(*(points[:, :2] - centre).T) < 4) & (random.random(len(points)) < 0.7)
        points[is_leaf, 2] += random.uniform(0.2, 5, is_leaf.sum())
    fit = fit_hill(out_of_frame(points, (3, -2, 9), 0.2), OTHER_SIZE)
    assert abs(fit.certificate.HS - 106) <= 2
    assert (fit.heading, fit.rms_error) == (pytest.approx(0.2, abs=0.005), pytest.approx(0, abs=0.05))


@pytest.mark.parametrize(("size", "degrees"), [(40, -10), (106, 33)])
def test_a_small_hill_and_a_wrong_heading_are_found(size, degrees):
    points = scanned(designed(size))
    points = points + np.random.default_rng(0).normal(0, 0.06, points.shape)
    fit = fit_hill(out_of_frame(points, (6, 5, 0), np.radians(degrees)), OTHER_SIZE)
    assert abs(fit.certificate.HS - size) <= 1
    assert np.linalg.norm(fit.origin - (6, 5, 0)) < 0.3
    assert np.degrees(fit.heading) == pytest.approx(degrees, abs=0.3)


def test_an_inrun_that_is_scanned_only_near_the_table_gets_a_usual_slope():
    points = scanned(SOCHI)
    assert fit_hill(points[points[:, 0] > -22], SOCHI).certificate.gamma == pytest.approx(35, abs=2)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda points: points[np.abs(points[:, 0] - 90) > 35], "lacks 7. m of the landing slope"),
        (lambda points: points[::12], "too coarse"),
        (lambda points: points + (5, 24, 0), "put the hill's table within 12 m"),
    ],
)
def test_a_scan_that_cannot_tell_is_refused_with_the_cause(spoil, cause):
    with pytest.raises(RidgeliftError, match=cause):
        fit_hill(spoil(scanned(SOCHI)), OTHER_SIZE)
