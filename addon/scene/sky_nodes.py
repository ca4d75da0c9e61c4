"""The nodes of the sky's world, and writing a `Sky` into them.

From back to front it has a gradient, the sun or the night's moon and stars, cirrus, cumulus and far land.
Rays that only gather light see the gradient alone, which is quick and has no noise. The nodes that take
values are found again by their names, and one that the user has deleted is passed over.
"""

from dataclasses import dataclass
from math import atan2, cos, pi, radians, sin
from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.site.sky import backdrop
from ...core.site.sky.daylight import MOON_ELEVATION, Daylight
from ..runtime import compat
from . import records, sky_images
from .haze import glow_fraction
from .node_groups import Graph
from .nodes import Socket

# The Zs of the directions at which the gradients have their stops.
_STOPS = np.array([-1, -0.5, -0.25, -0.1, 0, 0.02, 0.05, 0.09, 0.14, 0.2, 0.3, 0.45, 0.7, 1])
_LIGHT_MAP_SIZE = 64  # The gradient is smooth, so Cycles needs only a coarse map of it.
_CLOUD_LIGHT = {"NONE": 0.06, "FEW": 0.08, "SCATTERED": 0.1, "BROKEN": 0.25, "OVERCAST": 0.0}  # of all light
_TWILIGHT_FILL = 0.6  # Dusk's light is greyer and brighter than its sky, as it is to an eye that has adapted.
_AUREOLE_WIDTH, _AUREOLE_POWER, _AUREOLE_BRIGHTNESS = 1.2e-4, 1.5, 14.0  # over the sun's irradiance
_CIRRUS_SCALE, _CIRRUS_CURVATURE = 0.17, 0.12  # Tiles per unit of gradient, and what is added to Z.
_CIRRUS_OPACITY = 0.85
LAND_EXTINCTION = 1.25, 1.12, 0.92  # factors on its opacity, since a short way through air looks bluest
_LAND_EDGE = 0.02, 0.15  # the opacities between which land comes to hide the clouds
_MOON_RADII = radians(0.62), radians(0.5)  # between which its edge fades
_MOON_COLOR = 9.0, 8.8, 8.0
_STAR_CELLS, _STAR_RADIUS, _STAR_BRIGHTNESS, _STAR_RARITY = 110.0, 0.11, 5.0, 9.0


@dataclass(frozen=True)
class Sky:
    """All that a sky shows."""

    light: Daylight
    sun: Floats  # the unit vector to it
    clouds: str
    cirrus: float
    land: str  # a key of `backdrop.LANDS`, or empty

    @property
    def moon(self) -> Floats:
        """The unit vector to the moon, which stands opposite the sun."""
        azimuth, elevation = atan2(-self.sun[1], -self.sun[0]), radians(MOON_ELEVATION)
        return np.array([cos(azimuth) * cos(elevation), sin(azimuth) * cos(elevation), sin(elevation)])

    @property
    def key_light(self) -> Floats:
        """The unit vector to whichever of the sun and the moon lights the clouds."""
        return self.moon if self.light.moonlight.sum() > self.light.sunlight.sum() else self.sun

    def pictures(self) -> dict[str, Any]:
        """Return the images of its cirrus, its cumulus and its land, or None for those that it lacks."""
        elevation = float(np.degrees(np.arcsin(self.key_light[2])))
        cover = "BROKEN" if self.clouds == "OVERCAST" else self.clouds
        return {
            "Cirrus": sky_images.cirrus() if self.cirrus else None,
            "Cumulus": None if cover == "NONE" else sky_images.cumulus(cover, elevation),
            "Land": sky_images.land(self.land, elevation) if self.land else None,
        }


