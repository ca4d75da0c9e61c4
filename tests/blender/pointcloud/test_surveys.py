"""Other formats, cleaning, full 3D, photos and large surveys, through the operators."""

import bpy
import numpy as np
import pytest

from tests import arches
from tests.blender.looking import everything, faces_of, in_survey, line, rendered, values
from tests.blender.rigging import select
from tests.support import (
    CORNER,
    DATA,
    assert_sound,
    hills,
    manifest_entries,
    read_ply,
    rms,
    scattered,
    write_las,
    write_photo,
)

ops = bpy.ops.ridgelift
REFUSED = {"header_only": "truncated", "empty": "no points", "old_laszip": "LASzip 1"}


def in_use(scan):
    return in_survey(scan)[~values(scan.data, "withheld", dtype=bool)] - CORNER


@pytest.mark.parametrize("entry", manifest_entries("formats", "dem", endings=""))
def test_every_real_file_gives_its_right_reading(entry):
    path, measured = DATA / entry["file"], entry["measured"]
    if cause := next((cause for word, cause in REFUSED.items() if word in path.name), None):
        with pytest.raises(RuntimeError, match=cause):
            ops.import_scan(filepath=str(path))
        return
    is_bare = entry["horizontal_unit"] == "international foot" and "geokeys" not in measured
    ops.import_scan(filepath=str(path), units="FEET" if is_bare else "AUTO")
    places = np.atleast_2d(in_survey(bpy.context.object))
    if "columns" in measured:
        assert len(places) == measured["columns"] * measured["rows"] - measured["nodata_cells"]
        assert (places[:, 2].min(), places[:, 2].max()) == pytest.approx(
            (measured["z_min"], measured["z_max"]), abs=0.01
        )
        return
    assert len(places) == measured["points"]
    extent = measured.get("extent_m") or measured.get("approx_extent_m") or measured["extent"]
    assert np.ptp(places, axis=0) == pytest.approx(
        extent, rel=0.03 * ("approx_extent_m" in measured), abs=0.002
    )


def test_cleaning_sets_points_aside_and_brings_them_back(scan):
    origin = np.array(bpy.context.scene["ridgelift_record"]["origin"])
    curve = line(*(np.array([(0, 0), (80, 0), (0, 80)]) + (CORNER - origin)[:2]))
    select(scan)
    ops.clean_scan(outline=curve.name, spacing=1.5)
    kept = in_use(scan)
    assert kept[:, :2].sum(axis=1).max() < 80.001
    assert 700 < len(kept) < 1000
    ops.build_terrain(faces=500)
    assert (in_survey(bpy.context.object) - CORNER)[:, :2].sum(axis=1).max() < 80.001
    with pytest.raises(RuntimeError, match="no point is within"):
        ops.clean_scan(classes="9")
    ops.clean_scan()
    assert len(in_use(scan)) == 20_000


def test_an_import_takes_a_drawn_outline_and_passes_over_files_outside_it(scan, scan_file, tmp_path):
    far = write_las(tmp_path / "far.laz", scattered() + (500, 0, 0))
    curve = line((-10, -10), (10, -10), (10, 10), (-10, 10))
    ops.import_scan(files=[{"name": str(far)}, {"name": scan_file}], outline=curve.name)
    assert bpy.context.object.name == f"{scan.name}.001"
    assert np.ptp(in_use(bpy.context.object), axis=0)[:2] == pytest.approx((20, 20), abs=0.3)


def test_find_ground_classifies_a_scan_and_keeps_its_old_classes(tmp_path):
    points = scattered()
    points[::2, 2] += 7
    ops.import_scan(filepath=str(write_las(tmp_path / "a.laz", points, 2)))
    ops.find_ground()
    classes, before = (
        values(bpy.context.object.data, name, dtype=np.int32) for name in ("classification", "original_class")
    )
    assert (classes == np.tile((1, 2), 10_000)).mean() > 0.999
    assert (before == 2).all()


