import json

from tests.support import read_ply
from tools.environment import CHECKOUT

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
    found = run_blender("-b", "my scene.blend", "--python-expr", DESCRIBE).stdout
    assert "FOUND ['CAMERA', 'EMPTY', 'LIGHT', 'MESH', 'MESH', 'MESH'" in found
    assert "'MESH'] 20" in found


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


SHOTS = """
import sys, bpy
sys.path.insert(0, CHECKOUT)
from tests.blender.rigging import character, floor, key
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.frame_end = 48
bpy.ops.wm.save_as_mainfile(filepath="empty.blend")
lift = character().parent = bpy.data.objects.new("Lift", None)
bpy.context.scene.collection.objects.link(lift)
key(lift, "location", {1: (0, 0, 1), 48: (0, 0, -2)})
floor()
bpy.ops.wm.save_as_mainfile(filepath="chute é.blend")
"""
FALLEN = """
import bpy
assert not hasattr(bpy.types.Scene, "ridgelift")
for path in (None, "a.glb"):
    if path:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=path)
    bpy.context.scene.frame_set(48)
    rig = bpy.data.objects["Hero"]
    print("FALLEN", 0 < (rig.matrix_world @ rig.pose.bones["skull"].head).z < 0.7)
"""


def test_bake_works_through_a_batch_and_its_results_play_alone(run_blender, tmp_path):
    run_blender("-b", "--python-expr", f"CHECKOUT = {str(CHECKOUT)!r}{SHOTS}")
    done = run_blender("-c", "ridgelift", "bake", "empty.blend", "chute é.blend", "-o", "out")
    assert done.returncode == 1
    assert "ridgelift: empty.blend: it has no visible armature and no loose prop" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["chute é.blend"]
    done = run_blender("-c", "ridgelift", "bake", "chute é.blend", "-o", "a.glb", "--tolerance", "2")
    assert (done.returncode, done.stdout) == (0, "a.glb\n"), done.stderr
    done = run_blender("-b", "--factory-startup", "out/chute é.blend", "--python-expr", FALLEN)
    assert done.stdout.count("FALLEN True") == 2, done.stdout + done.stderr


SOFT_SHOT = """
import sys, bpy
sys.path.insert(0, CHECKOUT)
from tests.blender.rigging import floor
from tests.blender.softening import cube, suzanne
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.frame_end = 30
cube(place=(2, 0, 1)).ridgelift_soft_damping = 0.5
suzanne(2).ridgelift_soft_damping = 0.5
floor()
bpy.ops.wm.save_as_mainfile(filepath="soft.blend")
"""
LANDED = """
import bpy
assert not hasattr(bpy.types.Scene, "ridgelift")
for load, path in ((None, ""), (bpy.ops.import_scene.gltf, "a.glb"), (bpy.ops.import_scene.fbx, "a.fbx")):
    if load:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        load(filepath=path)
    bpy.context.scene.frame_set(30)
    for name in ("Jelly", "Suzanne"):
        each = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
        print("LANDED", abs(min((each.matrix_world @ vertex.co).z for vertex in each.data.vertices)) < 0.03)
"""


def test_bake_makes_soft_bodies_that_play_alone(run_blender):
    run_blender("-b", "--python-expr", f"CHECKOUT = {str(CHECKOUT)!r}{SOFT_SHOT}")
    for words in (["a.blend"], ["a.glb", "--soft", "Jel*", "--soft", "Suzanne"], ["a.fbx"]):
        done = run_blender("-c", "ridgelift", "bake", "soft.blend", "-o", *words)
        assert (done.returncode, done.stdout) == (0, f"{words[0]}\n"), done.stderr
    done = run_blender("-b", "--factory-startup", "a.blend", "--python-expr", LANDED)
    assert done.stdout.count("LANDED True") == 6, done.stdout + done.stderr


WALK_AND_FALL = """
import bpy
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.frame_end = 70
bpy.ops.ridgelift.add_toy()
bpy.ops.ridgelift.add_studio()
bpy.ops.ridgelift.bake_walk()
bpy.ops.wm.save_as_mainfile(filepath="walk.blend")
bpy.ops.ridgelift.bake_ragdoll(start=40)
bpy.ops.wm.save_as_mainfile(filepath="fall.blend")
"""
STANDING = """
import bpy
for name in ("walk", "fall"):
    bpy.ops.wm.open_mainfile(filepath=f"baked/{name}.blend")
    for frame in (39, 70):
        bpy.context.scene.frame_set(frame)
        print("UP", bpy.data.objects["Mannequin"].pose.bones["Head"].head.z > 1.3)
"""


def test_bake_keeps_a_walk_and_the_frame_of_a_fall(run_blender):
    run_blender("-b", "--python-expr", WALK_AND_FALL)
    done = run_blender("-c", "ridgelift", "bake", "walk.blend", "fall.blend", "-o", "baked/")
    assert done.returncode == 0, done.stderr
    lines = run_blender("-b", "--python-expr", STANDING).stdout.splitlines()
    assert [each[3:] for each in lines if each.startswith("UP ")] == ["True", "True", "True", "False"]
