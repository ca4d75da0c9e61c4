"""The material of a piste: corduroy that skis have cut up, and that wears away to the ground beside it.

The object's space is in metres. Below the snow line it has an edge of thawed turf in spring, and in summer
and autumn it is a mown strip.
"""

from functools import partial
from math import tau
from typing import Any

from ...core.site.ground_textures.catalog import TEXTURES
from ..scene.node_groups import VECTOR, WHITE, Graph, ensure_group
from ..scene.nodes import Socket, srgb
from ..scene.snow_cap import SNOW_ALBEDO
from . import lanes
from .dressing import cover_material, ground_layers, ground_projection, surface_materials

KIND = surface_materials.PISTE_SNOW
MOWN_SEASONS = "SUMMER", "AUTUMN"
# A property of the object: the snow line's Z in its space, then 1 if there is one, and then 0.
THAW = "ridgelift_thaw"
_GROOVE_PITCH, _GROOVE_TILT = 0.05, 0.3
_GROOVE_DISTANCES = 30.0, 8.0  # from the eye, between which they fade in, so that they never flicker
_PASS_WIDTH, _RIDGE_HALF_WIDTH, _RIDGE_TILT = 4.6, 0.16, 0.4  # of a groomer's passes, and the ridges between
_PASS_SHADE = 0.05  # by which passes differ in brightness
_WANDER = 0.9  # metres by which they stray
_SECOND_TRACKS = (-0.83, 0.61, 1.0), (0.37, 0.2, 0.0)  # the scale and the offset of a second layer of tracks
_TRACK_TILT, _SWELL_TILT, _CRUMB_TILT = 1.5, 1.1, 0.8
_SKIED_SHADE, _STREAK_SHADE, _TRODDEN_SHADE = 0.24, 0.38, 0.25
# At a station, skiers turn round this point, and the tracks are closer. Lengths are in metres.
_TURNING_POINT, _TURN_LENGTH, _STATION_TILE = (-9.5, -1.0, 0.0), 4.0, (10.0, 34.0, 1.0)
_WALKED_PER_METRE, _WALKED_EDGE, _POLISHED_SHADE = 0.02, (0.2, 0.34), 0.25
_SCALES = {"broad": 1 / 37, "fine": 1 / 3.1, "crumbs": 1 / 0.8}  # of the mottle, in tiles per metre
_GROOMED_INSETS, _BARE_INSETS = (0.8, 2.6), (1.0, 0.85)  # metres from the edge, give or take the raggedness
_RAGGEDNESS = 2.2
_DIRTY_INSETS, _DIRT = (3.0, 0.5), 0.3
_THAW_BLEND = 30.0  # metres of height
_THAWED_TURF, _SOLID_SNOW, _SOLID_TURF = "56553A", "ECEFF3", "5E6E3C"
_SWATH_WIDTH, _SWATH_SHADE, _MOWN_BRIGHTNESS = 5.2, 0.07, 1.2  # of a mower's passes
_MOWN_INSETS, _STONY_MOTTLES, _HUMMOCK_TILT = (0.0, 3.0), (0.27, 0.42), 0.5
_SNOW_LINE_RAGGEDNESS, _SNOW_LINE_RISES = 25.0, (-0.3, 0.3)  # metres of height
_OUTPUTS = {"Colour": WHITE, "Roughness": 0.0, "Normal": VECTOR, "Snow": 0.0}


def material() -> Any:
    """Return the file's material for a piste of snow, which is made if need be."""
    return surface_materials.ensure(KIND, _SOLID_SNOW, _snow_group)


def mown_material(season: str) -> Any:
    """Return the file's material for a piste that is turf below the snow line, which is made if need be."""
    kind, palette = f"{season.lower()} piste", cover_material.palette_of(season)
    colors = {name: palette[name] for name in ("Grass", "Dry Grass", "Scree")}
    group = partial(ensure_group, kind, colors, _OUTPUTS, partial(_build_mown, season))
    return surface_materials.ensure(kind, _SOLID_TURF, group)


