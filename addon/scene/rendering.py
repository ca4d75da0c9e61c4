"""Render settings for a scene that Ridgelift made from nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from ..runtime import compat


def set_up(scene: Any, engine: str = "cycles", resolution: Sequence[int] = (1600, 900)) -> None:
    scene.render.engine = "CYCLES" if engine == "cycles" else compat.eevee()
    scene.render.resolution_x, scene.render.resolution_y = resolution
    scene.view_settings.look = "AgX - Medium High Contrast"
    scene.eevee.taa_render_samples = 16
    # A sun and a smooth sky converge in a few samples, and not every build has a denoiser.
    scene.cycles.samples, scene.cycles.max_bounces = 24, 2
    scene.cycles.use_denoising = False


def render(scene: bpy.types.Scene, path: Path) -> None:
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(str(path.resolve()), scene=scene)
