"""Collision meshes from the scene's visible surfaces, as Blender evaluates them.

Modifiers and instances count, and so do curves and text, which the dependency graph lists as meshes. An
*owner* is an object in the scene, and a *source* is an evaluated object that it shows or instances. Scans
never collide. Fog, Boolean cutters, blades of grass and a lift's carriers do so only if their Collides is
Always. Collides is a setting of each object, stored as `ridgelift.collides`. A terrain's plants collide as
simple solids, whatever level of detail the viewport shows.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...core.physics.collision.collider import StaticCollider
from ...core.runtime.arrays import Floats, Integers
from . import attributes, coordinates, objects, records, scatters

CARRIER_KINDS = "carriers", "lift carriers"  # of node groups: the present one, and that of earlier releases

# Telling blades of grass from a lawn or a grassy cliff.
_SAMPLED_TRIANGLES = 5000
_MIN_VERTICES_PER_TRIANGLE = 0.9  # Separate strips have more. A mesh of one piece has about 0.5.
_LEVEL_NORMAL_Z = 0.7  # A triangle is level if its unit normal's Z is larger.
_MAX_LEVEL_FRACTION = 0.25  # of the area


@dataclass
class _InstancedMesh:
    """One source's mesh, with the world matrix of each instance that one owner shows of it."""

    name: str
    owner: Any
    surface: tuple[Floats, Integers] | None  # vertices and triangles, or None if it does not collide
    matrices: Any = field(default_factory=list)

    def collider(self, scene: Any) -> StaticCollider:
        """Return it as a collider in metres, with its owner's friction and bounce."""
        vertices, faces = self.surface
        matrices = coordinates.in_metres(scene, self.matrices)
        friction, bounce = self.owner.ridgelift_friction, self.owner.ridgelift_bounce
        return StaticCollider(vertices, faces, matrices, self.name, friction, bounce)


def _visible_instances(context: Any, left_out: Collection[Any] = ()) -> Iterator[tuple[Any, Any]]:
    """Yield each visible entry of the dependency graph's `object_instances`, with its owner."""
    visible = {target.session_uid for target in objects.visible_in(context) if target not in left_out}
    for instance in context.evaluated_depsgraph_get().object_instances:
        owner = (instance.parent or instance.object).original
        if owner.session_uid in visible and instance.show_self:
            yield instance, owner


def gather(context: Any, only: Collection[int] | None = None) -> list[StaticCollider]:
    """Return the colliders at the current frame: all, or those whose owners' `session_uid`s are in `only`."""
    return [collider for _, collider in gather_with_owners(context, only)]


def gather_with_owners(context: Any, only: Collection[int] | None) -> list[tuple[Any, StaticCollider]]:
    """Return the same colliders as `gather`, each after its owner. Instances of a mesh share one collider."""
    meshes: dict[tuple[int, ...], _InstancedMesh] = {}
    depsgraph = context.evaluated_depsgraph_get()
    plants = list(filter(scatters.has_levels, objects.visible_in(context)))
    for owner in plants:
        if owner.ridgelift.collides != "NEVER" and (only is None or owner.session_uid in only):
            for name, vertices, faces, matrices in scatters.solids_of(owner, depsgraph):
                solid = _InstancedMesh(f"{name} (in {owner.name})", owner, (vertices, faces), matrices)
                meshes[owner.session_uid, len(meshes)] = solid
    for instance, owner in _visible_instances(context, left_out=plants):
        source = instance.object
        if source.type == "MESH" and (only is None or owner.session_uid in only):
            key = source.data.as_pointer(), owner.session_uid, source.original.session_uid
            if key not in meshes:
                name = owner.name if source.original == owner else f"{source.name} (in {owner.name})"
                meshes[key] = _InstancedMesh(name, owner, _solid_surface(source, owner))
            if meshes[key].surface:
                meshes[key].matrices.append(instance.matrix_world.copy())
    return [(mesh.owner, mesh.collider(context.scene)) for mesh in meshes.values() if mesh.surface]


