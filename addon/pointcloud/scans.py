"""Scans as objects: a mesh of bare vertices that holds every point."""

import uuid
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.geometry.point_cloud import AnchoredCloud, PointCloud
from ...core.runtime.arrays import Floats, Mask
from ..scene import attributes, coordinates, georeference, objects, records
from . import point_display

_ASIDE = "set_aside"
NONE_CHOSEN = "Select a scan, or a terrain that was built from one"


def is_scan(candidate: Any) -> bool:
    """An imported scan, or any other mesh that has vertices and nothing else."""
    is_bare = candidate and candidate.type == "MESH" and candidate.data.vertices and not candidate.data.edges
    return bool(is_bare) and not any(
        records.is_a(candidate, kind) for kind in ("hill part", "plants", "lift")
    )


def chosen(context: Any) -> list[bpy.types.Object]:
    """The active scan, or those behind the active terrain or region, with any selected beside it."""
    layer = context.view_layer.objects
    picked = [layer.active, *(layer.selected if layer.active and layer.active.select_get() else ())]
    found = [scan for each in picked for scan in ([each] if is_scan(each) else behind(context, each))]
    return list(dict.fromkeys(found))


def behind(context: Any, made: Any) -> list[bpy.types.Object]:
    """The scans in this scene that a terrain or a region was made for."""
    if not (records.is_a(made, "terrain") or records.is_a(made, "region")):
        return []
    present, found = [each for each in context.scene.objects if is_scan(each)], []
    for wanted in records.read(made)["scans"]:
        kin = [each for each in present if _token(each) == wanted["token"]]
        named = [each for each in kin if each.name == wanted["name"]]
        found += (named or (kin if wanted["token"] else []))[:1]
    return found


def as_record(scans: Sequence[bpy.types.Object]) -> list[dict[str, str]]:
    """Not pointers, which would keep a deleted scan in the file. The token survives renaming, and the name
    tells a scan from its copies."""
    return [{"token": _token(scan), "name": scan.name} for scan in scans]


def _token(scan: bpy.types.Object) -> str:
    return records.read(scan)["token"] if records.is_a(scan, "scan") else ""


def add_scan(context: bpy.types.Context, name: str, anchored: AnchoredCloud) -> bpy.types.Object:
    """Add a scan at its place about the scene's survey origin, and return it."""
    cloud, mesh = anchored.cloud, bpy.data.meshes.new(name)
    mesh.vertices.add(len(cloud.positions))
    attributes.write(mesh, "position", "FLOAT_VECTOR", cloud.positions)
    attributes.write(mesh, "classification", "INT", cloud.classes)
    attributes.write(mesh, "withheld", "BOOLEAN", cloud.withheld)
    if cloud.intensity is not None:
        attributes.write(mesh, "intensity", "INT", cloud.intensity)
    if cloud.colours is not None:
        attributes.write(mesh, "rgb", "BYTE_COLOR", attributes.opaque(cloud.colours))
    georeference.write(mesh, georeference.at(anchored.anchor, cloud.crs))

    scan = objects.add(context, name, mesh)
    records.write(scan, "scan", token=uuid.uuid4().hex)
    point_display.add_to(scan)
    scale = coordinates.units_per_metre(context.scene)
    scan.scale = (scale, scale, scale)
    scan.location = (scale * coordinates.offset_of(context.scene, anchored.anchor)).tolist()
    return scan


def cloud_of(scan: Any) -> PointCloud:
    """The points as they are now, with the user's edits, in the object's own coordinates."""
    if scan.mode == "EDIT":
        bpy.ops.object.mode_set(mode="OBJECT")
    mesh = scan.data
    stored = {each.name: each.data_type for each in mesh.attributes if each.domain == "POINT"}

    def column(name: str, dtype: type) -> Any:
        present = stored.get(name) in ("INT", "INT8", "FLOAT", "BOOLEAN")
        return attributes.read(mesh, name).astype(dtype) if present else np.zeros(len(mesh.vertices), dtype)

    positions, colours = attributes.read(mesh, "position"), attributes.read_colours(mesh, "rgb")
    return PointCloud(
        positions, column("classification", np.uint8), column("withheld", bool), colours=colours
    )


def placed(context: Any, chosen: Sequence[Any], in_survey: bool = False) -> list[tuple[PointCloud, Floats]]:
    """Return each scan's points, with the matrix to the world in metres, or else to the scan's own survey."""
    context.view_layer.update()
    scene, found = context.scene, []
    for scan in chosen:
        cloud, matrix = cloud_of(scan), coordinates.in_metres(scene, scan.matrix_world)
        found.append((cloud, georeference.required(scene, scan).matrix if in_survey else matrix))
    return found


def georeference_of_frame(scene: Any, scan: Any, frame: Any) -> georeference.Georeference | None:
    """Return the georeference for a terrain that is built from this scan, with `frame` as its matrix."""
    own = georeference.of(scene, scan)
    if not own:
        return None
    if not own.crs:  # With no system to say otherwise, a scan is turned or scaled in order to correct it.
        return georeference.at(own.matrix[:3, 3], None)
    return own.after(np.linalg.pinv(np.array(scan.matrix_world)) @ np.array(frame))


def set_aside(scan: Any, is_unwanted: Mask) -> None:
    """They count as withheld. Those that the file withholds stay so."""
    attributes.write(scan.data, "withheld", "BOOLEAN", withheld_by_file(scan) | is_unwanted)
    attributes.write(scan.data, _ASIDE, "BOOLEAN", is_unwanted)
    scan.data.update()


def withheld_by_file(scan: Any) -> Mask:
    withheld, aside = (
        attributes.read(scan.data, name)
        if name in scan.data.attributes
        else np.zeros(len(scan.data.vertices), bool)
        for name in ("withheld", _ASIDE)
    )
    return withheld & ~aside
