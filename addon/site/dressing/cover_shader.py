"""The shader node group that draws snow, rock, scree, grass and forest, by a terrain's mask attributes.

The masks are only as fine as the mesh, or as their paint. Noise and the normal map's slopes are added to them
before a threshold, which gives each cover a sharp and ragged edge. The numbers are chosen by eye.
"""

from math import degrees
from typing import Any, NamedTuple

import bpy

from ....core.site.dressing.results import COLORS, MASKS
from ...scene import records
from ...scene.nodes import Nodes, Socket, srgb

KIND = "painted cover"  # of the group's record
KINDS = KIND, "masked cover"  # The group of 0.7 has no inputs for paint.
_FLOAT_INPUTS = {
    "Pattern Size": "The size of the largest patches of colour",
    "Hollow": "The shape of the ground at a finer scale than the mesh: 0 on a rib, and 1 in a gully",
}


class _Noise(NamedTuple):
    """The settings of a Noise Texture."""

    frequency: float  # per Pattern Size
    detail: float  # octaves
    stretch: tuple[float, float, float] = (1, 1, 1)  # factors on the frequency along X, Y and Z


_PATCHES = _Noise(frequency=1.3, detail=4)
_GRAIN = _Noise(frequency=12, detail=7)
_STRATA = _Noise(frequency=3.5, detail=8, stretch=(1, 1, 1.7))
_NOISE_ROUGHNESS = 0.7

# The crag signal moves the edges of all covers. It is a weighted sum, positive where rock should show.
_CRAG_PER_DEGREE = 0.03  # by which the normal map is steeper than the mesh
_CRAG_GRAIN = 2.2
_CRAG_STRATA = 2.0
_CRAG_HOLLOW = -0.5
_CRAG_MEAN = 1.85  # of the three terms above, which is subtracted
_MAX_CRAG = 0.44  # With no more than this, a mask of 0 or 1 is never overruled.

# Each of these pairs is the range over which something goes from none to full.
_CLIFF_SLOPES = 58.0, 70.0  # degrees, for rock whatever the masks say
_SNOWLESS_SLOPES = 54.0, 66.0  # degrees
_ROCK_EDGE = 0.44, 0.56
_SNOW_EDGE = 0.46, 0.54
_DRY_GRASS_EDGE = 0.4, 0.62
_FOREST_EDGE = 1.5, 2.1
_SCREE_EDGE = 0.3, 0.6
# These weights go into the sums that those edges are applied to.
_DRY_GRASS_PATCHES, _DRY_GRASS_STRATA = 0.6, 0.4
_FOREST_GRAIN = 2.5
_SCREE_CRAG = -0.8

# Four numbers are a Map Range: from two values of the noise or the mask, to two factors.
_STAIN_AMOUNT = 0.45, 0.7, 0.0, 0.7
_STAIN_TINT = 1.12, 0.95, 0.8, 1  # RGBA, which multiplies the rock's colour
_STRATA_BRIGHTNESS = 0.33, 0.67, 0.3, 1.2
_GRAIN_BRIGHTNESS = 0.3, 0.7, 0.68, 1.2
_BUMP_ON_BEDROCK = 0.0, 1.0, 0.15, 1.0
_BUMP_UNDER_SNOW = 0.0, 1.0, 1.0, 0.1
_BUMP_HEIGHT = 0.11  # of the Pattern Size


def group() -> bpy.types.NodeTree:
    """Return the file's ground cover group, which gives a Colour and a Normal. It is made if need be."""
    if existing := records.find(bpy.data.node_groups, KIND):
        return existing
    tree: Any = bpy.data.node_groups.new("Ridgelift Ground Cover", "ShaderNodeTree")
    records.write(tree, KIND)
    for name, code in COLORS.items():
        tree.interface.new_socket(name, socket_type="NodeSocketColor").default_value = srgb(code)
    for name, description in _FLOAT_INPUTS.items():
        tree.interface.new_socket(name, description=description, socket_type="NodeSocketFloat")
    tree.interface.new_socket("Normal", socket_type="NodeSocketVector")
    tree.interface.new_socket("Colour", in_out="OUTPUT", socket_type="NodeSocketColor")
    tree.interface.new_socket("Normal", in_out="OUTPUT", socket_type="NodeSocketVector")
    for name in MASKS:
        for socket in paint_inputs(name):
            tree.interface.new_socket(socket, socket_type="NodeSocketFloat").hide_value = True
    _build_nodes(Nodes(tree))
    return tree


def paint_inputs(mask: str) -> tuple[str, str]:
    """Return the names of the group's inputs for the value and the opacity of a mask's paint."""
    return f"{mask.title()} Paint", f"{mask.title()} Opacity"


def _painted_mask(nodes: Nodes, inputs: Any, mask: str) -> Socket:
    """Return a mask's attribute, with its paint laid over it."""
    value, opacity = (inputs[name] for name in paint_inputs(mask))
    return nodes.remap(opacity, 0.0, 1.0, nodes.add("ShaderNodeAttribute", attribute_name=mask)["Fac"], value)


