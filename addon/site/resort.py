"""Pistes and lifts as Blender objects, which are built along the user's curves and named after them.

Each is a child of its terrain, with a record that names its curve. Its poles, nets and towers are its own
children, called *parts*. Moving, duplicating or deleting what is built does the same to the curve's piste or
lift, since only the curve is a source. `kind` is "piste", "lift" or "land", which is a road, a stream, a lake
or a forest, and is treated as a piste is.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.geometry.human.people import Role
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.digests import digest
from ...core.runtime.errors import RidgeliftError
from ...core.site.lift.results import Furniture
from ...core.site.results import PisteSurface, Site
from ..scene import attributes, coordinates, curves, objects, records
from . import carriers, derived, frames, lanes, members, site_records
from .members import ROUTE_KINDS, Members
from .parts import Parts, parts_of

_MIN_TERRAIN_WIDTH = 100.0  # metres
_MIN_TURN, _MIN_SHIFT = 1e-4, 0.01  # in a matrix's entries and in metres. Less is rounding, and not a move.
_NO_FURNITURE = Furniture({}, "")


def terrain_under(context: Any, curve: Any) -> Any:
    """Return the smallest visible mesh that is wide enough, and whose box covers the curve's middle in plan.

    A mesh that is selected together with the curve is preferred.
    """
    line, *_ = curves.lines_of(context, curve)
    position = line[len(line) // 2, :2]
    candidates = []
    for target in objects.visible_in(context):
        is_surface = target.type == "MESH" and target.data.polygons
        if not is_surface or target.library or records.is_a(target, "hill", *derived.KINDS):
            continue
        to_world = coordinates.in_metres(context.scene, target.matrix_world)
        corners = transform_points(to_world, np.array(target.bound_box))[:, :2]
        low, high = corners.min(axis=0), corners.max(axis=0)
        if (low < position).all() and (position < high).all() and (high - low).min() > _MIN_TERRAIN_WIDTH:
            candidates.append((not target.select_get(), (high - low).prod(), target.name, target))
    if not candidates:
        raise RidgeliftError(f"{curve.name}: it lies over no terrain")
    *_, terrain = min(candidates)
    return terrain


def built_in(scene: Any) -> dict[tuple[Any, str], list[Any]]:
    """Return the pistes and the lifts by their curve and their kind. Duplicates come after the original."""
    built: dict[tuple[Any, str], list[Any]] = {}
    for target in scene.objects:
        if records.is_a(target, *ROUTE_KINDS) and not target.library and "owner" in records.read(target):
            record = records.read(target)
            others = built.setdefault((record["curve"], record["kind"]), [])
            others.insert(0 if record.get("name") == target.name else len(others), target)
    return built


def write(context: Any, terrain: Any, site_members: Members, site: Site) -> None:
    """Bring the objects of the site's pistes and lifts up to date. One that has a problem is left empty."""
    built = built_in(context.scene)
    for curve in site_members.routes:
        kinds = [kind for kind in ROUTE_KINDS if members.settings_of(curve, kind).enabled]
        for kind in kinds:
            (target,) = built.get((curve, kind)) or [_add(terrain, curve, kind)]
            furniture = {"piste": site.pistes, "lift": site.lifts, "land": site.roads}[kind].get(
                curve.name, _NO_FURNITURE
            )
            surface = {"piste": site.surfaces, "land": site.land}.get(kind, {}).get(curve.name)
            _write_route(terrain, curve, target, furniture, surface)
        site_records.note_made(curve, kinds)


def _add(terrain: Any, curve: Any, kind: str) -> Any:
    """Return a new, empty piste or lift."""
    return derived.add(terrain, kind, bpy.data.meshes.new(kind.title()), kind, curve=curve)


def _write_route(
    terrain: Any, curve: Any, target: Any, furniture: Furniture, surface: PisteSurface | None
) -> None:
    """Give a piste or a lift its name, its place, its surface and its parts."""
    record = records.read(target)
    word = curve.ridgelift_land.kind if record["kind"] == "land" else record["kind"]
    named_for = f"{curve.name} {word.title()}"
    # It keeps any name that the user gives it, until its curve is renamed. One from 0.7 has only the latter.
    if record.get("named_for") not in (named_for, curve.name):
        target.name = named_for
    first_pieces = [part[0].pieces for part in furniture.parts.values()]
    anchors = [*first_pieces, *([surface.mesh.vertices] if surface else []), np.zeros((1, 3))]
    origin = next(points for points in anchors if len(points))[0, :3].round()
    if "matrix" in record:  # It keeps its origin, for the sake of any children that the user has given it.
        origin = (frames.anchor_to_site(terrain) @ np.reshape(record["matrix"], (4, 4)))[:3, 3].round(2)
    frames.attach(target, terrain, origin)
    wanted = digest(surface, furniture, origin, target.name, len(parts_of(target)))
    if not derived.is_current(target, wanted):
        mesh = derived.own_mesh(target)
        _write_surface(mesh, surface, origin)
        parts = Parts(target, is_night=False, is_winter=furniture.is_winter)
        for name, part in furniture.parts.items():
            parts.instances(name, part, origin)
        name, role = _crowd_of(furniture)
        parts.crowd(name, furniture.people - (*origin, 0), role)
        carriers.write(parts, furniture.carriers, origin)
        parts.finish()
        wanted = digest(surface, furniture, origin, target.name, len(parts_of(target)))
        derived.mark_current(mesh, wanted, checksum=_checksum(mesh))
    to_anchor = np.linalg.pinv(frames.anchor_to_site(terrain))
    record.update(
        {
            "owner": terrain,
            "name": target.name,
            "named_for": named_for,
            "summary": furniture.summary,
            "warning": furniture.warning,
            "matrix": (to_anchor @ np.array(Matrix.Translation(origin))).ravel().tolist(),
            "curve_matrix": (to_anchor @ frames.to_site(terrain, curve)).ravel().tolist(),
        }
    )


