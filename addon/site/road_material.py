"""The material of a road: worn asphalt with its lines and gravel shoulders, or ploughed snow with wet ruts.

The object's space is in metres, as are the lengths here.
"""

from functools import partial
from typing import Any

from ...core.site.ground_textures.catalog import TEXTURES
from ..scene.node_groups import VECTOR, WHITE, Graph, ensure_group
from ..scene.nodes import Socket, srgb
from ..scene.snow_cap import SNOW_ALBEDO
from . import lanes
from .dressing import ground_layers, surface_materials

KINDS = "asphalt road", "winter road"
_ASPHALT, _SHOULDER, _PAINT, _SLUSH = "55565A", "7E7A71", "D8D8D0", "968E83"  # sRGB
_WINTER_COLOR = "A6A6A8"  # in Solid shading and in exports
_SHOULDER_INSETS = 0.36, 0.28
_EDGE_LINE_INSET, _LINE_HALF_WIDTH = 0.6, 0.06
_DASH, _DASH_PERIOD = 3.0, 9.0
_MIN_TWO_LANES = 2.4  # half width
_JUNCTION_DEPTHS = 0.6, 0.3  # Lines end where another road reaches this far beyond them.
_HALF_GAUGE, _RUT_WIDTHS = 0.75, (0.42, 0.1)  # from a car's middle to its wheels, and from those
_STREAK_SCALES = 3.0, 1.6, 1.0  # of the mottle along the lane, which draws it out into streaks
_GRAIN_TILT, _CRUST_TILT = 0.5, 0.7
_SWERVE = 0.9  # by which the ruts stray from side to side


def material(is_winter: bool) -> Any:
    """Return the file's road material for this season, which is made if need be."""
    kind = KINDS[is_winter]
    outputs = {"Colour": WHITE, "Roughness": 0.0, "Normal": VECTOR}
    group = partial(ensure_group, kind, {"Asphalt": srgb(_ASPHALT)}, outputs, partial(_build, is_winter))
    return surface_materials.ensure(kind, _WINTER_COLOR if is_winter else _ASPHALT, group)


def _build(is_winter: bool, nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return the colour, the roughness and the normal."""
    lane = lanes.read(nodes)
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    grain = ground_layers.mottle(nodes, position, 1.9)
    stains = nodes.split(ground_layers.mottle(nodes, position, 1 / 11))
    streaks = ground_layers.mottle(nodes, nodes.vector("MULTIPLY", lane.uv, _STREAK_SCALES), 1.0)
    streak, speck = nodes.z_of(streaks), nodes.z_of(grain)
    from_centre = nodes.math("ABSOLUTE", lane.across)
    has_two_lanes = nodes.math("GREATER_THAN", lane.half_width, _MIN_TWO_LANES)
    lane_centre = nodes.times(lane.half_width, has_two_lanes, 0.44)
    swerve = nodes.z_of(ground_layers.mottle(nodes, nodes.combine(0.0, lane.along), 1 / 900))
    from_car = _apart(nodes, nodes.weighted_sum(from_centre, (swerve, _SWERVE)), lane_centre)
    from_wheel = _apart(nodes, from_car, _HALF_GAUGE)
    ruts = nodes.step(from_wheel, *_RUT_WIDTHS)

    tone = nodes.weighted_sum(1.0, (speck, 1.1), (stains[0], 0.7), (streak, 0.6), (ruts, -0.16))
    color = nodes.scaled(inputs["Asphalt"], tone)
    paint = nodes.times(_lines(nodes, lane, from_centre), has_two_lanes)
    color = nodes.mix(nodes.times(paint, nodes.step(speck, -0.3, 0.1)), color, srgb(_PAINT))
    inset = nodes.weighted_sum(lane.inset, (stains[1], 0.45))
    if is_winter:
        cleared = nodes.weighted_sum(0.0, (ruts, 0.5), (streak, 0.5), (stains[2], 0.55), (speck, 0.4))
        cleared = nodes.times(nodes.weighted_sum(0.22, (cleared, 1.0)), nodes.step(inset, 0.2, 1.0))
        dirt = nodes.weighted_sum(0.25, (cleared, 1.2), (speck, 0.8))
        snow = nodes.mix(nodes.step(dirt, 0.0, 1.0), SNOW_ALBEDO, srgb(_SLUSH))
        is_wet = nodes.step(cleared, 0.58, 0.68)
        color = nodes.mix(is_wet, snow, nodes.scaled(color, 0.55))
        roughness = nodes.weighted_sum(0.65, (is_wet, -0.3))
        crust = ground_layers.surface(
            nodes, "Trodden Snow", nodes.scaled(position, 1 / TEXTURES["Trodden Snow"].width)
        )
        grain = nodes.vector(
            "MULTIPLY_ADD", crust, nodes.weighted_sum(_CRUST_TILT, (ruts, -_CRUST_TILT)), grain
        )
    else:
        pebbles = nodes.call(ground_layers.group("Gravel"), {0: nodes.scaled(position, 2.5)})["Colour"]
        shoulder = nodes.vector("MULTIPLY", pebbles, srgb(_SHOULDER)[:3])
        color = nodes.mix(nodes.step(inset, *_SHOULDER_INSETS), color, shoulder)
        roughness = nodes.weighted_sum(0.78, (ruts, -0.14))
    tilt = nodes.scaled(nodes.vector("ADD", grain, streaks) if is_winter else grain, _GRAIN_TILT)
    return color, roughness, surface_materials.tilted_normal(nodes, tilt)


def _apart(nodes: Graph, first: Socket, second: Socket) -> Socket:
    """Return the distance between two numbers."""
    return nodes.math("ABSOLUTE", nodes.math("SUBTRACT", first, second))


def _lines(nodes: Graph, lane: lanes.Lane, from_centre: Socket) -> Socket:
    """Return 1 on the dashed centre line and on the lines along the edges, which stop at junctions."""
    is_dash = nodes.math("LESS_THAN", nodes.math("FLOORED_MODULO", lane.along, _DASH_PERIOD), _DASH)
    centre = nodes.times(nodes.math("LESS_THAN", from_centre, _LINE_HALF_WIDTH), is_dash)
    edges = nodes.math("COMPARE", lane.to_edge, _EDGE_LINE_INSET, _LINE_HALF_WIDTH)
    is_alone = nodes.step(nodes.math("SUBTRACT", lane.inset, lane.to_edge), *_JUNCTION_DEPTHS)
    return nodes.times(nodes.math("MAXIMUM", centre, edges), is_alone)
