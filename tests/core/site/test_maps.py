"""Reading maps, and laying them on a terrain."""

import json
import sqlite3
import threading
import zipfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pyproj
import pytest
import shapely
from pyogrio import raw

from ridgelift import RidgeliftError
from ridgelift.core.formats.maps import ogr
from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.geometry.mesh import Mesh
from ridgelift.core.pointcloud.reading import read_scans
from ridgelift.core.site.maps.jobs import read_map, terrain_for_map, write_sample_map
from ridgelift.core.site.maps.matching import match
from ridgelift.core.site.maps.results import Identity, MapTarget
from ridgelift.core.site.maps.settings import AreaSettings, ImportSettings
from tests.maps import RUN, line, square, write_geojson
from tests.support import CORNER, DATA, UTM_32N, manifest_entries, needs_real_data, scattered, write_las

TO_DEGREES = pyproj.Transformer.from_crs(32632, 4326, always_xy=True)
TRACK = [(100, 900), (400, 500), (400, 100)]  # 900 m long
IN_DEGREES = [TO_DEGREES.transform(x + CORNER[0], y + CORNER[1]) for x, y in TRACK]
MAP_ENDINGS = "osm", "pbf", "geojson", "kml", "kmz", "gpx", "shp", "gpkg"


def roof(x, y):
    return 0.3 * y - 0.2 * np.abs(x - 250)


def target_at(corner=CORNER, size=1000.0, crs=UTM_32N, hole=False):
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(0, size, 5)] * 2))
    cells = [
        5 * row + column for row in range(4) for column in range(4) if not hole or (row, column) != (1, 1)
    ]
    faces = [face for a in cells for face in ((a, a + 1, a + 6), (a, a + 6, a + 5))]
    to_survey = np.eye(4)
    to_survey[:2, 3] = corner[:2]
    return MapTarget("Slope", Mesh(np.column_stack([x, y, roof(x, y)]), np.array(faces)), to_survey, crs)


def read(path, target=None, **settings):
    return read_map([path], target or target_at(), ImportSettings(**settings))


def length_of(curve):
    return sum(np.linalg.norm(np.diff(spline[:, :2], axis=0), axis=1).sum() for spline in curve.splines)


def osm_text(style="plain"):
    sign = -1 if style == "josm" else 1
    places = [f'lat="{latitude:.7f}" lon="{longitude:.7f}"' for longitude, latitude in IN_DEGREES]
    nodes = "".join(f'<node id="{sign * (index + 1)}" {place}/>' for index, place in enumerate(places))
    body = "".join(
        f'<nd ref="{sign * (i + 1)}" {place * (style == "geom")}/>' for i, place in enumerate(places)
    )
    body += '<tag k="piste:type" v="nordic;downhill"/><tag k="name" v="Ä &lt;1&gt;"/>'
    way = f'<way id="{sign * 7}">{body}</way>'
    deleted = f'<way id="8" action="delete">{body}</way>'
    route = '<relation id="9"><member type="way" ref="7" role=""/><tag k="type" v="route"/>'
    route += '<tag k="route" v="piste"/><tag k="piste:type" v="downhill"/></relation>'
    elements = {
        "plain": nodes + way + route,
        "overpass": way + nodes,
        "geom": way,
        "josm": nodes + way + deleted,
    }
    return f'<?xml version="1.0"?><osm version="0.6">{elements[style]}</osm>'


def kml_text(extra=""):
    points = " ".join(f"{x},{y},0" for x, y in IN_DEGREES)
    data = '<ExtendedData><Data name="piste:type"><value>downhill</value></Data></ExtendedData>'
    shape = f"<LineString><coordinates>{points}</coordinates></LineString>"
    body = f"<Folder><Placemark><name>Ä &lt;1&gt;</name>{extra}{data}{shape}</Placemark></Folder>"
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>'


