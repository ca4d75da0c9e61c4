"""Bake Physics: what it takes, and Preview, Keep, From Here, Loop and Back to Original for every kind."""

import bpy
import numpy as np
import pytest

from tests.blender import rigging
from tests.blender.looking import line, module
from tests.blender.rigging import floor, heads, select
from tests.blender.softening import cube, motion, paint, state, suzanne

ops = bpy.ops.ridgelift


@pytest.fixture(autouse=True)
def short_scene(empty_scene):
    bpy.context.scene.frame_end = 12
    floor()


def bake(*targets, **settings):
    select(*targets)
    assert ops.bake_physics(**settings) == {"FINISHED"}


def jelly(name="Jelly", place=(0, 0, 0.151), cells=4):
    target = cube(name, place, cuts=3)
    target.ridgelift_soft_cells = cells
    return target


def crate(place=(0, 0, 0.55)):
    target = rigging.cube(place, "BOX")
    target.ridgelift_mass = 4
    return target


def mannequin(x=2):
    ops.add_toy(toy="MANNEQUIN")
    bpy.context.object.location.x = x
    return bpy.context.object


def described():
    return module("addon.physics.world.selections").for_physics(bpy.context).description()


def all_motion(*meshes):
    return np.hstack([motion(each) for each in meshes])


def test_the_selection_decides_who_walks_who_falls_and_what_is_soft():
    rig = mannequin()
    (skin,) = rig.children
    select(skin)
    assert described() == "Mannequin (ragdoll)"
    rig.ridgelift_walk_path = line((2, 0), (2, -5))
    select(rig, skin, rig.ridgelift_walk_path)
    assert described() == "Mannequin (walker)"
    rig.ridgelift_walk_when = "NEVER"
    skin.ridgelift_soft_kind = "WOBBLE"
    select(rig, skin, jelly(), crate(), crate((1, 0, 1)))
    assert described() == "1 ragdoll, 2 props, 1 jelly and 1 wobble"


def test_a_crate_dents_a_jelly_and_all_of_it_bakes_again_and_goes_back():
    soft, prop, rig = jelly(), crate(), mannequin()
    objects, originals = state()[1], all_motion(soft, prop, *rig.children)
    bake(soft, rig)
    first = all_motion(soft, prop, *rig.children)
    assert 0.15 < motion(prop)[..., 2].min() < 0.29
    assert heads(rig, [12], ["Head"])[0, 0, 2] < 1.4
    blocks = state()[0]
    soft.name, prop.name = "Pudding", "Box"
    bake(soft, rig)
    assert np.abs(all_motion(soft, prop, *rig.children) - first).max() < 1e-5
    assert len(state()[0]) == len(blocks)
    soft.name, prop.name = "Jelly", "Cube"
    ops.discard_physics()
    assert state()[1] == objects
    assert np.array_equal(all_motion(soft, prop, *rig.children), originals)


def test_a_prop_keeps_its_bounce_off_a_jelly_when_something_else_is_baked():
    soft, prop = jelly(), crate()
    bake(soft)
    bounced = motion(prop)
    bake(jelly("Far", (5, 0, 0.2)))
    ops.discard_physics()
    assert np.array_equal(motion(prop), bounced)


def _with_cherry(target):
    cherry = cube("Cherry", (0, 0, 0.8), 0.04, 0)
    cherry.parent = target
    cherry.matrix_parent_inverse = target.matrix_world.inverted()
    return cherry


@pytest.mark.parametrize("storage", ["SHAPE_KEYS", "BONES"])
def test_discard_brings_back_the_bake_before_the_previews_and_keep_replaces_it(storage, tmp_path):
    soft, prop = jelly(place=(0, 0, 0.6)), crate((1, 0, 0.5))
    cherry = _with_cherry(soft)
    unbaked = state()
    bake(soft, preview=True, storage=storage)
    ops.discard_physics()
    assert state() == unbaked

    bake(soft, storage=storage)
    baked, played = state(), all_motion(soft, prop, cherry)
    bpy.context.scene.gravity.z = -2
    for _ in range(2):
        bake(soft, preview=True, storage=storage)
    previewed = all_motion(soft, prop, cherry)
    assert np.abs(previewed - played).max() > 0.1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    ops.discard_physics()
    assert np.abs(all_motion(soft, prop, cherry) - played).max() < 1e-6
    assert state()[:2] == baked[:2]

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    ops.keep_physics()
    assert not ops.keep_physics.poll()
    assert np.array_equal(all_motion(*map(bpy.data.objects.get, ("Jelly", "Cube", "Cherry"))), previewed)
    assert state()[:2] == baked[:2]


