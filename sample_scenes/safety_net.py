"""A mannequin is flung into a net beside flying flags, while a ball bounces on a jelly."""

from math import cos, hypot, radians
from typing import Any

import bpy

ridgelift = bpy.ops.ridgelift
add = bpy.ops.mesh
scene = bpy.context.scene


def material(name: str, color: tuple[float, float, float], roughness: float = 0.6) -> Any:
    """Return a new plain material."""
    made: Any = bpy.data.materials.new(name)
    if not made.node_tree:
        made.use_nodes = True
    made.diffuse_color = *color, 1
    shader = next(node for node in made.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = *color, 1
    shader.inputs["Roughness"].default_value = roughness
    return made


def finished(name: str, *materials: Any) -> Any:
    """Return the object that was just added, with this name, these materials and smooth shading."""
    added: Any = bpy.context.object
    added.name = name
    for each in materials:
        added.data.materials.append(each)
    added.data.shade_smooth()
    added.data.set_sharp_from_angle(angle=radians(50))
    return added


def add_pole(x: float, y: float, height: float, radius: float, paint: Any) -> None:
    add.primitive_cylinder_add(vertices=16, radius=radius, depth=height, location=(x, y, height / 2))
    finished("Pole", paint)


def add_grid(
    name: str, columns: int, rows: int, cell: float, location: Any, heading: float, *materials: Any
) -> Any:
    """Return an upright grid, whose own X runs along it and whose own Y runs up it."""
    add.primitive_grid_add(
        x_subdivisions=columns,
        y_subdivisions=rows,
        size=cell,
        location=location,
        rotation=(radians(90), 0, heading),
    )
    grid = finished(name, *materials)
    for vertex in grid.data.vertices:
        vertex.co.x *= columns
        vertex.co.y *= rows
    return grid


def pin(target: Any, vertices: list[Any]) -> None:
    target.vertex_groups.new(name="Soft Pin").add([vertex.index for vertex in vertices], 1, "REPLACE")


white = material("White", (0.85, 0.85, 0.82))
red, blue = material("Red", (0.65, 0.02, 0.03)), material("Blue", (0.01, 0.09, 0.45))
yellow, green = material("Yellow", (0.95, 0.6, 0.02), 0.3), material("Green", (0.02, 0.3, 0.1))

# A net is the edges of a grid. This one is pinned to two poles and to the ground.
net = add_grid("Net", 24, 14, 0.16, (1.2, 0, 1.16), radians(90), yellow)
pin(net, [vertex for vertex in net.data.vertices if abs(vertex.co.x) > 1.9 or vertex.co.y < -1.1])
ridgelift.rope_preset(preset="SAFETY_NET")
net.ridgelift_soft_diameter = 16
net.ridgelift_soft_axial_stiffness = 0.4
for y in (-1.99, 1.99):
    add_pole(1.2, y, 2.4, 0.07, blue)
soft_bodies = [net]

for x, stripes in (-3.2, (red, yellow, red)), (-1.2, (blue, white, blue)), (0.8, (white, green, white)):
    add_pole(x, 3.4, 4.1, 0.03, white)
    flag = add_grid("Flag", 24, 15, 0.065, (x + 0.82, 3.4, 3.55), 0, *stripes)
    for face in flag.data.polygons:
        face.material_index = face.index // (24 * 5)
    pin(flag, [vertex for vertex in flag.data.vertices if vertex.co.x < -0.77])
    ridgelift.cloth_preset(preset="FLAG")
    flag.ridgelift_soft_cloth_resolution = 16
    flag.ridgelift_soft_self_collision = False
    flag.modifiers.new("Smooth", "SUBSURF").render_levels = 1
    soft_bodies.append(flag)
scene.ridgelift.wind_speed = 7
scene.ridgelift.wind_from = 280

# A jelly from a fluted mould.
add.primitive_uv_sphere_add(segments=48, ring_count=16, radius=0.6, location=(-0.7, -3.0, 0))
jelly = finished("Jelly", material("Raspberry", (0.7, 0.01, 0.12), 0.12))
for vertex in jelly.data.vertices:
    x, y, z = vertex.co
    flutes = 1 + 0.05 * cos(12 * vertex.co.xy.angle_signed((1, 0), 0)) * hypot(x, y) / 0.6
    vertex.co = x * flutes, y * flutes, min(max(1.6 * z, 0), 0.6) + 0.002 * z + 0.002
jelly.ridgelift_soft_damping = 0.02
soft_bodies.append(jelly)
add.primitive_uv_sphere_add(radius=0.17, location=(-0.7, -3.0, 1.55))
ball = finished("Ball", white)
ball.ridgelift_prop, ball.ridgelift_mass = "SPHERE", 40

# The two keys give the mannequin its speed at the first frame.
scene.cursor.location = -2.6, 0, 0.1
ridgelift.add_toy(toy="MANNEQUIN")
mannequin: Any = bpy.context.object
mannequin.rotation_euler = radians(25), 0, radians(90)
mannequin.keyframe_insert("location", frame=0)
mannequin.location.x += 9 / scene.render.fps
mannequin.location.z += 2 / scene.render.fps
mannequin.keyframe_insert("location", frame=1)
scene.frame_end = 60
ridgelift.add_studio()
camera: Any = scene.camera
camera.location, camera.rotation_euler = (5.6, -6.4, 2.3), (radians(85.5), 0, radians(45))
camera.data.lens = 34

for target in scene.objects:
    target.select_set(target in (mannequin, *soft_bodies))
ridgelift.bake_physics()
scene.frame_set(12)
scene.ridgelift.mode = "PLAYGROUND"