def _crowd_of(furniture: Furniture) -> tuple[str, Role]:
    """Return the name of the part that has the furniture's people, and their role."""
    if furniture.are_skiers:
        return "Crowd", Role.SKIER
    return ("Winter Crowd", Role.WINTER_WALKER) if furniture.is_winter else ("Crowd", Role.WALKER)


def _write_surface(mesh: Any, surface: PisteSurface | None, origin: Floats) -> None:
    """Fill a piste's mesh, in metres from this origin, or empty it."""
    if not surface:
        mesh.clear_geometry()
        return
    attributes.set_geometry(mesh, surface.mesh.vertices - origin, surface.mesh.faces)
    lanes.write(mesh, surface)
    mesh.shade_smooth()


def _checksum(mesh: Any) -> str:
    """Return a string that changes when the user remodels, unwraps or paints a piste."""
    return f"{attributes.checksum(mesh, lambda name: not name.startswith('sharp_')):08x}"


def accept_mesh(target: Any) -> None:
    """Take a piste's mesh, which code has just transformed, as not remodelled by the user."""
    if records.has(target.data) and "checksum" in records.read(target.data):
        records.read(target.data)["checksum"] = _checksum(target.data)


def follow_edits(context: Any) -> list[str]:
    """Pass what the user has done to pistes and lifts on to their curves, and return notes for the user."""
    in_scene = set(context.scene.objects)
    notes = []
    for (curve, kind), targets in built_in(context.scene).items():
        if derived.is_deleted(curve, in_scene):
            notes += [f"{target.name} is removed, since its curve was deleted" for target in targets]
            derived.remove(targets)
            continue
        for target in targets:
            own_curve = curve if target == targets[0] else _copy_curve(context, curve, kind, target)
            notes += _follow_edit(target, own_curve, kind)
    built = built_in(context.scene)
    for curve in context.scene.objects:
        if curve.type == "CURVE" and site_records.has(curve) and not curve.library:
            for kind in site_records.made_for(curve):
                if (curve, kind) not in built:  # The user has deleted it.
                    members.settings_of(curve, kind).enabled = False
            site_records.note_made(curve, [kind for kind in ROUTE_KINDS if (curve, kind) in built])
    return notes


def _follow_edit(target: Any, curve: Any, kind: str) -> list[str]:
    """Follow the removal, remodelling or moving of one piste or lift, and return notes for the user."""
    settings = members.settings_of(curve, kind)
    record = records.read(target)
    terrain = record["owner"]
    is_built = "matrix" in record  # One from 0.7 is left as it is, until its site is first updated.
    is_bare_lift = is_built and kind == "lift" and record["summary"] and not parts_of(target)
    if not settings.enabled or not curve.ridgelift.set_into or is_bare_lift:
        derived.remove([target])
    elif (
        is_built and target.data.polygons and records.read(target.data)["checksum"] != _checksum(target.data)
    ):
        keep_as_inlay(target, terrain)
        return [f"{target.name} was edited, so it is now your own mesh, and no longer follows {curve.name}"]
    elif is_built:
        _follow_move(target, curve, terrain)
    return []


def keep_as_inlay(piste: Any, terrain: Any) -> None:
    """Make a piste, with its parts, the user's own mesh, which is set into the terrain like any other."""
    for each in (piste, *parts_of(piste)):
        records.erase(each)
    piste.ridgelift.set_into = terrain


def _follow_move(target: Any, curve: Any, terrain: Any) -> None:
    """If the user has moved a piste, or any part of a lift, put it back and move its curve instead."""
    record = records.read(target)
    to_world = frames.anchor_to_world(terrain)
    expected, curve_expected = (
        to_world @ np.reshape(record[name], (4, 4)) for name in ("matrix", "curve_matrix")
    )
    handles = [target, *parts_of(target)] if records.is_a(target, "lift") else [target]
    moved = [handle for handle in handles if _differ(handle.matrix_world, expected)]
    if not moved:
        return
    if not _differ(curve.matrix_world, curve_expected):  # Otherwise both were moved together.
        move = np.array(moved[0].matrix_world) @ np.linalg.pinv(expected)
        curve.matrix_world = Matrix((move @ curve_expected).tolist())
    for part in handles[1:]:
        part.matrix_basis = Matrix()
    target.matrix_world = Matrix(expected.tolist())


def _differ(matrix: Any, expected: Floats) -> bool:
    """Return whether a world matrix differs from the expected one by more than rounding."""
    change = np.abs(np.array(matrix) - expected)
    min_shift = _MIN_SHIFT * coordinates.units_per_metre(bpy.context.scene)
    return bool(
        change[:3, :3].max() > _MIN_TURN * np.abs(expected[:3, :3]).max() or change[:, 3].max() > min_shift
    )


def _copy_curve(context: Any, curve: Any, kind: str, duplicate: Any) -> Any:
    """Return a copy of the curve, for a piste or a lift that the user has duplicated."""
    copy = curve.copy()
    copy.data = curve.data.copy()
    objects.link_beside(copy, curve)
    for other in ROUTE_KINDS:
        members.settings_of(copy, other).enabled = other == kind
    records.read(duplicate)["curve"] = copy
    context.view_layer.update()
    return copy
