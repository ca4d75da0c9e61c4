from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.falls import placed
from benchmarks.walks import FLOOR, Walk, steady_goal
from ridgelift.core.geometry.transforms import X, Y, Z, axes_along
from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.physics.locomotion.state import FALLING, STANDING
from ridgelift.core.physics.rigid.actor import Cannon, Environment
from ridgelift.core.physics.rigid.projectiles import within_cone
from ridgelift.core.physics.skeleton.settings import BulkSettings
from ridgelift.core.physics.soft.skin import LiveSkins
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.session.playground import models
from ridgelift.core.session.playground.grips import ToyGrip
from ridgelift.core.session.playground.hands import Gesture
from ridgelift.core.session.playground.settings import PlaySettings
from ridgelift.core.session.playground.setup import PlaygroundSetup
from ridgelift.core.session.playground.takes import Recorder
from ridgelift.core.session.playground.toys import Toy
from ridgelift.core.session.playground.world import STEP, Playground
from tests.core.physics.test_walking import ADULT, at
from tests.dolls import prop
from tests.fabrics import cloth, grid, net
from tests.jellies import box, jelly

HEAD = np.array([0, -3, 1.65])


def crate(place, mass=4.0):
    return prop("BOX", 0.15, placed(place), bulk=BulkSettings(mass=mass))


def toy(kind, place):
    model = models.model(kind)
    return kind, StaticCollider(model.vertices, model.faces, placed(place)[None], kind, 0.9)


def playground(*actors, toys=(), jellies=(), stage=None, animation=None, **settings):
    goals = {number: steady_goal() for number, each in enumerate(actors) if len(each.ragdoll.bodies) > 1}
    setup = PlaygroundSetup(
        actors,
        goals,
        stage or Environment(1, 24, [FLOOR]),
        toys,
        jellies,
        breakable_bodies={0: range(1, 15)} if goals else {},
        animation=animation,
    )
    return Playground(setup, PlaySettings(**{"walkers": "STAND"} | settings))


def play(ground, seconds, place=None, way=Y, tilt=(0, 0), **buttons):
    """`place` may be a function of time. Returns the bodies' centres at each step."""
    centres = []
    for step in range(round(seconds / STEP)):
        now = place(step * STEP) if callable(place) else place
        hand = None if place is None else Gesture(np.array(now, float), axes_along(way, Z), **buttons)
        ground.step([None, hand], HEAD, tilt)
        centres.append(ground.simulation.centres())
    return np.array(centres)


def test_a_prop_is_grabbed_stacked_and_not_pressed_through_the_floor():
    ground = playground(crate((0, 0, 0.15)), crate((1, 0, 0.15)))
    play(ground, 1, lambda t: (0, 0, 0.3 + 0.35 * t), trigger=True)
    assert ground.hands[1].buzz
    play(ground, 1, lambda t: (t, 0, 0.65), trigger=True)
    assert play(ground, 1, lambda t: (1, 0, 0.65 - 0.25 * t), trigger=True)[:, 0, 2].min() > 0.43
    assert play(ground, 2, (1, 0, 0.4))[-1, 0] == pytest.approx((1, 0, 0.45), abs=0.03)


def test_a_throw_has_the_hands_velocity_and_flies_a_parabola():
    ground = playground(crate((0, 0, 0.15)))
    start = play(ground, 0.5, lambda t: (4 * t, 0, 0.3 + 3 * t), trigger=True)[-1, 0]
    end = play(ground, 0.5, lambda t: (2 + 4 * min(t, 0.01), 0, 1.8 + 3 * min(t, 0.01)))[-1, 0]
    assert end - start == pytest.approx((2, 0, 1.5 - 9.81 / 8), abs=0.15)


def test_a_character_is_lifted_thrown_and_gets_up_again():
    ground = playground(ADULT)
    lifted = play(ground, 3, lambda t: (0, -0.1, 1.35 + 0.6 * min(t, 2)), trigger=True)
    assert lifted[-1, 0, 2] > 1.9
    play(ground, 0.4, lambda t: (4 * t, -0.1, 2.55), trigger=True)
    thrown = play(ground, 2, (1.6, -0.1, 2.55))
    assert thrown[-1, 0, 0] > 3
    assert thrown[-1, 0, 2] < 0.4
    play(ground, 7)
    assert ground.crowd.records["state"][0] == STANDING


def test_a_walker_that_gets_up_has_forgotten_its_fall():
    ground = playground(ADULT, force=1500)
    (walker,) = ground.crowd.records
    play(ground, 2.5, (0, -2, 1.1), squeeze=True)
    assert walker["state"] >= FALLING
    walker["roughness"] = 1
    while walker["state"] >= FALLING and ground.steps * STEP < 15:
        play(ground, STEP)
    play(ground, 0.1)
    assert walker["state"] == STANDING
    assert max(walker[name] for name in ("disturbance", "difficulty", "roughness")) < 0.05


