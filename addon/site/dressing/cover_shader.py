"""The shader node group that blends turf, litter, rock, scree, gravel and snow, by a terrain's masks.

The masks are only as fine as the mesh, or as their paint. Noise and the normal map's slopes are added to them
before a threshold, which gives each cover a sharp and ragged edge. Along that edge, whichever layer's texture
is higher shows. The numbers are chosen by eye.
"""

from math import degrees
from typing import Any, NamedTuple

from ....core.site.dressing.results import COLORS, MASKS
from ....core.site.ground_textures.catalog import TEXTURES
from ...scene.node_groups import VECTOR, WHITE, Graph, ensure_group
from ...scene.nodes import Socket, srgb
from . import ground_layers, ground_projection, surface_materials

KIND = "ground cover"  # of the group's record
KINDS = KIND, "painted cover", "masked cover"  # Older files have these, which take no layers.
PROJECTION_INPUTS = "Broad", "Tangent", "Bitangent", "Mottle", "Mesh Normal"


class _Noise(NamedTuple):
    """The settings of a Noise Texture."""

    frequency: float  # per Pattern Size
    detail: float  # octaves
    stretch: float = 1.0  # a factor on the frequency along Z


class _Layer(NamedTuple):
    """The sockets of one layer, or of a blend of several. See `ground_layers`."""

    color: Socket
    surface: Socket
    roughness: Socket


_PATCHES = _Noise(frequency=1.3, detail=2)
_GRAIN = _Noise(frequency=12, detail=3)
_STRATA = _Noise(frequency=3.5, detail=4, stretch=1.7)
_NOISE_ROUGHNESS = 0.7

# The crag signal moves the edges of all covers. It is a weighted sum, positive where rock should show.
_CRAG_PER_DEGREE = 0.03  # by which the normal map is steeper than the mesh
_CRAG_GRAIN, _CRAG_STRATA, _CRAG_HOLLOW = 1.8, 1.7, -0.5
_CRAG_MEAN = 1.5  # of those three terms, which is subtracted
_CRAG_MOTTLE, _CRAG_LEDGE = 0.35, -0.55  # Ledges of the rock hold snow and turf.
_MAX_CRAG = 0.44  # With no more than this, a mask of 0 or 1 is never overruled.

# Each of these pairs is the range over which something goes from none to full.
_CLIFF_SLOPES = 58.0, 70.0  # degrees, for rock whatever the masks say
_SNOWLESS_SLOPES = 54.0, 66.0
_LEDGE_SLOPES = 25.0, 45.0
_DUSTED_MASKS = 0.08, 0.22  # With this little in the snow's mask, it lies on the ledges of bare rock.
_LEDGE_NORMALS, _LEDGE_HOLDS = (0.66, 0.92), (-0.1, 0.0)
_LEDGE_TILT, _HOLD_IN_CRACKS, _HOLD_MOTTLE = 0.2, 0.2, 0.2  # weights in the sum that the latter is applied to
# Close by, cracks hold snow and hollows hold frost.
_FILLED_HEIGHTS, _RIMED_HEIGHTS, _RIME = (0.24, 0.12), (0.85, 0.2), 0.09
_CLOSE_DISTANCES = 60.0, 15.0  # metres, at which the relief's shape replaces the blurred crags
_ROCK_EDGE, _SNOW_EDGE, _SCREE_EDGE = (0.44, 0.56), (0.46, 0.54), (0.3, 0.6)
_DRY_GRASS_EDGE, _FOREST_EDGE, _LITTER_EDGE = (0.4, 0.66), (1.5, 2.1), (0.55, 1.0)
_STAIN_EDGE, _STRATA_EDGE, _GRAIN_EDGE = (0.45, 0.7), (0.33, 0.67), (0.3, 0.7)
_RIPPLED_MOTTLES = -0.3, 0.05
# These weights go into the sums that those edges are applied to.
_DRY_GRASS_PATCHES, _DRY_GRASS_STRATA, _DRY_GRASS_MOTTLE = 0.6, 0.4, 0.3
_FOREST_GRAIN, _SCREE_CRAG = 2.5, -0.8
_LITTER_WOODS, _LITTER_MOTTLE = 0.85, 1.3

