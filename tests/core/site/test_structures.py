"""The models of lifts fit together, fit the ground, and carry the user's names."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from ridgelift.core.geometry.surface_sampling import doubled_areas
from ridgelift.core.site.lift import ropes, station_models, tower_models, yard_models
from ridgelift.core.site.lift.motion import carriers_of
from ridgelift.core.site.lift.stations import queue_of, station_instances
from ridgelift.core.site.lift.towers import tower_instances
from ridgelift.core.site.modelling.lettering import BOLD_ITALIC, lettering, signboard, title_of
from ridgelift.core.site.modelling.model import COARSE, Finish, copies, join
from ridgelift.core.site.modelling.pieces import make_pieces, rotate
from ridgelift.core.site.modelling.solids import MAST
from tests.core.site.test_lifts import laid_out, rolling

LINE = (0, 0), (0, 300)
AERIAL = [("CHAIR_LIFT", {}), ("CHAIR_LIFT", {"seats": 6}), ("GONDOLA", {})]


def steep(x, y):
    return 0.3 * y + 0.25 * x


def pieces_of(instances, model):
    return np.vstack([each.pieces for each in instances if each.model.digest == model.digest])


def scattered_on(model, spacing):
    """Return random points on the faces that a render shows, about this far apart."""
    vertices, quads = model.where(model.details != COARSE).mesh
    faces = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    random, areas = np.random.default_rng(0), doubled_areas(vertices, faces) / 2
    chosen = random.choice(len(faces), int(areas.sum() / spacing**2), p=areas / areas.sum())
    return np.einsum("pc,pcx->px", random.dirichlet([1] * 3, len(chosen)), vertices[faces[chosen]])


@pytest.mark.parametrize(("lift_type", "chosen"), [*AERIAL, ("T_BAR", {})])
def test_masts_are_founded_in_the_ground_and_the_rope_lies_in_the_sheaves(lift_type, chosen):
    lift = laid_out(lift_type, LINE, rolling, **chosen)
    design, instances = lift.design, list(tower_instances(lift))
    x, y, z, *_, height = pieces_of(instances, MAST).T
    assert z - height / 2 - rolling(x, y) == pytest.approx(-1.5)
    pair = tower_models.sheave_pair(design)
    liners = pair.where(pair.finishes == Finish.RUBBER)
    along = np.arange(0, 300, 0.02)
    rope = KDTree(np.vstack([ropes.path_at(lift, side, along)[:, :3] for side in (-1, 1)]))
    pairs = pieces_of(instances, pair)
    gaps = rope.query(copies(liners, pairs).mesh.vertices)[0].reshape(len(pairs), 2, -1).min(axis=2)
    assert len(pairs) > len(lift.towers)
    assert np.median(gaps) < 0.06
    assert gaps.max() < 0.3  # The rope bends at one point over a tower, and its train is straight.


@pytest.mark.parametrize(("lift_type", "chosen"), AERIAL)
def test_carriers_pass_the_towers_and_go_round_the_stations_without_touching(lift_type, chosen):
    lift = laid_out(lift_type, LINE, rolling, **chosen)
    (carriers,) = carriers_of(lift)
    terminal = station_models.terminal(lift.design, round(lift.stations[1].length, 2))
    stations = [each for each in station_instances(lift, rolling, "A", True) if each.model is terminal]
    fixed = scattered_on(join(*(copies(*each) for each in (*tower_instances(lift), *stations))), 0.12)
    body = scattered_on(carriers.model, 0.3)
    body = body[body[:, 2] < -1.3]  # Above that is the hanger, whose grip runs through the sheaves.
    track, tree = carriers.tracks[0], KDTree(fixed)
    is_near = np.isfinite(tree.query(track.positions, distance_upper_bound=3)[0])
    poses = make_pieces(track.positions[is_near], 1.0, track.rotations[is_near])[:, None]
    swept = (rotate(body, poses[..., 3:6]) + poses[..., :3]).reshape(-1, 3)
    assert is_near.sum() > 50
    assert tree.query(swept, distance_upper_bound=0.5)[0].min() > 0.1


@pytest.mark.parametrize(("ground", "has_walls"), [(steep, True), (lambda x, y: 0.01 * y + 0 * x, False)])
def test_a_platform_meets_the_ground_carries_its_queue_and_has_walls_only_on_a_slope(ground, has_walls):
    lift = laid_out(points=LINE, ground=ground)
    instances = list(station_instances(lift, ground, "A", is_winter=True))
    pads = join(*(copies(*each) for each in instances if (each.model.finishes == Finish.PACKED_SNOW).all()))
    vertices, quads = pads.mesh
    edges, counts = np.unique(
        np.sort(np.dstack([quads, np.roll(quads, 1, 1)])).reshape(-1, 2), return_counts=True, axis=0
    )
    x, y, z = vertices[edges[counts == 1].ravel()].T
    assert (z < ground(x, y)).all()
    skiers = queue_of(lift, ground)[:, :3]
    under = vertices[KDTree(vertices[:, :2]).query(skiers[:, :2])[1], 2]
    assert len(skiers) > 10
    assert skiers[:, 2] == pytest.approx(np.maximum(under, ground(*skiers.T[:2])), abs=0.15)
    walls = pieces_of(instances, yard_models.crib_wall())
    assert bool(len(walls)) == has_walls


@pytest.mark.parametrize(
    ("name", "title"),
    [("Gråkallen 2.001", "GRAKALLEN 2"), ("Sørløypa", "SORLOYPA"), ("BézierCurve.003", ""), ("第一", "")],
)
def test_a_curves_name_becomes_a_title_that_can_be_drawn(name, title):
    assert title_of(name) == title


def test_a_lifts_title_is_on_its_stations_and_a_long_one_shrinks_to_fit_its_board():
    lift = laid_out(points=LINE, ground=rolling)
    first, second = (
        {model.digest for model, _ in station_instances(lift, rolling, title, True)}
        for title in ("LARCH", "PINE")
    )
    assert signboard("LARCH", 3.8, 0.36, Finish.PAINT, font=BOLD_ITALIC).digest in first - second
    assert np.ptp(lettering("I", 0.4).mesh.vertices, axis=0)[1:] == pytest.approx((0.056, 0.46))
    board = signboard(title_of("W" * 60), 2.0, 0.5, Finish.PAINT)
    letters = board.where(board.finishes == Finish.WHITE_PAINT).mesh.vertices
    assert 1.5 < np.ptp(letters[:, 1]) < 2.0
    assert np.abs(letters[:, 0]).min() > 0.015  # They stand proud of both faces.
