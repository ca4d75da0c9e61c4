"""Cloth against analytic and published values, on meshes of every kind, and among colliders."""

from dataclasses import replace

import numpy as np
import pytest

from ridgelift.core.physics.air import AIR_DENSITY
from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.rigid.actor import Environment
from ridgelift.core.physics.skeleton.settings import BulkSettings
from ridgelift.core.physics.soft.cloth.model import ClothModel
from ridgelift.core.physics.soft.cloth.remeshing import edges_of, lengths_of
from ridgelift.core.physics.soft.hands import Hand
from ridgelift.core.physics.soft.settings import SoftBakeSettings, SwimSettings
from ridgelift.core.physics.soft.skin import LiveSkins
from ridgelift.core.physics.world.baking import bake_world
from ridgelift.core.physics.world.setup import WorldSetup
from ridgelift.core.runtime.errors import RidgeliftError
from tests.fabrics import UPRIGHT, cloth, crossings, grid, in_wind, rim, strains
from tests.jellies import (
    WEIGHTLESS,
    ball,
    box,
    centre,
    floor,
    jelly,
    joined_meshes,
    placed,
    played,
    shown,
    start,
    still,
    tank,
)
from tests.worlds import frames_of, prop

COARSE = {"cloth_resolution": 16}


def _hoist(x, y, z):
    return x < x.min() + 1e-6


def _flag(**settings):
    return cloth(grid((19, 13), (1.5, 1)), (0, 0, 2), UPRIGHT, _hoist, **COARSE | settings)


