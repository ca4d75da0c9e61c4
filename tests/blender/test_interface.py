import bpy
import pytest

from tests.blender.cases import CASES, LIVE, class_of
from tests.blender.looking import everything, module

_NEEDS_NO_TOOLTIP = {"rna_type", "name", "filepath"}


def unexplained(owner, prefix=""):
    for each in (each for each in owner.bl_rna.properties if each.identifier.startswith(prefix)):
        if each.type == "POINTER" and isinstance(each.fixed_type, bpy.types.PropertyGroup):
            yield from unexplained(each.fixed_type)
        elif not (each.description or each.is_hidden or each.identifier in _NEEDS_NO_TOOLTIP):
            yield f"{owner.bl_rna.identifier}.{each.identifier}"


def test_every_button_and_field_has_a_tooltip():
    operators = [getattr(bpy.ops.ridgelift, name).get_rna_type() for name in (*CASES, *LIVE)]
    assert [each.identifier for each in operators if len(each.description) < 15] == []
    owners = bpy.types.Scene, bpy.types.Object, bpy.types.PoseBone, bpy.types.WindowManager
    missing = [name for each in operators for name in unexplained(each)]
    assert missing + [name for each in owners for name in unexplained(each, "ridgelift")] == []


@pytest.mark.parametrize("name", CASES)
def test_a_button_that_is_disabled_in_an_empty_scene_says_why(name):
    operator, reason = getattr(bpy.ops.ridgelift, name), class_of(name).disabled_reason(bpy.context)
    assert operator.poll() == (reason is None)
    if reason:
        with pytest.raises(RuntimeError, match=reason):
            operator()


def test_presets_set_the_sidebar_and_leave_nothing_of_the_last():
    values = bpy.context.scene.ridgelift
    bpy.ops.ridgelift.shape_preset(preset="SURVEY")
    bpy.ops.ridgelift.shape_preset(preset="GAME")
    bpy.ops.ridgelift.look_preset(preset="BARE")
    bpy.ops.ridgelift.look_preset(preset="WINTER")
    assert (values.faces, values.max_error, values.season, values.trees) == (200_000, 0, "WINTER", 200_000)


def _traces():
    handlers = [
        each
        for each in map(bpy.app.handlers.__getattribute__, dir(bpy.app.handlers))
        if isinstance(each, list)
    ]
    functions = [
        *(each for own in handlers for each in own),
        *bpy.types.TOPBAR_MT_file_import._dyn_ui_initialize(),
    ]
    owners = bpy.types.Scene, bpy.types.Object, bpy.types.PoseBone, bpy.types.WindowManager
    names = [
        *dir(bpy.types),
        *(each.__module__ for each in functions),
        *(name for each in owners for name in each.bl_rna.properties.keys()),  # noqa: SIM118
    ]
    return [name for name in names if "ridgelift" in name.lower()]


def test_disabling_leaves_nothing_behind():
    (jobs := module("addon.runtime.jobs")).stand_by()
    waiting, before = jobs._standby[0].process, (sorted(_traces()), everything())
    module("cli.blender").unregister()
    try:
        assert waiting.poll() is not None
        assert _traces() == []
    finally:
        module("cli.blender").register()
    assert (sorted(_traces()), everything()) == before
