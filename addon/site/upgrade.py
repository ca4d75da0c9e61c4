"""Making sites of the terrains, pistes, lifts and dressings that Ridgelift 0.7 saved.

Nothing that is seen changes until the site's next edit or update. A piste of 0.7 is a grid with rows of seven
vertices, and a lift's own mesh is the four corners of the strip under it. Their settings were not stored, so
those that cannot be measured are taken from the sidebar.
"""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ...core.site.lift.settings import LiftSettings
from ...core.site.resort.settings import PisteSettings
from ..scene import coordinates, curves, objects, records
from . import derived, members, reading, resort, site_records, tidying
from .dressing import inputs
from .hill import seating

_COLUMNS = 7
_LIFT_CLEARING = 4.0  # metres by which a lift's strip runs past its stations
_MAX_END_GAP = 1.0  # metres from an end of a curve to that of what was built along it
_MAX_BULGE = 0.01  # metres in plan by which a vertex of an unedited piste is out of its row


def upgrade(context: Any) -> None:
    """Upgrade whatever 0.7 made in the context's scene. Derived objects of 0.7 are those with no owner."""
    scene = context.scene
    old = [
        target
        for target in scene.objects
        if records.is_a(target, *derived.KINDS) and target.parent and not target.library
        if "owner" not in records.read(target)
    ]
    if not old:
        return
    context.view_layer.update()  # A file that has just opened has no world matrices yet.
    for target in old:
        records.read(target)["owner"] = target.parent
    for target in old:
        if records.is_a(target, "dressing") and target.parent.type == "MESH":
            inputs.store_from_holder(context, target.parent, target)
        elif records.is_a(target, "piste"):
            _upgrade_piste(context, target)
        elif records.is_a(target, "lift"):
            _upgrade_lift(context, target)
    context.view_layer.update()
    for terrain, site_members in members.sites_in(scene).items():
        if not site_records.read(terrain).get("stamp"):
            tidying.adopt(terrain, site_members)
            with suppress(RidgeliftError):  # The first update reports it.
                found = reading.read(context, terrain, site_members)
                by_name = {hill.name: hill for hill in site_members.hills}
                for source in found.sources.hills:
                    seating.store_seat(terrain, by_name[source.name], source.placement, rise=0.0)
                site_records.read(terrain)["stamp"] = found.stamp()


def _upgrade_piste(context: Any, piste: Any) -> None:
    """Move a piste's settings to its curve. One that the user has remodelled becomes their own mesh."""
    terrain = piste.ridgelift.set_into
    vertices = objects.positions_in_metres(piste, context.scene)
    rows, left_over = divmod(len(vertices), _COLUMNS)
    is_grid = rows > 1 and not left_over and len(piste.data.polygons) == (rows - 1) * (_COLUMNS - 1)
    grid = vertices[: rows * _COLUMNS].reshape(-1, _COLUMNS, 3)
    if not (terrain and is_grid) or np.abs(np.diff(grid[..., :2], 2, axis=1)).max() > _MAX_BULGE:
        resort.keep_as_inlay(piste, terrain)
        return
    piste.ridgelift.set_into = None
    settings = _take_curve(context, piste, grid[:, _COLUMNS // 2], terrain, PisteSettings)
    settings.width = round(float(np.linalg.norm(grid[0, -1, :2] - grid[0, 0, :2])), 2)
    settings.nets = bool(records.read(piste)["has_nets"])


def _upgrade_lift(context: Any, lift: Any) -> None:
    """Make a lift's curve its source."""
    if len(lift.data.vertices) == 4:
        corners = objects.positions_in_metres(lift, context.scene)
        ends = np.array([corners[[0, 3]].mean(axis=0), corners[[1, 2]].mean(axis=0)])
        ahead = (ends[1] - ends[0]) * (1, 1, 0)
        ends += np.outer((1, -1), _LIFT_CLEARING * ahead / np.linalg.norm(ahead))
        _take_curve(context, lift, ends, lift.parent, LiftSettings)
    else:
        records.erase(lift)


def _take_curve(context: Any, built: Any, line: Floats, terrain: Any, declared: Any) -> Any:
    """Make a curve the source of a piste or a lift along this line, and return its settings.

    That is the curve that it was built from if that still matches it alone, and otherwise a new one.
    """
    record = records.read(built)
    kind = record["kind"]
    curve = record.get("curve")
    if not _matches(context, curve, line) or members.settings_of(curve, kind).enabled:
        data: Any = bpy.data.curves.new(f"{built.name} Curve", "CURVE")
        data.dimensions = "3D"
        points = data.splines.new("POLY").points
        points.add(len(line) - 1)
        points.foreach_set("co", np.column_stack([line, np.ones(len(line))]).ravel())
        curve = bpy.data.objects.new(data.name, data)
        curve.matrix_world = coordinates.frame_at(context.scene, (0, 0, 0))
        objects.link_beside(curve, built)
    record.update({"curve": curve, "named_for": curve.name, "name": built.name})
    curve.ridgelift.set_into = terrain
    site_records.note_made(curve, [*site_records.made_for(curve), kind])
    settings = members.settings_of(curve, kind)
    for name in declared.declared():
        setattr(settings, name, getattr(context.scene.ridgelift, name))
    settings.enabled = True
    return settings


def _matches(context: Any, curve: Any, line: Floats) -> bool:
    """Return whether a curve is in the scene, and has one spline, with the same ends in plan as this line."""
    if not curve or curve.library or curve.name not in context.scene.objects or len(curve.data.splines) != 1:
        return False
    with suppress(RidgeliftError):
        ends = curves.lines_of(context, curve)[0][[0, -1], :2]
        return any(np.abs(ends - line[order, :2]).max() < _MAX_END_GAP for order in ([0, -1], [-1, 0]))
    return False
