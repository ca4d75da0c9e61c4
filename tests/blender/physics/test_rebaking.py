"""What becomes of the user's work when a bake is repeated, undone or taken back."""

import bpy
import numpy as np
import pytest
from mathutils import Euler

from tests.blender.cases import CASES, STORED, open_stage, snapshot
from tests.blender.looking import everything
from tests.blender.rigging import bake, character, cube, curves, floor, heads, key, played, select
from tests.characters import PERSON
from tests.inputs import write_inputs

ops = bpy.ops.ridgelift


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 16
    floor()


@pytest.fixture
def rig():
    """It waves an arm and a finger, and stands with a bent knee that has no keys."""
    made = character(place=(0, 0, 0.1))
    for name in ("finger.L", "arm.R"):
        key(made.pose.bones[name], "rotation_quaternion", {1: (1, 0, 0, 0), 16: (0.9, 0.4, 0, 0)})
    made.pose.bones["shin.L"].rotation_quaternion = Euler((0.3, 0.1, 0.2)).to_quaternion()
    return made


def poses(rig):
    return played(lambda: [np.array(bone.matrix) for bone in rig.pose.bones], [1, 8, 16])


def path_of(target, frames=None):
    return played(lambda: np.array(target.matrix_world), frames)


def reopen(folder):
    for _ in range(2):  # What has no users is dropped only by the second save.
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)


@pytest.mark.parametrize(
    "name", ["shape_preset", "look_preset", "soft_body_preset", "load_ragdoll_preset", "keep_ragdoll"]
)
def test_a_preset_or_a_keep_from_edit_mode_is_undone(name, tmp_path):
    open_stage(CASES[name].stage, tmp_path)
    before = snapshot()
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="EDIT")
    bpy.ops.ed.undo_push(message="Editing")
    getattr(ops, name)("EXEC_DEFAULT", True, **CASES[name].filled(tmp_path, tmp_path))
    assert snapshot() != before
    bpy.ops.ed.undo()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert snapshot() == before


@pytest.mark.parametrize("how", ["at the start", "at the end", "with keys", "with a later start"])
def test_a_baked_prop_starts_where_it_has_been_put(how):
    box, start = cube((0, 0, 1), "BOX"), 5 if how == "with a later start" else 0
    box.rotation_euler = 0.3, 0, 0
    bake(box, start=start)
    bpy.context.scene.frame_set(16 if how == "at the end" else 1)
    box.location, box.rotation_euler, box.scale = (3, 1, 2), (0, 0.5, 1), (2, 2, 2)
    wanted = np.array(box.matrix_basis)
    if how == "with keys":
        box.keyframe_insert("location")
        box.keyframe_insert("rotation_euler")
    for _ in range(2):
        bake(box, start=start)
        path = path_of(box)
        assert np.abs(path[: start or 1] - wanted).max() < 1e-4
        assert path[-1, 2, 3] < 1.1
    ops.discard_ragdoll()
    assert path_of(box, [16])[0] == pytest.approx(wanted, abs=1e-4)


def test_a_thrown_prop_that_is_moved_and_turned_is_thrown_from_there():
    box = cube((0, 0, 0), "BOX")
    key(box, "location", {1: (0, 0, 5), 2: (0.1, 0, 5)})
    key(box, "rotation_euler", {1: (0.3, 0, 0)})
    bake(box)
    before = path_of(box)[:, :3, 3]
    bpy.context.scene.frame_set(1)
    box.location.y, box.rotation_euler = 2, (0, 0.5, 1)
    for _ in range(2):
        bake(box)
        path = path_of(box)
        assert path[:, :3, 3] == pytest.approx(before + (0, 2, 0), abs=1e-3)
        assert path[0, :3, :3] == pytest.approx(np.array(Euler((0, 0.5, 1)).to_matrix()), abs=1e-4)


def test_a_prop_that_is_moved_in_the_middle_of_its_fall_goes_on_from_there():
    box = cube((0, 0, 9), "BOX")
    bake(box)
    wanted = path_of(box)[:, :3, 3]
    wanted[7:, 0] = 3
    bpy.context.scene.frame_set(8)
    box.location.x = 3
    for _ in range(2):
        bake(box, start=8)
        assert path_of(box)[:, :3, 3] == pytest.approx(wanted, abs=0.15)


def test_a_baked_character_starts_as_it_has_been_moved_and_posed(rig):
    bake(rig)
    bpy.context.scene.frame_set(1)
    rig.location.x, rig.pose.bones["hips"].location.y = 2, 0.5
    rig.pose.bones["arm.L"].rotation_quaternion = Euler((0.5, 0, 0)).to_quaternion()
    bpy.context.view_layer.update()
    wanted = [rig.matrix_world @ rig.pose.bones[name].head for name in sorted(PERSON)]
    bake(rig)
    assert heads(rig, [1])[0] == pytest.approx(np.array(wanted), abs=1e-4)


def rename_all(rig):
    for name in PERSON:
        rig.data.bones[name].name = f'my "{name}"'


def swap_sides(rig):
    for old, new in (("arm.L", "spare"), ("arm.R", "arm.L"), ("spare", "arm.R")):
        rig.data.bones[old].name = new


def change_modes(rig):
    for name, mode in (("shin.L", "ZYX"), ("arm.R", "XYZ"), ("thigh.R", "AXIS_ANGLE")):
        rig.pose.bones[name].rotation_mode = mode


