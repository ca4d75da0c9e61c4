"""Building characters in Blender, and reading their motion back."""

import bpy
import numpy as np

from tests.characters import PERSON, tubes


def character(name="Hero", bones=PERSON, place=(0, 0, 0)):
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (parent, head, tail, radius) in bones.items():
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.use_deform = head, tail, bool(radius)
        if parent:
            bone.parent = rig.data.edit_bones[parent]
            bone.use_connect = (bone.parent.tail - bone.head).length < 1e-6
    bpy.ops.object.mode_set(mode="OBJECT")
    add_skin(rig, {bone: row for bone, row in bones.items() if row[3]})
    rig.location = place
    return rig


def add_skin(rig, bones):
    vertices, faces, owners = tubes(bones)
    skin = bpy.data.objects.new(f"{rig.name} Skin", bpy.data.meshes.new("Skin"))
    skin.data.from_pydata(vertices.tolist(), [], faces.tolist())
    bpy.context.scene.collection.objects.link(skin)
    skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = rig, rig
    for number, bone in enumerate(bones):
        skin.vertex_groups.new(name=bone).add(np.flatnonzero(owners == number).tolist(), 1, "REPLACE")


def select(*targets):
    bpy.context.view_layer.update()
    for each in bpy.context.view_layer.objects:
        each.select_set(each in targets)
    bpy.context.view_layer.objects.active = targets[0]


def floor(size=100, **more):
    bpy.ops.mesh.primitive_plane_add(size=size, **more)
    return bpy.context.object


def key(owner, name, values):
    """By frame, with straight lines between."""
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)
    for curve in curves(owner.id_data):
        for point in curve.keyframe_points if curve.data_path == owner.path_from_id(name) else ():
            point.interpolation = "CONSTANT" if isinstance(value, str | bool) else "LINEAR"


def curves(target):
    action = target.animation_data.action
    return list(
        action.fcurves if bpy.app.version < (4, 4) else action.layers[0].strips[0].channelbags[0].fcurves
    )


def bake(*targets, **settings):
    select(*targets)
    assert bpy.ops.ridgelift.bake_ragdoll(**settings) == {"FINISHED"}


def played(read, frames=None):
    scene, rows = bpy.context.scene, []
    for frame in frames or range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        rows.append(read())
    return np.array(rows)


def heads(rig, frames=None, names=None):
    bones = [rig.pose.bones[name] for name in names or sorted(rig.pose.bones.keys())]
    return played(lambda: [rig.matrix_world @ bone.head for bone in bones], frames)


def skin(rig, frames=None):
    def read():
        graph, parts = bpy.context.evaluated_depsgraph_get(), []
        for each in bpy.data.objects:
            if any(getattr(modifier, "object", None) == rig for modifier in each.modifiers):
                mesh, matrix = each.evaluated_get(graph).data, np.array(each.matrix_world)
                places = np.empty((len(mesh.vertices), 3), np.float32)
                mesh.vertices.foreach_get("co", places.ravel())
                parts.append(places @ matrix[:3, :3].T + matrix[:3, 3])
        return np.vstack(parts)

    return played(read, frames)


def assert_lies_on_the_floor(rig, size=1.75, skin_sinks=0.04):
    places = skin(rig)
    assert places[..., 2].min() > -skin_sinks * size / 1.75
    assert places[-1, :, 2].min() < 0.02 * size
    assert places[-1, :, 2].mean() < 0.25 * size
    assert np.abs(places[-1] - places[-2]).max() < 0.001 * size / 1.75


def cube(place, prop="NONE"):
    bpy.ops.mesh.primitive_cube_add(size=0.2, location=place)
    bpy.context.object.ridgelift_prop = prop
    return bpy.context.object
