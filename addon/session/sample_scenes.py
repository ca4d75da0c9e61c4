"""Building a sample scene beside the user's own."""

import runpy
from pathlib import Path
from typing import Any

import bpy

from ...core.runtime.errors import RidgeliftError
from ...core.session.sample_scenes import SAMPLES
from ..runtime.errors import blender_errors
from ..scene import rendering, viewport

_SCRIPTS = Path(__file__).parents[2] / "sample_scenes"


def open_in_new_scene(context: Any, name: str) -> None:
    """Build a sample in a new scene and switch to it. On an error, switch back."""
    window = context.window
    earlier = context.scene
    window.scene = bpy.data.scenes.new(SAMPLES[name][0])  # the sample's title
    rendering.set_up(window.scene)
    window.cursor_set("WAIT")
    try:
        build(name)
        window.scene.frame_set(window.scene.frame_start)
    except RidgeliftError:
        window.scene = earlier
        raise
    finally:
        window.cursor_set("DEFAULT")


def build(name: str) -> None:
    """Run a sample's script in the current scene, and look through its camera."""
    with blender_errors():
        runpy.run_path(str(_SCRIPTS / f"{name}.py"))
    viewport.look_through_camera(bpy.context)
