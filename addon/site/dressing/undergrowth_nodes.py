"""The Geometry Nodes group that grows undergrowth round the viewer.

Its mesh has a vertex for each *layer*, whose attributes are that layer's rule. Each layer has a square of
candidates on a jittered grid that is fixed to the ground, so plants stay put when the viewer moves. Rays find
the ground and its cover under them. The mesh's faces are the outlines of land uses, such as a piste's verge,
at a Z that tells the use. Lengths are in metres in the site's frame, and logic is done on 0 and 1.
"""

from typing import Any, NamedTuple

from ....core.site.undergrowth.layers import BARE, LAYERS, MOWN, STONY
from ...scene.node_groups import Graph
from ...scene.nodes import Socket
from ...terrain.terrains import PAINT
from .plant_nodes import COLLECTION, OBJECT, instanced, modifier_group, sheared, switch, viewer_position

MASKS = "snow", "rock", "forest", "scree"  # those that it reads
_INPUTS = {
    "Density": 1.0,
    "Reach": 1.0,
    "Viewer": OBJECT,
    "Show in Viewport": True,
    "Viewport Reach": 0.0,
    "Seed": 0.0,
    "Snow Depth": 0.0,
    "Models": COLLECTION,
    "Ground": OBJECT,
    "Crop Ground": True,  # Otherwise the ground must be in the site's frame, and rays reuse its BVH.
    "Relief": OBJECT,
    "Water": OBJECT,
    **{f"{mask.title()} Paint": "NodeSocketImage" for mask in MASKS},
}
VIEWPORT_SPACING = 2.5  # a factor on every layer's spacing
MIN_VIEWPORT_REACH = 60.0  # The viewport's reach is short, so its finest layers go as far as one with this.
_MAX_REACH = max(layer.reach for layer in LAYERS)
_RAY_HEIGHT = 600.0  # above the viewer, from which rays go twice as far down
_ONES = 1.0, 1.0, 1.0
_FULL_DETAIL_DISTANCE = 35.0  # Saplings that are further away are reduced.
LEAST_REACH = 0.6  # Each plant vanishes at its own fraction of its layer's reach, from this to 1,
_FADE = 0.15  # and shrinks over this fraction of that distance first.
_PATCH_EDGE = 0.07  # the width of a patch's edge, in values of the noise
_EDGE_SIZE = 0.55  # a factor on the size of the plants there
_MAX_ID = 1e7
# Each of these pairs is the range over which something goes from none to full.
_MASK_EDGES = {"snow": (0.3, 0.5), "rock": (0.4, 0.6), "forest": (0.25, 0.55), "scree": (0.3, 0.6)}
_FOOTHOLD = 0.6, 0.72  # of the normal's Z
_STONES_ON_BEDROCK = 0.2  # of those on scree
_SHORE = 0.8  # metres from water, within which there are only stones
_MIN_ABOVE_SNOW = 2.0  # A plant that is fewer depths of the snow tall is buried.


class _Ground(NamedTuple):
    """Fields that describe the ground under each candidate."""

    normal: Socket  # upwards, or 0 where there is no ground, as under a piste
    snow: Socket  # These are the `MASKS`, from 0 to 1.
    rock: Socket
    forest: Socket
    scree: Socket


def group() -> Any:
    """Return the file's group for undergrowth."""
    return modifier_group("undergrowth", _INPUTS, _undergrowth)


