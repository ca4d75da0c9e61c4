"""Voids, collars and spikes are not ground. Cliffs, the sea and its bed are, and so is unclassified land."""

import laspy
import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.geometry.point_cloud import PointCloud
from ridgelift.core.pointcloud.reading import ScanReader, read_scans
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.terrain.reconstruction.from_files import build_from_files
from ridgelift.core.terrain.reconstruction.height_field.build import build_terrain
from ridgelift.core.terrain.reconstruction.request import TerrainRequest
from ridgelift.core.terrain.settings import StreamSettings, TerrainSettings
from tests.grids import COLUMNS, ROWS, SLOPE, read, usable_heights, write_dem
from tests.support import CORNER, DATA, heights_at, hills, needs_real_data, rms, scattered, write_las

RADIUS = np.hypot(ROWS - 30, COLUMNS - 40)
LOWLAND = SLOPE - 470
REGIONS = {
    "rotated": np.abs(ROWS - 30 + 0.3 * (COLUMNS - 40)) + 0.1 * np.abs(COLUMNS - 40) > 28,
    "one corner": ROWS + 0.5 * COLUMNS < 20,
    "frame": (np.abs(ROWS - 30) > 25) | (np.abs(COLUMNS - 40) > 33),
    "most of it": RADIUS > 12,
    "hole": RADIUS < 6,
}


@pytest.mark.parametrize("region", REGIONS)
@pytest.mark.parametrize("void", [0, -1, -999, 9999, 32767, -32767, -3456.5, -188.8888])
def test_undeclared_voids_are_left_out(tmp_path, region, void):
    is_void = REGIONS[region]
    ground = SLOPE if (region, void) == ("most of it", 0) else LOWLAND  # Low ground would be an island.
    path = write_dem(tmp_path / "a.tif", np.where(is_void, void, ground))
    np.testing.assert_array_equal(read(path).positions[:, 2], ground[~is_void])


@pytest.mark.parametrize("void", [0, -9999, -32768])
def test_a_void_that_resampling_has_blended_into_the_ground_is_left_out_whole(tmp_path, void):
    stored = np.where(REGIONS["hole"] | REGIONS["one corner"], void, SLOPE)
    heights = usable_heights(
        write_dem(tmp_path / "a.tif", ndimage.shift(stored, (0.3, 0.6), order=1, mode="nearest"))
    )
    assert heights.min() > SLOPE.min() - 0.1 and len(heights) > 0.8 * SLOPE.size


def test_a_tile_of_zeros_is_the_sea_only_beside_a_shore(tmp_path):
    zeros = write_dem(tmp_path / "zeros.tif", 0 * SLOPE, corner=(412_160, 5_093_000))
    assert len(read_scans([zeros, write_dem(tmp_path / "a.tif", LOWLAND)], ScanSettings())) == 1
    assert len(read_scans([zeros, write_dem(tmp_path / "a.tif", REAL["beach"])], ScanSettings())) == 2


def test_the_sea_under_a_cliff_gets_no_ditch(tmp_path):
    cloud = read(write_dem(tmp_path / "a.tif", REAL["winding sea cliff"], cell=30))
    assert build_terrain([cloud], TerrainSettings()).vertices[:, 2].min() > -0.5


def test_a_strip_of_zeros_beside_high_ground_is_a_void_unless_all_heights_are_kept(tmp_path):
    path = write_dem(tmp_path / "a.tif", np.where(COLUMNS < 9, 0, SLOPE))
    assert usable_heights(path).min() > 490
    assert usable_heights(path, keep_heights=True).min() == 0


