"""Cloth, ropes and their ties, from the user's own meshes and curves."""

import bpy
import numpy as np
import pytest
from mathutils import kdtree

from tests.blender.rigging import character, floor, heads, key, played, select
from tests.blender.softening import bake, motion, paint, places, state

ridgelift = bpy.ops.ridgelift


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 10


def added(name, data, kind):
    target = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(target)
    target.ridgelift_soft_kind = kind
    return target


def sheet(kind="CLOTH", cuts=6, is_pinned=True, **placing):
    """Return a level square, a metre wide and two metres up, which is pinned along its edge at -X."""
    placing = {"size": 1, "location": (0, 0, 2)} | placing
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cuts, y_subdivisions=cuts, **placing)
    target = bpy.context.object
    target.ridgelift_soft_kind = kind
    target.ridgelift_soft_cloth_resolution = 8
    if is_pinned:
        paint(target, "Pin", lambda co: co.x < -0.49 * placing["size"])
    return target


def edges(points=((0, 0, 2), (0.5, 0, 2), (1, 0, 2)), is_pinned=True):
    mesh = bpy.data.meshes.new("Line")
    mesh.from_pydata(points, [(index, index + 1) for index in range(len(points) - 1)], [])
    target = added("Line", mesh, "ROPE")
    if is_pinned:
        paint(target, "Pin", lambda co: co == mesh.vertices[0].co)
    return target


def tube():
    bpy.ops.mesh.primitive_cylinder_add(
        vertices=8, radius=0.02, depth=1, location=(0.5, 0, 2), rotation=(0, np.pi / 2, 0)
    )
    bpy.context.object.ridgelift_soft_kind = "ROPE"
    paint(bpy.context.object, "Pin", lambda co: co.z < 0)
    return bpy.context.object


def curve(kind="BEZIER", points=((0, 0, 2), (0.5, 0.4, 2), (1, 0, 2)), bevel=0.02):
    data = bpy.data.curves.new("Curve", "CURVE")
    data.dimensions, data.bevel_depth = "3D", bevel
    spline = data.splines.new(kind)
    controls = spline.bezier_points if kind == "BEZIER" else spline.points
    controls.add(len(points) - 1)
    for control, point in zip(controls, points, strict=True):
        if kind == "BEZIER":
            control.co = point
            control.handle_left_type = control.handle_right_type = "AUTO"
        else:
            control.co = *point, 1
    spline.use_endpoint_u = True
    data.use_path = True  # as for any curve from the Add menu
    return added("Curve", data, "ROPE")


def finished_plane():
    target = sheet(cuts=1)
    target.modifiers.new("Smooth", "SUBSURF")
    target.modifiers.new("Thick", "SOLIDIFY")
    return target


def hook(target, holder, indices, bone=""):
    bpy.context.view_layer.update()
    modifier = target.modifiers.new("Hook", "HOOK")
    modifier.object, modifier.subtarget = holder, bone
    modifier.vertex_indices_set(indices)


def ball(location):
    bpy.ops.mesh.primitive_ico_sphere_add(radius=0.15, location=location)
    bpy.context.object.ridgelift_prop = "SPHERE"
    bpy.context.object.ridgelift_mass = 5
    return bpy.context.object


def shown(target):
    """Return the mesh object that shows a baked object."""
    return target if target.type == "MESH" else target.children[0]


def line_of(target):
    """Return the world positions of a baked curve's own points."""
    mesh = target.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    return [target.matrix_world @ vertex.co for vertex in mesh.vertices]


def lengths(lines):
    return np.linalg.norm(np.diff(lines, axis=-2), axis=-1).sum(axis=-1)


