"""Things that a character carries or wears: they are no part of its anatomy, but they do collide."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.falls import Run, actor, ground, placed
from benchmarks.walks import Walk, steady_goal
from ridgelift.core.geometry.islands import island_labels
from ridgelift.core.geometry.rotation_arrays import to_matrices
from ridgelift.core.geometry.transforms import compose, transform_points
from ridgelift.core.physics.skeleton import ragdoll as dolls
from ridgelift.core.physics.skeleton.shapes import CUBE_CORNERS
from tests.characters import DOG, PERSON, TODDLER, tubes
from tests.dolls import prop, rig_of

# Each thing's bone, and the middle and half extents of its box
THINGS = {
    "sword": [("hand.R", (-1.2, 0, 1.44), (0.35, 0.02, 0.005))],
    "pike": [("hand.R", (-1.2, 0, 1.44), (1.0, 0.015, 0.015))],
    "dagger": [("hand.R", (-0.8, -0.1, 1.44), (0.01, 0.12, 0.01))],
    "spear": [("hand.L", (0.8, -0.3, 1.44), (0.015, 1.1, 0.015))],
    "staff": [("hand.L", (0.8, 0, 1.0), (0.015, 0.015, 0.95))],
    "briefcase": [("hand.L", (1.0, 0, 1.44), (0.17, 0.22, 0.06))],
    "shield": [("forearm.L", (0.62, 0, 1.5), (0.3, 0.35, 0.015))],
    "backpack": [("ribs", (0, 0.3, 1.4), (0.2, 0.15, 0.4))],
    "banner": [("ribs", (0, 0.15, 1.9), (0.02, 0.02, 0.9))],
    "hat": [("skull", (0, 0, 1.95), (0.25, 0.25, 0.2))],
    "skis": [(f"foot.{side}", (x, -0.1, -0.01), (0.05, 0.85, 0.01)) for side, x in (("L", 0.1), ("R", -0.1))],
    "swords": [(f"hand.{side}", (x, 0, 1.44), (0.35, 0.02, 0.005)) for side, x in (("L", 1.2), ("R", -1.2))],
}
THINGS["all"] = [*THINGS["sword"], *THINGS["shield"], *THINGS["backpack"], *THINGS["hat"]]


def box_points(middle, half):
    return middle + half * np.vstack([CUBE_CORNERS, np.random.default_rng(0).uniform(-1, 1, (300, 3))])


def equipped(things, bones=PERSON, is_soft=False, has_own_bones=False):
    """A robot's skin is one island for each bone, and a soft skin is one island in all."""
    rig = rig_of(bones)
    rig = replace(rig, islands=rig.owners * (not is_soft))
    for number, (bone, middle, half) in enumerate(things):
        points, owner = box_points(middle, half), rig.names.index(bone)
        if has_own_bones:
            rig = replace(
                rig,
                names=(*rig.names, f"prop {number}"),
                parents=np.append(rig.parents, owner),
                rest=np.concatenate([rig.rest, [compose(np.eye(3), (rig.heads + rig.tails)[owner] / 2)]]),
                lengths=np.append(rig.lengths, 0.1),
                **{name: np.append(getattr(rig, name), True) for name in ("deforms", "is_weighted")},
                **{name: np.append(getattr(rig, name), False) for name in ("is_control", "rides")},
            )
            owner = len(rig.names) - 1
        rig = replace(
            rig,
            skin=np.vstack([rig.skin, points]),
            owners=np.append(rig.owners, [owner] * len(points)),
            islands=np.append(rig.islands, [1000 + number] * len(points)),
        )
    return rig


def anatomy(rig):
    doll = dolls.of_rig(rig, {})
    return {
        doll.name_of(number): (
            body.role,
            body.joint.bend,
            body.joint.child_frame.round(6).tolist(),
            body.shape.extent.round(6).tolist(),
            round(body.mass_fraction, 6),
        )
        for number, body in enumerate(doll.bodies)
    }


@pytest.mark.parametrize("name", THINGS)
def test_a_carried_thing_changes_no_body_joint_or_mass(name):
    bare = anatomy(rig_of(PERSON))
    assert anatomy(equipped(THINGS[name])) == bare
    assert anatomy(equipped(THINGS[name], is_soft=True, has_own_bones=True)) == bare


