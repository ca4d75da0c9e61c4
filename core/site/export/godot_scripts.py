"""The GDScript that is built into a Godot scene."""

TRUNKS = """\
# Gives each instance of the parent's MultiMesh a cylinder. A node for each would make a forest slow to open.
extends StaticBody3D

const SIZES_PER_DOUBLING := 8.0  # Cylinders of about the same size share a shape.
static var cylinders := {}

@export var centre := Vector3.ZERO
@export var radius := 0.5
@export var height := 1.0


func _ready() -> void:
	var rows: PackedFloat32Array = get_parent().multimesh.buffer
	for at in range(0, rows.size(), 12):
		var x := Vector3(rows[at], rows[at + 4], rows[at + 8])
		var y := Vector3(rows[at + 1], rows[at + 5], rows[at + 9])
		var z := Vector3(rows[at + 2], rows[at + 6], rows[at + 10])
		var place := Transform3D(x, y, z, Vector3(rows[at + 3], rows[at + 7], rows[at + 11]))
		var cylinder := cylinder_of(radius * (x.length() + z.length()) / 2, height * y.length())
		var holder := create_shape_owner(self)
		shape_owner_set_transform(holder, Transform3D(place.basis.orthonormalized(), place * centre))
		shape_owner_add_shape(holder, cylinder)


static func cylinder_of(its_radius: float, its_height: float) -> CylinderShape3D:
	var size := (Vector2(log(its_radius), log(its_height)) * SIZES_PER_DOUBLING / log(2)).round()
	if size not in cylinders:
		cylinders[size] = CylinderShape3D.new()
		cylinders[size].radius = 2.0 ** (size.x / SIZES_PER_DOUBLING)
		cylinders[size].height = 2.0 ** (size.y / SIZES_PER_DOUBLING)
	return cylinders[size]
"""

DETAIL = """\
# Draws the instances that are near the camera with finer meshes. Godot chooses one for a whole MultiMesh.
extends MultiMeshInstance3D

const STEP := 6.0  # metres that the camera moves between two sortings

@export var finer_meshes := []  # the finest first
@export var distances := []  # metres, within which each is used
@export var bounds := AABB()  # of the instances' origins

var rows := PackedFloat32Array()  # the transforms of all the instances
var levels: Array[MultiMesh] = []
var last_eye := Vector3.INF
var was_near := false


func _process(_delta: float) -> void:
	var camera := get_viewport().get_camera_3d()
	if not camera or to_local(camera.global_position).distance_to(last_eye) < STEP:
		return
	last_eye = to_local(camera.global_position)
	var is_near := bounds.grow(distances[-1]).has_point(last_eye)
	if is_near and levels.is_empty():
		add_levels()
	if is_near or was_near:
		sort_instances()
	was_near = is_near


func add_levels() -> void:
	rows = multimesh.buffer
	for mesh in finer_meshes + [multimesh.mesh]:
		var level := MultiMesh.new()
		level.transform_format = MultiMesh.TRANSFORM_3D
		level.mesh = mesh
		levels.append(level)
	multimesh = levels[-1]
	for level in levels.slice(0, -1):
		var child := MultiMeshInstance3D.new()
		child.multimesh = level
		add_child(child)


func sort_instances() -> void:
	var buffers := levels.map(func(_level): return PackedFloat32Array())
	for at in range(0, rows.size(), 12):
		var distance := last_eye.distance_to(Vector3(rows[at + 3], rows[at + 7], rows[at + 11]))
		buffers[distances.bsearch(distance)].append_array(rows.slice(at, at + 12))
	for number in levels.size():
		levels[number].instance_count = buffers[number].size() / 12
		if buffers[number]:
			levels[number].buffer = buffers[number]
"""
