"""Finding the separate ski areas on a map, naming them, and choosing one. Shapes are in metres here."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any

import shapely

from ...runtime.errors import RidgeliftError
from . import tags
from .results import SkiArea
from .selection import Shape

_MAX_GAP = 1000.0  # Runs and lifts that are no farther apart than this are in one ski area.
_SIMPLIFYING_TOLERANCE = 20.0
_MAX_VILLAGE_DISTANCE = 4000.0
_SETTLEMENTS = "city", "town", "village", "hamlet"
_MAX_LISTED = 8


@dataclass(frozen=True)
class Cluster:
    """A ski area, with its runs and lifts, and with the names that it answers to."""

    area: SkiArea
    geometry: Any  # all of its runs and lifts
    # Each list outranks the next: its name, its names on the map, its villages, and its lifts and runs.
    names: tuple[list[str], ...]


def find_clusters(shapes: list[Shape]) -> list[Cluster]:
    """Return the ski areas, by single-linkage clustering of the runs and lifts. The largest is first."""
    ski_shapes = [shape for shape in shapes if shape.kind in ("RUN", "LIFT")]
    if not ski_shapes:
        return []
    simple = shapely.simplify([shape.geometry for shape in ski_shapes], _SIMPLIFYING_TOLERANCE)
    regions = shapely.get_parts(shapely.union_all(shapely.buffer(simple, _MAX_GAP / 2, quad_segs=4)))
    tree = shapely.STRtree(simple)
    groups = [[ski_shapes[index] for index in tree.query(region, "intersects")] for region in regions]
    groups.sort(key=lambda group: -sum(shape.geometry.length for shape in group))
    geometries = [shapely.GeometryCollection([shape.geometry for shape in group]) for group in groups]
    labels = _nearest_first(
        [each for each in shapes if tags.is_ski_area(each.tags)], geometries, _MAX_GAP / 2
    )
    settlements = [shape for shape in shapes if shape.tags.get("place") in _SETTLEMENTS]
    villages = _nearest_first(settlements, geometries, _MAX_VILLAGE_DISTANCE)
    clusters = []
    used: Counter[str] = Counter()
    for group, geometry, own_labels, own_villages in zip(groups, geometries, labels, villages, strict=True):
        stated = Counter(shape.tags["ski_area"] for shape in group if "ski_area" in shape.tags)
        own_names = [*(name for name, _ in stated.most_common()), *own_labels]
        longest_first = sorted(group, key=lambda shape: (shape.kind != "LIFT", -shape.geometry.length))
        members = [shape.name for shape in longest_first if shape.name]
        name = next(iter(own_names + own_villages + members), "Ski Area")
        used[name] += 1
        name = f"{name} {used[name]}" if used[name] > 1 else name
        kinds = Counter(shape.kind for shape in group)
        area = SkiArea(name, kinds["RUN"], kinds["LIFT"])
        clusters.append(Cluster(area, geometry, ([name], own_names, own_villages, members)))
    return clusters


def choose(clusters: list[Cluster], wanted: str) -> Cluster:
    """Return the ski area with this name, or with a village, a lift or a run of this name.

    Case and accents do not count. Failing a whole name, whole words of one will do.
    """
    words = _plain(wanted)
    for pattern in (re.escape(words), rf"(.* )?{re.escape(words)}( .*)?"):
        for rank in range(len(clusters[0].names)):
            for cluster in clusters:
                if any(re.fullmatch(pattern, _plain(name)) for name in cluster.names[rank]):
                    return cluster
    raise RidgeliftError(
        f"it has no ski area, village, lift or run named {wanted!r}: choose {listed(clusters)}"
    )


def listed(clusters: list[Cluster]) -> str:
    """Return the first few ski areas' names and sizes, as alternatives."""
    return " or ".join(cluster.area.label for cluster in clusters[:_MAX_LISTED])


def _nearest_first(places: list[Shape], geometries: list[Any], max_distance: float) -> list[list[str]]:
    """Return for each geometry the names of the places that are nearer to it than to any other.

    Hamlets come last, and otherwise those that are nearest to its middle come first.
    """
    named = [place for place in places if place.name]
    found: list[list[Shape]] = [[] for _ in geometries]
    if named:
        tree = shapely.STRtree(geometries)
        for place, nearest in tree.query_nearest([each.geometry for each in named], max_distance).T:
            found[nearest].append(named[place])
    for own, middle in zip(found, shapely.centroid(geometries), strict=True):
        own.sort(key=lambda place: (place.tags.get("place") == "hamlet", place.geometry.distance(middle)))
    return [[place.name for place in own] for own in found]


def _plain(name: str) -> str:
    """Return a name's words in lower case, without accents or punctuation."""
    letters = (each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    return " ".join(re.findall(r"\w+", "".join(letters).casefold()))
