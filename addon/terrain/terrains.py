"""Terrains that are built from scans, as Blender objects, and what a rebuild may replace.

The object has a record of the kind "terrain", with its scans, its errors, and the world matrices that it and
its first scan had when it was built ("frame" and "scan_matrix"). The mesh has a record of the kind "terrain
mesh", with a *fingerprint* that shows whether the user has edited it. A rebuild replaces an unedited mesh in
place, and otherwise hides the old terrain beside a new one.

A *solid* terrain is a surface in full 3D, which may have overhangs, and not a height field. A *record* is
Ridgelift's custom property on a data-block. The *plinth* is the block of earth under a terrain, its
*dressing* is the empty that holds its water and plants, and its *masks* are paintable attributes for snow,
rock and other cover. A *georeference* has a matrix from a mesh's coordinates to the map.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.runtime.arrays import Floats, Integers
from ...core.site.dressing.results import MASKS
from ...core.terrain.terrain_mesh import Terrain, planar_uvs
from ..pointcloud.scans import references_to, sources_of
from ..scene import attributes, georeference, objects, records

CUT = "ridgelift_cut"  # an attribute that marks the faces which a ski hill's earthworks replace
TILE = "tile"  # an attribute with each face's tile number, in a mountain range
PAINT = "Cover Paint"  # the UV map of the images that cover is painted in
PHOTO = "Photo"  # the UV map of a draped orthophoto


def add_or_replace(
    context: bpy.types.Context,
    terrain: Terrain,
    scans: Sequence[Any],
    matrix: Matrix,
    surveyed: georeference.Georeference | None,
    name: str = "Terrain",
) -> tuple[bpy.types.Object, list[bpy.types.Object]]:
    """Return the object for a newly built terrain, and the earlier terrains that it supersedes, now hidden.

    `matrix` takes its vertices to the world, and `surveyed` to the map. `name` is used if it has no scans.
    An unedited terrain is rebuilt where the user has moved it. An edited one stays, and the new one lies on
    its scans.
    """
    context.view_layer.update()
    name = f"{scans[0].name} Terrain" if scans else name
    earlier = earlier_terrains(context, scans)
    mesh = _new_mesh(name, terrain)
    # If the user has moved the old terrain on the map, with Move in Survey, the new one stays there.
    # Its vertices then go to the world, and from there to the map as the old terrain's did.
    earlier_world = georeference.of_world_around(context.scene, earlier[0]) if earlier else None
    if earlier_world and earlier_world.is_moved:
        surveyed = earlier_world.after(_offset_of(context, earlier[0]) @ matrix)
    if surveyed:
        georeference.write(mesh, surveyed)
    is_same_kind = bool(earlier) and is_solid(earlier[0]) == terrain.is_solid
    if is_same_kind:
        for slot in earlier[0].material_slots:
            mesh.materials.append(slot.material)

    if is_same_kind and not _is_edited(earlier[0]):
        target = earlier.pop(0)
        offset = _offset_of(context, target)
        _replace_mesh(target, mesh)
    else:
        target = objects.add(context, name, mesh)
        offset = Matrix()
    target.matrix_world = offset @ matrix
    for old in earlier:
        _supersede(context, old, is_same_kind)
    records.write(
        target,
        "terrain",
        scans=references_to(scans),
        frame=np.array(matrix).ravel().tolist(),
        scan_matrix=np.array(scans[0].matrix_world if scans else matrix).ravel().tolist(),
        rms_error=terrain.rms_error,
        max_error=terrain.max_error,
    )
    objects.set_hidden(context, target, hidden=False)
    return target, earlier


def _supersede(context: bpy.types.Context, old: Any, is_same_kind: bool) -> None:
    """Hide an earlier terrain. If only one of the two is solid, all that stands on it is hidden too."""
    records.read(old)["superseded"] = True
    objects.set_hidden(context, old, hidden=True)
    if not is_same_kind:
        for child in old.children_recursive:
            objects.set_hidden(context, child, hidden=True)


def user_offset(context: bpy.types.Context, scans: Sequence[bpy.types.Object]) -> Any:
    """Return the world transform by which the user has moved these scans' terrain, if any, away from them."""
    earlier = earlier_terrains(context, scans)
    return _offset_of(context, earlier[0]) if earlier else Matrix()


def _offset_of(context: bpy.types.Context, terrain: bpy.types.Object) -> Any:
    """Return the world transform by which a terrain has been moved, other than together with its scans."""
    record = records.read(terrain)
    built_matrix = np.reshape(record["frame"], (4, 4))
    built_scan_matrix = np.reshape(record["scan_matrix"], (4, 4))
    scan_matrix = np.array(sources_of(context, terrain)[0].matrix_world)
    following_scan = scan_matrix @ np.linalg.pinv(built_scan_matrix) @ built_matrix
    current = np.array(terrain.matrix_world)
    # The user may have moved the scan alone, or both together. The nearer of the two tells which.
    unmoved = min(built_matrix, following_scan, key=lambda matrix: np.abs(matrix - current).sum())
    return Matrix((current @ np.linalg.pinv(unmoved)).tolist())


def summary_labels(terrain: Any) -> tuple[str, str]:
    """Return two labels: the terrain's number of faces, and its error when it was built."""
    record = records.read(terrain)
    error = f"Error {record['rms_error']:.3f} m, worst {record['max_error']:.2f} m"
    return f"{len(terrain.data.polygons):,} faces", error


def scan_texture_of(mesh: bpy.types.ID) -> bpy.types.Image | None:
    """Return the image of the scan's colours that the mesh's UVs map, or None if it has none."""
    return records.read(mesh).get("picture") if records.is_a(mesh, "terrain mesh") else None


