"""Reading an armature and its skin at rest."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....core.geometry.islands import island_labels
from ....core.geometry.surface_sampling import doubled_areas, scatter
from ....core.geometry.transforms import transform_points
from ....core.physics.skeleton.rig import NO_BONE, SKIN_POINTS, Rig
from ....core.runtime.arrays import Floats, Integers
from ...runtime.overrides import all_overridden
from ...scene import attributes
from . import rigify

_MIN_WEIGHT = 0.2  # A bone counts as weighted if it has more than this anywhere on the skin.


def matrices_of(items: Any, name: str) -> Floats:
    """Return a 4 by 4 matrix property of every item in a Blender collection, as (items, 4, 4)."""
    values = np.empty((len(items), 4, 4), np.float32)
    items.foreach_get(name, values.ravel())
    return values.swapaxes(1, 2).astype(float)  # Blender stores them by column.


def deformer_of(target: Any) -> Any:
    """Return the armature that moves a mesh, by a modifier or as an ancestor; or None."""
    for modifier in target.modifiers:
        if modifier.type == "ARMATURE" and modifier.object:
            return modifier.object
    child = _armature_child(target)
    return child.parent if child else None


def _armature_child(target: Any) -> Any:
    """Return the object, or its ancestor, that has a Bone or Armature parent; or None."""
    while target and not (
        target.parent and target.parent.type == "ARMATURE" and target.parent_type in ("BONE", "ARMATURE")
    ):
        target = target.parent
    return target


def skins_of(context: Any, armature: Any) -> list[Any]:
    """Return the meshes that the armature moves. A mesh that is simulated as a prop is left out."""
    meshes = (mesh for mesh in context.view_layer.objects if mesh.type == "MESH")
    return [mesh for mesh in meshes if deformer_of(mesh) == armature and mesh.ridgelift_prop == "NONE"]


def at_rest(armatures: list[Any]) -> AbstractContextManager[None]:
    """Return a context in which the armatures are in Rest Position."""
    return all_overridden([armature.data for armature in armatures], "pose_position", "REST")


def read(context: Any, armature: Any) -> Rig:
    """Return the armature's bones, and points on its skin, in its own space. Call it inside `at_rest`."""
    bones = armature.data.bones
    names = tuple(bones.keys())
    indices = {name: index for index, name in enumerate(names)}
    is_rigify = rigify.is_generated(armature)
    if is_rigify:
        group_bones = {
            name: indices[bone] for name, bone in rigify.skeleton_bones_by_deformer(armature).items()
        }
    else:
        group_bones = {bone.name: indices[bone.name] for bone in bones if bone.use_deform}
    deforms = np.isin(range(len(names)), list(group_bones.values()))
    skin = _sample_skin(context, armature, group_bones, indices)
    return Rig(
        names=names,
        parents=np.array([indices[bone.parent.name] if bone.parent else NO_BONE for bone in bones], int),
        rest=matrices_of(bones, "matrix_local"),
        lengths=np.array([bone.length for bone in bones]),
        deforms=deforms,
        is_control=~deforms & is_rigify,  # The other bones of a Rigify rig are never part of the body.
        # These bones have to be keyed even if they get no body.
        rides=np.isin(names, rigify.children_of_switches(armature) if is_rigify else []),
        skin=skin.points,
        owners=skin.bones,
        is_weighted=np.isin(range(len(names)), list(skin.weighted_bones)),
        islands=skin.islands,
    )


class _SkinPoints(NamedTuple):
    points: Floats  # in the armature's space
    bones: Integers  # the bone that moves each point most
    islands: Integers  # a label for each point's connected part of a mesh
    weighted_bones: set[int]


