"""Drag, lift, currents and wakes, and the jellyfish that swims in them."""

from dataclasses import replace

import numpy as np
import pytest

from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.eddies import EDDY_WAVES
from ridgelift.core.physics.soft.jellyfish import Jellyfish
from ridgelift.core.physics.soft.settings import JellyfishSettings
from ridgelift.core.physics.soft.shape_matching import fit_rigid_motion
from tests.jellies import ball, box, centre, jelly, placed, played, start, tank

CALM = {"lift": "WEIGHTLESS", "drag": 2}


def _cube(**values):
    return [jelly(box(), cells=2, **values)]


def test_drag_gives_the_coasting_distance_the_sinking_speed_and_the_time_to_take_up_a_current():
    assert played(start(_cube(velocity=(1, 0, 0)), waters=[tank(**CALM)]), 120, centre)[
        -1, 0
    ] == pytest.approx(0.5, rel=0.005)
    sinking = played(start(_cube(density=1250), waters=[tank(drag=2)]), 120, centre)[:, 2]
    assert (sinking[-2] - sinking[-1]) * 24 == pytest.approx(9.81 * 0.2 / 2, rel=0.001)
    run = start(_cube(), waters=[tank(**CALM, current=(0, 1, 0))])
    played(run, 12)
    assert run.arrays.velocities[:, 1].mean() == pytest.approx(1 - np.exp(-1), rel=0.001)


def test_form_drag_gives_a_cube_its_terminal_speed():
    sinking = played(start(_cube(density=1250), waters=[tank(drag=0, form_drag=1.05)]), 96, centre)[:, 2]
    assert (sinking[-2] - sinking[-1]) * 24 == pytest.approx(
        np.sqrt(2 * 250 * 9.81 * 0.3 / (1000 * 1.05)), rel=0.2
    )


def test_a_light_slab_floats_at_archimedes_depth():
    slab = jelly(box((0.6, 0.6, 0.2)), (0, 0, 0.5), density=300, cells=12)
    height = played(start([slab], waters=[tank(1, (0, 0, -1), drag=6)]), 288, centre)[-1, 2]
    assert height == pytest.approx(0.1 - 0.3 * 0.2, abs=0.004)


def test_eddies_have_no_sources():
    wave_vectors = EDDY_WAVES[:, :3]
    amplitudes = EDDY_WAVES[:, 3:6]
    assert np.abs((wave_vectors * amplitudes).sum(axis=1)).max() < 1e-12
    assert (amplitudes**2).sum() / 2 == pytest.approx(1)


def test_walls_keep_a_body_in_and_without_them_it_leaves_and_falls():
    def path(walls):
        return played(
            start(_cube(velocity=(4, 1, 2)), waters=[tank(1.5, lift="WEIGHTLESS", drag=0.2, walls=walls)]), 72
        )

    assert np.abs(path("CLOSED")).max() < 1.505
    assert path("NONE")[-1, :, 2].max() < -5


def test_a_passing_object_draws_a_body_after_it():
    fish = MovingCollider(
        ball(0.2)[0][None], ball()[1], np.array([placed((frame / 12 - 2, 0.4, 0)) for frame in range(49)])
    )
    drawn, left = (
        played(start(_cube(), fish, waters=[tank(**CALM, wakes=each)]), 48, centre)[-1, 0] for each in (1, 0)
    )
    assert drawn > 0.1
    assert abs(left) < 1e-6


def _jellyfish(**changes):
    made = Jellyfish.of(JellyfishSettings())
    mesh = made.vertices.astype(float), made.quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return jelly(mesh, paint=made.paint, **made.values | changes)


def test_a_jellyfish_pulses_and_swims_bell_first():
    fish = _jellyfish()
    assert 540 < len(fish.positions) < 580
    run = start([fish], waters=[tank(lift="WEIGHTLESS", form_drag=1.2)])
    frames = played(run, 120)
    assert len(run.discretizations[0].rest_shape.tentacles) == 11
    widths = np.ptp(frames[:, :240, 0], axis=1)
    rise = frames[-1, :240].mean(axis=0) - frames[0, :240].mean(axis=0)
    assert 0.7 < widths.min() / widths[0] < 0.88
    assert rise[2] > 0.3 > 3 * np.abs(rise[:2]).max()
    a, b = fish.mesh.faces[:, :2].T
    stretch = np.linalg.norm(frames[:, a] - frames[:, b], axis=2) / np.linalg.norm(
        frames[0, a] - frames[0, b], axis=1
    )
    assert stretch[:, a >= 240].max() < 1.5


def test_eddies_turn_a_jellyfish():
    run = start([_jellyfish(pulse=0)], waters=[tank(lift="WEIGHTLESS", swirl=0.3)])
    frames = played(run, 96)[:, :240]
    assert np.trace(fit_rigid_motion(frames[0], frames[-1], np.ones(240))[0]) < 1 + 2 * np.cos(0.2)


def test_each_tentacle_takes_up_a_current_by_its_own_drag():
    fish = _jellyfish(pulse=0)
    fish = replace(fish, paint={**fish.paint, "Pin": 1 - fish.paint["Tentacle"]})
    run = start([fish], waters=[tank(lift="WEIGHTLESS", drag=0.3, current=(0.3, 0, 0))])
    # Righting pulls the tentacles straight, which moves their tips in still water too.
    drift = played(run, 12)[-1] - played(start([fish], waters=[tank(lift="WEIGHTLESS", drag=0.3)]), 12)[-1]
    tentacles = run.discretizations[0].rest_shape.tentacles[:8]
    tips = [each.vertices[each.parameters.argmax()] for each in tentacles]
    assert np.corrcoef(fish.paint["Drag"][tips], drift[tips, 0])[0, 1] > 0.97
