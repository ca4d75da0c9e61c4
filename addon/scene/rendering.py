"""Rendering a scene that Ridgelift made from nothing, such as a sample."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from ..runtime import compat

# A sun and a smooth sky converge in a few samples.
_EEVEE_SAMPLES = 16
_CYCLES_SAMPLES = 24
_CYCLES_BOUNCES = 2


def set_up(scene: Any, engine: str = "cycles", resolution: Sequence[int] = (1600, 900)) -> None:
    """Give the scene quick render settings. Any engine but "cycles" means EEVEE."""
    scene.render.engine = "CYCLES" if engine == "cycles" else compat.eevee()
    scene.render.resolution_x, scene.render.resolution_y = resolution
    scene.view_settings.look = "AgX - Medium High Contrast"
    scene.eevee.taa_render_samples = _EEVEE_SAMPLES
    scene.cycles.samples = _CYCLES_SAMPLES
    scene.cycles.max_bounces = _CYCLES_BOUNCES
    scene.cycles.use_denoising = False  # Not every build of Blender has a denoiser.


def render(scene: bpy.types.Scene, path: Path) -> None:
    """Render the current frame, and save it with the scene's image format and colour management."""
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(str(path.resolve()), scene=scene)