@pytest.mark.parametrize("change", [rename_all, swap_sides, change_modes])
@pytest.mark.parametrize("again", [False, True])
def test_back_to_original_finds_bones_that_were_changed(rig, change, again):
    wanted = poses(rig)
    bake(rig)
    bpy.context.scene.frame_set(16)
    change(rig)
    if again:
        bake(rig)
        assert poses(rig)[0] == pytest.approx(wanted[0], abs=1e-4)
    ops.discard_ragdoll()
    assert poses(rig) == pytest.approx(wanted, abs=1e-4)
    assert len(bpy.data.actions) == 2
    if change is change_modes:
        assert rig.pose.bones["shin.L"].rotation_mode == "ZYX"


def test_back_to_original_finds_a_renamed_constraint_and_spares_a_shared_action(rig):
    twin, limit = character("Twin", place=(5, 0, 0)), rig.pose.bones["skull"].constraints.new("LIMIT_SCALE")
    twin.animation_data_create().action = rig.animation_data.action
    wanted = poses(rig), poses(twin)
    bake(rig)
    rename_all(rig)
    limit.name = "Mine"
    ops.discard_ragdoll()
    assert limit.influence == 1
    assert np.abs(np.subtract((poses(rig), poses(twin)), wanted)).max() < 1e-4


@pytest.mark.parametrize(("name", "steps"), [("ragdoll", 1), ("take", 2)])
def test_a_bake_of_version_1_goes_back_with_its_bones_renamed(name, steps):
    found = []
    for prefix in ("", "my "):
        bpy.ops.wm.open_mainfile(filepath=str(STORED / f"{name}-version-1.blend"))
        (rig,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
        select(rig)
        bpy.context.scene.frame_set(bpy.context.scene.frame_end)
        for bone in list(rig.data.bones):
            bone.name = prefix + bone.name
        for _ in range(steps):
            ops.discard_ragdoll()
        found.append(poses(rig))
    assert found[1] == pytest.approx(found[0], abs=1e-5)


def test_repeated_falls_and_walks_replace_themselves(tmp_path):
    ops.add_toy(toy="MANNEQUIN")
    cube((3, 0, 1), "BOX")
    for _ in range(3):
        select(bpy.data.objects["Mannequin"])
        ops.bake_walk()
        ops.bake_walk()
        ops.bake_ragdoll(start=8)
        ops.bake_ragdoll(start=8)
        ops.discard_ragdoll()
        assert len(bpy.data.actions) == 3
        assert [each.name for each in bpy.data.actions if "Ragdoll" in each.name] == [
            "Cube Ragdoll",
            "Mannequin Ragdoll",
        ]
        names = bpy.data.actions.keys()
        reopen(tmp_path)
        assert bpy.data.actions.keys() == names


def keep(_target):
    ops.keep_ragdoll()


def use_in_a_strip(action):
    cube((9, 9, 0)).animation_data_create().nla_tracks.new().strips.new("Mine", 1, action)


def move_a_key(target):
    curves(target)[0].keyframe_points[3].co.y += 0.01


@pytest.mark.parametrize(
    "claim",
    [
        keep,
        lambda box: setattr(box.animation_data.action, "use_fake_user", True),
        lambda box: setattr(box.animation_data.action, "name", "Good One"),
        lambda box: use_in_a_strip(box.animation_data.action),
        move_a_key,
    ],
)
@pytest.mark.parametrize("preview", [True, False])
def test_a_repeat_spares_a_bake_that_the_user_has_claimed(claim, preview, tmp_path):
    box = cube((0, 0, 1), "BOX")
    bake(box, preview=preview or claim is keep)
    claim(box)
    name = box.animation_data.action.name
    for _ in range(3):
        bake(box, preview=preview)
    assert box.animation_data.action.name != name
    reopen(tmp_path)
    assert name in bpy.data.actions
    assert len(bpy.data.actions) == 2


@pytest.mark.parametrize("jumper", ["", "Hero"])
def test_a_repeated_jump_animates_the_same_objects_unless_the_user_has_claimed_them(jumper):
    character()
    ops.add_ski_hill(hill="HS40")
    ops.bake_jump(rig=jumper)
    name, scene = jumper or "Jumper", bpy.context.scene
    scene.camera, side = (bpy.data.objects[f"{name} {which} Camera"] for which in ("Follow", "Side"))
    before, first = everything(), path_of(scene.camera, [200])
    ops.bake_jump(rig=jumper, wind=3)
    assert everything() == before
    assert np.abs(path_of(scene.camera, [200]) - first).max() > 0.1
    side.name, cameras = "Mine", len(bpy.data.cameras)
    move_a_key(scene.camera)
    claimed = [path_of(each, [4, 200]) for each in (side, scene.camera)]
    for _ in range(2):
        ops.bake_jump(rig=jumper)
    assert len(bpy.data.cameras) == cameras + 2
    assert np.array_equal([path_of(each, [4, 200]) for each in (side, scene.camera)], claimed)


def test_each_hill_keeps_its_own_jumper():
    for _ in range(2):
        ops.add_ski_hill(hill="HS40")
        ops.bake_jump()
    assert len(bpy.data.armatures) == 2


def test_a_repeated_flight_replaces_its_camera_and_hawk_but_not_another_flights(tmp_path):
    path = write_inputs(tmp_path) / CASES["open_flight"].reads
    found = []
    for _ in range(2):
        for clip in ("CAMERA", "HAWK"):
            ops.bake_flight(filepath=str(path), clip=clip)
        found.append(everything())
    assert found[0] == found[1]
    ops.bake_flight(filepath=str(path.rename(tmp_path / "other.flight")), clip="CAMERA")
    assert len(bpy.data.cameras) == 2