def build(world: Any, has_stars: bool) -> None:
    """Give a new world the sky's nodes. Only the night's needs the stars and the moon."""
    nodes = Graph(compat.node_tree_of(world))
    direction = nodes.add("ShaderNodeTexCoord")["Generated"]
    x, y, z = nodes.split(direction)
    height = nodes.math("MULTIPLY_ADD", z, 0.5, 0.5)
    base, glow = (_gradient(nodes, name, height) for name in ("Base", "Glow"))
    sun = _named(nodes.add("ShaderNodeCombineXYZ")[0], "Sun")
    sunward = glow_fraction(nodes, nodes.add("ShaderNodeNewGeometry")["Incoming"], sun)
    clear = nodes.vector("MULTIPLY_ADD", glow, sunward, base)

    color = _with_night(nodes, direction, z, clear) if has_stars else _with_sun(nodes, direction, clear)
    color = _with_cirrus(nodes, direction, z, color)
    turns = nodes.math("MULTIPLY_ADD", nodes.math("ARCTAN2", y, x), 1 / (2 * pi), 0.0)
    turns = nodes.math("FRACT", _named(turns, "Azimuth"))
    color = _with_panorama(nodes, "Cumulus", turns, z, color, None)
    low, high = backdrop.ROW_ANGLES
    row = nodes.remap(nodes.math("ARCTAN2", z, backdrop.ROW_FOCUS), low, high)
    color = _with_panorama(nodes, "Land", turns, row, color, clear)

    lighting = _named(nodes.mix(0.0, clear, (0, 0, 0, 1)), "Cloud Light")
    backgrounds = [nodes.add("ShaderNodeBackground", {"Color": each})[0] for each in (lighting, color)]
    path = nodes.add("ShaderNodeLightPath")
    is_seen = nodes.math("MAXIMUM", path["Is Camera Ray"], path["Is Singular Ray"])
    surface = nodes.add("ShaderNodeMixShader", dict(enumerate([is_seen, *backgrounds])))[0]
    nodes.add("ShaderNodeOutputWorld", {"Surface": surface})
    nodes.arrange()
    if hasattr(world, "cycles"):
        world.cycles.sampling_method, world.cycles.sample_map_resolution = "MANUAL", _LIGHT_MAP_SIZE


def _named(socket: Socket, name: str) -> Socket:
    """Return a socket, after naming its node."""
    socket.node.name = socket.node.label = name
    return socket


def _gradient(nodes: Graph, name: str, height: Socket) -> Socket:
    """Return a named Color Ramp with the sky's stops."""
    color = _named(nodes.add("ShaderNodeValToRGB", {0: height})[0], name)
    for stop in _STOPS[1:-1]:
        color.node.color_ramp.elements.new(stop / 2 + 0.5)
    return color


def _with_sun(nodes: Graph, direction: Socket, color: Socket) -> Socket:
    """Return the colour with the sun's disc and its aureole."""
    cosine = _named(nodes.vector("DOT_PRODUCT", direction), "To Sun")
    spread = nodes.math("MULTIPLY_ADD", cosine, -1 / _AUREOLE_WIDTH, 1 + 1 / _AUREOLE_WIDTH)
    aureole = nodes.math("POWER", spread, -_AUREOLE_POWER)
    return _named(nodes.vector("MULTIPLY_ADD", aureole, (0, 0, 0), color), "Aureole")


def _with_night(nodes: Graph, direction: Socket, z: Socket, color: Socket) -> Socket:
    """Return the colour with the moon and its halo, and with stars, which fade towards the horizon."""
    cells = nodes.add("ShaderNodeTexVoronoi", {"Vector": direction, "Scale": _STAR_CELLS})
    magnitude = nodes.math("POWER", nodes.z_of(cells["Color"]), _STAR_RARITY)
    stars = nodes.math("MULTIPLY", nodes.remap(cells["Distance"], _STAR_RADIUS, 0.0), magnitude)
    stars = nodes.math("MULTIPLY", stars, nodes.remap(z, 0.0, 0.25, 0.0, _STAR_BRIGHTNESS / _MOON_COLOR[1]))
    cosine = _named(nodes.vector("DOT_PRODUCT", direction), "To Moon")
    angle = nodes.math("ARCCOSINE", cosine)
    halo = nodes.math("DIVIDE", _MOON_RADII[0] / 60, nodes.math("ADD", angle, _MOON_RADII[0]))
    halo = nodes.math("MULTIPLY", halo, nodes.remap(angle, 0.5, 0.0))
    lights = nodes.math("ADD", nodes.math("ADD", nodes.remap(angle, *_MOON_RADII), halo), stars)
    return _named(nodes.vector("MULTIPLY_ADD", lights, (0, 0, 0), color), "Moon and Stars")


