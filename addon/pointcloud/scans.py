"""Scans as Blender objects: a mesh of loose vertices, with each point's LAS fields as attributes.

An imported scan has a record of the kind "scan", with a random *token* that identifies it. Terrains and
regions refer to their scans by token and name. A *withheld* point is kept, but is not drawn or used. A
*georeference* is a mesh's matrix to survey coordinates, with their coordinate system. A *record* is a custom
property with Ridgelift's own facts about a data-block.
"""

import uuid
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.geometry.point_cloud import AnchoredCloud, PointCloud
from ...core.runtime.arrays import Floats, Mask
from ..scene import attributes, coordinates, georeference, objects, records
from . import point_display

_WITHHELD_BY_CLEANING = "set_aside"  # an attribute
NONE_CHOSEN = "Select a scan, or a terrain that was built from one"


def is_scan(candidate: Any) -> bool:
    """Return whether an object is an imported scan, or another mesh of the user's that has only vertices."""
    is_bare = candidate and candidate.type == "MESH" and candidate.data.vertices and not candidate.data.edges
    return bool(is_bare) and not records.is_a(candidate, "hill part", "plants", "lift")


def selected_scans(context: Any) -> list[bpy.types.Object]:
    """Return the scans that an operator acts on: the active object's first, and then the selected objects'.

    A terrain or a region stands for the scans that it was made for. The selection counts only if the active
    object is part of it.
    """
    layer_objects = context.view_layer.objects
    active = layer_objects.active
    selected = layer_objects.selected if active and active.select_get() else ()
    scans: list[bpy.types.Object] = []
    for target in (active, *selected):
        scans += [target] if is_scan(target) else sources_of(context, target)
    return list(dict.fromkeys(scans))


def sources_of(context: Any, target: Any) -> list[bpy.types.Object]:
    """Return the scans in this scene that a terrain or a region was made for. Any other object has none."""
    if not records.is_a(target, "terrain", "region"):
        return []
    in_scene = list(filter(is_scan, context.scene.objects))
    sources = []
    for reference in records.read(target)["scans"]:
        same_token = [scan for scan in in_scene if _token(scan) == reference["token"]]
        same_name = [scan for scan in same_token if scan.name == reference["name"]]
        if same_name:
            sources.append(same_name[0])
        elif same_token and reference["token"]:  # It has been renamed.
            sources.append(same_token[0])
    return sources


def references_to(scans: Sequence[bpy.types.Object]) -> list[dict[str, str]]:
    """Return the token and the name of each scan, to store in a record.

    The token survives renaming, and the name tells a scan from its copies. A pointer would keep a deleted
    scan in the file.
    """
    return [{"token": _token(scan), "name": scan.name} for scan in scans]


def _token(scan: bpy.types.Object) -> str:
    """Return an imported scan's token, or an empty string for any other mesh."""
    return records.read(scan)["token"] if records.is_a(scan, "scan") else ""


def add_scan(context: bpy.types.Context, name: str, anchored: AnchoredCloud) -> bpy.types.Object:
    """Return a new scan object. Its points are in metres from its origin, which is at the cloud's anchor.

    The anchor is a survey position near the points. The scene must already have a survey origin.
    """
    cloud = anchored.cloud
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(cloud.positions))
    attributes.write(mesh, "position", "FLOAT_VECTOR", cloud.positions)
    attributes.write(mesh, "classification", "INT", cloud.classes)
    attributes.write(mesh, "withheld", "BOOLEAN", cloud.withheld)
    if cloud.intensity is not None:
        attributes.write(mesh, "intensity", "INT", cloud.intensity)
    if cloud.colors is not None:
        attributes.write(mesh, "rgb", "BYTE_COLOR", attributes.to_rgba(cloud.colors))
    georeference.write(mesh, georeference.at(anchored.anchor, cloud.crs))

    scan = objects.add(context, name, mesh)
    records.write(scan, "scan", token=uuid.uuid4().hex)
    point_display.add_to(scan)
    scale = coordinates.units_per_metre(context.scene)
    scan.scale = (scale, scale, scale)
    scan.location = (scale * coordinates.offset_of(context.scene, anchored.anchor)).tolist()
    return scan


def cloud_of(scan: Any) -> PointCloud:
    """Return a scan's points as they are now, in its local coordinates. This leaves Edit Mode."""
    if scan.mode == "EDIT":
        bpy.ops.object.mode_set(mode="OBJECT")
    mesh = scan.data
    data_types = {
        attribute.name: attribute.data_type for attribute in mesh.attributes if attribute.domain == "POINT"
    }

    def scalars_or_zeros(name: str, dtype: type) -> Any:
        if data_types.get(name) in ("INT", "INT8", "FLOAT", "BOOLEAN"):
            return attributes.read(mesh, name).astype(dtype)
        return np.zeros(len(mesh.vertices), dtype)

    return PointCloud(
        attributes.read(mesh, "position"),
        scalars_or_zeros("classification", np.uint8),
        scalars_or_zeros("withheld", bool),
        colors=attributes.read_colors(mesh, "rgb"),
    )


def clouds_with_matrices(
    context: Any, scans: Sequence[Any], in_survey: bool = False
) -> list[tuple[PointCloud, Floats]]:
    """Return each scan's points, with its matrix to world metres, or else to its own survey coordinates."""
    context.view_layer.update()
    clouds = []
    for scan in scans:
        cloud = cloud_of(scan)
        if in_survey:
            matrix = georeference.required(context.scene, scan).matrix
        else:
            matrix = coordinates.in_metres(context.scene, scan.matrix_world)
        clouds.append((cloud, matrix))
    return clouds


def georeference_for_terrain(scene: Any, scan: Any, terrain_matrix: Any) -> georeference.Georeference | None:
    """Return the georeference for a terrain that is built from this scan, and has this world matrix."""
    of_scan = georeference.of(scene, scan)
    if not of_scan:
        return None
    if not of_scan.crs:  # If the user has rotated or scaled such a scan, it was to correct it.
        return georeference.at(of_scan.matrix[:3, 3], None)
    # `after` takes the matrix from the terrain's coordinates to the scan's.
    return of_scan.after(np.linalg.pinv(np.array(scan.matrix_world)) @ np.array(terrain_matrix))


def withhold(scan: Any, is_unwanted: Mask) -> None:
    """Withhold these points, in place of those from an earlier call. What the file withheld stays so."""
    attributes.write(scan.data, "withheld", "BOOLEAN", withheld_by_file(scan) | is_unwanted)
    attributes.write(scan.data, _WITHHELD_BY_CLEANING, "BOOLEAN", is_unwanted)
    scan.data.update()


def withheld_by_file(scan: Any) -> Mask:
    """Return the points that were withheld when the scan was imported."""
    return _flags(scan.data, "withheld") & ~_flags(scan.data, _WITHHELD_BY_CLEANING)


def _flags(mesh: Any, name: str) -> Mask:
    """Return a Boolean attribute of the vertices, which is all False if the mesh lacks it."""
    return attributes.read(mesh, name) if name in mesh.attributes else np.zeros(len(mesh.vertices), bool)