def write_track(path):
    """One run along `TRACK`, in the format that the path's ending names."""
    if path.suffix == ".osm":
        path.write_text(
            osm_text(path.stem if path.stem in ("overpass", "geom", "josm") else "plain"), "utf-8"
        )
    elif path.suffix == ".kml":
        path.write_text(kml_text(), "utf-8")
    elif path.suffix == ".gpx":
        points = "".join(f'<trkpt lat="{y}" lon="{x}"/>' for x, y in IN_DEGREES)
        path.write_text(f"<gpx><trk><name>Ä &lt;1&gt;</name><trkseg>{points}</trkseg></trk></gpx>", "utf-8")
    elif path.suffix == ".geojson":
        write_geojson(path, line(*TRACK, name="Ä <1>", **RUN))
    elif path.suffix in (".kmz", ".zip"):
        inner = write_track(path.with_name("inner.kml" if path.suffix == ".kmz" else "inner.shp"))
        with zipfile.ZipFile(path, "w") as archive:
            for each in inner.parent.glob("inner.*"):
                archive.write(each, f"layers/{each.name}")
    else:
        ogr.restrict_drivers()
        to_feet = pyproj.Transformer.from_crs(
            4326, crs := "+proj=utm +zone=31 +datum=WGS84 +units=ft", always_xy=True
        )
        shape = shapely.LineString([to_feet.transform(*each) for each in IN_DEGREES])
        columns = [np.array(["Ä <1>"], object), np.array(["downhill"], object)]
        wkb = np.array([shape.wkb], object)
        driver = "GPKG" if path.suffix == ".gpkg" else "ESRI Shapefile"
        raw.write(
            path, wkb, columns, ["NAME", "piste_type"], driver=driver, geometry_type="LineString", crs=crs
        )
    return path


FILES = "a.osm", "a.kml", "a.kmz", "a.gpx", "a.geojson", "a.shp", "a.gpkg", "a.zip"


