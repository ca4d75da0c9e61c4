"""Import Scan: the objects that it adds, their attributes and their positions."""

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything, in_survey, rendered, values
from tests.support import scattered, write_las


def drawn_count(scan):
    """Through a modifier, since 4.3 gives Python no evaluated point cloud."""
    group = bpy.data.node_groups.new("To Vertices", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    given, convert, result = map(
        group.nodes.new, ("NodeGroupInput", "GeometryNodePointsToVertices", "NodeGroupOutput")
    )
    group.links.new(given.outputs[0], convert.inputs[0])
    group.links.new(convert.outputs[0], result.inputs[0])
    modifier = scan.modifiers.new("Count", "NODES")
    modifier.node_group = group
    count = len(scan.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices)
    scan.modifiers.remove(modifier)
    return count


def test_every_point_and_attribute_arrives_to_the_millimetre(tmp_path):
    points, classes = scattered(size=3000).round(3), np.arange(20_000) % 200
    colors = np.random.default_rng(0).integers(0, 256, points.shape)
    bpy.ops.ridgelift.import_scan(
        filepath=str(write_las(tmp_path / "a.laz", points, classes, colors=colors * 257))
    )
    scan = bpy.context.object
    np.testing.assert_array_equal(in_survey(scan).round(3), points)
    np.testing.assert_array_equal(values(scan.data, "classification", dtype=np.int32), classes)
    np.testing.assert_array_equal(values(scan.data, "intensity", dtype=np.int32), np.arange(20_000))
    np.testing.assert_array_equal((255 * values(scan.data, "rgb", "color_srgb", 4)[:, :3]).round(), colors)
    assert drawn_count(scan) == 19_800  # All but classes 7 and 18.


@pytest.mark.parametrize("unit_scale", [1, 0.01])
def test_a_second_scan_lands_beside_the_first_after_reopening(tmp_path, scan_file, unit_scale):
    bpy.context.scene.unit_settings.scale_length = unit_scale
    bpy.ops.ridgelift.import_scan(filepath=scan_file)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "first.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "first.blend"))
    points = (scattered() + (100, 0, 7)).round(3)
    write_las(tmp_path / "east.las", points)
    bpy.ops.ridgelift.import_scan(filepath="//east.las")
    np.testing.assert_allclose(in_survey(bpy.context.object), points, rtol=0, atol=1e-4)
    assert np.abs(bpy.context.object.location).max() * unit_scale < 110


def test_an_emptied_scene_takes_a_new_origin_for_a_new_site(scan, tmp_path):
    bpy.data.objects.remove(scan)
    bpy.ops.ridgelift.import_scan(
        filepath=str(write_las(tmp_path / "far.las", scattered() + (0, 900_000, 0)))
    )
    assert bpy.context.object.location.length == 0


def test_the_display_budget_thins_what_is_drawn_but_not_what_is_built(scan):
    bpy.ops.ridgelift.build_terrain(faces=2000)
    from_all = in_survey(bpy.context.object)
    scan.hide_set(False)
    scan.ridgelift.display_budget = 2000
    assert drawn_count(scan) == pytest.approx(2000, rel=0.1)
    bpy.ops.ridgelift.build_terrain(faces=2000)
    np.testing.assert_array_equal(in_survey(bpy.context.object), from_all)


def test_each_colour_mode_shows_its_attribute(tmp_path):
    points = scattered()
    points = points[np.argsort(points[:, 0])]  # So that intensity rises eastwards.
    path = write_las(tmp_path / "a.laz", points, np.repeat([9, 5], 10_000), colors=(255, 0, 0))
    bpy.ops.ridgelift.import_scan(filepath=str(path))
    scan = bpy.context.object
    bpy.ops.object.camera_add(location=(0, 0, 100))
    bpy.context.scene.camera = bpy.context.object

    def west_east_south_north(mode):
        scan.ridgelift.colour_by = mode
        picture = rendered(tmp_path)[..., :3]
        return [
            part.mean(axis=(0, 1))
            for part in (picture[:, :30], picture[:, -30:], picture[:15], picture[-15:])
        ]

    assert all(side.argmax() == 0 for side in west_east_south_north("AUTO"))
    assert [side.argmax() for side in west_east_south_north("CLASS")[:2]] == [2, 1]
    west, east, *_ = west_east_south_north("INTENSITY")
    assert east.sum() > 1.3 * west.sum()
    *_, south, north = west_east_south_north("HEIGHT")
    assert north[0] > south[0] + 0.05


@pytest.mark.parametrize(
    ("kept", "cause"), [(slice(0), "empty"), (slice(50_000), "truncated"), (slice(9, None), "not a LAS")]
)
def test_one_bad_file_is_named_and_nothing_is_imported(tmp_path, kept, cause):
    good = write_las(tmp_path / "good.laz", scattered())
    (tmp_path / "bad.laz").write_bytes(good.read_bytes()[kept])
    before = everything()
    with pytest.raises(RuntimeError, match=rf"bad\.laz: .*{cause}"):
        bpy.ops.ridgelift.import_scan(
            directory=str(tmp_path), files=[{"name": "good.laz"}, {"name": "bad.laz"}]
        )
    assert everything() == before
