import numpy as np
import pytest

from ridgelift.core.geometry.human.clothes import add_clothed_body
from ridgelift.core.geometry.human.detail import Detail
from ridgelift.core.geometry.human.figure import figure
from ridgelift.core.geometry.human.hands import hand_in_grip
from ridgelift.core.geometry.human.outfits import JUMP_SUIT, Cut
from ridgelift.core.geometry.human.people import Role, person
from ridgelift.core.geometry.human.skeleton import SKELETON
from ridgelift.core.geometry.islands import island_labels
from ridgelift.core.geometry.lofting import Surface
from ridgelift.core.geometry.rigged_models import POSE_WIDTH, SCALE, TRANSLATION
from ridgelift.core.geometry.rotation_arrays import to_quaternions
from ridgelift.core.geometry.skinning import skin
from ridgelift.core.geometry.transforms import compose, matrices_from_rotation_vectors

CUTS = Cut(), Cut(is_suit=True, has_helmet=True)


def closed_volume(vertices, faces):
    """Return the volume of a mesh, after checking that it is one closed and consistently wound surface."""
    edges = [tuple(edge) for edge in faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()]
    assert len(set(edges)) == len(edges)
    assert set(edges) == {edge[::-1] for edge in edges}
    assert len(set(island_labels(vertices, faces))) == 1
    return np.linalg.det(vertices[faces]).sum() / 6


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("detail", [Detail.FULL, Detail.REDUCED, Detail.LOW])
def test_the_trunk_and_limbs_are_one_closed_skin(cut, detail):
    add_clothed_body(surface := Surface(), cut, detail)
    assert 0.07 < closed_volume(surface.vertices, surface.faces) < 0.105


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("detail", Detail)
def test_every_detail_has_a_persons_size_and_weights_that_a_game_engine_takes(cut, detail):
    model = figure(cut, JUMP_SUIT, detail)
    x, y, z = model.vertices.T
    assert (z.min(), z.max()) == pytest.approx((0, 1.745), abs=0.035)
    assert np.ptp(y) < 0.35
    assert x.min() == pytest.approx(-x.max(), abs=0.005)
    bones, weights = model.influences
    assert (weights.shape[1], weights.min()) == (4, 0)
    assert weights.sum(axis=1) == pytest.approx(1)
    for suffix, is_across in ((".L", x < -0.12), (".R", x > 0.12)):
        is_of_side = np.char.endswith(SKELETON.names, suffix)
        assert not (weights * is_of_side[bones])[is_across].any()


def test_each_detail_has_under_a_third_of_the_triangles_of_the_last():
    counts = np.array([len(figure(Cut(), JUMP_SUIT, detail).faces) for detail in Detail])
    assert (3 * counts[1:] < counts[:-1]).all()
    assert counts[0] < 26_000
    assert counts[-1] < 200


@pytest.mark.parametrize("bone", ["Spine", "Neck", "Thigh.L", "Shin.L", "Upper Arm.R", "Forearm.R"])
def test_a_bent_joint_does_not_tear_the_skin_and_the_kernel_bends_it_alike(bone):
    model, index = figure(Cut(), JUMP_SUIT, Detail.REDUCED), SKELETON.names.index(bone)
    rotation, head = matrices_from_rotation_vectors((0.6, 0.3, 0)), SKELETON.heads[index]
    matrices = np.tile(np.eye(4), (len(SKELETON.names), 1, 1))
    matrices[index] = compose(rotation, head - rotation @ head)
    for child in range(index + 1, len(matrices)):
        matrices[child] = matrices[SKELETON.parents[child]]
    bent = model.deformed(matrices).vertices
    before, after = (np.linalg.norm(np.diff(v[model.faces], axis=1), axis=2) for v in (model.vertices, bent))
    assert np.abs(bent - model.vertices).max() > 0.1
    assert (after - before).max() < 0.06

    poses = np.zeros((1, len(matrices), POSE_WIDTH))
    poses[..., [0, SCALE]] = 1
    poses[0, 0, TRANSLATION:] = SKELETON.heads[0]
    poses[0, index, :SCALE] = to_quaternions(rotation[None])[0]
    skin(model, SKELETON, poses, positions := np.empty_like(model.vertices))
    assert np.abs(positions - bent).max() < 1e-5


def test_a_hand_closes_round_the_grip_with_the_same_faces_and_the_left_mirrors_the_right():
    flat, fist = hand_in_grip(True, 0), hand_in_grip(True, 1)
    assert np.array_equal(flat.faces, fist.faces)
    assert np.array_equal(hand_in_grip(False, 1).vertices * (-1, 1, 1), fist.vertices)
    for hand in (flat, fist, hand_in_grip(False, 0, is_gloved=False)):
        assert 3e-4 < closed_volume(hand.vertices, hand.faces) < 7e-4
    x, y, z = flat.vertices.T
    assert (y.min(), z.min()) == pytest.approx((-0.098, -0.093), abs=0.01)  # the finger's and thumb's tips
    assert x[y < -0.03].min() > -0.01 > -0.02 > fist.vertices[y < -0.03, 0].min()


def everyone(role):
    return [person(number, role, role.detail) for number in range(role.variety)]


def test_spectators_stand_on_the_ground_in_varied_clothes_and_some_cheer_or_wave_flags():
    standing = everyone(Role.SPECTATOR)
    heights = np.array([each.vertices[:, 2].max() for each in standing])
    assert max(abs(each.vertices[:, 2].min()) for each in standing) < 0.015
    assert 1 < (heights > 3).sum() < (heights > 1.9).sum() < len(standing) / 2
    assert len({each.finishes for each in standing}) > 15
    for walker in everyone(Role.WALKER):
        _, y, z = walker.vertices.T
        assert (z.min(), z.max()) == pytest.approx((0, 1.73), abs=0.03)
        assert 0.5 < np.ptp(y[z < 0.1]) < 0.9  # a stride, and no skis


def test_some_winter_walkers_carry_skis_on_a_shoulder():
    walkers = [each.vertices for each in everyone(Role.WINTER_WALKER)]
    assert all(abs(each[:, 2].min()) < 0.01 for each in walkers)
    assert 1 < sum(np.ptp(each[each[:, 2] > 1, 1]) > 1.3 for each in walkers) < len(walkers)


def test_skiers_stand_on_skis_with_planted_poles_and_riders_sit_on_the_seat():
    for skier in everyone(Role.SKIER):
        x, y, z = skier.vertices.T
        assert (z.min(), z.max()) == pytest.approx((0, 1.75), abs=0.06)  # Nobody cheers in a queue.
        assert np.ptp(y[z < 0.1]) > 1.65
        assert np.abs(x[z < 0.12]).max() < 0.65
        sides = np.linalg.norm(np.diff(skier.vertices[skier.faces], axis=1), axis=2).max(axis=1)
        is_cloth = np.array([each.name == "Ski Wear" for each in skier.finishes])[skier.face_finishes]
        assert np.quantile(sides[is_cloth & (z[skier.faces].min(axis=1) > 0.2)], 0.99) < 0.07
    for rider in everyone(Role.RIDER):
        _, y, z = rider.vertices.T
        assert -0.08 < z[(y > -0.2) & (z > -0.3)].min() < 0  # The jacket sinks into the cushion.
        assert (z.min(), z.max()) == pytest.approx((-0.47, 0.93), abs=0.04)