def test_paint_and_materials_from_during_a_preview_outlive_discard():
    soft = cube(place=(0, 0, 0.6), cuts=0)
    bake(soft)
    fallen = motion(soft)
    bake(soft, preview=True)
    paint(soft, "Pin", lambda position: position.z > 0.1)
    bake(soft, preview=True)
    soft.data.materials.append(bpy.data.materials.new("Red"))
    ops.discard_physics()
    assert np.array_equal(motion(soft), fallen)
    assert (soft.data.materials.keys(), soft.vertex_groups.keys()) == (["Red"], ["Soft Pin"])
    ops.discard_physics()
    assert (soft.data.materials.keys(), soft.vertex_groups.keys()) == (["Red"], ["Soft Pin"])
    assert (len(soft.data.vertices), len(bpy.data.meshes)) == (8, 2)


def test_a_duplicate_of_a_preview_gets_the_earlier_bake_where_it_stands():
    soft = jelly(place=(0, 0, 0.6))
    bake(soft, storage="BONES")
    played = motion(soft)
    bake(soft, preview=True, storage="SHAPE_KEYS")
    bpy.ops.object.duplicate()
    twin = bpy.context.object
    twin.location.x += 1
    ops.discard_physics()
    assert np.abs(motion(soft) - played).max() < 1e-6
    assert np.abs(motion(twin) - played - (1, 0, 0)).max() < 1e-5


def test_a_walk_is_previewed_kept_and_walked_again():
    rig = mannequin()
    rig.ridgelift_walk_when = "ALWAYS"
    for _ in range(2):
        bake(rig, preview=True)
    ops.discard_physics()
    assert not bpy.data.actions
    bake(rig, preview=True)
    ops.keep_physics()
    rig.ridgelift_walk_when = "AUTO"
    assert (bpy.data.actions.keys(), described()) == (["Mannequin Walk"], "Mannequin (walker)")
    walked = heads(rig)
    bake(rig, start=8, from_here=True, preview=True)
    assert np.abs(heads(rig) - walked)[:8].max() < 1e-4
    ops.discard_physics()
    assert np.array_equal(heads(rig), walked)


@pytest.mark.parametrize("make", [jelly, lambda place: suzanne(2, place)])
def test_from_here_keeps_the_past_and_goes_on_at_the_same_speed(make):
    soft, prop = make(place=(0, 0, 0.7)), crate((1, 0, 2))
    bake(soft)
    whole = all_motion(soft, prop)
    for start in (4, 9):  # One is in the air, and the other squashed on the floor.
        bake(soft, start=start, from_here=True)
        errors = np.linalg.norm(all_motion(soft, prop) - whole, axis=2)
        assert errors[:start].max() < 0.002
        assert errors.max() < 0.04
        whole = all_motion(soft, prop)
    bake(soft, start=9, from_here=False)
    assert np.ptp(all_motion(soft, prop)[:9], axis=0).max() < 1e-5


def _curtain():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=8, y_subdivisions=8, size=1, location=(0, 0, 1.5))
    target = bpy.context.object
    target.ridgelift_soft_kind, target.ridgelift_soft_cloth_resolution = "CLOTH", 8
    paint(target, "Pin", lambda position: position.y > 0.49)
    target.modifiers.new("Thickness", "SOLIDIFY")
    return target


def _pendulum():
    """Return a curve that is to be a rope, from a beam to a crate."""
    rigging.cube((-0.1, 0, 0.8))
    crate((0.7, 0, 0.8))
    rope = line((0, 0), (0.6, 0))
    rope.data.bevel_depth = 0.01
    rope.location.z = 0.8
    return rope


def _baked_meshes():
    return [
        each
        for each in bpy.data.objects
        if each.type == "MESH" and (each.data.shape_keys or each.animation_data)
    ]


