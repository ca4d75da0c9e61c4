"""The earthworks report, in the format that its file's ending names."""

from dataclasses import replace
from pathlib import Path

from ...formats.csv_writer import write_csv
from ...runtime.errors import RidgeliftError, about
from ...runtime.files import check_output
from ...runtime.progress import advance, stage
from .cross_sections import cross_section_sheets
from .dxf import write_dxf
from .earthworks import Earthworks
from .frame import framed
from .long_section import long_section_sheet
from .plan import feature_plan, plan_viewport, site_plan
from .primitives import CROWDED_LABELS, Sheet
from .sections import measure_sections
from .svg import write_html
from .volume_table import volume_sheets

ENDINGS = ".html", ".dxf", ".csv"
_CSV_COLUMNS = "name", "cut_m3", "fill_m3"
_CSV_DECIMALS = 2
_MIN_ENLARGEMENT = 1.5  # over the site plan, for a feature to get a plan of its own


def write_earthworks_report(path: Path, earthworks: Earthworks) -> None:
    """Write the volumes as .csv, or the volumes and drawings as .html or .dxf, whole or not at all."""
    check_output(path, ENDINGS)
    features = earthworks.features
    if not features:
        raise RidgeliftError(f"{earthworks.name}: it has no earthworks to report. Add a piste or a ski hill")
    ending = path.suffix.lower()
    if ending == ".csv":
        rows = [
            (f.name, round(float(f.cut), _CSV_DECIMALS), round(float(f.fill), _CSV_DECIMALS))
            for f in features
        ]
        write_csv(path, _CSV_COLUMNS, rows)
        return
    with stage("Drawing", 0.0, 0.6):
        # In CAD, one zooms in on the site plan, and a second plan could not lie at its survey coordinates.
        sheets = draw_sheets(earthworks, with_feature_plans=ending == ".html")
    with stage("Writing", 0.6, 1.0):
        if ending == ".dxf":
            write_dxf(path, sheets)
        else:
            write_html(path, f"Earthworks of {earthworks.name}", _headline_figures(earthworks), sheets)


def draw_sheets(earthworks: Earthworks, with_feature_plans: bool) -> list[Sheet]:
    """Return the framed sheets: the volumes, the site plan, and then each feature's drawings."""
    with about(earthworks.name):
        natural, graded = earthworks.natural.validated(), earthworks.graded.validated()
    earthworks = replace(earthworks, natural=natural, graded=graded)
    measured = measure_sections(earthworks)
    overview = site_plan(earthworks, measured)
    is_crowded = len(measured) > 1 and any(shape.layer == CROWDED_LABELS for shape in overview.shapes)
    sheets = [*volume_sheets(measured), overview]
    for number, sections in enumerate(measured, 1):
        is_enlarged = plan_viewport([sections]).scale * _MIN_ENLARGEMENT <= (overview.scale or 0)
        if with_feature_plans and (is_enlarged or is_crowded) and sections.cross_sections:
            sheets.append(feature_plan(earthworks, sections, measured))
        sheets += [long_section_sheet(sections), *cross_section_sheets(sections)]
        advance(number / len(measured))
    return [framed(sheet, earthworks, number, len(sheets)) for number, sheet in enumerate(sheets, 1)]


def _headline_figures(earthworks: Earthworks) -> dict[str, str]:
    cut = sum(feature.cut for feature in earthworks.features)
    fill = sum(feature.fill for feature in earthworks.features)
    return {"cut": f"{cut:,.0f} m³", "fill": f"{fill:,.0f} m³", "net": f"{cut - fill:z,.0f} m³"}