def _undergrowth(nodes: Graph, inputs: Any) -> Socket:
    """Return the instances, or nothing if there is no ground within reach."""
    viewer, position = viewer_position(nodes, inputs), nodes.add("GeometryNodeInputPosition")[0]
    is_viewport = nodes.add("GeometryNodeIsViewport")[0]
    in_viewport = nodes.times(inputs["Viewport Reach"], inputs["Show in Viewport"])
    extent = switch(nodes, "FLOAT", is_viewport, inputs["Reach"], in_viewport)
    reach = nodes.times(
        nodes.math("MAXIMUM", nodes.named_attribute("reach"), nodes.times(is_viewport, MIN_VIEWPORT_REACH)),
        extent,
    )
    spacing = nodes.math(
        "DIVIDE",
        nodes.times(
            nodes.named_attribute("spacing"), nodes.weighted_sum(1, (is_viewport, VIEWPORT_SPACING - 1))
        ),
        nodes.math("SQRT", inputs["Density"]),
    )
    points = nodes.grouped(
        "undergrowth candidates", _candidates, inputs["Geometry"], inputs["Seed"], viewer, reach, spacing
    )

    plan = nodes.vector("MULTIPLY", position, (1, 1, 0))
    noise = nodes.add("ShaderNodeTexWhiteNoise", {0: plan}, noise_dimensions="2D")
    luck, growth, lifespan = nodes.split(noise["Color"])
    own_reach = nodes.times(reach, nodes.weighted_sum(LEAST_REACH, (lifespan, 1 - LEAST_REACH)))
    distance = nodes.vector("DISTANCE", position, viewer)
    nearness = nodes.step(nodes.math("DIVIDE", distance, own_reach), 1, 1 - _FADE)
    vigour = nodes.grouped("undergrowth patches", _patches, plan)
    # Rays take most of the time, so the candidates that no ground could save are dropped first.
    on_turf, in_wood, on_scree = nodes.split(nodes.named_attribute("chances", "FLOAT_VECTOR"))
    best_chance = nodes.math("MAXIMUM", on_turf, nodes.math("MAXIMUM", in_wood, on_scree))
    may_grow = nodes.times(nearness, vigour, nodes.math("LESS_THAN", luck, best_chance))
    points = nodes.add("GeometryNodeSeparateGeometry", {0: points, 1: may_grow})[0]

    box = viewer, position, nodes.times(extent, _MAX_REACH)
    surface = nodes.grouped("undergrowth surface", _surface, inputs["Ground"], inputs["Crop Ground"], *box)
    relief, paints = inputs["Relief"], (inputs[f"{mask.title()} Paint"] for mask in MASKS)
    points, *found = nodes.grouped("undergrowth rays", _dropped, points, position, surface, relief, *paints)
    ground = _Ground(*found)
    chance = nodes.grouped(
        "undergrowth chance", _chance, inputs["Geometry"], inputs["Water"], position, *ground
    )
    least, most, height = nodes.split(nodes.named_attribute("sizes", "FLOAT_VECTOR"))
    size = nodes.times(
        nodes.remap(nodes.times(growth, growth), 0, 1, least, most),
        nodes.weighted_sum(_EDGE_SIZE, (vigour, 1 - _EDGE_SIZE)),
    )
    snow = nodes.times(ground.snow, inputs["Snow Depth"])
    is_above_snow = nodes.math("GREATER_THAN", nodes.times(size, height, 1 / _MIN_ABOVE_SNOW), snow)
    is_lucky = nodes.math("LESS_THAN", luck, chance)
    width = nodes.weighted_sum(1, (distance, nodes.named_attribute("widening")))
    full, reduced, coarse = nodes.split(nodes.named_attribute("models", "FLOAT_VECTOR"))
    rendered = switch(
        nodes, "FLOAT", nodes.math("GREATER_THAN", distance, _FULL_DETAIL_DISTANCE), full, reduced
    )
    placing = {
        "Points": nodes.add("GeometryNodeSetID", {0: points, "ID": nodes.times(noise["Value"], _MAX_ID)})[0],
        "Selection": nodes.times(is_lucky, is_above_snow, nearness),
        "Instance Index": switch(nodes, "FLOAT", is_viewport, rendered, coarse),
        "Rotation": nodes.combine(0, 0, nodes.times(noise["Value"], 1000)),
        "Scale": nodes.scaled(nodes.combine(width, width, 1), nodes.times(size, nearness)),
    }
    instances = instanced(nodes, inputs["Models"], placing)
    instances = nodes.grouped(
        "undergrowth on slope", _laid_on_slope, instances, position, ground.normal, snow
    )
    has_ground = nodes.add("GeometryNodeAttributeDomainSize", {0: surface})["Face Count"]
    return switch(nodes, "GEOMETRY", extent, None, switch(nodes, "GEOMETRY", has_ground, None, instances))


