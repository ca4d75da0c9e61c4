"""A terrain's buildings in Blender: reading what they are modelled from, and writing the models.

Each is a mesh object in the collection "Buildings", and a child of its terrain, with a record of the kind
"building". Those that the user has edited or deleted are left as they are.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core import tasks
from ...core.geometry.point_cloud import BUILDING
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.digests import digest
from ...core.site.building.results import Building, BuildingSources
from ...core.site.building.settings import BuildingSettings
from ..pointcloud import scans
from ..runtime.jobs import Job
from ..scene import attributes, records
from ..terrain import terrains
from . import buildings_materials, buildings_register, footprints, frames, natural
from .buildings_shading import FACADE, GROUND, SEED, STOREYS
from .dressing import inputs

COLLECTION = "Buildings"
_SEEDS = 9973


def add_now(context: Any, terrain: Any) -> list[str]:
    """Add or update the terrain's buildings with the sidebar's settings, waiting for the job.

    Return notes for the user. The caller must then update the site.
    """
    settings = BuildingSettings.taken_from(context.scene.ridgelift.buildings)
    sources = read(context, terrain, settings)
    if not sources.footprints and not len(sources.points):
        return []
    return write(context, terrain, Job(tasks.model_buildings, sources, settings).result(), settings)


def read(context: Any, terrain: Any, settings: BuildingSettings) -> BuildingSources:
    """Return what the terrain's buildings are modelled from, in the site's frame."""
    context.view_layer.update()
    frames.follow_applied_transform(terrain)
    to_site = frames.to_site(terrain)
    with natural.natural_mesh(context, terrain) as mesh:
        grounds = [natural.triangles_of(mesh, to_site)]
    if any(map(natural.is_earthworks, terrain.modifiers)):
        grounds.append(
            natural.triangles_of(terrain.evaluated_get(context.evaluated_depsgraph_get()).data, to_site)
        )
    reserved = buildings_register.take_census(terrain).reserved(settings.restore_deleted)
    return BuildingSources(grounds, _building_points(context, terrain), footprints.stored(terrain), reserved)


def _building_points(context: Any, terrain: Any) -> Floats:
    """Return the class 6 points of the terrain's scans, moved as the user has moved the terrain.

    A terrain that was not built from the scene's scans takes those that lie over it.
    """
    own = scans.sources_of(context, inputs.scanned_source_of(terrain))
    offset = terrains.user_offset(context, own) if own else Matrix()
    points = [np.empty((0, 3))]
    for scan in own or [each for each in context.scene.objects if records.is_a(each, "scan")]:
        cloud = scans.cloud_of(scan)
        to_site = np.linalg.solve(frames.site_to_world(terrain), np.array(offset @ scan.matrix_world))
        points.append(transform_points(to_site, cloud.positions[cloud.of_class(BUILDING)]))
    return np.vstack(points)


def write(context: Any, terrain: Any, buildings: list[Building], settings: BuildingSettings) -> list[str]:
    """Make the terrain's untouched buildings these ones, and return notes for the user."""
    census = buildings_register.take_census(terrain)
    reserved = census.reserved(settings.restore_deleted)
    buildings = [building for building in buildings if building.identifier not in reserved]
    dressing = inputs.settings_of(terrain)
    is_winter = bool(dressing and dressing.season == "WINTER")
    materials = {
        kind: buildings_materials.materials_for(kind, is_winter)
        for kind in {each.is_scanned for each in buildings}
    }
    parent_inverse = Matrix(np.linalg.pinv(frames.to_site(terrain)).tolist())
    collection = _collection(context.scene) if buildings else None
    frame = digest(np.array(parent_inverse).round(6) + 0)
    changes = []
    for number, building in enumerate(buildings, 1):  # This only adds data, which an error would take back.
        target = census.untouched.pop(building.identifier, None)
        wanted = digest(frame, building.digest, settings.details)
        if not target or records.read(target)["digest"] != wanted:
            mesh = _new_mesh(building.name or f"Building {number}", building, materials[building.is_scanned])
            if not target:
                target = bpy.data.objects.new(mesh.name, mesh)
                collection.objects.link(target)
            changes.append((target, mesh, building, wanted))

    old_meshes = {target.data for target in census.untouched.values()}
    for target, mesh, building, wanted in changes:
        old_meshes.add(target.data)
        target.data, target.parent = mesh, terrain
        target.matrix_parent_inverse = parent_inverse
        target.matrix_basis = Matrix.Translation(building.origin.tolist())
        _write_record(target, terrain, building, wanted)
        records.update(target, details=settings.details)
        target[SEED] = _seed(building.identifier), 0.0, 0.0
    _remove(context.scene, set(census.untouched.values()), old_meshes)
    buildings_materials.follow_season(terrain, is_winter)
    buildings_register.store(
        terrain, reserved | {each.identifier: each.outline + each.origin[:2] for each in buildings}
    )
    return _notes(census, settings)


