import csv
import errno
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pytest
from ezdxf import recover

from ridgelift.core.formats.csv_writer import write_csv
from ridgelift.core.geometry.mesh import Mesh, concatenate_meshes
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.drawings import frame
from ridgelift.core.site.drawings.earthworks import Earthworks, Feature
from ridgelift.core.site.drawings.lettering import text_width
from ridgelift.core.site.drawings.primitives import Area, Polyline, Text
from ridgelift.core.site.drawings.report import ENDINGS, draw_sheets, write_earthworks_report
from ridgelift.core.site.drawings.sections import measure_sections

ORIGIN = np.array([412_000.25, 5_093_000.75])
AWKWARD_NAMES = [
    "Åsen 雪山 лыжня",
    "<script>a & b</script>",
    '=SUM(1,"2")',
    "two\nlines\r0\nEOF",
    r"a\Pb \U+0041 {\C1;c} 5%%d %%% ^J^",
]


def sheet_of(height):
    """A mesh with 1 m cells, 120 m wide and 200 m long, with x = 0 down its middle."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(-60.0, 61), np.arange(201.0)))
    first = (np.arange(200)[:, None] * 121 + np.arange(120)).ravel()
    faces = np.vstack([first[:, None] + (0, 1, 122), first[:, None] + (0, 122, 121)])
    return Mesh(np.column_stack([x + ORIGIN[0], y + ORIGIN[1], height(x, y)]), faces)


def slope(x, y):
    return 1000 + 0.2 * y


def cutting(x, y):
    """It is 20 m wide and 4 m deep, with banks of 1:2, so its section is 112 m²."""
    return slope(x, y) - np.clip(4 - (np.abs(x) - 10) / 2, 0, 4)


def strip(name="Run", top=190, bottom=10, x=0):
    ring = np.array([(-10, top), (10, top), (10, bottom), (-10, bottom), (-10, top)]) + ORIGIN + (x, 0)
    centre_line = np.array([(x, top), (x, top - 1), (x, top - 1), (x, bottom)]) + ORIGIN
    return Feature(name, 20_160.0, 160.004, centre_line, 10.0, [ring])


def site(*features, natural=slope, graded=cutting):
    return Earthworks("Fjell", sheet_of(natural), sheet_of(graded), list(features or [strip()]), "UTM 32N")


def svg_sheets(folder, earthworks):
    write_earthworks_report(folder / "report.html", earthworks)
    page = (folder / "report.html").read_text(encoding="utf-8")
    return [ElementTree.fromstring(svg) for svg in re.findall(r"(?s)<svg.*?</svg>", page)]


def texts(element):
    return [text.text for text in element.iter("text")]


def paths(svg, layer):
    """The points of each line on a layer, in millimetres."""
    found = svg.findall(f"g[@class='{layer}']/path")
    numbers = (np.array(re.findall(r"-?[\d.]+", path.get("d")), float) for path in found)
    return [each.reshape(-1, 2).cumsum(axis=0) for each in numbers]


def dxf_of(folder, earthworks):
    write_earthworks_report(folder / "report.dxf", earthworks)
    document, auditor = recover.readfile(folder / "report.dxf")
    assert not auditor.errors and not auditor.fixes
    return document


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_a_cutting_has_its_known_section():
    (sections,) = measure_sections(site())
    assert [each.chainage for each in sections.cross_sections if each.chainage % 20 == 0] == [
        *range(20, 180, 20)
    ]
    for section in sections.cross_sections:
        assert section.areas() == pytest.approx((112, 0), abs=0.01)
        assert section.edges == pytest.approx((-10, 10))
        assert section.daylights == pytest.approx((-18, 18), abs=0.1)


def test_a_bench_is_cut_on_the_left_of_someone_going_down_it(tmp_path):
    def bench(x, y):
        beyond = np.maximum(np.abs(x) - 10, 0)
        return 500 + np.clip(x / 4, -beyond / 2, beyond * 0.75)

    earthworks = site(natural=lambda x, y: 500 + x / 4, graded=bench)
    section = measure_sections(earthworks)[0].cross_sections[0]
    assert section.areas() == pytest.approx((18.75, 25), abs=0.01)
    assert section.daylights == pytest.approx((-15, 20), abs=0.1)
    expected = {
        "Cut 18.8 m², fill 25.0 m²",
        "1:1.3",
        "1:2.0",
        "Cut 2.50",
        "Fill 2.50",
        "5.00",
        "20.00",
        "10.00",
    }
    assert expected <= {
        text.replace("18.7 ", "18.8 ") for text in texts(svg_sheets(tmp_path, earthworks)[-1])
    }


def test_sections_of_a_curve_are_radial_and_need_no_outline():
    angles = np.pi * np.linspace(0, 1, 400) ** 1.5
    arc = 35 * np.column_stack([np.cos(angles), np.sin(angles)]) + ORIGIN + (0, 100)
    earthworks = site(
        Feature("Bend", 1, 1, arc, 5.0, []),
        natural=lambda x, y: 0 * x,
        graded=lambda x, y: np.clip(3 - (np.abs(np.hypot(x, y - 100) - 35) - 5) / 2, 0, 3),
    )
    (sections,) = measure_sections(earthworks)
    assert sections.alignment.length == pytest.approx(35 * np.pi, rel=1e-4)
    assert len(sections.cross_sections) >= 5
    for section in sections.cross_sections:  # The far side of the ring is in reach, and is not counted.
        assert section.areas() == pytest.approx((0, 48), abs=0.2)


def test_a_bank_ends_where_that_of_a_neighbour_begins():
    def beside_a_fill(x, y):
        return cutting(x, y) + np.clip((x - 18) / 2, 0, 3)

    section = measure_sections(site(graded=beside_a_fill))[0].cross_sections[0]
    assert section.areas() == pytest.approx((112, 0), abs=0.01)


def test_the_greatest_cut_and_fill_are_dimensioned_and_get_sections(tmp_path):
    def humps(x, y):
        return slope(x, y) + np.maximum(3 - np.abs(y - 140) / 2, 0) - np.maximum(2 - np.abs(y - 60) / 2, 0)

    sheets = svg_sheets(tmp_path, site(natural=humps, graded=slope))
    words = "|".join(texts(sheets[2]))
    assert re.search(r"Greatest cut (2.99|3.00) at CH 50.0", words)
    assert re.search(r"Greatest fill (1.99|2.00) at CH 130.0", words)
    assert {"CH 50", "CH 130"} <= {text for sheet in sheets[3:] for text in texts(sheet)}


def test_the_html_prints_at_its_stated_scales(tmp_path):
    table, plan, long_section, cross_sections, *_ = sheets = svg_sheets(tmp_path, site())
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "@page { size: 420mm 297mm; margin: 0 }" in page
    assert not re.search(r"src=|url\(|https?:", page)
    for sheet in sheets:
        assert [sheet.get(key) for key in ("width", "height", "viewBox")] == ["420mm", "297mm", "0 0 420 297"]
    assert {"20,160", "160", "20,000", "Total"} <= set(texts(table))

    assert {"1:1000", "N", "Run", "412000 E", "5093100 N", "CH 100", "1020", "Depth of cut"} <= set(
        texts(plan)
    )
    assert np.ptp(np.vstack(paths(plan, "FEATURE-OUTLINES")), axis=0) == pytest.approx((20, 180), abs=0.02)

    assert "1:750" in texts(long_section)
    assert np.ptp(paths(long_section, "GROUND-DESIGN")[0], axis=0) == pytest.approx((240, 48), abs=0.02)
    assert {"Length 180.00", "Fall 36.00", "-20.0", "1038.00", "1034.00", "-4.00"} <= set(texts(long_section))

    scale = int(texts(cross_sections)[-3].removeprefix("1:"))
    design = paths(cross_sections, "GROUND-DESIGN")[0]
    floor = design[design[:, 1] > design[:, 1].max() - 0.02]
    assert np.ptp(floor[:, 0]) == pytest.approx(20_000 / scale, abs=0.02)
    assert np.ptp(design[:, 1]) == pytest.approx(4_000 / scale, abs=0.02)


def test_the_dxf_plan_is_in_survey_metres(tmp_path):
    document = dxf_of(tmp_path, site())
    model = document.modelspace()
    assert document.units == ezdxf.units.M
    (outline,) = model.query("LWPOLYLINE[layer=='FEATURE-OUTLINES']")
    assert outline.closed
    assert np.array(outline.get_points("xy")) == pytest.approx(strip().outlines[0][:-1], abs=1e-3)
    for layer, surface in ("MAJOR", cutting), ("MINOR", cutting), ("EXISTING", slope):
        contours = model.query(f"LWPOLYLINE[layer=='CONTOURS-{layer}']")
        assert len(contours) > 5
        for contour in contours:
            x, y = (np.array(contour.get_points("xy")) - ORIGIN).T
            assert surface(x, y) == pytest.approx(contour.dxf.elevation, abs=0.05)
    shallowest = np.array(model.query("HATCH[layer=='CUT']")[0].paths[0].vertices)[:, 0] - ORIGIN[0]
    assert (shallowest.min(), shallowest.max()) == pytest.approx((-18, 18), abs=0.3)
    assert not model.query("HATCH[layer=='FILL']")
    viewport = document.layouts.get("2 Site plan").query("VIEWPORT")[-1]
    assert viewport.dxf.view_height / viewport.dxf.height == pytest.approx(1)  # 1:1000


def test_dxf_dimensions_measure_true_metres_under_exaggeration(tmp_path):
    earthworks = site(natural=lambda x, y: slope(x, y / 10), graded=lambda x, y: cutting(x, y / 10))
    document = dxf_of(tmp_path, earthworks)
    shown, factors = set(), set()
    for dimension in document.modelspace().query("DIMENSION"):
        factor = document.dimstyles.get(dimension.dxf.dimstyle).dxf.dimlfac
        (figure,) = (entity.text for entity in dimension.virtual_entities() if entity.dxftype() == "MTEXT")
        assert f"{dimension.get_measurement() * factor:.2f}" in figure
        shown.add(figure)
        factors.add(factor)
    assert {"Length 180.00", "Fall 3.60", "20.00", "8.00", "Cut 4.00"} <= shown
    assert factors == {1, 0.2}


def test_the_csv_has_a_row_for_each_feature(tmp_path):
    write_earthworks_report(tmp_path / "report.CSV", site(strip("A"), strip("B")))
    expected = [["name", "cut_m3", "fill_m3"], ["A", "20160.0", "160.0"], ["B", "20160.0", "160.0"]]
    assert csv_rows(tmp_path / "report.CSV") == expected


def test_csv_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "table.csv", ["a"], [["=1", "+1", "-1", "@a", "\t=1", "a=1", -1.5]])
    assert csv_rows(tmp_path / "table.csv")[1] == ["'=1", "'+1", "'-1", "'@a", "'\t=1", "a=1", "-1.5"]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(tmp_path, name):
    earthworks = replace(site(strip(name)), name=name, crs_name=name)
    printed = re.sub(r"[\r\n]", " ", name)
    write_earthworks_report(tmp_path / "report.csv", earthworks)
    assert csv_rows(tmp_path / "report.csv")[1][0].removeprefix("'") == name
    assert texts(svg_sheets(tmp_path, earthworks)[0]).count(printed) == 3
    assert "<script" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    (label,) = dxf_of(tmp_path, earthworks).modelspace().query("MTEXT[layer=='FEATURE-NAMES']")
    assert label.plain_text(fast=False) == printed


def test_a_crowded_site_keeps_all_its_features_and_stays_in_the_frame():
    features = [
        strip(f"{index} " + "long " * index, 190 - index, 150 - index, index - 16) for index in range(32)
    ]
    sheets = draw_sheets(site(*features), with_feature_plans=False)
    assert [sheet.title for sheet in sheets[:3]] == ["Volumes", "Volumes", "Site plan"]
    assert sum(shape.layer.name == "FEATURE-NAMES" for shape in sheets[2].shapes) == 32
    assert sum(sheet.title == "Long section" for sheet in sheets) == 32
    for shape in (shape for sheet in sheets for shape in sheet.shapes):
        if isinstance(shape, Polyline | Area):
            x = (shape.points if isinstance(shape, Polyline) else shape.rings[0])[:, 0]
            assert frame.LEFT <= x.min() <= x.max() <= frame.RIGHT
        elif isinstance(shape, Text) and shape.alignment == "left":
            assert shape.position[0] + text_width(shape.text, shape.height) <= frame.RIGHT


def test_a_small_feature_gets_a_plan_of_its_own_in_html(tmp_path):
    sheets = svg_sheets(tmp_path, site(strip("Long", x=-30), strip("Short", 120, 100, x=40), graded=slope))
    assert [text for sheet in sheets for text in texts(sheet) if text.startswith("Plan")] == ["Plan: Short"]


@pytest.mark.parametrize(
    "features",
    [
        [strip(top=260, bottom=-90)],
        [strip(x=55)],
        [strip(x=900)],
        [strip(), strip(x=900)],
        [strip(top=99, bottom=97)],
    ],
    ids=["ends off", "edge off", "all off", "one off", "short"],
)
def test_features_may_leave_the_terrain(tmp_path, features):
    earthworks = site(*features)
    words = [text for sheet in svg_sheets(tmp_path, earthworks) for text in texts(sheet)]
    assert not re.search(r"\bnan", (tmp_path / "report.html").read_text(encoding="utf-8"))
    is_off = features[-1].centre_line[0, 0] > ORIGIN[0] + 60
    assert ("The centre line lies off the terrain." in words) == is_off
    dxf_of(tmp_path, earthworks)
    assert "\nnan\n" not in (tmp_path / "report.dxf").read_text(encoding="utf-8")


def test_level_ground_with_a_hole_and_duplicate_vertices_is_drawn(tmp_path):
    level = sheet_of(lambda x, y: 0 * x)
    is_kept = np.abs(level.vertices[level.faces, 1].mean(axis=1) - ORIGIN[1] - 90) > 15
    holed = Mesh(level.vertices, level.faces[is_kept])
    earthworks = replace(site(), natural=level, graded=concatenate_meshes([holed, holed]))
    chainages = [section.chainage for section in measure_sections(earthworks)[0].cross_sections]
    assert chainages == [20, 40, 60, 80, 120, 140, 160]
    assert "Cut 0.0 m², fill 0.0 m²" in texts(svg_sheets(tmp_path, earthworks)[-1])


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_site_with_no_features_is_refused(tmp_path, ending):
    with pytest.raises(RidgeliftError, match="Fjell: it has no earthworks"):
        write_earthworks_report(tmp_path / f"report{ending}", replace(site(), features=[]))
    assert not list(tmp_path.iterdir())


def test_bad_input_is_named(tmp_path):
    with pytest.raises(RidgeliftError, match=r"must end in \.html or \.dxf or \.csv"):
        write_earthworks_report(tmp_path / "report.pdf", site())
    with pytest.raises(RidgeliftError, match="Dot: its centre line has no length"):
        write_earthworks_report(
            tmp_path / "report.dxf", site(replace(strip("Dot"), centre_line=ORIGIN[None]))
        )


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_full_disk_leaves_the_earlier_report_whole(tmp_path, monkeypatch, ending):
    def open_on_full_disk(file, mode="r", *args, **options):
        opened = real_open(file, mode, *args, **options)
        if "w" in mode and Path(file).name == path.name:
            opened.close()
            raise OSError(errno.ENOSPC, "No space left on device")
        return opened

    path, real_open = tmp_path / f"report{ending}", open
    path.write_text("earlier")
    monkeypatch.setattr("io.open", open_on_full_disk)
    with pytest.raises(RidgeliftError, match="No space left"):
        write_earthworks_report(path, site())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"
