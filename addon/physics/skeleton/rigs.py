"""Reading an armature and its skin at rest."""

from contextlib import AbstractContextManager
from typing import Any

import bpy
import numpy as np

from ....core.geometry.islands import island_labels
from ....core.geometry.transforms import transform_points
from ....core.physics.skeleton.rig import NO_BONE, Rig
from ....core.runtime.arrays import Floats, Integers
from ...runtime.overrides import all_overridden
from ...scene import attributes
from . import rigify

_POINTS = 5000


def matrices_of(items: Any, name: str) -> Floats:
    values = np.empty((len(items), 4, 4), np.float32)
    items.foreach_get(name, values.ravel())
    return values.swapaxes(1, 2).astype(float)


def deformer_of(target: Any) -> Any:
    """The armature that carries a mesh, by its weights or on one bone; or None."""
    modifiers = (each.object for each in target.modifiers if each.type == "ARMATURE" and each.object)
    return next(modifiers, None) or ((carrier := _carrier_of(target)) and carrier.parent)


def _carrier_of(target: Any) -> Any:
    """Itself or the ancestor that hangs on a bone."""
    while target and not (
        target.parent and target.parent.type == "ARMATURE" and target.parent_type in ("BONE", "ARMATURE")
    ):
        target = target.parent
    return target


def skins_of(context: Any, armature: Any) -> list[Any]:
    """A loose prop in its hand is no part of it."""
    meshes = (each for each in context.view_layer.objects if each.type == "MESH")
    return [each for each in meshes if deformer_of(each) == armature and each.ridgelift_prop == "NONE"]


def at_rest(armatures: list[Any]) -> AbstractContextManager[None]:
    return all_overridden([each.data for each in armatures], "pose_position", "REST")


def read(context: Any, armature: Any) -> Rig:
    """Call it inside `at_rest`."""
    bones = armature.data.bones
    names = tuple(bones.keys())
    number = {name: index for index, name in enumerate(names)}
    if rigify.made(armature):
        moves = {name: number[mover] for name, mover in rigify.movers(armature).items()}
    else:
        moves = {bone.name: number[bone.name] for bone in bones if bone.use_deform}
    deforms = np.isin(range(len(names)), list(moves.values()))
    skin, owners, islands, weighted = _skin(context, armature, moves, number)
    return Rig(
        names,
        np.array([number[bone.parent.name] if bone.parent else NO_BONE for bone in bones], int),
        matrices_of(bones, "matrix_local"),
        np.array([bone.length for bone in bones]),
        deforms,
        ~deforms & rigify.made(armature),
        np.isin(names, rigify.after_switches(armature) if rigify.made(armature) else []),
        skin,
        owners,
        np.isin(range(len(names)), list(weighted)),
        islands,
    )


def _skin(
    context: Any, armature: Any, moves: dict[str, int], number: dict[str, int]
) -> tuple[Floats, Integers, Integers, set[int]]:
    """Points spread by area, so that a finely modelled face counts for no more than its size."""
    graph, skins = context.evaluated_depsgraph_get(), skins_of(context, armature)
    shown = [each for each in skins if each.visible_get()] or skins
    to_armature = np.linalg.pinv(np.array(armature.evaluated_get(graph).matrix_world))
    surfaces = [_Surface(each.evaluated_get(graph), to_armature) for each in shown]
    total = sum(each.areas.sum() for each in surfaces)
    points, owners, weighted = [np.empty((0, 3))], [np.empty(0, int)], set()
    islands, first_label = [np.empty(0, int)], 0
    for target, surface in zip(shown, surfaces, strict=True):
        if not total > 0 or not (count := round(_POINTS * surface.areas.sum() / total)):
            continue
        faces, shares = surface.spread(count)
        corners = surface.faces[faces]
        labels = first_label + island_labels(surface.vertices, surface.faces)[faces]
        first_label += len(surface.vertices)
        places = np.einsum("pc,pcx->px", shares, surface.vertices[corners])
        carrier = _carrier_of(target)
        if any(each.type == "ARMATURE" for each in target.modifiers) or carrier.parent_type != "BONE":
            weights = surface.weights(
                corners, [moves.get(group.name, NO_BONE) for group in target.vertex_groups], len(number)
            )
            weights = np.einsum("pc,pcb->pb", shares, weights)
            is_moved = weights.any(axis=1)
            points.append(places[is_moved])
            owners.append(weights.argmax(axis=1)[is_moved])
            islands.append(labels[is_moved])
            weighted.update(np.flatnonzero(weights.max(axis=0) > 0.2).tolist())
        elif carrier.parent_bone in number:
            points.append(places)
            islands.append(labels)
            owners.append(np.full(count, moves.get(carrier.parent_bone, number[carrier.parent_bone])))
    owner = np.concatenate(owners)
    return np.vstack(points), owner, np.concatenate(islands), weighted | set(owner.tolist())


class _Surface:
    def __init__(self, evaluated: Any, to_armature: Floats) -> None:
        self.mesh: bpy.types.Mesh = evaluated.data
        loops = attributes.triangle_loops(self.mesh)
        self.vertices, self.faces = np.empty((0, 3)), loops
        if len(loops):
            self.vertices = transform_points(
                to_armature @ np.array(evaluated.matrix_world), attributes.read(self.mesh, "position")
            )
            self.faces = attributes.read(self.mesh, ".corner_vert")[loops]
        a, b, c = self.vertices[self.faces].swapaxes(0, 1)
        self.areas = np.nan_to_num(np.linalg.norm(np.cross(b - a, c - a), axis=1), posinf=0)

    def spread(self, count: int) -> tuple[Integers, Floats]:
        """Return each point's triangle, and its barycentric coordinates."""
        running = np.cumsum(self.areas)
        faces = np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])
        shares = np.random.default_rng(0).dirichlet(np.ones(3), count)
        shares[::2] = np.eye(3)[np.arange(len(shares[::2])) % 3]  # The tip of an ear has no area.
        return faces, shares

    def weights(self, vertices: Integers, bone_of_group: list[int], bones: int) -> Floats:
        """Blender gives them only a vertex at a time."""
        needed, places = np.unique(vertices, return_inverse=True)
        table, all_vertices = np.zeros((len(needed), bones + 1), np.float32), self.mesh.vertices
        for row, vertex in zip(table, needed.tolist(), strict=True):
            for each in all_vertices[vertex].groups:
                if each.group < len(bone_of_group):
                    row[bone_of_group[each.group]] += each.weight
        return table[places.reshape(vertices.shape), :bones]
