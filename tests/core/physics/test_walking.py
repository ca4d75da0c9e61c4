from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks import walks
from benchmarks.falls import actor, ground, placed, posed
from benchmarks.walks import FLOOR, FPS, Walk, steady_goal
from ridgelift.core.physics.locomotion import cycles, mannequin
from ridgelift.core.physics.locomotion.goals import Goal
from ridgelift.core.physics.locomotion.state import FALLEN, FALLING, STANDING
from ridgelift.core.physics.rigid.actor import Environment, Push
from ridgelift.core.physics.skeleton import ragdoll as dolls
from ridgelift.core.physics.skeleton.settings import BulkSettings
from ridgelift.core.runtime.errors import RidgeliftError
from tests.characters import DOG, PERSON, TODDLER
from tests.dolls import block, rig_of

ADULT = replace(mannequin.actor(3), bulk=BulkSettings(mass=70))
# The slim Mannequin of 0.7, which users' files have, and on which the controller was tuned.
_WOODEN_SKIN = np.load(Path(__file__).parents[2] / "stored" / "wooden-mannequin.npz")
WOODEN = replace(mannequin.actor_with_skin(**_WOODEN_SKIN, frames=3), bulk=ADULT.bulk)


def at(place, heading=0.0, scale=1.0, like=ADULT):
    return actor(
        like.ragdoll,
        posed(like.ragdoll, placed(place, (0, 0, heading), scale)),
        bulk=BulkSettings(mass=70 * scale**3),
    )


def alone(order, seconds, *shapes, who=ADULT, **stage):
    return Walk.taken([who], [order], seconds, *shapes, **stage)


@pytest.mark.parametrize("speed", [-0.5, 0.4, 1.1, 1.8])
def test_it_walks_straight_at_the_speed_asked_without_sliding(speed):
    walk = alone(steady_goal(speed), 10)
    assert not walk.fell
    assert walk.speed == pytest.approx(speed, rel=0.1)
    assert np.abs(walk.path[:, 0]).max() < 0.35
    assert walk.slide < 0.02


@pytest.mark.parametrize(
    "shape",
    [walks.slope(25), walks.slope(-20), walks.stairs(), walks.rough()],
    ids=["up", "down", "steps", "bumps"],
)
def test_it_crosses_slopes_steps_and_bumps(shape):
    walk = alone(steady_goal(), 14, shape, who=WOODEN)
    assert not walk.fell
    assert walk.path[-1, 1] < -9


@pytest.mark.parametrize(
    "shape", [walks.slope(25), walks.slope(-20), walks.rough()], ids=["up", "down", "bumps"]
)
def test_the_clothed_figure_crosses_slopes_and_bumps(shape):
    walk = alone(steady_goal(), 14, shape)
    assert not walk.fell
    assert walk.path[-1, 1] < -9


def test_the_clothed_figure_mostly_crosses_steps():
    # A trip is chaotic, so which speed causes one depends on rounding.
    tries = [alone(steady_goal(speed), 14, walks.stairs()) for speed in np.linspace(1.05, 1.2, 8)]
    assert sum(not walk.fell and walk.path[-1, 1] < -9 for walk in tries) >= 5


def test_it_survives_nine_pushes_in_ten():
    # A stumble is chaotic, so which pushes fell it depends on rounding. Only their number is promised.
    assert sum(walks.survived(ADULT, force) for force in (250, 300, 350)) >= 108


def test_only_joint_torques_hold_it_up_so_on_no_friction_it_goes_nowhere():
    walk = alone(steady_goal(), 3, ground(0, 100, friction=0.0)[0])
    assert np.abs(walk.mass_centre[:, :2] - walk.mass_centre[0, :2]).max() < 0.2
    data = alone(steady_goal(), 2).play.simulation.data
    assert not data.qfrc_applied[:6].any()
    assert np.abs(data.xfrc_applied).max() < 2  # the air's drag, in N
    assert alone(steady_goal(assist=1), 3, ground(0, 100, friction=0.0)[0]).path[-1, 1] < -1


