"""Jellies against each other, themselves, the scene and hands."""

import numpy as np
import pytest

from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.soft.hands import Hand
from tests.jellies import (
    WEIGHTLESS,
    ball,
    box,
    centre,
    depth_in,
    everyone,
    floor,
    jelly,
    least_corner,
    placed,
    played,
    shown,
    start,
    still,
    volume,
)


def _centres(run):
    return [centre(run, body) for body in range(len(run.discretizations))]


@pytest.mark.parametrize(("friction", "slides"), [(0.6, False), (0.15, True), (0.0, True)])
def test_friction_on_a_slope_is_coulombs(friction, slides):
    slope = np.radians(20)
    gravity = 9.81 * np.sin(slope), 0, -9.81 * np.cos(slope)
    path = played(
        start([jelly(box((0.3, 0.3, 0.1)), (0, 0, 0.051))], floor(friction=friction), gravity=gravity),
        48,
        centre,
    )
    expected = slides * (gravity[0] + friction * gravity[2])
    assert (path[48, 0] - 2 * path[36, 0] + path[24, 0]) * 4 == pytest.approx(expected, abs=0.03)
    assert slides or path[48, 0] - path[24, 0] < 0.002


def test_friction_holds_one_body_on_another():
    slabs = [jelly(box((size, size, 0.1)), (0, 0, z), cells=6) for size, z in ((0.6, 0.051), (0.3, 0.152))]
    path = played(start(slabs, floor(), gravity=(3, 0, -9)), 48, _centres)
    assert path[-1, 1] == pytest.approx((0, 0, 0.15), abs=0.012)


def test_cubes_that_are_exactly_in_line_stack():
    run = start([jelly(box(), (0, 0, z), cells=3) for z in (0.2, 0.55)], floor())
    lower, upper = played(run, 72, everyone)[-1]
    assert upper[:, 2].min() == pytest.approx(lower[:, 2].max(), abs=0.01)
    assert np.abs(centre(run, 1)[:2]).max() < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_a_collision_keeps_momentum_adds_no_energy_and_does_not_pass_through(seed):
    random = np.random.default_rng(seed)
    speed = 1 + 2 * seed
    pair = [
        jelly(mesh, (-0.5 * side, 0.05 * side, 0), random.normal(size=3), (speed * side, 0, 0), cells=4)
        for mesh, side in ((box(), 1), (ball(), -1))
    ]
    run = start(pair, gravity=WEIGHTLESS)
    masses = run.arrays.nodes["mass"]
    velocities = run.arrays.velocities
    momentum = masses @ velocities
    energy = masses @ (velocities**2).sum(axis=1)
    frames = played(run, 24, lambda _: depth_in(*everyone(run)))
    assert masses @ velocities == pytest.approx(momentum, abs=1e-6)
    assert masses @ (velocities**2).sum(axis=1) < energy
    assert centre(run, 0)[0] < centre(run, 1)[0]
    assert frames[-1] < 0
    assert least_corner(run) > 0.5


@pytest.mark.parametrize("speed", [5, 20, 60])
def test_nothing_passes_a_wall_of_no_thickness(speed):
    run = start([jelly(ball(), (0, 0, 1), velocity=(0, 0, -speed), cells=5)], floor())
    frames = played(run, 36)
    assert frames[..., 2].min() > -0.01
    assert volume(frames[-1], ball()[1]) / volume(*ball()) == pytest.approx(1, abs=0.08)


def test_a_rail_that_is_thinner_than_a_cell_holds_it_up():
    rails = [still(box((0.004, 2, 0.004), 1), (x, 0, 0)) for x in (-0.1, 0.1)]
    assert played(start([jelly(box(), (0, 0, 0.17), cells=3)], *rails), 48, centre)[-1, 2] > 0.12


def test_seams_in_a_floor_do_not_catch():
    tiles = still(box((8, 8, 1), 40), (0, 0, -0.5), friction=0)
    path = played(start([jelly(box(), (0, 0, 0.151), (0, 0, 0.3), (2, 0, 0), cells=3)], tiles), 24, centre)
    assert path[-1, 0] == pytest.approx(2, abs=0.03)


def test_a_moving_platform_carries_it():
    moves = np.array(
        [placed((0.6 * (frame / 24) ** 2, 0, 0.5 * np.sin(frame / 10) - 0.5)) for frame in range(49)]
    )
    platform = MovingCollider(box((2, 2, 1), 1)[0][None], box(1, 1)[1], moves)
    frames = played(start([jelly(box(), (0, 0, 0.151), cells=3)], platform), 48) - moves[:, None, :3, 3]
    assert frames[..., 2].min() > 0.498
    assert np.abs(frames[..., :2].mean(axis=1)).max() < 0.03


def test_a_fast_paddle_bats_it_and_a_press_flattens_it_for_a_while():
    sheet = box((0, 2, 2), 1)
    swing = np.array([placed((frame / 2 - 1.2, 0, 0)) for frame in range(13)])
    frames = played(
        start([jelly(ball(), cells=5)], MovingCollider(sheet[0][None], sheet[1], swing), gravity=WEIGHTLESS),
        12,
    )
    assert (frames[..., 0].min(axis=1) > swing[:, 0, 3] - 0.01).all()

    heights = np.interp(np.arange(60), (0, 12, 18, 30), (0.35, 0.07, 0.07, 0.6))
    press = MovingCollider(
        box((3, 3, 0), 1)[0][None], sheet[1], np.array([placed((0, 0, z)) for z in heights])
    )
    run = start([jelly(box(), (0, 0, 0.151), cells=4)], floor(), press)
    frames = played(run, 59)
    assert frames[..., 2].min() > -0.005
    assert (frames[..., 2].max(axis=1) < heights + 0.005).all()
    assert least_corner(run) > 0.7


