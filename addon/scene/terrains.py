"""Terrains as objects, and what a rebuild may and may not replace."""

import zlib
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.arrays import Integers
from ...core.surface.result import Terrain, planar_uvs
from . import attributes, objects, plinth, records
from .scans import as_record, behind


def place_terrain(
    context: bpy.types.Context, terrain: Terrain, scans: Sequence[bpy.types.Object], matrix: Matrix
) -> tuple[bpy.types.Object, bpy.types.Object | None]:
    """Put the terrain in the scene. Also returns the edited terrain that it stands in for, if any."""
    name = f"{scans[0].name} Terrain" if scans else "Terrain"
    previous = _previous(context, scans)
    mesh = _new_mesh(name, terrain)
    for material in [slot.material for slot in previous.material_slots] if previous else []:
        mesh.materials.append(material)

    edited = previous if previous and _is_edited(previous) else None
    if previous and not edited:
        placed: Any = previous
        _swap_mesh(placed, mesh)
        if not placed.parent and np.allclose(
            placed.matrix_world, np.reshape(records.read(placed)["matrix"], (4, 4))
        ):
            placed.matrix_world = matrix
    else:
        placed = objects.add(context, name, mesh)
        placed.matrix_world = matrix
    if edited:
        records.read(edited)["superseded"] = True
        objects.set_hidden(context, edited, True)
        plinth.hand_over(edited, placed)
    records.write(
        placed,
        "terrain",
        scans=as_record(scans),
        matrix=np.array(matrix).ravel().tolist(),
        rms_error=terrain.rms_error,
        max_error=terrain.max_error,
    )
    objects.set_hidden(context, placed, False)
    return placed, edited


def picture_of(mesh: bpy.types.ID) -> bpy.types.Image | None:
    """The scan's colours, laid out by the mesh's UVs."""
    return records.read(mesh).get("picture") if records.is_a(mesh, "terrain mesh") else None


def add_uvs(mesh: bpy.types.Mesh) -> None:
    """Project from above."""
    uvs = planar_uvs(attributes.read(mesh, "position")).take(attributes.read(mesh, ".corner_vert"), axis=0)
    attributes.write(mesh, mesh.uv_layers.new(do_init=False).name, "FLOAT2", uvs, "CORNER")


def _previous(context: bpy.types.Context, scans: Sequence[bpy.types.Object]) -> bpy.types.Object | None:
    """The terrain that was last built from these scans: the active one, if the user has made copies."""
    for each in [context.view_layer.objects.active, *context.view_layer.objects]:
        is_current = (
            records.is_a(each, "terrain") and not each.library and "superseded" not in records.read(each)
        )
        if is_current and scans and set(behind(each)) == set(scans):
            return each
    return None


def _new_mesh(name: str, terrain: Terrain) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(terrain.vertices))
    mesh.loops.add(terrain.faces.size)
    mesh.polygons.add(len(terrain.faces))
    attributes.write(mesh, "position", "FLOAT_VECTOR", terrain.vertices)
    attributes.write(mesh, ".corner_vert", "INT", terrain.faces, "CORNER")
    mesh.polygons.foreach_set("loop_start", np.arange(0, terrain.faces.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    attributes.write(mesh, "error", "FLOAT", terrain.error)
    attributes.write(mesh, "confidence", "FLOAT", terrain.confidence)
    add_uvs(mesh)
    records.write(mesh, "terrain mesh")
    if terrain.picture is not None:
        records.read(mesh)["picture"] = _new_picture(f"{name} Colours", terrain.picture)
    records.read(mesh)["fingerprint"] = _fingerprint(mesh)
    return mesh


def _new_picture(name: str, colours: Integers) -> bpy.types.Image:
    rows, columns, _ = colours.shape
    pixels = np.ones((rows, columns, 4), np.float32)
    pixels[..., :3] = colours / np.float32(255)
    picture: Any = bpy.data.images.new(name, columns, rows)
    picture.pixels.foreach_set(pixels.ravel())
    picture.pack()
    return picture


def _fingerprint(mesh: bpy.types.Mesh) -> str:
    """Changes with the shape, any attribute, or the picture; not with what is selected or hidden."""
    names = sorted(
        each.name for each in mesh.attributes if attributes.is_numeric(each) and each.name[0] != "."
    )
    checksum = 0
    for name in [*names, ".corner_vert"]:
        values = attributes.read(mesh, name)
        if values.any():  # Edit Mode adds and drops attributes that hold only zeros.
            checksum = zlib.crc32(values.tobytes(), zlib.crc32(name.encode(), checksum))
    picture = picture_of(mesh)
    painted = picture and (picture.is_dirty, picture.packed_file and picture.packed_file.size)
    return f"{checksum:08x} {len(mesh.edges)} {painted}"


def _is_edited(terrain: Any) -> bool:
    mesh = terrain.data
    if mesh.library or mesh.shape_keys or terrain.vertex_groups or not records.is_a(mesh, "terrain mesh"):
        return True
    sculpted = any(modifier.type == "MULTIRES" for modifier in terrain.modifiers)
    return sculpted or bool(records.read(mesh)["fingerprint"] != _fingerprint(mesh))


def _swap_mesh(terrain: Any, mesh: bpy.types.Mesh) -> None:
    old, terrain.data = terrain.data, mesh
    if old.users:
        return
    name, old_picture, picture = old.name, picture_of(old), picture_of(mesh)
    bpy.data.meshes.remove(old)
    mesh.name = name
    if old_picture and picture:
        for slot in terrain.material_slots:
            for node in slot.material.node_tree.nodes if slot.material and slot.material.node_tree else []:
                if getattr(node, "image", None) == old_picture:
                    node.image = picture
        if not old_picture.users:
            name = old_picture.name
            bpy.data.images.remove(old_picture)
            picture.name = name
