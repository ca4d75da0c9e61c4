"""Cutting and filling a terrain for the hills on it.

The terrain's own mesh keeps its shape. A modifier hides the faces in the way and joins in a patch, so
removing the hill, or clearing its Terrain, brings the ground back as it was.
"""

import zlib
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.geometry import delaunay_2d_cdt

from ...core.arrays import Floats, Integers
from ...core.errors import RidgeliftError
from ...core.hill import grading
from ...core.hill.earthworks import Ground, Heights
from ...core.hill.frames import out_of_frame
from ...core.hill.grading import CELL, Site
from ...core.hill.pieces import xyz
from .. import compat
from ..scene import attributes, objects, records, survey
from ..scene.nodes import Nodes
from ..scene.terrains import CUT
from . import hills

_SPARE = 40.0  # metres of ground that are sampled beyond the need, so that small edits can reuse it


@dataclass(frozen=True)
class _Land:
    """A terrain near its hills, in world metres."""

    key: str
    bounds: Floats
    vertices: Floats  # all of them
    loops: Integers  # of each triangle that is near
    triangles: Integers
    polygons: Integers
    natural: Heights


_lands: dict[int, _Land] = {}


def _hills_on(scene: Any) -> dict[Any, list[Any]]:
    found: dict[Any, list[Any]] = {}
    for hill in hills.in_scene(scene):
        if (terrain := hill.ridgelift_hill.terrain) and terrain.name in scene.objects:
            found.setdefault(terrain, []).append(hill)
    return found


def _sites(scene: Any, standing: list[Any]) -> list[Site]:
    """As each hill was last built, so that one with a problem does not hold up the others."""
    return [
        Site(hills.built_profile(each), *hills.stance(each, scene), not hills.keeps_scanned(each))
        for each in standing
    ]


def _key_of(terrain: Any) -> str:
    shape = zlib.crc32(attributes.read(terrain.data, "position").tobytes())
    placed = zlib.crc32(np.array(terrain.matrix_world).tobytes(), shape)
    return f"{len(terrain.data.loops)} {len(_other_modifiers(terrain))} {placed}"


def _land_of(scene: Any, terrain: Any, sites: list[Site]) -> _Land:
    if terrain.library or terrain.data.library or terrain.mode == "EDIT":
        raise RidgeliftError(f"{terrain.name} is linked or in Edit Mode, so it cannot be graded")
    boxes = np.array([site.bounds() for site in sites])
    low, high, land = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0), _lands.get(terrain.session_uid)
    if (
        land
        and land.key == _key_of(terrain)
        and (land.bounds[0] <= low).all()
        and (high <= land.bounds[1]).all()
    ):
        return land
    mesh, low, high = terrain.data, low - _SPARE, high + _SPARE
    vertices, loops = objects.positions_in_metres(terrain, scene), attributes.triangle_loops(mesh)
    if not len(loops):
        raise RidgeliftError(f"{terrain.name} has no surface to stand on")
    polygons = np.empty(len(loops), np.int32)
    mesh.loop_triangle_polygons.foreach_get("value", polygons)
    triangles = attributes.read(mesh, ".corner_vert")[loops]
    sides = np.packbits(np.hstack([vertices[:, :2] < low, vertices[:, :2] > high]), axis=1)[:, 0][triangles]
    near = np.isin(polygons, polygons[(sides[:, 0] & sides[:, 1] & sides[:, 2]) == 0])
    _check_unmodified(terrain, np.unique(triangles[near]))
    natural = _sampled(vertices, triangles[near], low, high)
    land = _Land(
        _key_of(terrain),
        np.array([low, high]),
        vertices,
        loops[near],
        triangles[near],
        polygons[near],
        natural,
    )
    _lands[terrain.session_uid] = land
    return land


def _is_ours(modifier: Any) -> bool:
    return modifier.type == "NODES" and records.is_a(modifier.node_group, "hill cut")


def _other_modifiers(terrain: Any) -> list[Any]:
    return [each for each in terrain.modifiers if not _is_ours(each)]


