"""Gathering a terrain, and all that stands on it, from the scene for export.

Positions are in metres from the terrain's origin. A *prop* is any other mesh that goes into the file: a ski
hill, a piste, water, or a model with its instances, such as a tree.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.formats.settings import NULL_ISLAND
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats, Integers
from ...core.terrain.mountains.landscape import Prop, TerrainExport
from ...core.terrain.terrain_mesh import planar_uvs
from ..runtime import compat
from ..runtime.transaction import Transaction
from ..scene import attributes, coordinates, georeference, records
from ..terrain import landscapes, masks, survey_origin, terrains
from ..terrain.terrains import TILE
from . import members, natural
from .dressing import outputs, plants
from .dressing.plants import CLEARED

_ENGINE_FORMATS = ".glb", ".png"
_BAKE_MARGIN = 8  # pixels
_DEFAULT_COLOR = 1, 1, 1, 1
_DEFAULT_ROUGHNESS = 0.9


def gather(context: Any, terrain: Any, suffix: str, pixels: int) -> TerrainExport:
    """Return what a file with this suffix holds.

    Only a .glb has the earthworks, the props, and the materials, which are baked to a texture of this size.
    """
    is_glb = suffix == ".glb"
    with nullcontext() if is_glb else natural.without_earthworks(terrain):
        mesh = terrain.evaluated_get(context.evaluated_depsgraph_get()).data
        mesh = mesh if mesh.polygons else terrain.data
        matrix, survey_position, crs = _export_frame(context.scene, terrain, suffix)
        origin = matrix[:3, 3].copy()
        vertices = transform_points(matrix, attributes.read(mesh, "position")) - origin
        has_tiles = TILE in mesh.attributes
        has_texture = is_glb and terrain.material_slots and not terrains.is_solid(terrain)
        return TerrainExport(
            vertices=vertices,
            faces=attributes.triangles(mesh),
            tiles=attributes.read(mesh, TILE)[attributes.triangle_polygons(mesh)] if has_tiles else None,
            detail=landscapes.detail_of(terrain, matrix),
            masks=masks.read(mesh),
            colors=attributes.read_colors(mesh, "Colour"),
            picture=_bake_colors(context, terrain, planar_uvs(vertices), pixels) if has_texture else None,
            props=list(_props(context, terrain, origin)) if is_glb else [],
            origin=survey_position,
            crs=crs,
            is_solid=terrains.is_solid(terrain),
        )


def _export_frame(scene: Any, terrain: Any, suffix: str) -> tuple[Floats, tuple[float, ...], str | None]:
    """Return the mesh's matrix for export, the survey position of its origin, and the coordinate system.

    Files for a GIS lie as surveyed. Those for a game engine are rotated and scaled as the terrain is shown,
    and so is a generated range, which is put at latitude and longitude 0.
    """
    as_shown = coordinates.in_metres(scene, terrain.matrix_world)
    landscape = landscapes.record_of(terrain)
    if landscape.get("is_range"):
        return as_shown, (0, 0, landscape["datum"] * landscape["scale"]), NULL_ISLAND
    survey_origin.upgrade(scene)
    if suffix in _ENGINE_FORMATS:
        surveyed = georeference.of(scene, terrain) or georeference.at(as_shown[:3, 3], None)
        return as_shown, tuple(surveyed.matrix[:3, 3]), surveyed.crs
    surveyed = georeference.required(scene, terrain)
    return surveyed.matrix, tuple(surveyed.matrix[:3, 3]), surveyed.crs


def _bake_colors(context: Any, terrain: Any, uvs: Floats, pixels: int) -> Integers:
    """Return the materials' diffuse colour as a square 8-bit sRGB image, laid out by each vertex's `uvs`.

    Cycles bakes a copy of the terrain in an empty scene. All that is made for this is removed afterwards.
    """
    depsgraph = context.evaluated_depsgraph_get()
    with Transaction() as temporary:
        mesh = temporary.track_new(
            bpy.data.meshes.new_from_object(
                terrain.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
            )
        )
        uv_map = mesh.uv_layers.new(name="Baked", do_init=False).name
        attributes.write(mesh, uv_map, "FLOAT2", uvs[attributes.read(mesh, ".corner_vert")], "CORNER")
        image = temporary.track_new(bpy.data.images.new("", pixels, pixels))
        copy = temporary.track_new(bpy.data.objects.new("", mesh))
        copy.matrix_world = terrain.matrix_world
        for slot, original in enumerate(list(mesh.materials)):
            material = temporary.track_new(original.copy() if original else bpy.data.materials.new(""))
            mesh.materials[slot] = material
            _prepare_for_baking(material, image)
        scene = temporary.track_new(bpy.data.scenes.new("Bake"))
        scene.render.engine = "CYCLES"
        scene.cycles.samples = 1
        scene.cycles.use_denoising = False
        scene.collection.objects.link(copy)
        selection = {"active_object": copy, "object": copy, "selected_objects": [copy]}
        with context.temp_override(scene=scene, view_layer=scene.view_layers[0], **selection):
            bpy.ops.object.bake(
                type="DIFFUSE",
                pass_filter={"COLOR"},
                uv_layer=uv_map,
                margin=_BAKE_MARGIN,
                margin_type="EXTEND",
            )
            rgba = np.empty((pixels, pixels, 4), np.float32)
            image.pixels.foreach_get(rgba.ravel())
    return np.rint(255 * rgba[..., :3]).astype(np.uint8)


def _prepare_for_baking(material: Any, image: Any) -> None:
    """Make the image the material's bake target, and switch off its haze and its bumps."""
    tree = material.node_tree or compat.node_tree_of(material)
    target = tree.nodes.new("ShaderNodeTexImage")
    tree.nodes.active = target
    target.image = image
    target.select = True
    for node in tree.nodes:
        if node.type == "GROUP" and records.is_a(node.node_tree, "haze"):
            node.mute = True
        elif node.type == "BSDF_PRINCIPLED":
            for link in node.inputs["Normal"].links:  # Bumps are most of the cost, and change no colour.
                tree.links.remove(link)