KINDS = {
    "cloth": sheet,
    "finished plane": finished_plane,
    "edges": edges,
    "net": lambda: sheet("ROPE", cuts=3),
    "tube": tube,
    "bezier": curve,
    "bare nurbs": lambda: curve("NURBS", bevel=0),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_falls_from_its_pins_and_back_to_original_leaves_no_trace(kind):
    target = KINDS[kind]()
    bpy.context.scene.frame_set(10)
    before = state()
    bake(target)
    first = motion(shown(target), [1, 10])
    assert shown(target).data.polygons
    assert first[1, :, 2].min() < 1.9
    assert first[1, :, 2].max() == pytest.approx(2, abs=0.08)
    baked = state()
    bake(shown(target))
    assert motion(shown(target), [1, 10]) == pytest.approx(first, abs=1e-5)
    assert (len(state()[0]), state()[1]) == (len(baked[0]), baked[1])
    ridgelift.discard_soft_body()
    assert state() == before
    assert target.select_get()


def test_a_coarse_cloth_keeps_its_vertices_uvs_materials_and_finishing_modifiers():
    target = finished_plane()
    target.data.materials.append(bpy.data.materials.new("Silk"))
    corners = [vertex.co.copy() for vertex in target.data.vertices]
    bake(target)
    mesh = target.data
    assert len(mesh.vertices) > 50
    assert [vertex.co for vertex in mesh.vertices[:4]] == corners
    uvs = np.array([each.uv for each in mesh.uv_layers[0].data])
    assert uvs == pytest.approx(
        np.array([mesh.vertices[loop.vertex_index].co.xy for loop in mesh.loops]) + 0.5
    )
    assert mesh.materials[0].name == "Silk"
    assert [each.show_viewport and each.show_render for each in target.modifiers] == [True, True]


def test_a_mesh_of_edges_keeps_its_vertices_and_its_length_inside_a_tube():
    target = edges()
    target.ridgelift_soft_diameter = 30
    target.scale = -1, 2, 1
    bake(target)
    moved = motion(target, [1, 10])
    assert moved[0, :3] == pytest.approx(np.array([(0, 0, 2), (-0.5, 0, 2), (-1, 0, 2)]), abs=1e-5)
    assert np.ptp(moved[0], axis=0) == pytest.approx((1, 0.03, 0.03), abs=0.003)
    assert 0.85 < lengths(moved[1, :3]) < 1.01


def test_a_modelled_tube_bends_and_keeps_its_pinned_end():
    target = tube()
    original = places(target)
    bake(target)
    moved = motion(target, [1, 10])
    is_pinned = original[:, 0] < 0.01
    assert moved[0, :16] == pytest.approx(original, abs=1e-4)
    assert moved[1, :16][is_pinned] == pytest.approx(original[is_pinned], abs=1e-3)
    assert np.ptp(moved[1, :16][~is_pinned], axis=0).max() == pytest.approx(0.04, abs=0.005)


@pytest.mark.parametrize(
    ("points", "ends", "is_held"),
    [
        (((0, 0, 2), (0.5, 0.4, 2), (1, 0, 2)), "AUTO", [True, True]),
        (((0.3, 0, 1), (0.5, 0, 1.5), (0, 0, 2)), "AUTO", [False, True]),
        (((0, 0, 2), (0.5, 0.4, 2), (1, 0, 2)), "FIRST", [True, False]),
    ],
)
def test_a_curve_hangs_by_its_ends_and_follows_its_rope(points, ends, is_held):
    target = curve("POLY", points)
    target.ridgelift_soft_pinned_ends = ends
    bake(target)
    lines = played(lambda: line_of(target), [1, 10])
    assert (np.linalg.norm(lines[1] - lines[0], axis=1)[[0, -1]] < 1e-3).tolist() == is_held
    assert lengths(lines[1]) == pytest.approx(lengths(lines[0]), rel=0.01)
    assert shown(target).ridgelift_soft_diameter == pytest.approx(40, rel=0.1)


@pytest.mark.parametrize("make", [curve, lambda: edges(is_pinned=False)])
def test_a_hook_on_an_animated_object_is_a_pin(make):
    target = make()
    holder = added("Holder", None, "JELLY")
    key(holder, "location", {1: (0, 0, 2), 10: (0, 1, 2.5)})
    hook(target, holder, [0, 1, 2] if target.type == "CURVE" else [0])
    bake(target)
    last = motion(shown(target), [10])[0]
    assert np.linalg.norm(last - (0, 1, 2.5), axis=1).min() < 2e-3
    assert np.linalg.norm(last - (0, 1, 2.5), axis=1).max() < 1.45


@pytest.mark.parametrize("how", ["touch", "hook", "curve", "soft bake"])
def test_a_prop_swings_on_the_rope_that_is_tied_to_it(how):
    bpy.context.scene.frame_end = 14
    rope = curve("POLY", ((0, 0, 2), (1, 0, 2))) if how == "curve" else edges()
    weight = ball((1.25 if how == "hook" else 1.15, 0, 2))
    if how == "hook":
        hook(rope, weight, [2])
    select(rope)
    (ridgelift.bake_soft_body if how == "soft bake" else ridgelift.bake_physics)()
    path = played(lambda: weight.matrix_world.translation.copy()) - (0, 0, 2)
    assert path[:, 2].min() < -0.9
    assert np.linalg.norm(path, axis=1).max() < np.linalg.norm(path[0]) + 0.03


@pytest.mark.parametrize("height", [2, 1.9])
def test_a_rope_that_holds_a_ball_is_pinned_in_or_under_a_beam_and_goes_back_when_the_ball_is_rebaked(height):
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, 2), scale=(2, 0.1, 0.1))
    rope, weight = edges(((0, 0, height), (0, 1, 1.5)), is_pinned=False), ball((0, 1.15, 1.5))
    select(rope)
    ridgelift.bake_physics()
    assert motion(rope, [10])[0, 0] == pytest.approx((0, 0, height), abs=1e-3)
    select(character(place=(5, 0, 0)))
    ridgelift.bake_ragdoll()
    assert rope.data.shape_keys
    select(weight)
    ridgelift.bake_ragdoll()
    assert not rope.data.shape_keys


