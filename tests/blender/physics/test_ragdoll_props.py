"""Ragdolls among props and colliders."""

import bpy
import numpy as np
import pytest

from tests.blender.rigging import bake, character, cube, floor, heads, key, played, select, skin

ops = bpy.ops.ridgelift


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 96


def test_a_push_and_ice_take_it_further():
    rig, ground, reached = character(place=(0, 0, 0.01)), floor(), []
    select(rig)
    ops.add_push()
    for friction in (0.6, 0.05):
        ground.ridgelift_friction = friction
        bake(rig)
        reached.append(heads(rig, [96], ["ribs"])[0, 0, 1])
    assert 0.5 < reached[0] < reached[1] - 1


@pytest.mark.parametrize("how", ["keys", "parent", "shape key", "armature"])
def test_an_animated_floor_lifts_it(how):
    rig, ground = character(place=(0, 0, 0.01)), floor(10)
    if how == "shape key":
        ground.shape_key_add()
        lifted = ground.shape_key_add()
        for point in lifted.data:
            point.co.z += 2
        key(lifted, "value", {1: 0, 96: 1})
    elif how == "armature":
        other = character("Other", place=(20, 0, 0))
        ground.vertex_groups.new(name="hips").add(range(4), 1, "REPLACE")
        ground.modifiers.new("Armature", "ARMATURE").object = other
        key(other.pose.bones["hips"], "location", {1: (0, 0, 0), 96: (0, 2, 0)})
    else:
        ground.parent = bpy.data.objects.new("Lift", None) if how == "parent" else None
        key(ground.parent or ground, "location", {1: (0, 0, 0), 96: (0, 0, 2)})
    bake(rig)
    assert skin(rig, [96])[..., 2].min() == pytest.approx(2, abs=0.04)


def test_props_and_duplicates_share_one_simulation(tmp_path):
    rig = character(place=(0, 0, 0.01))
    bpy.data.libraries.write(str(tmp_path / "hero.blend"), {rig, *rig.children})
    with bpy.data.libraries.load(str(tmp_path / "hero.blend")) as (stored, wanted):
        wanted.objects = stored.objects
    for each in wanted.objects:
        bpy.context.scene.collection.objects.link(each)
    (appended,) = (each for each in wanted.objects if each.type == "ARMATURE")
    appended.location.x = 4
    select(rig, *rig.children)
    bpy.ops.object.duplicate(linked=True)
    twin = bpy.context.object
    twin.location.x = -4
    floor()
    bpy.ops.mesh.primitive_cube_add(location=(0, -2, 1.3), rotation=(0, 0, 0.2))
    crate = bpy.context.object
    crate.scale, crate.ridgelift_prop = (0.2, 0.3, 0.25), "BOX"
    key(crate, "location", {0: (0, -1.4, 1.3), 1: (0, -1, 1.3)})
    bake(rig, appended, twin)
    ends = [heads(each, [96], ["hips"])[0, 0] - each.location for each in (rig, appended, twin)]
    assert ends[1] == pytest.approx(ends[2], abs=0.1)
    assert ends[0][1] > ends[1][1] + 1
    assert min(abs(crate.location.z - half) for half in (0.2, 0.25, 0.3)) < 0.01
    assert tuple(crate.scale) == pytest.approx((0.2, 0.3, 0.25))
    crate.scale = 0.5, 0.5, 0.5
    ops.discard_ragdoll()
    assert tuple(crate.scale) == (0.5, 0.5, 0.5)


def test_a_box_is_carried_by_its_animation_and_then_thrown():
    box = cube((0, 0, 1), "BOX")
    key(box, "location", {1: (0, 0, 1), 25: (3, 0, 5)})
    key(box, "rotation_euler", {1: (0.3, 0, 0), 25: (1, 0.5, 0)})
    key(box, "ridgelift_motion", {1: "ANIMATED", 25: "LIMP"})
    bake(box)
    places = played(lambda: box.location.copy(), [13, 37])
    assert places == pytest.approx(np.array([(1.5, 0, 3), (4.5, 0, 7 - 9.81 / 8)]), abs=0.03)


def test_a_pinned_finger_holds_a_prop_and_a_limp_hand_drops_one():
    rig, held, carried = character(place=(0, 0, 1)), cube((1.1, 0, 2.44), "BOX"), cube((0, 0.3, 0), "BOX")
    carried.parent, carried.parent_type, carried.parent_bone = rig, "BONE", "hand.R"
    carried.ridgelift_motion = "ANIMATED"
    finger = rig.pose.bones["finger.L"]
    finger.ridgelift_pinned, finger.ridgelift_pin_to = True, held
    floor()
    bake(rig)
    apart = np.linalg.norm(heads(rig, names=["hand.L"])[:, 0] - played(lambda: held.location.copy()), axis=1)
    assert apart.max() < 0.4
    assert max(held.location.z, carried.matrix_world.translation.z) < 0.5


def test_what_it_wears_does_not_get_in_its_way():
    rig = character(place=(0, 0, 0.5))
    floor()
    bake(rig)
    bare = heads(rig)
    ops.discard_ragdoll()
    socket, belt = bpy.data.objects.new("Socket", None), cube((0, 0, 1.5))
    bpy.context.scene.collection.objects.link(socket)
    socket.parent, socket.parent_type, socket.parent_bone = rig, "BONE", "hips"
    cube((0, 0, 0)).constraints.new("COPY_TRANSFORMS").target = socket
    link = belt.constraints.new("ARMATURE").targets.new()
    link.target, link.subtarget = rig, "belly"
    cube((0, 0, 1.8)).modifiers.new("Fit", "SHRINKWRAP").target = bpy.data.objects["Hero Skin"]
    bake(rig)
    assert (heads(rig) == bare).all()
