"""Rigid bodies, characters and jellies acting on each other."""

from dataclasses import replace

import numpy as np
import pytest

from ridgelift.core.physics.locomotion import mannequin
from ridgelift.core.physics.locomotion.baking import WalkSimulation
from ridgelift.core.physics.locomotion.goals import Goal
from ridgelift.core.physics.rigid.actor import ANIMATED, Environment
from ridgelift.core.physics.skeleton.settings import MotionSettings
from ridgelift.core.physics.soft.body import Tie
from ridgelift.core.physics.world.world import World
from tests.fabrics import cloth, grid
from tests.jellies import WEIGHTLESS, ball, box, centre, floor, is_inside, jelly, shown, start, still
from tests.worlds import FPS, energy, faults_in, frames_of, momentum, person, prop

FOAM = {"stiffness": 25, "poisson": 0.25, "damping": 0.15, "density": 50, "friction": 0.8}


def block(size, indenter_radius=0, **values):
    """Return a jelly box that stands on the floor."""
    return replace(jelly(box(size), (0, 0, size[2] / 2), **values), indenter_radius=indenter_radius)


@pytest.mark.parametrize(
    ("radius", "mass", "kilopascals", "poisson"),
    [(0.2, 10, 25, 0.25), (0.25, 40, 60, 0.45), (0.2, 1, 25, 0.3)],
)
def test_a_resting_ball_makes_the_dent_that_hertz_gives(radius, mass, kilopascals, poisson):
    size = 1.2, 1.2, 0.7
    soft = block(size, radius, stiffness=kilopascals, poisson=poisson, density=30, damping=0.5)
    resting = prop("SPHERE", radius, (0.01, 0.02, size[2] + radius), mass)
    heights = [world.rigid.centres()[0, 2] for world in frames_of([resting], [soft], floor(), frames=30)]
    modulus = 1000 * kilopascals
    own_sag = 30 * 9.81 * size[2] ** 2 / (2 * modulus)
    hertz = (3 * mass * 9.81 * (1 - poisson**2) / (4 * modulus * radius**0.5)) ** (2 / 3)
    assert heights[0] - own_sag - np.mean(heights[-10:]) == pytest.approx(hertz, rel=0.25)


@pytest.mark.parametrize(("kind", "mass", "speed"), [("SPHERE", 4, 5), ("BOX", 50, 10), ("CAPSULE", 1, 20)])
def test_a_prop_that_hits_a_free_jelly_keeps_the_momentum_and_gains_no_energy(kind, mass, speed):
    thrown = prop(kind, (0.08, 0.12, 0.08), (-0.5, 0.03, 0), mass, (speed, 0, 0), (0.3, 0.2, 0.1))
    rows = [
        (momentum(world), energy(world, gravity=0), centre(world.soft)[0])
        for world in frames_of([thrown], [jelly(box(0.4))], frames=12, gravity=WEIGHTLESS)
    ]
    momenta, energies, travels = map(np.array, zip(*rows, strict=True))
    assert np.abs(momenta - momenta[0]).max() < 0.02 * mass * speed
    assert energies.max() <= energies[0]
    assert travels[-1] > 0.05


def test_a_heavy_ball_bounces_on_a_light_elastic_block():
    soft = block((1, 1, 0.4), 0.15, stiffness=100, density=50, damping=0)
    dropped = prop("SPHERE", 0.15, (0, 0, 1.55), 14)
    heights = [
        world.rigid.centres()[0, 2] - 0.55 for world in frames_of([dropped], [soft], floor(), frames=26)
    ]
    assert 0.65 < max(heights[14:]) < 1


@pytest.mark.parametrize("rotation", [(np.pi / 2, 0, 0), (0, 0, 0)], ids=["flat", "feet first"])
def test_foam_slows_a_falling_person_and_is_not_pierced(rotation):
    mat = block((2.2, 2.2, 0.6), 0.25, **FOAM)
    falling = person((0, 0, 0.9 + (rotation[0] == 0)), rotation, (0, 0, -np.sqrt(2 * 9.81 * 2)))
    dents, lowest = [], []
    for world in frames_of([falling], [mat], floor(), frames=20):
        tops = world.soft.discretizations[0].rest[:, 2] > 0.59
        dents.append(0.6 - world.soft.node_positions(0)[tops, 2].min())
        lowest.append(world.rigid.centres()[:, 2].min())
    assert 0.1 < max(dents) < 0.55
    assert min(lowest) > 0.1


def test_a_heavy_jelly_does_not_swallow_a_light_prop_on_the_floor():
    light = prop("BOX", (0.25, 0.07, 0.07), (0, 0, 0.07), 0.5)
    heavy = jelly(box(0.6, 8), (0, 0, 0.5), velocity=(0, 0, -5))
    for world in frames_of([light], [heavy], floor(), frames=20):
        assert not is_inside(world.rigid.centres(), shown(world.soft), heavy.mesh.faces).any()
        assert 0.05 < world.rigid.centres()[0, 2] < 0.5