REAL = {
    "beach": np.maximum(SLOPE - 507, 0),
    "island": np.maximum(90 - 4 * RADIUS, 0),
    "straight sea cliff": np.where(COLUMNS < 30, 0, SLOPE - 400),
    "winding sea cliff": np.where(COLUMNS - 8 * np.sin(ROWS / 5) < 30, 0, SLOPE - 400),
    "inland cliff": SLOPE + 600 * (COLUMNS + ROWS / 3 > 50),
    "mesa with sharp corners": SLOPE + 200 * (np.abs(ROWS - 30) + 2 * np.abs(COLUMNS - 40) < 20),
    "island with cliffs": np.where(RADIUS < 20, LOWLAND, 0),
    "lake at 255 m": np.where(RADIUS < 10, 255, SLOPE - 200),
    "plateau": SLOPE + 1100 * (COLUMNS > 45),
    "flat quarry": np.where(RADIUS < 10, 420, SLOPE),
    "needle": SLOPE + np.maximum(300 - 14 * RADIUS, 0),
    "wall": SLOPE + 25 * (COLUMNS == 40),
    "slot canyon": SLOPE - 40 * (np.abs(COLUMNS - 40 - 5 * np.sin(ROWS / 9)) < 0.8),
    "polder": SLOPE / 4 - 128,
    "two plots": np.where(COLUMNS < 30, SLOPE, np.where(COLUMNS < 50, np.nan, SLOPE + 2000)),
}


@pytest.mark.parametrize("name", REAL)
def test_real_ground_stays_whole(tmp_path, name):
    heights = REAL[name]
    np.testing.assert_array_equal(
        usable_heights(write_dem(tmp_path / "a.tif", heights)), heights[heights > -999]
    )


@needs_real_data
@pytest.mark.parametrize("name", ["avaAlr.tif", "avaGar.asc", "avaWog.asc", "fluchthorn.tif", "N44W072.hgt"])
def test_real_mountains_have_no_spikes(name):
    assert read(DATA / "dem" / name).usable().all()


@settings(max_examples=20)
@given(seed=st.integers(0, 999), cell=st.sampled_from([0.5, 2, 30]), rows_at_once=st.sampled_from([7, 60]))
def test_spikes_and_pits_are_noise(tmp_path_factory, seed, cell, rows_at_once):
    random = np.random.default_rng(seed)
    is_spike = random.random(SLOPE.shape) < 0.01
    errors = random.choice([-1, 1], SLOPE.shape) * random.uniform(30, 300, SLOPE.shape)
    path = write_dem(tmp_path_factory.getbasetemp() / "spiky.tif", SLOPE + is_spike * errors, cell=cell)
    batches = ScanReader([path], ScanSettings()).batches(80 * rows_at_once)
    np.testing.assert_array_equal(np.concatenate([each.usable() for _, each in batches]), ~is_spike.ravel())


@pytest.mark.parametrize(("rows", "error"), [([0], 400), ([20, 21], -250), ([30, 31, 32, 33], 5000)])
def test_bad_rows_are_not_ground(tmp_path, rows, error):
    is_bad = np.isin(ROWS, rows)
    heights = usable_heights(write_dem(tmp_path / "a.tif", SLOPE + error * is_bad))
    np.testing.assert_array_equal(heights, SLOPE[~is_bad])


@pytest.mark.parametrize("void", [-9999, -32768, -99999, 32767, -3.4028235e38, 0])
def test_a_grid_saved_as_a_list_loses_its_voids(tmp_path, void):
    listed = np.column_stack([COLUMNS.ravel(), ROWS.ravel(), np.where(RADIUS > 20, void, SLOPE).ravel()])
    np.savetxt(tmp_path / "a.xyz", listed, "%.3f")
    np.testing.assert_allclose(usable_heights(tmp_path / "a.xyz"), SLOPE[RADIUS <= 20], atol=1e-3)


def test_heights_are_found_among_several_bands_and_a_picture_is_still_refused(tmp_path):
    path = write_dem(tmp_path / "a.tif", np.stack([0 * SLOPE + 7, SLOPE / 100, SLOPE]))
    with rasterio.open(path, "r+") as grid:
        grid.descriptions = "count", "Elevation uncertainty", "Elevation"
    np.testing.assert_array_equal(usable_heights(path), SLOPE.ravel())
    with pytest.raises(RidgeliftError, match="picture"):
        read(write_dem(tmp_path / "b.tif", np.stack([SLOPE] * 4).astype(np.uint16)))


