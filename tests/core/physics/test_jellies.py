"""A soft body's material against analytic values, and its cage on meshes of every kind."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.soft import skin, stepping
from ridgelift.core.physics.soft.proxies import ProxyArrays
from ridgelift.core.physics.soft.settings import PRESETS
from ridgelift.core.physics.soft.shape_matching import shape_matching
from ridgelift.core.physics.soft.state import Contact, Link, Pin
from ridgelift.core.runtime.errors import RidgeliftError
from tests.jellies import (
    WEIGHTLESS,
    ball,
    box,
    centre,
    everyone,
    floor,
    jelly,
    joined_meshes,
    least_corner,
    pile,
    placed,
    played,
    shown,
    start,
    still,
    volume,
)


def test_free_fall_is_that_of_900_small_steps():
    path = played(start([jelly(box())], fps=90, rate=900), 90, centre)
    assert -path[-1, 2] == pytest.approx(4.91045, abs=1e-5)


@pytest.mark.parametrize("substeps", [10, 40])
def test_a_kilogram_on_a_link_stretches_and_swings_as_a_spring(substeps):
    link = np.zeros(1, Link.dtype)
    link["nodes"][0, 1] = 1
    link["weights"][0, :2] = 1, -1
    link["rest_length"] = 1
    link["compliance"] = 0.01
    cube = start([jelly(box(), cells=1, damping=0)]).arrays
    cube.bodies["cells"] = 0
    cube.bodies["links"] = 0, 1
    cube.bodies["state"]["substeps"] = substeps
    cube.positions[:2] = [(0, 0, 0), (0, 0, -1)]
    cube.inverse_masses[:2] = 0, 1
    cube.accelerations[0] = 0
    cube = cube._replace(links=link)
    drops = []
    for _ in range(90 * 7):
        stepping.run_substeps(
            cube,
            ProxyArrays.none(),
            np.zeros(0, Contact.dtype),
            np.zeros(0, Contact.dtype),
            np.zeros(0, Pin.dtype),
            np.empty((2, 8, 3)),
            1 / (90 * substeps),
            0,
            substeps,
            substeps,
        )
        drops.append(-1 - cube.positions[1, 2])
    crossings = np.flatnonzero(np.diff(np.array(drops) > 0.0981))[::2]
    assert np.diff(crossings).mean() / 90 == pytest.approx(0.628, abs=0.002)
    peaks = [max(drops[first:last]) for first, last in pairwise(crossings[:3])]
    assert (np.mean(peaks) + min(drops[crossings[0] : crossings[1]])) / 2 == pytest.approx(0.0981, abs=1e-4)


def _bar(length, **values):
    mesh = box((0.1, 0.1, length), 10)
    top, tip = (mesh[0][:, 2] * side > length / 2 - 1e-6 for side in (1, -1))
    return jelly(mesh, paint={"Pin": 1.0 * top}, poisson=0.3, **values), tip


@pytest.mark.parametrize(("cells", "fps"), [(10, 90), (10, 24), (20, 24), (0, 60)])
def test_a_hanging_bar_stretches_by_hookes_law(cells, fps):
    bar, tip = _bar(0.5, stiffness=100, cells=cells)
    assert -0.25 - played(start([bar], fps=fps), 2 * fps)[-1, tip, 2].mean() == pytest.approx(
        0.01226, rel=0.03
    )


def test_a_cantilever_sags_as_a_beam():
    bar, tip = _bar(1, rotation=(0, np.pi / 2, 0), stiffness=5000, cells=20, damping=0.4)
    sag = -played(start([bar], gravity=(0, 0, -1)), 48)[-1, tip, 2].mean()
    assert sag == pytest.approx(1.5 * 1000 / (5e6 * 0.1**2), rel=0.05)


def test_painted_stiffness_gives_where_it_is_low():
    bar, tip = _bar(0.5, stiffness=400, cells=10)
    soft = replace(bar, paint={**bar.paint, "Stiffness": np.full(len(tip), 0.5)})
    firm, weak = (-0.25 - played(start([each]), 48)[-1, tip, 2].mean() for each in (bar, soft))
    assert weak / firm == pytest.approx(0.03**-0.5, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_inner_forces_keep_momentum_and_damping_keeps_a_spin(seed):
    random = np.random.default_rng(seed)
    run = start([jelly(ball(), damping=0.5, memory=2 * (seed == 2), cells=5)], gravity=WEIGHTLESS)
    masses = run.discretizations[0].masses
    velocities = run.arrays.velocities
    positions = run.arrays.positions
    velocities += random.normal(0, 0.3, positions.shape) + np.cross((1, 2, 0), positions) + (1, 0, 0)

    def momenta(_):
        return masses @ velocities, masses @ np.cross(positions - centre(run), velocities)

    linear, angular = played(run, 24, momenta).swapaxes(0, 1)
    assert np.abs(linear - linear[0]).max() < 1e-8
    assert np.linalg.norm(angular[-1] - angular[0]) < 0.04 * np.linalg.norm(angular[0])


def test_an_unloaded_body_keeps_its_shape():
    frames = played(start([jelly(ball(), rotation=(1, 2, 3), stiffness=100)], gravity=WEIGHTLESS), 12)
    assert np.abs(frames - frames[0]).max() < 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_the_cage_reproduces_any_affine_map_with_weights_that_bones_can_hold(seed):
    random = np.random.default_rng(seed)
    vertices, faces = ball()
    lumpy = (
        vertices * random.uniform(0.4, 1.5, 3) * (1 + 0.3 * np.sin(vertices @ random.normal(0, 15, (3, 1))))
    )
    (model,) = start([jelly((lumpy, faces), random.normal(size=3), random.normal(size=3))]).discretizations
    linear = random.normal(size=(3, 3))
    shift = random.normal(size=3)
    mapped = skin.deform(model, (model.rest @ linear + shift)[None])[0]
    assert np.abs(mapped - (model.jelly.positions @ linear + shift)).max() < 1e-9
    assert model.rest_shape.skin.weights.min() > -1e-9
    assert model.volumes.sum() == pytest.approx(volume(lumpy, faces), rel=0.06)


def test_shape_matching_leaves_a_rigid_move_alone_and_pulls_a_dent_out():
    rest = ball()[0]
    move = placed((1, 2, 3), (2, 0, 1))
    masses = np.ones(len(ball()[0]))
    assert np.abs(shape_matching(rest, rest @ move[:3, :3].T + move[:3, 3], masses, 3, 0.01)).max() < 1e-12
    assert np.allclose(shape_matching(rest, 0.5 * rest, masses, 1 / (2 * np.pi), 1), 0.25 * rest)


def _flipped(vertices, faces):
    return vertices, np.where(np.random.default_rng(0).random((len(faces), 1)) < 0.4, faces[:, ::-1], faces)


SPOILT = {
    "coarse": box(0.3, 1),
    "dense": box(0.3, 40),
    "holed": (box()[0], box()[1][:-4]),
    "inside out": (box()[0], box()[1][:, ::-1]),
    "flipped here and there": _flipped(*box()),
    "loose triangles": (box()[0][box()[1]].reshape(-1, 3), np.arange(324).reshape(-1, 3)),
    "walled within": joined_meshes(
        *((box((0.15, 0.3, 0.3))[0] + (x, 0, 0), box()[1]) for x in (-0.075, 0.075))
    ),
    "another inside": joined_meshes(box(), ball(0.1)),
    "stray vertices": (np.vstack([box()[0], (0, 0, 0)]), np.vstack([box()[1], (0, 0, 1)])),
}


@pytest.mark.parametrize("kind", SPOILT)
def test_a_cube_squashes_alike_whatever_its_mesh(kind):
    runs = (
        start([jelly(mesh, (0, 0, 0.4), stiffness=20, cells=4)], floor()) for mesh in (box(), SPOILT[kind])
    )
    clean, spoilt = (played(run, 16, centre)[:, 2] for run in runs)
    assert clean.min() < 0.135
    assert np.abs(clean - spoilt).max() < 0.008


def test_a_bounce_is_the_same_at_any_frame_rate():
    paths = [
        played(start([jelly(box(), (0, 0, 0.5), cells=4)], floor(), fps=fps), fps, centre)[:: fps // 12, 2]
        for fps in (12, 24, 60, 120)
    ]
    assert np.ptp(paths, axis=0).max() < 0.01


def test_a_sheet_falls_flat_and_stays_on_the_floor():
    sheet = box((0.5, 0.5, 0), 8)
    frames = played(start([jelly(sheet, (0, 0, 0.5), (0.4, 0, 0), cells=8)], floor()), 60)
    assert frames[..., 2].min() > -0.003
    assert frames[-1, :, 2].max() < 0.02


def test_parts_that_share_a_cell_do_not_fuse():
    prongs = joined_meshes(*((box((0.2, 0.2, 0.2))[0] + (x, 0, 0), box()[1]) for x in (-0.13, 0.13)))
    last = played(start([jelly(prongs, paint={"Pin": 1.0 * (prongs[0][:, 0] < 0)}, cells=3)]), 12)[-1]
    assert np.abs(last[:56] - prongs[0][:56]).max() < 1e-3
    assert last[56:, 2].max() < -1


def test_a_confined_pile_keeps_its_volume_and_comes_to_rest():
    run = start(pile(48), floor(), still(box((1.7, 1.7, 9), 1), (0.6, 0.6, 3)))
    frames = played(run, 120, everyone)
    assert frames[..., 2].min() > -0.002
    assert frames[-1, ..., 2].max() > 0.7
    assert np.abs(volume(frames[-1], box()[1]) / 0.027 - 1).max() < 0.05
    assert least_corner(run) > 0
    assert np.abs(frames[-1] - frames[-2]).max() < 0.003


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_survives_a_fall_and_only_those_that_dent_stay_dented(name):
    values = {key: value for key, value in PRESETS[name]._asdict().items() if key != "label"}
    run = start([jelly(box(0.1), (0, 0, 1), cells=4, **values)], floor())
    frames = played(run, 96)
    assert frames[..., 2].min() > -0.001
    assert (np.ptp(frames[-1] - frames[-1].mean(axis=0), axis=0).min() > 0.03) and least_corner(run) > 0
    edges = np.linalg.norm(frames[-1, :, None] - frames[-1], axis=2) / (
        np.linalg.norm(frames[0, :, None] - frames[0], axis=2) + 1e-9
    )
    assert (edges[edges > 0].min() < 0.88) == bool(values["yields_at"])


def test_pins_follow_their_animation_and_the_rest_trails():
    vertices, faces = box((0.1, 0.1, 0.4), 4)
    moves = np.array([placed((0.3 * np.sin(frame / 4), 0, 0)) for frame in range(25)])
    top = vertices[:, 2] > 0.19
    body = replace(
        jelly((vertices, faces), paint={"Pin": 1.0 * top}), mesh=MovingCollider(vertices[None], faces, moves)
    )
    errors = np.linalg.norm(played(start([body]), 24) - vertices - moves[:, None, :3, 3], axis=2)
    assert errors[:, top].max() < 0.002
    assert errors.max() > 0.1


def test_a_throw_carries_on():
    path = played(start([jelly(box(), velocity=(3, 0, 0))], gravity=WEIGHTLESS), 24, centre)
    assert path[-1] == pytest.approx((3, 0, 0), abs=1e-6)


def test_the_same_input_gives_the_same_motion():
    first, second = (played(start(pile(6), floor()), 24, everyone) for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        ((box()[0], box()[1][:0]), "it has no faces"),
        ((box()[0] * (1, 0, 0), box()[1]), "its faces have no area"),
        ((box()[0] * (1, 1, np.nan), box()[1]), "not numbers"),
        (box(1e-5), "from 1 mm to 10 km"),
    ],
)
def test_an_unusable_mesh_is_named(mesh, cause):
    with pytest.raises(RidgeliftError, match=f"Blob: .*{cause}"):
        start([jelly(box()), jelly(mesh, name="Blob")])


def test_a_body_that_is_torn_apart_is_named():
    vertices, faces = box()
    rack = MovingCollider(
        np.array([vertices * (1, 1, 1 + 20 * frame) for frame in range(12)]), faces, placed()[None], "Blob"
    )
    run = start([replace(jelly(box(), paint={"Pin": np.ones(56)}), mesh=rack)])
    with pytest.raises(RidgeliftError, match=r"Blob: it was torn apart at frame \d"):
        played(run, 11, shown)