_STAIN_TINT = 0.084, -0.035, -0.14  # what a full stain adds to the factor on the rock's colour
_STRATA_BRIGHTNESS, _GRAIN_BRIGHTNESS = (0.5, 1.2), (0.72, 1.2)  # factors at the ends of their edges
_MOTTLE_BRIGHTNESS = 0.7
_CLOSE_BARING = 0.5  # Close by, the relief's snow has a thickness, and less is painted on the rock.
_BURIAL_WEIGHT, _CLOSE_CRAGS = 0.55, 0.25
_RAGGED_SNOW = 0.15  # the weight of the finest mottle in the edge of snow on rock that stands out
_CRAG_COLOR, _CRAG_TILT, _HUMMOCK_TILT = 0.8, 0.9, 0.5  # weights of the larger textures
_SHELTER = 0.85  # of the wind's carving, which a forest keeps off the snow
_SPECKLE_SCALE, _ROCK_SPECKLE, _SNOW_SPECKLE = 2.1, 0.7, 0.5  # the finest mottle, and its weights
_CHURNED_SPECKLE = 1.5  # what a road's spray adds to the factor on that
_CRUSTED_MOTTLES, _CRUST_GLOSS = (0.02, 0.14), 0.22  # The wind glazes some of what it carves.
_CRUST_SHADE, _GAP_SHADE = 0.55, 1.5  # in hollows
_GAP_HEIGHTS, _CLOD_TILT = (0.42, 0.08), 0.8
_HOLLOW_TINT = -0.2, -0.16, -0.1  # what the deepest of the snow's hollows adds to the factor on its colour
_GRIT = -0.5, -0.57, -0.66  # what a road's spray adds to the factor on the snow's colour
_BUMP_ON_SOIL, _BUMP_UNDER_SNOW = 0.15, 0.1  # Bare bedrock has 1.
_BUMP_HEIGHT = 0.09  # of the Pattern Size
_HEIGHT_WEIGHT, _BLEND_EDGE = 0.4, (0.4, 0.6)


def group() -> Any:
    """Return the file's ground cover group, which is made if need be.

    Pattern Size is that of the largest patches of colour. Hollow is 0 on a rib that the mesh is too coarse
    for, and 1 in such a gully. Its output Snow is 1 where that lies.
    """
    inputs: dict[str, Any] = {name: srgb(code) for name, code in COLORS.items()}
    inputs |= {"Pattern Size": 1.0, "Hollow": 0.5} | dict.fromkeys(("Normal", *PROJECTION_INPUTS), VECTOR)
    for layer in ground_layers.LAYERS:
        inputs |= {f"{layer} {name}": default for name, default in ground_layers.OUTPUTS.items()}
    inputs |= {name: 0.0 for mask in MASKS for name in paint_inputs(mask)}
    outputs = {"Colour": WHITE, "Normal": VECTOR, "Roughness": 0.0, "Snow": 0.0}
    return ensure_group(KIND, inputs, outputs, _build)


def paint_inputs(mask: str) -> tuple[str, str]:
    """Return the names of the group's inputs for the value and the opacity of a mask's paint."""
    return f"{mask.title()} Paint", f"{mask.title()} Opacity"


def painted(nodes: Graph, mask: Socket, value: Socket, opacity: Socket) -> Socket:
    """Return a mask with paint laid over it."""
    return nodes.weighted_sum(mask, (nodes.math("SUBTRACT", value, mask), opacity))


def rock_fraction(nodes: Graph, masks: dict[str, Socket]) -> Socket:
    """Return how much of what lies under any snow is rock."""
    return nodes.math(
        "DIVIDE", masks["rock"], nodes.weighted_sum(1e-4, (masks["rock"], 1), (masks["grass"], 1))
    )


