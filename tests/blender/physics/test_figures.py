"""The human figure in Blender: the Mannequin's skin and its exports, and a crowd."""

import importlib

import bpy
import numpy as np
import pytest

from tests.blender.rigging import floor, played, skin

ops = bpy.ops.ridgelift
crowd = importlib.import_module("bl_ext.user_default.ridgelift.addon.site.crowd")


def bounds(points):
    return np.array([points.min(axis=-2), points.max(axis=-2)])


@pytest.mark.parametrize("kind", ["gltf", "fbx"])
def test_a_walking_mannequin_is_exported_with_its_blended_skin_and_its_colours(kind, tmp_path):
    bpy.context.scene.frame_end = 20
    floor()
    ops.add_toy(toy="MANNEQUIN")
    rig = bpy.context.object
    ops.bake_walk(speed=1.2)
    (mesh,) = rig.children
    assert {len(vertex.groups) for vertex in mesh.data.vertices} == {1, 2, 3}  # Engines take four.
    names, expected = set(rig.data.bones.keys()), bounds(skin(rig, [10, 20]))
    jacket = bpy.data.materials["Figure Jacket"].diffuse_color[:3]

    path = str(tmp_path / ("walk.glb" if kind == "gltf" else "walk.fbx"))
    getattr(bpy.ops.export_scene, kind)(filepath=path)
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.materials, *bpy.data.actions])
    getattr(bpy.ops.import_scene, kind)(filepath=path, **({"anim_offset": 0} if kind == "fbx" else {}))
    (imported,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    assert names <= set(imported.data.bones.keys())
    assert bounds(skin(imported, [10, 20])) == pytest.approx(expected, abs=0.01)
    inputs = (each for node in bpy.data.materials["Figure Jacket"].node_tree.nodes for each in node.inputs)
    assert pytest.approx(jacket, abs=0.002) in [
        each.default_value[:3] for each in inputs if each.type == "RGBA"
    ]


def test_a_jumper_that_falls_loses_its_skis_but_keeps_its_boots():
    ops.add_ski_hill(hill="HS40")
    ops.bake_jump(speed=30)
    rig, last = bpy.context.object, bpy.context.scene.frame_end
    mesh = rig.children[0].data
    boots = mesh.materials.find("Figure Jumping Boots")
    on_boots = [face.vertices[0] for face in mesh.polygons if face.material_index == boots]
    ((hips, ski),) = played(
        lambda: [rig.matrix_world @ rig.pose.bones[n].head for n in ("Hips", "Ski.L")], [last]
    )
    assert np.linalg.norm(ski - hips) > 1.5
    assert np.linalg.norm(skin(rig, [last])[0, on_boots] - hips, axis=1).max() < 1.15


def test_a_crowd_is_instances_of_a_few_cheap_people_of_many_heights_who_face_their_heading():
    stand = bpy.data.objects.new("Stand", bpy.data.meshes.new("Stand"))
    bpy.context.scene.collection.objects.link(stand)
    for count in (5, 200):
        crowd.populate(
            stand, np.arange(count)[:, None] * (0.7, 0, 0, 0) + (0, 0, 2, np.pi), crowd.Role.SPECTATOR
        )
    assert (len(stand.modifiers), stand.ridgelift.collides) == (1, "NEVER")
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    shown = [
        (np.array(i.matrix_world), i.object.data.name, len(i.object.data.polygons))
        for i in instances
        if i.is_instance
    ]
    matrices, names, triangles = map(np.array, zip(*shown, strict=True))
    assert (len(shown), len(set(names))) == (200, 18)
    assert triangles.max() < 200
    assert matrices[:, 2, 3] == pytest.approx(2)
    assert (matrices[:, 0, 1] > 0.3).all()  # Their backs are towards +X.
    assert np.quantile(1.75 * matrices[:, 2, 2], [0.02, 0.5, 0.98]) == pytest.approx(
        [1.35, 1.7, 1.87], abs=0.1
    )
