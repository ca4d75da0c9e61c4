"""Bone chains, against analytic values and among bodies and the scene."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.falls import actor, ground, placed
from ridgelift.core.physics.air import AIR_DENSITY
from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.rigid.actor import ANIMATED, Environment
from ridgelift.core.physics.rigid.baking import bake_ragdolls
from ridgelift.core.physics.skeleton.ragdoll import of_rig
from ridgelift.core.physics.skeleton.settings import BakeSettings, BoneSettings
from tests.characters import DOG, PERSON, PONYTAIL, TAIL, chain
from tests.dolls import block, prop, rig_of

HOOK = {"hook": (None, (0, 0, 2.1), (0, 0, 2), 0)}
FREE = {"stiffness": 0, "damping": 0, "density": 25_000}


def _marked(bones, *firsts, **values):
    settings = BoneSettings(chain=True, **{f"chain_{name}": value for name, value in values.items()})
    return of_rig(rig_of(bones), dict.fromkeys(firsts, settings))


def _rope(end, count, radius=0.01, **values):
    return _marked(HOOK | chain("rope", "hook", (0, 0, 2), end, count, radius), "rope.0", **values)


def _bake(doll, path=None, seconds=2, fps=24, strength=ANIMATED, others=(), blend=None, **environment):
    """Return the motion of a ragdoll whose armature has the matrix `path(seconds)`."""

    def links(time):
        return path(time * 24 / fps) @ doll.rest if path else doll.rest

    actors = [actor(doll, links, seconds * fps / 24, strength=strength), *others]
    (motions, _), _ = bake_ragdolls(actors, Environment(1, fps, **environment), blend or BakeSettings())
    return motions[0]


def _ends(doll, motion, number=0):
    """Return the far ends of a chain's bones, (frames, bones, 3)."""
    swung = doll.chains[number]
    matrices = motion[:, list(swung.links)]
    return matrices[..., :3, 3] + np.einsum("fbij,bj->fbi", matrices[..., :3, :3], swung.ends)


def _bends(doll, motion, number=0):
    """Return the greatest angle in degrees by which each bone of a chain leaves its first local pose."""
    links = np.array(doll.chains[number].links)
    local = (np.linalg.inv(motion[:, np.array(doll.parents)[links]]) @ motion[:, links])[..., :3, 1]
    return np.degrees(np.arccos((local * local[0]).sum(axis=2).clip(-1, 1))).max(axis=0)


def _least_gap(doll, motion, number=0):
    """Return how near the ends of a chain's bones come to the bodies that are not its own."""
    ends = _ends(doll, motion, number)
    gaps = []
    for body in (body for body in doll.bodies if body.link not in doll.chain_links):
        to_body = np.linalg.inv(motion[:, body.link])
        local = np.einsum("fij,fbj->fbi", to_body[:, :3, :3], ends) + to_body[:, None, :3, 3]
        gaps.append(body.shape.distances(local.reshape(-1, 3)).min())
    return min(gaps)


def _dance(time):
    """Run in a zigzag, bob, bow and spin."""
    position = 0.4 * np.sin(4 * time), -2 * time, 0.05 * np.sin(16 * time)
    return placed(position, (0, 0, 2.5 * np.sin(3 * time))) @ placed(turn=(0.3 * np.sin(5 * time), 0, 0))


# A rod swings about its end, and a limp chain in the first mode of Bessel's function.
@pytest.mark.parametrize(("count", "frequency"), [(1, 1.5**0.5), (8, 2.4048 / 2)])
def test_it_swings_with_the_period_of_a_pendulum_and_keeps_its_energy(count, frequency):
    doll = _rope((0.1, 0, 2 - 0.99**0.5), count, **FREE)
    swing = _ends(doll, _bake(doll, seconds=8))[..., 0].mean(axis=1)
    crossings = np.flatnonzero(swing[:-1] * swing[1:] < 0)
    times = (crossings + swing[crossings] / (swing[crossings] - swing[crossings + 1])) / 24
    assert 2 * np.diff(times).mean() == pytest.approx(2 * np.pi / (frequency * 9.81**0.5), rel=0.01)
    assert 0.9 < np.abs(swing[-24:]).max() / swing[0] < 1.01


