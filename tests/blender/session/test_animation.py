"""The scene's animation, as a live session samples and shows it."""

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything, hillside, module
from tests.blender.rigging import character, cube, key
from tests.blender.site.sites import add, instances_of, named

animation = module("addon.live.animation")


def sampled():
    return animation.SampledAnimation.of(bpy.context, animation.loop_of(bpy.context.scene))


def shown(target):
    posed = target.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([posed.matrix_world @ each.co for each in posed.data.vertices])


def test_only_what_moves_is_sampled_where_the_playhead_shows_it_and_the_scene_is_put_back():
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 5, 24
    door, still, hero = cube((1, 0, 0)), cube((0, 0, 0)), character()
    key(still, "location", {1: (0, 0, 0), 9: (0, 0, 0)})
    assert sampled().animation is None
    key(door, "rotation_euler", {5: (0, 0, 0), 24: (0, 0, 1.5)})
    key(hero.pose.bones["skull"], "scale", {5: (1, 1, 1), 24: (1, 2, 1)})
    scene.frame_set(20)
    door.rotation_euler.z = 0.25  # It is not keyed.
    before = everything()
    found = sampled()
    movers = dict(zip(found.animation.names, found.animation.colliders, strict=True))
    assert set(movers) == {door.name, hero.children[0].name}
    assert [owner for owner, _ in found.still_colliders(bpy.context)] == [still]
    playhead = animation.Playhead(bpy.context)
    playhead.show(bpy.context, found.animation.loop.frame_at(0.5))
    assert scene.frame_current == 12
    for name, mover in movers.items():
        assert mover.positions_at(7) == pytest.approx(shown(bpy.data.objects[name]), abs=1e-5)
    playhead.restore()
    assert (scene.frame_current, door.rotation_euler.z, everything()) == (20, 0.25, before)


def test_a_heavy_deforming_mesh_is_named_and_the_scene_stands_still():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=100, y_subdivisions=100)
    bpy.context.object.modifiers.new("Wave", "WAVE")
    bpy.context.scene.frame_end = 2000
    assert (sampled().animation, "Grid. Set its Collides to Never" in sampled().notes[0]) == (None, True)
    bpy.context.object.ridgelift.collides = "NEVER"
    assert sampled().animation.colliders == []


def test_a_lifts_carriers_collide_where_they_are_shown():
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.frame_start = 0.5, 30
    hillside(600).rotation_euler.z = 1
    add("lift", "Chair", (0, -200), (0, 200)).ridgelift_lift.lift_type = "T_BAR"
    found = sampled()
    assert not {owner.name for owner, _ in found.still_colliders(bpy.context)} & set(found.animation.names)
    assert named("Chair Lift Bars") not in module("addon.scene.colliders").decorations(bpy.context)
    scene.frame_set(130)
    assert len(found.animation.colliders) == 3
    for each in found.animation.colliders:
        poses, blends = np.divmod((each.phases + 100 / each.period) % 1 * (len(each.matrices) - 1), 1)
        before, after = each.matrices[poses.astype(int)], each.matrices[poses.astype(int) + 1]
        matrices = before + blends[:, None, None] * (after - before)
        errors = np.abs(matrices - 0.5 * instances_of(each.name))[:, :3].max(axis=(1, 2))
        assert (np.median(errors) < 1e-3, errors.max() < 0.2) == (True, True), each.name
