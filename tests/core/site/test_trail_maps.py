"""Trail maps and tables of a ridge whose every length and angle is known."""

import csv
from dataclasses import replace
from itertools import combinations
from math import atan, degrees, hypot
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely

from ridgelift.core.geometry.mesh import Mesh
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.resort import regions
from ridgelift.core.site.resort.settings import LandSettings, PisteSettings
from ridgelift.core.site.trail_map.jobs import write_trail_map
from ridgelift.core.site.trail_map.labels import Labeller
from ridgelift.core.site.trail_map.raster import as_pixels
from ridgelift.core.site.trail_map.settings import TrailMapSettings
from ridgelift.core.site.trail_map.shapes import Group, Path, Sheet, rotation
from ridgelift.core.site.trail_map.sources import Camera, LandFeature, LiftLine, Resort, RunSource
from ridgelift.core.site.trail_map.typesetting import as_drawn

SMALL = TrailMapSettings(resolution=400, region="NORTH_AMERICA")
ODD_NAME = '=A<b> & "白馬"'
FROM_SOUTH = Camera(
    np.array([0, -3000, 300.0]),
    np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0.0)]),
    np.array([(-0.5, -0.25), (0.5, 0.25)]),
)


def run(name, *points, **settings):
    return RunSource(name, [np.array(points, float)], PisteSettings(**settings))


def ridge(*runs, **others):
    """Return a resort on a ridge along X, which is 500 m high and falls by a half to the north and south."""
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(-1000, 1000, 41)] * 2))
    corners = np.arange(41 * 41).reshape(41, 41)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack([corners + (0, 1, 42), corners + (0, 42, 41)])
    return Resort("Ridge", Mesh(np.column_stack([x, y, 500 - np.abs(y) / 2]), faces), runs, **others)


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def texts_of(element):
    return [text.text for text in element.findall(".//{*}text")]


def lines_of(svg):
    """Return the colour and the points of each run's first line, by its name."""
    found = {}
    for group in svg.find("*[@id='runs']"):
        points = [pair.strip("ML").split(",") for pair in group[0].get("d").split()]
        found[next(iter(group.attrib.values()))] = group[0].get("stroke"), np.array(points, float)
    return found


def test_the_table_joins_pieces_and_measures_lines_and_outlines(tmp_path):
    resort = ridge(
        run("Fall", (0, -100), (0, -400), difficulty="EASY"),
        run("Fall", (0, -800), (0, -400), difficulty="EXPERT"),
        run(ODD_NAME, (0, -100), (400, -400)),
        run("Bowl", (-500, -200), (-300, -200), (-300, -600), (-500, -600), (-500, -200)),
        run("Elsewhere", (5000, 0), (6000, 0)),
    )
    write_trail_map(tmp_path / "runs.csv", resort, SMALL)
    odd, bowl, fall = rows_of(tmp_path / "runs.csv")
    assert (odd["name"], odd["difficulty"], fall["difficulty"]) == (f"'{ODD_NAME}", "intermediate", "expert")
    for row, length, drop in ((fall, 700, 350), (odd, 500, 150), (bowl, 400, 200)):
        figures = [float(row[key]) for key in ("length_m", "slope_length_m", "drop_m", "steepest_pitch_deg")]
        assert figures == pytest.approx(
            [length, hypot(length, drop), drop, degrees(atan(drop / length))], 0.005
        )


def test_the_default_view_faces_the_runs_and_names_each_once(tmp_path):
    square = np.array([(0, 0), (80, 0), (80, 80), (0, 80), (0, 0.0)])
    resort = ridge(
        run("Fall", (0, 100), (0, 400), difficulty="INTERMEDIATE"),
        run("Fall", (0, 400), (0, 800), difficulty="INTERMEDIATE"),
        run(ODD_NAME, (100, 100), (500, 800), difficulty="EXPERT"),
        lifts=[LiftLine("Bar", np.array([(-400, 800), (-100, 100.0)]), "T_BAR")],
        land=[LandFeature([square + (100, 700)], LandSettings(kind="LAKE"))],
        buildings=[square / 4 + (-200, 750)],
        credit="© Surveyors",
    )
    assert write_trail_map(tmp_path / "map.svg", resort, SMALL) == []
    svg = ElementTree.parse(tmp_path / "map.svg").getroot()
    assert sorted(texts_of(svg.find("*[@id='names']"))) == [ODD_NAME, "Bar", "Fall"]
    assert texts_of(svg.find("*[@id='legend']")) == ["More difficult", "Experts only", "T-Bar", "© Surveyors"]
    assert len(svg.find("*[@id='lakes']")) == 1
    (color, fall), (_, odd) = lines_of(svg)["Fall"], lines_of(svg)[ODD_NAME]
    assert color == regions.BLUE
    assert fall[-1, 1] - fall[0, 1] > 40  # It leads down the page,
    assert odd[-1, 0] < fall[-1, 0]  # and from the north, east is on the left.
    assert len(rows_of(tmp_path / "map.csv")) == 2