@pytest.mark.parametrize("count", [3, 24])
def test_a_limp_chain_comes_to_hang_straight_and_keeps_its_length(count):
    doll = _rope((1, 0, 2), count, stiffness=0, damping=0.6)
    ends = _ends(doll, _bake(doll, seconds=5))
    assert ends[-1, -1] == pytest.approx((0, 0, 1), abs=0.005)
    assert np.linalg.norm(np.diff(ends, axis=1), axis=2) == pytest.approx(1 / count)


def test_stiffness_holds_a_pose_whatever_the_size_and_the_number_of_bones():
    def sag(length, count, stiffness):
        doll = _rope((length, 0, 2), count, 0.02 * length, stiffness=stiffness, damping=1)
        return (2 - _ends(doll, _bake(doll))[-1, -1, 2]) / length

    # A beam whose rigidity falls with the square of the mass beyond sags by 7 / (4 x 64 x Stiffness⁴).
    sags = [sag(1, 6, 0.7), sag(0.2, 6, 0.7), sag(1, 16, 0.7)]
    assert sags == pytest.approx([7 / (4 * 64 * 0.7**4)] * 3, rel=0.15)
    assert sag(1, 6, 1) < 0.04


def test_the_wind_leans_a_rod_to_where_its_drag_balances_its_weight():
    doll = _rope((0, 0, 1), 1, 0.02, stiffness=0, damping=1, density=300)
    x, _, z = _ends(doll, _bake(doll, seconds=20, winds=np.array([(5.0, 0, 0)])))[48:, 0].mean(axis=0)
    angle = np.arctan2(x, 2 - z)
    drag = AIR_DENSITY * 1.1 * 0.02 * (5 * np.cos(angle)) ** 2
    assert drag == pytest.approx(300 * np.pi * 0.02**2 * 9.81 * np.sin(angle), rel=0.1)


def test_every_bone_bends_outside_a_body_that_plays_its_animation_at_any_frame_rate():
    doll = _marked(PERSON | PONYTAIL | TAIL, "hair.0", "tail.0")
    motion = _bake(doll, _dance)
    animation = np.array([_dance(frame / 24) @ doll.rest for frame in range(len(motion))])
    assert np.delete(motion - animation, doll.chain_links, axis=1) == pytest.approx(0, abs=1e-9)
    for number in range(2):
        assert _bends(doll, motion, number).min() > 8
        assert _least_gap(doll, motion, number) > 0.015
    finer = _bake(doll, _dance, fps=120)[::5]
    assert np.linalg.norm(_ends(doll, finer) - _ends(doll, motion), axis=2).mean() < 0.01


def test_it_lies_on_a_floor_a_thin_rail_and_a_loose_prop():
    doll = _rope((1, 0, 2), 8, 0.02, stiffness=0)
    floor = block((5, 5, 0.5), placed((0, 0, 1.2)))
    heights = _ends(doll, _bake(doll, static_colliders=[floor]))[..., 2]
    assert heights.min() > 1.715
    assert heights[-1, -3:] == pytest.approx(1.72, abs=0.002)
    rail = block((0.003, 5, 0.003), placed((0.4, 0, 1.9)))
    assert _ends(doll, _bake(doll, static_colliders=[rail]))[-1, 3:, 0].min() > 0.3
    crate = prop("HULL", (0.5, 0.5, 0.1), placed((0.7, 0, 1.7)), seconds=2, strength=ANIMATED)
    assert _ends(doll, _bake(doll, others=[crate]))[-1, -3:, 2] == pytest.approx(1.82, abs=0.003)


def test_a_fast_wall_sweeps_it_aside_and_a_hidden_prop_does_not():
    doll = _rope((0, 0, 1), 6)
    places = np.array([placed((min(0.25 * frame - 1, 0.3), 0, 0.8)) for frame in range(49)])
    wall = block((0.005, 1, 0.7), np.eye(4))
    ends = _ends(
        doll, _bake(doll, moving_colliders=[MovingCollider(wall.vertices[None], wall.faces, places)])
    )
    is_behind = (ends[..., 0] < places[:, :1, 3]) & (ends[..., 2] < 1.49)
    assert not is_behind[:10].any()
    crate = prop("BOX", (0.2, 0.2, 0.2), placed((0.1, 0, 1.1)), seconds=2, strength=ANIMATED)
    tips = _ends(doll, _bake(doll, others=[crate], hidden={1: np.arange(49) < 24}))[:, -1, 0]
    assert np.abs(tips[:24]).max() < 0.001
    assert tips[-1] < -0.1


