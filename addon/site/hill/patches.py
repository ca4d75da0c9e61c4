"""A terrain's patch: the hidden child mesh that replaces its faces where it is cut and filled.

The terrain's faces that are in the way of some works, such as a ski hill or a piste, have the boolean
attribute `CUT`. A Geometry Nodes modifier deletes those, and joins the patch in. A `Region` is the part of
the terrain round one of the works: its triangles, and its heights on a grid, in world metres.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Integers, Mask
from ....core.site.hill import grading
from ....core.site.hill.grading import Works
from ....core.site.hill.patching import Patch, build_patch
from ...runtime import compat
from ...scene import attributes, coordinates, objects, records
from ...scene.nodes import Nodes
from ...terrain.terrains import CUT, TILE
from . import terrain_regions
from .terrain_regions import Region

_INSIDE_CONSTRAINTS = 1  # an output type of `delaunay_2d_cdt`
_MERGE_DISTANCE = 1e-4  # metres


def in_scene(scene: Any) -> list[Any]:
    """Return all of the scene's patches. Each one's parent is its terrain, unless that was deleted."""
    return [target for target in scene.objects if records.is_a(target, "hill cut")]


def add(terrain: Any) -> Any:
    """Return a new, empty patch for the terrain."""
    patch = objects.add_child(terrain, f"{terrain.name} Earthworks", bpy.data.meshes.new("Earthworks"))
    records.write(patch, "hill cut", state="")
    patch.hide_viewport = patch.hide_render = True
    return patch


def remove(terrain: Any, patch: Any) -> None:
    """Delete the patch, and the modifier and the attribute of its terrain, which may be None."""
    for modifier in list(terrain.modifiers) if terrain else ():
        if terrain_regions.is_earthworks(modifier):
            terrain.modifiers.remove(modifier)
            if CUT in terrain.data.attributes:
                terrain.data.attributes.remove(terrain.data.attributes[CUT])
    bpy.data.batch_remove([patch, patch.data])


def fill(scene: Any, terrain: Any, patch: Any, works: Sequence[Works]) -> None:
    """Mark the terrain's faces that the works change, and make the patch the graded ground in their place."""
    if not works:
        patch.data.clear_geometry()
        return
    mesh = terrain.data
    regions = [terrain_regions.region_of(scene, terrain, site.bounds(), site.cell) for site in works]
    is_cut_face, bank_points = _changed_faces(works, regions, len(mesh.polygons))
    attributes.write(mesh, CUT, "BOOLEAN", is_cut_face, "FACE")
    mesh.update()

    # Regions can overlap, so each triangle is taken only once.
    loops, firsts = np.unique(np.vstack([region.loops for region in regions]), axis=0, return_index=True)
    triangles = np.vstack([region.triangles for region in regions])[firsts]
    polygons = np.concatenate([region.polygons for region in regions])[firsts]
    is_cut = is_cut_face[polygons]
    if not is_cut.any():
        patch.data.clear_geometry()
        return
    vertices = regions[0].vertices  # Every region has all of the terrain's.
    is_shared = np.zeros(len(vertices), bool)
    is_shared[triangles[~is_cut]] = True
    triangles, loops = _anticlockwise(vertices, triangles[is_cut], loops[is_cut])
    cell_size = max(region.natural.cell_size for region in regions)
    graded = build_patch(works, vertices, triangles, is_shared, bank_points, cell_size, _triangulate)

    world_to_terrain = np.linalg.inv(np.array(terrain.matrix_world))
    positions = transform_points(world_to_terrain, graded.vertices * coordinates.units_per_metre(scene))
    attributes.set_geometry(patch.data, positions, graded.triangles)
    _copy_tile_numbers(mesh, patch.data, graded, polygons[is_cut])
    _interpolate_attributes(mesh, patch.data, graded, triangles, loops)


def _changed_faces(works: Sequence[Works], regions: Sequence[Region], face_count: int) -> tuple[Mask, Floats]:
    """Return which of the terrain's faces the works change, and the (n, 2) points that shape their banks."""
    is_changed = np.zeros(face_count, bool)
    bank_points = []
    for region in regions:
        changed_nodes, points = grading.changed_nodes(works, region.natural)
        corners = region.vertices[region.triangles, :2].swapaxes(0, 1)
        low, high = corners.min(axis=0), corners.max(axis=0)
        is_changed[region.polygons[grading.overlaps_changes(changed_nodes, region.natural, low, high)]] = True
        bank_points.append(points)
    return is_changed, np.unique(np.vstack(bank_points), axis=0)


def _anticlockwise(vertices: Floats, triangles: Integers, loops: Integers) -> tuple[Integers, Integers]:
    """Return the triangles and their face corners, each reversed if it runs clockwise from above."""
    a, b, c = vertices[triangles.T, :2]
    is_clockwise = ((b - a)[:, 0] * (c - a)[:, 1] < (b - a)[:, 1] * (c - a)[:, 0])[:, None]
    return np.where(is_clockwise, triangles[:, ::-1], triangles), np.where(
        is_clockwise, loops[:, ::-1], loops
    )


