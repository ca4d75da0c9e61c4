"""A terrain's patch: the hidden child mesh that replaces its faces where it is cut and filled.

The terrain's own mesh keeps its shape. Its faces that are in the way have the boolean attribute `CUT`. A
Geometry Nodes modifier, the last that shapes it, deletes those and joins the patch in. If other modifiers
come first, or if the mesh is shared, its faces cannot be marked. The patch then holds the whole ground.
"""

from typing import Any

import bpy
import numpy as np

from ...core.geometry.mesh import Mesh, concatenate_meshes
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats, Integers
from ...core.runtime.digests import digest
from ...core.site.earthworks.results import CORNER_WEIGHTS, Patch
from ..runtime import compat
from ..runtime.transaction import Transaction
from ..scene import attributes, records
from ..scene.nodes import Nodes
from ..terrain.terrains import CUT
from . import derived, frames, natural

_GROUP_NAME = "Ridgelift Earthworks"
_NOT_CARRIED = "position", "custom_normal", CUT  # attributes


def condition_of(terrain: Any) -> tuple[object, ...]:
    """Return plain values that change if the user removes or moves a part of the terrain's earthworks."""
    stack = [
        (natural.is_earthworks(modifier), natural.is_shaping(modifier)) for modifier in terrain.modifiers
    ]
    has_patch = bool(records.find(terrain.children, "hill cut"))
    return stack, has_patch, CUT in terrain.data.attributes, _replaces_all(terrain)


def carried_attributes(mesh: Any) -> list[Any]:
    """Return the attributes that the patch takes from the ground that it replaces, such as UV maps."""
    return [
        attribute
        for attribute in mesh.attributes
        if attributes.is_numeric(attribute)
        and attribute.domain != "EDGE"
        and attribute.name not in _NOT_CARRIED
        and not attribute.name.startswith(".")
    ]


def was_applied(terrain: Any) -> bool:
    """Return whether the modifier has been applied, which changes the mesh, and not only removed."""
    holder = records.find(terrain.children, "hill cut")
    if not holder or any(map(natural.is_earthworks, terrain.modifiers)):
        return False
    return records.read(holder).get("face_count", len(terrain.data.polygons)) != len(terrain.data.polygons)


def remove(terrain: Any) -> None:
    """Delete the terrain's patch, and its modifier and attribute for it, if it has them."""
    for modifier in list(filter(natural.is_earthworks, terrain.modifiers)):
        terrain.modifiers.remove(modifier)
    if CUT in terrain.data.attributes and terrain.data.users == 1:
        terrain.data.attributes.remove(terrain.data.attributes[CUT])
    derived.remove(child for child in terrain.children if records.is_a(child, "hill cut"))


def write(context: Any, terrain: Any, patch: Patch, ground: Mesh, look: str) -> None:
    """Make the terrain show these earthworks.

    `ground` is its natural ground in the site's frame, and `look` is a digest of that one's attributes.
    """
    holder = records.find(terrain.children, "hill cut")
    if not holder:
        holder = derived.add(terrain, "Earthworks", bpy.data.meshes.new("Earthworks"), "hill cut")
    if not holder.hide_viewport:  # Appending a terrain shows it, too.
        holder.hide_viewport = holder.hide_render = True
    replaces_all = _replaces_all(terrain)
    with natural.natural_mesh(context, terrain) as mesh:
        polygons = attributes.triangle_polygons(mesh)
        is_cut = np.full(len(mesh.polygons), replaces_all)
        is_cut[polygons[patch.replaced]] = True
        wanted = digest(patch.digest, look, replaces_all)
        if not derived.is_current(holder, wanted):
            # A face is replaced whole, so its other triangles are copied as they are.
            is_copied = is_cut[polygons]
            is_copied[patch.replaced] = False
            _fill(
                derived.own_mesh(holder),
                mesh,
                _with_copies(patch, ground, is_copied),
                frames.to_site(terrain),
            )
            derived.mark_current(holder.data, wanted)
    if not replaces_all and not (
        CUT in mesh.attributes and np.array_equal(attributes.read(mesh, CUT), is_cut)
    ):
        attributes.write(mesh, CUT, "BOOLEAN", is_cut, "FACE")
        mesh.update()
    _set_modifier(terrain, holder, replaces_all)
    records.read(holder)["face_count"] = len(terrain.data.polygons)


def _replaces_all(terrain: Any) -> bool:
    return natural.is_modified(terrain) or terrain.data.users > 1 or bool(terrain.data.library)


def _with_copies(patch: Patch, ground: Mesh, is_copied: Any) -> Patch:
    """Return the patch with some of the ground's own triangles added."""
    copied = np.flatnonzero(is_copied)
    if not len(copied):
        return patch
    used, faces = np.unique(ground.faces[copied], return_inverse=True)
    return Patch(
        patch.digest,
        patch.replaced,
        banks=concatenate_meshes([patch.banks, Mesh(ground.vertices[used], faces.reshape(-1, 3))]),
        sources=np.concatenate([patch.sources, copied]),
        is_graded=np.pad(patch.is_graded, (0, len(copied))),
        weights=np.vstack([patch.weights, np.broadcast_to(CORNER_WEIGHTS, (len(copied), 3, 2))]),
    )


