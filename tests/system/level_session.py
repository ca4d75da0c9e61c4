"""Builds a small ski area, exports it to the current folder, and notes in scene.json what Blender has."""

import json
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

ops, context = bpy.ops.ridgelift, bpy.context
bpy.ops.wm.read_homefile(use_empty=True)
context.scene.ridgelift.trees, context.scene.ridgelift.undergrowth = 1500, False
context.scene.ridgelift.wind_speed = 0  # An export has the plants at rest.
ops.add_mountains(size=2000, resolution=257, faces=30_000, tiles=2, seed=3)
terrain = context.object
bpy.ops.curve.primitive_nurbs_path_add(radius=100)
ops.add_piste()
bpy.ops.curve.primitive_nurbs_path_add(radius=100, location=(0, 200, 0))
ops.add_lift()

bpy.ops.mesh.primitive_monkey_add(size=10, location=(300, -300, 2000), rotation=(0, 0, 1))
statue = context.object
statue.name, statue.parent = 'é "a"]\n[node name="b/c\\', terrain
material = bpy.data.materials.new('x")\nscript = 1')
material.use_nodes = True
statue.data.materials.append(material)
nodes, link = material.node_tree.nodes, material.node_tree.links.new
picture, bumps = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeNormalMap")
picture.image = bpy.data.images.new("Paint", 16, 16)
shader = nodes["Principled BSDF"].inputs
for socket in (bumps.inputs["Color"], shader["Base Color"], shader["Roughness"]):
    link(picture.outputs["Color"], socket)
link(bumps.outputs[0], shader["Normal"])

context.view_layer.objects.active = terrain
for name in ("my level é.tscn", "level.glb"):
    ops.export_terrain(filepath=str(Path(name).resolve()), texture=128, collision_error=0.5)

depsgraph = context.evaluated_depsgraph_get()
sheets = terrain, bpy.data.objects["NurbsPath Piste"]
ground = []
for x, y in [*np.random.default_rng(0).uniform(-990, 990, (300, 2)), (1, 1)]:
    for sheet in sheets:
        start = sheet.matrix_world.inverted() @ Vector((x, y, 5000))
        is_hit, position, *_ = sheet.ray_cast(start, (0, 0, -1))
        if is_hit:
            ground.append((sheet.matrix_world @ position)[:])
            break
found = {"ground": ground, "Trees": [], "Towers": [], "sizes of Trees": []}
for instance in depsgraph.object_instances:
    matrix, owner = instance.matrix_world, instance.parent.name if instance.parent else ""
    size = matrix.to_scale()
    if owner.endswith("Trees"):  # A point in its trunk, which may lean.
        found["Trees"].append((matrix @ Vector((0, 0, min(2 / size.z, 0.7))))[:])
        found["sizes of Trees"].append(size[:])
    elif owner.endswith("Towers") and size.z > 9:  # The other pieces are sheaves, ladders and the like.
        found["Towers"].append(matrix.translation[:])
Path("scene.json").write_text(json.dumps(found))