def _triangulate(points: Floats, polygons: list[list[int]]) -> tuple[Floats, Integers, list[list[int]]]:
    """Return a constrained Delaunay triangulation's points and triangles, and the polygons round each."""
    vertices, _, triangles, _, _, containers = delaunay_2d_cdt(
        points.tolist(), [], polygons, _INSIDE_CONSTRAINTS, _MERGE_DISTANCE
    )
    return np.array([vertex[:] for vertex in vertices]), np.array(triangles), containers


def _copy_tile_numbers(terrain_mesh: Any, patch_mesh: Any, graded: Patch, polygons: Integers) -> None:
    """Give each new face the tile of an old face under it. `polygons` has each replaced triangle's face."""
    tiles = terrain_mesh.attributes.get(TILE)
    if tiles and (tiles.data_type, tiles.domain) == ("INT", "FACE"):
        old_faces = polygons[graded.source_triangles[graded.triangles[:, 0]]]
        attributes.write(patch_mesh, TILE, "INT", attributes.read(terrain_mesh, TILE)[old_faces], "FACE")


def _interpolate_attributes(
    terrain_mesh: Any, patch_mesh: Any, graded: Patch, triangles: Integers, loops: Integers
) -> None:
    """Carry UVs, colours and masks over the patch, from the replaced triangles' vertices and corners."""
    for attribute in filter(_can_be_interpolated, terrain_mesh.attributes):
        is_on_corners = attribute.domain == "CORNER"
        sources = (loops if is_on_corners else triangles)[graded.source_triangles]
        source_values = attributes.read(terrain_mesh, attribute.name)[sources]
        values = np.einsum("vk,vk...->v...", graded.barycentric, source_values)
        if is_on_corners:
            values = values[graded.triangles.ravel()]
        attributes.write(patch_mesh, attribute.name, attribute.data_type, values, attribute.domain)


def _can_be_interpolated(attribute: Any) -> bool:
    return (
        (attribute.data_type.startswith("FLOAT") or attribute.data_type == "BYTE_COLOR")
        and attributes.is_numeric(attribute)
        and attribute.domain in ("POINT", "CORNER")
        and attribute.name != "position"
    )


def add_modifier(terrain: Any, patch: Any) -> None:
    """Add the modifier that joins the patch in, at the top of the terrain's stack."""
    modifier = terrain.modifiers.new("Ski Hill Earthworks", "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, "hill cut") or _new_earthworks_group()
    compat.set_modifier_input(modifier, "Patch", patch)
    terrain.modifiers.move(len(terrain.modifiers) - 1, 0)


def _new_earthworks_group() -> bpy.types.NodeTree:
    """Return a new node group that deletes the `CUT` faces, joins the patch in, and welds the seam."""
    nodes = Nodes.for_modifier("Ridgelift Earthworks", {"Patch": "NodeSocketObject"})
    records.write(nodes.tree, "hill cut")
    group_input = nodes.add("NodeGroupInput")
    is_marked = nodes.named_attribute(CUT, "BOOLEAN")
    patch = nodes.add("GeometryNodeObjectInfo", {0: group_input["Patch"]})["Geometry"]
    # A copy of the terrain can outlive the patch, and must then keep all of its faces.
    patch_face_count = nodes.add("GeometryNodeAttributeDomainSize", {0: patch})["Face Count"]
    is_cut = nodes.math("MULTIPLY", is_marked, patch_face_count)
    kept = nodes.add("GeometryNodeDeleteGeometry", {0: group_input[0], "Selection": is_cut}, domain="FACE")[0]

    # The patch's faces are marked too, so that they can be given the terrain's first material once joined.
    marked_patch = nodes.add(
        "GeometryNodeStoreNamedAttribute",
        {0: patch, "Name": CUT, "Value": True},
        data_type="BOOLEAN",
        domain="FACE",
    )[0]
    joined = nodes.add("GeometryNodeJoinGeometry", {0: marked_patch})[0]
    nodes.connect(joined.node.inputs[0], kept)
    with_material = nodes.add("GeometryNodeSetMaterialIndex", {0: joined, "Selection": is_cut})[0]

    faces_at_edge = nodes.add("GeometryNodeInputMeshEdgeNeighbors")[0]
    has_one_face = nodes.math("COMPARE", faces_at_edge, 1.0, 0.1)
    is_on_border = nodes.add("GeometryNodeFieldOnDomain", {0: has_one_face}, domain="EDGE")[0]
    welded = nodes.add("GeometryNodeMergeByDistance", {0: with_material, "Selection": is_on_border})[0]
    nodes.add("NodeGroupOutput", {0: welded})
    nodes.arrange()
    return nodes.tree