def _area(points, faces):
    a, b, c = points[faces.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def test_a_level_sheet_falls_at_the_terminal_velocity_of_a_flat_plate():
    run = start([cloth(grid(9), cloth_resolution=8)])
    heights = played(run, 24, centre)[:, 2]
    assert (heights[-2] - heights[-1]) * 24 == pytest.approx((0.15 * 9.81 / (0.6 * AIR_DENSITY)) ** 0.5, 0.02)


def test_a_strip_that_overhangs_droops_as_its_bending_length_says():
    """This is the cantilever test of ASTM D1388, with Peirce's formula."""
    mesh = grid((31, 5), (0.24, 0.032))
    strip = cloth(mesh, pins=lambda x, y, z: x < -0.075, bending_length=10, cloth_resolution=11)
    tip = played(start([strip]), 20)[-1, mesh[0][:, 0] > 0.119].mean(axis=0)
    droop = np.arctan2(-tip[2], tip[0] + 0.08)
    assert 0.2 * np.cbrt(np.cos(droop / 2) / (8 * np.tan(droop))) == pytest.approx(0.1, rel=0.05)


def test_an_elastic_curtain_stretches_by_hookes_law():
    curtain = cloth(grid(13), rotation=(0, np.pi / 2, 0), pins=_hoist, tensile_stiffness=0.03, **COARSE)
    hem = played(start([curtain]), 60)[-1, :, 2].min()
    assert -1 - hem == pytest.approx(0.15 * 9.81 * 2**2 / (2 * 30), rel=0.3)


def _draped(count, fps=24):
    body = cloth(grid(count), (0, 0, 0.55), cloth_resolution=30)
    run = start([body], still(ball(0.5, 8)), fps=fps)
    return body, played(run, int(1.5 * fps))[:: fps // 12], centre(run)[2]


def test_a_drape_over_a_ball_does_not_depend_on_the_mesh_or_the_frame_rate():
    heights = []
    for count, fps in (20, 24), (100, 24), (2, 60):
        body, frames, height = _draped(count, fps)
        heights.append((height, frames[-1, [0, count - 1, -count, -1], 2].mean()))
        assert max(strains(body, frame).max() for frame in frames) < 0.02
        assert np.linalg.norm(frames, axis=2).min() > 0.49
        assert not crossings(frames[-1], body.mesh.faces)
    of_centre, of_corners = np.transpose(heights)
    assert np.ptp(of_centre) < 0.02
    assert np.ptp(of_corners) < 0.1
    assert of_corners.max() < -0.5


def test_a_cloth_folds_on_itself_without_crossing_and_comes_to_rest():
    body = cloth(grid(25), (0, 0, 1.1), (1.45, 0.1, 0), cloth_resolution=24)
    frames = played(start([body], floor()), 120)
    assert max(crossings(frame, body.mesh.faces) for frame in frames[:48:6]) == 0
    assert max(strains(body, frame).max() for frame in frames[::3]) < 0.02
    assert frames[:, :, 2].min() > 0
    assert frames[-1, :, 2].max() < 0.5
    assert np.abs(frames[-1] - frames[-6]).max() < 1e-3


def test_a_cloth_on_a_faceted_ball_falls_asleep():
    run = start([cloth(grid(17), (0, 0, 0.55), **COARSE)], still(ball(0.5, 4)))
    path = played(run, 168, centre)
    assert run.arrays.bodies["state"]["is_asleep"][0]
    assert path[-1] == pytest.approx(path[72], abs=0.005)


def test_one_cloth_lands_on_another():
    hammock = cloth(grid(13), pins=rim, cloth_resolution=12)
    run = start([hammock, cloth(grid(9, 1), (0, 0, 0.3), (0, 0, 0.5), cloth_resolution=8)])
    played(run, 24)
    assert centre(run, 1)[2] > shown(run)[:, 2].min()
    assert not crossings(*joined_meshes((shown(run), grid(13)[1]), (shown(run, 1), grid(9)[1])))


@pytest.mark.parametrize("kind", ["spike", "rail"])
def test_nothing_slips_between_the_vertices(kind):
    spike = np.array([(0, 0, 0), (0.1, 0, -2), (-0.1, 0.1, -2), (-0.1, -0.1, -2)])
    mesh = (spike, np.array([(0, 1, 2), (0, 2, 3), (0, 3, 1)]))
    mesh = box((3, 0.01, 0.01), 1) if kind == "rail" else mesh
    run = start([cloth(grid(13), (0.03, 0.07, 0.3), cloth_resolution=12)], still(mesh))
    for frame in played(run, 24)[::3]:
        assert not crossings(*joined_meshes((frame, grid(13)[1]), mesh))
    assert shown(run)[:, 2].max() > -0.1


@pytest.mark.parametrize(("friction", "slides"), [(0.6, False), (0.2, True)])
def test_friction_holds_a_cloth_on_a_slope_or_lets_it_slide(friction, slides):
    slope = 0.4, 0, 0
    body = cloth(grid(7, 1), rotation=slope, friction=friction, cloth_resolution=6)
    body = replace(body, swim=SwimSettings(drag=0))
    path = played(start([body], floor(slope)), 24, centre)
    acceleration = np.linalg.norm(path[24] - 2 * path[18] + path[12]) * 4**2
    assert acceleration == pytest.approx(slides * 9.81 * (np.sin(0.4) - 0.2 * np.cos(0.4)), 0.05, 1e-3)


def test_a_flag_hangs_in_still_air_and_flies_and_flutters_in_a_wind():
    limp, flying = (played(in_wind([_flag()], (speed, 0, 0)), 60)[36:, -1] for speed in (0, 6))
    assert limp[:, 0].mean() < 0
    assert flying[:, 0].mean() > 0.5
    assert flying[:, 1].std() > 0.04
    assert np.count_nonzero(np.diff(np.sign(np.diff(flying[:, 1])))) >= 4


def test_a_current_carries_a_cloth_and_a_dense_one_sinks_slowly():
    body = replace(cloth(grid(7, 1), cloth_resolution=6), bulk=BulkSettings(density=1500))
    path = played(start([body], waters=[tank(current=(0.3, 0, 0))]), 48, centre)
    velocity = (path[-1] - path[-2]) * 24
    assert velocity[0] == pytest.approx(0.3, abs=0.02)
    assert -0.1 < velocity[2] < -0.005


def _baked(bodies, frames, winds=(0, 0, 0), **settings):
    environment = Environment(1, 24, winds=np.array([winds], float))
    setup = WorldSetup(soft_bodies=bodies, environment=environment, frames=frames)
    return bake_world(setup, SoftBakeSettings(**settings)).clips


def test_full_pins_follow_their_animation_exactly():
    body = cloth(grid(40, 1), pins=_hoist, cloth_resolution=10)
    shapes = np.array([body.positions + (0, 0.1 * np.sin(frame / 3), 0) for frame in range(12)])
    matrices = np.array([placed((0.01 * frame**2, 0, 0)) for frame in range(12)])
    body = replace(body, mesh=MovingCollider(shapes, body.mesh.faces, matrices))
    (clip,) = _baked([body], 12)
    is_pinned = body.paint["Pin"] > 0
    assert clip.places[:, is_pinned] == pytest.approx(shapes[clip.rows][:, is_pinned], abs=1e-6)
    assert strains(body, clip.places[-1]).max() < 0.02


def test_a_looped_flag_has_no_jump():
    (clip,) = _baked([_flag()], 36, winds=(6, 0, 0), loop=True)
    steps = np.linalg.norm(np.diff(clip.places, axis=0, append=clip.places[:1]), axis=2).mean(axis=1)
    assert steps[-1] < 1.5 * steps[:-1].max()


def test_a_flag_whose_edge_is_inside_its_pole_hangs_calmly():
    pole = still(box((0.3, 0.3, 3), 1), (-0.75, 0, 1.5))
    frames = played(start([_flag()], pole), 72)
    assert max(strains(_flag(), frame).max() for frame in frames) < 0.03
    assert np.abs(frames[-1] - frames[-2]).max() < 0.02


@pytest.mark.parametrize("gap", [-1e-7, 0, 1e-7])
def test_a_loose_flag_that_starts_against_its_pole_blows_away(gap):
    pole = still(box((0.1, 0.1, 5), 1), (-0.8 - gap, 0, 1.5))
    assert played(in_wind([replace(_flag(), paint={})], (9, 0, 0), pole), 12)[-1, :, 0].min() > -0.5


def test_a_cloth_rests_on_a_jelly_and_does_not_change_the_substeps_of_another():
    far = jelly(box(), (5, 0, 0.5))
    together = start(
        [cloth(grid(9, 0.6), (0, 0, 0.4), cloth_resolution=8), jelly(box(), (0, 0, 0.15)), far], floor()
    )
    alone = start([jelly(box(), (0, 0, 0.15)), jelly(box(), (-5, 0, 0.15)), far], floor())
    for run in together, alone:
        played(run, 12)
    assert shown(together)[40, 2] == pytest.approx(shown(together, 1)[:, 2].max(), abs=0.02)
    assert centre(together, 2) == pytest.approx(centre(alone, 2), abs=0.005)
    skins = LiveSkins(together.discretizations, together.arrays.bodies["nodes"])
    assert skins.deform(together.arrays.positions)[0] + (0, 0, 0.4) == pytest.approx(
        shown(together), abs=1e-6
    )


def test_a_hand_smaller_than_a_face_pushes_a_cloth_and_a_grip_carries_it():
    for grips, direction in (False, 1), (True, -1):
        run = start([cloth(grid(7), cloth_resolution=6)], fps=90, gravity=WEIGHTLESS)
        for step in range(45):
            run.step([Hand(np.array([0.1, 0.2, -0.1 + direction * step / 90]), radius=0.04, grips=grips)])
        assert (direction * shown(run)[:, 2]).max() > 0.25


def test_a_sheet_stops_70_kg_at_20_metres_a_second():
    shot = prop("SPHERE", 0.2, (0.1, 0.2, 1), 70, (0, 0, -20))
    sheet = cloth(grid(17, 4), pins=rim, **COARSE)
    heights = [world.rigid.centres()[0, 2] for world in frames_of([shot], [sheet], frames=8)]
    assert -2 < min(heights) < -0.3
    assert heights[-1] > min(heights) + 0.2


def _odd_mesh(seed):
    """Return a mesh that is split at every edge, flipped in places, and of a kind that the seed picks."""
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    fan = (
        np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]),
        np.arange(1, 89)[:, None] * (0, 1, 1) + (0, 0, 1),
    )
    warped, faces = grid(45)
    warped = np.sign(warped) * np.abs(warped) ** 1.7 + (0, 0, 0.2) * np.sin(3 * warped[:, :1])
    fin = grid(5)[0][:, [0, 2, 1]] + (0, 0, 1), grid(5)[1]
    points, faces = [
        fan,
        (warped, faces),
        grid((3, 150)),
        joined_meshes(grid(5), fin),
        ball(1, 14),
        box(1, 1),
    ][seed]
    faces = np.vstack([np.where(random.random((len(faces), 1)) < 0.2, faces[:, ::-1], faces), faces[:2]])
    split = np.vstack([points[faces.ravel()] + random.normal(0, 1e-7, (faces.size, 3)), (0.1, 0.1, 0.3)])
    return split, np.arange(faces.size).reshape(-1, 3), _area(points, faces[:-2])