def test_a_sleeping_jelly_wakes_for_a_prop_that_falls_on_it():
    soft = block((0.5, 0.5, 0.3), damping=1)
    rows = [
        (world.soft.arrays.bodies["state"]["is_asleep"][0], world.rigid.centres()[0, 2])
        for world in frames_of([prop("BOX", 0.1, (0, 0, 25), 2)], [soft], floor(), frames=62)
    ]
    is_asleep, heights = np.transpose(rows)
    assert is_asleep.any()
    assert heights.min() > 0.15


def test_a_prop_hangs_from_a_jelly_that_it_is_tied_to():
    mesh = box((0.1, 0.1, 0.5), 5)
    top, bottom = mesh[0][:, 2] > 0.24, mesh[0][:, 2] < -0.24
    bar = jelly(
        mesh, (0, 0, 1), paint={"Pin": 1.0 * top}, stiffness=100, poisson=0, density=200, damping=1, cells=10
    )
    bar = replace(bar, ties=[Tie(np.flatnonzero(bottom), actor=0, link=0)])
    heights = [
        world.rigid.centres()[0, 2]
        for world in frames_of([prop("BOX", 0.05, (0, 0, 0.7), 4)], [bar], frames=30)
    ]
    assert heights[0] - np.mean(heights[-12:]) == pytest.approx(4 * 9.81 * 0.5 / (100e3 * 0.01), rel=0.25)


@pytest.mark.parametrize(("density", "is_felled"), [(1000, True), (2, False)])
def test_only_a_heavy_jelly_knocks_down_an_animated_character(density, is_felled):
    standing = person((0, 0, 1.01))
    standing = replace(
        standing, strengths=standing.strengths + ANIMATED, motion=MotionSettings(limp_on_impact=3)
    )
    thrown = jelly(box(0.3), (0, 0.6, 1.3), velocity=(0, -6, 0), density=density, cells=3)
    *_, world = frames_of([standing], [thrown], floor(), frames=8)
    assert (world.rigid.actors["vigour"][0] == 0) == is_felled
    assert centre(world.soft)[1] > -0.1 or is_felled


def walked(soft_body, frames):
    """Return a world after the mannequin has walked in it, and the frame of any fall."""
    environment = Environment(1, FPS, [floor()])
    walk = WalkSimulation([mannequin.actor(frames)], {0: Goal()}, environment, [soft_body])
    world = World(walk.simulation, [soft_body], environment)
    for _ in walk.frames():
        pass
    return world, walk.falls.get(0)


def test_a_walker_kicks_a_light_jelly_along():
    world, fall = walked(jelly(box(0.3), (0, -0.8, 0.15), density=30, cells=3), frames=60)
    assert fall is None
    assert np.linalg.norm(centre(world.soft)[:2] - (0, -0.8)) > 0.3


def test_a_walker_that_starts_on_a_mat_walks_on_it():
    mat = jelly(box((1.2, 4, 0.12)), (0, -1.5, 0.06), **FOAM | {"stiffness": 200})
    world, fall = walked(mat, frames=60)
    assert fall is None
    assert world.rigid.centres()[0, 1] < -1
    assert world.rigid.centres()[:, 2].min() > 0.1


@pytest.mark.parametrize(
    ("mesh", "speed"), [(box(0.5, 12), 1), (box((0.6, 1.2, 0.25), 12), 5), (ball(0.3, 12), 5)]
)
def test_a_thin_rail_does_not_cut_a_jelly(mesh, speed):
    height = np.ptp(mesh[0][:, 2]) / 2
    falling = jelly(mesh, (0, 0.013, height + 0.02), velocity=(0, 0, -speed))
    simulation = start([falling], still(box((6, 0.004, 0.004), 1)))
    for _ in range(10):
        simulation.step()
        assert shown(simulation)[:, 2].max() > 0.05
    assert not is_inside([(0, 0, -0.01), (0.1, 0, -0.01)], shown(simulation), mesh[1]).any()


@pytest.mark.parametrize("seed", [2, 4, 126])
def test_nothing_is_launched_or_lost_in_a_random_heap(seed):
    assert not faults_in(seed)


def test_a_pole_with_a_flag_tied_inside_it_falls_and_lies_still():
    pole = prop("BOX", (0.015, 0.3, 0.015), (0, 0, 0.8), 0.27)
    flag = cloth(grid(9, 0.2), (0.1, 0, 0.8), cloth_resolution=8)
    flag = replace(flag, ties=[Tie(np.flatnonzero(flag.positions[:, 0] < 0.001), actor=0, link=0)])
    path = np.array([world.rigid.centres()[0] for world in frames_of([pole], [flag], floor(), frames=30)])
    assert path[14:, 2].max() < 0.1
    assert np.linalg.norm(path[-1, :2]) < 0.2
    assert np.linalg.norm(path[-1] - path[-5]) < 0.01
