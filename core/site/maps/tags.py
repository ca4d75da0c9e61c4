"""Reading what a map's feature is from its tags: OpenStreetMap's, or OpenSkiMap's properties.

A key is in lower case with "_" for ":". See https://wiki.openstreetmap.org/wiki/Piste_Maps.
"""

import re
from typing import Any

from ...formats.maps.features import Feature
from ...formats.settings import METRES_PER_UNIT
from ...runtime.settings import Settings
from ..lift.settings import LIFT_TYPES, LiftSettings
from ..resort.settings import LandSettings, PisteSettings

Tags = dict[str, str]

UNTAGGED = "UNTAGGED"
_SHAPEFILE_KEY_LENGTH = 10
_DIFFICULTIES = {name: name.upper() for name in ("novice", "easy", "intermediate", "advanced", "expert")} | {
    "freeride": "FREERIDE",
    "extreme": "FREERIDE",
}
_SEATS_IN_NAMES = {"double": 2, "triple": 3, "quad": 4}
_UNGROOMED = "backcountry", "mogul", "no"
# The usual widths, in metres.
_ROAD_WIDTHS = {
    "motorway": 10.0,
    "trunk": 9.0,
    "primary": 8.0,
    "secondary": 7.0,
    "tertiary": 6.5,
    "unclassified": 5.5,
    "residential": 5.5,
    "living_street": 5.0,
    "road": 5.5,
    "service": 4.0,
}
_SLIP_ROAD_WIDTH = 5.0
_STREAM_WIDTHS = {"river": 10.0, "canal": 6.0, "stream": 2.5}
# A feature with one of these is something in particular, even if it is nothing that a site can have.
_FEATURE_KEYS = (
    "aerialway",
    "lifttype",
    "highway",
    "waterway",
    "railway",
    "natural",
    "landuse",
    "power",
    "barrier",
)
_FOOTPRINT_KEYS = "building", "height", "building:levels", "roof:shape"


def value_of(tags: Tags, *keys: str) -> str:
    """Return the value of the first key that is present, also as a shapefile cuts it, or an empty string."""
    return next(filter(None, (tags.get(key) or tags.get(key[:_SHAPEFILE_KEY_LENGTH]) for key in keys)), "")


def name_of(tags: Tags, kind: str) -> str:
    """Return a feature's name, or else its number, or else an empty string."""
    own_keys = ("piste_name", "name", "piste_ref") if kind == "RUN" else ("name", "piste_name")
    return value_of(tags, *own_keys, "title", "nom", "ref")


def is_ski_area(tags: Tags) -> bool:
    """Return whether a feature is the boundary or the label of a ski area."""
    return tags.get("landuse") == "winter_sports" or tags.get("type") == "skiArea"


def kind_of(feature: Feature, is_area: bool) -> str | None:
    """Return what a line or an area becomes, such as "RUN" or `UNTAGGED`, or None if it is left out."""
    tags = feature.tags
    if tags.get("status") in ("abandoned", "disused", "proposed", "planned", "construction"):
        return None
    if _lift_type(tags) and not is_area:
        return "LIFT"
    uses = value_of(tags, "piste_type", "uses").replace(" ", "").lower().split(";")
    if "downhill" in uses or (uses == [""] and value_of(tags, "piste_difficulty")):
        return "RUN"
    if kind := _kind_of_area(tags) if is_area else _kind_of_line(tags):
        return kind
    if value_of(tags, "piste_type") or tags.get("type") == "run" or is_ski_area(tags):
        return "LINE"
    return None if feature.osm_id or value_of(tags, *_FEATURE_KEYS) else UNTAGGED


def _kind_of_area(tags: Tags) -> str | None:
    """Return whether an area is a "BUILDING", a "LAKE" or a "FOREST", or None."""
    if tags.get("building", "no") != "no" and tags.get("location") != "underground":
        return "BUILDING"
    if tags.get("natural") == "water" or tags.get("landuse") == "reservoir":
        # A lake is level, so a river is left to the line that OpenStreetMap has along its middle.
        return None if tags.get("water") in _STREAM_WIDTHS else "LAKE"
    return "FOREST" if tags.get("natural") == "wood" or tags.get("landuse") == "forest" else None