def trodden(nodes: Graph, color: Socket) -> dict[str, Socket]:
    """Return a Principled BSDF's inputs for a station's snow, in this colour and in the station's frame.

    Skis leave their tracks beside the line, and round its end to the queue. Boots tread patches of those out.
    """
    position = nodes.vector("MULTIPLY", nodes.add("ShaderNodeTexCoord")["Object"], (1, 1, 0))
    broad, fine, crumbs = (ground_layers.mottle(nodes, position, scale) for scale in _SCALES.values())
    x, y, _ = nodes.split(nodes.vector("SUBTRACT", position, _TURNING_POINT))
    outwards = nodes.combine(nodes.math("MINIMUM", x, 0.0), y)
    radius = nodes.vector("LENGTH", outwards)
    along = nodes.weighted_sum(nodes.math("MAXIMUM", x, 0.0), (nodes.math("ARCTAN2", x, y), _TURN_LENGTH))
    uv = nodes.vector("DIVIDE", nodes.combine(radius, along), _STATION_TILE)
    first, second = (
        ground_layers.surface(nodes, "Ski Tracks", each)
        for each in (uv, nodes.vector("MULTIPLY_ADD", uv, *_SECOND_TRACKS))
    )
    across = nodes.split(nodes.vector("SUBTRACT", first, second))[0]
    tracks = nodes.scaled(nodes.vector("NORMALIZE", outwards), nodes.times(across, _TRACK_TILT))
    prints = ground_layers.surface(
        nodes, "Trodden Snow", nodes.scaled(position, 1 / TEXTURES["Trodden Snow"].width)
    )
    is_walked = nodes.step(nodes.weighted_sum(nodes.z_of(broad), (radius, _WALKED_PER_METRE)), *_WALKED_EDGE)
    tilt = nodes.lerp(is_walked, tracks, prints)
    tilt = nodes.vector("MULTIPLY_ADD", nodes.vector("ADD", crumbs, fine), (0.45 * _CRUMB_TILT,) * 3, tilt)
    to_world = {"vector_type": "VECTOR", "convert_from": "OBJECT", "convert_to": "WORLD"}
    metres_per_unit = nodes.attribute("unit_settings.scale_length", "VIEW_LAYER")["Fac"]
    tilt = nodes.scaled(nodes.add("ShaderNodeVectorTransform", {0: tilt}, **to_world)[0], metres_per_unit)
    polish = nodes.times(
        nodes.step(
            nodes.z_of(ground_layers.mottle(nodes, nodes.vector("MULTIPLY", uv, (1, 0.3, 0)), 0.35)),
            -0.1,
            0.2,
        ),
        nodes.math("SUBTRACT", 1.0, is_walked),
    )
    hollows = nodes.times(nodes.step(nodes.z_of(prints), 0.7, 0.0), is_walked)
    shade = nodes.weighted_sum(
        1 - 0.6 * _SKIED_SHADE,
        (nodes.times(nodes.z_of(first), nodes.z_of(second)), _SKIED_SHADE),
        (polish, -_POLISHED_SHADE),
        (hollows, -_TRODDEN_SHADE),
    )
    return {
        "Base Color": nodes.scaled(color[:3], shade),
        "Roughness": nodes.weighted_sum(ground_layers.ROUGHNESS["Snow"], (polish, -_POLISHED_SHADE)),
        "Normal": surface_materials.tilted_normal(nodes, tilt),
    }


def _snow_group() -> Any:
    """Return the file's group for groomed snow, which is made if need be."""
    return ensure_group(KIND, {"Snow": SNOW_ALBEDO}, _OUTPUTS, _build)