def _check_unmodified(terrain: Any, near: Integers) -> None:
    """The earthworks are fitted to the mesh itself. Modifiers that only scatter things over it do no harm."""
    if len(near) and (_other_modifiers(terrain) or terrain.data.shape_keys):
        shown = terrain.evaluated_get(bpy.context.evaluated_depsgraph_get())
        places = [terrain.data.vertices[k].co for k in near[:: len(near) // 60 + 1].tolist()]
        gaps = [(shown.closest_point_on_mesh(place)[1] - place).length for place in places]
        if np.median(gaps) * terrain.matrix_world.median_scale > 0.02 * survey.units_per_metre(
            bpy.context.scene
        ):
            raise RidgeliftError(f"{terrain.name} is shaped by modifiers or shape keys: apply them first")


def _sampled(vertices: Floats, triangles: Integers, low: Floats, high: Floats) -> Heights:
    used, faces = np.unique(triangles, return_inverse=True)
    places = vertices[used] - (*low, 0)
    cast: Any = BVHTree.FromPolygons(
        places.tolist(), faces.reshape(-1, 3).tolist(), all_triangles=True
    ).ray_cast
    top, (xs, ys) = (
        float(places[:, 2].max(initial=0)) + 1,
        (np.arange(0, each, CELL).tolist() for each in high - low),
    )
    heights = [[hit.z if (hit := cast((x, y, top), (0, 0, -1))[0]) else np.nan for y in ys] for x in xs]
    return Heights((low[0], low[1]), CELL, np.array(heights))


def natural_ground(context: Any, hill: Any) -> Ground | None:
    """The hill's terrain as it would be without it, in the hill's frame. It is NaN beyond the terrain."""
    terrain = hill.ridgelift_hill.terrain
    if not (standing := _hills_on(context.scene).get(terrain)):
        return None
    natural = _land_of(context.scene, terrain, _sites(context.scene, standing)).natural
    origin, heading = hills.stance(hill, context.scene)

    def ground(x: Any, y: Any) -> Any:
        places = out_of_frame(xyz(x, y, 0), origin, heading)
        return natural(places[..., 0], places[..., 1]) - origin[2]

    return ground


def _patches(scene: Any) -> list[Any]:
    return [each for each in scene.objects if records.is_a(each, "hill cut")]


def _state_of(terrain: Any, standing: list[Any]) -> str:
    stances = [
        (
            np.array(each.matrix_world).tolist(),
            records.read(each).get("built") and records.read(each)["built"].to_dict(),
            hills.keeps_scanned(each),
        )
        for each in standing
    ]
    is_whole = CUT in terrain.data.attributes and any(map(_is_ours, terrain.modifiers))
    return f"{_key_of(terrain)} {is_whole} {zlib.crc32(repr(stances).encode())}"


def is_stale(scene: Any) -> bool:
    wanted = {terrain: _state_of(terrain, standing) for terrain, standing in _hills_on(scene).items()}
    return wanted != {patch.parent: records.read(patch)["state"] for patch in _patches(scene)}


def regrade(context: Any) -> None:
    scene, wanted = context.scene, _hills_on(context.scene)
    patches = {patch.parent: patch for patch in _patches(scene)}
    for terrain in patches.keys() - wanted.keys():
        _restore(terrain, patches[terrain])
    for terrain, standing in wanted.items():
        patch = patches.get(terrain)
        if not patch or records.read(patch)["state"] != _state_of(terrain, standing):
            sites = _sites(scene, standing)
            land = _land_of(scene, terrain, sites)
            patch = patch or _add_patch(terrain)
            if not any(map(_is_ours, terrain.modifiers)):
                _add_modifier(terrain, patch)
            _cut(scene, terrain, patch, land, sites)
            records.read(patch)["state"] = _state_of(terrain, standing)


def _restore(terrain: Any, patch: Any) -> None:
    for modifier in list(terrain.modifiers) if terrain else ():
        if _is_ours(modifier):
            terrain.modifiers.remove(modifier)
            if CUT in terrain.data.attributes:
                terrain.data.attributes.remove(terrain.data.attributes[CUT])
    bpy.data.batch_remove([patch, patch.data])


def _triangulate(places: Floats, faces: list[list[int]]) -> tuple[Floats, Integers, list[list[int]]]:
    flat, _, triangles, _, _, lying_in = delaunay_2d_cdt(places.tolist(), [], faces, 1, 1e-4)
    return np.array([each[:] for each in flat]), np.array(triangles), lying_in


def _cut(scene: Any, terrain: Any, patch: Any, land: _Land, sites: list[Site]) -> None:
    mesh, (changed, nodes) = terrain.data, grading.changed_nodes(sites, land.natural)
    corners = land.vertices[land.triangles, :2].swapaxes(0, 1)
    is_cut = np.zeros(len(mesh.polygons), bool)
    is_cut[
        land.polygons[grading.overlapping(changed, land.natural, corners.min(axis=0), corners.max(axis=0))]
    ] = True
    attributes.write(mesh, CUT, "BOOLEAN", is_cut, "FACE")
    mesh.update()
    if not (gone := is_cut[land.polygons]).any():
        patch.data.clear_geometry()
        return
    triangles, is_shared = land.triangles[gone], np.zeros(len(land.vertices), bool)
    is_shared[land.triangles[~gone]] = True
    a, b, c = corners[:, gone]
    is_flipped = ((b - a)[:, 0] * (c - a)[:, 1] < (b - a)[:, 1] * (c - a)[:, 0])[:, None]
    triangles, loops = (np.where(is_flipped, each[:, ::-1], each) for each in (triangles, land.loops[gone]))
    made = grading.patch_for(sites, land.vertices, triangles, is_shared, nodes, _triangulate)
    inverse = np.linalg.inv(np.array(terrain.matrix_world))
    places = made.vertices * survey.units_per_metre(scene) @ inverse[:3, :3].T + inverse[:3, 3]
    attributes.set_geometry(patch.data, places, made.triangles)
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


def _add_patch(terrain: Any) -> Any:
    patch = bpy.data.objects.new(f"{terrain.name} Earthworks", bpy.data.meshes.new("Earthworks"))
    records.write(patch, "hill cut", state="")
    patch.parent, patch.hide_viewport, patch.hide_render = terrain, True, True
    for collection in terrain.users_collection:
        collection.objects.link(patch)
    return patch


def _add_modifier(terrain: Any, patch: Any) -> None:
    modifier = terrain.modifiers.new("Ski Hill Earthworks", "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, "hill cut") or _new_group()
    compat.set_modifier_input(modifier, "Patch", patch)
    terrain.modifiers.move(len(terrain.modifiers) - 1, 0)


def _new_group() -> bpy.types.NodeTree:
    nodes = Nodes.for_modifier("Ridgelift Earthworks", {"Patch": "NodeSocketObject"})
    records.write(nodes.tree, "hill cut")
    given = nodes.add("NodeGroupInput")
    cut = nodes.add("GeometryNodeInputNamedAttribute", {"Name": CUT}, data_type="BOOLEAN")
    patch = nodes.add("GeometryNodeObjectInfo", {0: given["Patch"]})["Geometry"]
    # A copy of the terrain can outlive the patch, and must then be whole.
    is_cut = nodes.math(
        "MULTIPLY", cut[0], nodes.add("GeometryNodeAttributeDomainSize", {0: patch})["Face Count"]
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


def forget() -> None:
    _lands.clear()
