# Prints what an exported scene holds, and where the rays in a JSON file hit its colliders.
# Its arguments are the scene and that file, which has a list of [start, end].
extends SceneTree


func listed(v: Vector3) -> Array:
	return [v.x, v.y, v.z]


func described(node: MeshInstance3D) -> Dictionary:
	var arrays := node.mesh.surface_get_arrays(0)
	var material: StandardMaterial3D = node.mesh.surface_get_material(0)
	var corners := Array(arrays[Mesh.ARRAY_INDEX].slice(0, 3)).map(func(index): return arrays[Mesh.ARRAY_VERTEX][index])
	return {
		"range": [node.visibility_range_begin, node.visibility_range_end],
		"centre": listed(node.global_transform * node.get_aabb().get_center()),
		"faces": arrays[Mesh.ARRAY_INDEX].size() / 3,
		"front": listed(Plane(corners[0], corners[1], corners[2]).normal),
		"normal": listed(arrays[Mesh.ARRAY_NORMAL][arrays[Mesh.ARRAY_INDEX][0]]),
		"tangent": Array(arrays[Mesh.ARRAY_TANGENT].slice(0, 4)),
		"texture": material.albedo_texture.get_width() if material.albedo_texture else 0,
	}


# Returns how many trees are drawn with each mesh, once a camera stands at one of them.
func trees_by_mesh(level: Node) -> Dictionary:
	var chunks := level.get_node("Trees").find_children("*", "MultiMeshInstance3D")
	var rows: PackedFloat32Array = chunks[0].multimesh.buffer
	var camera := Camera3D.new()
	camera.position = Vector3(rows[3], rows[7], rows[11])
	root.add_child(camera)
	await process_frame
	await process_frame
	var counts := {}
	for node in level.get_node("Trees").find_children("*", "MultiMeshInstance3D", true, false):
		var mesh: String = node.multimesh.mesh.resource_name
		counts[mesh] = counts.get(mesh, 0) + node.multimesh.instance_count
	return counts


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var level: Node = load(arguments[0]).instantiate()
	root.add_child(level)
	await physics_frame
	await physics_frame
	var found := {"meshes": {}, "instances": {}, "hits": []}
	for node: MeshInstance3D in level.find_children("*", "MeshInstance3D"):
		found.meshes[node.name] = described(node)
	for node: MultiMeshInstance3D in level.find_children("*", "MultiMeshInstance3D"):
		var group: String = level.get_path_to(node).get_name(0)
		found.instances[group] = found.instances.get(group, 0) + node.multimesh.instance_count
	for ends in JSON.parse_string(FileAccess.get_file_as_string(arguments[1])):
		var points: Array = ends.map(func(end): return Vector3(end[0], end[1], end[2]))
		var hit := root.world_3d.direct_space_state.intersect_ray(PhysicsRayQueryParameters3D.create(points[0], points[1]))
		found.hits.append([str(level.get_path_to(hit.collider)), listed(hit.position)] if hit else null)
	found.near_a_tree = await trees_by_mesh(level)
	print("FOUND ", JSON.stringify(found))
	quit()
