"""The files that `tests/blender/cases.py` reads, under names with spaces and accents."""

import shutil
from pathlib import Path

from tests.maps import RUN, line, square, write_geojson
from tests.support import scattered, write_las, write_photo

_CERTIFICATE = """name = "Mäki"
e1 = 88.65
es = 13.41
gates = 31
t = 6.5
gamma = 34.0
alpha = 11.3
r1 = 105.0
s = 3.0
h = 61.26
n = 107.1
w = 124.0
HS = 140.0
beta_P = 36.3
beta = 33.8
beta_L = 29.7
r_L = 286.6
r2 = 107.0
"""


def write_inputs(parent):
    folder = parent / "mes données"
    folder.mkdir()
    write_las(folder / "hill side é.laz", scattered(6000, size=240, noise=0.01), classes=[2, 2, 1] * 2000)
    write_photo(folder / "vue aérienne.png", pixel=1.2)
    run, lift = (
        line((60, 200), (70, 40), name="Éclair", **RUN),
        line((150, 40), (150, 200), aerialway="t-bar"),
    )
    write_geojson(folder / "plan des pistes é.geojson", run, lift, square(190, 30, 12, building="house"))
    (folder / "mäki 140.toml").write_text(_CERTIFICATE, encoding="utf-8")
    shutil.copy(Path(__file__).parent / "stored" / "version-1.flight", folder / "vol d'été.flight")
    return folder
