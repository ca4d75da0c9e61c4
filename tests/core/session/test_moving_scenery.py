"""The scene's looping animation, in flight and in the playground."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ridgelift.core.geometry.transforms import compose
from ridgelift.core.physics.collision.animated_bvh import AnimatedBvh, find_animated_triangles
from ridgelift.core.physics.collision.animation import CirculatingCollider, Loop, SceneAnimation
from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.rigid.actor import Environment
from ridgelift.core.session.playground.settings import PlaySettings
from ridgelift.core.session.playground.setup import PlaygroundSetup
from ridgelift.core.session.playground.takes import Recorder
from ridgelift.core.session.playground.world import STEP, Playground
from ridgelift.core.session.recording import clips, flight_file
from ridgelift.core.session.reports.inspection import inspect_flight, resimulate
from ridgelift.core.sports.flight.state import BODY_RADIUS, Event, Status
from tests.core.physics.test_walking import at
from tests.core.session.test_playground import crate, play, playground
from tests.flying import PLAIN, SQUARE, Pilot, arena_of, flapping, landscape, recorded, wall_at
from tests.jellies import box, jelly, tank

LOOP = Loop(first=1, length=240, fps=24, start=1)
SECONDS = np.arange(LOOP.length + 1) / LOOP.fps


def sliding(shape, velocity, name="", **options):
    matrices = np.repeat(shape.matrices, len(SECONDS), axis=0)
    matrices[:, :3, 3] += np.outer(SECONDS, velocity)
    return MovingCollider(shape.vertices[None], shape.faces, matrices, name, **options)


def deck(half_size, height):
    return replace(PLAIN, matrices=compose(np.diag([half_size, half_size, 1.0]), (0, 0, height))[None])


@pytest.mark.parametrize("time", [0.2, 3.5, 7.3])
def test_the_triangles_found_are_all_those_near_a_box_where_the_animation_has_them(time):
    ground = landscape(lambda x, y: 0 * x, size=10, nodes=30)
    frames = np.arange(9.0)
    waves = ground.vertices + np.sin(ground.vertices[:, :1] + frames[:, None, None]) * (0, 0, 1)
    turns = Rotation.from_rotvec(np.outer(frames, (0.1, 0, 0.2))).as_matrix()
    sea = MovingCollider(waves, ground.faces, compose(turns * (1, 2, 1), np.outer(frames, (0.1, 0, 0))))
    corners, shapes = np.zeros((2, 9000, 3)), np.zeros(3000, int)
    animated = AnimatedBvh.of(SceneAnimation(LOOP, [sea]), first_shape=5)
    query = np.array([[0.0, 0, -3, 2, 2, 3]])
    count = find_animated_triangles(animated, time, time, query, corners, shapes, 0)
    frame, blend = int(time), time % 1
    matrix, vertices = ((1 - blend) * rows[frame] + blend * rows[frame + 1] for rows in (sea.matrices, waves))
    triangles = (vertices @ matrix[:3, :3].T + matrix[:3, 3])[sea.faces]
    is_near = ((triangles.min(axis=1) <= query[0, 3:]) & (triangles.max(axis=1) >= query[0, :3])).all(axis=1)
    assert count == is_near.sum() > 20
    assert corners[1, : 3 * count].sum(axis=0) == pytest.approx(triangles[is_near].sum(axis=(0, 1)), abs=1e-3)
    assert set(shapes[:count]) == {5}


def test_a_blade_that_spins_fast_keeps_its_length_between_frames():
    def blade(degrees, **options):
        turns = Rotation.from_rotvec(np.outer(degrees, (0, 0, 1)), degrees=True).as_matrix()
        return MovingCollider(np.eye(3)[None], np.arange(3)[None], compose(turns, 0), **options)

    fan = blade([0, 10, 130], start=2, subframes={3: blade(np.linspace(10, 130, 9))})
    animated = AnimatedBvh.of(SceneAnimation(LOOP, [fan]), first_shape=0)
    corners, everywhere = np.zeros((2, 3, 3)), np.array([[-9.0, -9, -9, 9, 9, 9]])
    assert find_animated_triangles(animated, 3.0, 3.5, everywhere, corners, np.zeros(1, int), 0) == 1
    angles = np.radians([10, 70])
    assert corners[:, 0, :2] == pytest.approx(np.column_stack([np.cos(angles), np.sin(angles)]))


@pytest.mark.parametrize(("start", "stop", "crashes"), [(0, 240, True), (0, 48, False), (200, 240, False)])
def test_a_wall_is_hit_only_while_it_is_there(start, stop, crashes):
    wall = sliding(wall_at(100), (0, -20, 0), start=start, stop=stop)
    pilot = Pilot(arena_of(PLAIN, animation=SceneAnimation(LOOP, [wall])))
    track = pilot.fly(4)
    assert pilot.count(Event.CRASH) == crashes
    if crashes:  # They close at 30 m/s.
        assert track["place"][track["status"].argmax(), 1] == pytest.approx(100 / 3, abs=1)


def test_a_hawk_lands_on_a_deck_rides_it_takes_off_with_its_speed_and_falls_when_it_goes():
    def landed(**options):
        train = sliding(deck(30, 299), (0, 8, 0.5), **options)
        pilot = Pilot(arena_of(PLAIN, animation=SceneAnimation(LOOP, [train])))
        return pilot, pilot.fly(4)

    pilot, track = landed()
    assert track["status"][-90:].tolist() == [Status.PERCHED] * 90
    assert track["place"][-1] - track["place"][-91] == pytest.approx((0, 8, 0.5), abs=0.01)
    assert track["place"][-1, 2] == pytest.approx(299 + 4 * 0.5 + BODY_RADIUS, abs=0.02)
    assert 0 < pilot.player["height"] < BODY_RADIUS
    leap = pilot.fly(2, flapping)
    assert leap["velocity"][(leap["status"] == Status.FLYING).argmax(), 1] > 10
    assert landed(stop=72)[1]["status"][-1] == Status.FLYING


def test_a_slow_door_pushes_a_perched_hawk_and_a_lifts_chair_knocks_it_down():
    def perched_beside(collider):
        pilot = Pilot(arena_of(PLAIN, wall_at(3), animation=SceneAnimation(LOOP, [collider])), height=0.26)
        return pilot, pilot.fly(2.5)

    pilot, track = perched_beside(sliding(wall_at(1), (0, -2, 0)))
    assert (track["place"][:, 1] < 1 - 2 * STEP * np.arange(len(track)) - 0.9 * BODY_RADIUS).all()
    assert (pilot.count(Event.CRASH), track["place"][:, 2].min() > 0.24) == (0, True)
    upright = SQUARE[0][:, [2, 0, 1]]
    line = compose(np.tile(np.eye(3), (3, 1, 1)), [(-20, 0, 0), (20, 0, 0), (-20, 0, 0)])
    pilot, track = perched_beside(CirculatingCollider(upright, SQUARE[1], line, 240, np.array([0.1, 0.3])))
    assert np.flatnonzero(track["status"] == Status.CRASHED)[0] * STEP == pytest.approx(
        1.5 - 0.25 / 8, abs=0.03
    )


def test_a_recording_its_check_and_its_bake_keep_time_with_the_animation(tmp_path):
    loop = LOOP._replace(start=25)
    train = sliding(deck(30, 298.5), (0, 8, 0.5), "Train")
    animation = SceneAnimation(loop, [train])
    pilot = recorded(tmp_path / "ride.flight", animation=animation)
    pilot.fly(4)
    flight = flight_file.read(pilot.flight.finish(""))
    assert (flight.loop, flight.noted("contact")[0].details["object"]) == (loop, "Train")
    assert (resimulate(flight, arena_of(PLAIN, animation=animation)) == flight.body["place"]).all()
    assert not inspect_flight(flight.path, [PLAIN], False, animation)[0].new_contacts
    barred = SceneAnimation(loop, [train, sliding(wall_at(100), (0, -20, 0), "Door")])
    assert [each.name for each in inspect_flight(flight.path, [PLAIN], False, barred)[0].new_contacts] == [
        "Door"
    ]
    heights = clips.camera_clip(flight.path, 0, 24)[0][:, 2] - flight.player["head"][-1, 2]
    assert heights[110] == pytest.approx(train.matrices[110, 2, 3] + BODY_RADIUS, abs=0.02)


def test_in_the_playground_a_platform_carries_a_crate_a_jelly_and_a_walker_and_the_take_keeps_time():
    lift = sliding(deck(4, 0.5), (0.2, 0, 0.5), friction=1)
    animation = SceneAnimation(LOOP._replace(start=25), [lift])
    ground = playground(
        at((2, 0, 1)), crate((0, 0, 1.15)), jellies=[jelly(box(), (-2, 0, 1.2))], animation=animation
    )
    recorder = Recorder(24, is_on=True)
    for _ in range(180):
        play(ground, STEP)
        recorder.add_step(ground.moment(), STEP, animation.loop.time_at(ground.steps * STEP))
    assert ground.soft_bodies.centres()[0] == pytest.approx((-1.6, 0, 2.15), abs=0.08)
    assert (ground.crowd.are_up[0], ground.crowd.records["centre"][0, 2] > 2.8) == (True, True)
    body = ground.simulation.rigid_model.firsts[1]
    heights = [recorder.moments[frame].bodies["position"][body, 2] for frame in (40, 70)]
    assert heights == pytest.approx(lift.matrices[[40, 70], 2, 3] + 0.15, abs=0.008)


def test_a_paddle_pushes_a_jelly_in_a_tank():
    animation = SceneAnimation(LOOP, [sliding(wall_at(-0.3), (0, 1, 0))])
    setup = PlaygroundSetup([], {}, Environment(1, 24), (), [jelly(box())], [tank(5)], animation=animation)
    ground = Playground(setup, PlaySettings())
    play(ground, 1)
    assert ground.soft_bodies.centres()[0, 1] > 0.8
