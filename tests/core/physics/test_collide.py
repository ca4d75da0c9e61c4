import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere

SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float), np.array([(0, 1, 2), (0, 2, 3)])
IN_PLACE = np.eye(4)[None]


def swept(world, start, travel, radius):
    return sweep_sphere(world, tuple(map(float, start)), tuple(map(float, travel)), float(radius))


@pytest.mark.parametrize(
    ("start", "travel", "free", "normal"),
    [
        ((0, 0, 2), (0, 0, -3), 0.5, (0, 0, 1)),
        ((0, 0, -2), (0, 0, 3), 0.5, (0, 0, -1)),
        ((1.3, 0, 2), (0, 0, -4), 0.4, (0.6, 0, 0.8)),
        ((3, 0, 0), (-3, 0, 0), 0.5, (1, 0, 0)),
        ((1.3, 1.3, 2), (0, 0, -2), 1 - np.sqrt(0.07) / 2, (0.6, 0.6, np.sqrt(0.28))),
        ((0, 0, 0.2), (0, 0, -1), 0, (0, 0, 1)),
    ],
    ids=["face", "from below", "edge", "edge on", "corner", "already touching"],
)
def test_first_contact_is_exact(start, travel, free, normal):
    found = swept(SceneBvh.of([StaticCollider(*SQUARE, IN_PLACE)]), start, travel, 0.5)
    assert (found[0], *found[1], found[2]) == pytest.approx((free, *normal, 0))


@pytest.mark.parametrize("travel", [(0, 0, 1), (0, 0, 0)])
def test_a_sphere_in_contact_can_rest_and_leave(travel):
    assert swept(SceneBvh.of([StaticCollider(*SQUARE, IN_PLACE)]), (0.2, 0.1, 0.3), travel, 0.5)[2] == MISSED


def test_nothing_tunnels_through_a_sheet_scaled_flat():
    world = SceneBvh.of([StaticCollider(*SQUARE, np.diag([50.0, 50, 0, 1])[None])])
    for height in np.linspace(0.02, 70 / 45, 40):
        assert swept(world, (3, 3, height), (0, 0, -70 / 45), 0.01)[0] * 70 / 45 == pytest.approx(
            height - 0.01
        )


def test_empty_and_broken_shapes_are_left_out():
    broken = np.vstack([SQUARE[0], [np.nan] * 3]), np.vstack([SQUARE[1], (0, 1, 4)])
    shapes = [
        StaticCollider(np.empty((0, 3)), np.empty((0, 3), int), IN_PLACE),
        StaticCollider(*SQUARE, 0 * IN_PLACE),
        StaticCollider(*broken, IN_PLACE),
    ]
    assert swept(SceneBvh.of([]), (0, 0, 1), (0, 0, -2), 0.5)[2] == MISSED
    assert swept(SceneBvh.of(shapes), (0, 0, 1), (0, 0, -2), 0.5)[::2] == (0.25, 2)


@given(seed=st.integers(0, 10_000), faces=st.integers(1, 70), copies=st.integers(1, 12))
def test_the_trees_agree_with_the_distance_to_every_triangle(seed, faces, copies):
    random = np.random.default_rng(seed)
    shapes, triangles = [], []
    for _ in range(2):
        vertices = (random.normal(0, 2, (faces, 1, 3)) + random.normal(0, 0.7, (faces, 3, 3))).astype(
            np.float32
        )
        matrices = np.tile(np.eye(4), (copies, 1, 1))
        matrices[:, :3] = random.normal(0, (0.7, 0.7, 0.7, 4), (copies, 3, 4))  # Sheared and mirrored too.
        shapes.append(StaticCollider(vertices.reshape(-1, 3), np.arange(3 * faces).reshape(-1, 3), matrices))
        triangles += [vertices @ each[:3, :3].T + each[:3, 3] for each in matrices]
    triangles = np.concatenate(triangles)

    def distance(place):
        nearest = trimesh.triangles.closest_point(triangles, np.tile(place, (len(triangles), 1)))
        return np.linalg.norm(nearest - place, axis=1).min()

    start, radius = np.array([60.0, *random.normal(0, 5, 2)]), random.uniform(0.2, 1.5)
    travel = 1.2 * (random.normal(0, 3, 3) - start)
    free, normal, hit = swept(SceneBvh.of(shapes), start, travel, radius)
    assert min(distance(start + share * travel) for share in np.linspace(0.5, 1, 40) * free) > radius - 1e-6
    if hit != MISSED:
        assert distance(start + free * travel - radius * np.array(normal)) < 1e-6
