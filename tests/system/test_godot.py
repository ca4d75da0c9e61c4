"""An exported level, as real Godot and the Khronos validator see it."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ridgelift.core.site.vegetation.catalog import TREES
from tools import engines

ONE_BLENDER = True
HERE = Path(__file__).parent
SCENE = "my level é.tscn"


@pytest.fixture(scope="module")
def exported(blender, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "levels"
    folder.mkdir()
    command = blender.command("-b", "--python-exit-code", "1", "-P", HERE / "level_session.py")
    done = subprocess.run(command, env=blender.environment(), cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stdout[-3000:] + done.stderr[-3000:]
    return folder


@pytest.fixture(scope="module")
def in_blender(exported):
    """The positions of things, with Y up."""
    found = json.loads((exported / "scene.json").read_text())
    return {name: np.array(points)[:, [0, 2, 1]] * (1, 1, -1) for name, points in found.items()}


@pytest.fixture(scope="module")
def in_godot(exported, in_blender):
    if not engines.godot_command():
        pytest.skip("Godot needs $GODOT, or Linux and root")
    project = exported.parent
    (project / "project.godot").write_text("config_version=5\n")
    shutil.copy(HERE / "godot_probe.gd", project)
    rays = {
        "ground": [(point + (0, 1, 0), point - (0, 1, 0)) for point in in_blender["ground"]],
        "Trees": [(point + (1.5, 0, 0), point) for point in in_blender["Trees"][::10]],
        "Towers": [(point + (0, 0, 6), point) for point in in_blender["Towers"]],
    }
    (project / "rays.json").write_text(json.dumps(np.vstack(list(rays.values())).tolist()))
    glb = (exported / "level.glb").rename(project / "level.glb.aside")  # Importing it would only take time.
    for words in (["--import"], ["-s", "godot_probe.gd", "--", f"res://levels/{SCENE}", "res://rays.json"]):
        done = subprocess.run(
            engines.godot_command(*words), cwd=project, capture_output=True, text=True, timeout=300
        )
    glb.rename(exported / "level.glb")
    assert "ERROR" not in done.stderr and "WARNING" not in done.stderr, done.stderr[-3000:]
    found = json.loads(done.stdout.split("FOUND ")[1])
    hits = iter(found["hits"])
    return found | {kind: [next(hits) for _ in each] for kind, each in rays.items()}


def test_the_glb_passes_the_khronos_validator(exported):
    assert engines.gltf_problems(exported / "level.glb") == []


def test_rays_find_the_ground_and_the_piste_within_the_collision_error(in_godot, in_blender):
    assert len(in_godot["ground"]) == 301
    assert None not in in_godot["ground"]
    errors = [
        abs(hit[1] - point[1])
        for (_, hit), point in zip(in_godot["ground"], in_blender["ground"], strict=True)
    ]
    assert 0.05 < max(errors) <= 0.5
    assert not in_godot["ground"][-1][0].startswith("Terrain/")


def test_every_tree_arrives_and_trunks_and_towers_stop_rays(in_godot, in_blender):
    assert in_godot["instances"]["Trees"] == len(in_blender["Trees"]) > 1000
    assert None not in in_godot["Trees"] + in_godot["Towers"]
    trees = zip(in_godot["Trees"], in_blender["Trees"][::10], in_blender["sizes of Trees"][::10], strict=True)
    models = [tree.trunk_radius / tree.height for tree in TREES]
    radii = [  # A body's path has the number of its model.
        np.linalg.norm(hit - middle) / size[0] / models[int(body.split("/")[1][:2]) - 1]
        for (body, hit), middle, size in trees
        if "Trunks" in body
    ]
    assert len(radii) > 0.9 * len(in_godot["Trees"])  # On a steep slope, the ground is in the way.
    assert np.median(radii) == pytest.approx(1, rel=0.1)
    assert sum("Towers" in body for body, _ in in_godot["Towers"]) > 0.9 * len(in_godot["Towers"]) > 2


def test_trees_near_the_camera_are_drawn_reduced_and_the_rest_as_cards(in_godot):
    counts = in_godot["near_a_tree"]
    cards = sum(count for mesh, count in counts.items() if mesh.endswith("_LOD1"))
    assert sum(counts.values()) == in_godot["instances"]["Trees"] > cards > sum(counts.values()) / 2


@pytest.mark.parametrize("tile", range(4))
def test_one_level_of_detail_shows_at_any_distance_and_faces_up(in_godot, tile):
    near, middle, far = lods = [in_godot["meshes"][f"Tile_{tile}_LOD{number}"] for number in range(3)]
    assert (
        0 == near["range"][0] < near["range"][1] == middle["range"][0] < middle["range"][1] == far["range"][0]
    )
    assert far["range"][1] == 0
    assert near["centre"] == middle["centre"] == far["centre"]
    assert near["faces"] > 2 * middle["faces"] > 3 * far["faces"]
    for lod in lods:
        assert lod["front"][1] > 0 and lod["normal"][1] > 0.5
        assert lod["tangent"][0] > 0.5 and lod["tangent"][3] == 1
        assert lod["texture"] == 128


def test_the_users_model_arrives_textured_whatever_its_name(in_godot):
    statue = in_godot["meshes"]["é _a_]_[node name=_b_c\\"]
    assert (statue["faces"], statue["texture"]) == (968, 16)
    assert statue["centre"] == pytest.approx((300, 2000, 300), abs=2)
    assert np.dot(statue["front"], statue["normal"]) > 0.9
