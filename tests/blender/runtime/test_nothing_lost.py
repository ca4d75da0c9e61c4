"""Each operator under undo, reopening, Edit Mode, other units, linking, a killed worker and a full disk."""

import shutil
import subprocess
import tempfile

import bpy
import numpy as np
import pytest

from tests.blender import cases
from tests.blender.cases import CASES, class_of, has_job, open_stage, snapshot
from tests.blender.looking import everything, module
from tests.blender.rigging import select
from tests.inputs import write_inputs

ridgelift = bpy.ops.ridgelift
every_operator = pytest.mark.parametrize("name", CASES)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture
def run(name, inputs, tmp_path):
    def run(*flags, outputs=tmp_path):
        return getattr(ridgelift, name)(*flags, **CASES[name].filled(inputs, outputs))

    return run


def to_object_mode():
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def reopened(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "naïve scène.blend"))
    bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)
    return snapshot()


def test_every_operator_has_a_case():
    assert set(dir(ridgelift)) == CASES.keys() | cases.LIVE


_in_metres = {}


@every_operator
def test_it_is_one_undo_step_and_comes_back_from_a_file(name, run, inputs, tmp_path):
    open_stage(CASES[name].stage, inputs)
    before = snapshot()
    bpy.ops.ed.undo_push(message="Before")
    assert run("EXEC_DEFAULT", True) == {"FINISHED"}
    after = _in_metres[name] = snapshot()
    assert not CASES[name].writes or (tmp_path / CASES[name].writes).stat().st_size
    # With no window, a site has followed its edits already. `site_session.py` undoes an update.
    if "UNDO" not in class_of(name).bl_options or name == "update_site":
        assert after == before
        return
    assert after != before
    bpy.ops.ed.undo()
    assert snapshot() == before
    bpy.ops.ed.redo()
    assert snapshot() == after
    assert reopened(tmp_path) == after


@every_operator
def test_it_does_the_same_from_edit_mode_in_centimetres(name, run, inputs):
    if name not in _in_metres:
        open_stage(CASES[name].stage, inputs)
        run()
        _in_metres[name] = snapshot()
    open_stage(CASES[name].stage, inputs, units=100)
    edit_is_kept = cases.start_editing()
    assert run() == {"FINISHED"}
    to_object_mode()
    assert edit_is_kept() or name in ("remove_hill", "fit_hill")  # A hill's mesh is made from its figures.
    if name == "build_terrain":  # It keeps the edited terrain beside the new one.
        bpy.data.objects.remove(bpy.data.objects["hill side é Terrain"])
        bpy.context.object.name = "hill side é Terrain"
    found, expected = snapshot(), _in_metres[name]
    assert found.keys() == expected.keys()
    for key in (key for key in expected if key[1] in ("box", "light")):
        assert np.abs(np.subtract(found[key], expected[key])).max() < 0.01 * (
            1 + np.abs(expected[key]).max()
        ), key


@every_operator
def test_on_linked_data_it_refuses_or_does_what_can_be_saved(name, run, inputs, tmp_path):
    open_stage(stage := CASES[name].stage, inputs)
    active = bpy.context.object.name
    names, record = bpy.context.scene.objects.keys(), bpy.context.scene.get("ridgelift_record")
    record = record and record.to_dict()
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(cases.file_of(stage, inputs)), link=True) as (_, wanted):
        wanted.objects = names
    for each in wanted.objects:
        bpy.context.scene.collection.objects.link(each)
    if record:
        bpy.context.scene["ridgelift_record"] = record
    bpy.context.scene.frame_end = 6
    select(bpy.data.objects[active])
    cases.review(stage, inputs)
    before = snapshot()
    try:
        run()
    except RuntimeError as error:
        assert "linked" in str(error)
        assert "Traceback" not in str(error)
        assert snapshot() == before
    else:
        after = snapshot()
        assert reopened(tmp_path) == after


