"""Daylight for a session in Solid shading: a sun that is fixed in the world, and a sky behind the scene.

Blender's own studio lights turn with the viewer and are made for grey clay, so they leave snow dark and make
shade move as the head turns. Solid shading has no sky at all.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Vector

from ...core.formats.models import srgb_to_linear
from ...core.runtime.arrays import Floats
from ..runtime.overrides import Overrides
from ..runtime.transaction import Transaction
from ..scene import drawing, lighting, sky_panorama

_PLAIN_SKY = 0.3, 0.5, 0.85  # linear RGB, behind Blender's floor grid, which a sky would cover
# A clear sky, for a scene that has none of Ridgelift's: sRGB at some degrees above the horizon.
_CLEAR_SKY = {
    -20: (0.6, 0.66, 0.72),
    0: (0.82, 0.87, 0.93),
    8: (0.66, 0.78, 0.93),
    30: (0.44, 0.62, 0.88),
    90: (0.28, 0.46, 0.8),
}
_NO_MATERIAL = 0.6, 0.6, 0.6, 1.0  # darker than snow
_DEFAULT_SUN = Vector((0.4, -0.5, 0.77))
# Linear RGB. Together they bring level snow almost to white, and leave its shaded side blue.
_SUN_LIGHT = 0.72, 0.62, 0.46
_SKY_LIGHT = 0.26, 0.33, 0.45
_AMBIENT_LIGHT = 0.38, 0.41, 0.46
_MIN_SUN_HEIGHT = 0.65  # the sine of its elevation. A lower sun would leave level snow grey.
_SUN_WRAP, _SKY_WRAP = 0.15, 1.0  # how far a light reaches round to the side that faces away from it
_STUDIO_LIGHT_FILE = "Ridgelift Daylight.sl"
_DOME_ROWS, _DOME_COLUMNS = 17, 33  # of vertices
_FARTHEST = 1 - 2e-7  # the greatest depth that single precision keeps inside the far clipping plane


def light_solid_shading(
    overrides: Overrides, shading: Callable[[], Any], scene: Any, view_scale: float
) -> None:
    """Light Solid shading from the scene's sun, unless the user has chosen a MatCap or flat lighting.

    `shading` returns the viewport's shading settings, or None once it has been closed. `view_scale` is a
    headset's scale, by which Blender shortens the lights' directions.
    """
    overrides.set(shading, background_type="VIEWPORT", background_color=_PLAIN_SKY)
    if not shading() or (shading().type, shading().light) != ("SOLID", "STUDIO"):
        return
    suns = lighting.day_suns(scene)
    to_sun = suns[0].matrix_world.to_quaternion() @ Vector((0, 0, 1)) if suns else _DEFAULT_SUN
    if to_sun.z < _MIN_SUN_HEIGHT:
        to_sun = Vector((*to_sun.xy.normalized() * (1 - _MIN_SUN_HEIGHT**2) ** 0.5, _MIN_SUN_HEIGHT))
    path = Path(bpy.app.tempdir, _STUDIO_LIGHT_FILE)
    path.write_text(_studio_light(to_sun, view_scale))
    studio_lights: Any = bpy.context.preferences.studio_lights
    loaded = studio_lights.load(str(path), "STUDIO")
    overrides.on_restore(lambda: studio_lights.remove(loaded))
    overrides.on_restore(partial(_set_studio_light, shading, shading().studio_light))
    _set_studio_light(shading, loaded.name)
    overrides.set(
        shading,
        use_world_space_lighting=True,
        studiolight_rotate_z=0,
        show_specular_highlight=False,
        show_object_outline=False,
    )


def show_material_colors(overrides: Overrides, objects: Iterable[Any]) -> None:
    """Give white objects their materials' colours, for Solid shading's Attribute mode to fall back on."""
    for target in objects:
        if target.type == "MESH" and not target.library and target.color[:] == (1, 1, 1, 1):
            color = target.active_material.diffuse_color[:] if target.active_material else _NO_MATERIAL
            overrides.set(partial(bpy.data.objects.get, (target.name, None)), color=color)


def _set_studio_light(shading: Callable[[], Any], name: str) -> None:
    """Choose Solid shading's studio light, whichever shading the viewport has by now."""
    with Transaction() as changes:  # In other modes, the same property holds a MatCap or an HDRI.
        if owner := shading():
            changes.set(owner, type="SOLID")
            changes.set(owner, light="STUDIO")
            owner.studio_light = name


