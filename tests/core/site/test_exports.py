"""Heightmaps, their side files, and the tiles of a .glb, from arrays."""

import csv
import json
from collections import Counter
from dataclasses import replace

import numpy as np
import OpenEXR
import pytest
import rasterio
import trimesh
from scipy.spatial import Delaunay

from ridgelift.core.formats.decimals import as_decimals
from ridgelift.core.geometry.height_field import HeightField, mesh_heights_at
from ridgelift.core.geometry.mesh import Mesh
from ridgelift.core.geometry.mesh_decimation import closest_on_mesh
from ridgelift.core.geometry.transforms import compose, matrices_from_rotation_vectors
from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.export.level import Ground, Level, Prop
from ridgelift.core.site.export.settings import ExportSettings
from ridgelift.core.site.export.write import write_level
from ridgelift.core.terrain.mountains.details import encode_detail
from tests.reading_glb import Glb

ORIGIN = 500_000, 5_000_000, 700


def hills(x, y):
    return 0.2 * y + 6 * np.sin(x / 23) * np.cos(y / 31)


def sheet(is_scattered=False):
    """Rolling ground of 400 by 300 m."""
    xy = np.mgrid[0:400:121j, 0:300:91j].reshape(2, -1).T
    if is_scattered:
        xy = np.random.default_rng(1).uniform(0, (400, 300), (11_000, 2))
    return np.column_stack([xy, hills(*xy.T)]), Delaunay(xy).simplices


def square(west, south, size, height):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size + (west, south)
    return Mesh(np.column_stack([corners, np.full(4, height)]), np.array([[0, 1, 2], [0, 2, 3]]))


@pytest.fixture
def level():
    """A piste at 9 m in one hole and a floor at 70 m in another, a lake, two trees, and overlapping paint."""
    vertices, faces = sheet()
    x, y, _ = vertices[faces].mean(axis=1).T
    is_hole = (np.abs(y - 150) < 20) & ((np.abs(x - 100) < 20) | (np.abs(x - 300) < 20))
    masks = np.random.default_rng(0).random((len(vertices), 5)) * (vertices[:, :1] > 30)
    matrices = compose(
        3 * matrices_from_rotation_vectors([[0, 0, np.pi / 2]] * 2), [[10, 20, 5], [30, 40, 6]]
    )
    return Level(
        "Fell",
        Ground(vertices, faces[~is_hole], masks=masks),
        ORIGIN,
        groomed=[square(80, 130, 40, 9)],
        set_into=[square(280, 130, 40, 70)],
        water=[square(0, 0, 300, 4)],
        props=[Prop('=cmd|"a",\nb', [], matrices, group="Trees")],
    )


def pixels(path):
    with rasterio.open(path) as picture:
        return picture.read()


def heights_in(path):
    """In metres, north row first."""
    if path.suffix == ".tif":
        return pixels(path)[0]
    if path.suffix == ".exr":
        return OpenEXR.File(str(path)).channels()["Y"].pixels
    facts = json.loads(path.with_suffix(".json").read_text())
    is_raw = path.suffix == ".r16"
    shades = np.fromfile(path, "<u2").reshape(facts["height"], facts["width"]) if is_raw else pixels(path)[0]
    return np.interp(shades, (0, 65535), (facts["black"], facts["white"]))


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.r16", "a.exr"])
def test_a_heightmap_has_the_ground_and_what_is_set_into_it(level, tmp_path, name):
    write_level(tmp_path / name, level, ExportSettings(resolution=201))
    heights = heights_in(tmp_path / name) - ORIGIN[2]
    assert heights.shape == ((151, 201) if name == "a.tif" else (201, 201))
    x, y = np.meshgrid(np.linspace(0, 400, 201), np.linspace(300, 0, len(heights)))
    assert heights[(abs(x - 100) < 19) & (abs(y - 150) < 19)] == pytest.approx(9, abs=2e-3)
    assert heights[(abs(x - 300) < 19) & (abs(y - 150) < 19)] == pytest.approx(70, abs=2e-3)
    assert np.abs(heights - hills(x, y))[abs(y - 150) > 21].max() < 0.05


def test_a_ranges_detail_is_added_back_but_not_on_earthworks(tmp_path):
    vertices, faces = sheet()
    x, y = np.meshgrid(np.linspace(0, 400, 401), np.linspace(0, 300, 301))
    fine = (hills(x, y) + 0.5 * np.sin(x * 2)).astype(np.float32)
    detail = encode_detail(HeightField(fine, np.zeros(2), np.array([400.0, 300])), vertices, faces)
    graded = vertices.copy()
    graded[vertices[:, 0] < 100, 2] = 100
    ground = Ground(graded, faces, detail=detail, natural=Mesh(vertices, faces))
    write_level(tmp_path / "a.exr", Level("Fell", ground), ExportSettings())
    heights = heights_in(tmp_path / "a.exr")[::-1]
    assert heights[x < 96] == pytest.approx(100, abs=1e-3)
    assert np.abs(heights - fine)[x > 110].max() < 0.01