def test_a_boxer_that_goes_back_to_its_path_drops_its_guard():
    path = steady_goal(line=np.array([(0, 0, 0), (0, -20.0, 0)]))
    ground = Playground(
        PlaygroundSetup([ADULT], {0: path}, Environment(1, 24, [FLOOR])), PlaySettings(walkers="BOX")
    )
    (walker,) = ground.crowd.records
    play(ground, 4)
    assert walker["guard"] > 0.9
    ground.change(replace(ground.settings, walkers="ROAM"))
    play(ground, 2)
    assert walker["guard"] < 0.05


def test_a_cone_pushes_each_thing_in_it_once():
    weightless = Environment(1, 24, gravity=(0, 0, 0))
    ground = playground(
        *(crate(place, 70) for place in ((0, 2, 0), (3, 2, 0), (0, 9, 0))), stage=weightless, fade=0
    )
    centres = play(ground, 1, (0, 0, 0), squeeze=True)
    velocities = (centres[-1, :3] - centres[-2, :3]) / STEP
    assert velocities == pytest.approx(np.array([450 * 0.2 / 70 * Y, 0 * Y, 0 * Y]), abs=0.02)


@pytest.mark.parametrize(("force", "falls"), [(250, False), (1500, True)])
def test_a_cone_makes_a_walker_stumble_or_fall(force, falls):
    ground = playground(ADULT, force=force)
    play(ground, 2.5, (0, -2, 1.1), squeeze=True)
    (walker,) = ground.crowd.records
    assert (walker["state"] >= FALLING, walker["steps"] > 0 or falls) == (falls, True)


def test_a_swung_hand_hits_and_a_slow_one_passes():
    for speed, moves in ((0.8, False), (4, True)):
        ground = playground(crate((0, 0, 0.15)))
        centres = play(ground, 3 / speed, lambda t, speed=speed: (speed * t - 2.5, 0, 0.2))
        assert (centres[-1, 0, 0] > 0.2, ground.hands[1].buzz > 0) == (moves, moves)


def test_a_hit_is_turned_evenly_within_its_cone():
    random = np.random.default_rng(0)
    turned = np.array([within_cone(2 * X, 0.8, random) for _ in range(2000)])
    assert np.linalg.norm(turned, axis=1) == pytest.approx(2)
    assert turned[:, 0].min() >= 2 * np.cos(0.8)
    assert turned.mean(axis=0) == pytest.approx((1 + np.cos(0.8), 0, 0), abs=0.04)


def test_a_shot_flies_straight_hits_elastically_and_the_ring_is_reused():
    ground = playground(crate((0, 3, 0), 30), stage=Environment(1, 24, gravity=(0, 0, 0)), spread=0)
    centres = play(ground, 0.5, (0, 0, 0), trigger=True)
    assert centres[15, 1] == pytest.approx((0, 0.3 + 10 * 16 * STEP, 0), abs=0.03)
    assert (centres[-1, 0, 1] - centres[-2, 0, 1]) / STEP == pytest.approx(2 * 3 * 10 / 33, rel=0.15)
    for number in range(40):
        play(ground, 0.05, (5, 0, 0), trigger=number % 2)
    assert len(ground.shots.flying) == len(ground.shots.bodies) == 8


def test_a_cannon_follows_its_matrices_in_a_bake():
    muzzles = np.array([placed((0, -4, 1.2 + 3 * (frame < 45))) for frame in range(200)])
    shot = prop("CAPSULE", (0.05, 0.17, 0.05), placed((0, -4, 1.2)), bulk=BulkSettings(mass=3))
    walk = Walk.taken(
        [ADULT, shot], [steady_goal(0)], 4, cannons=[Cannon(muzzles, np.array([1.0]), 40, 0.3, [1])]
    )
    assert 60 < np.flatnonzero(walk.walkers["state"] >= FALLING)[0] < 100


@pytest.mark.parametrize("rider", ["ball", "walker"])
def test_tilting_the_platform_takes_its_rider_to_the_apples(rider):
    ball = prop("SPHERE", 0.25 / 3**0.5, placed((0, 0, 1.2)), bulk=BulkSettings(mass=2))
    ground = playground(ball if rider == "ball" else at((0, 0, 0.9)), toys=[toy("PLATFORM", (0, 0, 0.9))])
    for _ in range(200):
        body = ground.simulation.states[0]
        way = (
            ground.game.apple[:3, 3] - body["position"] - (1.2 if rider == "ball" else 0.3) * body["velocity"]
        )[:2]
        play(ground, 0.1, tilt=0.6 * way / max(np.linalg.norm(way), 0.7))
    assert ground.game.best >= 3


