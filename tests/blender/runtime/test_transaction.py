"""Rolling changes back, and the overrides that are built on it."""

import bpy
import pytest

from tests.blender.looking import module

transaction = module("addon.runtime.transaction")
overrides = module("addon.runtime.overrides")


@pytest.fixture
def target():
    added = bpy.data.objects.new("Target", bpy.data.meshes.new("Shape"))
    bpy.context.scene.collection.objects.link(added)
    return added


@pytest.mark.parametrize("commits", [False, True])
def test_changes_are_kept_only_if_they_are_committed(target, commits):
    old_mesh = target.data
    name = old_mesh.name
    count = len(bpy.data.meshes)
    with transaction.Transaction() as changes:
        changes.set(target, data=changes.track_new(old_mesh.copy(), name), location=(1, 2, 3))
        changes.remove_if_unused(old_mesh)
        if commits:
            changes.commit()
    assert (target.data.name, len(bpy.data.meshes)) == (name, count)
    assert (target.data == old_mesh) != commits
    assert tuple(target.location) == ((1, 2, 3) if commits else (0, 0, 0))


def test_an_error_removes_new_data_blocks_but_not_the_mesh_of_an_older_object(target):
    before = transaction.all_data_blocks()
    with pytest.raises(KeyError), transaction.all_or_nothing(bpy.context):
        bpy.data.objects.new("Half made", bpy.data.meshes.new("Half made"))
        target.data = bpy.data.meshes.new("Replacement")
        raise KeyError
    assert transaction.all_data_blocks() == before | {target.data}


def test_overrides_skip_an_owner_that_has_gone_and_can_be_used_again(target):
    name = target.name
    session = overrides.Overrides()
    for _ in range(2):
        session.set(lambda: bpy.data.objects.get(name), location=(1, 2, 3), no_such_property=1)
        assert tuple(target.location) == (1, 2, 3)
        session.restore()
        assert tuple(target.location) == (0, 0, 0)
    session.set(lambda: bpy.data.objects.get(name), location=(1, 2, 3))
    bpy.data.objects.remove(target)
    session.restore()