def _props(context: Any, terrain: Any, origin: Floats) -> Iterator[Prop]:
    """Yield the terrain's plants, its water, the meshes set into it, and their and its lifts' parts."""
    scene = context.scene
    holder = outputs.holder_of(terrain)
    for scatter in plants.scatters_of(holder):
        if scatter.data.vertices and not scatter.hide_render:
            yield from _plant_props(scene, scatter, origin)
    inlays = members.surfaces_of(scene, terrain)
    lifts = [child for child in terrain.children if records.is_a(child, "lift")]
    water = [child for child in (holder.children if holder else ()) if records.is_a(child, "water surface")]
    parts = [
        child for parent in (*inlays, *lifts) for child in parent.children if records.is_a(child, "hill part")
    ]
    owners = {
        target for target in (*inlays, *water, *parts) if target.type == "MESH" and not target.hide_render
    }

    # For each mesh that an owner shows, this has the prop and the world matrices of its instances.
    meshes: dict[tuple[Any, int], tuple[Prop, list[Any]]] = {}
    for instance in context.evaluated_depsgraph_get().object_instances:
        owner = (instance.parent or instance.object).original
        source = instance.object
        if owner in owners and source.type == "MESH" and source.data.polygons:
            key = owner, source.data.as_pointer()
            if key not in meshes:
                meshes[key] = _prop(owner.name, source.data, is_ground=owner in inlays), []
            _, matrices = meshes[key]
            matrices.append(instance.matrix_world.copy())
    for prop, matrices in meshes.values():
        yield _positioned(scene, prop, matrices, origin)


def _positioned(scene: Any, prop: Prop, matrices: list[Any], origin: Floats) -> Prop:
    """Return the prop with its one world matrix applied to its vertices, or with several as instances."""
    if len(matrices) == 1:
        to_world = coordinates.in_metres(scene, matrices[0])
        return replace(prop, vertices=transform_points(to_world, prop.vertices) - origin)
    decomposed = [matrix.decompose() for matrix in matrices]
    positions, rotations, scales = map(np.array, zip(*decomposed, strict=True))
    units_per_metre = coordinates.units_per_metre(scene)
    return replace(
        prop, instances=(positions / units_per_metre - origin, rotations, scales / units_per_metre)
    )


def _prop(name: str, mesh: Any, is_ground: bool = False) -> Prop:
    """Return a mesh in local space, with its vertex colours or else its first material's viewport colour.

    A prop that is ground also gets a collision mesh.
    """
    color, roughness = _DEFAULT_COLOR, _DEFAULT_ROUGHNESS
    vertex_colors = None
    attribute = mesh.color_attributes.get("Colour")
    if attribute and attribute.domain == "POINT":
        vertex_colors = np.empty((len(attribute.data), 4), np.float32)
        attribute.data.foreach_get("color", vertex_colors.ravel())
    elif material := next(filter(None, mesh.materials), None):
        color, roughness = tuple(material.diffuse_color), material.roughness
    return Prop(
        name=name,
        vertices=attributes.read(mesh, "position"),
        faces=attributes.triangles(mesh),
        color=color,
        roughness=roughness,
        colors=vertex_colors,
        instances=None,
        is_ground=is_ground,
    )


def _plant_props(scene: Any, scatter: Any, origin: Floats) -> Iterator[Prop]:
    """Yield each model of a plant object, with the instances that a render would show.

    They are worked out from the object's points as its modifier does, since the viewport shows fewer.
    """
    mesh = scatter.data
    modifier = scatter.modifiers[0]
    to_world = coordinates.in_metres(scene, scatter.matrix_world)
    is_shown = attributes.read(mesh, "rank") < compat.modifier_input(modifier, "Density")
    if CLEARED in mesh.attributes:
        is_shown &= ~attributes.read(mesh, CLEARED)
    positions = transform_points(to_world, attributes.read(mesh, "position")) - origin
    half_yaws = (attributes.read(mesh, "turn")[:, 2] + scatter.matrix_world.to_euler().z) / 2
    quaternions = np.column_stack([np.cos(half_yaws), 0 * half_yaws, 0 * half_yaws, np.sin(half_yaws)])
    object_scale = np.linalg.norm(to_world[:3, 0])
    scales = attributes.read(mesh, "size") * compat.modifier_input(modifier, "Size") * object_scale
    models = plants.models_in(compat.modifier_input(modifier, "Models"))
    for kind, model in enumerate(models):
        is_model = is_shown & (attributes.read(mesh, "kind") % len(models) == kind)
        if is_model.any():
            instances = positions[is_model], quaternions[is_model], scales[is_model]
            yield replace(_prop(model.name, model.data), instances=instances)