def _build_nodes(nodes: Nodes) -> None:
    """Fill the group. Rock or scree is laid over grass or forest, and snow over them all."""
    inputs = nodes.add("NodeGroupInput")
    masks = {name: _painted_mask(nodes, inputs, name) for name in MASKS}
    position = _noise_position(nodes)
    patches, grain, strata = (
        _noise(nodes, position, inputs["Pattern Size"], noise) for noise in (_PATCHES, _GRAIN, _STRATA)
    )
    slope = _slope(nodes, inputs["Normal"])
    crag = _crag(nodes, slope, grain, strata, inputs["Hollow"])
    rock_cover, snow_cover = _rock_and_snow_cover(nodes, masks, crag, slope)

    dryness = _weighted_sum(nodes, (patches, _DRY_GRASS_PATCHES), (strata, _DRY_GRASS_STRATA))
    turf = nodes.mix(nodes.remap(dryness, *_DRY_GRASS_EDGE), inputs["Grass"], inputs["Dry Grass"])
    woodedness = _weighted_sum(nodes, (masks["forest"], 1), (grain, _FOREST_GRAIN))
    turf = nodes.mix(nodes.remap(woodedness, *_FOREST_EDGE), turf, inputs["Forest"])

    stone = nodes.mix(nodes.remap(patches, *_STAIN_AMOUNT), inputs["Rock"], _STAIN_TINT, "MULTIPLY")
    stone = nodes.mix(1.0, stone, nodes.remap(strata, *_STRATA_BRIGHTNESS), "MULTIPLY")
    scree_cover = nodes.remap(_weighted_sum(nodes, (masks["scree"], 1), (crag, _SCREE_CRAG)), *_SCREE_EDGE)
    stone = nodes.mix(scree_cover, stone, inputs["Scree"])

    ground = nodes.mix(rock_cover, turf, stone)
    ground = nodes.mix(1.0, ground, nodes.remap(grain, *_GRAIN_BRIGHTNESS), "MULTIPLY")

    bedrock = nodes.math("MULTIPLY", rock_cover, nodes.math("SUBTRACT", 1.0, scree_cover))
    normal = _bumped_normal(nodes, inputs, strata, bedrock, snow_cover)
    nodes.add("NodeGroupOutput", {"Colour": nodes.mix(snow_cover, ground, inputs["Snow"]), "Normal": normal})
    nodes.arrange()


def _noise_position(nodes: Nodes) -> Socket:
    """Return the position from the object's origin, in world units and axes, so that noise moves with it."""
    local = nodes.add("ShaderNodeTexCoord")["Object"]
    return nodes.add(
        "ShaderNodeVectorTransform",
        {0: local},
        vector_type="VECTOR",
        convert_from="OBJECT",
        convert_to="WORLD",
    )[0]


def _noise(nodes: Nodes, position: Socket, pattern_size: Socket, noise: _Noise) -> Socket:
    """Return noise from 0 to 1. It is three-dimensional, so that no cliff stretches it."""
    stretched = nodes.add("ShaderNodeVectorMath", {0: position, 1: noise.stretch}, operation="MULTIPLY")[0]
    scale = nodes.math("DIVIDE", noise.frequency, pattern_size)
    inputs = {"Vector": stretched, "Scale": scale, "Detail": noise.detail, "Roughness": _NOISE_ROUGHNESS}
    return nodes.add("ShaderNodeTexNoise", inputs)[0]


def _slope(nodes: Nodes, normal: Socket) -> Socket:
    """Return the slope in degrees of a surface with this normal."""
    radians = nodes.math("ARCCOSINE", nodes.math("ABSOLUTE", nodes.z_of(normal)))
    return nodes.math("MULTIPLY", radians, degrees(1))


def _weighted_sum(nodes: Nodes, *terms: tuple[Socket, float]) -> Socket:
    """Return the sum of each value times its weight."""
    total = 0.0
    for value, weight in terms:
        total = nodes.math("MULTIPLY_ADD", value, weight, total)
    return total


def _crag(nodes: Nodes, slope: Socket, grain: Socket, strata: Socket, hollow: Socket) -> Socket:
    """Return a signal about 0, which is positive on steps and ribs that are too fine for the mesh."""
    mesh_slope = _slope(nodes, nodes.add("ShaderNodeNewGeometry")["Normal"])
    crag = _weighted_sum(
        nodes,
        (slope, _CRAG_PER_DEGREE),
        (mesh_slope, -_CRAG_PER_DEGREE),
        (grain, _CRAG_GRAIN),
        (strata, _CRAG_STRATA),
        (hollow, _CRAG_HOLLOW),
        (_CRAG_MEAN, -1),
    )
    return nodes.remap(crag, -_MAX_CRAG, _MAX_CRAG, -_MAX_CRAG, _MAX_CRAG)


def _rock_and_snow_cover(
    nodes: Nodes, masks: dict[str, Socket], crag: Socket, slope: Socket
) -> tuple[Socket, Socket]:
    """Return how far rock shows through the turf, and how far snow hides both, each from 0 to 1."""
    snowless = nodes.math("MAXIMUM", nodes.math("ADD", masks["rock"], masks["grass"]), 1e-4)
    rock_fraction = nodes.math("DIVIDE", masks["rock"], snowless)
    rock = _weighted_sum(nodes, (rock_fraction, 1), (crag, 1), (nodes.remap(slope, *_CLIFF_SLOPES), 1))
    rock_cover = nodes.remap(rock, *_ROCK_EDGE)
    snow = _weighted_sum(nodes, (masks["snow"], 1), (crag, -1), (nodes.remap(slope, *_SNOWLESS_SLOPES), -1))
    return rock_cover, nodes.remap(snow, *_SNOW_EDGE)


def _bumped_normal(nodes: Nodes, inputs: Any, strata: Socket, bedrock: Socket, snow_cover: Socket) -> Socket:
    """Return the group's Normal with the strata as bumps, which are strongest on bare bedrock."""
    strength = nodes.math(
        "MULTIPLY", nodes.remap(bedrock, *_BUMP_ON_BEDROCK), nodes.remap(snow_cover, *_BUMP_UNDER_SNOW)
    )
    distance = nodes.math("MULTIPLY", inputs["Pattern Size"], _BUMP_HEIGHT)
    bump = {"Strength": strength, "Distance": distance, "Height": strata, "Normal": inputs["Normal"]}
    return nodes.add("ShaderNodeBump", bump)[0]