def _build(nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return the group's outputs. Stone is laid over soil, gravel over both, and snow over them all."""
    masks = {
        name: painted(nodes, nodes.attribute(name)["Fac"], *(inputs[each] for each in paint_inputs(name)))
        for name in MASKS
    }
    position = ground_projection.position_of(nodes)
    patches, grain, strata = (
        _noise(nodes, position, inputs["Pattern Size"], noise) for noise in (_PATCHES, _GRAIN, _STRATA)
    )
    mottle = nodes.split(inputs["Mottle"])
    under_tree, shore, spray = nodes.split(nodes.attribute(ground_projection.MARKS)["Vector"])
    large_rock = nodes.scaled(inputs["Broad"], 1 / ground_projection.CRAG_SCALE)
    crags = _Layer(*nodes.call(ground_layers.group("Rock"), {0: large_rock}))
    burial = nodes.attribute(ground_projection.BURIAL)["Fac"]
    is_close = nodes.step(surface_materials.metres_from_eye(nodes), *_CLOSE_DISTANCES)
    crag_weight = nodes.weighted_sum(1.0, (nodes.times(is_close, burial, burial), _CLOSE_CRAGS - 1))
    slope = _slope(nodes, inputs["Normal"])
    crag = _crag(nodes, inputs, slope, grain, strata, crags)

    dryness = nodes.weighted_sum(
        0.0, (patches, _DRY_GRASS_PATCHES), (strata, _DRY_GRASS_STRATA), (mottle[1], _DRY_GRASS_MOTTLE)
    )
    woods = nodes.step(nodes.weighted_sum(masks["forest"], (grain, _FOREST_GRAIN)), *_FOREST_EDGE)
    litter = nodes.weighted_sum(under_tree, (woods, _LITTER_WOODS), (mottle[0], _LITTER_MOTTLE))
    soil = _soil(nodes, inputs, dryness, woods, litter)
    scree = nodes.step(nodes.weighted_sum(masks["scree"], (crag, _SCREE_CRAG)), *_SCREE_EDGE)
    speckle = ground_layers.mottle(nodes, inputs["Broad"], _SPECKLE_SCALE)
    solid = _tilted(
        nodes, _bedrock(nodes, inputs, patches, strata, crags, crag_weight), speckle, _ROCK_SPECKLE
    )
    speckled = nodes.weighted_sum(1.0, (nodes.z_of(speckle), _ROCK_SPECKLE))
    solid = solid._replace(color=nodes.scaled(solid.color, speckled))
    stone, _ = _blend(nodes, scree, solid, _layer(nodes, inputs, "Scree"))
    rock = nodes.weighted_sum(rock_fraction(nodes, masks), (crag, 1), (nodes.step(slope, *_CLIFF_SLOPES), 1))
    ground, rock = _blend(nodes, nodes.step(rock, *_ROCK_EDGE), soil, stone)
    ground, _ = _blend(nodes, shore, ground, _layer(nodes, inputs, "Gravel"))
    brightness = _between(nodes, grain, _GRAIN_EDGE, _GRAIN_BRIGHTNESS)
    ground = ground._replace(
        color=nodes.scaled(ground.color, nodes.weighted_sum(brightness, (mottle[2], _MOTTLE_BRIGHTNESS)))
    )
    snow = nodes.weighted_sum(
        masks["snow"],
        (crag, -1),
        (burial, _BURIAL_WEIGHT),
        (nodes.times(nodes.z_of(speckle), nodes.step(burial, 0.0, -0.3)), _RAGGED_SNOW),
        (nodes.step(slope, *_SNOWLESS_SLOPES), -1),
        (nodes.step(under_tree, 0.8, 1), -0.6),
    )
    snow_layer = _snow(nodes, inputs, woods, mottle, spray, speckle)
    dusting = nodes.times(
        _ledges(
            nodes,
            inputs,
            ground,
            crags,
            nodes.weighted_sum(mottle[1], (crag_weight, _CLOSE_BARING), (1.0, -_CLOSE_BARING)),
        ),
        rock,
        nodes.step(masks["snow"], *_DUSTED_MASKS),
    )
    is_frosty = nodes.times(rock, is_close, nodes.step(masks["snow"], *_DUSTED_MASKS))
    depth = nodes.weighted_sum(nodes.z_of(ground.surface), (nodes.z_of(speckle), _RAGGED_SNOW))
    rime = nodes.times(is_frosty, nodes.step(depth, *_RIMED_HEIGHTS), _RIME)
    ground = ground._replace(color=nodes.mix(rime, ground.color, inputs["Snow"]))
    dusting = nodes.math("MAXIMUM", dusting, nodes.times(is_frosty, nodes.step(depth, *_FILLED_HEIGHTS)))
    snow = nodes.math("MAXIMUM", nodes.step(snow, *_SNOW_EDGE), dusting)
    ground, snow = _blend(nodes, snow, ground, snow_layer)

    bedrock = nodes.times(rock, nodes.math("SUBTRACT", 1.0, scree))
    return ground.color, _normal(nodes, inputs, ground, strata, bedrock, snow), ground.roughness, snow


def _noise(nodes: Graph, position: Socket, pattern_size: Socket, noise: _Noise) -> Socket:
    """Return noise from 0 to 1. It is three-dimensional, so that no cliff stretches it."""
    if noise.stretch != 1:
        position = nodes.vector("MULTIPLY", position, (1, 1, noise.stretch))
    scale = nodes.math("DIVIDE", noise.frequency, pattern_size)
    inputs = {"Vector": position, "Scale": scale, "Detail": noise.detail, "Roughness": _NOISE_ROUGHNESS}
    return nodes.add("ShaderNodeTexNoise", inputs)[0]


def _slope(nodes: Graph, normal: Socket) -> Socket:
    """Return the slope in degrees of a surface with this normal."""
    return nodes.times(nodes.math("ARCCOSINE", nodes.math("ABSOLUTE", nodes.z_of(normal))), degrees(1))


def _between(nodes: Graph, value: Socket, edge: tuple[float, float], ends: tuple[float, float]) -> Socket:
    """Return a number that goes from one end to the other as the value crosses an edge."""
    return nodes.weighted_sum(ends[0], (nodes.step(value, *edge), ends[1] - ends[0]))


def _crag(nodes: Graph, inputs: Any, slope: Socket, grain: Socket, strata: Socket, crags: _Layer) -> Socket:
    """Return a signal about 0, which is positive on steps and ribs that are too fine for the mesh."""
    ledges = nodes.vector("DOT_PRODUCT", crags.surface, (0, _CRAG_LEDGE, 0))
    crag = nodes.weighted_sum(
        -_CRAG_MEAN,
        (slope, _CRAG_PER_DEGREE),
        (_slope(nodes, inputs["Mesh Normal"]), -_CRAG_PER_DEGREE),
        (grain, _CRAG_GRAIN),
        (strata, _CRAG_STRATA),
        (inputs["Hollow"], _CRAG_HOLLOW),
        (nodes.z_of(inputs["Mottle"]), _CRAG_MOTTLE),
        (ledges, nodes.step(slope, *_LEDGE_SLOPES)),
    )
    return nodes.math("MINIMUM", nodes.math("MAXIMUM", crag, -_MAX_CRAG), _MAX_CRAG)


def _layer(nodes: Graph, inputs: Any, name: str, tint: Socket = None) -> _Layer:
    """Return a layer from the group's inputs, in this colour, or else in the one that has its name."""
    color, surface, roughness = (inputs[f"{name} {output}"] for output in ground_layers.OUTPUTS)
    return _Layer(nodes.vector("MULTIPLY", color, tint or inputs[name]), surface, roughness)


def _tilted(nodes: Graph, layer: _Layer, tilt: Socket, weight: float) -> _Layer:
    """Return a layer to whose normal the X and Y of a vector are added, times a weight."""
    return layer._replace(surface=nodes.vector("MULTIPLY_ADD", tilt, (weight, weight, 0), layer.surface))


def _soil(nodes: Graph, inputs: Any, dryness: Socket, woods: Socket, litter: Socket) -> _Layer:
    """Return turf, which is darker in the woods, and gives way to litter there."""
    grass = nodes.mix(nodes.step(dryness, *_DRY_GRASS_EDGE), inputs["Grass"], inputs["Dry Grass"])
    turf = _layer(nodes, inputs, "Turf", nodes.mix(woods, grass, inputs["Forest"]))
    soil, _ = _blend(nodes, nodes.step(litter, *_LITTER_EDGE), turf, _layer(nodes, inputs, "Litter"))
    return _tilted(nodes, soil, inputs["Mottle"], _HUMMOCK_TILT)


def _bedrock(
    nodes: Graph, inputs: Any, patches: Socket, strata: Socket, crags: _Layer, weight: Socket
) -> _Layer:
    """Return rock with its stains, its darker and lighter strata, and the larger fractures of `crags`."""
    stain = nodes.vector("MULTIPLY_ADD", nodes.step(patches, *_STAIN_EDGE), _STAIN_TINT, (1, 1, 1))
    tint = nodes.scaled(stain, _between(nodes, strata, _STRATA_EDGE, _STRATA_BRIGHTNESS))
    fractures = nodes.mix(nodes.times(weight, _CRAG_COLOR), WHITE, crags.color)
    tint = nodes.vector("MULTIPLY", nodes.vector("MULTIPLY", tint, fractures), inputs["Rock"])
    return _tilted(
        nodes, _layer(nodes, inputs, "Rock", tint), nodes.scaled(crags.surface, weight), _CRAG_TILT
    )


def _ledges(nodes: Graph, inputs: Any, ground: _Layer, crags: _Layer, mottle: Socket) -> Socket:
    """Return 1 where rock holds snow: in cracks, and where it faces further up than the ground does."""
    level = nodes.remap(nodes.z_of(inputs["Normal"]), *_LEDGE_NORMALS, *_LEDGE_NORMALS)
    tilt = nodes.scaled(nodes.vector("ADD", ground.surface, crags.surface), _LEDGE_TILT)
    upness = nodes.z_of(_textured_normal(nodes, inputs, inputs["Normal"], tilt))
    height = nodes.z_of(ground.surface)
    hold = nodes.weighted_sum(upness, (level, -1.0), (height, -_HOLD_IN_CRACKS), (mottle, _HOLD_MOTTLE))
    return nodes.step(hold, *_LEDGE_HOLDS)


def _snow(nodes: Graph, inputs: Any, woods: Socket, mottle: Any, spray: Socket, speckle: Socket) -> _Layer:
    """Return snow with drifts, grain and a road's grit. The wind carves it in patches, in the open."""
    carving = nodes.times(
        nodes.step(mottle[1], *_RIPPLED_MOTTLES), nodes.weighted_sum(1.0, (woods, -_SHELTER))
    )
    hollow = nodes.times(carving, nodes.step(nodes.z_of(inputs["Snow Surface"]), 0.6, 0.0))
    crust = nodes.times(carving, nodes.step(mottle[2], *_CRUSTED_MOTTLES))
    churn, spray = nodes.math("ABSOLUTE", spray), nodes.math("MAXIMUM", spray, 0.0)
    clods = inputs["Scree Surface"]  # They have the shape of stones.
    gaps = nodes.times(churn, nodes.step(nodes.z_of(clods), *_GAP_HEIGHTS))
    hollow = nodes.weighted_sum(hollow, (crust, _CRUST_SHADE), (gaps, _GAP_SHADE))
    grit = nodes.times(spray, spray, nodes.weighted_sum(0.8, (mottle[0], 1.2), (nodes.z_of(speckle), 2.0)))
    tint = nodes.vector(
        "MULTIPLY_ADD", grit, _GRIT, nodes.vector("MULTIPLY_ADD", hollow, _HOLLOW_TINT, (1, 1, 1))
    )
    snow = _layer(nodes, inputs, "Snow", nodes.vector("MULTIPLY", inputs["Snow"], tint))
    snow = snow._replace(surface=nodes.vector("MULTIPLY", snow.surface, nodes.combine(carving, carving, 1.0)))
    snow = snow._replace(roughness=nodes.weighted_sum(snow.roughness, (crust, -_CRUST_GLOSS)))
    snow = _tilted(nodes, snow, nodes.scaled(clods, churn), _CLOD_TILT)
    drifts = ground_layers.surface(
        nodes, "Drifts", nodes.scaled(inputs["Broad"], 1 / TEXTURES["Drifts"].width)
    )
    grain = nodes.scaled(speckle, nodes.weighted_sum(1.0, (churn, _CHURNED_SPECKLE)))
    return _tilted(nodes, _tilted(nodes, snow, drifts, 1), grain, _SNOW_SPECKLE)


def _blend(nodes: Graph, cover: Socket, below: _Layer, above: _Layer) -> tuple[_Layer, Socket]:
    """Return one layer laid over another, and where it shows. Under a partial cover, the higher shows."""
    sockets = ground_layers.OUTPUTS
    inputs = {"Cover": 0.0} | {
        f"{side} {name}": sockets[name] for side in ("Lower", "Upper") for name in sockets
    }
    tree = ensure_group("height blend", inputs, sockets | {"Cover": 0.0}, _build_blend)
    *layer, shown = nodes.call(tree, dict(enumerate((cover, *below, *above))))
    return _Layer(*layer), shown


def _build_blend(nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return the outputs of the group that `_blend` uses."""
    below, above = _Layer(*inputs[1:4]), _Layer(*inputs[4:7])
    rise = nodes.z_of(nodes.vector("SUBTRACT", above.surface, below.surface))
    shown = nodes.step(nodes.weighted_sum(inputs["Cover"], (rise, _HEIGHT_WEIGHT)), *_BLEND_EDGE)
    color, surface = (
        nodes.mix(shown, below.color, above.color),
        nodes.lerp(shown, below.surface, above.surface),
    )
    return color, surface, painted(nodes, below.roughness, above.roughness, shown), shown


def _normal(
    nodes: Graph, inputs: Any, ground: _Layer, strata: Socket, bedrock: Socket, snow: Socket
) -> Socket:
    """Return the group's Normal, tilted by the strata, which are strongest on bedrock, and the textures."""
    strength = nodes.times(
        nodes.weighted_sum(_BUMP_ON_SOIL, (bedrock, 1 - _BUMP_ON_SOIL)),
        nodes.weighted_sum(1.0, (snow, _BUMP_UNDER_SNOW - 1)),
    )
    distance = nodes.times(inputs["Pattern Size"], _BUMP_HEIGHT)
    bump = {"Strength": strength, "Distance": distance, "Height": strata, "Normal": inputs["Normal"]}
    return _textured_normal(nodes, inputs, nodes.add("ShaderNodeBump", bump)[0], ground.surface)


def _textured_normal(nodes: Graph, inputs: Any, normal: Socket, surface: Socket) -> Socket:
    """Return a normal that is tilted by the relief and by a layer's surface."""
    normal = nodes.vector("ADD", normal, nodes.attribute(ground_projection.TILT)["Vector"])
    for tilt, axis in zip(nodes.split(surface), ("Tangent", "Bitangent"), strict=False):
        normal = nodes.vector("MULTIPLY_ADD", inputs[axis], tilt, normal)
    return nodes.vector("NORMALIZE", normal)