def test_a_camera_projects_exactly_and_the_mountain_hides_what_is_behind_it(tmp_path):
    runs = run("Over", (300, -800), (300, 700)), run("Back", (0, 200), (0, 800))
    warnings = write_trail_map(tmp_path / "map.svg", ridge(*runs, camera=FROM_SOUTH), SMALL)
    assert warnings == ["Out of sight in this view: Back"]
    svg = ElementTree.parse(tmp_path / "map.svg").getroot()
    assert "Back" not in texts_of(svg)
    ((_, over),) = lines_of(svg).values()
    assert over[-1] == pytest.approx((210 + 420 * 300 / 2200, 105 + 420 * 200 / 2200), abs=0.1)
    assert over[0] == pytest.approx((210 + 420 * 300 / 3000, 105 - 420 * 200 / 3000), abs=2)  # the crest
    turned = replace(FROM_SOUTH, axes=FROM_SOUTH.axes * (-1, -1, 1))
    with pytest.raises(RidgeliftError, match="sees none"):
        write_trail_map(tmp_path / "map.svg", ridge(*runs, camera=turned), SMALL)


def test_only_an_earlier_table_is_replaced(tmp_path):
    resort = ridge(run("Fall", (0, -100), (0, -800)), camera=FROM_SOUTH)
    (table := tmp_path / "map.csv").write_text("name,price\n")
    with pytest.raises(RidgeliftError, match="in the way"):
        write_trail_map(tmp_path / "map.svg", resort, SMALL)
    assert (list(tmp_path.iterdir()), table.read_text()) == ([table], "name,price\n")
    write_trail_map(table, ridge(run("Old", (0, -100), (0, -800))), SMALL)
    write_trail_map(tmp_path / "map.png", resort, SMALL)
    assert [row["name"] for row in rows_of(table)] == ["Fall"]


def test_crowded_labels_all_find_room_and_never_overlap():
    lines = list(np.random.default_rng(0).uniform(80, 130, (40, 2, 2)))
    labeller = Labeller(210, 210, lines)
    corners = np.array([(-10, -1.5), (10, -1.5), (10, 1.5), (-10, 1.5)])
    placements = [labeller.place([line], (20, 3), is_on_line=False) for line in lines]
    boxes = [shapely.Polygon(corners @ rotation(each.angle) + each.position) for each in placements]
    assert not any(first.intersects(second) for first, second in combinations(boxes, 2))
    assert all(abs(each.angle) <= 90 for each in placements)


def test_fills_and_strokes_cover_their_areas():
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0.0)])
    frame = Path([20 * square + 5.3, 10 * square[::-1] + 10], fill="#000000")
    stroke = Path([np.array([(40, 10), (70, 50.0)])], "#000000", 2)
    for path, area in ((frame, 300), (stroke, 100 + np.pi)):
        sheet = Sheet("", 100, 100, np.full((200, 200, 3), 255, np.uint8), [Group("", [path])])
        assert (1 - as_pixels(sheet, {})[..., 0] / 255).sum() / 4 == pytest.approx(area, 0.01)


def test_the_region_goes_by_the_place():
    places = {
        "NORTH_AMERICA": [(-71.7, 44.2), (-123, 50.1), (168.8, -45)],
        "JAPAN": [(137.8, 36.7), (140.7, 42.9)],
        "EUROPE": [(1.7, 42.5), (128.7, 37.6), (-70.3, -33.3)],
    }
    for region, positions in places.items():
        assert {regions.region_at(*position) for position in positions} == {region}
    to_survey = np.eye(4)
    to_survey[:2, 3] = 284_000, 4_894_000
    cannon = ridge(to_survey=to_survey, crs="EPSG:32619")
    assert regions.region_of(cannon.ground, cannon.to_survey, cannon.crs) == "NORTH_AMERICA"


def test_right_to_left_names_are_reversed_and_joined():
    assert as_drawn("\u05d0\u05d1 12") == "12 \u05d1\u05d0"
    assert as_drawn("Mt \u062c\u0628\u0644") == "Mt \ufede\ufe92\ufe9f"