def _candidates(
    nodes: Graph, rules: Socket, seed: Socket, viewer: Socket, reach: Socket, spacing: Socket
) -> Socket:
    """Return a point in each cell of each layer's grid round the viewer, at the viewer's height."""
    half = nodes.math("CEIL", nodes.math("DIVIDE", reach, spacing))
    side = nodes.weighted_sum(1, (half, 2))
    layers = nodes.add("GeometryNodeMeshToPoints", {0: rules, "Selection": spacing})[0]
    copies = nodes.add("GeometryNodeDuplicateElements", {0: layers, "Amount": nodes.times(side, side)})
    number = copies["Duplicate Index"]
    offset = nodes.combine(nodes.math("MODULO", number, side), nodes.math("DIVIDE", number, side))
    corner = nodes.vector("SUBTRACT", nodes.vector("FLOOR", nodes.vector("DIVIDE", viewer, spacing)), half)
    cell = nodes.vector("MULTIPLY", nodes.vector("ADD", corner, nodes.vector("FLOOR", offset)), (1, 1, 0))
    seed = nodes.math("ADD", nodes.named_attribute("layer"), seed)
    jitter = nodes.add("ShaderNodeTexWhiteNoise", {0: cell, "W": seed}, noise_dimensions="4D")["Color"]
    x, y, _ = nodes.split(nodes.scaled(nodes.vector("ADD", cell, jitter), spacing))
    placed = {0: copies[0], "Position": nodes.combine(x, y, nodes.z_of(viewer))}
    return nodes.add("GeometryNodeSetPosition", placed)[0]


def _patches(nodes: Graph, plan: Socket) -> Socket:
    """Return 1 inside a layer's patches, and 0 between them."""
    frequency, threshold, seed = nodes.split(nodes.named_attribute("patches", "FLOAT_VECTOR"))
    where = nodes.vector("MULTIPLY_ADD", plan, frequency, seed)
    noise = nodes.add("ShaderNodeTexNoise", {0: where, "Scale": 1.0, "Detail": 1.5}, noise_dimensions="2D")[0]
    return nodes.step(nodes.math("SUBTRACT", noise, threshold), -_PATCH_EDGE / 2, _PATCH_EDGE / 2)


def _surface(
    nodes: Graph, ground: Socket, is_cropped: Socket, viewer: Socket, position: Socket, reach: Socket
) -> Socket:
    """Return the ground's faces, less those that lie wholly to one side of a box round the viewer."""
    whole, relative = (
        nodes.add("GeometryNodeObjectInfo", {0: ground}, transform_space=space)["Geometry"]
        for space in ("ORIGINAL", "RELATIVE")
    )
    # Along each axis this is -1 before the box, 1 beyond it, and 0 within it. A face takes its corners' mean.
    in_reaches = nodes.vector("DIVIDE", nodes.vector("SUBTRACT", position, viewer), reach)
    clamped = nodes.vector("MAXIMUM", nodes.vector("MINIMUM", in_reaches, _ONES), (-1, -1, -1))
    sides = nodes.vector("SUBTRACT", clamped, nodes.vector("MODULO", clamped, _ONES))
    sides = nodes.add("GeometryNodeFieldOnDomain", {0: sides}, domain="POINT", data_type="FLOAT_VECTOR")[0]
    is_outside = nodes.vector("FLOOR", nodes.scaled(nodes.vector("ABSOLUTE", sides), 1.001))
    cropped = nodes.add("GeometryNodeDeleteGeometry", {0: relative, 1: is_outside}, domain="FACE")[0]
    return switch(nodes, "GEOMETRY", is_cropped, whole, cropped)


def _ray(nodes: Graph, target: Socket, start: Socket, attribute: str = "", kind: str = "FLOAT") -> Any:
    """Return the outputs of a ray that goes straight down, and samples an attribute if one is named."""
    inputs = {"Target Geometry": target, "Source Position": start, "Ray Length": 2 * _RAY_HEIGHT}
    sampled = {"Attribute": nodes.named_attribute(attribute, kind)} if attribute else {}
    return nodes.add("GeometryNodeRaycast", inputs | sampled, data_type=kind)