@pytest.mark.parametrize(
    ("name", "resolution", "engine", "size"),
    [("a.png", 500, "UNITY", 513), ("a.r16", 500, "UNREAL", 505), ("a.r16", 0, "ANY", 2049)],
)
def test_each_engines_scales_give_the_true_size_and_heights(tmp_path, name, resolution, engine, size):
    level = Level("Fell", Ground(*sheet()), ORIGIN)
    write_level(tmp_path / name, level, ExportSettings(resolution=resolution, engine=engine))
    facts, heights = json.loads((tmp_path / "a.json").read_text()), heights_in(tmp_path / name)
    unity, unreal = facts["unity"], facts["unreal"]
    assert heights.shape == (size, size)
    assert (unity["fits"], unreal["fits"]) == (engine != "UNREAL", engine == "UNREAL")
    lowest, highest = level.ground.vertices[:, 2].min() + 700, level.ground.vertices[:, 2].max() + 700
    assert [*unity["terrain_size"], unity["position_y"]] == pytest.approx(
        [400, highest - lowest, 300, lowest], abs=0.05
    )
    assert np.multiply(unreal["scale"][:2], size - 1) == pytest.approx((40_000, 30_000))
    ends = unreal["location_z"] + unreal["scale"][2] * np.array([-256, 255.992])
    assert ends / 100 == pytest.approx((lowest, highest), abs=0.05)


def test_splat_weights_sum_to_one_with_pistes_and_water(level, tmp_path):
    write_level(tmp_path / "a.png", level, ExportSettings(resolution=101))
    facts = json.loads((tmp_path / "a.json").read_text())
    splats = np.vstack([pixels(tmp_path / name) for name in facts["splat_maps"]])
    assert (splats.sum(axis=0) == 255).all()
    assert (splats[:7] == np.vstack([pixels(tmp_path / name) for name in facts["weight_maps"]])).all()
    layers = dict(zip(facts["layers"], splats, strict=False))
    x, y = np.meshgrid(np.linspace(0, 400, 101), np.linspace(300, 0, 101))
    assert ((layers["piste"] == 255) == ((abs(x - 100) <= 20) & (abs(y - 150) < 20)))[
        abs(abs(x - 100) - 20) > 1
    ].all()
    assert (layers["water"][(hills(x, y) < 3.8) & (x < 299)] == 255).all()
    assert not layers["water"][hills(x, y) > 4.2].any()
    assert (layers["grass"][(x < 25) & (y > 100)] == 255).all()
    assert all(layer.any() for layer in layers.values())


def test_the_plant_list_keeps_a_name_as_text(level, tmp_path):
    write_level(tmp_path / "a.png", level, ExportSettings(resolution=33))
    with (tmp_path / "a_plants.csv").open(newline="") as file:
        _, first, second = csv.reader(file)
    assert first == ["Trees", '\'=cmd|"a",\nb', "10", "20", "705", "90", "3", "3", "3"]
    assert second[2:5] == ["30", "40", "706"]


def test_decimals_are_written_as_python_would():
    values = np.append(
        np.random.default_rng(0).normal(size=999) * np.logspace(-6, 9, 999), [0, -0.5, 100, 0.001]
    )
    assert np.array(as_decimals(values, 3).split(b","), float) == pytest.approx(values, abs=5.1e-4, rel=0)
    assert as_decimals(values[-4:], 3, columns=2) == b"0,-0.5\n100,0.001"


@pytest.mark.parametrize(
    ("name", "theirs"),
    [("a.png", "a.json"), ("a.r16", "a_snow.png"), ("a.exr", "a_plants.csv"), ("a.tscn", "a_texture_1.png")],
)
def test_a_side_file_replaces_an_earlier_one_but_never_the_users(level, tmp_path, name, theirs):
    level = replace(level, props=[]) if name == "a.tscn" else level
    for resolution in (33, 65):
        write_level(tmp_path / name, level, ExportSettings(resolution=resolution))
    (tmp_path / theirs).write_text('{"mine": 1}')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(RidgeliftError, match=f"{theirs} is in the way"):
        write_level(tmp_path / name, level, ExportSettings(resolution=129))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_side_files_of_version_0_7_are_replaced_and_stale_ones_go(level, tmp_path):
    (tmp_path / "a.json").write_text('{"version": 1, "size": [1, 1], "black": 0, "white": 1}')
    (tmp_path / "a_snow.png").write_bytes(b"unsigned")
    write_level(tmp_path / "a.png", level, ExportSettings(resolution=33))
    assert pixels(tmp_path / "a_snow.png").shape == (1, 33, 33)
    (tmp_path / "a_rock.png").write_bytes(b"retouched")
    write_level(tmp_path / "a.png", Level("Bare", Ground(*sheet())), ExportSettings(resolution=33))
    assert {path.name for path in tmp_path.iterdir()} == {"a.png", "a.json", "a_rock.png"}