def test_a_survey_is_built_from_its_files_beside_a_scan_and_exported_back(scan, tmp_path):
    points = scattered(90_000, 200)
    paths = [write_las(tmp_path / f"{at}.laz", points[at::2]) for at in range(2)]
    ops.terrain_from_files(files=[{"name": str(each)} for each in paths], tile_points=20_000, faces=20_000)
    terrain = bpy.context.object
    x, y, z = in_survey(terrain).T
    assert_sound(in_survey(terrain), faces_of(terrain))
    assert rms(z - hills(x, y)) < 0.05
    ops.export_terrain(filepath=str(tmp_path / "back.ply"))
    table, _ = read_ply(tmp_path / "back.ply")
    np.testing.assert_allclose(
        np.column_stack([table[axis] for axis in "xyz"]), in_survey(terrain), rtol=0, atol=1e-4
    )


@pytest.mark.parametrize("method", ["POISSON", "RIMLS"])
def test_an_arch_is_built_in_full_3d_with_its_colours(tmp_path, method):
    scan = write_las(tmp_path / "arch.laz", arches.scanned(20_000) + CORNER, 1, colors=(220, 30, 30))
    ops.import_scan(filepath=str(scan))
    ops.build_terrain(faces=500)
    flat = bpy.context.object
    ops.build_terrain(method=method, faces=6000, dress=True)
    solid = bpy.context.object
    error, _, outward = arches.judged(in_survey(solid) - CORNER, faces_of(solid))
    assert error < 0.025 and outward > 0.99
    assert flat.hide_render
    picture = rendered(tmp_path)
    red, green, _, _ = picture[picture[..., 3] > 0.9].mean(axis=0)
    assert red > 1.5 * green


def test_a_photo_is_draped_in_its_place_on_a_moved_terrain_and_survives_dressing(terrain, tmp_path):
    terrain.location.x += 30
    ops.drape_photo(filepath=str(write_photo(tmp_path / "a.png")))
    ops.dress_terrain(trees=0, undergrowth=False)
    (picture,) = (node.image for node in terrain.active_material.node_tree.nodes if node.type == "TEX_IMAGE")
    pixels = np.reshape(picture.pixels[:], (*picture.size[:][::-1], 4))
    column, row = (
        (values(terrain.data, "Photo", "vector", 2) * (np.array(picture.size) - 1)).round().astype(int).T
    )
    x, y, _ = (in_survey(terrain) - CORNER - (30, 0, 0))[faces_of(terrain).ravel()].T
    is_clear = np.minimum(abs(x - 50), abs(y - 50)) > 1.5
    np.testing.assert_allclose(
        pixels[row, column, :2][is_clear], np.column_stack([x > 50, y > 50])[is_clear], atol=0.02
    )
    before = everything()
    with pytest.raises(RuntimeError, match="covers no part"):
        ops.drape_photo(filepath=str(write_photo(tmp_path / "b.png", CORNER + 900)))
    assert everything() == before


def test_any_mesh_is_decimated_with_its_boundary_uvs_and_materials():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=60, y_subdivisions=60, location=(5, 0, 0))
    original = bpy.context.object
    for vertex in original.data.vertices:
        vertex.co.z = 0.2 * np.sin(4 * vertex.co.x) * vertex.co.y
    for name in "AB":
        original.data.materials.append(bpy.data.materials.new(name))
    for face in original.data.polygons:
        face.material_index = face.center.x > 0
    ops.decimate_mesh(faces=1500)
    light = bpy.context.object
    places = values(light.data, "position", "vector", 3)
    assert 1490 < len(light.data.polygons) <= 1500
    assert np.count_nonzero(np.abs(places[:, :2]).max(axis=1) > 0.9999) == 240
    uvs = values(light.data, "UVMap", "vector", 2)
    np.testing.assert_allclose(uvs, places[faces_of(light).ravel(), :2] / 2 + 0.5, atol=0.005)
    assert all(
        face.material_index == (face.center.x > 0)
        for face in light.data.polygons
        if abs(face.center.x) > 0.01
    )
    assert (light.location.x, original.hide_get(), len(original.data.polygons)) == (5, True, 3600)
    with pytest.raises(RuntimeError, match="Grid Decimated: to keep its boundary"):
        ops.decimate_mesh(faces=20)
