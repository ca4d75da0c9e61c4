"""Reading OpenStreetMap's XML and PBF with GDAL, which joins nodes into ways, and ways into multipolygons."""

import json
from pathlib import Path
from xml.etree import ElementTree

from ...runtime.errors import RidgeliftError
from .checks import xml_elements
from .features import OSM_CREDIT, WGS_84, Feature, Layer, tags_from
from .ogr import read_rows

Box = tuple[float, float, float, float]  # west, south, east and north, in degrees

# GDAL's layers, with the type of element in each. A closed way's id is in another field than a relation's.
_LAYERS = {"points": "node", "lines": "way", "multilinestrings": "relation", "multipolygons": "relation"}
_CONFIG = "[general]\nclosed_ways_are_polygons=building,landuse,natural\ntags_format=json\n" + "".join(
    f"[{layer}]\nosm_id=yes\nall_tags=yes\n" for layer in _LAYERS
)
_ELEMENT_ORDER = "node", "way", "relation"
_SKI_WORDS = "piste", "aerialway", "winter_sports", '"place"'


def read_osm(path: Path, box: Box | None, is_ski_only: bool) -> Layer:
    """Return the file's tagged elements. `path` is a temporary copy, beside which other files may be written.

    `box` and `is_ski_only` save memory on a whole country, by leaving out what lies beyond the box, and what
    neither is for skiing nor names a place.
    """
    is_xml = path.suffix == ".osm"
    if is_xml and not _is_in_order(path):
        path = _sorted_copy(path)
    if is_xml:
        _check_nodes(path)
    config = path.with_name("osmconf.ini")
    config.write_text(_CONFIG, encoding="utf-8")
    options = {
        "CONFIG_FILE": str(config),
        "USE_CUSTOM_INDEXING": "NO" if is_xml else "YES",  # The faster index cannot hold negative ids.
        "bbox": box,
        "where": " OR ".join(f"all_tags LIKE '%{word}%'" for word in _SKI_WORDS) if is_ski_only else None,
    }
    features = []
    for layer, element in _LAYERS.items():
        _, rows = read_rows(path, layer, **options)
        for geometry, row in rows:
            name = f"way/{row['osm_way_id']}" if row.get("osm_way_id") else f"{element}/{row['osm_id']}"
            features.append(Feature(geometry, tags_from(json.loads(row["all_tags"] or "{}") | {"@id": name})))
    return Layer("OpenStreetMap", WGS_84, features, OSM_CREDIT)


def _check_nodes(path: Path) -> None:
    """Raise an error if a run or a lift lacks some of its nodes, since GDAL would join the rest.

    The XML file must be in order.
    """
    nodes: set[str] = set()
    way, is_whole = "", True
    for tag, attributes in xml_elements(path, root="osm"):
        if tag == "node":
            nodes.add(attributes["id"])
        elif tag in _ELEMENT_ORDER:
            way, is_whole = attributes["id"], True
        elif tag == "nd":
            is_whole &= attributes.get("ref") in nodes
        elif not is_whole and (attributes.get("k") == "aerialway" or "downhill" in attributes.get("v", "")):
            raise RidgeliftError(
                f"way {way}, a run or a lift, lacks some of its nodes: "
                "the file is damaged, or was cut out without complete ways"
            )


def _is_in_order(path: Path) -> bool:
    """Return whether GDAL can read an XML file as it is: with nodes, then ways, then relations.

    Overpass may put the nodes last, or inside the ways, and JOSM keeps deleted elements.
    """
    is_in_order = True
    last_rank = 0
    for tag, attributes in xml_elements(path, root="osm"):
        if tag in _ELEMENT_ORDER:
            rank = _ELEMENT_ORDER.index(tag)
            is_in_order &= rank >= last_rank and attributes.get("action") != "delete"
            last_rank = rank
        elif tag == "nd" and "lat" in attributes:
            is_in_order = False
    return is_in_order


def _sorted_copy(path: Path) -> Path:
    """Write an XML file's elements beside it, in order and each once, and return the new file."""
    root = ElementTree.parse(path).getroot()
    inline_nodes = [
        ElementTree.Element("node", id=each.attrib["ref"], lat=each.attrib["lat"], lon=each.attrib["lon"])
        for each in root.iterfind("way/nd[@ref][@lat]")
    ]
    elements: dict[tuple[int, int], ElementTree.Element] = {}
    for element in (*root, *inline_nodes):
        if element.tag in _ELEMENT_ORDER and element.get("action") != "delete":
            key = _ELEMENT_ORDER.index(element.tag), int(element.attrib["id"])
            if key not in elements or len(element) > len(elements[key]):  # The one with tags is kept.
                elements[key] = element
    ordered = ElementTree.Element("osm", version="0.6")
    ordered.extend(elements[key] for key in sorted(elements))
    copy = path.with_name("sorted.osm")
    ElementTree.ElementTree(ordered).write(copy, encoding="utf-8", xml_declaration=True)
    return copy
