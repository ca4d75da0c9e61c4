"""Reading a *scatter*: a mesh of loose points, on which a Geometry Nodes modifier instances plants.

A point has the attributes "kind" (its model's index), "size", "turn" (Euler angles) and "rank", and a render
shows it if its rank is below the modifier's Density. The viewport may show fewer and coarser plants, so
exports and collisions are worked out from the points.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ...core.geometry.quad_mesh import grid_mesh
from ...core.geometry.transforms import compose
from ...core.runtime.arrays import Floats, Integers, Mask
from ...core.site.vegetation.catalog import TREES, TreeModel
from ..runtime import compat
from . import attributes, records

CLEARED = "cleared"  # an attribute, which hides the plants that are in the way of a piste, a lift or a hill
OWN_MODEL = "model"  # an attribute that takes the place of "kind" while the user's own models are in use
LEVELS = "Full Models", "Reduced Models", "Cards", "Proxies"  # the modifier's inputs, by level of detail
_SHOWN = "Show in Viewport"  # an input of the modifier
_MAX_COLLIDER_TRIANGLES = 500  # A heavier model collides as its proxy.
_COLLIDER_SIDES = 6
_SOLID_CROWN = 0.6  # of a crown's radius. Beyond it there are only twigs.
_HEADROOM = 2.5  # metres, below which only a grown tree's trunk is solid
_CROWN_WAISTS = {"Beech": 0.45, "Birch": 0.45, "Pine": 0.5}  # the fraction of the way up, where it is widest
_CONIFER_WAIST = 0.12
_ROOT_DEPTH = 0.5  # metres


def is_scatter(target: Any) -> bool:
    """Return whether the object is a scatter whose first modifier is still the one that instances plants."""
    if not records.is_a(target, "plants") or not target.modifiers:
        return False
    return records.is_a(getattr(target.modifiers[0], "node_group", None), "plants")


def has_levels(target: Any) -> bool:
    """Return whether the object is a scatter with levels of detail, which one from 0.7 lacks."""
    return is_scatter(target) and LEVELS[0] in target.modifiers[0].node_group.interface.items_tree


@contextmanager
def left_out_of_viewport(scene: Any) -> Iterator[None]:
    """Show no plants in the viewport for the code inside. Wind or a moving camera renews them each frame."""
    targets = (each for each in scene.objects if records.is_a(each, "plants") and not each.library)
    shown = [
        modifier
        for target in targets
        for modifier in target.modifiers[:1]
        if getattr(modifier, "node_group", None)
        and _SHOWN in modifier.node_group.interface.items_tree
        and compat.modifier_input(modifier, _SHOWN)
    ]
    with ExitStack() as stack:
        for modifier in shown:
            stack.callback(compat.set_modifier_input, modifier, _SHOWN, True)
            compat.set_modifier_input(modifier, _SHOWN, False)
        yield


def models_in(collection: Any) -> list[Any]:
    """Return the objects of a collection, or of None, in the natural order by which nodes index them."""

    def key(model: Any) -> list[str]:
        parts = re.split(r"(\d+)", model.name.lower().replace(".", "\0"))
        return [part.zfill(12) if part.isdigit() else part for part in parts]

    return sorted(collection.objects, key=key) if collection else []


def models_of(scatter: Any, detail: int = 0) -> list[Any]:
    """Return a scatter's models at a level of detail, where 0 is the fullest."""
    name = LEVELS[detail] if has_levels(scatter) else "Models"
    return models_in(compat.modifier_input(scatter.modifiers[0], name))


def model_indices(scatter: Any) -> Integers:
    """Return the index of each point's model."""
    mesh = scatter.data
    indices = attributes.read(mesh, OWN_MODEL if OWN_MODEL in mesh.attributes else "kind")
    return indices % max(len(models_of(scatter)), 1)


def is_shown(scatter: Any) -> Mask:
    """Return which of a scatter's points have a plant in a render."""
    mesh = scatter.data
    is_within = attributes.read(mesh, "rank") < compat.modifier_input(scatter.modifiers[0], "Density")
    return is_within & ~attributes.read(mesh, CLEARED) if CLEARED in mesh.attributes else is_within


def instances_of(scatter: Any, is_chosen: Mask | None = None) -> Iterator[tuple[int, Floats]]:
    """Yield the index of each model that a render shows, with its instances' matrices in the scatter's space.

    `is_chosen` limits them to some of the points.
    """
    mesh = scatter.data
    if not mesh.vertices or not models_of(scatter):
        return
    indices = np.where(
        is_shown(scatter) & (True if is_chosen is None else is_chosen), model_indices(scatter), -1
    )
    positions, angles, sizes = (attributes.read(mesh, name) for name in ("position", "turn", "size"))
    sizes *= compat.modifier_input(scatter.modifiers[0], "Size")
    for index in np.flatnonzero(np.bincount(indices + 1)[1:]):
        own = np.flatnonzero(indices == index)
        yield int(index), compose(_rotations(angles[own]) * sizes[own, None], positions[own])


def _rotations(angles: Floats) -> Floats:
    """Return the rotation matrices of (n, 3) Euler angles in the order XYZ."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles.T), np.sin(angles.T)
    rows = (
        (cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz),
        (cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz),
        (-sy, sx * cy, cx * cy),
    )
    return np.moveaxis(np.array(rows), 2, 0)


def solids_of(scatter: Any, depsgraph: Any) -> Iterator[tuple[str, Floats, Integers, Floats]]:
    """Yield each model's name, the vertices and triangles that it collides as, and its world matrices."""
    full, reduced, _, proxies = (models_of(scatter, detail) for detail in range(len(LEVELS)))
    for index, matrices in instances_of(scatter) if reduced and proxies else ():
        model = full[index]
        if records.is_a(model, "tree model"):
            vertices, faces = _tree_solid(TREES[records.read(model)["number"]])
        else:
            meshes = [each[index % len(each)].evaluated_get(depsgraph) for each in (reduced, proxies)]
            meshes = [each.data for each in meshes if each.type == "MESH" and each.data.polygons]
            if not meshes:
                continue
            mesh = meshes[0 if attributes.triangle_count(meshes[0]) <= _MAX_COLLIDER_TRIANGLES else -1]
            vertices, faces = attributes.read(mesh, "position"), attributes.triangles(mesh)
        yield model.name, vertices, faces, np.array(scatter.matrix_world) @ matrices


def _tree_solid(tree: TreeModel) -> tuple[Floats, Integers]:
    """Return a spindle a metre tall, made of a tree's trunk and the dense middle of its crown."""
    base = tree.crown_base if tree.form in ("YOUNG", "STUNTED") else max(tree.crown_base, _HEADROOM)
    waist = base + _CROWN_WAISTS.get(tree.species, _CONIFER_WAIST) * (tree.height - base)
    crown = tree.trunk_radius if tree.form == "DEAD" else _SOLID_CROWN * tree.crown_radius
    rings = [(tree.trunk_radius, -_ROOT_DEPTH), (tree.trunk_radius, base), (crown, waist)]
    radii, heights = np.transpose([*rings, (tree.trunk_radius / 2, tree.height)]) / tree.height
    angles = np.linspace(0, 2 * np.pi, _COLLIDER_SIDES + 1)[:, None]
    vertices, quads = grid_mesh(
        np.dstack([radii * np.cos(angles), radii * np.sin(angles), heights + 0 * angles])
    )
    return vertices.astype(np.float32), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.int32)
