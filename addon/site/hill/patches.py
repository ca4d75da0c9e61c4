"""The modifier that hides a terrain's faces under some works, and the patch that it joins in."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Integers
from ....core.site.hill import grading, patching
from ....core.site.hill.grading import Works
from ...runtime import compat
from ...scene import attributes, coordinates, objects, records
from ...scene.nodes import Nodes
from ...terrain.terrains import CUT, TILE
from . import lands


def in_scene(scene: Any) -> list[Any]:
    return [each for each in scene.objects if records.is_a(each, "hill cut")]


def restore(terrain: Any, patch: Any) -> None:
    for modifier in list(terrain.modifiers) if terrain else ():
        if lands.is_cut(modifier):
            terrain.modifiers.remove(modifier)
            if CUT in terrain.data.attributes:
                terrain.data.attributes.remove(terrain.data.attributes[CUT])
    bpy.data.batch_remove([patch, patch.data])


def _triangulate(places: Floats, faces: list[list[int]]) -> tuple[Floats, Integers, list[list[int]]]:
    flat, _, triangles, _, _, lying_in = delaunay_2d_cdt(places.tolist(), [], faces, 1, 1e-4)
    return np.array([each[:] for each in flat]), np.array(triangles), lying_in


def cut(scene: Any, terrain: Any, patch: Any, sites: Sequence[Works]) -> None:
    if not sites:
        patch.data.clear_geometry()
        return
    mesh, near, nodes = (
        terrain.data,
        [lands.of(scene, terrain, site.bounds(), site.cell) for site in sites],
        [],
    )
    vertices, is_cut = near[0].vertices, np.zeros(len(mesh.polygons), bool)
    for land in near:
        changed, needed = grading.changed_nodes(sites, land.natural)
        corners = vertices[land.triangles, :2].swapaxes(0, 1)
        is_cut[
            land.polygons[
                grading.overlapping(changed, land.natural, corners.min(axis=0), corners.max(axis=0))
            ]
        ] = True
        nodes.append(needed)
    attributes.write(mesh, CUT, "BOOLEAN", is_cut, "FACE")
    mesh.update()
    loops, firsts = np.unique(np.vstack([each.loops for each in near]), axis=0, return_index=True)
    triangles = np.vstack([each.triangles for each in near])[firsts]
    if not (gone := is_cut[np.concatenate([each.polygons for each in near])[firsts]]).any():
        patch.data.clear_geometry()
        return
    is_shared = np.zeros(len(vertices), bool)
    is_shared[triangles[~gone]] = True
    a, b, c = vertices[triangles[gone].T, :2]
    is_flipped = ((b - a)[:, 0] * (c - a)[:, 1] < (b - a)[:, 1] * (c - a)[:, 0])[:, None]
    triangles, loops = (np.where(is_flipped, each[gone, ::-1], each[gone]) for each in (triangles, loops))
    cell = max(each.natural.cell for each in near)
    made = patching.patch_for(
        sites, vertices, triangles, is_shared, np.unique(np.vstack(nodes), axis=0), cell, _triangulate
    )
    inverse = np.linalg.inv(np.array(terrain.matrix_world))
    places = transform_points(inverse, made.vertices * coordinates.units_per_metre(scene))
    attributes.set_geometry(patch.data, places, made.triangles)
    if (tiles := mesh.attributes.get(TILE)) and (tiles.data_type, tiles.domain) == ("INT", "FACE"):
        polygons = np.concatenate([each.polygons for each in near])[firsts][gone]
        attributes.write(
            patch.data,
            TILE,
            "INT",
            attributes.read(mesh, TILE)[polygons[made.sources[made.triangles[:, 0]]]],
            "FACE",
        )
    for each in mesh.attributes:  # UVs, colours and masks carry on over the banks.
        is_blended = each.data_type.startswith("FLOAT") or each.data_type == "BYTE_COLOR"
        if (
            is_blended
            and attributes.is_numeric(each)
            and each.domain in ("POINT", "CORNER")
            and each.name != "position"
        ):
            known = attributes.read(mesh, each.name)[
                (triangles if each.domain == "POINT" else loops)[made.sources]
            ]
            values = np.einsum("vk,vk...->v...", made.weights, known)
            values = values if each.domain == "POINT" else values[made.triangles.ravel()]
            attributes.write(patch.data, each.name, each.data_type, values, each.domain)


def add(terrain: Any) -> Any:
    patch = objects.add_child(terrain, f"{terrain.name} Earthworks", bpy.data.meshes.new("Earthworks"))
    records.write(patch, "hill cut", state="")
    patch.hide_viewport = patch.hide_render = True
    return patch


def add_modifier(terrain: Any, patch: Any) -> None:
    modifier = terrain.modifiers.new("Ski Hill Earthworks", "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, "hill cut") or _new_group()
    compat.set_modifier_input(modifier, "Patch", patch)
    terrain.modifiers.move(len(terrain.modifiers) - 1, 0)


def _new_group() -> bpy.types.NodeTree:
    nodes = Nodes.for_modifier("Ridgelift Earthworks", {"Patch": "NodeSocketObject"})
    records.write(nodes.tree, "hill cut")
    given = nodes.add("NodeGroupInput")
    cut = nodes.named(CUT, "BOOLEAN")
    patch = nodes.add("GeometryNodeObjectInfo", {0: given["Patch"]})["Geometry"]
    # A copy of the terrain can outlive the patch, and must then be whole.
    is_cut = nodes.math(
        "MULTIPLY", cut, nodes.add("GeometryNodeAttributeDomainSize", {0: patch})["Face Count"]
    )
    rest = nodes.add("GeometryNodeDeleteGeometry", {0: given[0], "Selection": is_cut}, domain="FACE")[0]
    marked = nodes.add(
        "GeometryNodeStoreNamedAttribute",
        {0: patch, "Name": CUT, "Value": True},
        data_type="BOOLEAN",
        domain="FACE",
    )[0]
    both = nodes.add("GeometryNodeJoinGeometry", {0: marked})[0]
    nodes.feed(both.node.inputs[0], rest)
    dressed = nodes.add("GeometryNodeSetMaterialIndex", {0: both, "Selection": is_cut})[0]
    on_seam = nodes.math("COMPARE", nodes.add("GeometryNodeInputMeshEdgeNeighbors")[0], 1.0, 0.1)
    on_edges = nodes.add("GeometryNodeFieldOnDomain", {0: on_seam}, domain="EDGE")[0]
    nodes.add(
        "NodeGroupOutput",
        {0: nodes.add("GeometryNodeMergeByDistance", {0: dressed, "Selection": on_edges})[0]},
    )
    nodes.arrange()
    return nodes.tree