def open_edges(meshes):
    """Those that no other face runs back along, as pairs of positions."""
    edges = Counter(
        (tuple(a), tuple(b))
        for vertices, faces in meshes
        for a, b in vertices[np.stack([faces, np.roll(faces, -1, axis=1)], axis=2).reshape(-1, 2)].tolist()
    )
    assert max(edges.values()) == 1
    return {edge for edge in edges if edge[::-1] not in edges}


@pytest.mark.parametrize("is_scattered", [False, True])
@pytest.mark.parametrize("error", [0.05, 0.5])
def test_tiles_of_any_outline_never_crack_and_collide_within_the_error(tmp_path, is_scattered, error):
    vertices, faces = sheet(is_scattered)
    random = np.random.default_rng(2)
    vertices[:, 2] += random.normal(0, 0.01, len(vertices)) + 3 * (
        vertices[:, 0] > 0.7 * vertices[:, 1] + 200
    )
    vertices = vertices.astype(np.float32).astype(float)
    centres = vertices[faces].mean(axis=1)[:, :2]
    radii = np.linalg.norm((centres - (200, 150)) / (200, 150), axis=1)
    faces = faces[(radii > 0.2) & (radii < 0.95)]
    write_level(
        tmp_path / "a.glb",
        Level("Ring", Ground(vertices, faces, tiles=3)),
        ExportSettings(collision_error=error),
    )
    glb = Glb(tmp_path / "a.glb")
    versions = [
        [glb.mesh(f"Tile_{tile}{end}") for tile in range(9)]
        for end in ("_LOD0", "_LOD1", "_LOD2", "-colonly")
    ]
    outline = open_edges([(vertices, faces)])
    for choice in [*np.repeat(np.arange(4), 9).reshape(4, 9), *random.integers(4, size=(2, 9))]:
        assert open_edges([versions[version][tile] for tile, version in enumerate(choice)]) == outline
    counts = [sum(len(faces) for _, faces in tiles) for tiles in versions]
    assert len(faces) == counts[0] > 2.9 * counts[1] > 5 * counts[2]
    assert counts[3] < counts[0] * (0.25 if error == 0.5 else 0.9)

    points = random.uniform(0, (400, 300), (400_000, 2))
    expected = mesh_heights_at(vertices, faces, points)
    found = np.fmax.reduce([mesh_heights_at(*tile, points) for tile in versions[3]])
    assert np.isnan(found[np.isfinite(expected)]).sum() < 5  # They may fall on an edge.
    assert (
        0.8 * error
        < np.nanmax(np.abs(found - expected))
        <= glb.tree["scenes"][1]["extras"]["collision_error"] + 1e-3
    )
    assert glb.tree["scenes"][1]["extras"]["collision_error"] <= error


def test_a_surface_in_full_3d_is_tiled_closed_and_keeps_its_colours(tmp_path):
    ball = trimesh.creation.icosphere(5, radius=20)
    colors = np.tile(np.uint8([255, 0, 0]), (len(ball.vertices), 1))
    ground = Ground(np.array(ball.vertices), np.array(ball.faces), colors=colors, is_solid=True)
    write_level(tmp_path / "a.glb", Level("Ball", ground), ExportSettings(collision_error=0.2))
    glb = Glb(tmp_path / "a.glb")
    mixed = [
        glb.mesh(f"Tile_{tile}{end}") for tile, end in enumerate(("_LOD0", "_LOD1", "_LOD2", "-colonly"))
    ]
    assert not open_edges(mixed)
    assert len(mixed[3][1]) < len(mixed[0][1]) / 4
    assert (glb.attribute("Tile_0_LOD2", "COLOR_0") == (1, 0, 0)).all()
    vertices, _ = glb.mesh("Tile_3_LOD0")
    _, closest = closest_on_mesh(Mesh(*mixed[3]), np.ascontiguousarray(vertices))
    assert np.linalg.norm(closest - vertices, axis=1).max() <= 0.2
