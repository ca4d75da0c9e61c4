"""Ropes, nets and tentacles: their length under load, their shape at rest, and what they stop."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

from ridgelift.core.physics.soft.body import Tie
from ridgelift.core.physics.soft.settings import ROPE_PRESETS
from ridgelift.core.runtime.errors import RidgeliftError
from tests.fabrics import net, rope
from tests.jellies import box, centre, floor, jelly, joined_meshes, played, shown, start, still
from tests.worlds import energy, frames_of, person, prop


def _ends(x, y, z):
    return np.isin(np.arange(len(x)), (0, len(x) - 1))


def _first(x, y, z):
    return np.arange(len(x)) == 0


@pytest.mark.parametrize(("count", "dip", "fps"), [(3, 0.6, 24), (3, 0.2, 60), (801, 0.6, 24)])
def test_a_rope_hangs_in_a_catenary(count, dip, fps):
    x = np.linspace(-1, 1, count)
    run = start([rope(np.column_stack([x, 0 * x, dip * (np.abs(x) - 1)]), pins=_ends)], fps=fps)
    played(run, 4 * fps, centre)
    scale = brentq(lambda a: a * np.sinh(1 / a) - np.hypot(1, dip), 0.1, 10)
    x, _, z = np.vstack([shown(run), run.node_positions(0)]).T
    catenary = scale * (np.cosh(x / scale) - np.cosh(1 / scale))
    assert np.abs(z - catenary).max() < 0.01 * -catenary.min()


def test_a_cable_that_overhangs_by_twice_its_bending_length_droops_by_41_degrees():
    points = np.linspace((-0.1, 0, 0), (1, 0, 0), 45)
    run = start([rope(points, pins=lambda x, y, z: x < 1e-6, rope_bending_length=50)])
    tip = played(run, 96)[-24:, -1].mean(axis=0)
    assert np.degrees(np.arctan2(-tip[2], tip[0])) == pytest.approx(41.5, abs=3)


@pytest.mark.parametrize("end", [(0, 0, -2), (2, 0, 0)])
def test_a_rope_holds_its_length_with_100_times_its_mass_hanging_or_swinging_on_it(end):
    line = rope([(0, 0, 0), end], pins=_first, ties=[Tie(np.array([1]), 0, 0)])
    states = [
        (np.linalg.norm(world.rigid.centres()[0]), energy(world))
        for world in frames_of([prop("SPHERE", 0.12, end, 20)], [line], frames=30)
    ]
    lengths, energies = np.transpose(states)
    assert lengths.max() < 2.02
    assert lengths[-1] > 1.9
    assert energies.max() < energies[0] + 2
    assert energies[-1] > energies[0] - 60


def test_a_person_who_falls_on_a_rope_tied_to_a_hand_is_not_thrown():
    actor = person((0, 0, 2))
    link = int(np.abs(actor.lead[1][:, 0, 3]).argmax())
    hand = actor.lead[1][link, :3, 3]
    line = rope(
        [hand + (0, 0, 0.3), hand + (0, 0.4, 0), hand], pins=_first, ties=[Tie(np.array([2]), 0, link)]
    )
    energies = [energy(world) for world in frames_of([actor], [line], frames=20)]
    assert max(energies) < energies[0] + 10
    assert energies[-1] > energies[0] - 70 * 9.81 * 2


def test_a_tentacle_holds_its_length():
    cord = box((0.02, 0.02, 2), 12)
    points, faces = joined_meshes(box(0.15), (cord[0] - (0, 0, 1.075), cord[1]))
    is_cord = 1.0 * (np.arange(len(points)) >= len(points) - len(cord[0]))
    frames = played(start([jelly((points, faces), paint={"Tentacle": is_cord, "Pin": 1 - is_cord})]), 24)
    assert -0.075 - frames[:, :, 2].min() < 2.04


@pytest.mark.parametrize("preset", ["STRING", "ROPE"])
def test_a_rope_hangs_over_a_thin_rail_and_over_another_rope(preset):
    settings = vars(ROPE_PRESETS[preset].settings)
    across = [(0.01, -1.01, 0.3), (0.01, 0.99, 0.3)]
    line = rope([(-1, 0, 0), (1, 0, 0)], pins=_ends, **settings)
    for others, colliders in ([], [still(box((3, 0.004, 0.004), 1))]), ([line], []):
        run = start([rope(across, **settings), *others], *colliders)
        played(run, 24, centre)
        heights = run.node_positions(0)[:, 2]
        assert heights.max() > -0.15
        assert heights.min() < -0.7


def test_a_tube_keeps_its_thickness_as_its_rope_falls_into_a_heap():
    line = rope([(0, 0, 0.1), (0.1, 0.05, 1.5)])
    side = np.cross(line.positions[1] - line.positions[0], (0, 1, 0))
    offsets = np.array([side, -side]) / np.linalg.norm(side) * line.radius
    line = replace(line, added_vertices=(line.divided.points[:, None] + offsets).reshape(-1, 3))
    tube = played(start([line], floor()), 36)[-1, 2:].reshape(-1, 2, 3)
    assert np.linalg.norm(tube[:, 0] - tube[:, 1], axis=1) == pytest.approx(2 * line.radius, rel=0.1)
    assert -1e-3 < tube[..., 2].min() < tube[..., 2].max() < 0.2  # A loop of it can stand up.


@pytest.mark.parametrize("kind", ["ball", "person"])
def test_a_safety_net_stops_70_kg_at_20_metres_a_second_and_takes_most_of_its_energy(kind):
    fall = 0, 0, -20
    actor = (
        prop("SPHERE", 0.2, (0.1, 0.2, 1), 70, fall)
        if kind == "ball"
        else person((0, 0, 1), (1.2, 0, 0), fall)
    )
    safety = net(25, 4, **vars(ROPE_PRESETS["SAFETY_NET"].settings))
    states = [
        (world.rigid.centres()[0, 2], energy(world)) for world in frames_of([actor], [safety], frames=9)
    ]
    heights, energies = np.transpose(states)
    assert -2 < heights.min() < -0.5
    assert heights[-1] > heights.min() + 0.2
    assert energies[-1] < 0.25 * energies[0]


def test_what_cannot_be_a_rope_is_named():
    for points, words in ([(0, 0, 0)], "no edges"), ([(0, 0, 0), (0, 0, 0)], "no length"):
        with pytest.raises(RidgeliftError, match=f"Rope: .*{words}"):
            start([rope(points)])