@pytest.mark.parametrize("make", [_curtain, _pendulum])
def test_cloth_and_a_rope_with_its_load_are_previewed_and_carried_on(make):
    target = make()
    unbaked = state()
    bake(target, preview=True)
    ops.discard_physics()
    assert state() == unbaked
    bake(target)
    whole = all_motion(*_baked_meshes())
    assert np.ptp(whole[..., 2], axis=0).max() > 0.4
    for _ in range(2):
        bake(target, start=7, from_here=True, preview=True)
    errors = np.linalg.norm(all_motion(*_baked_meshes()) - whole, axis=2).max(axis=1)
    assert errors[:7].max() < 0.002
    assert errors.max() < 0.03
    ops.discard_physics()
    assert np.abs(all_motion(*_baked_meshes()) - whole).max() < 1e-6
    bake(target, loop=True)
    looped = all_motion(*_baked_meshes())
    steps = np.linalg.norm(np.roll(looped, -1, axis=0) - looped, axis=2).max(axis=1)
    assert steps[-1] < 1.5 * steps[-2]
    ops.discard_physics()
    assert state()[1] == unbaked[1]


def test_a_loop_of_rigid_and_soft_bodies_has_no_jump_at_its_seam():
    bpy.context.scene.frame_end = 24
    soft, prop, rig = jelly(place=(0, 0, 0.5)), crate((1, 0, 0.5)), mannequin()
    bake(soft, rig, loop=True)
    for played in (motion(soft), motion(prop), heads(rig)):
        steps = np.linalg.norm(np.roll(played, -1, axis=0) - played, axis=2).max(axis=1)
        assert steps[-1] < 0.4 * steps.max() > 0.01
    assert prop.animation_data.action.frame_range[1] == 24
    with pytest.raises(RuntimeError, match="turn off Loop"):
        bake(soft, rig, loop=True, start=5, from_here=True)


def test_a_wobbling_skin_is_baked_on_its_ragdolls_new_motion():
    rig = rigging.character(place=(0, 0, 0.2))
    (skin,) = rig.children
    bake(rig)
    fallen = motion(skin)
    skin.ridgelift_soft_kind = "WOBBLE"
    for _ in range(2):
        bake(rig, skin)
    assert 0.005 < np.abs(motion(skin) - fallen).max() < 0.3


def test_a_jelly_on_a_parent_prop_is_written_where_it_was_simulated():
    soft, prop = jelly(place=(0, 0, 0.3)), crate((1, 0, 1))
    bake(soft)
    alone = motion(soft)
    ops.discard_physics()
    soft.parent, soft.matrix_parent_inverse = prop, prop.matrix_world.inverted()
    bake(soft)
    assert np.abs(motion(soft) - alone).max() < 0.005


def test_a_bake_that_fails_at_the_last_body_leaves_everything_as_it_was(monkeypatch):
    soft, prop = jelly(), crate()
    bake(soft)
    played, before = all_motion(soft, prop), state()
    writing = module("addon.physics.world.writing")
    write = writing.write

    def write_after_an_edit(context, reading, *arguments):
        reading.parts[-1].vertices += 1
        return write(context, reading, *arguments)

    monkeypatch.setattr(writing, "write", write_after_an_edit)
    bpy.context.scene.gravity.z = -2
    with pytest.raises(RuntimeError, match="Jelly was changed during the bake"):
        bake(soft)
    assert state() == before
    assert np.array_equal(all_motion(soft, prop), played)


def test_a_prop_that_is_moved_after_a_mixed_bake_starts_from_there():
    soft, prop = jelly(), crate()
    bake(soft, storage="BONES")
    prop.location.x = 2
    bake(soft)
    assert motion(prop)[..., 0].min() > 1.8


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_a_mixed_bake_survives_export(ending, tmp_path):
    soft, prop, rig = jelly(), crate(), rigging.character(place=(2, 0, 0))
    dense = jelly("Boned", (-1, 0, 0.5))
    dense.modifiers.new("Smooth", "SUBSURF").levels = 3
    curtain = _curtain()
    bake(soft, dense, curtain, rig)
    curtain.modifiers[0].thickness = 0.001
    frames = [1, 6, 12]
    baked = {each.name: motion(each, frames) for each in (soft, dense, curtain, prop, *rig.children)}
    bpy.context.scene.frame_set(1)
    path = tmp_path / f"a.{ending}"
    module("addon.physics.rigid.export").write(bpy.context, [soft, dense, curtain, prop, rig], path)
    bpy.ops.wm.read_homefile(use_empty=True)
    if ending == "glb":
        bpy.ops.import_scene.gltf(filepath=str(path))
    else:
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    for name, expected in baked.items():
        for imported, points in zip(motion(bpy.data.objects[name], frames), expected, strict=True):
            sample = points[:: len(points) // 50 + 1]
            assert np.linalg.norm(sample[:, None] - imported, axis=2).min(axis=1).max() < 0.002, name
