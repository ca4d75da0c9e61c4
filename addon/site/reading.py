"""Reading a site's sources from the scene, for the job that derives all else from them.

A site is a terrain with what stands on it. Its *stamp* is a digest of all that the derived objects depend on,
so they are up to date while it stays the same.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ...core.runtime.arrays import Floats
from ...core.runtime.digests import digest
from ...core.runtime.errors import RidgeliftError
from ...core.site.dressing.results import MASKS
from ...core.site.dressing.sources import DressingSource
from ...core.site.hill.settings import VenueSettings
from ...core.site.lift.settings import LiftSettings
from ...core.site.resort.settings import LandSettings, PisteSettings
from ...core.site.sources import InlaySource, LandSource, LiftSource, PisteSource, SiteSources
from ..scene import attributes, curves, records
from . import buildings_register, frames, members, natural, patches
from .dressing import inputs
from .hill import seating
from .members import Members

Source = TypeVar("Source")


@dataclass
class Reading:
    """A site as it stands in the scene. It refers to Blender's objects, so it must not outlive an undo."""

    terrain: Any
    members: Members
    sources: SiteSources
    look: str  # a digest of the terrain's attributes and materials, which its earthworks take on
    problems: dict[str, str]  # by the object's name: why it could not be read

    def stamp(self) -> str:
        """Return the site's stamp, with the derived objects as they are now."""
        terrain = self.terrain
        # A site of 0.7 is first updated on any change to a hill, so that its furniture finds the ground.
        venues = [
            (
                VenueSettings.taken_from(hill.ridgelift_hill),
                records.read(hill).get("wind"),
                hill.ridgelift_hill.look,
            )
            for hill in self.members.hills
        ]
        condition = terrain.name, len(terrain.children_recursive), patches.condition_of(terrain)
        has_masks = [name in terrain.data.attributes for name in MASKS]
        return digest(
            self.sources, self.look, self.problems, venues, condition, has_masks, frames.to_site(terrain)
        )


def read(
    context: Any, terrain: Any, site_members: Members, dressing: DressingSource | None = None
) -> Reading:
    """Return a site's sources. `dressing` takes the place of the one that the terrain has stored."""
    frames.follow_applied_transform(terrain)
    dressing = dressing or inputs.stored(terrain)
    with natural.natural_mesh(context, terrain) as mesh:
        ground = natural.triangles_of(mesh, frames.to_site(terrain))
        look = _look_of(mesh, is_dressed=bool(dressing)) if any(site_members) else ""
    if not len(ground.faces) or not np.isfinite(ground.vertices).all():
        raise RidgeliftError(f"{terrain.name} has no surface to build on")
    problems: dict[str, str] = {}

    def each_of(targets: list[Any], source_of: Callable[[Any], Source]) -> list[Source]:
        """Return the sources of these objects. One that cannot be read is listed as a problem."""
        found = []
        for target in targets:
            try:
                found.append(source_of(target))
            except RidgeliftError as error:
                problems[target.name] = str(error).removeprefix(target.name).lstrip(": ")
        return found

    def piste(curve: Any) -> PisteSource:
        settings = PisteSettings.taken_from(members.settings_of(curve, "piste"))
        return PisteSource(curve.name, curves.splines_of(curve, frames.to_site(terrain, curve)), settings)

    def lift(curve: Any) -> LiftSource:
        settings = LiftSettings.taken_from(members.settings_of(curve, "lift"))
        lines_of = curves.control_points_of if settings.towers_at_points else curves.splines_of
        return LiftSource(curve.name, lines_of(curve, frames.to_site(terrain, curve)), settings)

    def land(curve: Any) -> LandSource:
        settings = LandSettings.taken_from(members.settings_of(curve, "land"))
        return LandSource(curve.name, curves.splines_of(curve, frames.to_site(terrain, curve)), settings)

    def inlay(target: Any) -> InlaySource:
        with natural.natural_mesh(context, target) as mesh:
            return InlaySource(target.name, natural.triangles_of(mesh, frames.to_site(terrain, target)))

    sources = SiteSources(
        ground,
        pistes=each_of(site_members.routes_for("piste"), piste),
        lifts=each_of(site_members.routes_for("lift"), lift),
        hills=each_of(site_members.hills, partial(seating.source_of, terrain)),
        inlays=each_of([target for target in site_members.inlays if target.data.polygons], inlay),
        land=each_of(site_members.routes_for("land"), land),
        footprints=footprints_of(terrain) if dressing else (),
        dressing=dressing and inputs.with_paint(terrain, dressing),
    )
    return Reading(terrain, site_members, sources, look, problems)


def footprints_of(terrain: Any) -> list[Floats]:
    """Return the X and Y round each of the terrain's buildings, in the site's frame."""
    rings = []
    for building in buildings_register.buildings_of(terrain):
        to_site = frames.to_site(terrain, building)
        corners = np.reshape(records.read(building)["footprint"], (-1, 2))
        rings.append(corners @ to_site[:2, :2].T + to_site[:2, 3])
    return rings


def _look_of(mesh: Any, is_dressed: bool) -> str:
    """Return a digest of a mesh's materials and attributes, less the masks that dressing derives."""
    names = {attribute.name for attribute in patches.carried_attributes(mesh)} - set(
        MASKS if is_dressed else ()
    )
    materials = [material and material.name_full for material in mesh.materials]
    return digest(attributes.checksum(mesh, names.__contains__), sorted(names), materials)
