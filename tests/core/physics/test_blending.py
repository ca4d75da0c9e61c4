"""Blends between a simulation and its animation, against the ground."""

import numpy as np
import pytest

from benchmarks.falls import FPS, actor, ground, placed, posed
from ridgelift.core.geometry.transforms import transform_points
from ridgelift.core.physics.collision.collider import MovingCollider
from ridgelift.core.physics.rigid.actor import Environment
from ridgelift.core.physics.rigid.baking import bake_ragdolls
from ridgelift.core.physics.skeleton import ragdoll as dolls
from ridgelift.core.physics.skeleton.settings import BakeSettings, BoneSettings
from tests.characters import DOG, PERSON
from tests.dolls import block, prop, rig_of

FLOOR, _ = ground()
BLEND_OUT = BakeSettings(blend_out=24)


def skin_of(bones, doll, motion):
    rig = rig_of(bones)
    parts = []
    for link, name in enumerate(doll.names):
        own = transform_points(np.linalg.inv(doll.rest[link]), rig.skin[rig.owners == rig.names.index(name)])
        parts.append([transform_points(matrix, own) for matrix in motion[:, link]])
    return np.concatenate(parts, axis=1)


def baked(one, settings, *shapes, **stage):
    ((motion,), _), _ = bake_ragdolls([one], Environment(1, FPS, shapes, **stage), settings)
    return motion


@pytest.mark.parametrize("bones", [PERSON, DOG])
@pytest.mark.parametrize("slope", [0, 25])
def test_a_blend_out_stays_above_the_ground_and_ends_in_the_animation(bones, slope):
    doll, (hill, height) = dolls.of_rig(rig_of(bones), {}), ground(slope)
    standing = posed(doll, placed((0, 0, 0.01), (0, np.radians(slope), 0)))
    motion = baked(actor(doll, standing, velocity=(2, 1, 0)), BLEND_OUT, hill)
    skin = skin_of(bones, doll, motion[-24:])
    clearance = (skin[..., 2] - height(skin)).min(axis=1)
    assert -0.03 < clearance.min() <= clearance.max() < 0.2
    assert motion[-1] == pytest.approx(standing, abs=1e-9)


def test_a_blend_goes_over_a_rising_floor():
    doll = dolls.of_rig(rig_of(PERSON), {})
    lift = MovingCollider(
        FLOOR.vertices[None], FLOOR.faces, np.array([placed((0, 0, 0.1 * at)) for at in range(73)])
    )
    man = actor(doll, lambda time: posed(doll, placed((0, 0, 0.01 + 0.1 * FPS * time))))
    skin = skin_of(PERSON, doll, baked(man, BLEND_OUT, moving_colliders=[lift]))
    assert (skin[-24:, :, 2].min(axis=1) - 0.1 * np.arange(49, 73)).min() > -0.03


def test_a_limb_that_has_broken_off_is_lifted_by_itself():
    doll = dolls.of_rig(rig_of(PERSON), {"thigh.L": BoneSettings(breaks_at=20)})
    motion = baked(actor(doll, posed(doll, placed((0, 0, 0.01))), velocity=(3, 0, 0)), BLEND_OUT, FLOOR)
    assert skin_of(PERSON, doll, motion[-24:])[..., 2].min() > -0.03
    assert motion[-24:, 0, 2, 3].max() < 1.2


def test_a_prop_blends_out_over_a_ridge():
    ridge = block((0.7, 5, 0.7), placed((2, 0, 0), (0, np.pi / 4, 0)))
    box = prop("BOX", 0.1, np.eye(4))
    box = actor(box.ragdoll, lambda time: placed((4 * (time > 1), 0, 0.1))[None])
    x, _, z = baked(box, BLEND_OUT, FLOOR, ridge)[:, 0, :3, 3].T
    assert (z > np.maximum(0.99 - np.abs(x - 2), 0) + 0.09).all()


def test_a_prop_blends_in_over_a_ridge():
    ridge = block((0.3, 5, 0.3), placed((1, 0, 0), (0, np.pi / 4, 0)))
    box = prop("BOX", 0.1, np.eye(4))
    box = actor(box.ragdoll, lambda time: placed((np.clip(24 * (time - 0.1), 0, 3), 0, 0.1))[None])
    x, _, z = baked(box, BakeSettings(blend_in=48), FLOOR, ridge)[6:, 0, :3, 3].T
    assert (z > np.maximum(0.42 - np.abs(x - 1), 0) + 0.09).all()


def test_a_prop_that_blends_out_under_a_table_stays_on_the_floor():
    table = block((1, 5, 0.01), placed((2, 0, 0.23)))
    box = prop("BOX", 0.1, np.eye(4))
    box = actor(box.ragdoll, lambda time: placed((4 * (time > 1), 0, 0.1))[None])
    assert baked(box, BLEND_OUT, FLOOR, table)[:, 0, 2, 3] == pytest.approx(0.1, abs=0.005)
