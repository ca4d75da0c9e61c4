"""The hours of sun on a site, as a packed image whose record says what it was computed from."""

from dataclasses import dataclass
from typing import Any, Self

import bpy
import numpy as np

from ...core import tasks
from ...core.geometry.mesh import Mesh, concatenate_meshes
from ...core.runtime.digests import digest
from ...core.runtime.errors import RidgeliftError
from ...core.site.sun.results import SunHours, SurveyPosition
from ...core.site.sun.settings import DaySettings
from ..runtime.jobs import Job
from ..scene import records
from . import frames, natural, sun
from .export.members import inlays_of
from .overlays_material import HOURS_PER_PIXEL_VALUE

_NAME = "Hours of Sun"


def surfaces_of(scene: Any, terrain: Any) -> list[Any]:
    """Return the objects that make up a site's ground: its terrain, and its pistes, hills and roads."""
    lands = (child for child in terrain.children if records.is_a(child, "land"))
    curves = {land: records.read(land).get("curve") for land in lands}
    roads = [land for land, curve in curves.items() if curve and curve.ridgelift_land.kind == "ROAD"]
    return list(dict.fromkeys([terrain, *inlays_of(scene, terrain), *roads]))


@dataclass(frozen=True)
class HoursInputs:
    """All that a site's hours of sun depend on."""

    ground: Mesh  # in the site's frame
    survey: SurveyPosition
    settings: DaySettings

    @classmethod
    def of(cls, context: Any, terrain: Any, settings: object) -> Self:
        """Return the inputs for a terrain as it is shown, on the day that `settings` has."""
        depsgraph = context.evaluated_depsgraph_get()
        meshes = []
        for surface in surfaces_of(context.scene, terrain):
            mesh = surface.evaluated_get(depsgraph).data
            if mesh.polygons:
                matrix = frames.to_site(terrain, None if surface == terrain else surface)
                meshes.append(natural.triangles_of(mesh, matrix))
        if not meshes:
            raise RidgeliftError(f"{terrain.name} has no surface for the sun to shine on")
        survey = sun.survey_position_of(context.scene, terrain)
        return cls(concatenate_meshes(meshes), survey, DaySettings.taken_from(settings))

    def stamp(self) -> str:
        """Return a string that changes when any of the inputs does."""
        return digest(self)

    def start(self) -> Job[SunHours]:
        """Return the started job that counts the hours."""
        return Job(tasks.hours_of_sun, self.ground, self.survey, self.settings)


def store(skin: Any, result: SunHours, stamp: str) -> None:
    """Give an overlay's skin a new image of these hours, which came from inputs with this stamp.

    The old image is replaced and not repainted, since Blender's undo does not restore pixels.
    """
    record = records.read(skin)
    if old := record.get("hours"):
        bpy.data.images.remove(old)
    rows, columns = result.hours.shape
    image: Any = bpy.data.images.new(_NAME, columns, rows, is_data=True)
    pixels = np.ones((rows, columns, 4), np.float32)
    pixels[..., :3] = result.hours[..., None] / HOURS_PER_PIXEL_VALUE
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    box = {"low": result.low.tolist(), "high": result.high.tolist()}
    records.write(image, "hours of sun", day=str(result.day), daylight=result.daylight, **box)
    record.update({"hours": image, "hours_stamp": stamp, "stamp": ""})