def _kind_of_line(tags: Tags) -> str | None:
    """Return whether a line is a "ROAD" or a "STREAM" above the ground, or None."""
    if tags.get("tunnel", "no") != "no":
        return None
    if tags.get("highway", "").removesuffix("_link") in _ROAD_WIDTHS:
        return "ROAD"
    return "STREAM" if tags.get("waterway") in _STREAM_WIDTHS else None


def settings_for(tags: Tags, kind: str, run_width: float) -> dict[str, Any]:
    """Return the settings of a feature's piste, lift or land that its tags decide, by their names."""
    mapped_width = _metres(value_of(tags, "piste_width", "width") if kind == "RUN" else tags.get("width", ""))
    if kind == "RUN":
        return _run_settings(tags, mapped_width, run_width)
    if kind == "LIFT":
        seats = _metres(value_of(tags, "aerialway_occupancy", "occupancy")) or _seats_by_name(tags)
        settings = {"lift_type": _lift_type(tags) or "CHAIR_LIFT"}
        is_credible = 0 < seats <= LiftSettings.declared()["seats"].maximum
        return settings | ({"seats": round(seats)} if is_credible else {})
    if kind in ("ROAD", "STREAM"):
        usual = _ROAD_WIDTHS.get(tags.get("highway", ""), _SLIP_ROAD_WIDTH)
        if kind == "STREAM":
            usual = _STREAM_WIDTHS.get(tags.get("waterway", ""), _STREAM_WIDTHS["stream"])
        return {"kind": kind, "width": _allowed_width(LandSettings, mapped_width or usual)}
    return {"kind": kind} if kind in ("LAKE", "FOREST") else {}


def _seats_by_name(tags: Tags) -> int:
    """Return the seats that a lift's name ends by giving, as "Tomcat Triple" does, or else 0."""
    return _SEATS_IN_NAMES.get(name_of(tags, "LIFT").lower().rpartition(" ")[2], 0)


def _run_settings(tags: Tags, mapped_width: float, usual_width: float) -> dict[str, Any]:
    """Return a run's width, and its difficulty and its grooming if the map gives those."""
    settings: dict[str, Any] = {"width": _allowed_width(PisteSettings, mapped_width or usual_width)}
    difficulty = value_of(tags, "piste_difficulty", "difficulty").partition(";")[0].strip().lower()
    if difficulty in _DIFFICULTIES:
        settings["difficulty"] = _DIFFICULTIES[difficulty]
    grooming = value_of(tags, "piste_grooming", "grooming")
    if value_of(tags, "gladed", "piste_gladed") in ("yes", "1") or _kind_of_area(tags) == "FOREST":
        settings["grooming"] = "GLADE"
    elif grooming in _UNGROOMED or (not grooming and settings.get("difficulty") == "FREERIDE"):
        settings["grooming"] = "UNGROOMED"
    return settings


def footprint_tags(tags: Tags) -> Tags:
    """Return a building's type, height, levels and roof shape, under OpenStreetMap's keys."""
    return {key: value for key in _FOOTPRINT_KEYS if (value := value_of(tags, key.replace(":", "_")))}


def _lift_type(tags: Tags) -> str:
    """Return the key of `LIFT_TYPES` that a feature has, or an empty string if it is no ski lift."""
    name = value_of(tags, "aerialway", "lifttype").upper().replace("-", "_")
    return name if name in LIFT_TYPES else ""


def _metres(text: str) -> float:
    """Return the number that a value begins with, converted if it is in feet, or 0 if there is none."""
    if not (number := re.match(r"(\d{1,6}(?:[.,]\d+)?)\s*(ft|feet|')?", text)):
        return 0.0
    return float(number[1].replace(",", ".")) * (METRES_PER_UNIT["FEET"] if number[2] else 1)


def _allowed_width(group: type[Settings], width: float) -> float:
    """Return the nearest width that the group's setting allows."""
    declared = group.declared()["width"]
    return float(min(max(width, declared.minimum), declared.maximum))
