"""A dressed terrain and all that stands on it, gathered for export, about the terrain's origin."""

from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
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
from .dressing import dress, plants
from .hill import lands, works
from .hill.clearings import CLEARED

_ENGINE_FORMATS = ".glb", ".png"


def gather(context: Any, terrain: Any, suffix: str, pixels: int) -> TerrainExport:
    """Return what a file of this kind holds. Only a .glb has the picture, the props and the earthworks."""
    is_whole = suffix == ".glb"
    with lands.without_earthworks(terrain) if not is_whole else nullcontext():
        mesh = terrain.evaluated_get(context.evaluated_depsgraph_get()).data
        mesh = mesh if mesh.polygons else terrain.data
        matrix, survey_position, crs = _frame_of(context.scene, terrain, suffix)
        origin = matrix[:3, 3].copy()
        vertices = transform_points(matrix, attributes.read(mesh, "position")) - origin
        has_tiles = TILE in mesh.attributes
        has_picture = is_whole and terrain.material_slots and not terrains.is_solid(terrain)
        return TerrainExport(
            vertices=vertices,
            faces=attributes.triangles(mesh),
            tiles=attributes.read(mesh, TILE)[attributes.triangle_polygons(mesh)] if has_tiles else None,
            detail=landscapes.detail_of(terrain, matrix),
            masks=masks.read(mesh),
            colours=attributes.read_colours(mesh, "Colour"),
            picture=_baked(context, terrain, planar_uvs(vertices), pixels) if has_picture else None,
            props=list(_props(context, terrain, origin)) if is_whole else [],
            origin=survey_position,
            crs=crs,
            is_solid=terrains.is_solid(terrain),
        )


def _frame_of(scene: Any, terrain: Any, suffix: str) -> tuple[Floats, tuple[float, ...], str | None]:
    """Return the matrix to export the mesh with, the survey position of its origin, and the system.

    Files for a GIS lie as surveyed. Those for an engine are turned and scaled as the terrain is shown.
    """
    shown, made = coordinates.in_metres(scene, terrain.matrix_world), landscapes.facts_of(terrain)
    if made.get("is_range"):
        return shown, (0, 0, made["datum"] * made["scale"]), NULL_ISLAND
    survey_origin.upgrade(scene)
    if suffix in _ENGINE_FORMATS:
        surveyed = georeference.of(scene, terrain) or georeference.at(shown[:3, 3], None)
        return shown, tuple(surveyed.matrix[:3, 3]), surveyed.crs
    surveyed = georeference.required(scene, terrain)
    return surveyed.matrix, tuple(surveyed.matrix[:3, 3]), surveyed.crs


def _baked(context: Any, terrain: Any, uvs: Floats, pixels: int) -> Integers:
    """Its materials' colours, by Cycles, in a scene that has nothing else."""
    graph = context.evaluated_depsgraph_get()
    with Transaction() as changes, ExitStack() as loans:
        mesh = changes.track_new(
            bpy.data.meshes.new_from_object(
                terrain.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
            )
        )
        layer = mesh.uv_layers.new(name="Baked", do_init=False).name
        attributes.write(mesh, layer, "FLOAT2", uvs[attributes.read(mesh, ".corner_vert")], "CORNER")
        picture, stand_in = (
            changes.track_new(bpy.data.images.new("", pixels, pixels)),
            changes.track_new(bpy.data.objects.new("", mesh)),
        )
        stand_in.matrix_world = terrain.matrix_world
        for slot, material in enumerate(list(mesh.materials)):
            mesh.materials[slot] = own = changes.track_new(
                material.copy() if material else bpy.data.materials.new("")
            )
            nodes = (own.node_tree or compat.node_tree_of(own)).nodes
            nodes.active = nodes.new("ShaderNodeTexImage")
            nodes.active.image, nodes.active.select = picture, True
            for node in (
                each for each in nodes if each.type == "GROUP" and records.is_a(each.node_tree, "haze")
            ):
                node.mute = True
            for node in (each for each in nodes if each.type == "BSDF_PRINCIPLED"):
                for link in node.inputs["Normal"].links:  # Bumps are most of the cost, and change no colour.
                    own.node_tree.links.remove(link)
        scene = changes.track_new(bpy.data.scenes.new("Bake"))
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
        scene.collection.objects.link(stand_in)
        chosen = {"active_object": stand_in, "object": stand_in, "selected_objects": [stand_in]}
        loans.enter_context(context.temp_override(scene=scene, view_layer=scene.view_layers[0], **chosen))
        bpy.ops.object.bake(
            type="DIFFUSE", pass_filter={"COLOR"}, uv_layer=layer, margin=8, margin_type="EXTEND"
        )
        colours = np.empty((pixels, pixels, 4), np.float32)
        picture.pixels.foreach_get(colours.ravel())
    return np.rint(255 * colours[..., :3]).astype(np.uint8)


