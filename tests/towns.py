"""Scanned and mapped buildings to model, and measuring the models."""

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ridgelift.core.geometry.height_field import MeshHeights
from ridgelift.core.geometry.mesh import Mesh, concatenate_meshes
from ridgelift.core.site.maps.footprints import Footprint
from tests.support import DATA

TOWNS = {
    "delft": ("delft_ahn3.laz", "delft_footprints.gpkg"),
    "ign": ("ign_870000.laz", "ign_870000_footprints.shp"),
}


def slope(gradient=0.0, size=5000.0):
    """Ground that rises along X, from zero at the origin."""
    corners = size * np.array([(-1, -1, -gradient), (1, -1, gradient), (1, 1, gradient), (-1, 1, -gradient)])
    return Mesh(corners, np.array([(0, 1, 2), (0, 2, 3)]))


def footprint(polygon, identifier="way/1", **tags):
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon)]
    return Footprint(identifier, "", rings, {key.replace("_", ":"): value for key, value in tags.items()})


def real_town(name):
    """The class 6 points and the footprints of a shared scan, from the middle of its ground."""
    import laspy
    import pyogrio

    scan, outlines = (DATA / "buildings" / file for file in TOWNS[name])
    las = laspy.read(scan)
    points, classes = np.column_stack([las.x, las.y, las.z]), np.array(las.classification)
    origin = np.median(points[classes == 2], axis=0)
    polygons = shapely.get_parts(shapely.force_2d(shapely.from_wkb(pyogrio.raw.read(outlines)[2])))
    polygons = shapely.transform(polygons, lambda corners: corners - origin[:2])
    return points[classes == 6] - origin, [footprint(each, str(n)) for n, each in enumerate(polygons)]


def placed(buildings):
    return concatenate_meshes([Mesh(each.mesh.vertices + each.origin, each.mesh.faces) for each in buildings])


def tops(buildings, x, y):
    return MeshHeights(*placed(buildings))(x, y)


def volume(building):
    return np.linalg.det(building.mesh.vertices.astype(float)[building.mesh.faces]).sum() / 6


def assert_closed(building):
    """Each edge has one face on either side, each vertex has one fan, and the faces point outwards."""
    vertices, faces = building.mesh
    assert len(np.unique(vertices, axis=0)) == len(vertices)
    starts, ends = faces.ravel().tolist(), np.roll(faces, -1, axis=1).ravel().tolist()
    corner_of = {edge: corner for corner, edge in enumerate(zip(starts, ends, strict=True))}
    assert len(corner_of) == faces.size
    twins = np.array([corner_of[end, start] for start, end in corner_of])
    following = twins - twins % 3 + (twins + 1) % 3
    fans = coo_matrix((np.ones(faces.size), (np.arange(faces.size), following)))
    assert connected_components(fans)[0] == len(vertices)
    assert volume(building) > 0
