"""The simulation, against what mechanics says."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.falls import FPS, Run, actor, ground, placed, posed
from ridgelift.core.physics.collision.collider import MovingCollider, StaticCollider
from ridgelift.core.physics.rigid.actor import ANIMATED, Push
from ridgelift.core.physics.skeleton import ragdoll as dolls
from ridgelift.core.physics.skeleton.settings import (
    BoneSettings,
    BulkSettings,
    MotionSettings,
    SurfaceSettings,
)
from ridgelift.core.physics.skeleton.shapes import CUBE_CORNERS
from ridgelift.core.runtime.errors import RidgeliftError
from tests.characters import DOG, PERSON
from tests.dolls import BOX_FACES, block, prop, rig_of

G, DENSE, WEIGHTLESS = 9.81, BulkSettings(density=20_000), {"gravity": (0, 0, 0)}
MAN, ANIMAL = (dolls.of_rig(rig_of(bones), {}) for bones in (PERSON, DOG))
FLOOR, LEVEL = ground()
STANDING = posed(MAN, np.eye(4))


def body_named(name, doll=MAN):
    return [doll.names[link] for link in doll.body_links].index(name)


def acceleration(places):
    return 2 * np.polyfit(np.arange(len(places)) / FPS, places, 2)[0]


def moving(half, path, seconds=3):
    series = np.array([path(frame / FPS) for frame in range(round(seconds * FPS) + 1)])
    return MovingCollider((CUBE_CORNERS * half)[None], BOX_FACES, series)


def waving(time):
    turns = np.zeros((len(MAN.names), 3))
    turns[[MAN.names.index(name) for name in ("arm.L", "collar.L", "belly")], 0] = 0.3 * np.sin(4 * time)
    return posed(MAN, placed((0.2 * np.sin(2 * time), -time, 0.01)), turns)


def test_a_thrown_doll_keeps_its_velocity_and_follows_a_parabola():
    run = Run.of([actor(MAN, STANDING, 1, velocity=(3, 0, 4), bulk=DENSE)])
    times = np.arange(FPS + 1)[:, None] / FPS
    assert run.mass_centre - run.mass_centre[0] == pytest.approx(
        times * (3, 0, 4) - times**2 * (0, 0, G / 2), abs=0.03
    )


@pytest.mark.parametrize("friction", [0.05, 0.3, 0.5])
@pytest.mark.parametrize("kind", ["BOX", "HULL"])
def test_a_box_slides_over_the_seams_of_a_slope_as_coulomb_says(kind, friction):
    slope, (hill, _) = np.radians(35), ground(35, 0.3, 200, friction=friction)
    box = prop(kind, (0.3, 0.3, 0.1), placed(turn=(0, slope, 0)) @ placed((0, 0, 0.1)), bulk=DENSE, seconds=2)
    along = Run.of([box], hill).mass_centre[:, 0] / np.cos(slope)
    assert acceleration(along) == pytest.approx(G * (np.sin(slope) - friction * np.cos(slope)), rel=0.02)


def test_a_box_holds_on_a_slope_under_its_angle_of_friction():
    box = prop("BOX", (0.3, 0.3, 0.1), placed(turn=(0, np.radians(28), 0)) @ placed((0, 0, 0.1)))
    assert np.ptp(Run.of([box], ground(28)[0]).mass_centre, axis=0).max() < 0.003


def test_a_ball_rolls_at_five_sevenths():
    slope = np.radians(20)
    ball = prop("SPHERE", 0.2, placed((0, 0, 0.2 / np.cos(slope))), bulk=DENSE, seconds=2)
    along = Run.of([ball], ground(20, 0.25, 100)[0]).mass_centre[:, 0] / np.cos(slope)
    assert acceleration(along) == pytest.approx(5 / 7 * G * np.sin(slope), rel=0.04)


def test_a_bounce_keeps_its_share_of_the_speed():
    ball = prop(
        "SPHERE", 0.1, placed((0, 0, 2.1)), bulk=DENSE, surface=SurfaceSettings(bounce=0.7), seconds=1.4
    )
    assert Run.of([ball], FLOOR).mass_centre[18:, 2].max() - 0.1 == pytest.approx(2 * 0.7**2, rel=0.04)


@pytest.mark.parametrize(("kind", "volume"), [("BOX", 1), ("HULL", 1), ("SPHERE", np.pi / 6)])
def test_a_props_mass_is_its_density_times_its_volume(kind, volume):
    run = Run.of([prop(kind, 0.5, np.eye(4), bulk=BulkSettings(density=500), seconds=0.1)])
    assert run.models["mass"][0] == pytest.approx(500 * volume, rel=0.005)


def test_colliding_props_share_their_momentum_by_mass():
    heavy = prop(
        "SPHERE", 0.2, placed((-1, 0, 0)), velocity=(4, 0, 0), bulk=BulkSettings(mass=300), seconds=0.5
    )
    light = prop("BOX", 0.2, np.eye(4), bulk=BulkSettings(mass=100), seconds=0.5)
    assert Run.of([heavy, light], **WEIGHTLESS).states["velocity"][-1, :, 0] == pytest.approx(
        [3, 3], rel=0.02
    )


def test_a_small_fast_ball_does_not_pass_a_sheet():
    ball = prop("SPHERE", 0.03, placed((0, 0, 7)), velocity=(0, 0, -100), bulk=DENSE, seconds=0.5)
    assert Run.of([ball], FLOOR).penetration(LEVEL).max() < 0.003


def test_a_crate_rests_on_spikes_that_touch_only_its_face():
    ring = [(np.cos(turn), np.sin(turn), 0) for turn in np.radians([0, 120, 240])]
    copies = np.array([placed(0.3 * np.array(place)) for place in ring])
    spikes = StaticCollider(
        np.array([(0, 0, 1), *0.05 * np.array(ring)]), np.array([(0, 1, 2), (0, 2, 3), (0, 3, 1)]), copies
    )
    assert Run.of([prop("BOX", (1, 1, 0.2), placed((0, 0, 1.5)))], spikes).mass_centre[
        -1, 2
    ] == pytest.approx(1.2, abs=0.005)


def test_a_concave_bowl_holds_a_doll_inside():
    bowl, height = ground(cell=0.1, cells=60)
    vertices = bowl.vertices + np.outer(0.5 * (bowl.vertices**2).sum(axis=1), (0, 0, 1))
    run = Run.of([actor(MAN, posed(MAN, placed((0.5, 0, 1.5))), 5)], replace(bowl, vertices=vertices))
    assert run.mass_centre[-1, 2] < 0.5
    assert (
        run.penetration(lambda places: height(places) + 0.5 * (places[..., :2] ** 2).sum(axis=-1)).max()
        < 0.02
    )


def test_a_platform_carries_its_rider_sideways_and_up():
    platform = moving((3, 3, 0.1), lambda time: placed((time**2, 0, 0.5 * time**2 - 0.1)))
    path = Run.of([prop("BOX", 0.2, placed((0, 0, 0.2)))], moving_colliders=[platform]).mass_centre
    assert path[-1] == pytest.approx((9, 0, 4.7), abs=0.06)


@pytest.mark.parametrize("speed", [3, 25])
def test_a_bat_gives_a_ball_its_own_speed(speed):
    bat = moving((0.01, 1, 1), lambda time: placed((speed * (time - 0.3), 0, 0)), 0.5)
    run = Run.of(
        [prop("SPHERE", 0.1, np.eye(4), bulk=DENSE, seconds=0.5)], moving_colliders=[bat], **WEIGHTLESS
    )
    assert run.states["velocity"][-1, 0] == pytest.approx((speed, 0, 0), abs=0.03 * speed)


def test_a_small_prop_rides_in_a_fast_lift():
    lift = moving((1, 1, 0.005), lambda time: placed((0, 0, 40 * time - 0.005)), 1)
    die = prop("BOX", 0.02, placed((0, 0, 0.02)), velocity=(0, 0, 40), bulk=DENSE, seconds=1)
    heights = Run.of([die], moving_colliders=[lift]).mass_centre[:, 2]
    assert heights - 40 * np.arange(FPS + 1) / FPS == pytest.approx(0.02, abs=0.003)


def test_a_push_gives_its_impulse_and_wind_its_drag():
    forces = np.outer(np.arange(FPS + 1) < 6, (0, 400, 0))
    man = actor(MAN, STANDING, 1, bulk=BulkSettings(mass=80))
    pushed = Run.of(
        [man], pushes=[Push(np.tile((0, 0, 1.3), (FPS + 1, 1)), forces, 0.3)], **WEIGHTLESS
    ).mass_centre
    assert (pushed[10] - pushed[8]) * FPS / 2 == pytest.approx((0, 400 * 0.25 / 80, 0), abs=0.03)
    # A skydiver falls at 50 to 60 m/s, so an updraught of 55 all but holds one.
    blown = Run.of([man], winds=np.array([(0, 0, 55.0)])).mass_centre
    assert abs(acceleration(blown[:, 2])) < 0.3 * G


def test_a_pinned_hand_holds_and_its_shoulder_breaks_only_under_more_than_its_limit():
    def hang(limit):
        doll = dolls.of_rig(rig_of(PERSON), {"arm.L": BoneSettings(breaks_at=limit)})
        raised = posed(doll, placed((0, 0, 2), (0, -np.pi / 2, 0)))
        pinned = np.tile(np.arange(len(doll.bodies)) == body_named("hand.L"), (3 * FPS + 1, 1))
        return Run.of([actor(doll, raised, pinned=pinned, bulk=BulkSettings(mass=70))], FLOOR)

    held, torn = hang(4 * 70 * G), hang(0.7 * 70 * G)
    for run in (held, torn):
        assert np.ptp(run.centres[:, body_named("hand.L")], axis=0).max() < 0.01
    assert held.play.notes == []
    assert held.centres[-1, 0, 2] > 1.3 > 0.3 > torn.centres[-1, 0, 2]
    assert "'arm.L' broke off at frame" in torn.play.notes[0]


@pytest.mark.parametrize(("strength", "within"), [(ANIMATED, 0.003), (1, 0.04)])
def test_following_keeps_to_the_animation(strength, within):
    man = actor(MAN, waving, strength=strength)
    assert (
        np.abs(Run.of([man], FLOOR).states["position"] - man.animation[..., :3, 3][:, MAN.body_links]).max()
        < within
    )


def test_a_follower_yields_to_a_hit_and_recovers():
    man = actor(MAN, STANDING, 4, strength=0.6)
    ball = prop(
        "SPHERE", 0.15, placed((0, -1.5, 1.5)), velocity=(0, 10, 0), bulk=BulkSettings(mass=15), seconds=4
    )
    errors = np.linalg.norm(
        Run.of([man, ball], FLOOR).states["position"][:, :-1] - STANDING[MAN.body_links, :3, 3], axis=2
    ).max(axis=1)
    assert errors.max() > 0.15
    assert errors[-1] < 0.06


@pytest.mark.parametrize(("speed", "recovery", "stands"), [(2, 0, True), (8, 0, False), (8, 1.5, True)])
def test_it_goes_limp_only_on_a_hard_impact_and_can_get_up(speed, recovery, stands):
    motion = MotionSettings(limp_on_impact=4, recover_after=recovery)
    bat = moving(0.1, lambda time: placed((0, speed * (time - 0.5), 1.35)), 6)
    heights = Run.of(
        [actor(MAN, STANDING, 6, strength=ANIMATED, motion=motion)], FLOOR, moving_colliders=[bat]
    ).mass_centre[:, 2]
    assert (heights.min() < 0.4) == (speed > 4)
    assert (heights[-1] > 0.9) == stands


@pytest.mark.parametrize("seed", range(12))
def test_a_random_start_beyond_the_limits_settles_without_a_launch(seed):
    random = np.random.default_rng(seed)
    doll = (MAN, ANIMAL)[seed % 2]
    (floor, height) = ground(cell=0.5, cells=40, bumps=0.02)
    links = posed(
        doll, placed(turn=random.normal(size=3) * 2), random.normal(size=(len(doll.names), 3)) * 0.7
    )
    links[:, :3, 3] += (0, 0, random.uniform(-0.1, 1.5)) - links[0, :3, 3]
    run = Run.of([actor(doll, links, 8)], floor)
    assert np.diff(run.mass_centre[:, 2]).max() * FPS < 2
    assert run.penetration(height)[3 * FPS :].max() < 0.03
    assert run.overshoot[3 * FPS :].max() < 10
    assert run.jitter[-FPS:].max() < 0.001


def test_a_tumble_stays_out_of_the_ground_and_within_its_limits_and_repeats():
    hill, height = ground(35, 0.5, 300, 0.04)
    first, second = (
        Run.of([actor(MAN, posed(MAN, placed((0, 0, 0.5))), 8, velocity=(4, 0, 0))], hill) for _ in range(2)
    )
    assert first.mass_centre[-1, 0] > 20
    assert first.penetration(height).max() < 0.03
    assert first.overshoot.max() < 10
    assert (first.states["position"] == second.states["position"]).all()


@pytest.mark.parametrize(
    ("solid", "top"),
    [
        (block((3, 3, 0.6), placed((0, 0, 0.6))), 1.2),
        (block((9, 9, 0.25), placed((0, 0, 0.25))), 0.5),
        (replace(FLOOR, matrices=placed((0, 0, 40))[None]), 40),
    ],
)
def test_a_start_inside_a_collider_ends_on_top_of_it(solid, top):
    run = Run.of([actor(MAN, posed(MAN, placed((0, 0, 0.01))), 6)], solid, *[FLOOR] * (top < 40))
    assert run.penetration(lambda places: LEVEL(places) + top)[-1] == pytest.approx(0, abs=0.005)
    assert np.diff(run.mass_centre[:, 2]).max() * FPS < 1.5
    assert bool(run.play.notes) == (top == 40)


def test_a_doll_stays_in_a_room_and_under_a_roof():
    for shapes in (
        [block((3, 3, 1.5), placed((0, 0, 1.49)))],
        [FLOOR, replace(FLOOR, matrices=placed((0, 0, 2.5))[None])],
    ):
        assert 0 < Run.of([actor(MAN, STANDING)], *shapes).mass_centre[-1, 2] < 0.35


def test_two_dolls_pile_up():
    lying = [actor(MAN, posed(MAN, placed((0, 1, height), (np.pi / 2, 0, 0))), 4) for height in (0.2, 1)]
    chests = Run.of(lying, FLOOR).centres[:, [body_named("ribs"), len(MAN.bodies) + body_named("ribs")]]
    assert np.linalg.norm(chests[:, 0] - chests[:, 1], axis=1).min() > 0.2


def test_divergence_names_the_bone_and_the_frame():
    forces = np.outer(np.arange(FPS + 1) >= 5, (0, 1e12, 0))
    with pytest.raises(RidgeliftError, match=r"diverged at frame 7, at it's bone '\w+"):
        Run.of(
            [actor(MAN, STANDING, 1)],
            pushes=[Push(np.tile((0, 0, 1.3), (FPS + 1, 1)), forces, 0.3)],
            **WEIGHTLESS,
        )