def matrix_as_built(target: Any) -> Any:
    """Return the world matrix that an unedited terrain was built with, or any other object's current one.

    An edit, such as Apply Transform, may have changed the mesh's coordinates, for which the old matrix is
    wrong.
    """
    is_as_built = records.is_a(target, "terrain") and _matches_fingerprint(target.data)
    return np.reshape(records.read(target)["frame"], (4, 4)) if is_as_built else target.matrix_world


def is_solid(terrain: Any) -> bool:
    """Return whether the terrain was built as a surface in full 3D."""
    return records.is_a(terrain.data, "terrain mesh") and "is_solid" in records.read(terrain.data)


def add_photo(terrain: Any, name: str, colors: Integers, uvs: Floats) -> bpy.types.Image:
    """Return a new image of an orthophoto, and store the (vertices, 2) `uvs` in a separate UV map.

    `colors` are 8-bit (rows, columns, 3), from the bottom row.
    """
    mesh = terrain.data
    layer = mesh.uv_layers.get(PHOTO) or mesh.uv_layers.new(name=PHOTO, do_init=False)
    attributes.write(mesh, layer.name, "FLOAT2", uvs[attributes.read(mesh, ".corner_vert")], "CORNER")
    return _new_image(name, colors)


def add_uvs(mesh: bpy.types.Mesh) -> None:
    """Add a UV map that is projected from above, and spans the mesh's bounding box."""
    uvs = planar_uvs(attributes.read(mesh, "position")).take(attributes.read(mesh, ".corner_vert"), axis=0)
    attributes.write(mesh, mesh.uv_layers.new(do_init=False).name, "FLOAT2", uvs, "CORNER")


def earlier_terrains(context: bpy.types.Context, scans: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    """Return the terrains last built from some or all of these scans. Of duplicates, only one counts."""
    by_sources: dict[frozenset[bpy.types.Object], bpy.types.Object] = {}
    for target in [context.view_layer.objects.active, *context.view_layer.objects]:
        if (
            records.is_a(target, "terrain")
            and not target.library
            and "superseded" not in records.read(target)
        ):
            sources = frozenset(sources_of(context, target))
            if sources and sources <= set(scans):
                by_sources.setdefault(sources, target)
    return list(by_sources.values())


def _new_mesh(name: str, terrain: Terrain) -> bpy.types.Mesh:
    """Return a mesh with the terrain's geometry, error attributes and colours, and with its fingerprint."""
    mesh = bpy.data.meshes.new(name)
    attributes.set_geometry(mesh, terrain.vertices, terrain.faces)
    attributes.write(mesh, "error", "FLOAT", terrain.error)
    attributes.write(mesh, "confidence", "FLOAT", terrain.confidence)
    add_uvs(mesh)
    records.write(mesh, "terrain mesh")
    if terrain.is_solid:
        records.read(mesh)["is_solid"] = True
    if terrain.colors is not None:
        attributes.write_colors(mesh, attributes.to_rgba(terrain.colors))
    if terrain.picture is not None:
        records.read(mesh)["picture"] = _new_image(f"{name} Colours", terrain.picture)
    records.read(mesh)["fingerprint"] = _fingerprint(mesh)
    return mesh


def _new_image(name: str, colors: Integers) -> bpy.types.Image:
    """Return a packed image of 8-bit RGB colours, which are (rows, columns, 3) from the bottom row."""
    rows, columns, _ = colors.shape
    image: Any = bpy.data.images.new(name, columns, rows)
    image.pixels.foreach_set(attributes.to_rgba(colors).ravel())
    image.pack()
    return image


def _fingerprint(mesh: bpy.types.Mesh) -> str:
    """Return a string that changes with the mesh's shape, texture and attributes, except its cover."""
    texture = scan_texture_of(mesh)
    texture_state = texture and (texture.is_dirty, texture.packed_file and texture.packed_file.size)
    checksum = attributes.checksum(mesh, lambda name: name not in (CUT, PAINT, *MASKS))
    return f"{checksum:08x} {len(mesh.edges)} {texture_state}"


def _matches_fingerprint(mesh: bpy.types.Mesh) -> bool:
    return records.is_a(mesh, "terrain mesh") and records.read(mesh)["fingerprint"] == _fingerprint(mesh)


def _is_edited(terrain: Any) -> bool:
    """Return whether replacing the terrain's mesh would lose some of the user's work."""
    mesh = terrain.data
    if mesh.library or mesh.shape_keys or terrain.vertex_groups:
        return True
    is_sculpted = any(modifier.type == "MULTIRES" for modifier in terrain.modifiers)
    return is_sculpted or not _matches_fingerprint(mesh)


def _replace_mesh(terrain: Any, mesh: bpy.types.Mesh) -> None:
    """Give the terrain a new mesh. If nothing else uses the old one, it is removed and its name reused."""
    old_mesh = terrain.data
    terrain.data = mesh
    if old_mesh.users:
        return
    name = old_mesh.name
    old_texture, texture = scan_texture_of(old_mesh), scan_texture_of(mesh)
    bpy.data.meshes.remove(old_mesh)
    mesh.name = name
    if old_texture and texture:
        _replace_image(terrain, old_texture, texture)


def _replace_image(terrain: Any, old: Any, new: Any) -> None:
    """Swap an image in the terrain's materials. If nothing else uses the old one, the new takes its name."""
    for slot in terrain.material_slots:
        if slot.material and slot.material.node_tree:
            for node in slot.material.node_tree.nodes:
                if getattr(node, "image", None) == old:
                    node.image = new
    if not old.users:
        name = old.name
        bpy.data.images.remove(old)
        new.name = name