def _dropped(
    nodes: Graph, points: Socket, position: Socket, surface: Socket, relief: Socket, *paints: Socket
) -> tuple[Socket, ...]:
    """Return the points moved onto the ground, or in a render onto its fine relief, and their `_Ground`."""
    start = nodes.vector("ADD", position, (0, 0, _RAY_HEIGHT))
    hit = _ray(nodes, surface, start, PAINT, "FLOAT_VECTOR")
    found = {"Place": hit["Hit Position"], "Normal": hit["Hit Normal"]}
    for mask, image in zip(MASKS, paints, strict=True):
        paint = nodes.add(
            "GeometryNodeImageTexture", {"Image": image, "Vector": hit["Attribute"]}, extension="CLIP"
        )
        # The image's colour comes multiplied by its alpha.
        unpainted = nodes.math("SUBTRACT", 1, paint["Alpha"])
        found[mask] = nodes.weighted_sum(
            paint["Color"], (_ray(nodes, surface, start, mask)["Attribute"], unpainted)
        )
    captured = nodes.add("GeometryNodeCaptureAttribute", {0: points})
    for name, field in found.items():
        captured[0].node.capture_items.new("FLOAT" if name in MASKS else "VECTOR", name)
        nodes.connect(captured[0].node.inputs[name], field)
    relief = nodes.add("GeometryNodeObjectInfo", {0: relief}, transform_space="RELATIVE")["Geometry"]
    is_viewport = nodes.add("GeometryNodeIsViewport")[0]
    on_relief = _ray(nodes, switch(nodes, "GEOMETRY", is_viewport, relief, None), start)
    place = nodes.lerp(on_relief["Is Hit"], captured["Place"], on_relief["Hit Position"])
    points = nodes.add("GeometryNodeSetPosition", {0: captured[0], "Position": place})[0]
    upwards = nodes.scaled(captured["Normal"], nodes.math("SIGN", nodes.z_of(captured["Normal"])))
    return points, upwards, *(nodes.step(captured[mask], *_MASK_EDGES[mask]) for mask in MASKS)


def _chance(nodes: Graph, uses: Socket, water: Socket, position: Socket, *found: Socket) -> Socket:
    """Return the chance that a candidate grows, by its layer's chances on turf, in a wood and on scree."""
    ground = _Ground(*found)
    above_uses = nodes.vector("MULTIPLY_ADD", position, (1, 1, 0), (0, 0, BARE + 1))
    use = nodes.z_of(_ray(nodes, uses, above_uses)["Hit Position"])
    is_wild, is_grown, is_open = (nodes.math("LESS_THAN", use, each - 0.5) for each in (MOWN, STONY, BARE))
    water = nodes.add("GeometryNodeObjectInfo", {0: water})["Geometry"]
    shore = nodes.add("GeometryNodeProximity", {0: water})
    is_shore = nodes.times(nodes.math("LESS_THAN", shore["Distance"], _SHORE), shore["Is Valid"])
    surface = _ray(nodes, water, nodes.vector("ADD", position, (0, 0, _RAY_HEIGHT)))
    is_sunk = nodes.times(surface["Is Hit"], nodes.math("LESS_THAN", surface["Hit Distance"], _RAY_HEIGHT))

    rock = ground.rock
    soil, forest = nodes.math("SUBTRACT", 1, rock), nodes.times(ground.forest, is_wild)
    stones = nodes.times(rock, nodes.math("MAXIMUM", ground.scree, _STONES_ON_BEDROCK))
    wood = nodes.times(soil, forest)
    habitat = nodes.combine(nodes.math("SUBTRACT", soil, wood), wood, stones)
    habitat = nodes.scaled(habitat, nodes.math("SUBTRACT", 1, is_sunk))
    habitat = nodes.lerp(nodes.math("SUBTRACT", is_grown, is_shore), (0, 0, 1), habitat)
    chance = nodes.vector("DOT_PRODUCT", habitat, nodes.named_attribute("chances", "FLOAT_VECTOR"))
    return nodes.times(chance, is_open, nodes.step(nodes.z_of(ground.normal), *_FOOTHOLD))


def _laid_on_slope(nodes: Graph, instances: Socket, position: Socket, normal: Socket, snow: Socket) -> Socket:
    """Return the instances sunk in the snow, and sheared to stand upright with their feet on the slope."""
    amount = nodes.math(
        "DIVIDE", nodes.math("SUBTRACT", nodes.named_attribute("is_upright"), 1), nodes.z_of(normal)
    )
    gradient = nodes.vector("MULTIPLY", nodes.scaled(normal, amount), (1, 1, 0))
    east, north, _ = nodes.split(gradient)
    drop = nodes.times(nodes.math("ADD", nodes.vector("DOT_PRODUCT", gradient, position), snow), -1)
    return sheared(
        nodes, instances, {"Column 1 Row 3": east, "Column 2 Row 3": north, "Column 4 Row 3": drop}
    )