def test_bake_physics_bakes_a_props_rope_again_with_it():
    rope, weight = curve("POLY", ((0, 0, 2), (1, 0, 2))), ball((1.15, 0, 2))
    select(rope)
    ridgelift.bake_physics()
    path = played(lambda: weight.matrix_world.translation.copy())
    bpy.context.scene.frame_set(1)
    select(weight)
    ridgelift.bake_physics()
    assert played(lambda: weight.matrix_world.translation.copy()) == pytest.approx(path, abs=1e-3)
    assert shown(rope).data.shape_keys


def test_what_follows_a_curves_path_goes_with_its_rope_and_leaves_that_in_place():
    target, pulley = curve(), added("Pulley", None, "JELLY")
    constraint = pulley.constraints.new("FOLLOW_PATH")
    constraint.target, constraint.use_fixed_location, constraint.offset_factor = target, True, 0.5
    bake(target)
    assert np.linalg.norm(motion(shown(target), [10])[0] - (0, 0, 2), axis=1).min() < 1e-3
    assert pulley.matrix_world.translation.z < 1.9


@pytest.mark.parametrize("motion_of_pole", ["ANIMATED", "LIMP"])
def test_a_flag_goes_with_the_pole_that_a_walker_holds_or_drops(motion_of_pole):
    bpy.context.scene.frame_end = 30
    floor()
    ridgelift.add_toy(toy="MANNEQUIN")
    rig = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0.3, 0), scale=(0.03, 0.6, 0.03))
    pole = bpy.context.object
    pole.parent, pole.parent_type, pole.parent_bone = rig, "BONE", "Hand.R"
    pole.ridgelift_prop, pole.ridgelift_motion = "BOX", motion_of_pole
    bpy.context.view_layer.update()
    flag = sheet(cuts=2, size=0.2, location=np.add(pole.matrix_world.translation, (0.1, 0, 0)))
    flag.parent, flag.matrix_parent_inverse = pole, pole.matrix_world.inverted()
    rig.ridgelift_walk_when = "ALWAYS"
    select(rig, flag)
    ridgelift.bake_physics()
    path = played(lambda: pole.matrix_world.translation.copy(), [1, 30])
    moved = motion(flag, [1, 30])
    assert np.linalg.norm(path[1] - path[0]) > 0.4
    assert moved[:, 3] == pytest.approx(path, abs=0.02)
    assert np.linalg.norm(moved[1] - path[1], axis=1).max() < 0.25


