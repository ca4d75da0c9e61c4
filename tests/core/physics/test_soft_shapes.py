"""What a jelly takes to be solid, and how exactly its pins are followed."""

from dataclasses import replace

import numpy as np
import pytest

from ridgelift.core.physics.rigid.actor import Environment
from ridgelift.core.physics.soft.clips import Modes
from ridgelift.core.physics.soft.skin import LiveSkins
from tests.jellies import (
    baked,
    ball,
    box,
    centre,
    floor,
    jelly,
    joined_meshes,
    played,
    shown,
    start,
    still,
    volume,
)


def lathed(*outline, sides=24):
    """Return the sheet that an outline of (radius, height) sweeps about Z."""
    angles = np.arange(sides) * 2 * np.pi / sides
    radii, heights = np.array(outline, float).T[..., None]
    vertices = np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), axis=2)
    grid = np.arange(radii.size * sides).reshape(-1, sides)
    next_ = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], next_[:-1], next_[1:], grid[1:]], axis=2).reshape(-1, 4)
    return vertices.reshape(-1, 3), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def globe_up_to(degrees):
    angles = np.radians(np.linspace(0, degrees, 13))
    return lathed(*zip(0.2 * np.sin(angles), -0.2 * np.cos(angles), strict=True))


def elbow():
    """Return a tube that is bent through half a turn."""
    vertices, faces = lathed(*((0.05, height) for height in np.linspace(0, np.pi, 16)))
    x, y, z = vertices.T
    return np.column_stack([(0.2 + x) * np.cos(z), y, (0.2 + x) * np.sin(z)]), faces


def scrambled(mesh):
    """Return it as loose triangles, some of them flipped."""
    is_flipped = np.random.default_rng(0).random((len(mesh[1]), 1)) < 0.4
    faces = np.where(is_flipped, mesh[1][:, ::-1], mesh[1])
    return mesh[0][faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3)


def without(mesh, faces):
    return mesh[0], np.delete(mesh[1], faces, axis=0)


# Each has a point in its air.
VESSELS = {
    "bowl": (globe_up_to(90), (0, 0, -0.08)),
    "scrambled bowl": (scrambled(globe_up_to(90)), (0, 0, -0.08)),
    "fishbowl": (globe_up_to(130), (0, 0, 0)),
    "tall cup": (lathed((0, 0), (0.05, 0), (0.06, 0.3)), (0, 0, 0.1)),
    "hat": (lathed((0.2, 0), (0.1, 0), (0.09, 0.15), (0, 0.16)), (0, 0, 0.08)),
    "cone": (lathed((0.15, 0), (0, 0.3)), (0, 0, 0.08)),
    "tube": (lathed((0.05, 0), (0.05, 0.5)), (0, 0, 0.25)),
    "elbow": (elbow(), (0, 0, 0.2)),
    "open box": (without(box(), range(90, 108)), (0, 0, 0)),
}
SOLIDS = {
    "globe with its pole cut off": (globe_up_to(160), globe_up_to(180)),
    "riddled ball": (without(ball(), range(0, 768, 7)), ball()),
    "scrambled and holed": (scrambled(without(ball(), range(0, 768, 40))), ball()),
    "holed slab": (without(box((0.6, 0.6, 0.15)), [98, 99]), box((0.6, 0.6, 0.15))),
}


def depth_at(model, point):
    lattice = model.jelly.lattice
    return -model.rest_shape.cage.field.at(
        lattice.coordinates_of(model.jelly.mesh.matrices[0, :3] @ [*point, 1])[None]
    )[0]


@pytest.mark.parametrize("kind", VESSELS)
def test_an_open_sheet_is_hollow(kind):
    mesh, air = VESSELS[kind]
    (model,) = start([jelly(mesh, rotation=(0.3, 0.5, 0.1))]).discretizations
    assert depth_at(model, air) < -0.5


@pytest.mark.parametrize("kind", SOLIDS)
def test_a_closed_mesh_with_small_holes_is_solid(kind):
    holed, whole = SOLIDS[kind]
    (model,) = start([jelly(holed, rotation=(0.3, 0.5, 0.1))]).discretizations
    assert model.volumes.sum() == pytest.approx(volume(*whole), rel=0.1)


def test_a_cup_on_a_solid_foot_is_hollow_only_above():
    foot = box(0.2)[0] - (0, 0, 0.1), box()[1]
    (model,) = start([jelly(joined_meshes(foot, lathed((0, 0), (0.08, 0), (0.1, 0.2))))]).discretizations
    assert depth_at(model, (0, 0, 0.12)) < -0.5 < 1 < depth_at(model, (0, 0, -0.1))


def test_a_jelly_falls_to_the_bottom_of_a_jelly_bowl():
    bowl = jelly(globe_up_to(90), (0, 0, 0.2), stiffness=1500)
    run = start([bowl, jelly(box(0.06), (0, 0, 0.3), cells=2)], floor())
    played(run, 14)
    assert 0.02 < centre(run, 1)[2] < 0.08


def test_a_hat_stays_on_a_head():
    hat = jelly(VESSELS["hat"][0], stiffness=300)
    run = start([hat], still(ball(0.085), (0, 0, 0.06)))
    played(run, 12)
    assert np.abs(shown(run) - hat.positions)[48:].max() < 0.03


def striding(frames, cuts):
    """Return two legs that are close enough to fuse, and stride. The top of one is left free."""
    leg, faces = box((0.1, 0.1, 0.6), cuts)
    vertices, faces = joined_meshes((leg - (0.051, 0, 0), faces), (leg + (0.051, 0, 0), faces))
    x, _, z = vertices.T
    swings = np.sin(np.arange(frames)[:, None] / 3) * np.sign(x) * np.minimum(z, 0)
    shapes = vertices + swings[..., None] * (0, 0.6, 0)
    body = jelly((vertices, faces), (0, 0, 1), paint={"Pin": 1.0 * (z < 0.15)}, cells=5)
    return replace(body, mesh=replace(body.mesh, vertices=shapes)), z < 0.15


@pytest.mark.parametrize(
    ("cuts", "settings"), [(6, {}), (6, {"loop": True}), (16, {}), (16, {"storage": "BONES"})]
)
def test_pinned_vertices_follow_an_animation_that_the_cage_cannot(cuts, settings):
    body, is_pinned = striding(19, cuts)
    (clip,), _ = baked([body], Environment(1, 24), 12, **settings)
    if isinstance(clip, Modes):
        rows = np.arange(12)
        local = body.mesh.vertices[0] + np.tensordot(clip.weights, clip.offsets, 1)
    else:
        rows = clip.rows
        local = clip.places
    errors = np.linalg.norm(local - body.mesh.vertices[rows], axis=2)
    assert errors[:, is_pinned].max() < 0.001
    assert 0.002 < errors[:, ~is_pinned].max() < 0.1


def test_live_pins_hold_exactly():
    vertices, faces = ball(cuts=12)
    is_pinned = vertices[:, 0] > 0.1
    run = start([jelly((vertices, faces), paint={"Pin": 1.0 * is_pinned}, cells=3)])
    played(run, 6)
    (local,) = LiveSkins(run.discretizations, run.arrays.bodies["nodes"]).deform(run.arrays.positions)
    assert np.abs(local - vertices)[is_pinned].max() < 1e-6 < 0.01 < np.abs(local - vertices).max()
