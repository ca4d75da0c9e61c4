"""Ski hills: their presets, profiles, certificates in TOML, structures and fits to scans."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.hill import earthworks, slope_furniture, surface
from ridgelift.core.site.hill.car_park import car_park, outskirts
from ridgelift.core.site.hill.certificate import Certificate
from ridgelift.core.site.hill.fitting import fit_hill
from ridgelift.core.site.hill.forest import forest_round
from ridgelift.core.site.hill.frames import out_of_frame
from ridgelift.core.site.hill.hillside import hillside
from ridgelift.core.site.hill.presets import PRESETS, designed
from ridgelift.core.site.hill.profile import Profile, unusual
from ridgelift.core.site.hill.reading import find_hill
from ridgelift.core.site.hill.settings import VenueSettings
from ridgelift.core.site.hill.synthetic_scan import scan_of
from ridgelift.core.site.hill.venue import furniture, spectators
from ridgelift.core.site.hill.venue_models import distance_sign
from ridgelift.core.site.modelling import pieces
from ridgelift.core.site.modelling.solids import BOX
from tests.support import official

GRANASEN = PRESETS["granasen_hs140"][1]
TOML = "".join(f"{name} = {value!r}\n" for name, value in asdict(GRANASEN).items())


@pytest.mark.parametrize("hill", official("hills"), ids=lambda hill: hill and hill["id"])
def test_each_preset_is_its_certificate_and_meets_its_check_points(hill):
    c, check = PRESETS[hill["id"]][1], hill["check"]
    assert all(
        hill[name] == value for name, value in asdict(c).items() if name in hill and name != "transition"
    )
    profile = Profile(c)
    points = profile.E1, profile.on_inrun(c.e1 + c.t)[::2], profile.P, profile.L, profile.U
    np.testing.assert_allclose(points, [check[name] for name in ("E1", "top", "P", "L", "U")], atol=0.05)
    distances = np.interp((c.n, profile.L[0]), profile.x, profile.distance)
    assert distances == pytest.approx((check["distance_at_K"], check["distance_at_L"]), abs=0.05)
    assert unusual(c) == []


@given(size=st.floats(40, 260))
def test_a_designed_hill_is_smooth_and_has_its_size_at_l(size):
    profile = Profile(c := designed(size))
    assert np.interp(profile.L[0], profile.x, profile.distance) == pytest.approx(size, rel=0.01)
    assert np.abs(np.diff(profile.slope)).max() < 0.005
    assert np.degrees(profile.slope.max()) == pytest.approx(c.beta_P, abs=0.5)
    assert unusual(c) == []


@given(
    st.dictionaries(
        st.sampled_from([name for name in asdict(GRANASEN) if name not in ("transition", "gates")]),
        st.floats(0.05, 3),
        max_size=4,
    ),
    st.booleans(),
)
def test_any_certificate_gives_a_whole_venue_or_a_message(factors, is_cubic):
    changed = {name: getattr(GRANASEN, name) * factor for name, factor in factors.items()}
    try:
        profile = Profile(replace(GRANASEN, transition="CUBIC" if is_cubic else "CIRCLE", **changed))
    except RidgeliftError:
        return
    parts = furniture(profile, hillside(profile), VenueSettings(), wind=0, is_winter=True)
    arrays = [
        each for part in parts.values() for model, pieces in part for each in (model.mesh.vertices, pieces)
    ]
    arrays += [spectators(profile, hillside(profile)), forest_round(profile, hillside(profile)).pieces]
    assert all(np.isfinite(each).all() for each in (*arrays, surface.landing_grid(profile)))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"gamma": 10.0}, "gamma .* alpha"),
        ({"beta": 38.0}, "beta_P, beta and beta_L"),
        ({"r1": 300.0}, "gamma, alpha and r1 .* e1"),
        ({"h": 90.0}, "h and n .* w"),
        ({"HS": 100.0}, "HS .* w"),
        ({"HS": 260.0}, "HS .* outrun"),
        ({"es": 95.0}, "es .* e1"),
        ({"r_L": 2000.0, "beta_P": 40.0}, "no knoll .* r_L"),
    ],
)
def test_an_impossible_certificate_names_what_is_in_conflict(changes, named):
    with pytest.raises(RidgeliftError, match=named):
        Profile(replace(GRANASEN, **changes))


@pytest.mark.parametrize(
    "text",
    [
        TOML,
        "\ufeff" + TOML,
        TOML.replace("\n", "\r\n"),
        TOML.lower(),
        TOML.replace(".0\n", "\n") + "l1 = 16\n[check]\nx = 1",
    ],
)
def test_a_certificate_reads_the_same_however_it_was_saved(tmp_path, text):
    (path := tmp_path / "my hill é.toml").write_bytes(text.encode())
    assert find_hill(str(path)) == ("my hill é", GRANASEN)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TOML.replace("gamma", "gama").encode(), "no 'gama'; is it gamma"),
        (TOML.replace("e1 = 88.65", "").encode(), "lacks e1"),
        (TOML.replace("88.65", "88,65").encode(), "not valid TOML.*line 2"),
        (TOML.replace("88.65", "'88.65'").encode(), "e1 must be a number"),
        (TOML.replace("88.65", "nan").encode(), "e1 must be from"),
        (TOML.replace("= 31", "= 31.5").encode(), "gates must be a whole number"),
        ((TOML + "hs = 1").encode(), "HS is given twice"),
        (TOML.encode("utf-16"), "not UTF-8"),
        (b"", "lacks e1, es"),
    ],
)
def test_a_bad_certificate_is_refused_by_name(tmp_path, data, message):
    (path := tmp_path / "bad.toml").write_bytes(data)
    with pytest.raises(RidgeliftError, match=f"bad.toml: .*{message}"):
        find_hill(str(path))


def test_a_hill_is_found_by_name_or_size():
    assert (find_hill("Granasen_HS140")[1], find_hill("hs 120")[1].HS) == (GRANASEN, 120)
    with pytest.raises(RidgeliftError, match="no such hill; try granasen_hs140"):
        find_hill("granasen")


@pytest.mark.parametrize("name", ["granasen_hs140", "zakopane_hs72", "vikersund_hs240"])
def test_lines_and_signs_stand_at_their_distances_and_supports_reach_the_ground(name):
    profile = Profile(c := PRESETS[name][1])

    def ground(x, y):
        return earthworks.ground_round(profile, hillside(profile))(x, y)

    parts = furniture(profile, ground, VenueSettings(), wind=0, is_winter=True)

    def boxes_of(part):
        return next(each.pieces for each in parts[part] if each.model.digest == BOX.digest)

    blue, red, tower = map(boxes_of, ("Blue Lines", "Red Lines", "Tower"))
    dots = np.interp(blue[:, 0], profile.x, profile.distance)[blue[:, pieces.LENGTH] < 0.3]
    assert np.abs(dots - 5 * np.round(dots / 5)).max() < 0.01
    across = red[np.abs(red[:, 1]) < 1]
    assert set(np.interp(across[:, 0], profile.x, profile.distance).round(1)) == {c.w, c.HS}
    read = 0
    for model, ((x, y, *_), _) in parts["Signs"]:
        assert abs(y) - profile.half_width(x) == pytest.approx(5, abs=1e-3)
        read += model.digest == distance_sign(f"{np.interp(x, profile.x, profile.distance):.0f}").digest
    assert read == len(parts["Signs"]) - 2 > 3  # The other two are the boards of K and HS.
    x, y, z, *_, height = tower[(tower[:, pieces.PITCH] == 0) & (tower[:, pieces.HEIGHT] > 1.5)].T
    assert (z - height / 2 < ground(x, y)).all()
    lowest = next(iter(slope_furniture.fences(profile, ground)))[2]
    assert np.abs(lowest[:, 2] - ground(lowest[:, 0], lowest[:, 1])).max() < 0.05


def test_cars_stand_on_the_ground_beyond_the_crowd_and_no_tree_grows_among_them():
    profile = Profile(GRANASEN)
    ground = hillside(profile)
    _, *things = car_park(profile, ground)
    x, y, z = np.vstack([each.pieces for each in things])[:, :3].T
    assert len(x) > 150
    assert np.median(z - ground(x, y)) == pytest.approx(0.15, abs=0.15)
    assert x.min() > spectators(profile, ground)[:, 0].max()
    trees = KDTree(forest_round(profile, ground).pieces[:, :2])
    assert trees.query(np.column_stack([x, y]))[0].min() > 4
    x, y, z = outskirts(profile, ground)[0].pieces[:, :3].T  # the houses
    assert z == pytest.approx(ground(x, y))
    assert trees.query(np.column_stack([x, y]))[0].min() > 12


@settings(max_examples=6)
@given(seed=st.integers(0, 10_000))
def test_a_hill_is_recovered_from_a_scan_with_noise_trees_and_gaps(seed):
    random = np.random.default_rng(seed)
    truth = list(PRESETS.values())[random.integers(len(PRESETS))][1]
    origin, heading = random.uniform(-7, 7, 3) * (1, 1, 40), np.radians(random.uniform(-15, 15))
    rough = truth if seed % 2 else Certificate()
    fit = fit_hill(out_of_frame(scan_of(Profile(truth), seed, density=25), origin, heading), rough)
    assert np.linalg.norm(fit.origin - origin) < 0.2
    assert np.degrees(abs(fit.heading - heading)) < 0.3
    found = fit.certificate
    angles = ["alpha", "gamma", "beta_0", "beta_P", "beta_L"]
    if found.w == truth.w:  # beta is the slope at K, so it compares only where K is the same.
        angles.append("beta")
    for name in angles:
        assert getattr(found, name) == pytest.approx(getattr(truth, name), abs=0.3), name
    assert found.transition == truth.transition
    if found.w == truth.w == rough.w:
        assert (found.e1, fit.unseen) == pytest.approx((truth.e1, 17.5), abs=5)
        assert np.isnan(fit.grids[0][:10, :, 2]).all()


def test_a_deck_beside_the_table_and_a_falling_outrun_do_not_mislead_the_fit():
    profile = Profile(truth := PRESETS["sochi_hs106"][1])
    points = scan_of(profile, 0, density=20)
    x, y, z = points.T
    deck = (x < 0) & (x > -40) & (y > truth.widths[0] / 2 + 0.1) & (y < 4)
    z[deck] = profile.inrun_height(x[deck])
    z -= 0.08 * np.maximum(x - profile.U[0] + 4, 0)
    fit = fit_hill(points + (2, 1, 0), truth)
    assert np.linalg.norm(fit.origin - (2, 1, 0)) < 0.2
    assert (fit.certificate.w, fit.certificate.HS) == (95, 106)
    with pytest.raises(RidgeliftError, match="ends before the landing slope levels out"):
        fit_hill(points[x < 60], truth)


def test_a_scan_with_no_hill_is_refused():
    x, y = np.random.default_rng(0).uniform(-60, 60, (2, 150_000))
    with pytest.raises(RidgeliftError, match="no take-off table"):
        fit_hill(np.column_stack([x, y, -0.3 * x + np.sin(y / 5)]), GRANASEN)
