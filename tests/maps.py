"""Small maps for the tests inside and outside Blender. They use no Ridgelift code."""

import json

from tests.support import CORNER

UTM_32N_CRS = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
RUN = {"piste:type": "downhill"}


def line(*points, **tags):
    """A GeoJSON feature, in metres from `CORNER`."""
    coordinates = [[x + CORNER[0], y + CORNER[1]] for x, y in points]
    return {
        "type": "Feature",
        "properties": tags,
        "geometry": {"type": "LineString", "coordinates": coordinates},
    }


def square(west, south, side, **tags):
    east, north = west + side, south + side
    feature = line((west, south), (east, south), (east, north), (west, north), (west, south), **tags)
    feature["geometry"] = {"type": "Polygon", "coordinates": [feature["geometry"]["coordinates"]]}
    return feature


def write_geojson(path, *features, crs=UTM_32N_CRS):
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return path
