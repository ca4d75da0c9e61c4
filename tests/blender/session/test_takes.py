"""Takes that wait on disk. Playing one needs a window: see tests/system."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from tests.blender.looking import everything, module
from tests.blender.rigging import played

STORED = Path(__file__).parents[2] / "stored" / "version-1.take"
ridgelift = bpy.ops.ridgelift


@pytest.fixture
def take(tmp_path):
    """Return a waiting take of a Mannequin, a shot, and a Crate and a Jelly that fall from 2 m and 3 m."""
    path = tmp_path / "flights" / "yard [1] 2026-01-02 03-04-05.take"
    path.parent.mkdir()
    shutil.copy(STORED, path)
    shutil.copy(f"{STORED}.blend", f"{path}.blend")
    bpy.ops.mesh.primitive_cube_add(size=0.2)
    bpy.context.object.name, bpy.context.object.ridgelift_prop = "Crate", "BOX"
    for name in ("yard", "yard [1]"):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / f"{name}.blend"))
    bpy.ops.wm.revert_mainfile()
    return path


def height_of(name):
    shown = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.mean([(shown.matrix_world @ each.co).z for each in shown.data.vertices])


def test_a_take_of_version_1_bakes_onto_the_scenes_objects_and_brings_the_rest(take):
    ridgelift.bake_take()
    names = {each.name for each in bpy.context.scene.objects}
    assert names == {"Crate", "Jelly", "Mannequin", "Mannequin Mesh", "Banana"}
    fall = 9.81 / 2 * (9 / 24) ** 2
    assert played(lambda: height_of("Crate"), [1, 10]) == pytest.approx([2, 2 - fall], abs=0.06)
    assert played(lambda: height_of("Jelly"), [1, 10]) == pytest.approx([3, 3 - fall], abs=0.06)
    assert bpy.data.objects["Mannequin"].animation_data.action.name == "Mannequin Take"
    bpy.ops.wm.save_mainfile()
    assert not (ridgelift.bake_take.poll() or list(take.parent.iterdir()) or bpy.data.libraries)


def test_a_take_of_version_2_brings_a_cloth_a_rope_and_a_curve_that_fall_from_2_m(config_flights):
    for suffix in ("", ".blend"):
        stored = STORED.with_name(f"version-2.take{suffix}")
        shutil.copy(stored, config_flights / f"Untitled 2026-01-02 03-04-05.take{suffix}")
    bpy.ops.wm.read_homefile(use_empty=True)
    ridgelift.bake_take()
    for name in ("Cloth", "Rope", "Curve Rope"):
        assert len(bpy.data.objects[name].data.polygons) > 10
        start, end = played(lambda name=name: height_of(name), [1, 4])
        assert (start, 0.02 < start - end < 0.1) == (pytest.approx(2, abs=0.01), True)


def test_a_take_is_offered_again_until_the_file_is_saved_with_its_bake(take, tmp_path):
    bpy.ops.ed.undo_push()
    ridgelift.bake_take()
    bpy.ops.ed.undo_push()
    assert not ridgelift.bake_take.poll()
    bpy.ops.ed.undo()
    assert ridgelift.bake_take.poll()
    bpy.ops.ed.redo()
    assert not ridgelift.bake_take.poll()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "copy.blend"), copy=True)
    with pytest.raises(RuntimeError):
        bpy.ops.wm.save_as_mainfile(filepath=str(take / "not a folder.blend"))
    bpy.ops.wm.revert_mainfile()
    assert ridgelift.bake_take() == {"FINISHED"}


def test_a_waiting_take_follows_save_as(take, tmp_path):
    (tmp_path / "v2").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "v2" / "yard.2.blend"))
    bpy.ops.wm.revert_mainfile()
    assert ridgelift.bake_take() == {"FINISHED"}
    assert not list(take.parent.iterdir())


@pytest.mark.parametrize("was_offered", [True, False])
def test_an_unsaved_files_take_follows_a_new_file_that_offered_it(config_flights, tmp_path, was_offered):
    for suffix in ("", ".blend"):
        shutil.copy(f"{STORED}{suffix}", config_flights / f"Untitled 2026-01-02 03-04-05.take{suffix}")
    bpy.ops.wm.read_homefile(use_empty=True)
    if was_offered:
        assert ridgelift.bake_take.poll()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rescue.blend"))
    bpy.ops.wm.revert_mainfile()
    assert ridgelift.bake_take.poll() == was_offered
    assert len(list(config_flights.iterdir())) == (0 if was_offered else 2)


def test_a_take_that_is_cut_short_says_in_which_file_to_bake_it(take, monkeypatch):
    recorded = module("core.session.playground.take_file").read(take)
    ridgelift.bake_take()
    play = Mock(take=replace(recorded, pieces=[]), noun="play", **{"stop.return_value": None})
    monkeypatch.setattr(module("addon.live"), "current", play)
    _, message = module("operators.fly.flying").end(bpy.context, "another file was opened")
    assert message.endswith("press Bake Take under Fly in yard [1].blend")


def test_a_take_that_equals_a_baked_one_still_waits_after_saving(take):
    recorded = module("core.session.playground.take_file").read(take)
    ridgelift.bake_take()
    unbaked = module("addon.live.unbaked")
    first, second = (unbaked.add(replace(recorded, pieces=[])) for _ in range(2))
    first.store()
    second.store()
    ridgelift.bake_take()
    bpy.ops.wm.save_mainfile()
    assert unbaked.waiting() == [first]
    assert first.path.exists()


def test_a_tabletops_lent_toys_stand_on_a_small_floor():
    bpy.ops.mesh.primitive_plane_add(size=10)
    module("addon.live.playground.extras").Extras(bpy.context, Matrix.Translation((0, 1, 0)), True)
    (cannon,) = module("addon.physics.toys").in_scene(bpy.context, "CANNON")
    assert 3 < cannon.matrix_world.translation.y < 4.3


def test_a_take_waits_for_its_own_file_until_it_is_discarded(take, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "yard.blend"))
    assert not ridgelift.bake_take.poll()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "yard [1].blend"))
    ridgelift.discard_take()
    assert not (ridgelift.bake_take.poll() or list(take.parent.iterdir()))


def from_the_future(path):
    index = json.dumps({"version": module("core.session.playground.take_file").VERSION + 1})
    with path.open("wb") as file:
        np.savez(file, index=np.frombuffer(index.encode(), np.uint8))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "it is damaged"),
        (from_the_future, "newer Ridgelift"),
        (lambda path: Path(f"{path}.blend").unlink(), "the scene lacks Mannequin"),
        (lambda _: setattr(bpy.context.scene.render, "fps", 30), "played at 24 frames a second"),
    ],
)
def test_a_take_that_cannot_be_baked_says_why_and_is_kept(take, spoil, message):
    spoil(take)
    before = everything()
    with pytest.raises(RuntimeError, match=message):
        ridgelift.bake_take()
    assert everything() == before
    assert take.exists()
    assert ridgelift.bake_take.poll()
