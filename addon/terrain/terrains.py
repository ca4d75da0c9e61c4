"""Terrains as objects, and what a rebuild may and may not replace."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.runtime.arrays import Floats, Integers
from ...core.site.dressing.results import MASKS
from ...core.terrain.terrain_mesh import Terrain, planar_uvs
from ..pointcloud.scans import as_record, behind
from ..scene import attributes, georeference, objects, records
from . import masks, plinth

CUT = "ridgelift_cut"  # marks the faces that a ski hill's earthworks replace
PHOTO = "Photo"  # the UV map
TILE = "tile"  # a face's, in a range


def place_terrain(
    context: bpy.types.Context,
    terrain: Terrain,
    scans: Sequence[Any],
    frame: Matrix,
    surveyed: georeference.Georeference | None,
    name: str = "Terrain",
) -> tuple[bpy.types.Object, list[bpy.types.Object]]:
    """Put the terrain in the scene. Also returns the earlier terrains that it stands in for, now hidden."""
    context.view_layer.update()
    name = f"{scans[0].name} Terrain" if scans else name
    earlier, mesh = _earlier(context, scans), _new_mesh(name, terrain)
    moved_world = georeference.of_world_around(context.scene, earlier[0]) if earlier else None
    if moved_world and moved_world.is_moved:  # A rebuild keeps what Move in Survey did.
        surveyed = moved_world.after(_shift_of(context, earlier[0]) @ frame)
    if surveyed:
        georeference.write(mesh, surveyed)
    is_alike = earlier and is_solid(earlier[0]) == terrain.is_solid
    for slot in earlier[0].material_slots if is_alike else []:
        mesh.materials.append(slot.material)

    if is_alike and not _is_edited(earlier[0]):
        placed = earlier.pop(0)
        shift = _shift_of(context, placed)
        _swap_mesh(placed, mesh)
    else:
        shift, placed = Matrix(), objects.add(context, name, mesh)
    placed.matrix_world = shift @ frame
    for each in earlier:
        records.read(each)["superseded"] = True
        objects.set_hidden(context, each, True)
        if not is_alike:
            for child in each.children_recursive:
                objects.set_hidden(context, child, True)
            continue
        plinth.hand_over(context, each, placed)
        if dressing := records.find(each.children, "dressing"):
            dressing.parent = placed
    records.write(
        placed,
        "terrain",
        scans=as_record(scans),
        frame=np.array(frame).ravel().tolist(),
        scan_matrix=np.array(scans[0].matrix_world if scans else frame).ravel().tolist(),
        rms_error=terrain.rms_error,
        max_error=terrain.max_error,
    )
    objects.set_hidden(context, placed, False)
    return placed, earlier


def users_shift(context: bpy.types.Context, scans: Sequence[bpy.types.Object]) -> Any:
    """How the user has moved these scans' terrain away from them, if they have one."""
    earlier = _earlier(context, scans)
    return _shift_of(context, earlier[0]) if earlier else Matrix()


def _shift_of(context: bpy.types.Context, terrain: bpy.types.Object) -> Any:
    """Moving a terrain together with its scans does not count."""
    record, now = records.read(terrain), np.array(terrain.matrix_world)
    frame, scan_then = (np.reshape(record[name], (4, 4)) for name in ("frame", "scan_matrix"))
    carried = np.array(behind(context, terrain)[0].matrix_world) @ np.linalg.pinv(scan_then) @ frame
    unmoved = min(frame, carried, key=lambda each: np.abs(each - now).sum())
    return Matrix((now @ np.linalg.pinv(unmoved)).tolist())


def figures_of(terrain: Any) -> tuple[str, str]:
    """Its size, and its error when it was built."""
    record = records.read(terrain)
    error = f"Error {record['rms_error']:.3f} m, worst {record['max_error']:.2f} m"
    return f"{len(terrain.data.polygons):,} faces", error


def picture_of(mesh: bpy.types.ID) -> bpy.types.Image | None:
    """The scan's colours, laid out by the mesh's UVs."""
    return records.read(mesh).get("picture") if records.is_a(mesh, "terrain mesh") else None