def _fill(target: Any, source: Any, patch: Patch, to_site: Floats) -> None:
    """Give a mesh the patch's triangles in the terrain's local space, with the source mesh's attributes."""
    vertices, faces = patch.banks
    attributes.set_geometry(target, transform_points(np.linalg.pinv(to_site), vertices), faces)
    # A range's material shows its normal map only on the natural ground, where this attribute is false.
    attributes.write(target, CUT, "BOOLEAN", patch.is_graded, "FACE")
    target.materials.clear()
    for material in source.materials:
        target.materials.append(material and material.original)
    # Each corner and each vertex has three of the source's, and weights for the last two.
    corner_weights = patch.weights.reshape(-1, 2)
    corner_loops = attributes.triangle_loops(source).take(patch.sources.repeat(3), axis=0)
    corner_of_vertex = np.zeros(len(vertices), int)
    corner_of_vertex[faces.ravel()] = np.arange(faces.size)
    vertex_sources = attributes.read(source, ".corner_vert")[corner_loops[corner_of_vertex]]
    mixes = {
        "CORNER": (corner_loops, corner_weights),
        "POINT": (vertex_sources, corner_weights[corner_of_vertex]),
    }
    polygons = attributes.triangle_polygons(source)[patch.sources]
    for attribute in carried_attributes(source):
        values = attributes.read(source, attribute.name)
        values = values[polygons] if attribute.domain == "FACE" else _mixed(values, *mixes[attribute.domain])
        attributes.write(target, attribute.name, attribute.data_type, values, attribute.domain)


def _mixed(values: Any, indices: Integers, weights: Floats) -> Any:
    """Return barycentric mixes of the values at (n, 3) indices. Integers and flags take the first one's."""
    first = values.take(indices[:, 0], axis=0)
    if values.dtype.kind != "f":
        return first
    mixed = first.copy()
    for corner in (1, 2):
        change = values.take(indices[:, corner], axis=0) - first
        mixed += (change.T * weights[:, corner - 1]).T
    return mixed


def _set_modifier(terrain: Any, holder: Any, replaces_all: bool) -> None:
    """Give the terrain the modifier that joins the patch in, after all the others that shape it."""
    modifiers = terrain.modifiers
    modifier = next(filter(natural.is_earthworks, modifiers), None) or modifiers.new("Earthworks", "NODES")
    if not records.is_a(modifier.node_group, "earthworks"):
        with Transaction() as changes:
            changes.remove_if_unused(modifier.node_group)  # that of 0.7
            group = records.find(bpy.data.node_groups, "earthworks")
            modifier.node_group = group or changes.track_new(_new_group(), _GROUP_NAME)
            changes.commit()
        modifier.show_in_editmode = False  # The natural ground is what is edited.
    for name, value in (("Patch", holder), ("Replace All", replaces_all)):
        if compat.modifier_input(modifier, name) != value:
            compat.set_modifier_input(modifier, name, value)
    index = modifiers.find(modifier.name)
    last = max((number for number, other in enumerate(modifiers) if natural.is_shaping(other)), default=0)
    if index < last:
        modifiers.move(index, last)


def _new_group() -> bpy.types.NodeTree:
    """Return a new node group that deletes the `CUT` faces, joins the patch in, and welds the seam."""
    nodes = Nodes.for_modifier(_GROUP_NAME, {"Patch": "NodeSocketObject", "Replace All": "NodeSocketBool"})
    records.write(nodes.tree, "earthworks")
    inputs = nodes.add("NodeGroupInput")
    patch = nodes.add("GeometryNodeObjectInfo", {0: inputs["Patch"]})["Geometry"]
    # A copy of the terrain can outlive the patch, and must then keep all of its faces.
    patch_face_count = nodes.add("GeometryNodeAttributeDomainSize", {0: patch})["Face Count"]
    is_marked = nodes.math("MAXIMUM", nodes.named_attribute(CUT, "BOOLEAN"), inputs["Replace All"])
    is_cut = nodes.math("MULTIPLY", is_marked, patch_face_count)
    components = nodes.add("GeometryNodeSeparateComponents", {0: inputs[0]})
    kept = nodes.add(
        "GeometryNodeDeleteGeometry", {0: components["Mesh"], "Selection": is_cut}, domain="FACE"
    )[0]
    joined = nodes.add("GeometryNodeJoinGeometry", {0: patch})[0]
    nodes.connect(joined.node.inputs[0], kept)

    faces_at_edge = nodes.add("GeometryNodeInputMeshEdgeNeighbors")[0]
    has_one_face = nodes.math("COMPARE", faces_at_edge, 1.0, 0.1)
    is_on_border = nodes.add("GeometryNodeFieldOnDomain", {0: has_one_face}, domain="EDGE")[0]
    welded = nodes.add("GeometryNodeMergeByDistance", {0: joined, "Selection": is_on_border})[0]
    whole = nodes.add("GeometryNodeJoinGeometry", {0: welded})[0]
    for name in ("Instances", "Curve", "Point Cloud"):  # The user's own modifiers may scatter these.
        nodes.connect(whole.node.inputs[0], components[name])
    nodes.add("NodeGroupOutput", {0: whole})
    nodes.arrange()
    return nodes.tree
