"""These tests run inside Blender, against the installed extension."""

import bpy
import pytest

from tests.support import scattered, write_las


@bpy.app.handlers.persistent
def _point_the_context_at_the_new_scene(*_):
    """In Blender 4.3, reading this makes the scene own `bpy.context`, and Rigify reads it. Left so past the
    next file, the glTF add-on would write into the freed scene."""
    assert bpy.context.layer_collection


bpy.app.handlers.load_post.insert(0, _point_the_context_at_the_new_scene)


@pytest.fixture(autouse=True)
def empty_scene():
    assert "bl_ext.user_default.ridgelift" in bpy.context.preferences.addons
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture(scope="session")
def scan_file(tmp_path_factory):
    return str(write_las(tmp_path_factory.mktemp("scans") / "hill side é.laz", scattered(noise=0.01)))


@pytest.fixture
def scan(scan_file):
    bpy.ops.ridgelift.import_scan(filepath=scan_file)
    return bpy.context.object


@pytest.fixture
def terrain(scan):
    bpy.ops.ridgelift.build_terrain(faces=3000)
    return bpy.context.object