def _solid_surface(source: Any, owner: Any) -> tuple[Floats, Integers] | None:
    """Return a source's local vertices and its triangles, or None if it should not collide."""
    choices = {owner.ridgelift.collides, source.original.ridgelift.collides}
    if "NEVER" in choices or records.is_a(owner, "scan"):
        return None
    if "ALWAYS" not in choices and (_is_fog(source.data) or _is_cutter(owner) or carrier_modifier(owner)):
        return None
    mesh = source.to_mesh()  # In Edit Mode, `data` is empty.
    try:
        faces = attributes.triangles(mesh)
        if not len(faces):
            return None
        vertices = attributes.read(mesh, "position")
        names = source.name, source.data.name, *(material.name for material in mesh.materials if material)
    finally:
        source.to_mesh_clear()
    is_grass = any("grass" in name.lower() for name in names) and _is_blades(vertices, faces)
    return None if is_grass and "ALWAYS" not in choices else (vertices, faces)


def carrier_modifier(target: Any) -> Any:
    """Return the modifier that moves an object's chairs, cabins or bars, or None if it has none."""
    groups = (each for each in target.modifiers if each.type == "NODES")
    return next((each for each in groups if records.is_a(each.node_group, *CARRIER_KINDS)), None)


def _is_fog(mesh: Any) -> bool:
    """Return whether the mesh has materials, and each has a volume shader but no surface shader."""

    def is_volume_only(material: Any) -> bool:
        output = material and material.node_tree and material.node_tree.get_output_node("ALL")
        return bool(output) and output.inputs["Volume"].is_linked and not output.inputs["Surface"].is_linked

    return len(mesh.materials) > 0 and all(map(is_volume_only, mesh.materials))


def _is_cutter(owner: Any) -> bool:
    """Return whether the object is drawn as a wire or a box, and is the operand of a Boolean modifier."""
    if owner.display_type not in ("WIRE", "BOUNDS"):
        return False
    modifiers: Any = (modifier for other in bpy.data.objects for modifier in other.modifiers)
    return any(
        modifier.object == owner or modifier.collection in owner.users_collection
        for modifier in modifiers
        if modifier.type == "BOOLEAN"
    )


def _is_blades(vertices: Floats, faces: Integers) -> bool:
    """Return whether a mesh is made of many separate strips, most of which stand on edge."""
    a, b, c = vertices[faces[:: len(faces) // _SAMPLED_TRIANGLES + 1]].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    is_level = np.abs(normals[:, 2]) > _LEVEL_NORMAL_Z * areas
    is_in_strips = len(vertices) > _MIN_VERTICES_PER_TRIANGLE * len(faces)
    return bool(is_in_strips and areas[is_level].sum() < _MAX_LEVEL_FRACTION * areas.sum())


def count_triangles(context: Any) -> list[tuple[str, int]]:
    """Return each visible owner's name and its triangles and points, instances included, heaviest first."""
    counts: Counter[str] = Counter()
    for instance, owner in _visible_instances(context):
        data = instance.object.data
        if isinstance(data, bpy.types.Mesh):
            counts[owner.name] += attributes.triangle_count(data)
        elif isinstance(data, bpy.types.PointCloud | bpy.types.Curves):
            counts[owner.name] += len(data.points)
    return [(name, count) for name, count in counts.most_common() if count]


def decorations(context: Any) -> list[bpy.types.Object]:
    """Return the visible owners that have geometry to draw, of which none collides."""
    source_collides: dict[tuple[int, int], bool] = {}
    owner_collides: dict[Any, bool] = {}
    for instance, owner in _visible_instances(context):
        source = instance.object
        if source.type in ("MESH", "POINTCLOUD", "CURVES", "VOLUME"):
            key = source.data.as_pointer(), owner.session_uid
            if key not in source_collides:
                source_collides[key] = source.type == "MESH" and _solid_surface(source, owner) is not None
            owner_collides[owner] = owner_collides.get(owner, False) or source_collides[key]
    # A live session collides with carriers, which it reads from their tracks.
    return [
        owner
        for owner, collides in owner_collides.items()
        if not collides and not (carrier_modifier(owner) and owner.ridgelift.collides != "NEVER")
    ]
