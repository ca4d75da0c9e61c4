"""Inputs and checks that the tests inside and outside Blender share. They use no Ridgelift code."""

import json
from pathlib import Path

import laspy
import numpy as np
import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CORNER = np.array([412_000.0, 5_093_000.0, 0.0])
# Spelled out, because pyproj does not work inside Debian's Blender.
UTM_32N = (
    'PROJCS["WGS 84 / UTM zone 32N",GEOGCS["WGS 84",DATUM["WGS_1984",'
    'SPHEROID["WGS 84",6378137,298.257223563]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],'
    'PARAMETER["central_meridian",9],PARAMETER["scale_factor",0.9996],PARAMETER["false_easting",500000],'
    'UNIT["metre",1],AUTHORITY["EPSG","32632"]]'
)
needs_real_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real scans are not in {DATA}")


def manifest_entries(*folders, endings=("las", "laz")):
    """The files in these folders of the real data, as test parameters."""
    files = json.loads((DATA / "manifest.json").read_text())["files"] if DATA.is_dir() else []
    wanted = [each for each in files if each["file"].startswith(folders) and each["file"].endswith(endings)]
    return [pytest.param(each, id=Path(each["file"]).name) for each in wanted] or [
        pytest.param(None, marks=needs_real_data)
    ]


def hills(x, y):
    x, y = x - CORNER[0], y - CORNER[1]
    return 900 + 0.3 * y + 6 * np.sin(x / 13) * np.cos(y / 17)


def scattered(count=20_000, size=100.0, height=hills, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    x, y = (random.uniform(0, size, (count, 2)) + CORNER[:2]).T
    return np.column_stack([x, y, height(x, y) + random.normal(0, noise, count)])


def write_las(path, points, classes=2, wkt=UTM_32N, colors=None, point_format=7, scale=0.001):
    header = laspy.LasHeader(point_format=point_format, version="1.4" if point_format > 5 else "1.2")
    header.scales, header.offsets = np.array([scale, scale, 0.001]), np.floor(points.min(axis=0))
    if wkt:
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(wkt))
    las = laspy.LasData(header)
    las.x, las.y, las.z = points.T
    las.classification = np.broadcast_to(classes, len(points)).astype(np.uint8)
    las.intensity = np.arange(len(points)) % 60_000
    if colors is not None:
        las.red, las.green, las.blue = np.broadcast_to(colors, points.shape).T.astype(np.uint16)
    las.write(path)
    return path


def plan_areas(vertices, faces):
    """Each face's area from above: negative if it is flipped."""
    u, v = (vertices[faces[:, k], :2].astype(float) - vertices[faces[:, 0], :2] for k in (1, 2))
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2


def assert_sound(vertices, faces):
    """Finite, upright, manifold and without holes."""
    assert np.isfinite(vertices).all()
    assert plan_areas(vertices, faces).min() > 0
    assert len(np.unique(faces)) == len(vertices)
    tails, heads = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel().astype(np.int64)
    edges = tails << 32 | heads
    assert len(np.unique(edges)) == len(edges), "an edge has more than two faces"
    on_border = ~np.isin(heads << 32 | tails, edges)
    onward = dict(zip(tails[on_border].tolist(), heads[on_border].tolist(), strict=True))
    assert len(onward) == on_border.sum(), "the border touches itself"
    loops = 0
    while onward:
        vertex, loops = next(iter(onward)), loops + 1
        while vertex in onward:
            vertex = onward.pop(vertex)
    assert len(vertices) - (len(edges) + on_border.sum()) // 2 + len(faces) == loops, "there is a hole"


def heights_at(vertices, faces, places):
    """The mesh's height over each place, or NaN, by testing the faces nearest to it."""
    from scipy.spatial import KDTree

    corners, result = vertices[faces], np.full(len(places), np.nan)
    tree = KDTree(corners[:, :, :2].mean(axis=1))
    for tried in (12, 200, 3000):
        missing = np.flatnonzero(np.isnan(result))
        for face in tree.query(places[missing, :2], min(tried, len(faces)))[1].T:
            a = corners[face, 0]
            u, v, p = corners[face, 1] - a, corners[face, 2] - a, places[missing, :2] - a[:, :2]
            area = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
            s, t = (
                (p[:, 0] * v[:, 1] - p[:, 1] * v[:, 0]) / area,
                (u[:, 0] * p[:, 1] - u[:, 1] * p[:, 0]) / area,
            )
            inside = (s >= 0) & (t >= 0) & (s + t <= 1)
            result[missing[inside]] = (a[:, 2] + s * u[:, 2] + t * v[:, 2])[inside]
    return result


def official(part):
    """The check values of the shared hills.json, or a skip where it is absent."""
    path = DATA.parent / "domain" / "hills.json"
    if not path.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"{path} is absent"))]
    return json.loads(path.read_text(encoding="utf-8"))[part]


def rms(values):
    return np.sqrt(np.nanmean(np.square(values)))


def read_ply(path):
    header, _, body = path.read_bytes().partition(b"end_header\n")
    lines = [line.split() for line in header.decode().splitlines()]
    kinds = {"double": "<f8", "float": "<f4", "uchar": "u1"}
    layout = np.dtype(
        [(line[2], kinds[line[1]]) for line in lines if line[0] == "property" and line[1] != "list"]
    )
    count = next(int(line[2]) for line in lines if line[:2] == ["element", "vertex"])
    faces = np.frombuffer(body[count * layout.itemsize :], [("count", "u1"), ("corners", "<i4", 3)])
    return np.frombuffer(body, layout, count), faces["corners"]


def write_photo(path, corner=CORNER, pixel=0.5):
    """A PNG with a world file, red east of 50 m and green north of it. rasterio fails in some Blenders."""
    import struct
    import zlib

    rows, columns = np.mgrid[:240, :240]
    pixels = (
        np.dstack([255 * (columns >= 120), 255 * (rows < 120), 0 * rows]).astype(np.uint8).reshape(240, -1)
    )
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", 240, 240, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes()),
        b"IEND",
    )
    body = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))
    west, north = corner[0] - 19.5 * pixel, corner[1] + 219.5 * pixel
    path.with_suffix(".pgw").write_text("\n".join(map(str, (pixel, 0, 0, -pixel, west, north))))
    return path
