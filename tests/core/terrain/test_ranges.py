"""Generated ranges, measured on their final grids, and their tiles and files."""

import json
import struct
from functools import cache

import numpy as np
import pytest
import rasterio
from scipy import ndimage

from ridgelift.cli import main
from ridgelift.core.formats.png import as_png
from ridgelift.core.geometry import resampling
from ridgelift.core.geometry.height_field import HeightField
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.terrain.hydrology.drainage import Flow
from ridgelift.core.terrain.mountains.build import measured
from ridgelift.core.terrain.mountains.ranges import RANGES
from ridgelift.core.terrain.mountains.settings import Direction, RangeSettings
from ridgelift.core.terrain.mountains.synthesis import synthesise
from tests import landforms

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@cache
def generated(name="PYRENEES", size=41_000, resolution=513, preview=False, **more):
    return synthesise(RangeSettings(name, size, resolution, **more), Direction(), preview)


@pytest.mark.parametrize("name", RANGES)
def test_each_range_has_the_real_ones_peaks_and_drains(name):
    mountains = generated(name, resolution=1025, seed=len(name))
    heights = mountains.heights
    real = RANGES[name]
    peak_heights, prominences = landforms.peaks(heights)
    assert len(peak_heights) / 41**2 == pytest.approx(real.density, rel=0.3)
    assert landforms.distance(peak_heights, real.heights) < 0.15
    assert landforms.distance(prominences, real.prominences) < 0.15
    assert 0.2 < landforms.concavity(heights, mountains.cell_size) < 0.6
    depths = Flow.over(heights).filled(heights) - heights
    hollows, count = ndimage.label(ndimage.binary_dilation(depths > 0, np.ones((3, 3))), np.ones((3, 3)))
    is_lake = np.append(False, ndimage.maximum(depths, hollows, np.arange(1, count + 1))) > 2
    assert is_lake[hollows[landforms.pits(heights)]].all()


def test_slopes_favour_no_direction_of_the_grid():
    north, east = np.gradient(generated(resolution=1025, seed=8).heights)
    for harmonic in (4, 8):
        assert abs(np.cos(harmonic * np.arctan2(north, east)).mean()) < 0.06


def test_a_seed_gives_one_range_at_every_resolution_and_its_preview_resembles_it():
    assert np.array_equal(generated().heights, generated.__wrapped__().heights)
    preview = generated(preview=True).heights
    for other, is_alike in (
        (generated(), True),
        (generated(resolution=700), True),
        (generated(seed=1), False),
    ):
        assert (
            np.corrcoef(preview.ravel(), resampling.averaged(other.heights, preview.shape).ravel())[0, 1]
            > 0.95
        ) == is_alike


@pytest.mark.parametrize("coast", ["ISLAND", "ISLANDS"])
def test_islands_have_sea_all_round(coast):
    heights = generated(size=12_000, resolution=257, coast=coast).heights
    assert heights[[0, -1]].max() < 0 > heights[:, [0, -1]].max()
    assert 0.1 < (heights > 0).mean() < 0.6
    assert heights.max() > 500


def test_a_terrains_own_statistics_are_measured_and_matched():
    own = measured(HeightField(generated().heights, np.zeros(2), np.full(2, 41_000.0)))
    peak_heights, prominences = landforms.peaks(
        synthesise(RangeSettings(size=30_000, resolution=513, seed=5), Direction(measured=own)).heights
    )
    assert len(peak_heights) / 30**2 == pytest.approx(RANGES["PYRENEES"].density, rel=0.3)
    assert (
        max(landforms.distance(peak_heights, own.heights), landforms.distance(prominences, own.prominences))
        < 0.15
    )


@pytest.mark.parametrize("seed", range(6))
def test_any_settings_give_finite_ground_that_drains(seed):
    random = np.random.default_rng(seed)
    coast = random.choice(["NONE", "ISLAND", "ISLANDS"])
    name = random.choice(list(RANGES))
    settings = RangeSettings(name, random.uniform(2000, 9000), int(random.integers(33, 300)), seed, coast, 0)
    heights = synthesise(settings, Direction(height=random.random((5, 7), np.float32))).heights
    assert heights.shape == (settings.resolution,) * 2
    assert np.isfinite(heights).all()
    assert not landforms.pits(heights).any()


def test_a_black_map_and_a_ridge_outside_are_refused():
    for direction, words in (
        (Direction(np.zeros((4, 4))), "black all over"),
        (Direction(ridges=[np.full((2, 2), 9e4)]), "outside"),
    ):
        with pytest.raises(RidgeliftError, match=words):
            synthesise(RangeSettings(), direction)


def _command(path, *more):
    words = [
        "mountains",
        "--range",
        "rockies",
        "--size",
        "12000",
        "--resolution",
        "257",
        "--seed",
        "3",
        "-o",
        str(path),
    ]
    assert not main([*words, *more])


def test_the_command_writes_one_range_as_a_geotiff_and_a_heightmap(tmp_path):
    (tmp_path / "north.png").write_bytes(as_png(np.repeat([[0] * 8, [255] * 8], 4, axis=0).astype(np.uint8)))
    for name in ("a.tif", "a.png"):
        _command(tmp_path / name, "--where", str(tmp_path / "north.png"))
    with rasterio.open(tmp_path / "a.tif") as grid, rasterio.open(tmp_path / "a.png") as picture:
        heights = grid.read(1)
        shades = picture.read(1)
        assert (grid.res, grid.crs.linear_units, heights.dtype, shades.dtype) == (
            (12_000 / 256,) * 2,
            "metre",
            "f4",
            "u2",
        )
    facts = json.loads((tmp_path / "a.json").read_text())
    assert np.abs(np.interp(shades, (0, 65535), (facts["black"], facts["white"])) - heights).max() < 0.05
    assert heights[:100].mean() > heights[-100:].mean() + 500
    assert (tmp_path / "a_snow.png").exists()


def test_tiles_fit_each_other_at_every_level_of_detail(tmp_path):
    _command(tmp_path / "a.glb", "--faces", "40000", "--tiles", "2")
    data = (tmp_path / "a.glb").read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    tree = json.loads(data[20 : 20 + size])
    borders = {}
    counts = {}

    def read(index, kind):
        view = tree["bufferViews"][tree["accessors"][index]["bufferView"]]
        return np.frombuffer(data, kind, view["byteLength"] // 4, 28 + size + view["byteOffset"]).reshape(
            -1, 3
        )

    for node in (each for each in tree["nodes"] if "LOD" in each["name"]):
        (primitive,) = tree["meshes"][node["mesh"]]["primitives"]
        vertices = read(primitive["attributes"]["POSITION"], "<f4")
        faces = read(primitive["indices"], "<u4")
        a, b, c = vertices[faces.T].astype(float)
        assert np.cross(b - a, c - a)[:, 1].min() > 0
        assert np.cross(b - a, c - a)[:, 1].sum() / 2 == pytest.approx(6000**2)
        borders[node["name"]] = {tuple(each) for each in vertices if abs(each[0]) < 1e-3}
        counts[node["name"]] = len(faces)
    assert len(borders["Tile_0_LOD0"]) > 20
    assert all(
        borders[f"Tile_{tile}_LOD{level}"] == borders["Tile_0_LOD0"] for tile in (0, 1) for level in range(3)
    )
    assert counts["Tile_0_LOD0"] > 3 * counts["Tile_0_LOD1"] > 6 * counts["Tile_0_LOD2"]
