import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from ridgelift.core.geometry import keyframes
from ridgelift.core.physics.skeleton import ragdoll as dolls
from ridgelift.core.physics.skeleton.presets import Preset
from ridgelift.core.physics.skeleton.settings import BoneSettings, BulkSettings, SurfaceSettings
from ridgelift.core.runtime.errors import RidgeliftError
from tests.characters import DOG, PERSON
from tests.dolls import rig_of

PARTS = {
    "thigh": "Thigh",
    "shin": "Shin",
    "foot": "Foot",
    "arm": "Upper Arm",
    "forearm": "Forearm",
    "hand": "Hand",
}
ROLES = {"hips": "Pelvis", "belly": "Abdomen", "ribs": "Chest", "neck": "Neck", "skull": "Head"} | {
    f"{bone}.{side[0]}": f"{side} {part}" for bone, part in PARTS.items() for side in ("Left", "Right")
}


def bodies_of(bones, edits=None, **more):
    doll = dolls.of_rig(rig_of(bones, **more), edits or {})
    return doll, {doll.names[body.link]: body for body in doll.bodies}


def roles_of(bones, **more):
    return {name: body.role for name, body in bodies_of(bones, **more)[1].items()}


def in_armature(doll, body, axis):
    return doll.rest[body.link, :3, :3] @ body.joint.child_frame[:, axis]


@pytest.mark.parametrize("skinned", [True, False])
def test_a_person_gets_sixteen_joints_and_no_finger_or_collar_bodies(skinned):
    assert roles_of(PERSON, skinned=skinned) == ROLES


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 10_000))
def test_roles_and_folds_hold_whatever_the_names_order_axes_and_units(seed):
    random = np.random.default_rng(seed)
    turn, scale = Rotation.random(random_state=seed).as_matrix(), 10 ** random.uniform(-2, 2)
    alias = dict(zip(PERSON, map(str, random.permutation(len(PERSON))), strict=True))
    bones = {
        alias[name]: (alias.get(parent), scale * turn @ head, scale * turn @ tail, scale * radius)
        for name, (parent, head, tail, radius) in sorted(PERSON.items(), key=lambda row: alias[row[0]])
    }
    doll, bodies = bodies_of(bones)
    assert {name: bodies[alias[name]].role for name in ROLES} == ROLES
    for side in "LR":
        assert in_armature(doll, bodies[alias[f"shin.{side}"]], 2) @ turn[:, 1] > 0.95
        assert in_armature(doll, bodies[alias[f"forearm.{side}"]], 2) @ turn[:, 1] < -0.95


def test_masses_are_de_levas_and_joints_anatomical():
    doll, bodies = bodies_of(PERSON)
    published = {
        "thigh.L": 14.16,
        "shin.R": 4.33,
        "foot.L": 1.37,
        "arm.R": 2.71,
        "forearm.L": 1.62,
        "hand.R": 0.61,
        "hips": 11.17,
    }
    assert {name: 100 * bodies[name].mass_fraction for name in published} == pytest.approx(
        published, abs=0.01
    )
    kinds = [
        bodies[name].joint.kind for name in ("thigh.L", "shin.L", "foot.L", "arm.L", "forearm.L", "hand.L")
    ]
    assert kinds == ["BALL", "HINGE", "UNIVERSAL"] * 2
    for side, outward in (("L", 1), ("R", -1)):  # A hip opens further than it crosses.
        widest = max(bodies[f"thigh.{side}"].joint.side, key=abs)
        assert -np.sign(widest) * in_armature(doll, bodies[f"thigh.{side}"], 0)[0] * outward > 0.9


def test_twist_control_and_end_bones_get_no_bodies():
    bones = {"root": (None, (0, 0, 0), (0, 0.3, 0), 0)} | PERSON | {"hips": ("root", *PERSON["hips"][1:])}
    for side in "LR":
        for name, child in (("arm", "forearm"), ("forearm", "hand"), ("thigh", "shin")):
            parent, head, tail, radius = bones[f"{name}.{side}"]
            bones[f"{name}.{side}"] = parent, head, (head + tail) / 2, radius
            bones[f"{name} twist.{side}"] = f"{name}.{side}", (head + tail) / 2, tail, radius
            bones[f"{child}.{side}"] = f"{name} twist.{side}", *bones[f"{child}.{side}"][1:]
        _, head, tail, radius = bones[f"foot.{side}"]
        bones[f"foot ik.{side}"] = "root", head, head + (0, 0.2, 0), 0
        bones[f"foot.{side}"] = f"foot ik.{side}", head, tail, radius
    bones["skull end"] = "skull", (0, 0, 1.77), (0, 0, 2), 0
    assert roles_of(bones) == ROLES


