"""What the reader of each map format returns: shapes with tags, in the file's own coordinates."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

OSM_CREDIT = "© OpenStreetMap contributors"
WGS_84 = "EPSG:4326"

_HSTORE_PAIR = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
_OSM_ID = re.compile(r"(node|way|relation)/-?\d+")


@dataclass(frozen=True)
class Feature:
    """One point, line or area of a map."""

    geometry: Any  # shapely's, with no heights
    tags: dict[str, str]  # A key is in lower case, with "_" for ":", as in `piste_type`.

    @property
    def osm_id(self) -> str:
        """Its name in OpenStreetMap, such as "way/123", or an empty string if the file does not give one."""
        tags = self.tags
        written = (
            tags.get("@id", ""),
            tags.get("id", ""),
            f"way/{tags.get('osm_way_id')}",
            f"{tags.get('osm_type')}/{tags.get('osm_id')}",
        )
        return next(filter(_OSM_ID.fullmatch, written), "")


@dataclass(frozen=True)
class Layer:
    """The features of a map that share a table or a folder, and a coordinate system."""

    name: str
    crs: str | None  # any text that pyproj reads
    features: list[Feature]
    credit: str = ""


def tags_from(properties: Mapping[str, Any]) -> dict[str, str]:
    """Return a feature's attributes as text, without the empty ones. A list is joined by semicolons.

    OpenStreetMap's tags are unpacked if an export has them in one attribute, `tags` or `other_tags`.
    """
    flat = dict(properties)
    if isinstance(nested := flat.pop("tags", None), dict):
        flat |= nested
    if isinstance(packed := flat.pop("other_tags", None), str):
        flat |= {key: re.sub(r"\\(.)", r"\1", value) for key, value in _HSTORE_PAIR.findall(packed)}
    return {key.lower().replace(":", "_"): text for key, value in flat.items() if (text := _as_text(value))}


def _as_text(value: Any) -> str:
    """Return a value as one line of text, which is empty for a missing or a nested value."""
    if isinstance(value, str):
        # A lone surrogate is valid in JSON, but Blender cannot store it.
        return " ".join(value.replace("\0", " ").split()).encode(errors="replace").decode()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.15g}"
    if isinstance(value, list):
        return ";".join(filter(None, map(_as_text, value)))
    return ""
