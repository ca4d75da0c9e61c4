"""The scene's visible surfaces as they are evaluated, with modifiers and instances."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...core.physics.collision.collider import StaticCollider
from ...core.runtime.arrays import Floats, Integers
from . import attributes, coordinates, records


@dataclass
class _Found:
    name: str
    owner: Any
    surface: tuple[Floats, Integers] | None
    matrices: list[Any] = field(default_factory=list)

    def shape(self, scene: Any) -> StaticCollider:
        friction, bounce = self.owner.ridgelift_friction, self.owner.ridgelift_bounce
        vertices, faces = self.surface
        return StaticCollider(
            vertices, faces, coordinates.in_metres(scene, self.matrices), self.name, friction, bounce
        )


def _visible_instances(context: Any) -> Iterator[tuple[Any, Any]]:
    """Each evaluated object or instance, with the scene's object that it comes from."""
    layer = context.view_layer
    with context.temp_override(area=None):  # Local View and the like are not what a headset shows.
        shown = {each.session_uid for each in layer.objects if each.visible_get(view_layer=layer)}
    for instance in context.evaluated_depsgraph_get().object_instances:
        owner = (instance.parent or instance.object).original
        if owner.session_uid in shown and instance.show_self:
            yield instance, owner


def gather(context: Any, only: Collection[int] | None = None) -> list[StaticCollider]:
    """Curves and text count too: Blender lists their surfaces as meshes. `only` are objects' session_uids."""
    return [shape for _, shape in with_owners(context, only)]


def with_owners(context: Any, only: Collection[int] | None) -> list[tuple[Any, StaticCollider]]:
    found: dict[tuple[int, ...], _Found] = {}
    for instance, owner in _visible_instances(context):
        source = instance.object
        if source.type == "MESH" and (only is None or owner.session_uid in only):
            key = source.data.as_pointer(), owner.session_uid, source.original.session_uid
            if key not in found:
                name = owner.name if source.original == owner else f"{source.name} (in {owner.name})"
                found[key] = _Found(name, owner, _solid_surface(source, owner))
            if found[key].surface:
                found[key].matrices.append(instance.matrix_world.copy())
    return [(each.owner, each.shape(context.scene)) for each in found.values() if each.surface]


def _solid_surface(source: Any, owner: Any) -> tuple[Floats, Integers] | None:
    choices = {owner.ridgelift.collides, source.original.ridgelift.collides}
    if "NEVER" in choices or records.is_a(owner, "scan"):
        return None
    if "ALWAYS" not in choices and (_is_fog(source.data) or _is_cutter(owner)):
        return None
    mesh = source.to_mesh()  # In Edit Mode, `data` is empty.
    try:
        if not len(loops := attributes.triangle_loops(mesh)):
            return None
        surface = attributes.read(mesh, "position"), attributes.read(mesh, ".corner_vert")[loops]
        names = source.name, source.data.name, *(each.name for each in mesh.materials if each)
    finally:
        source.to_mesh_clear()
    is_grass = any("grass" in name.lower() for name in names) and _is_blades(*surface)
    return None if is_grass and "ALWAYS" not in choices else surface


def _is_fog(mesh: Any) -> bool:
    outputs = [each and each.node_tree and each.node_tree.get_output_node("ALL") for each in mesh.materials]
    return bool(outputs) and all(
        each and each.inputs["Volume"].is_linked and not each.inputs["Surface"].is_linked for each in outputs
    )


def _is_cutter(owner: Any) -> bool:
    if owner.display_type not in ("WIRE", "BOUNDS"):
        return False
    cuts: Any = (each for other in bpy.data.objects for each in other.modifiers if each.type == "BOOLEAN")
    return any(each.object == owner or each.collection in owner.users_collection for each in cuts)


def _is_blades(vertices: Floats, faces: Integers) -> bool:
    """Grass stands on edge, where a lawn or a grassy hill faces up."""
    a, b, c = vertices[faces[:: len(faces) // 5000 + 1]].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    # A mesh of one piece, such as a grassy cliff, has about half as many vertices as triangles.
    is_in_strips = len(vertices) > 0.9 * len(faces)
    return bool(is_in_strips and areas[np.abs(normals[:, 2]) > 0.7 * areas].sum() < 0.25 * areas.sum())


def count_triangles(context: Any) -> list[tuple[str, int]]:
    """What each visible object costs to draw, heaviest first: triangles and points, instances included."""
    weights: Counter[str] = Counter()
    for instance, owner in _visible_instances(context):
        data = instance.object.data
        if isinstance(data, bpy.types.Mesh):
            weights[owner.name] += len(data.loops) - 2 * len(data.polygons)
        elif isinstance(data, bpy.types.PointCloud | bpy.types.Curves):
            weights[owner.name] += len(data.points)
    return [(name, weight) for name, weight in weights.most_common() if weight]


def decorations(context: Any) -> list[bpy.types.Object]:
    """The visible objects that take time to draw, and of which nothing is solid."""
    judged: dict[tuple[int, int], bool] = {}
    solid: dict[Any, bool] = {}
    for instance, owner in _visible_instances(context):
        source = instance.object
        if source.type in ("MESH", "POINTCLOUD", "CURVES", "VOLUME"):
            if (key := (source.data.as_pointer(), owner.session_uid)) not in judged:
                judged[key] = source.type == "MESH" and _solid_surface(source, owner) is not None
            solid[owner] = solid.get(owner, False) or judged[key]
    return [owner for owner, is_solid in solid.items() if not is_solid]
