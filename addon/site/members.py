"""Finding a scene's sites, and the objects that are their sources.

A site is a terrain with what stands on it. A *route* is a curve along which a piste, a lift or "land" is
built. Land is a road, a stream, a lake or a forest.
"""

from dataclasses import dataclass, field
from typing import Any

from ..scene import records
from . import site_records

ROUTE_KINDS = "piste", "lift", "land"


@dataclass
class Members:
    """The user's objects that belong to one terrain, each list in order of name."""

    routes: list[Any] = field(default_factory=list)
    hills: list[Any] = field(default_factory=list)
    inlays: list[Any] = field(default_factory=list)  # other meshes that are set into it

    def __iter__(self) -> Any:
        return iter((*self.routes, *self.hills, *self.inlays))

    def routes_for(self, kind: str) -> list[Any]:
        """Return the curves that have this one of the `ROUTE_KINDS`."""
        return [curve for curve in self.routes if settings_of(curve, kind).enabled]


def settings_of(curve: Any, kind: str) -> Any:
    """Return a curve's properties for one of the `ROUTE_KINDS`."""
    return getattr(curve, f"ridgelift_{kind}")


def is_route(target: Any) -> bool:
    """Return whether an object is a curve with a piste, a lift or land."""
    return target.type == "CURVE" and any(settings_of(target, kind).enabled for kind in ROUTE_KINDS)


def chosen_terrain(target: Any) -> Any:
    """Return the terrain that a route, a hill or another mesh names, which may have been deleted, or None."""
    if records.is_a(target, "hill"):
        return target.ridgelift_hill.terrain
    if target.type == "CURVE" and target.library:  # What is built along it is linked with it.
        return None
    is_inlay = target.type == "MESH" and not records.is_a(target, "piste")
    return target.ridgelift.set_into if is_inlay or is_route(target) else None


def sites_in(scene: Any) -> dict[Any, Members]:
    """Return each local terrain that has or has had a site, with its members."""
    in_scene = set(scene.objects)
    sites: dict[Any, Members] = {}
    for target in sorted(in_scene, key=lambda each: each.name):
        if target.type == "MESH" and "stamp" in site_records.read(target):
            sites.setdefault(target, Members())
        terrain = chosen_terrain(target)
        if terrain in in_scene and terrain != target and terrain.type == "MESH":
            members = sites.setdefault(terrain, Members())
            if records.is_a(target, "hill"):
                members.hills.append(target)
            else:
                (members.routes if target.type == "CURVE" else members.inlays).append(target)
    return {terrain: members for terrain, members in sites.items() if not terrain.library}


def terrain_of(target: Any) -> Any:
    """Return the terrain of the site that an object is a part of, or None."""
    while target and "stamp" not in site_records.read(target):
        if terrain := chosen_terrain(target):
            return terrain
        target = target.parent
    return target


def set_terrain(target: Any, terrain: Any) -> None:
    """Choose the terrain of a route, a hill or another mesh. The caller must then update the sites."""
    if records.is_a(target, "hill"):
        target.ridgelift_hill.terrain = terrain
    else:
        target.ridgelift.set_into = terrain