def _with_cirrus(nodes: Graph, direction: Socket, z: Socket, color: Socket) -> Socket:
    """Return the colour behind a level sheet of cirrus."""
    climb = nodes.math("MULTIPLY_ADD", z, 1 / _CIRRUS_SCALE, _CIRRUS_CURVATURE / _CIRRUS_SCALE)
    tile = nodes.add("ShaderNodeTexImage", {0: nodes.vector("DIVIDE", direction, climb)})[0]
    opacity = _named(nodes.remap(_named(tile, "Cirrus"), 0.0, 1.0), "Cirrus Cover")
    opacity = nodes.math("MULTIPLY", opacity, nodes.remap(z, 0.0, 0.2))
    return _named(nodes.mix(opacity, color, (1, 1, 1, 1)), "Cirrus Colour")


def _with_panorama(nodes: Graph, name: str, turns: Socket, row: Socket, color: Socket, air: Socket) -> Socket:
    """Return the colour behind a panorama. `air` is a clear sky's colour, if it hides the clouds too."""
    position = nodes.combine(turns, row)
    picture = nodes.add("ShaderNodeTexImage", {0: position}, interpolation="Cubic", extension="EXTEND")[0]
    sunlight, opacity, skylight = nodes.split(_named(picture, name))
    extinction = (1.0, 1.0, 1.0)
    if air:
        color, extinction = nodes.lerp(nodes.step(opacity, *_LAND_EDGE), color, air), LAND_EXTINCTION
    airlight = nodes.vector("MULTIPLY_ADD", opacity, np.negative(extinction), (1, 1, 1))
    lit = nodes.vector("MULTIPLY", color, airlight)
    lit = _named(nodes.vector("MULTIPLY_ADD", skylight, (0, 0, 0), lit), f"{name} Shade")
    return _named(nodes.vector("MULTIPLY_ADD", sunlight, (0, 0, 0), lit), f"{name} Light")


def write(world: Any, sky: Sky) -> None:
    """Put a sky's colours, directions and pictures into a world's nodes."""
    light, nodes = sky.light, world.node_tree.nodes
    for name, colors in (("Base", light.base(_STOPS)), ("Glow", light.glow(_STOPS))):
        for stop, color in zip(
            nodes[name].color_ramp.elements if name in nodes else (), colors, strict=False
        ):
            stop.color = *color, 1
    _write_pictures(nodes, sky.pictures())
    is_overcast = sky.clouds == "OVERCAST"
    twilight = light.lamps * (1 - light.darkness)
    fill = light.cloud_shade + light.cloud_light / 3 + twilight * light.cloud_shade.mean()
    inputs = {
        "Sun": dict(enumerate(sky.sun / light.glow_width)),
        "To Sun": {1: sky.sun},
        "To Moon": {1: sky.moon},
        "Aureole": {1: light.sunlight * (0 if is_overcast else _AUREOLE_BRIGHTNESS)},
        "Moon and Stars": {1: light.darkness * np.array(_MOON_COLOR)},
        "Azimuth": {2: 0.5 - atan2(sky.key_light[1], sky.key_light[0]) / (2 * pi)},
        "Cirrus Cover": {1: 0.3 * (1 - sky.cirrus), 4: _CIRRUS_OPACITY * sky.cirrus**0.5},
        "Cirrus Colour": {7: (*light.cirrus_color, 1)},
        "Cloud Light": {0: max(_CLOUD_LIGHT[sky.clouds], _TWILIGHT_FILL * light.lamps), 7: (*fill, 1)},
        **{f"{name} Shade": {1: light.cloud_shade} for name in ("Cumulus", "Land")},
        **{f"{name} Light": {1: light.cloud_light} for name in ("Cumulus", "Land")},
    }
    for name, values in inputs.items():
        for index, value in values.items() if name in nodes else ():
            nodes[name].inputs[index].default_value = value
    world.color = light.base_colors[1].clip(0, 1)


def _write_pictures(nodes: Any, pictures: dict[str, Any]) -> None:
    """Give the image nodes their pictures, or mute them, and remove the pictures that are left unused."""
    for name, image in pictures.items():
        node = nodes.get(name)
        if node and (not node.image or records.is_a(node.image, sky_images.KIND)):
            node.image, node.mute = image, not image
    for image in [each for each in bpy.data.images if records.is_a(each, sky_images.KIND)]:
        if not image.users:
            bpy.data.images.remove(image)
