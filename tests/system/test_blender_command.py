import json

import pytest

from tests.support import read_ply

COMPARE = """
import bpy, numpy, os
assert not hasattr(bpy.types.Scene, "ridgelift")
bpy.context.scene.render.filepath = os.path.abspath("b.png")
bpy.ops.render.render(write_still=True)
a, b = (numpy.array(bpy.data.images.load(os.path.abspath(name)).pixels) for name in ("a.png", "b.png"))
print(f"DIFFERENCE {abs(a - b).mean():.3f}")
"""
DESCRIBE = """
import bpy
print("FOUND", sorted(each.type for each in bpy.data.objects if not each.hide_render),
      len(bpy.context.object.data.polygons) // 100)
"""


def test_scene_saves_a_blend_and_a_render(run_blender, scan, tmp_path):
    words = (
        "scene",
        scan.name,
        "-o",
        "my scene.blend",
        "--render",
        "view.png",
        "--faces",
        "2050",
        "--resolution",
        "320",
        "180",
    )
    done = run_blender("-c", "ridgelift", *words)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "view.png").read_bytes().startswith(b"\x89PNG")
    assert sorted(path.name for path in tmp_path.iterdir()) == [scan.name, "my scene.blend", "view.png"]
    assert (
        "FOUND ['CAMERA', 'LIGHT', 'MESH', 'MESH'] 20"
        in run_blender("-b", "my scene.blend", "--python-expr", DESCRIBE).stdout
    )


def test_a_saved_scene_renders_the_same_without_ridgelift(blender, run_blender, scan, tmp_path):
    if blender.name == "bpy":
        pytest.skip("the stand-in for Blender's program always enables the extension")
    run_blender(
        "-c", "ridgelift", "scene", scan, "-o", "a.blend", "--render", "a.png", "--resolution", "96", "54"
    )
    assert (
        "DIFFERENCE 0.000"
        in run_blender("-b", "--factory-startup", "a.blend", "--python-expr", COMPARE).stdout
    )


def test_info_and_mesh_work_too(run_blender, scan, tmp_path):
    facts = json.loads(run_blender("-c", "ridgelift", "info", scan, "--json").stdout)
    assert (facts["points"], facts["crs"]) == (20_000, "EPSG:32632")
    for output in ("out.ply", "out.blend"):
        region = "--region", "412050", "5093050", "10"
        assert (
            run_blender("-c", "ridgelift", "mesh", scan, "-o", output, "--faces", "1050", *region).returncode
            == 0
        )
    assert 1048 <= len(read_ply(tmp_path / "out.ply")[1]) <= 1050
    assert "FOUND ['EMPTY', 'MESH'] 10" in run_blender("-b", "out.blend", "--python-expr", DESCRIBE).stdout


def test_a_bad_file_is_one_line_and_no_output(run_blender, scan, tmp_path):
    scan.write_bytes(scan.read_bytes()[:50_000])
    done = run_blender("-c", "ridgelift", "scene", scan, "-o", "out.blend", "--render", "out.png")
    assert done.returncode == 1
    assert "truncated" not in done.stdout
    (line,) = done.stderr.splitlines()
    assert f"{scan}: the file is truncated" in line
    assert list(tmp_path.iterdir()) == [scan]
