"""The scene's sky as a picture in an array, for views that cannot draw its world, such as Solid shading."""

from typing import Any

import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.sky import backdrop
from . import lighting, sky, sky_images
from .sky_nodes import LAND_EXTINCTION

# AgX's curve for a grey: stops over middle grey, and the sRGB that is shown.
_MIDDLE_GREY = 0.18
_STOPS = -10, -6, -4, -2, 0, 2, 4, 6.5
_SHOWN = 0.0, 0.04, 0.11, 0.26, 0.5, 0.74, 0.9, 1.0


def panorama(scene: Any, width: int = 1024) -> Floats | None:
    """Return the sky as (width / 2, width, 3) sRGB from 0 to 1, or None if the world is not Ridgelift's sky.

    It is equirectangular, in the world's frame. Row 0 is straight down, and column 0 has an azimuth of -π,
    anticlockwise from X. It has the cumulus and the far land, but no cirrus, stars or fog.
    """
    if not sky.has_weather(scene.world):
        return None
    shown = sky.sky_of(scene, lighting.sun_of_sky(scene))
    light, nodes = shown.light, scene.world.node_tree.nodes
    elevations = ((np.arange(width // 2) + 0.5) / (width // 2) - 0.5) * np.pi
    azimuths = ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi
    heights = np.sin(elevations)
    level = np.cos(azimuths) * shown.sun[0] + np.sin(azimuths) * shown.sun[1]
    cosines = np.outer(np.cos(elevations), level) + heights[:, None] * shown.sun[2]
    glow = light.glow(heights)[:, None] / (1 + (1 - cosines[..., None]) / light.glow_width)
    colors = light.base(heights)[:, None] + glow

    columns = (azimuths - np.arctan2(shown.key_light[1], shown.key_light[0])) / (2 * np.pi) + 0.5
    land_rows = np.interp(np.arctan2(heights, backdrop.ROW_FOCUS), backdrop.ROW_ANGLES, (0, 1))
    for name, rows, extinction in (("Cumulus", heights, 1.0), ("Land", land_rows, LAND_EXTINCTION)):
        if image := getattr(nodes.get(name), "image", None):
            sunlight, opacity, skylight = np.split(sky_images.sample(image, rows, columns), 3, axis=2)
            colors = colors * (1 - opacity * extinction)
            colors += sunlight * light.cloud_light + skylight * light.cloud_shade
    return np.interp(np.log2(colors.clip(1e-6) / _MIDDLE_GREY), _STOPS, _SHOWN).astype(np.float32)
