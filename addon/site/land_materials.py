"""Giving the pistes, roads, streams and lakes that are built along curves their materials for the season."""

from functools import partial
from typing import Any

import numpy as np

from ...core.site.dressing.results import MASKS
from ...core.site.results import Site
from ...core.site.sources import SiteSources
from ..scene import attributes, records
from . import frames, piste_material, road_material
from .dressing import ground_material, surface_materials, water_materials

_SAMPLED_VERTICES = 20_000


def follow(terrain: Any, sources: SiteSources, site: Site) -> None:
    """Bring the materials of a site's surfaces up to date. One of the user's own stays."""
    season = sources.dressing.settings.season if sources.dressing else ""
    is_winter = season == "WINTER"
    snow_line = None if is_winter else _snow_line(sources, site)
    renews = bool(ground_material.cover_node_of(terrain))
    for target in terrain.children:
        if target.library or not records.is_a(target, "piste", "land"):
            continue
        if records.is_a(target, "piste"):
            is_thawed = _set_thaw(terrain, target, snow_line)
            is_mown = is_thawed and renews and season in piste_material.MOWN_SEASONS
            make = partial(piste_material.mown_material, season) if is_mown else piste_material.material
            surface_materials.assign(target.data, make, renews)
        elif (curve := records.read(target)["curve"]) and (kind := curve.ridgelift_land.kind) != "FOREST":
            choices = {
                "ROAD": lambda: road_material.material(is_winter),
                "LAKE": water_materials.ice if is_winter else water_materials.water,
                "STREAM": water_materials.water,
            }
            surface_materials.assign(target.data, choices[kind], renews)


def _snow_line(sources: SiteSources, site: Site) -> float | None:
    """Return the height that has as much ground above it as is under snow, or None if it is not dressed."""
    if not site.dressing:
        return None
    snow, heights = site.dressing.masks.values[:, MASKS.index("snow")], sources.ground.vertices[:, 2]
    return float(np.quantile(heights[:: len(heights) // _SAMPLED_VERTICES + 1], np.mean(snow < 0.5)))


def _set_thaw(terrain: Any, piste: Any, snow_line: float | None) -> bool:
    """Tell a piste's material of any snow line, and return whether a part of the piste lies below it."""
    origin = frames.to_site(terrain, piste)[2, 3]
    thaw = [0.0, 0.0, 0.0] if snow_line is None else [float(round(snow_line - origin)), 1.0, 0.0]
    if list(piste.get(piste_material.THAW, ())) != thaw:
        piste[piste_material.THAW] = thaw
        piste.update_tag()
    return snow_line is not None and bool((attributes.read(piste.data, "position")[:, 2] < thaw[0]).any())
