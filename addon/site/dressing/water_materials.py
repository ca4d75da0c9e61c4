"""The materials of open water and of a frozen lake. Both are opaque, so they cost little to render.

A face that is not level is a river's: its bed shows, and it foams where it is steep. The object's space is in
metres, and `scale` is below 1 for a shrunken landscape.
"""

from functools import partial
from typing import Any

from ....core.site.ground_textures.catalog import TEXTURES
from ...scene.node_groups import VECTOR, WHITE, Graph, ensure_group
from ...scene.nodes import Socket, srgb
from ...scene.snow_cap import SNOW_ALBEDO
from . import ground_layers, surface_materials

WATER, ICE = "open water", "lake ice"  # the kinds of their records
_DEEP, _BED, _FOAM, _BLACK_ICE, _WHITE_ICE = "1B3A42", "4A5248", "E4EAEC", "4C6674", "B4C6D2"  # sRGB
_SOLID_WATER, _SOLID_ICE = "2F5563", "D5DFE8"
_WATER_SPECULAR = 0.25  # for a refractive index of 1.33
_WAVE_TILES = (1 / 17, 1 / 9, 1), (1 / 2.3, 1 / 3.7, 1)  # per metre
_GUSTS = {"Scale": 1 / 70, "Detail": 3.0, "Roughness": 0.6}
_CALM_TILT, _GUST_TILT, _CURRENT_TILT = 0.08, 0.45, 0.9
_RIVER_FALLS, _FOAMING_FALLS = (0.0005, 0.003), (0.0, 0.35)  # the sine of a face's slope
_CRACKS_PER_METRE, _CRACK_WIDTH = 0.16, 0.008  # the latter in cells


def water(scale: float = 1.0) -> Any:
    """Return the file's water material. It is made if need be, with waves of this scale."""
    outputs = {"Colour": WHITE, "Roughness": 0.0, "Normal": VECTOR, "Specular": 0.0}
    group = partial(ensure_group, WATER, {"Colour": srgb(_DEEP), "Scale": scale}, outputs, _build_water)
    return surface_materials.ensure(WATER, _SOLID_WATER, group)


def ice(scale: float = 1.0) -> Any:
    """Return the file's material of ice under blown snow. It is made if need be, at this scale."""
    outputs = {"Colour": WHITE, "Roughness": 0.0, "Normal": VECTOR}
    group = partial(ensure_group, ICE, {"Snow Cover": 0.48, "Scale": scale}, outputs, _build_ice)
    return surface_materials.ensure(ICE, _SOLID_ICE, group)


def _position(nodes: Graph, inputs: Any) -> Socket:
    """Return the position in metres of the real landscape."""
    return nodes.vector("DIVIDE", nodes.add("ShaderNodeTexCoord")["Object"], inputs["Scale"])


def _build_water(nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return the colour, the roughness, the normal and the specular level of water that gusts ruffle."""
    position = _position(nodes, inputs)
    level_part = nodes.vector("MULTIPLY", nodes.add("ShaderNodeNewGeometry")["True Normal"], (1, 1, 0))
    fall = nodes.vector("LENGTH", level_part)
    is_river = nodes.step(fall, *_RIVER_FALLS)
    gusts = nodes.step(nodes.add("ShaderNodeTexNoise", {"Vector": position, **_GUSTS})[0], 0.42, 0.62)
    waves = nodes.vector(
        "ADD",
        *(
            ground_layers.surface(nodes, "Drifts", nodes.vector("MULTIPLY", position, tiles))
            for tiles in _WAVE_TILES
        ),
    )
    tilt = nodes.scaled(waves, nodes.weighted_sum(_CALM_TILT, (gusts, _GUST_TILT), (is_river, _CURRENT_TILT)))
    pebbles = nodes.call(
        ground_layers.group("Gravel"), {0: nodes.vector("MULTIPLY_ADD", tilt, (0.3,) * 3, position)}
    )
    bed = nodes.vector("MULTIPLY", pebbles["Colour"], srgb(_BED)[:3])
    color = nodes.mix(nodes.times(is_river, 0.65), inputs["Colour"], bed)
    eddies, bubbles = (
        nodes.z_of(ground_layers.mottle(nodes, position, scale)) for scale in (1 / 19, 1 / 2.1)
    )
    churn = nodes.weighted_sum(eddies, (bubbles, 0.6), (nodes.step(fall, *_FOAMING_FALLS), 0.4))
    foam = nodes.times(nodes.step(churn, 0.28, 0.5), is_river)
    roughness = nodes.weighted_sum(0.03, (gusts, 0.1), (foam, 0.6))
    normal = surface_materials.tilted_normal(nodes, tilt)
    return nodes.mix(foam, color, srgb(_FOAM)), roughness, normal, _WATER_SPECULAR


def _build_ice(nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return the colour, the roughness and the normal of cracked ice, which the wind has swept in streaks."""
    position = _position(nodes, inputs)
    along_wind = nodes.vector("MULTIPLY", position, (0.35, 1, 1))
    swept = nodes.add(
        "ShaderNodeTexNoise", {"Vector": along_wind, "Scale": 0.045, "Detail": 5.0, "Roughness": 0.65}
    )[0]
    sastrugi = ground_layers.surface(nodes, "Snow", nodes.scaled(position, 1 / TEXTURES["Snow"].width))
    lying = nodes.weighted_sum(swept, (nodes.z_of(sastrugi), 0.1), (inputs["Snow Cover"], 0.5))
    snow = nodes.step(lying, 0.76, 0.84)
    cracks = nodes.add(
        "ShaderNodeTexVoronoi",
        {"Vector": position, "Scale": _CRACKS_PER_METRE},
        voronoi_dimensions="2D",
        feature="DISTANCE_TO_EDGE",
    )[0]
    frost = nodes.math("MAXIMUM", nodes.step(lying, 0.62, 0.82), nodes.step(cracks, _CRACK_WIDTH, 0))
    color = nodes.mix(snow, nodes.mix(frost, srgb(_BLACK_ICE), srgb(_WHITE_ICE)), SNOW_ALBEDO)
    normal = surface_materials.tilted_normal(
        nodes, nodes.scaled(sastrugi, nodes.weighted_sum(0.02, (snow, 0.5)))
    )
    return color, nodes.weighted_sum(0.12, (frost, 0.2), (snow, 0.3)), normal
