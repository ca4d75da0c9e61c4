"""Text files as people save them."""

import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.pointcloud.reading import read_scans
from ridgelift.core.runtime.errors import RidgeliftError
from tests.support import scattered

POINTS = scattered(200).round(2)
ROWS = [f"{x:.2f},{y:.2f},{z:.2f}" for x, y, z in POINTS]
NAMES = [("X", "Y", "Z"), ("Easting (m)", "Northing (m)", "Höhe (m)"), ("POINT_X", "POINT_Y", "elevation")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(text, encoding="utf-8", **settings):
        path.write_bytes(text.encode(encoding))
        return read_scans([path], ScanSettings(**settings))[0].positions

    path = tmp_path_factory.mktemp("text") / "points.csv"
    return read


@given(
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", " .", " ,", "|.", ",,"]),
    names=st.sampled_from([None, *NAMES]),
    order=st.permutations(range(4)),
    title=st.sampled_from(["", "Survey of 3 May 2024\n\n", "# 1 2 3\n"]),
    gap=st.sampled_from(["\n", "\n\n", "\r\n", "\r"]),
    is_quoted=st.booleans(),
    is_grouped=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_way_of_saving_gives_the_same_points(
    read, marks, names, order, title, gap, is_quoted, is_grouped, encoding
):
    delimiter, decimal = marks
    is_quoted |= delimiter == decimal or (delimiter == "," and is_grouped)
    spelling = str.maketrans({".": decimal, ",": ".,".replace(decimal, "") * is_grouped})
    rows = [[*(f"{each:,.2f}".translate(spelling) for each in point), "kerb"] for point in POINTS]
    if names:
        rows = [[row[at] for at in order] for row in [(*names, "Remark"), *rows]]
    lines = (delimiter.join(f'"{cell}"' if is_quoted else cell for cell in row) for row in rows)
    np.testing.assert_array_equal(read(title + gap.join(lines), encoding), POINTS)


def test_empty_rows_a_second_header_a_footer_and_a_missing_height_are_passed_over(read):
    rows = ["X,Y,Z", "m,m,m", "1.5,2.5,", *ROWS[:90], ",,", "X,Y,Z", "1,2,NA", *ROWS[90:], "End of file", ""]
    np.testing.assert_array_equal(read("\n".join(rows)), POINTS)


def test_a_header_can_name_feet_or_degrees(read):
    np.testing.assert_allclose(read("\n".join(["E (ft),N (ft),Z (m)", *ROWS])), POINTS * (0.3048, 0.3048, 1))
    longitudes, latitudes = pyproj.Proj(32632)(*POINTS[:, :2].T, inverse=True)
    rows = [f"{y},{x},{z}" for x, y, z in zip(longitudes, latitudes, POINTS[:, 2], strict=True)]
    np.testing.assert_allclose(read("\n".join(["lat,lon,alt", *rows])), POINTS, rtol=0, atol=1e-4)
    with pytest.raises(RidgeliftError, match="look like degrees"):
        read("\n".join(rows))


def test_numbered_points_need_their_columns_named(read):
    text = "\n".join(f"{number},{y},{x},{z}" for number, (x, y, z) in enumerate(POINTS, 1))
    with pytest.raises(RidgeliftError, match="either order"):
        read(text)
    np.testing.assert_array_equal(read(text, columns="id,y,x,z"), POINTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n".join([*ROWS, "1.5,2.5,9O0.1", *ROWS]), "line 201 has '9O0.1'"),
        ("\n".join([*ROWS, "1.5,2.5", *ROWS]), "line 201 has 2 of 3"),
        ("\n".join([*ROWS, "1.5,2.5,3,5", *ROWS]), "line 201 has 4 columns"),
        ("\n".join(["X,Y,Z", "ca. 1.5,2.5,3.5", *ROWS]), "line 2 has 'ca. 1.5'"),
        ("\n".join(ROWS)[:-3], "truncated"),
        ("\n".join(ROWS)[:-12], "truncated"),
        ("\n".join(["X,Y,Moisture", *ROWS]), r"columns \(X, Y, Moisture\) is Z"),
        ("\n".join(["X,Y,Z", *ROWS]).replace(".", ","), "commas also mark decimals"),
        ("412,000\t345,000\t1,234\n412,010\t345,000\t1,236\n", "decimals or thousands"),
        ("\n".join(["X,Y,Antenna Height,Ground Elevation", *(f"{row},7.5" for row in ROWS)]), "set Columns"),
        ("Dear all,\nthe scan follows.\n", "no rows of three"),
    ],
    ids=range(11),
)
def test_what_is_unclear_is_named(read, text, cause):
    with pytest.raises(RidgeliftError, match=cause):
        read(text)