@pytest.mark.parametrize("has_own_bones", [False, True])
def test_a_dog_with_a_lance_is_the_same_dog(has_own_bones):
    lance = [("ribs", (0.15, -0.5, 0.6), (0.01, 0.9, 0.01))]
    assert anatomy(equipped(lance, DOG, True, has_own_bones)) == anatomy(rig_of(DOG))


TAILED = PERSON | {
    "tail": ("hips", (0, 0.1, 0.95), (0, 0.45, 0.8), 0.04),
    "tip": ("tail", (0, 0.45, 0.8), (0, 0.8, 0.7), 0.03),
}
STIFF = {name: row for name, row in PERSON.items() if name.split(".")[0] not in ("foot", "finger", "thumb")}


@pytest.mark.parametrize("bones", [TODDLER, DOG, TAILED, STIFF], ids=["big head", "dog", "tail", "no feet"])
def test_a_robot_keeps_its_long_rigid_parts(bones):
    assert anatomy(equipped([], bones)) == anatomy(rig_of(bones))


def test_a_bare_armature_with_a_sword_gets_average_limbs():
    rig = equipped(THINGS["sword"])
    sword = rig.islands >= 1000
    rig = replace(
        rig,
        **{name: getattr(rig, name)[sword] for name in ("skin", "owners", "islands")},
        is_weighted=np.array(rig.names) == "hand.R",
    )
    assert anatomy(rig) == anatomy(rig_of(PERSON, skinned=False))


def lowest_point(run, doll, things):
    """Of the things' corners, at every frame."""
    heights = []
    for bone, middle, half in things:
        body = [doll.name_of(each) for each in range(len(doll.bodies))].index(bone)
        local = (
            transform_points(np.linalg.inv(doll.rest[doll.bodies[body].link]), middle + CUBE_CORNERS * half)
            @ doll.joint_frames[body]
        )
        heights.append(
            run.states["position"][:, body, 2:] + to_matrices(run.states["rotation"][:, body])[:, 2] @ local.T
        )
    return np.hstack(heights).min(axis=1)


@pytest.mark.parametrize("name", ["staff", "skis", "all"])
def test_a_carried_thing_does_not_sink_through_the_floor(name):
    doll = dolls.of_rig(equipped(THINGS[name]), {})
    run = Run.of([actor(doll, placed((0, 0, 0.3), (0.2, 0.1, 0)) @ doll.rest, 6)], ground()[0])
    assert lowest_point(run, doll, THINGS[name]).min() > -0.03
    assert run.mass_centre[-1, 2] < 0.5
    assert run.jitter[-3:].max() < 0.003


def test_a_carried_thing_stops_a_loose_prop():
    doll = dolls.of_rig(equipped(THINGS["shield"]), {})
    ball = prop("SPHERE", 0.05, placed((0.62, 0.25, 1.7)), seconds=0.6)
    run = Run.of([actor(doll, doll.rest, 0.6, strength=2), ball])
    assert run.centres[-1, -1, 2] == pytest.approx(1.57, abs=0.02)


@pytest.mark.parametrize("name", ["pike", "staff", "skis", "all"])
def test_it_walks_with_what_it_carries(name):
    doll = dolls.of_rig(equipped(THINGS[name]), {})
    walk = Walk.taken([actor(doll, doll.rest)], [steady_goal(1.0)], 6)
    assert not walk.fell
    assert walk.speed == pytest.approx(1.0, abs=0.4 if name == "skis" else 0.15)  # Skis make it shuffle.
    assert lowest_point(walk, doll, THINGS[name]).min() > -0.03


def test_islands_are_joined_across_split_vertices():
    apart = {name: (None, (x, 0, 0), (x, 0, 1), 0.1) for x, name in enumerate("abc")}
    vertices, quads, owners = tubes(apart, rings=40)
    faces = np.random.default_rng(0).permutation(quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
    labels = island_labels(vertices[faces].reshape(-1, 3), np.arange(faces.size).reshape(-1, 3))
    assert len(set(labels)) == len(set(zip(labels, owners[faces[:, 0]], strict=True))) == 3