def _studio_light(to_sun: Any, view_scale: float) -> str:
    """Return the text of a studio light file, with a sun in this direction and a sky above."""
    lights = (to_sun, _SUN_LIGHT, _SUN_WRAP), ((0, 0, 1), _SKY_LIGHT, _SKY_WRAP)
    lines = ["version 1", *_vector_lines("light_ambient", _AMBIENT_LIGHT)]
    for index, ((x, y, z), color, wrap) in enumerate(lights):
        name = f"light[{index}]"
        lines += f"{name}.flag 1", f"{name}.smooth {wrap}", *_vector_lines(f"{name}.col", color)
        lines += _vector_lines(f"{name}.vec", view_scale * Vector((x, z, -y)))  # The file has Y up.
    return "\n".join(lines) + "\n"


def _vector_lines(name: str, vector: Any) -> list[str]:
    return [f"{name}.{axis} {value:f}" for axis, value in zip("xyz", vector, strict=True)]


class SkyDome:
    """The scene's sky as a picture on a sphere, which is drawn wherever nothing else was."""

    def __init__(self, scene: Any) -> None:
        pixels = sky_panorama.panorama(scene)
        self.pixels = _clear_sky() if pixels is None else pixels
        self._texture: Any = None
        self._batch: Any = None

    def draw(self) -> None:
        """Draw the sky at infinity."""
        shader: Any = gpu.shader.from_builtin("IMAGE")
        if not self._batch:  # These need the GPU context of the picture that is being drawn.
            self._texture = _texture_of(self.pixels)
            self._batch = _sphere(shader)
        projection = gpu.matrix.get_projection_matrix()
        projection[2] = _FARTHEST * projection[3]
        with drawing.saved_matrices():
            gpu.matrix.load_projection_matrix(projection)
            gpu.matrix.load_matrix(gpu.matrix.get_model_view_matrix().to_quaternion().to_matrix().to_4x4())
            gpu.state.depth_test_set("LESS_EQUAL")
            shader.uniform_sampler("image", self._texture)
            self._batch.draw(shader)
        drawing.reset_state()


def _clear_sky() -> Floats:
    """Return an equirectangular picture of a cloudless sky, one pixel wide, with a row for each degree."""
    channels = np.transpose(list(_CLEAR_SKY.values()))
    return np.dstack([np.interp(np.arange(-89.5, 90)[:, None], list(_CLEAR_SKY), each) for each in channels])


def _texture_of(pixels: Floats) -> Any:
    """Return a texture of (rows, columns, 3) sRGB colours."""
    rows, columns, _ = pixels.shape
    if bpy.app.version < (5, 0):  # Later versions' shader does this.
        pixels = srgb_to_linear(pixels)
    opaque = np.pad(pixels, ((0, 0), (0, 0), (0, 1)), constant_values=1).astype(np.float32)
    types: Any = gpu.types
    return types.GPUTexture(
        (columns, rows), format="RGBA16F", data=types.Buffer("FLOAT", opaque.size, opaque)
    )


def _sphere(shader: Any) -> Any:
    """Return the batch of a unit sphere, with the texture coordinates of an equirectangular picture."""
    u, v = np.meshgrid(np.linspace(0, 1, _DOME_COLUMNS), np.linspace(0, 1, _DOME_ROWS))
    azimuths, elevations = 2 * np.pi * (u - 0.5), np.pi * (v - 0.5)
    level = np.cos(elevations)
    positions = np.dstack([level * np.cos(azimuths), level * np.sin(azimuths), np.sin(elevations)])
    first = np.arange(u.size).reshape(u.shape)[:-1, :-1].reshape(-1, 1)
    faces = first + (0, 1, _DOME_COLUMNS + 1, 0, _DOME_COLUMNS + 1, _DOME_COLUMNS)
    attributes: Any = {
        "pos": positions.reshape(-1, 3).astype(np.float32),
        "texCoord": np.dstack([u, v]).reshape(-1, 2).astype(np.float32),
    }
    return batch_for_shader(shader, "TRIS", attributes, indices=faces.reshape(-1, 3).tolist())