def as_built(target: Any) -> Any:
    """Return a terrain's world matrix before the user moved it, if its mesh is as built, or else as it is."""
    is_as_built = records.is_a(target, "terrain") and _has_its_fingerprint(target.data)
    return np.reshape(records.read(target)["frame"], (4, 4)) if is_as_built else target.matrix_world


def is_solid(terrain: Any) -> bool:
    """Built in full 3D."""
    return records.is_a(terrain.data, "terrain mesh") and "is_solid" in records.read(terrain.data)


def set_photo(terrain: Any, name: str, colours: Integers, uvs: Floats) -> bpy.types.Image:
    """It has UVs of its own, so that the mesh's others keep their use."""
    mesh = terrain.data
    layer = (mesh.uv_layers.get(PHOTO) or mesh.uv_layers.new(name=PHOTO, do_init=False)).name
    attributes.write(mesh, layer, "FLOAT2", uvs[attributes.read(mesh, ".corner_vert")], "CORNER")
    return _new_picture(name, colours)


def add_uvs(mesh: bpy.types.Mesh) -> None:
    """Project from above."""
    uvs = planar_uvs(attributes.read(mesh, "position")).take(attributes.read(mesh, ".corner_vert"), axis=0)
    attributes.write(mesh, mesh.uv_layers.new(do_init=False).name, "FLOAT2", uvs, "CORNER")


def _earlier(context: bpy.types.Context, scans: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    """The terrains last built from some or all of these scans. Of copies, only the active or first one."""
    found: dict[frozenset[bpy.types.Object], bpy.types.Object] = {}
    for each in [context.view_layer.objects.active, *context.view_layer.objects]:
        if records.is_a(each, "terrain") and not each.library and "superseded" not in records.read(each):
            sources = frozenset(behind(context, each))
            if sources and sources <= set(scans):
                found.setdefault(sources, each)
    return list(found.values())


def _new_mesh(name: str, terrain: Terrain) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    attributes.set_geometry(mesh, terrain.vertices, terrain.faces)
    attributes.write(mesh, "error", "FLOAT", terrain.error)
    attributes.write(mesh, "confidence", "FLOAT", terrain.confidence)
    add_uvs(mesh)
    records.write(mesh, "terrain mesh", **({"is_solid": True} if terrain.is_solid else {}))
    if terrain.colours is not None:
        attributes.write_colours(mesh, attributes.opaque(terrain.colours))
    if terrain.picture is not None:
        records.read(mesh)["picture"] = _new_picture(f"{name} Colours", terrain.picture)
    records.read(mesh)["fingerprint"] = _fingerprint(mesh)
    return mesh


def _new_picture(name: str, colours: Integers) -> bpy.types.Image:
    rows, columns, _ = colours.shape
    picture: Any = bpy.data.images.new(name, columns, rows)
    picture.pixels.foreach_set(attributes.opaque(colours).ravel())
    picture.pack()
    return picture


def _fingerprint(mesh: bpy.types.Mesh) -> str:
    """Changes with the shape, any attribute, or the picture; not with what is selected or hidden."""
    picture = picture_of(mesh)
    painted = picture and (picture.is_dirty, picture.packed_file and picture.packed_file.size)
    return (
        f"{attributes.checksum(mesh, lambda name: name not in (CUT, *MASKS)):08x} {len(mesh.edges)} {painted}"
    )


def _has_its_fingerprint(mesh: bpy.types.Mesh) -> bool:
    return records.is_a(mesh, "terrain mesh") and records.read(mesh)["fingerprint"] == _fingerprint(mesh)


def _is_edited(terrain: Any) -> bool:
    mesh = terrain.data
    if mesh.library or mesh.shape_keys or terrain.vertex_groups:
        return True
    sculpted = any(modifier.type == "MULTIRES" for modifier in terrain.modifiers)
    return sculpted or not _has_its_fingerprint(mesh) or masks.painted(mesh) is not None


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