def test_a_pelvis_that_hangs_from_the_spine_and_a_tail():
    bones = PERSON | {
        "belly": (None, *PERSON["belly"][1:]),
        "hips": ("belly", (0, 0, 1.08), (0, 0, 0.9), 0.13),
    }
    bones |= {
        "tail": ("hips", (0, 0.1, 0.95), (0, 0.45, 0.8), 0.04),
        "tip": ("tail", (0, 0.45, 0.8), (0, 0.8, 0.7), 0.03),
    }
    assert roles_of(bones) == ROLES | {"tail": "", "tip": ""}


def test_a_dog_is_no_humanoid_and_folds_its_legs_like_one():
    doll, bodies = bodies_of(DOG)
    assert doll.axes is None
    assert bodies.keys() == DOG.keys()
    assert (
        in_armature(doll, bodies["forearm.L"], 2)[1]
        < -0.95
        < 0.95
        < in_armature(doll, bodies["shin.R"], 2)[1]
    )
    assert bodies["ribs"].mass_fraction > 20 * bodies["tip"].mass_fraction


def test_edits_change_one_bone():
    edits = {
        "hand.L": BoneSettings(body="NEVER"),
        "collar.R": BoneSettings(body="ALWAYS"),
        "skull": BoneSettings(shape="SPHERE", size=(2, 1, 1)),
        "thigh.L": BoneSettings(joint="HINGE", bend=(0, 30)),
    }
    (_, edited) = bodies_of(PERSON, edits)
    (_, sphere) = bodies_of(PERSON, {"skull": BoneSettings(shape="SPHERE")})
    assert edited.keys() == ROLES.keys() - {"hand.L"} | {"collar.R"}
    assert edited["skull"].shape.volume == pytest.approx(8 * sphere["skull"].shape.volume)
    assert (edited["thigh.L"].joint.kind, edited["thigh.L"].joint.bend) == ("HINGE", (0, 30))


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"hips": BoneSettings(body="NEVER")}, "'hips' joins"),
        ({"neck": BoneSettings(joint="BALL", side=(5, -5))}, "'neck' has a limit"),
    ],
)
def test_edits_that_cannot_hold_name_their_bone(edits, words):
    with pytest.raises(RidgeliftError, match=words):
        bodies_of(PERSON, edits)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(1, 200), st.floats(1e-3, 2))
def test_reduced_keys_stay_within_their_tolerance(count, tolerance):
    values = np.random.default_rng(count).normal(size=(count, 3)).cumsum(axis=0).cumsum(axis=0) / 10
    kept = keyframes.douglas_peucker(values, tolerance)
    played = np.column_stack([np.interp(range(count), kept, column[kept]) for column in values.T])
    assert np.linalg.norm(played - values, axis=1).max() <= tolerance


def test_a_preset_comes_back_whole_however_it_was_saved(tmp_path):
    preset = Preset(
        BulkSettings(mass=80), SurfaceSettings(), {'<é "x">': BoneSettings(size=(1, 2, 3), joint="FIXED")}
    )
    preset.write(path := tmp_path / "a.json")
    text = path.read_text("utf-8")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_text(text, encoding, newline="\r\n")
        assert Preset.read(path) == preset


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no ragdoll preset"),
        ("[1]", "no ragdoll preset"),
        pytest.param("[" * 200_000, "no ragdoll preset", id="nested"),
        ('{"version": 2}', "newer Ridgelift"),
        ('{"version": 1}', "has no 'bones'"),
        ('{"version": 1, "bones": {"a": {"mass": -1}}}', "Mass must be"),
        ('{"version": 1, "bones": {"a": {"size": [1, 1]}}}', "Size must be 3 numbers"),
    ],
)
def test_a_bad_preset_names_the_file_and_the_cause(tmp_path, text, words):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(RidgeliftError, match=f"bad.json: .*{words}"):
        Preset.read(tmp_path / "bad.json")
