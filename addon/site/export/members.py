"""What belongs to a terrain. This is all that exports know of how a site is laid out in the scene."""

from typing import Any

from ....core.site.lift.results import CARRIER_PARTS
from ...scene import colliders, records
from .. import members
from ..dressing import cover_shader, inputs, outputs, plants

# Children of these kinds are scaffolding, or are exported in another way.
_NOT_MODELS = "plants", "hill cut", "plinth", "building details", "scan", "relief"
_GROOMED = "piste", "hill"
# Parts of these names move, give way, or are too many and too small to be worth a collider.
_SOFT_PARTS = *CARRIER_PARTS, "Cable", "Crowd", "Forest"


def inlays_of(scene: Any, terrain: Any) -> list[Any]:
    """Return the pistes, roads, lakes, ski hills and Set Into meshes that fill the holes in the terrain."""
    site = members.sites_in(scene).get(terrain, members.Members())
    pistes = [child for child in terrain.children if records.is_a(child, "piste") and child.data.polygons]
    return [*pistes, *_land_of(terrain, "ROAD", "LAKE"), *site.hills, *site.inlays]


def _land_of(terrain: Any, *kinds: str) -> list[Any]:
    """Return the terrain's roads, streams or lakes that are built along curves, by these kinds."""
    land = (child for child in terrain.children if records.is_a(child, "land") and child.data.polygons)
    return [child for child in land if records.read(child)["curve"].ridgelift_land.kind in kinds]


def is_groomed(inlay: Any) -> bool:
    """Return whether an inlay is skied on."""
    return records.is_a(inlay, *_GROOMED)


def water_of(terrain: Any) -> list[Any]:
    """Return the objects of the terrain's rivers, lakes and sea."""
    holder = outputs.holder_of(terrain)
    natural = [child for child in (holder.children if holder else ()) if records.is_a(child, "water surface")]
    return [*natural, *_land_of(terrain, "STREAM", "LAKE")]


def scatters_of(terrain: Any) -> dict[Any, str]:
    """Return the objects whose points are the terrain's plants, each with its group, such as "Trees"."""
    scatters = plants.scatters_of(outputs.holder_of(terrain))
    return {scatter: records.read(scatter)["group"] for scatter in scatters}


def is_winter(terrain: Any) -> bool:
    """Return whether the terrain is dressed for winter."""
    settings = inputs.settings_of(terrain)
    return bool(settings and settings.season == "WINTER")


def takes_snow(material: Any) -> bool:
    """Return whether a material is that of Ridgelift's plants, which is white on top in winter."""
    return records.is_a(material, "plants")


def is_ground_cover(node: Any) -> bool:
    """Return whether a shader node is the group that draws snow, rock and grass."""
    return node.type == "GROUP" and records.is_a(node.node_tree, *cover_shader.KINDS)


def models_of(scene: Any, terrain: Any) -> set[Any]:
    """Return the objects that go with the terrain as they are: its inlays, and all that hangs from either.

    The curves that pistes and lifts are built along are left out.
    """
    inlays = inlays_of(scene, terrain)
    family = {*inlays, *(child for parent in (terrain, *inlays) for child in parent.children_recursive)}
    sources = {records.read(each).get("curve") for each in family if records.is_a(each, *members.ROUTE_KINDS)}
    return {each for each in family - sources - {terrain} if not records.is_a(each, *_NOT_MODELS)}


def collides(target: Any) -> bool:
    """Return whether a model or a scatter is something to run into."""
    if target.ridgelift.collides != "AUTO":
        return bool(target.ridgelift.collides == "ALWAYS")
    is_soft = records.is_a(target, "hill part") and records.read(target)["part"].startswith(_SOFT_PARTS)
    return not (is_soft or records.is_a(target, "water surface") or colliders.carrier_modifier(target))