def test_a_cut_in_the_animation_does_not_whip_it():
    doll = _rope((0, 0, 1), 5)
    ends = _ends(doll, _bake(doll, lambda time: placed((3 * (time > 1), 0, 0))))
    assert ends[-20:, -1] == pytest.approx(np.tile((3, 0, 1), (20, 1)), abs=0.002)


def test_it_blends_in_and_out():
    doll = _rope((1, 0, 2), 4, stiffness=0)
    heights = _ends(doll, _bake(doll, blend=BakeSettings(blend_in=20, blend_out=10)))[:, -1, 2]
    assert heights[[0, 3, -1]] == pytest.approx(2, abs=0.01)
    assert heights[25] < 1.5


@pytest.mark.parametrize("turn", [-0.3, 0.3])
def test_a_ragdolls_unmarked_ponytail_and_tail_bend_at_every_bone_and_do_not_tremble(turn):
    doll = of_rig(rig_of(PERSON | PONYTAIL | TAIL), {})
    start = placed((0, 0, 0.1), (turn, 0.05, 0))
    motion = _bake(doll, lambda _: start, seconds=5, strength=0, static_colliders=[ground()[0]])
    assert [len(each.links) for each in doll.chains] == [5, 6]
    for number in range(2):
        ends = _ends(doll, motion, number)
        assert _bends(doll, motion, number).min() > 3
        assert ends[..., 2].min() > 0.005
        assert np.abs(np.diff(ends[-12:], 2, axis=0)).max() < 0.0005  # It may still be sliding off the back.


def test_only_slender_appendages_that_the_user_has_left_alone_are_chains_by_themselves():
    cape = chain("cape", "ribs", (0, 0.3, 1.45), (0, 0.3, 0.7), 4, 0.2)
    tongue = chain("tongue", "skull", (0, 0, 1.62), (0, -0.09, 1.62), 3, 0.01)
    for bones in (PERSON | cape | tongue, DOG):
        assert not of_rig(rig_of(bones), {}).chains
    tailless = {name: bone for name, bone in DOG.items() if name not in ("tail", "tip")}
    dog = of_rig(rig_of(tailless | chain("tail", "rump", (0, 0.36, 0.52), (0, 0.75, 0.5), 9, 0.02)), {})
    assert [dog.names[link] for link in dog.chain_links] == [f"tail.{index}" for index in range(9)]
    assert not of_rig(rig_of(PERSON | PONYTAIL), {"hair.2": BoneSettings(body="ALWAYS")}).chains


def test_an_unmarked_ponytail_plays_its_animation_until_it_is_let_go():
    doll = of_rig(rig_of(PERSON | PONYTAIL), {})
    playing = actor(doll, lambda time: _dance(time) @ doll.rest, 2, strength=ANIMATED)
    strengths = playing.strengths.copy()
    strengths[24:, np.isin(doll.body_links, doll.chain_links)] = 0
    actors = [replace(playing, strengths=strengths)]
    ((motion,), _), _ = bake_ragdolls(actors, Environment(1, 24), BakeSettings())
    assert _bends(doll, motion[:23]).max() < 0.1
    assert _bends(doll, motion).min() > 5


def test_long_pigtails_are_not_taken_for_arms():
    bones = dict(PERSON)
    for name, side in (("left", 1), ("right", -1)):
        bones |= chain(name, "skull", (0.08 * side, 0.04, 1.72), (0.2 * side, 0.15, 1.25), 8, 0.025)
    doll = of_rig(rig_of(bones), {})
    assert [doll.name_of(doll.roles[role]) for role in ("Left Forearm", "Head")] == ["forearm.L", "skull"]
    assert [len(each.links) for each in doll.chains] == [8, 8]