def test_it_stands_starts_and_stops_as_keyed():
    gait = np.repeat(steady_goal().gait, 10 * FPS, axis=0)
    gait[: 2 * FPS, 0] = gait[5 * FPS :, 0] = 0
    walk = alone(Goal(gait), 10)
    assert walk.walkers["steps"][2 * FPS, 0] == 0
    assert 2.5 < -walk.path[-1, 1] < 4
    assert (walk.walkers["state"][-FPS:] == STANDING).all()
    assert np.ptp(walk.path[-FPS // 2 :], axis=0).max() < 0.005


@pytest.mark.parametrize(("who", "force"), [(WOODEN, 1200), (ADULT, 1500)], ids=["wooden", "clothed"])
def test_a_hard_push_fells_it_and_it_lies_limp_without_a_launch(who, force):
    forces = np.zeros((7 * FPS + 1, 3))
    forces[2 * FPS : 2 * FPS + 6, 0] = force
    walk = alone(
        steady_goal(0), 7, who=who, pushes=[Push(np.tile((0, 0, 1.3), (len(forces), 1)), forces, 3.0)]
    )
    assert walk.walkers["state"][-1, 0] == FALLEN
    assert walk.mass_centre[:, 2].max() < walk.mass_centre[0, 2] + 0.15
    assert walk.jitter[-FPS // 2 :].max() < 0.002
    assert "fell at frame" in walk.play.notes[-1]


@pytest.mark.parametrize(("assist", "speed", "force"), [(1, 0, 4000), (1, 1.1, 6000), (0.7, 0, -4000)])
def test_assist_lets_go_of_a_walker_that_has_fallen(assist, speed, force):
    forces = np.zeros((5 * FPS + 1, 3))
    forces[FPS : FPS + 6, 0] = force
    push = Push(np.tile((0, -speed / 2, 1.3), (len(forces), 1)), forces, 0.5)
    walk = alone(steady_goal(speed, assist=assist), 5, pushes=[push])
    assert walk.walkers["state"][-1, 0] == FALLEN
    assert not walk.play.simulation.data.xfrc_applied[:, 3:].any()
    assert FPS * walk.jitter[-FPS // 2 :].max() < 0.3


def test_the_styles_differ_and_blend():
    def traits(**style):
        walk = alone(steady_goal(0.8, **style), 6)
        assert not walk.fell
        feet = walk.states["position"][3 * FPS :, walk.feet]
        return np.array(
            [walk.path[3 * FPS :, 2].mean(), feet[..., 2].max(), np.ptp(feet[..., 0].mean(axis=0))]
        )

    plain, sneak, march, swagger = traits(), traits(sneak=1), traits(march=1), traits(swagger=1)
    assert sneak[0] < plain[0] - 0.08
    assert march[1] > plain[1] + 0.08
    assert swagger[2] > plain[2] + 0.05
    assert traits(width=1.8)[2] > plain[2] + 0.08
    assert sneak[0] + 0.02 < traits(sneak=0.5)[0] < plain[0] - 0.02


@pytest.mark.parametrize("seed", range(6))
def test_any_size_build_and_heading_walks_on_rough_ground(seed):
    random = np.random.default_rng(seed)
    scale, heading = 3 ** random.uniform(-1, 1), random.uniform(-3, 3)
    doll = dolls.of_rig(rig_of((PERSON, TODDLER)[seed % 2]), {})
    who = actor(doll, posed(doll, placed((0, 0, 0), (0, 0, heading), scale)))
    size = scale * who.lead[1, 0, 2, 3] / scale / 0.95
    walk = alone(steady_goal(0.9 * size**0.5), 8 * size**0.5, walks.rough(0.7 * size), who=who)
    assert not walk.fell
    assert walk.path[-1, :2] @ (np.sin(heading), -np.cos(heading)) > 5 * size


def test_it_follows_a_curve_to_its_end_and_stops():
    angles = np.linspace(0, 1.5 * np.pi, 40)
    line = 3 * np.column_stack([1 - np.cos(angles), -np.sin(angles), 0 * angles])
    for drawn in (line, line[::-1]):
        walk = alone(steady_goal(line=drawn), 19)
        assert np.abs(np.hypot(walk.path[:, 0] - 3, walk.path[:, 1]) - 3).max() < 0.35
        assert np.linalg.norm((walk.path[-1] - line[-1])[:2]) < 0.5
        assert walk.walkers["state"][-1, 0] == STANDING


@pytest.mark.parametrize(
    "order",
    [{"target": np.array([(0, -8.0, 0)])}, {"line": np.array([(0, 0, 0), (0, -8.0, 0)])}],
    ids=["target", "line"],
)
@pytest.mark.parametrize(
    "obstacle",
    [block((2, 0.2, 1), placed((0.3, -4, 1))), block((1.5, 1, 1), placed((0, -4, -0.6), (np.pi / 4, 0, 0)))],
    ids=["wall", "steep"],
)
def test_it_goes_round_a_wall_and_round_steep_ground(order, obstacle):
    walk = alone(steady_goal(**order), 18, FLOOR, obstacle)
    assert not walk.fell
    assert np.abs(walk.path[:, 0]).max() > 1.6
    assert np.linalg.norm(walk.path[-1, :2] - (0, -8)) < 1


def test_where_there_is_no_way_it_stops_and_says_so():
    walk = alone(steady_goal(target=np.array([(0, -8.0, 0)])), 8, block((2, 3, 1), placed((0, -1, -1))))
    assert not walk.fell
    assert "found no way on" in walk.play.notes[-1]


def test_pursuit_heads_a_moving_target_off():
    times = np.arange(14 * FPS + 1)[:, None] / FPS
    target = (-4, -6, 0) + times * (0.7, 0, 0)
    walk = alone(steady_goal(1.4, target=target), 14)
    assert walk.path[:, 0].min() > -1.5  # Aimed at the target itself, it would go to -2.
    assert np.linalg.norm((walk.path - target)[-3 * FPS :, :2], axis=1).max() < 1.5


def test_punches_land_and_topple():
    dazes = []
    for aside in (0, 0.3, -0.4, 0.5):
        fighters = [WOODEN, at((aside, -3, 0), np.pi, like=WOODEN)]
        fight = Walk.taken(
            fighters, [steady_goal(rival=1, punches=True), steady_goal(rival=0, punches=True)], 30
        )
        first = np.flatnonzero((fight.walkers["state"] >= FALLING).any(axis=1))[0]
        assert (fight.walkers["punch_count"][first] > 0).all()
        dazes.append(fight.walkers["daze"].max())
    assert max(dazes) > 1  # a knockout
    peace = Walk.taken(fighters, [steady_goal(rival=1), steady_goal(rival=0)], 10)
    assert (peace.walkers["state"][-1] == STANDING).all()


def test_clothed_fighters_topple_too():
    goals = [steady_goal(rival=1, punches=True), steady_goal(rival=0, punches=True)]
    fight = Walk.taken([ADULT, at((0.3, -3, 0), np.pi)], goals, 30)
    assert (fight.walkers["state"] >= FALLING).any()
    assert (fight.walkers["punch_count"][-1] > 0).all()


def test_a_cycle_loops_in_place():
    motion, footfalls, speed = cycles.bake_walk_cycle(ADULT, steady_goal(1.2).gait[0], Environment(1, 24))
    assert np.allclose(motion[0], motion[-1], atol=1e-6)
    assert np.ptp(motion[:, 0, :3, 3], axis=0).max() < 0.1
    assert [side for _, side in footfalls] == [0, 1]
    assert speed == pytest.approx(1.2, rel=0.1)


def test_what_cannot_walk_is_refused_by_name():
    dog = dolls.of_rig(rig_of(DOG), {})
    with pytest.raises(RidgeliftError, match="it cannot walk: it is not a biped"):
        alone(steady_goal(), 1, who=actor(dog, dog.rest))
    with pytest.raises(RidgeliftError, match="gravity"):
        alone(steady_goal(), 1, gravity=(0, 0, 0))