def test_a_hand_tilts_the_platform_and_a_ball_that_falls_off_comes_back():
    ground = playground(prop("SPHERE", 0.15, placed((0, 0, 1.2))), toys=[toy("PLATFORM", (0, 0, 0.9))])
    ball = play(ground, 4, lambda t: (2.9, 0, 0.9 + 0.4 * min(t, 1)), trigger=True)[:, 0]
    assert ground.toys[0].slope == pytest.approx((0.4 / 2.9, 0), abs=0.01)
    assert ball[:, 0].min() < -2.9 or play(ground, 1.5, (2.9, 0, 1.3), trigger=True)[:, 0, 0].min() < -2.9
    play(ground, 1)
    assert ground.news.startswith("Off the edge")
    assert ground.game.is_on_platform(ground.simulation.states["position"][0])


@pytest.mark.parametrize("order", [1, -1])
def test_a_tilted_platform_stays_put_when_a_second_hand_grabs_it(order):
    platform = Toy(*toy("PLATFORM", (0, 0, 0.9)))
    first, second = (SimpleNamespace(position=np.array([x, 0, 0.9]), axes=np.eye(3)) for x in (2.9, -2.9))
    first.grip = ToyGrip(platform, first)
    first.position = first.position + (0, 0, 0.3)
    platform.slope = ToyGrip.slope_for([first])
    second.grip = ToyGrip(platform, second)
    assert ToyGrip.slope_for([first, second][::order]) == pytest.approx((0.3 / 2.9, 0), abs=0.002)


def test_a_toys_collider_moves_through_each_step():
    ramp = Toy(*toy("RAMP", (0, 0, 0)))
    ramp.target_matrix[0, 3] = 10
    for frame in range(3):
        before = ramp.matrix[0, 3]
        ramp.move(frame, STEP)
        travel = ramp.collider.positions_within(frame, 1) - ramp.collider.positions_within(frame, 0)
        assert travel[:, 0] == pytest.approx(ramp.matrix[0, 3] - before)
        assert travel[0, 0] > 0


def test_a_ramp_is_placed_by_hand_and_stays_on_the_ground():
    ground = playground(crate((9, 0, 0.15)), toys=[toy("RAMP", (0, 0, 0))])
    play(ground, 2, lambda t: (2 * min(t, 1), 0, 0.45 + min(t, 1)), trigger=True)
    assert ground.toys[0].matrix[:3, 3] == pytest.approx((2, 0, 0), abs=0.01)


def test_ice_and_masses_are_switched_live():
    def shoved(**switches):
        ground = playground(crate((0, 0, 0.15), 70), fade=0)
        play(ground, 0.2)
        ground.change(replace(ground.settings, **switches))
        return play(ground, 3, (0, -1, 0.15), squeeze=True)[-1, 0, 1]

    speed = 450 * 0.2 / 70
    assert shoved() == pytest.approx(speed**2 / (2 * 0.6 * 9.81), rel=0.2)
    assert shoved(ice=True) == pytest.approx(speed**2 / (2 * 0.05 * 9.81), rel=0.1)
    assert shoved(masses="PROPS") < 0.1 * shoved()


@pytest.mark.parametrize("masses", ["LIGHT", "HEAVY", "HEAD", "LEG"])
def test_a_walker_keeps_walking_when_its_masses_change(masses):
    ground = playground(ADULT, walkers="ROAM")
    play(ground, 1.5)
    ground.change(replace(ground.settings, masses=masses))
    play(ground, 3)
    assert ground.crowd.records["mass"][0] != pytest.approx(70, abs=3)
    assert ground.crowd.are_up[0]


def test_a_pinned_leg_holds_and_joints_break_only_when_they_may():
    ground = playground(ADULT, walkers="ROAM", pinned_leg=True)
    foot = ground.crowd.records["model"]["legs"][0, 0, 2]
    assert np.ptp(play(ground, 3)[:, foot], axis=0).max() < 0.02
    for breakable, power, breaks in ((True, 5, False), (False, 40, False), (True, 40, True)):
        ground = playground(ADULT, breakable=breakable, power=power)
        play(ground, 1, (0, -2, 1.65), trigger=True)
        assert ground.simulation.states["is_severed"].any() == breaks