def test_a_floppy_bar_does_not_pass_through_itself():
    vertices, faces = box((0.08, 0.2, 1.2), 12)
    x = vertices[:, 0]
    z = vertices[:, 2]
    # It is bent into a C, whose upper arm falls on the lower.
    angle = np.clip(z / 0.1, -np.pi / 2, np.pi / 2)
    bent = np.column_stack(
        [(0.1 + x) * np.cos(angle) - np.abs(z - 0.1 * angle), vertices[:, 1], (0.1 + x) * np.sin(angle)]
    )
    last = played(start([jelly((bent, faces), (0, 0, 0.141), stiffness=30, cells=14)], floor()), 60)[-1]
    assert 0.06 < last[z > 0.45, 2].min() < 0.09


@pytest.mark.parametrize("mesh", [box(), ball(), box(2, 1)], ids=["cube", "ball", "large cube"])
def test_one_that_starts_half_in_the_floor_rises_without_a_launch(mesh):
    size = np.ptp(mesh[0])
    frames = played(start([jelly(mesh, cells=4)], floor()), 72)
    assert frames[-1, :, 2].min() == pytest.approx(0, abs=0.01)
    assert frames[..., 2].min(axis=1).max() < 0.1 * size


@pytest.mark.parametrize("offset", [(0.15, 0, 0), (0.1, 0.07, 0.04), (0, 0, 0)])
def test_two_that_start_overlapping_part_slowly(offset):
    run = start([jelly(box(), position, cells=3) for position in ((0, 0, 0), offset)], gravity=WEIGHTLESS)
    path = played(run, 144, _centres)
    assert np.linalg.norm(np.diff(path, axis=0), axis=2).max() * 24 < 0.15
    assert max(depth_in(*everyone(run)), depth_in(*everyone(run)[::-1])) < 0.005
    assert np.linalg.norm(path[-1, 0] - path[-1, 1]) > 0.28


@pytest.mark.parametrize("radius", [0.015, 0.06])
def test_a_hand_dents_it_and_it_springs_back(radius):
    run = start([jelly(box(0.3, 12), (0, 0, 0.151), stiffness=20)], floor(), fps=90)
    under = np.linalg.norm(shown(run) - (0.025, 0.025, 0.3), axis=1).argmin()
    for height in np.linspace(0.35, 0.24, 60):
        run.step([None, Hand(np.array([0.025, 0.025, height + radius]), radius=radius)])
    assert shown(run)[under, 2] < 0.25 < 0.26 < shown(run)[:, 2].max()
    assert played(run, 90)[-1, under, 2] > 0.27


def test_a_hand_lifts_it_and_throws_it():
    run = start([jelly(box(), (0, 0, 0.151), cells=3)], floor(), fps=90)
    for step in range(90):
        run.step([Hand(np.array([(step / 90) ** 2, 0, 0.35 + step / 90]), grips=True)])
    assert centre(run) == pytest.approx((0.95, 0, 1.1), abs=0.12)
    path = played(run, 9, centre)
    assert (path[-1, 0] - path[0, 0]) * 10 == pytest.approx(2, abs=0.4)


@pytest.mark.parametrize("by", ["a body", "a collider", "a hand"])
def test_a_stack_that_has_stopped_dead_is_woken(by):
    bodies = [jelly(box(), (0, 0, z), cells=3, damping=0.4) for z in (0.151, 0.452)]
    colliders = [floor()]
    sweep = np.array([(0.05 * frame - 6, 0, 0.15) for frame in range(133)])
    if by == "a body":
        bodies.append(jelly(box(), (-6.2, 0, 0.151), velocity=(1.2, 0, 0), cells=3, friction=0, density=9000))
    elif by == "a collider":
        colliders.append(
            MovingCollider(box(0.2)[0][None], box()[1], np.array([placed(each) for each in sweep]))
        )
    run = start(bodies, *colliders)
    tops = []
    for position in sweep:
        run.step([Hand(position, radius=0.12)] if by == "a hand" else [])
        tops.append(shown(run, 1))
    assert np.array_equal(tops[90], tops[105])
    assert np.abs(tops[-1] - tops[105]).max() > 0.05


@pytest.mark.parametrize("thickness", [0.08, 0.2])
def test_a_heavy_body_is_not_sliced_by_a_bar(thickness):
    run = start([jelly(box(2, 6), (0, 0, 3))], still(box((thickness, 6, thickness), 1)))
    assert played(run, 24, centre)[:, 2].min() > 0.2


def test_a_small_body_bears_a_large_one():
    run = start([jelly(box(0.5), (0, 0, 0.251)), jelly(box(2), (0, 0, 2))], floor())
    # Eight tonnes on it press out about 15% by Hooke's law.
    assert volume(played(run, 96), box()[1])[48:].mean() / 0.125 == pytest.approx(0.85, abs=0.07)