def _props(context: Any, terrain: Any, origin: Floats) -> Iterator[Prop]:
    holder, scene = dress.holder_of(terrain), context.scene
    for each in (each for each in plants.of(holder) if each.data.vertices and not each.hide_render):
        yield from _plants(scene, each, origin)
    standing = works.by_terrain(scene).get(terrain, [])
    lifts = [each for each in terrain.children if records.is_a(each, "lift")]
    waters = [each for each in (holder.children if holder else ()) if records.is_a(each, "water surface")]
    parts = [
        part for each in (*standing, *lifts) for part in each.children if records.is_a(part, "hill part")
    ]
    wanted = {
        each: each in standing
        for each in (*standing, *waters, *parts)
        if each.type == "MESH" and not each.hide_render
    }
    found: dict[tuple[Any, int], tuple[Prop, list[Any]]] = {}
    for instance in context.evaluated_depsgraph_get().object_instances:
        owner, source = (instance.parent or instance.object).original, instance.object
        if owner in wanted and source.type == "MESH" and source.data.polygons:
            if (key := (owner, source.data.as_pointer())) not in found:
                found[key] = _prop(owner.name, source.data, is_ground=wanted[owner]), []
            found[key][1].append(instance.matrix_world.copy())
    for prop, matrices in found.values():
        if len(matrices) == 1:
            yield replace(
                prop,
                vertices=transform_points(coordinates.in_metres(scene, matrices[0]), prop.vertices) - origin,
            )
        else:
            places, turns, scales = (
                np.array(each) for each in zip(*(each.decompose() for each in matrices), strict=True)
            )
            units = coordinates.units_per_metre(scene)
            yield replace(prop, instances=(places / units - origin, turns, scales / units))


def _prop(name: str, mesh: Any, is_ground: bool = False) -> Prop:
    material, colours = next(filter(None, mesh.materials), None), None
    if (stored := mesh.color_attributes.get("Colour")) and stored.domain == "POINT":
        colours = np.empty((len(stored.data), 4), np.float32)
        stored.data.foreach_get("color", colours.ravel())
    colour = tuple(material.diffuse_color) if material and colours is None else (1, 1, 1, 1)
    roughness = material.roughness if material and colours is None else 0.9
    return Prop(
        name,
        attributes.read(mesh, "position"),
        attributes.triangles(mesh),
        colour,
        roughness,
        colours,
        None,
        is_ground,
    )


def _plants(scene: Any, planted: Any, origin: Floats) -> Iterator[Prop]:
    """As they render, which the viewport may not have the budget for."""
    mesh, modifier, matrix = (
        planted.data,
        planted.modifiers[0],
        coordinates.in_metres(scene, planted.matrix_world),
    )
    is_shown = attributes.read(mesh, "rank") < compat.modifier_input(modifier, "Density")
    is_shown &= ~attributes.read(mesh, CLEARED) if CLEARED in mesh.attributes else True
    angles = (attributes.read(mesh, "turn")[:, 2] + planted.matrix_world.to_euler().z) / 2
    turns = np.column_stack([np.cos(angles), 0 * angles, 0 * angles, np.sin(angles)])
    sizes = (
        attributes.read(mesh, "size")
        * compat.modifier_input(modifier, "Size")
        * np.linalg.norm(matrix[:3, 0])
    )
    places, models = (
        transform_points(matrix, attributes.read(mesh, "position")) - origin,
        plants.models_in(compat.modifier_input(modifier, "Models")),
    )
    for kind, model in enumerate(models):
        if (own := is_shown & (attributes.read(mesh, "kind") % len(models) == kind)).any():
            yield replace(_prop(model.name, model.data), instances=(places[own], turns[own], sizes[own]))
