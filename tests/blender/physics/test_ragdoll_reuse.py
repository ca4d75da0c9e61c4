"""A ragdoll's presets, and its use as a ski jumper."""

import bpy
import numpy as np
import pytest

from tests.blender.rigging import character, heads, played, select
from tests.characters import PERSON

ops = bpy.ops.ridgelift


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 96


def test_a_preset_fits_another_humanoid_by_role(tmp_path):
    rig = character()
    other = character(
        "Other", {f"x{name}": (row[0] and f"x{row[0]}", *row[1:]) for name, row in PERSON.items()}
    )
    knee = rig.pose.bones["shin.L"]
    knee.ridgelift_joint = "HINGE"
    assert knee.ridgelift_bend[1] == 135  # It starts from the automatic limits.
    knee.ridgelift_bend, knee.ridgelift_size, rig.ridgelift_mass = (0, 20), (2, 1, 1), 90
    other.pose.bones["xskull"].ridgelift_mass = 50
    select(rig)
    ops.save_ragdoll_preset(filepath=str(tmp_path / "stiff knee.json"))
    select(other)
    ops.load_ragdoll_preset(filepath=str(tmp_path / "stiff knee.json"))
    knee = other.pose.bones["xshin.L"]
    assert (knee.ridgelift_joint, knee.ridgelift_bend[:], knee.ridgelift_size[:]) == (
        "HINGE",
        (0, 20),
        (2, 1, 1),
    )
    assert (other.ridgelift_mass, other.pose.bones["xskull"].ridgelift_mass) == (90, 0)


@pytest.mark.parametrize("torso", [11, -15])
def test_a_jump_bakes_onto_a_humanoid_and_a_fall_frees_the_skis(torso):
    rig = character(place=(5, 5, 0))
    ops.add_ski_hill(hill="HS60")
    ops.bake_jump(rig=rig.name, torso=torso)
    feet = heads(rig, names=["foot.L"])[:, 0]
    apart = np.linalg.norm(feet - played(lambda: bpy.data.objects["Hero Left Ski"].location.copy()), axis=1)
    assert np.ptp(feet[:, 0]) > 100
    assert apart[:120].max() < 0.1
    assert (apart[-1] > 1) == (torso < 0)
    assert np.linalg.norm(np.diff(feet, n=2, axis=0), axis=1).max() < 0.5
    rig.children[0].hide_viewport = True
    for ski in (each for each in bpy.data.objects if each.name.endswith(" Ski")):
        ski.hide_viewport = True
    is_hit, ground, *_ = bpy.context.scene.ray_cast(
        bpy.context.evaluated_depsgraph_get(), feet[-1], (0, 0, -1)
    )
    assert is_hit
    assert feet[-1, 2] - ground.z < 0.5