@pytest.mark.parametrize("points", [((0, 0, 2), (1, 0, 2)), ((0, 0, 2), (0.5, 0.4, 2), (1, 0, 2))])
def test_a_baked_curve_keeps_a_new_bevel_a_new_material_and_a_transform_of_all_its_points(points):
    target = curve(points=points)
    target.location, target.rotation_euler, target.scale = (1, 2, 0), (0, 0, np.pi / 2), (2, 2, 2)
    bake(target)
    before = played(lambda: line_of(target), [1])[0, [0, -1]]
    target.data.transform(target.matrix_world, shape_keys=True)
    target.matrix_world = np.eye(4).tolist()
    target.data.bevel_depth = 0.03
    target.data.materials.append(bpy.data.materials.new("Hemp"))
    bake(target)
    assert played(lambda: line_of(target), [1])[0, [0, -1]] == pytest.approx(before, abs=1e-4)
    assert np.linalg.norm(motion(shown(target), [1])[0] - before[1], axis=1).min() < 1e-4
    assert shown(target).ridgelift_soft_diameter == pytest.approx(120, rel=0.1)
    assert shown(target).data.materials[0].name == "Hemp"
    ridgelift.discard_soft_body()
    assert target.data.splines[0].bezier_points[0].co[:] == pytest.approx(before[0], abs=1e-4)
    assert (target.data.bevel_depth, target.data.materials[0].name) == (pytest.approx(0.03), "Hemp")
    assert bpy.data.curves[:] == [target.data]


@pytest.mark.parametrize("operator", ["bake_soft_body", "discard_soft_body"])
def test_points_that_were_moved_on_a_baked_curve_are_kept_in_a_spare_curve(operator):
    target = curve()
    bake(target)
    select(target)
    bpy.ops.object.mode_set(mode="EDIT")
    target.data.splines[0].points[3].co.z = 3
    bpy.ops.object.mode_set(mode="OBJECT")
    getattr(ridgelift, operator)()
    spare = bpy.data.curves["Curve Edited"]
    assert (spare.use_fake_user, spare.shape_keys, spare.splines[0].points[3].co.z) == (True, None, 3)
    assert spare.bevel_depth == pytest.approx(0.02)


def test_pins_that_are_painted_on_a_subdivided_bake_hold_in_the_next():
    target = sheet(cuts=1, is_pinned=False)
    coarse = target.data
    bake(target)
    paint(target, "Pin", lambda co: co.length < 0.2)
    is_pinned = np.array([vertex.co.length < 0.2 for vertex in target.data.vertices])
    bake(target)
    last = motion(target, [10])[0]
    assert is_pinned.any()
    assert last[: len(is_pinned)][is_pinned, 2] == pytest.approx(2, abs=1e-3)
    assert last[:, 2].min() < 1.9
    assert (coarse.use_fake_user, len(coarse.vertices)) == (True, 4)


def test_a_cape_stays_on_the_ragdoll_that_it_is_skinned_to():
    bpy.context.scene.frame_end = 20
    floor()
    rig = character(place=(0, 0, 0.3))
    bone = min(rig.data.bones, key=lambda each: abs(each.head_local.z - 1.3) + abs(each.head_local.x))
    cape = sheet(cuts=4, size=0.4, location=(0, 0.2, 1.5), rotation=(0, np.pi / 2, np.pi / 2))
    cape.vertex_groups.new(name=bone.name).add(range(25), 1, "REPLACE")
    cape.modifiers.new("Rig", "ARMATURE").object = rig
    select(rig, cape)
    ridgelift.bake_physics()
    collar = motion(cape, [1, 20])[:, :25:5]
    distances = np.linalg.norm(collar - heads(rig, [1, 20], [bone.name]), axis=2)
    assert collar[1, :, 2].max() < 1
    assert distances[1] == pytest.approx(distances[0], abs=0.01)


