import sys

import bpy
import numpy as np
import pytest

colliders = sys.modules["bl_ext.user_default.ridgelift.addon.scene.colliders"]


def gathered():
    return {shape.name: shape for shape in colliders.gather(bpy.context)}


def cube(name, **placing):
    bpy.ops.mesh.primitive_cube_add(**placing)
    bpy.context.object.name = name
    return bpy.context.object


def blades(name):
    mesh = bpy.data.meshes.new(name)
    corners = [(x + dx, 0.1 * z, z) for x in range(20) for dx, z in ((0, 0), (0.05, 0), (0, 1))]
    mesh.from_pydata(corners, [], np.arange(60).reshape(-1, 3).tolist())
    bpy.context.collection.objects.link(made := bpy.data.objects.new(name, mesh))
    return made


def scatter(source, over):
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = (
        "NodeGroupInput",
        "GeometryNodeObjectInfo",
        "GeometryNodeInstanceOnPoints",
        "GeometryNodeJoinGeometry",
    )
    given, info, copies, join = map(tree.nodes.new, kinds)
    info.inputs[0].default_value = source
    for tail, head in (
        (given.outputs[0], copies.inputs[0]),
        (info.outputs["Geometry"], copies.inputs["Instance"]),
        (given.outputs[0], join.inputs[0]),
        (copies.outputs[0], join.inputs[0]),
        (join.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0]),
    ):
        tree.links.new(tail, head)
    over.modifiers.new("Scatter", "NODES").node_group = tree
    source.hide_set(True)


def test_modifiers_count_and_units_become_metres():
    bpy.context.scene.unit_settings.scale_length = 0.01
    cube("Row", location=(500, 0, 0)).modifiers.new("Array", "ARRAY").count = 3
    (shape,) = gathered().values()
    assert len(shape.faces) == 36
    assert shape.matrices[0] @ (*shape.vertices.max(axis=0), 1) == pytest.approx((5.05, 0.01, 0.01, 1))


def test_hidden_objects_point_clouds_and_those_switched_off_do_not_collide(scan):
    cube("Eye").hide_set(True)
    cube("Screen").hide_viewport = True
    cube("Off").ridgelift.collides = "NEVER"
    cube("Unrendered").hide_render = True
    cutter = cube("Cutter", size=1, location=(1, 0, 0))
    cutter.display_type = "WIRE"
    bpy.data.objects["Unrendered"].modifiers.new("Cut", "BOOLEAN").object = cutter
    fog = bpy.data.materials.new("Fog")
    fog.use_nodes = True
    fog.node_tree.links.clear()
    scatter = fog.node_tree.nodes.new("ShaderNodeVolumeScatter")
    fog.node_tree.links.new(scatter.outputs[0], fog.node_tree.get_output_node("ALL").inputs["Volume"])
    cube("Fog").data.materials.append(fog)
    bpy.ops.object.text_add()
    bpy.ops.object.camera_add()
    assert set(gathered()) == {"Unrendered", "Text"}


def test_instanced_trees_collide_and_grass_does_not_but_a_lawn_does():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=4, y_subdivisions=4, size=100)
    lawn = bpy.context.object
    lawn.name = "Grass Lawn"
    scatter(cube("Tree"), lawn)
    scatter(blades("Long grass"), lawn)
    cube("Grass Block")
    blades("Railings")
    tuft = blades("Tuft")
    tuft.data.materials.append(bpy.data.materials.new("GrassBlades"))
    found = sorted((len(shape.faces), len(shape.matrices)) for shape in colliders.gather(bpy.context))
    assert found == [(12, 1), (12, 25), (20, 1), (32, 1)]
    assert colliders.decorations(bpy.context) == [tuft]
    assert colliders.count_triangles(bpy.context)[0][0] == "Grass Lawn"
    tuft.ridgelift.collides = "ALWAYS"
    assert "Tuft" in gathered()
    lawn.hide_set(True)
    assert set(gathered()) == {"Grass Block", "Railings", "Tuft"}


def test_collection_instances_and_a_mesh_in_edit_mode_collide():
    rocks = bpy.data.collections.new("Rocks")
    rock = cube("Rock")
    bpy.context.collection.objects.unlink(rock)
    rocks.objects.link(rock)
    bpy.ops.object.collection_instance_add(collection="Rocks", location=(0, 7, 0))
    cube("Edited")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide()
    shapes = gathered()
    assert shapes["Rock (in Rocks)"].matrices[0, 1, 3] == 7
    assert len(shapes["Edited"].faces) == 48