@pytest.mark.parametrize("seed", range(6))
def test_any_mesh_becomes_one_even_sheet_that_lands_whole(seed):
    points, faces, area = _odd_mesh(seed)
    body = cloth((points, faces), (0, 0, 1.5), (0.3, 0.2, 0), **COARSE)
    run = start([body], floor())
    (model,) = run.discretizations
    assert not model.mesh.pieces.any()
    assert _area(model.rest, model.mesh.elements) == pytest.approx(area, rel=0.05)
    lengths = lengths_of(model.rest, edges_of(model.mesh.elements)[0]) / body.spacing
    assert np.quantile(lengths, 0.05) > 0.45
    assert lengths.max() < 2
    assert shown(run) == pytest.approx(body.positions, abs=1e-6)
    landed = played(run, 24)[-1]
    assert landed[:-1, 2].min() > -0.01
    assert np.quantile(strains(body, landed), 0.99) < 0.02


def test_what_cannot_be_cloth_is_named():
    points, faces = grid(3)
    for mesh, words in ((points, faces[:0]), "no faces"), ((points * (1, 0, 0), faces), "no area"):
        with pytest.raises(RidgeliftError, match=f"Cloth: .*{words}"):
            start([cloth(mesh)])
    with pytest.raises(RidgeliftError, match="can have 500,000"):
        ClothModel(cloth((np.zeros((500_001, 3)), faces)))