@pytest.mark.parametrize("name", [*FILES, "overpass.osm", "geom.osm", "josm.osm"])
def test_every_format_gives_the_same_run_on_the_ground(tmp_path, name):
    (tmp_path / "plain").mkdir()
    write_track(tmp_path / "plain" / name)
    folder = (tmp_path / "plain").rename(tmp_path / "é #1!")
    (curve,) = read(folder / name).curves
    assert (curve.label, curve.identity.kind) == ("Ä <1>", "LINE" if name == "a.gpx" else "RUN")
    (points,) = curve.splines
    assert points[[0, -1], :2] == pytest.approx(np.array(TRACK)[[0, -1]], abs=0.02)
    assert length_of(curve) == pytest.approx(900, abs=0.05)
    along = np.linspace(points[:-1], points[1:], 20).reshape(-1, 3)  # It crosses the roof's ridge.
    assert np.abs(along[:, 2] - roof(*along.T[:2])).max() < 0.3
    assert len(points) < 7


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["cut", "empty", "noise"])
def test_a_damaged_map_is_refused_by_name(tmp_path, name, damage):
    path = write_track(tmp_path / name)
    data = path.read_bytes()
    noise = np.random.default_rng(0).bytes(len(data))
    path.write_bytes({"cut": data[: len(data) * 3 // 4], "empty": b"", "noise": noise}[damage])
    with pytest.raises(RidgeliftError, match=rf"{name}: .*(truncated|damaged|empty|not a)"):
        read(path)


def test_tags_become_kinds_and_settings(tmp_path):
    glade = {"piste:difficulty": "extreme", "gladed": "yes", "width": "100 ft"}
    draped = read(
        write_geojson(
            tmp_path / "a.geojson",
            line(*TRACK, name="Glade", **RUN, **glade),
            square(
                10, 10, 80, name="Bowl", type="run", uses=["downhill"], difficulty="easy", grooming="mogul"
            ),
            line((5, 5), (5, 105), (6, 150), (5, 205), aerialway="t-bar", **{"aerialway:occupancy": "2;4"}),
            line((5, 105))
            | {"geometry": {"type": "Point", "coordinates": [CORNER[0] + 5, CORNER[1] + 105]}}
            | {"properties": {"aerialway": "pylon"}},
            line(*TRACK, name="Loop", **{"piste:type": "nordic"}),
            line(*TRACK, highway="primary"),
            line(*TRACK, waterway="river"),
            square(500, 500, 90, natural="water"),
            square(700, 700, 90, landuse="forest"),
            square(600, 600, 10, building="hotel", **{"building:levels": 3}),
            line(*TRACK, highway="primary", tunnel="yes"),
            line(*TRACK, highway="footway"),
            line(*TRACK, aerialway="zip_line"),
            line(*TRACK, liftType="chair_lift", status="abandoned"),
        )
    )
    assert {curve.label: curve.settings for curve in draped.curves} == {
        "Glade": {"width": pytest.approx(30.48), "difficulty": "FREERIDE", "grooming": "GLADE"},
        "Bowl": {"width": 25, "difficulty": "EASY", "grooming": "UNGROOMED"},
        "T-Bar": {"lift_type": "T_BAR", "seats": 2, "towers_at_points": True},
        "Road": {"kind": "ROAD", "width": 8},
        "Stream": {"kind": "STREAM", "width": 10},
        "Lake": {"kind": "LAKE"},
        "Forest": {"kind": "FOREST"},
        "Loop": {},
    }
    assert len(draped.curves) == 8
    assert [curve.label for curve in draped.curves if curve.is_closed] == ["Bowl", "Lake", "Forest"]
    assert draped.curves[2].splines[0][:, :2].tolist() == [[5, 5], [5, 105], [5, 205]]
    (hotel,) = draped.footprints
    assert hotel.tags == {"building": "hotel", "building:levels": "3"}


def test_a_wooded_run_in_america_is_a_glade_with_its_signs(tmp_path):
    wood = square(100, 100, 200, natural="wood", **RUN, **{"piste:grooming": "no"})
    lift = line((500, 100), (500, 600), aerialway="chair_lift", name="Tomcat Triple")
    path = write_geojson(tmp_path / "a.geojson", wood, lift, crs=None)
    glade, chair = read(path, target_at(crs="EPSG:32619")).curves
    assert (glade.settings["grooming"], glade.settings["region"]) == ("GLADE", "NORTH_AMERICA")
    assert chair.settings["seats"] == 3


def test_a_run_that_lacks_a_node_is_refused(tmp_path):
    (tmp_path / "a.osm").write_text(osm_text().replace("<nd ", '<nd ref="987654"/><nd ', 1), encoding="utf-8")
    with pytest.raises(RidgeliftError, match="lacks some of its nodes"):
        read(tmp_path / "a.osm")


def test_lines_and_areas_are_cut_at_the_terrains_edge_and_holes(tmp_path):
    features = line((-500, 300), (1500, 300), **RUN), square(900, 900, 200, natural="wood")
    draped = read(write_geojson(tmp_path / "a.geojson", *features), target_at(hole=True))
    run, forest = draped.curves
    assert sorted(spline[[0, -1], 0].round().tolist() for spline in run.splines) == [[0, 250], [500, 1000]]
    assert shapely.Polygon(forest.splines[0]).area == pytest.approx(100 * 100, rel=0.01)
    assert "cuts 1 of the runs" in draped.notes[0]


def test_a_map_that_misses_says_how_far_off_it_is(tmp_path):
    for name in ("a.osm", "a.geojson"):
        with pytest.raises(RidgeliftError, match=r"lies 12\.0 km west of Slope"):
            read(write_track(tmp_path / name), target_at(CORNER + np.array([12_400, 0, 0])))
    swapped = {"type": "LineString", "coordinates": [each[::-1] for each in IN_DEGREES]}
    with pytest.raises(RidgeliftError, match="swapped"):
        read(write_geojson(tmp_path / "b.geojson", {"geometry": swapped}, crs=None))


def test_a_terrain_with_no_system_takes_the_maps_or_has_it_centred(tmp_path):
    for name in ("a.geojson", "a.gpx"):  # One is in UTM, and the other in degrees.
        draped = read(write_track(tmp_path / name), target_at(crs=None))
        assert draped.curves[0].splines[0][0, :2] == pytest.approx(TRACK[0], abs=0.01)
        assert "UTM zone 32N" in draped.notes[0]
    nowhere = target_at(np.zeros(3), crs=None)
    with pytest.raises(RidgeliftError, match=r"no coordinate system.* km north .*Centre on Terrain"):
        read(tmp_path / "a.gpx", nowhere)
    (curve,) = read(tmp_path / "a.gpx", nowhere, centre=True).curves
    assert curve.splines[0][0, :2] == pytest.approx((350, 900), abs=0.01)


def test_a_map_opens_no_other_file_and_no_address(tmp_path):
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    other = write_track(tmp_path / "other.gpkg")
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a"
        for source in (other, f"/vsicurl/{url}.gpkg"):
            layer = f'<OGRVRTLayer name="other"><SrcDataSource>{source}</SrcDataSource></OGRVRTLayer>'
            vrt = f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"
            for ending in MAP_ENDINGS:
                for text in (vrt, f"<{ending}>{vrt}</{ending}>"):
                    (path := tmp_path / f"a.{ending}").write_text(text)
                    with pytest.raises(RidgeliftError):
                        read(path)
        link = {"type": "link", "properties": {"href": url, "type": "proj4"}}
        assert read(write_geojson(tmp_path / "b.geojson", line(*TRACK), crs=link)).curves
        network_link = f"<NetworkLink><Link><href>{url}.kml</href></Link></NetworkLink>"
        text = kml_text(f"<styleUrl>{url}.kml#a</styleUrl>").replace("<Folder>", f"{network_link}<Folder>")
        (tmp_path / "b.kml").write_text(text, "utf-8")
        assert len(read(tmp_path / "b.kml").curves) == 1
        server.shutdown()
    assert requests == []
    with closing(sqlite3.connect(path := write_track(tmp_path / "b.gpkg"))) as database:
        definition = f"CREATE VIRTUAL TABLE linked USING VirtualOGR('{other}')"
        database.execute("PRAGMA writable_schema = ON")
        database.execute("INSERT INTO sqlite_master VALUES ('table', 'linked', 'linked', 0, ?)", [definition])
        database.commit()
    with pytest.raises(RidgeliftError, match="from elsewhere"):
        read(path)


def test_features_are_recognised_by_id_then_shape_then_name():
    old = Identity("way/1", "RUN", "Ibex", "a.osm", (0, 0), 500)
    moved = replace(old, middle=(3000, 0))
    assert match([replace(moved, name="New")], [old]) == {0: 0}
    assert match([replace(old, identifier="shape/1", name="", file="b.kml")], [old]) == {0: 0}
    assert match([replace(moved, identifier="shape/1")], [old]) == {0: 0}
    assert match([replace(moved, identifier="way/2")], [old]) == {}
    assert match([replace(moved, identifier="shape/1", file="b.kml")], [old]) == {}
    assert match([replace(old, identifier="shape/1"), old], [old]) == {1: 0}


def test_a_crop_in_degrees_keeps_the_points_between_its_meridians_and_parallels(tmp_path):
    path = write_las(tmp_path / "a.las", points := scattered(5000, size=1000))
    (west, north), _, (east, south) = IN_DEGREES
    (cloud,) = read_scans([path], ScanSettings(crop=f"{west},{south},{east},{north}"))
    x, y = TO_DEGREES.transform(*points.T[:2])
    assert len(cloud.positions) == np.sum((west < x) & (x < east) & (south < y) & (y < north)) > 1000
    with pytest.raises(RidgeliftError, match="for degrees, set System"):
        read_scans([write_las(path, points, wkt=None)], ScanSettings(crop=f"{west},{south},{east},{north}"))


def test_a_crop_from_a_map_is_the_box_round_one_ski_area(tmp_path):
    write_sample_map(elevation := tmp_path / "a.tif", tmp_path / "sample.geojson")
    features = (
        line(*TRACK, **RUN),
        line((2000, 2000), (2200, 2100), aerialway="platter", name="Téléski du Lac"),
    )
    path = write_geojson(tmp_path / "a.geojson", *features)

    def extent(area):
        return terrain_for_map(
            [path], ImportSettings(), AreaSettings(area, 50), [elevation], ScanSettings(), None
        )

    for area, box in (("", (50, 50, 450, 950)), ("teleski", (1950, 1950, 2250, 2150))):
        assert json.loads(f"[{extent(area).crop}]") == (np.tile(CORNER[:2], 2) + box).tolist()
    assert "Téléski du Lac (0 runs, 1 lift)" in extent("").notes[0]
    with pytest.raises(RidgeliftError, match=r"named 'Aspen': choose .* or Téléski"):
        extent("Aspen")


def target_round(west, south, east, north):
    crs = pyproj.CRS(proj="tmerc", lon_0=west, lat_0=south, datum="WGS84")
    size = max(pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(east, north))
    return target_at((-1000, -1000), size + 2000, crs.to_wkt())


@pytest.mark.parametrize("entry", manifest_entries("resorts/", endings=("osm", "pbf")))
def test_real_resorts_have_the_manifests_runs_and_lifts(entry):
    measured = entry["measured"]
    target = target_round(*measured["bounds_of_downhill_and_lifts"])
    draped = read(DATA / entry["file"], target, roads=False, waters=False, forests=False)
    runs = [curve for curve in draped.curves if curve.identity.kind == "RUN"]
    assert (
        Counter(run.settings.get("difficulty", "none").lower() for run in runs)
        == measured["downhill_difficulty"]
    )
    lines = [run for run in runs if not run.is_closed]
    assert len(lines) == measured["downhill_lines"]
    assert sum(map(length_of, lines)) == pytest.approx(measured["downhill_line_length_m"], rel=0.001)
    lifts = {curve.identity.identifier: curve for curve in draped.curves if curve.identity.kind == "LIFT"}
    expected = measured.get("lifts") or [
        lift for area in measured["areas"].values() for lift in area["lifts"]
    ]
    assert len(lifts) == len(expected)
    for each in expected:
        lift = lifts[f"way/{each['way']}"]
        assert lift.identity.name == (each["name"] or "")
        assert lift.settings["lift_type"] == each["type"].upper().replace("-", "_")
        assert length_of(lift) == pytest.approx(each["length_m"], rel=0.005)
        assert not each["pylons"] or 0 <= len(lift.splines[0]) - each["pylons"] <= 2
    assert draped.credits == [entry["credit"]]


@pytest.mark.parametrize("entry", manifest_entries("resorts/formats/", endings=MAP_ENDINGS))
def test_real_files_have_the_manifests_lengths(entry):
    layers = [layer for name, layer in entry["measured"]["layers"].items() if name != "track_points"]
    bounds = np.array([layer["lonlat_bounds"] for layer in layers])
    draped = read(DATA / entry["file"], target_round(*bounds.min(axis=0)[:2], *bounds.max(axis=0)[2:]))
    assert len(draped.curves) == sum(layer["features"] - layer["types"].get("Point", 0) for layer in layers)
    length = sum(length_of(curve) for curve in draped.curves if not curve.is_closed)
    assert length == pytest.approx(sum(layer["line_length_m"] for layer in layers), rel=0.002)


@pytest.mark.parametrize("entry", manifest_entries("buildings/", endings=MAP_ENDINGS))
def test_real_footprints_have_the_manifests_area(entry):
    corner = (84_500, 447_000) if "delft" in entry["file"] else (869_750, 6_616_600)
    footprints = read(DATA / entry["file"], target_at(corner, crs=None)).footprints
    assert len(footprints) == entry["measured"]["features"]
    area = sum(shapely.Polygon(each.rings[0], each.rings[1:]).area for each in footprints)
    assert area == pytest.approx(entry["measured"]["area_m2"], abs=1)


@needs_real_data
def test_andorra_has_three_ski_areas_and_is_refused_when_cut(tmp_path):
    path, elevation = DATA / "resorts/andorra/andorra.osm.pbf", DATA / "resorts/andorra/N42E001.hgt"
    extent = terrain_for_map(
        [path], ImportSettings(), AreaSettings("arinsal"), [elevation], ScanSettings(), None
    )
    assert [(area.run_count, area.lift_count) for area in extent.areas] == [(107, 46), (41, 23), (26, 10)]
    assert extent.name == extent.areas[1].name
    (tmp_path / "cut.pbf").write_bytes(path.read_bytes()[:-20_000])
    with pytest.raises(RidgeliftError, match="truncated"):
        read(tmp_path / "cut.pbf", target_round(1.44, 42.51, 1.74, 42.64))