def _sample_skin(
    context: Any, armature: Any, group_bones: dict[str, int], indices: dict[str, int]
) -> _SkinPoints:
    """Return points that are spread by area, so that a finely modelled face counts for no more than its size.

    `group_bones` has the bone that each vertex group's weights go to, and `indices` has every bone, by name.
    """
    depsgraph = context.evaluated_depsgraph_get()
    skins = skins_of(context, armature)
    skins = [skin for skin in skins if skin.visible_get()] or skins
    # A cape is no part of the body that it hangs on.
    skins = [skin for skin in skins if skin.ridgelift_soft_kind not in ("CLOTH", "ROPE")] or skins
    to_armature = np.linalg.pinv(np.array(armature.evaluated_get(depsgraph).matrix_world))
    surfaces = [_Surface(skin.evaluated_get(depsgraph), to_armature) for skin in skins]
    total_area = sum(surface.areas.sum() for surface in surfaces)
    all_points = [np.empty((0, 3))]
    all_bones = [np.empty(0, int)]
    all_islands = [np.empty(0, int)]
    weighted_bones = set()
    first_label = 0
    for skin, surface in zip(skins, surfaces, strict=True):
        count = round(SKIN_POINTS * surface.areas.sum() / total_area) if total_area > 0 else 0
        if not count:
            continue
        faces, barycentric = scatter(surface.areas, count)
        corners = surface.faces[faces]
        points = np.einsum("pc,pcx->px", barycentric, surface.vertices[corners])
        islands = first_label + island_labels(surface.vertices, surface.faces)[faces]
        first_label += len(surface.vertices)
        child = _armature_child(skin)
        if any(modifier.type == "ARMATURE" for modifier in skin.modifiers) or child.parent_type != "BONE":
            bone_of_group = [group_bones.get(group.name, NO_BONE) for group in skin.vertex_groups]
            corner_weights = surface.weights(corners, bone_of_group, len(indices))
            weights = np.einsum("pc,pcb->pb", barycentric, corner_weights)
            is_moved = weights.any(axis=1)
            all_points.append(points[is_moved])
            all_bones.append(weights.argmax(axis=1)[is_moved])
            all_islands.append(islands[is_moved])
            weighted_bones.update(np.flatnonzero(weights.max(axis=0) > _MIN_WEIGHT).tolist())
        elif child.parent_bone in indices:
            all_points.append(points)
            all_bones.append(np.full(count, group_bones.get(child.parent_bone, indices[child.parent_bone])))
            all_islands.append(islands)
    bones = np.concatenate(all_bones)
    return _SkinPoints(
        np.vstack(all_points), bones, np.concatenate(all_islands), weighted_bones | set(bones.tolist())
    )


class _Surface:
    """The triangles of an evaluated mesh object, in the armature's space."""

    def __init__(self, evaluated: Any, to_armature: Floats) -> None:
        self.mesh: bpy.types.Mesh = evaluated.data
        loops = attributes.triangle_loops(self.mesh)
        self.vertices = np.empty((0, 3))
        self.faces = loops
        if len(loops):
            self.vertices = transform_points(
                to_armature @ np.array(evaluated.matrix_world), attributes.read(self.mesh, "position")
            )
            self.faces = attributes.read(self.mesh, ".corner_vert")[loops]
        self.areas = doubled_areas(self.vertices, self.faces)

    def weights(self, vertices: Integers, bone_of_group: list[int], bone_count: int) -> Floats:
        """Return each bone's weight at these vertices, on a new last axis.

        `bone_of_group` has a bone's index, or NO_BONE, for each of the mesh's vertex groups.
        """
        # Blender gives weights a vertex at a time, so each vertex is read only once.
        unique, inverse = np.unique(vertices, return_inverse=True)
        table = np.zeros((len(unique), bone_count + 1), np.float32)  # The last column takes those of NO_BONE.
        mesh_vertices = self.mesh.vertices
        for row, vertex in zip(table, unique.tolist(), strict=True):
            for membership in mesh_vertices[vertex].groups:
                if membership.group < len(bone_of_group):
                    row[bone_of_group[membership.group]] += membership.weight
        return table[inverse.reshape(vertices.shape), :bone_count]