def _seed(identifier: str) -> float:
    """Return the number above 0, and up to 1, that picks a building's colours and details."""
    return (int(digest(identifier), 16) % _SEEDS + 1) / _SEEDS


def _notes(census: buildings_register.Census, settings: BuildingSettings) -> list[str]:
    """Return what the user should know of the buildings that were not updated."""
    notes = []
    if census.edited:
        notes.append(f"Edited buildings were kept as they are: {len(census.edited):,}")
    if census.deleted and not settings.restore_deleted:
        notes.append(
            f"Deleted buildings were left out: {len(census.deleted):,}. Restore Deleted brings them back"
        )
    return notes


def _collection(scene: Any) -> Any:
    """Return the scene's collection of buildings, which is made if it has none."""
    local = [each for each in scene.collection.children_recursive if not each.library]
    found = records.find(local, "buildings") or next(
        (each for each in local if each.name == COLLECTION), None
    )
    if not found:
        found = bpy.data.collections.new(COLLECTION)
        records.write(found, "buildings")
        scene.collection.children.link(found)
    return found


def _new_mesh(name: str, building: Building, materials: list[Any]) -> Any:
    """Return a building's mesh, with flat faces and with the attributes that its materials read."""
    mesh = bpy.data.meshes.new(name)
    attributes.set_geometry(mesh, *building.mesh)
    mesh.shade_flat()
    for material in materials:
        mesh.materials.append(material)
    slots = np.where(building.is_roof, buildings_materials.ROOF_SLOT, buildings_materials.WALL_SLOT)
    attributes.write(mesh, "material_index", "INT", slots, "FACE")
    attributes.write(mesh, STOREYS, "FLOAT", building.storeys, "FACE")
    attributes.write(mesh, GROUND, "FLOAT", building.over_ground)
    uv_map = mesh.uv_layers.new(name=FACADE, do_init=False)
    attributes.write(mesh, uv_map.name, "FLOAT2", building.facade, "CORNER")
    return mesh


def _write_record(target: Any, terrain: Any, building: Building, wanted: str) -> None:
    """Store what an object was made from, by which later edits and updates are told."""
    records.write(
        target,
        "building",
        owner=terrain,
        identifier=building.identifier,
        footprint=building.outline.ravel().tolist(),
        origin=building.origin.tolist(),
        digest=wanted,
        checksum=buildings_register.checksum_of(target.data),
    )


def _remove(scene: Any, targets: set[Any], meshes: set[Any]) -> None:
    """Delete objects, and then those of the meshes that are unused. Their children stay where they are."""
    if targets:
        for child in [each for each in scene.objects if each.parent in targets]:
            frames.set_parent(child, None)
        bpy.data.batch_remove(targets)
    if unused := [mesh for mesh in meshes if not mesh.users]:
        bpy.data.batch_remove(unused)
