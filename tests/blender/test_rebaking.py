"""What becomes of the user's work when a bake is repeated, undone or taken back."""

import bpy
import pytest

from tests.blender.cases import CASES, open_stage, snapshot

ops = bpy.ops.ridgelift


@pytest.mark.parametrize("name", ["shape_preset", "look_preset", "load_ragdoll_preset", "keep_ragdoll"])
def test_a_preset_or_a_keep_from_edit_mode_is_undone(name, tmp_path):
    open_stage(CASES[name].stage, tmp_path)
    before = snapshot()
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="EDIT")
    bpy.ops.ed.undo_push(message="Editing")
    getattr(ops, name)("EXEC_DEFAULT", True, **CASES[name].filled(tmp_path, tmp_path))
    assert snapshot() != before
    bpy.ops.ed.undo()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert snapshot() == before
