"""Each type of lift: its towers, its rope, its stations, and how its carriers move."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.lift import ropes
from ridgelift.core.site.lift.carpet import ribs_of
from ridgelift.core.site.lift.furniture import fixed_parts
from ridgelift.core.site.lift.layout import Lift, LiftLine
from ridgelift.core.site.lift.motion import carriers_of
from ridgelift.core.site.lift.settings import LIFT_TYPES, LiftSettings
from ridgelift.core.site.modelling.model import group_parts
from ridgelift.core.site.modelling.pieces import rotate, xyz

WITH_ROPES = [name for name in LIFT_TYPES if name != "MAGIC_CARPET"]


def slope(x, y):
    return 0.25 * y + 0 * x


def rolling(x, y):
    return 0.25 * y + 0.1 * x + 9 * np.sin(y / 70)


def laid_out(lift_type="CHAIR_LIFT", points=((0, 0), (0, 1000)), ground=slope, **chosen):
    settings = LiftSettings(lift_type=lift_type, **chosen)
    return Lift.over(LiftLine.along(np.array(points, float), ground, settings), ground, [], settings)


def parts_of(lift):
    moving = [ribs_of(lift)] if lift.design.family == "carpet" else carriers_of(lift)
    return {each.part: each for each in moving}


def speeds_of(track):
    steps = np.linalg.norm(np.diff(track.positions, axis=0), axis=1)
    return steps * len(steps) / track.period


@pytest.mark.parametrize(
    ("lift_type", "chosen", "part", "slowest", "fastest"),
    [
        ("CHAIR_LIFT", {}, "Chairs", 2.0, 2.5),
        ("CHAIR_LIFT", {"seats": 6}, "Chairs", 4.99, 5.01),
        ("CHAIR_LIFT", {"lift_speed": 1.5}, "Chairs", 1.49, 1.51),
        ("GONDOLA", {}, "Cabins", 5, 6),
        ("MIXED_LIFT", {}, "Cabins", 4.99, 6),
        ("CABLE_CAR", {}, "Cabins", 8, 12),
        ("T_BAR", {}, "Hangers", 2.5, 3.5),
        ("J_BAR", {}, "Hangers", 2.49, 3.5),
        ("PLATTER", {}, "Hangers", 2.5, 3.5),
        ("DRAG_LIFT", {}, "Hangers", 2.5, 3.5),
        ("ROPE_TOW", {}, "Handles", 1.5, 2),
        ("MAGIC_CARPET", {}, "Ribs", 0.69, 0.71),
    ],
)
def test_carriers_keep_the_published_speed_along_the_rope(lift_type, chosen, part, slowest, fastest):
    track = parts_of(laid_out(lift_type, ground=rolling, **chosen))[part].tracks[0]
    assert slowest < np.median(speeds_of(track)) <= speeds_of(track).max() < fastest
    assert track.positions[0] == pytest.approx(track.positions[-1])
    assert np.abs(np.diff(track.rotations[:, 2])).max() < 1.5


def test_detachable_chairs_slow_to_a_walk_in_both_stations_and_leave_every_six_seconds():
    (track,) = parts_of(laid_out(lift_grip="DETACHABLE"))["Chairs"].tracks
    speeds, along = speeds_of(track), track.positions[1:, 1]
    assert speeds[along < 0] == pytest.approx(1, abs=0.02)
    assert speeds[along > 1000] == pytest.approx(1, abs=0.02)
    assert speeds[np.abs(along - 500) < 480] == pytest.approx(5, abs=0.15)
    assert np.diff(track.phases) * track.period == pytest.approx(6, abs=0.05)


def test_a_long_quad_is_detachable_unless_it_is_told_not_to_be():
    long = (0, 0), (0, 2000)
    assert laid_out(points=long).design.speed == 5
    assert (
        laid_out(points=long, seats=2).design.speed == laid_out(points=long, lift_grip="FIXED").design.speed
    )


def test_a_cable_cars_two_cabins_counterbalance_and_wait_in_the_stations():
    tracks = parts_of(laid_out("CABLE_CAR"))["Cabins"].tracks
    moments = np.linspace(0, 1, 500)
    travelled = []  # Each cabin's distance along the rope from the top, at each moment.
    for track in tracks:
        steps = np.diff(track.positions, axis=0)
        along = np.append(0, np.cumsum(-np.sign(steps[:, 1]) * np.linalg.norm(steps, axis=1)))
        travelled.append(np.interp((moments + track.phases) % 1, np.linspace(0, 1, len(along)), along))
        assert (track.positions[:, 1].min(), track.positions[:, 1].max()) == pytest.approx((0, 1000))
    assert sum(travelled) == pytest.approx(travelled[0].max(), abs=0.05)
    assert [np.unique(track.positions[:, 0].round(6)).tolist() for track in tracks] == [[-5], [5]]
    assert (speeds_of(tracks[0]) < 1e-6).mean() * tracks[0].period == pytest.approx(60, abs=0.5)


@pytest.mark.parametrize("lift_type", WITH_ROPES)
def test_the_rope_sags_by_one_to_three_percent_and_carriers_hang_from_it_clear_of_the_ground(lift_type):
    lift = laid_out(lift_type, ground=rolling)
    ends = lift.profile.distances[lift.supports[1:-1]]
    chords = np.convolve(lift.rope_at(ends), (0.5, 0.5), "valid")
    sags = (chords - lift.rope_at(ends[:-1] + np.diff(ends) / 2)) / np.diff(ends)
    assert 0.01 - 1e-9 < sags.min() <= sags.max() < 0.03 + 1e-9
    carriers = carriers_of(lift)
    x, y, z = carriers[0].tracks[0].positions.T
    is_out = np.abs(y - 500) < 499
    assert z[is_out] == pytest.approx(lift.rope_at(1000 - y[is_out]), abs=0.03)
    assert np.abs(x[is_out]) == pytest.approx(lift.design.gauge / 2)
    for each in carriers:
        x, y, z = each.tracks[0].positions.T
        assert (z + each.model.mesh.vertices[:, 2].min() - rolling(x, y)).min() > 0.2


@pytest.mark.parametrize(
    ("lift_type", "tenth", "ninetieth"), [("CHAIR_LIFT", 45, 117), ("GONDOLA", 46, 141), ("PLATTER", 43, 83)]
)
def test_towers_are_spaced_as_on_real_lifts(lift_type, tenth, ninetieth):
    lift = laid_out(lift_type, ground=rolling)
    assert tenth < np.median(np.diff(lift.profile.distances[lift.towers])) < ninetieth
    heights = (lift.tops - lift.ground[:, 2])[lift.towers]
    assert 7 < np.median(heights) < 15


def test_bars_a_rope_tow_and_a_carpet_follow_the_ground():
    moving = parts_of(laid_out("T_BAR", ground=rolling))
    bars, cords, hangers = (moving[name].tracks[0] for name in ("Bars", "Cords", "Hangers"))
    x, y, z = bars.positions.T
    is_pulling = (x > 0) & (np.abs(y - 500) < 485)
    assert (z - rolling(x, y))[is_pulling] == pytest.approx(0.75, abs=0.02)
    assert (z - rolling(x, y))[x < 0].min() > 1.8
    tips = cords.positions + rotate(xyz(0, 0, cords.stretches), cords.rotations)
    assert tips == pytest.approx(hangers.positions - (0, 0, 1.3), abs=0.01)

    x, y, z = ropes.loop(laid_out("ROPE_TOW", ground=rolling))[:, :3].T
    assert 0.6 < (z - rolling(x, y)).min() < (z - rolling(x, y)).max() < 2
    x, y, z = ribs_of(laid_out("MAGIC_CARPET", ground=rolling)).tracks[0].positions.T
    assert np.abs(z - rolling(x, y)).max() < 0.3


def test_towers_stand_on_mapped_pylons_round_a_bend_and_grow_where_the_ground_is_metres_off():
    along = np.array([0, 14, *range(90, 1000, 90), 1020])
    points = np.column_stack([np.maximum(along - 540, 0) * 0.3, along])

    def ground(x, y):
        return slope(x, y) - 2.5 * np.cos(y * np.pi / 45)  # Each pylon is 5 m below the next hump.

    lift = laid_out(points=points, ground=ground, towers_at_points=True)
    assert lift.ground[lift.towers, :2] == pytest.approx(points[-2:0:-1])
    assert (lift.rope_at(lift.profile.distances) - lift.ground[:, 2])[25:-25].min() > 7 - 1e-6
    assert 12 < np.median((lift.tops - lift.ground[:, 2])[lift.towers]) < 20.5
    grips = parts_of(lift)["Chairs"].tracks[0].positions
    assert KDTree(grips[:, :2]).query(points)[0] == pytest.approx(2.5, abs=0.1)


def test_a_line_with_few_mapped_pylons_gets_the_missing_ones():
    lift = laid_out(points=[(0, 0), (0, 200), (0, 200.5), (0, 1000)], towers_at_points=True)
    towers = lift.ground[lift.towers, 1]
    assert np.isclose(towers, 200, atol=1).sum() == 1
    assert np.abs(np.diff(towers[towers > 199])).max() < 114


@pytest.mark.parametrize("lift_type", LIFT_TYPES)
@pytest.mark.parametrize("length", [21, 5000])
def test_very_short_and_very_long_lifts_are_whole(lift_type, length):
    lift = laid_out(lift_type, [(0, 0), (0, length)], rolling)
    for part in group_parts(fixed_parts(lift, rolling, "A", is_winter=True)).values():
        for model, pieces in part:
            assert np.isfinite(pieces).all() and np.isfinite(model.mesh.vertices).all()
            assert pieces[:, 6:9].min() > 0
    for each in parts_of(lift).values():
        assert len(each.tracks[0].phases) > 0
        assert np.ptp(each.tracks[0].positions[:, 1]) == pytest.approx(length, abs=lift.design.gauge + 0.4)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(0, 0), (0, 12)], "it is 12 m long, and has to be from 20"),
        ([(0, 0), (0, 300), (0, 0)], "turns back on itself"),
        ([(0, 0), (0, 300), (5, 250), (0, 600)], "can bend at a tower"),
    ],
)
def test_a_line_that_cannot_be_a_lift_names_the_cause(points, cause):
    with pytest.raises(RidgeliftError, match=cause):
        laid_out(points=points, towers_at_points=True)