def test_a_jelly_dents_is_carried_and_drifts_back_within_reach():
    ground = playground(jellies=[jelly(box(), (0, -2.5, 1.5))], stage=Environment(1, 24, gravity=(0, 0, 0)))
    play(ground, 1.5, lambda t: (0, -2.66 + 2 * t, 1.5), trigger=True)
    assert ground.soft_bodies.centres()[0, 1] > 0.2
    play(ground, 0.3, (0, 0.34, 1.5), trigger=True)
    play(ground, 6, (9, 0, 0))
    assert np.linalg.norm(ground.soft_bodies.centres()[0] - HEAD) < 1.6


def test_a_shot_pushes_a_jelly_which_pushes_a_crate_and_momentum_is_kept():
    block = jelly(box(), (0, 2, 0))
    ground = playground(
        crate((0, 2.5, 0)), jellies=[block], stage=Environment(1, 24, gravity=(0, 0, 0)), power=5
    )
    ground.soft_bodies._can_drift[:] = False
    centres = play(ground, 2, (0, 0, 0), trigger=True)
    crate_speed, shot_speed = (centres[-1, :2, 1] - centres[-2, :2, 1]) / STEP
    soft = ground.soft_bodies.simulation
    jelly_momentum = soft.arrays.nodes["mass"] @ soft.arrays.velocities[: soft.node_count, 1]
    assert crate_speed > 0.1
    assert centres[-1, 1, 1] < ground.soft_bodies.centres()[0, 1] < centres[-1, 0, 1]
    assert 4 * crate_speed + jelly_momentum + models.SHOT_MASS * shot_speed == pytest.approx(
        5 * models.SHOT_MASS, rel=0.05
    )


UPRIGHT = np.pi / 2, 0, 0


def nodes_of(ground):
    return ground.soft_bodies.simulation.node_positions(0)


def test_a_flag_flies_in_the_scenes_wind_and_a_hand_pulls_it():
    flag = cloth(grid(8, 1.0), (0.5, 0, 2), UPRIGHT, pins=lambda x, *_: x < -0.49)
    windy = Environment(1, 24, [FLOOR], winds=np.array([(0, 8.0, 0)]))
    ground = playground(jellies=[flag], stage=windy)
    play(ground, 2)
    assert nodes_of(ground)[:, 1].max() > 0.8
    tip = nodes_of(ground)[np.linalg.norm(nodes_of(ground) - (0, 0.6, 2), axis=1).argmin()].copy()
    play(ground, 1.5, lambda t: tip + min(t, 1) * ((0.5, -0.1, 2) - tip), trigger=True)
    assert nodes_of(ground)[:, 1].min() < -0.03
    assert nodes_of(ground)[:, 0].max() > 0.45


def test_a_cloth_is_picked_up_and_thrown():
    ground = playground(jellies=[cloth(grid(8, 0.6), (0, 0, 0.02), area_density=600)])
    play(ground, 1, lambda t: (0, 0, 0.07 + 1.4 * t), trigger=True)
    assert nodes_of(ground)[:, 2].min() > 0.9
    play(ground, 0.3, lambda t: (5 * t, 0, 1.47), trigger=True)
    play(ground, 1.5, (1.5, 0, 1.47))
    x, _, z = ground.soft_bodies.centres()[0]
    assert (x > 2, 0 < z < 0.2) == (True, True)


def test_a_jelly_is_shown_in_its_own_shape_beside_a_cloth():
    bodies = [cloth(grid(4), (5, 0, 1)), jelly(box(), (0, 0, 0.15))]
    soft = playground(jellies=bodies).soft_bodies.simulation
    skins = LiveSkins(soft.discretizations, soft.arrays.bodies["nodes"]).deform(soft.arrays.positions)
    for skin, body in zip(skins, bodies, strict=True):
        assert skin == pytest.approx(body.mesh.vertices[0], abs=1e-5)


def test_a_net_stops_a_shot():
    ground = playground(jellies=[net(21, 1.6, (0, 2, 1), UPRIGHT, axial_stiffness=5)])
    shot = play(ground, 1, (0, 0, 1), trigger=True)[:, 0]
    assert 1.9 < shot[:, 1].max() < 2.6
    assert not ground.shots.flying
    with pytest.raises(RidgeliftError, match="3,000 edges in all: simplify or hide Rope"):
        playground(jellies=[net(50, 4)])


def test_the_same_gestures_give_the_same_take_at_the_scenes_rate():
    def take():
        ground, recorder = playground(ADULT, crate((0, -1, 0.15)), walkers="ROAM"), Recorder(24, is_on=True)
        for step in range(181):
            play(ground, STEP, (0, -3, 1), trigger=step % 50 > 40)
            recorder.add_step(ground.moment(), STEP)
        return np.array([each.bodies["position"] for each in recorder.moments])

    assert len(first := take()) in (48, 49)
    assert np.array_equal(first, take())