def _build_mown(season: str, nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return the colour, the roughness, the normal and the snow's cover, for turf with stony patches."""
    lane, position = lanes.read(nodes), nodes.add("ShaderNodeTexCoord")["Object"]
    place = ground_projection.project(nodes, position, (0, 0, 1))
    mottle = nodes.split(place.mottle)
    turf, stones = (
        nodes.call(ground_layers.group(name, season), {0: place.fine}) for name in ("Turf", "Scree")
    )
    mown = nodes.step(nodes.weighted_sum(lane.inset, (mottle[2], 2 * _RAGGEDNESS)), *_MOWN_INSETS)
    swaths = nodes.math("SINE", nodes.times(lane.across, tau / _SWATH_WIDTH))
    brightness = nodes.weighted_sum(_MOWN_BRIGHTNESS - 1, (swaths, _SWATH_SHADE))
    grass = nodes.mix(nodes.step(mottle[1], -0.3, 0.5), inputs["Grass"], inputs["Dry Grass"])
    grass = nodes.scaled(grass, nodes.weighted_sum(1.0, (brightness, mown), (mottle[2], 0.5)))
    is_stony = nodes.times(nodes.step(mottle[0], *_STONY_MOTTLES), mown)
    color = nodes.mix(
        is_stony,
        nodes.vector("MULTIPLY", turf["Colour"], grass),
        nodes.vector("MULTIPLY", stones["Colour"], inputs["Scree"]),
    )
    tilt = nodes.lerp(is_stony, turf["Surface"], stones["Surface"])
    tilt = nodes.vector("MULTIPLY_ADD", place.mottle, (_HUMMOCK_TILT,) * 3, tilt)
    rise = nodes.math(
        "SUBTRACT", nodes.z_of(position), nodes.split(nodes.attribute(THAW, "OBJECT")["Vector"])[0]
    )
    snow = nodes.step(nodes.weighted_sum(rise, (mottle[0], _SNOW_LINE_RAGGEDNESS)), *_SNOW_LINE_RISES)
    groomed = nodes.call(_snow_group())
    return (
        nodes.mix(snow, color, groomed["Colour"]),
        nodes.remap(snow, 0.0, 1.0, turf["Roughness"], groomed["Roughness"]),
        nodes.lerp(snow, surface_materials.tilted_normal(nodes, tilt), groomed["Normal"]),
        snow,
    )


def _build(nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return the colour, the roughness, the normal and the snow's cover."""
    lane = lanes.read(nodes)
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    broad, fine, crumbs = (ground_layers.mottle(nodes, position, scale) for scale in _SCALES.values())
    broad, fine_x = nodes.split(broad), nodes.split(fine)[0]
    inset = nodes.weighted_sum(lane.inset, (broad[0], _RAGGEDNESS), (fine_x, _RAGGEDNESS))
    groomed = nodes.step(inset, *_GROOMED_INSETS)

    second_uv = nodes.vector("MULTIPLY_ADD", lane.uv, *_SECOND_TRACKS)
    first, second = (ground_layers.surface(nodes, "Ski Tracks", uv) for uv in (lane.uv, second_uv))
    untouched = nodes.times(nodes.z_of(first), nodes.z_of(second), groomed)
    corduroy, pass_tone = _corduroy(nodes, lane, broad)
    tilt = nodes.scaled(nodes.vector("ADD", first, second), nodes.times(groomed, _TRACK_TILT))
    tilt = nodes.vector("ADD", tilt, nodes.combine(nodes.times(corduroy, untouched), 0.0))
    roughening = nodes.weighted_sum(_CRUMB_TILT, (untouched, -0.7 * _CRUMB_TILT))
    tilt = nodes.vector("MULTIPLY_ADD", nodes.vector("ADD", crumbs, fine), roughening, tilt)
    swell = ground_layers.surface(nodes, "Drifts", nodes.scaled(position, 2 / TEXTURES["Drifts"].width))
    tilt = nodes.vector("MULTIPLY_ADD", swell, (_SWELL_TILT,) * 3, tilt)
    encoded = nodes.vector("MULTIPLY_ADD", tilt, (0.5, 0.5, 0), (0.5, 0.5, 1))
    normal = nodes.add("ShaderNodeNormalMap", {"Color": encoded}, uv_map=lanes.UV_MAP)[0]

    streaks = nodes.z_of(ground_layers.mottle(nodes, lane.uv, 0.23))
    shade = nodes.weighted_sum(
        -_SKIED_SHADE / 3, (untouched, _SKIED_SHADE), (pass_tone, -_PASS_SHADE), (streaks, _STREAK_SHADE)
    )
    snow_line, has_line, _ = nodes.split(nodes.attribute(THAW, "OBJECT")["Vector"])
    thaw = nodes.times(
        nodes.step(nodes.math("SUBTRACT", snow_line, nodes.z_of(position)), 0, _THAW_BLEND), has_line
    )
    dirt = nodes.times(thaw, nodes.step(inset, *_DIRTY_INSETS))
    color = nodes.scaled(inputs["Snow"], nodes.weighted_sum(1.0, (shade, groomed), (dirt, -_DIRT)))
    bare = nodes.times(thaw, nodes.step(inset, *_BARE_INSETS))
    turf = nodes.scaled(srgb(_THAWED_TURF)[:3], nodes.weighted_sum(1.0, (nodes.z_of(crumbs), 2.0)))
    roughness = nodes.weighted_sum(ground_layers.ROUGHNESS["Snow"], (bare, 0.35), (groomed, -0.08))
    return nodes.mix(bare, color, turf), roughness, normal, nodes.math("SUBTRACT", 1.0, bare)


def _corduroy(nodes: Graph, lane: lanes.Lane, broad: Any) -> tuple[Socket, Socket]:
    """Return the tilt across a groomer's grooves and ridges, and a number from 0 to 1 for each pass."""
    wander = nodes.add(
        "ShaderNodeTexNoise", {"W": lane.along, "Scale": 0.04, "Detail": 0.0}, noise_dimensions="1D"
    )[0]
    across = nodes.weighted_sum(lane.across, (wander, _WANDER))
    distance = surface_materials.metres_from_eye(nodes)
    grooves = nodes.math("SINE", nodes.times(across, tau / _GROOVE_PITCH))
    grooves = nodes.times(grooves, nodes.step(distance, *_GROOVE_DISTANCES))
    from_ridge = nodes.math("WRAP", across, _PASS_WIDTH / 2, -_PASS_WIDTH / 2)
    on_ridge = nodes.step(nodes.math("ABSOLUTE", from_ridge), _RIDGE_HALF_WIDTH, 0)
    ridges = nodes.times(on_ridge, nodes.math("SIGN", from_ridge), nodes.step(broad[1], -0.15, 0.15))
    tone = nodes.add(
        "ShaderNodeTexWhiteNoise", {"W": nodes.math("SNAP", across, _PASS_WIDTH)}, noise_dimensions="1D"
    )[0]
    return nodes.weighted_sum(0.0, (grooves, _GROOVE_TILT), (ridges, _RIDGE_TILT)), tone