def test_a_flag_with_no_pins_stays_on_its_pole_but_a_cloth_slides_off_a_table():
    bpy.ops.mesh.primitive_cylinder_add(radius=0.03, depth=3, location=(-0.5, 0, 1.5))
    flag = sheet(is_pinned=False, rotation=(np.pi / 2, 0, 0))
    bpy.ops.mesh.primitive_cube_add(size=1, location=(4.1, 0, 1.5))
    cloth = sheet(is_pinned=False, location=(5.05, 0, 2))
    bpy.context.scene.frame_end = 20
    bake(flag, cloth)
    moved = motion(flag, [1, 20])[:, :49:7]
    assert moved[1] == pytest.approx(moved[0], abs=1e-3)
    assert motion(cloth, [20])[..., 2].max() < 1.9


@pytest.mark.parametrize(
    ("make", "kind", "message"),
    [
        (edges, "CLOTH", "Line: it has no faces"),
        (lambda: edges([(0, 0, 0)]), "ROPE", "Line: it has no edges"),
        (lambda: curve("POLY", [(0, 0, 0)]), "ROPE", "Curve: it has no line"),
        (curve, "CLOTH", "Curve: a curve can only be a rope"),
    ],
)
def test_what_cannot_be_cloth_or_rope_is_named_and_nothing_changes(make, kind, message):
    target = make()
    target.ridgelift_soft_kind = kind
    select(target, curve(), sheet())
    before = state()
    with pytest.raises(RuntimeError, match=message):
        ridgelift.bake_soft_body()
    assert state() == before


def test_discarding_the_preview_of_a_curve_brings_back_its_earlier_bake():
    target = curve()
    bake(target)
    earlier = played(lambda: line_of(target), [10])
    target.ridgelift_soft_pinned_ends = "NONE"
    bake(target, preview=True)
    assert played(lambda: line_of(target), [10])[..., 2].max() < 1.6
    ridgelift.discard_physics()
    assert played(lambda: line_of(target), [10]) == pytest.approx(earlier)


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_cloth_and_ropes_play_from_an_export(ending, tmp_path):
    targets = sheet(location=(0, 3, 2)), curve(), edges(((0, -3, 2), (1, -3, 2)))
    bake(*targets)
    expected = {
        shown(each).name: motion(shown(each), [10])[0][
            sorted({loop.vertex_index for loop in shown(each).data.loops})
        ]
        for each in targets
    }
    path = str(tmp_path / f"a.{ending}")
    bpy.context.scene.frame_set(1)
    if ending == "glb":
        bpy.ops.export_scene.gltf(filepath=path, export_animation_mode="ACTIVE_ACTIONS")
    else:
        bpy.ops.export_scene.fbx(
            filepath=path, bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False
        )
    bpy.ops.wm.read_homefile(use_empty=True)
    if ending == "glb":
        bpy.ops.import_scene.gltf(filepath=path)
    else:
        bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    bpy.context.scene.frame_set(10)
    imported = [each for each in bpy.context.scene.objects if each.type == "MESH" and each.data.polygons]
    assert sorted(each.name for each in imported) == sorted(expected)
    for each in imported:
        tree = kdtree.KDTree(len(each.data.vertices))
        for index, place in enumerate(places(each)):
            tree.insert(place, index)
        tree.balance()
        assert max(tree.find(place)[2] for place in expected[each.name]) < 2e-3


def test_a_preset_sets_the_kind_and_the_material():
    target = curve()
    select(target)
    ridgelift.rope_preset(preset="STEEL_CABLE")
    assert target.ridgelift_soft_linear_density == 400
    target = sheet("JELLY")
    ridgelift.cloth_preset(preset="SILK")
    assert (target.ridgelift_soft_kind, target.ridgelift_soft_area_density) == ("CLOTH", 40)
    assert target.ridgelift_soft_cloth_resolution == 8