def test_an_empty_tile_is_passed_over_unless_all_are_empty(tmp_path):
    laspy.create().write(tmp_path / "none.las")
    empty = tmp_path / "none.las", write_dem(tmp_path / "sea.tif", 0 * SLOPE - 32767)
    cloud = read(*empty, write_dem(tmp_path / "land.tif", SLOPE))
    assert len(cloud.positions) == SLOPE.size
    assert [note.split(":")[0] for note in cloud.notes] == ["none.las", "sea.tif"]
    with pytest.raises(RidgeliftError, match="no points"):
        read(*empty)


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
@pytest.mark.parametrize(("start", "end"), [(0.5, 1), (0.998, 1), (0.4, 0.6)])
def test_a_download_that_left_zeros_is_refused(tmp_path, name, start, end):
    path = write_las(tmp_path / name, scattered(3000))
    content = np.fromfile(path, np.uint8)
    content[int(start * len(content)) : int(end * len(content))] = 0
    content.tofile(path)
    with pytest.raises(RidgeliftError, match="damaged"):
        read(path)


def terrain_from(points, classes):
    cloud = PointCloud(points, np.asarray(classes, np.uint8), np.zeros(len(points), bool))
    return build_terrain([cloud], TerrainSettings(faces=4000))


def error_of(terrain, truth=hills):
    places = scattered(500, size=180, seed=5)[:, :2] + 10
    heights = heights_at(terrain.vertices, terrain.faces, places)
    assert np.isfinite(heights).all()
    return rms(heights - truth(*places.T))


def wooded(count=30_000):
    points = scattered(count, size=200, noise=0.02)
    is_plant = np.random.default_rng(1).random(count) < 0.3
    points[is_plant, 2] += np.random.default_rng(2).uniform(2, 20, is_plant.sum())
    return points, is_plant


@pytest.mark.parametrize("tile_points", [StreamSettings().tile_points, 10_000])
@pytest.mark.parametrize("part", ["half", "middle"])
def test_a_partly_classified_file_gets_a_whole_terrain(tmp_path, part, tile_points):
    points, is_plant = wooded(60_000)
    x, y, _ = (points - CORNER).T
    is_classified = x < 90 if part == "half" else np.hypot(x - 100, y - 100) > 45
    path = write_las(tmp_path / "a.las", points, np.where(is_classified & ~is_plant, 2, 1))
    order = TerrainRequest(
        [path], ScanSettings(), TerrainSettings(faces=30_000), StreamSettings(tile_points), tmp_path
    )
    assert error_of(build_from_files(order)[0]) < 0.1


def test_a_large_roof_at_the_edge_of_a_classified_file_is_not_unclassified_land():
    points = scattered(30_000, size=200)
    is_roof = (points - CORNER)[:, 0] > 120
    points[is_roof, 2] += 12
    terrain = terrain_from(points, np.where(is_roof, 1, 2))
    assert terrain.rms_error < 0.2 and not any("filter" in note for note in terrain.notes)


@pytest.mark.parametrize(("bed", "surface"), [(40, 41), (40, 9), (26, 41)])
def test_a_river_bed_is_ground_and_the_water_over_it_is_not(bed, surface):
    def valley(x, _y):
        return 3 - 8 * np.exp(-(((x - CORNER[0] - 100) / 40) ** 2))

    points = scattered(30_000, size=200, height=valley)
    is_wet = points[:, 2] < 0
    water = points[is_wet][::2] * (1, 1, 0) + (0.1, 0.1, 0)
    terrain = terrain_from(np.vstack([points, water]), [*np.where(is_wet, bed, 2), *[surface] * len(water)])
    assert error_of(terrain, valley) < 0.1


@pytest.mark.parametrize("shape", [(12, 12), (60, 80), (8, 80)])
def test_a_whole_grid_gets_no_note(tmp_path, shape):
    cloud = read(write_dem(tmp_path / "a.tif", SLOPE[: shape[0], : shape[1]]))
    assert build_terrain([cloud], TerrainSettings()).notes == ()
