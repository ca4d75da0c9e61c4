"""Reading what a trail map shows from the scene: a terrain's ground, runs, lifts, land and buildings."""

import re
import statistics
from typing import Any

import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.runtime.errors import RidgeliftError
from ...core.site.dressing.results import MASKS
from ...core.site.resort.settings import LandSettings, PisteSettings
from ...core.site.trail_map.settings import TrailMapSettings
from ...core.site.trail_map.sources import Camera, LandFeature, LiftLine, Resort, RunSource
from ..scene import coordinates, curves, georeference, objects
from ..terrain import masks, survey_origin
from . import frames, members, natural, reading, site_records

_NUMBER_SUFFIX = re.compile(r"\.\d{3,}$")  # which Blender adds to a name that is taken
_ORTHOGRAPHIC_DISTANCE = 200.0  # widths of its frame, by which an orthographic camera is moved back


def read_resort(context: Any, terrain: Any, settings: TrailMapSettings) -> Resort:
    """Return all that the terrain's trail map is drawn from, but for its glyphs."""
    runs, lifts, land = [], [], []
    site_members = members.sites_in(context.scene).get(terrain, members.Members())
    routes = site_members.routes
    for curve in routes:
        try:
            lines = curves.splines_of(curve, frames.to_site(terrain, curve))
        except RidgeliftError:  # It is empty, and updating the site has warned of that.
            continue
        lines = [line for line in lines if len(line) > 1]
        name = _name_of(curve)
        if curve.ridgelift_piste.enabled:
            runs.append(RunSource(name, lines, PisteSettings.taken_from(curve.ridgelift_piste)))
        if curve.ridgelift_lift.enabled:
            lifts += [LiftLine(name, line, curve.ridgelift_lift.lift_type) for line in lines]
        if curve.ridgelift_land.enabled:
            land.append(LandFeature(lines, LandSettings.taken_from(curve.ridgelift_land)))
    if not runs and not lifts:
        raise RidgeliftError(f"{terrain.name} has no runs or lifts: import a map, or add a piste to it first")
    with natural.natural_mesh(context, terrain) as mesh:
        ground = natural.triangles_of(mesh, frames.to_site(terrain))
        cover = masks.read(mesh)
    if not len(ground.faces) or not np.isfinite(ground.vertices).all():
        raise RidgeliftError(f"{terrain.name} has no surface to draw")
    survey_origin.upgrade(context.scene)  # Terrains from an old version get their georeferences.
    site_to_world = frames.site_to_world(terrain)
    world = georeference.of_world_around(context.scene, terrain)
    camera = objects.named(context, settings.camera, "CAMERA")
    return Resort(
        settings.title.strip() or _title_of(terrain, routes),
        ground,
        runs,
        lifts,
        land,
        buildings=reading.footprints_of(terrain),
        hills=[
            transform_points(frames.to_site(terrain, hill), np.array(hill.bound_box))[:, :2]
            for hill in site_members.hills
        ],
        forest=None if cover is None else cover[:, MASKS.index("forest")],
        to_survey=world.after(site_to_world).matrix
        if world
        else coordinates.in_metres(context.scene, site_to_world),
        crs=world.crs if world else None,
        credit=site_records.read(terrain).get("map_credit", ""),
        camera=camera and _camera_of(context, terrain, camera),
    )


def _title_of(terrain: Any, routes: list[Any]) -> str:
    """Return the terrain's name, or its map's if the terrain is still named after an elevation file."""
    mapped = [site_records.read(curve).get("map") for curve in routes]
    files = [each["file"] for each in mapped if each]
    if not files or not _NUMBER_SUFFIX.sub("", terrain.name).endswith(" Terrain"):
        return str(terrain.name)
    words = statistics.mode(files).split(".")[0].replace("_", " ")
    return str(words.title() if words.islower() else words)


def _name_of(curve: Any) -> str:
    """Return a curve's name as a skier reads it. One from a map has its mapped name, until it is renamed."""
    mapped = site_records.read(curve).get("map")
    if mapped and mapped["object_name"] == curve.name:
        return str(mapped["name"])
    return _NUMBER_SUFFIX.sub("", curve.name)


def _camera_of(context: Any, terrain: Any, camera: Any) -> Camera:
    """Return a camera object in the site's frame, with the frame that a render would have."""
    if camera.data.type not in ("PERSP", "ORTHO"):
        raise RidgeliftError(f"{camera.name} must be a perspective or an orthographic camera")
    to_site = np.linalg.solve(frames.site_to_world(terrain), np.array(camera.matrix_world.normalized()))
    corners = np.array(camera.data.view_frame(scene=context.scene))
    back = 0.0
    if camera.data.type == "ORTHO":  # It is drawn as a long lens from far away.
        back = _ORTHOGRAPHIC_DISTANCE * np.ptp(corners[:, 0])
        corners[:, 2] = -back
    frame = corners[:, :2] * (1, -1) / -corners[:, 2:]
    axes = (to_site[:3, :3] * (1, -1, -1)).T
    (eye,) = transform_points(to_site, np.array([(0, 0, back)]))
    return Camera(eye, axes / np.linalg.norm(axes[0]), np.array([frame.min(axis=0), frame.max(axis=0)]))