@pytest.fixture
def kill_worker(monkeypatch):
    """Really kills the worker of the job with this number, as soon as it has been given it."""

    def arm(number):
        job, started = module("addon.runtime.jobs").Job, []
        start = job.__init__

        def start_and_kill(self, *arguments):
            started.append(self)
            if len(started) == number:
                module(
                    "addon.runtime.jobs"
                ).stand_down()  # One that is ready might answer before it is killed.
            start(self, *arguments)
            if len(started) == number:
                self.process.kill()

        monkeypatch.setattr(job, "__init__", start_and_kill)

    return arm


@pytest.mark.parametrize("name", list(filter(has_job, CASES)))
def test_a_killed_worker_changes_nothing(name, run, inputs, tmp_path, kill_worker):
    open_stage(CASES[name].stage, inputs)
    before = snapshot(), everything()
    kill_worker(1)
    with pytest.raises(RuntimeError, match="the worker stopped"):
        run()
    assert (snapshot(), everything()) == before
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["build_terrain", "erode_terrain"])
def test_a_worker_killed_while_dressing_again_leaves_the_terrain_and_its_hill(name, run, inputs, kill_worker):
    open_stage("terrain", inputs)
    terrain = bpy.context.object
    ridgelift.dress_terrain(**cases.LIGHT)
    ridgelift.add_ski_hill(hill="HS40")
    hill = bpy.context.object
    select(terrain)
    kill_worker(2)
    if name == "build_terrain":
        run()
    else:
        with pytest.raises(RuntimeError, match="the worker stopped"):
            run()
    assert terrain.visible_get()
    assert len(terrain.data.polygons) > 800
    assert hill.ridgelift_hill.terrain == terrain


@pytest.fixture
def full_disk(tmp_path):
    """A real one, with an earlier file on it."""
    disk = tmp_path / "clé USB"
    disk.mkdir()
    if subprocess.call(["mount", "-t", "tmpfs", "-o", "size=64k", "full", disk]):
        pytest.skip("only root on Linux can mount a small disk")

    def fill(name):
        (disk / name).write_bytes(b"earlier")
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(100_000))
        return disk / name

    yield fill
    subprocess.call(["umount", "--lazy", disk])


@pytest.mark.parametrize(
    ("name", "output"),
    [
        *(("export_terrain", f"höhe.{ending}") for ending in ("tif", "png", "exr", "ply", "glb", "tscn")),
        ("report_jump", "saut.html"),
        ("save_ragdoll_preset", "poupée.json"),
    ],
)
def test_a_full_disk_is_named_and_the_earlier_file_stays(name, output, inputs, full_disk):
    open_stage(CASES[name].stage, inputs)
    before, path = snapshot(), full_disk(output)
    with pytest.raises(RuntimeError, match=f"{output}: No space left") as caught:
        getattr(ridgelift, name)(filepath=str(path))
    assert "Traceback" not in str(caught.value)
    assert path.read_bytes() == b"earlier"
    assert {each.name for each in path.parent.iterdir()} == {output, "filler"}
    assert snapshot() == before


def test_a_flights_report_on_a_full_disk_is_an_error(inputs, tmp_path, full_disk):
    path = full_disk("vol.html")
    path.with_suffix(".flight").symlink_to(inputs / CASES["open_flight"].reads)
    with pytest.raises(RuntimeError, match=r"vol\.html: No space left"):
        ridgelift.report_flight(filepath=str(path.with_suffix(".flight")))
    assert path.read_bytes() == b"earlier"


def test_a_flights_report_needs_no_temporary_folder(inputs, tmp_path, monkeypatch):
    flight = shutil.copy(inputs / CASES["open_flight"].reads, tmp_path / "vol.flight")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    ridgelift.report_flight(filepath=str(flight))
    assert "data:image/jpeg;base64,/9j/" in (tmp_path / "vol.html").read_text(encoding="utf-8")
