"""Standing the scene's sun where it is at a date and time, over a terrain.

That sun has a record, which is a custom property, with its terrain and its direction in the terrain's site:
a frame in metres that turns with the terrain. So the sun can turn with it too.
"""

from typing import Any

import numpy as np

from ...core import tasks
from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.digests import digest
from ...core.runtime.errors import RidgeliftError
from ...core.runtime.settings import Settings
from ...core.site.sun.results import SunPosition, SurveyPosition
from ...core.site.sun.settings import TimeSettings
from ..runtime.jobs import Job
from ..scene import clips, georeference, lighting, objects, records, viewport
from . import derived, frames, members, site_records
from .hill import hills
from .suspension import updates_suspended

_SAME_DIRECTION = 1e-4  # between unit vectors
_ICON_HEIGHT = 0.3  # above the terrain, in its widths
_SURVEY_DECIMALS = 4  # Rounding keeps a terrain that has only been moved from seeming to lie elsewhere.


def chosen_terrain(context: Any) -> Any:
    """Return the terrain of the active object, or that mesh itself, or the only visible terrain, or None."""
    active = context.view_layer.objects.active
    if terrain := members.terrain_of(active):
        return terrain
    if active and active.type == "MESH" and active.data.polygons:
        return active
    terrains = [
        target
        for target in context.view_layer.objects
        if target
        and (records.is_a(target, "terrain") or "stamp" in site_records.read(target))
        and target.visible_get()
    ]
    return terrains[0] if len(terrains) == 1 else None


def survey_position_of(scene: Any, terrain: Any) -> SurveyPosition:
    """Return where a terrain's site lies on the map."""
    to_site = frames.to_site(terrain)
    centre = transform_points(to_site, np.array(terrain.bound_box)).mean(axis=0).round()
    surveyed = georeference.of(scene, terrain)
    if not surveyed:
        return SurveyPosition(to_site, centre, None)
    to_survey = surveyed.matrix @ np.linalg.pinv(to_site)
    return SurveyPosition(to_survey.round(_SURVEY_DECIMALS) + 0.0, centre, surveyed.crs)


def set_now(context: Any, terrain: Any, settings: TimeSettings | None = None) -> SunPosition:
    """Set the sun over a terrain, waiting for the job, and return its position.

    The settings are the sidebar's unless others are given.
    """
    settings = settings or TimeSettings.taken_from(context.scene.ridgelift.sun)
    position = start(context, terrain, settings).result()
    write(context, terrain, position, settings)
    return position


def check_can_turn(scene: Any) -> None:
    """Raise an error if the scene's sun cannot be turned."""
    for sun in lighting.day_suns(scene)[:1]:
        if message := objects.linked_data_message([sun]):
            raise RidgeliftError(message)
        is_keyed = any(path.startswith("rotation") for path in clips.animated_paths(sun))
        if is_keyed or any(constraint.enabled for constraint in sun.constraints):
            raise RidgeliftError(f"{sun.name} is turned by keys or constraints: remove those first")


def start(context: Any, terrain: Any, settings: TimeSettings) -> Job[SunPosition]:
    """Return the started job that finds the sun. An error is raised if the scene's sun cannot be turned."""
    check_can_turn(context.scene)
    context.view_layer.update()
    return Job(tasks.sun_position, survey_position_of(context.scene, terrain), settings)


def write(context: Any, terrain: Any, position: SunPosition, settings: TimeSettings) -> None:
    """Turn the scene's sun to this position, and show the settings that gave it in the sidebar.

    A sun is added if there is none. After sunset, the scene is lit for night.
    """
    scene = context.scene
    with updates_suspended():
        if not lighting.day_suns(scene):
            _add_sun(context, terrain)
        elif records.is_a(scene.world, "sky"):  # A studio's plain sky gives way to one that follows the sun.
            lighting.add_light(context, 0, (0, 0, 0))
        sun, *_ = lighting.day_suns(scene)
        for earlier in scene.objects:
            if records.is_a(earlier, lighting.DATED_SUN) and not earlier.library:
                records.erase(earlier)
        records.write(
            sun,
            lighting.DATED_SUN,
            terrain=terrain,
            direction=position.direction.tolist(),
            summary=position.summary,
            stamp=digest(settings),
        )
        show_in_sidebar(scene, settings)
        site_records.ensure(terrain)  # Its edits are then followed.
        _aim(sun, terrain)
        hills.update_day_or_night(context)
        lighting.refresh(context, tints_sun=True)
        context.view_layer.update()


def show_in_sidebar(scene: Any, settings: Settings) -> None:
    """Put these settings in the sidebar's fields, which otherwise would move the sun as they change."""
    with updates_suspended():
        for name, value in vars(settings).items():
            if getattr(scene.ridgelift.sun, name) != value:
                setattr(scene.ridgelift.sun, name, value)


def follow_sidebar(context: Any) -> None:
    """Move a sun that has been set to the sidebar's date and time, if those have changed since."""
    sun = records.find(context.scene.objects, lighting.DATED_SUN)
    terrain = records.read(sun).get("terrain") if sun else None
    if terrain and digest(TimeSettings.taken_from(context.scene.ridgelift.sun)) != records.read(sun)["stamp"]:
        set_now(context, terrain)
        viewport.redraw(context)


def follow_terrain(context: Any) -> None:
    """Turn the sun with its terrain, unless the user has turned it since. A deleted terrain is let go."""
    sun = records.find(context.scene.objects, lighting.DATED_SUN)
    record = records.read(sun) if sun else {}
    if not (terrain := record.get("terrain")):
        return
    if derived.is_deleted(terrain, set(context.scene.objects)):
        del record["terrain"]
        derived.purge([terrain])
        return
    shown = sun.matrix_world.col[2].xyz.normalized()
    is_as_left = np.allclose(shown, record["world_direction"], atol=_SAME_DIRECTION)
    if is_as_left and not np.allclose(shown, _world_direction(sun, terrain), atol=_SAME_DIRECTION):
        _aim(sun, terrain)


def summary(scene: Any) -> list[str]:
    """Return lines that say where and when the sun was last set, or none."""
    sun = records.find(scene.objects, lighting.DATED_SUN)
    return records.read(sun)["summary"].splitlines() if sun else []


def _add_sun(context: Any, terrain: Any) -> None:
    """Add a sun above the terrain, and a sky unless the user has a world. The caller must restore night."""
    corners = objects.world_sample(terrain, np.array(terrain.bound_box))
    above = *corners[:, :2].mean(axis=0), corners[:, 2].max() + _ICON_HEIGHT * np.ptp(corners[:, 0])
    lighting.set_night(context, is_night=False)
    lighting.add_light(context, 0, above)
    context.view_layer.update()


def _world_direction(sun: Any, terrain: Any) -> Floats:
    """Return the unit vector in the world towards the sun's recorded position."""
    direction = frames.site_to_world(terrain)[:3, :3] @ np.array(records.read(sun)["direction"])
    return direction / np.linalg.norm(direction)


def _aim(sun: Any, terrain: Any) -> None:
    """Turn the sun to its recorded position, and store that, so that a turn by the user will show."""
    direction = _world_direction(sun, terrain)
    lighting.aim_sun(sun, direction)
    records.read(sun)["world_direction"] = direction.tolist()
