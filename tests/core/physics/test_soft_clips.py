"""Wobble against the oscillator that it is, and what a bake is stored as."""

from dataclasses import replace

import numpy as np
import pytest

from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.rigid.actor import Environment
from ridgelift.core.physics.soft import wobble
from ridgelift.core.physics.soft.body import Wobbler
from ridgelift.core.physics.soft.clips import Modes, Poses
from ridgelift.core.physics.soft.settings import WobbleSettings
from tests.jellies import baked, ball, box, floor, jelly, placed, volume


@pytest.mark.parametrize("fps", [72, 90])
def test_the_jelly_demos_spring(fps):
    """Its k of 0.1 and d of 0.75 a frame are this oscillator."""
    swing = np.arccos((1.75 - 0.075) / (2 * np.sqrt(0.75)))
    decay = -np.log(0.75) / 2
    frequency = np.hypot(swing, decay) * fps / (2 * np.pi)
    ratio = decay / np.hypot(swing, decay)
    assert (frequency, ratio) == pytest.approx(({72: 3.38, 90: 4.22}[fps], 0.488), abs=0.005)
    assert 2 * np.pi / swing == pytest.approx(24.41, abs=0.005)
    targets = np.minimum(np.arange(60.0), 1)[:, None]
    x = (
        targets
        + wobble.spring_offsets(targets, targets[0], WobbleSettings(frequency, ratio, trail=1), fps, 1)
    ).ravel()
    assert x[1:5] == pytest.approx([0.075, 0.200625, 0.354797, 0.518816], abs=1e-6)
    assert (x.argmax(), x.max()) == (12, pytest.approx(1.17398, abs=1e-5))
    assert 1 + np.argmax((np.abs(np.diff(x)) < 1e-3) & (0.1 * np.abs(1 - x[:-1]) < 1e-3)) == 35


@pytest.mark.parametrize("fps", [24, 60, 240])
def test_a_sudden_stop_rings_as_an_oscillator_at_any_frame_rate(fps):
    seconds = np.arange(fps) / fps
    angular_frequency = 2 * np.pi * 3
    ratio = 0.2
    lag = wobble.spring_offsets(
        np.zeros((fps, 1)), np.array([-2 / fps]), WobbleSettings(3, ratio), fps
    ).ravel()
    ringing = angular_frequency * np.sqrt(1 - ratio**2)
    assert (
        np.abs(
            lag - 2 / ringing * np.exp(-ratio * angular_frequency * seconds) * np.sin(ringing * seconds)
        ).max()
        < 0.003
    )


def test_a_steady_speed_leaves_no_lag():
    targets = np.arange(24.0)[:, None]
    assert np.abs(wobble.spring_offsets(targets, targets[0] - 1, WobbleSettings(), 24)).max() < 1e-12


def _shaken(frames, **values):
    vertices, faces = ball(cuts=12)
    moves = np.array([placed((0.3 * np.sin(frame / 3), 0, 0), (0, 0, frame / 9)) for frame in range(frames)])
    return Wobbler(MovingCollider(vertices[None], faces, moves), **values)


def test_a_wobble_needs_few_keys_and_holds_its_base_and_its_reach():
    wobbler = _shaken(200, settings=WobbleSettings(1.3, 0.05, reach=0.1))
    clip = wobble.bake(wobbler, 200, 0, 24)
    offsets = np.linalg.norm(np.tensordot(clip.weights, clip.offsets, 1), axis=2)
    heights = wobbler.positions[:, 2]
    assert len(clip.offsets) <= 20
    assert offsets[:, heights.argmin()].max() < 1e-6
    assert offsets.max() == pytest.approx(0.04, abs=0.001)


@pytest.mark.parametrize("seed", range(3))
def test_modes_are_within_their_tolerance(seed):
    random = np.random.default_rng(seed)
    offsets = np.einsum(
        "fk,k,kvx->fvx", random.normal(size=(40, 30)), 0.6 ** np.arange(30), random.normal(size=(30, 500, 3))
    )
    clip = Modes.of(lambda batch: offsets[:, batch], 40, 500, 0.01)
    assert len(clip.offsets) < 20
    assert 0 <= clip.weights.min() < clip.weights.max() <= 1
    assert np.abs(np.tensordot(clip.weights, clip.offsets, 1) - offsets).max() < 0.0101


def test_a_loop_has_no_jump_and_does_not_shrink():
    body = jelly(box(), (0, 0, 0.4), (0.6, 0.3, 0), (2, 0, 0), cells=3)
    (clip,), _ = baked([body], Environment(1, 24, [floor()]), 48, loop=True)
    assert isinstance(clip, Poses)
    strides = np.linalg.norm(clip.places - np.roll(clip.places, 1, axis=0), axis=2).max(axis=1)
    assert strides[0] < 2 * max(strides[1], strides[-1]) < 0.1
    assert np.abs(volume(clip.places, box()[1]) / 0.027 - 1).max() < 0.08


def test_a_dense_jelly_on_a_moving_object_plays_as_its_cage_does():
    body = jelly(ball(cuts=30), (0, 0, 0.3), cells=4)
    moving = replace(
        body, mesh=replace(body.mesh, matrices=np.array([placed((0.01 * at, 0, 0.3)) for at in range(60)]))
    )
    (clip,), _ = baked([moving], Environment(1, 24, [floor()]), 60)
    assert len(clip.offsets) < 30
    heights = 0.3 + (ball(cuts=30)[0] + np.tensordot(clip.weights, clip.offsets, 1))[..., 2]
    assert -0.005 < heights.min() < 0.002


def test_a_stiffness_past_what_the_cells_allow_is_said():
    _, notes = baked([jelly(box(0.02), stiffness=1e5, cells=4)], Environment(1, 24), 2)
    assert notes == ["Jelly was simulated at 144 kPa, the most that its cells allow"]
