"""How far the relief stands above the true ground, as fields of Geometry Nodes. Lengths are in metres.

The true ground is the level to which skis, boots and groomers press the snow, and loose snow lies above it.
The wind blows along X. The numbers are chosen by eye.
"""

from functools import partial
from typing import Any, NamedTuple

from ....core.site.dressing.results import MASKS
from ....core.site.ground_textures.catalog import TEXTURES
from ...scene.node_groups import Graph
from ...scene.nodes import Socket
from ...terrain.terrains import PAINT
from . import cover_shader, ground_images, ground_projection

IS_ROAD = "is_road"  # an attribute of the guides' faces. The others are water.
IS_DRIVEWAY = "is_driveway"  # another, which some of the roads' faces have
SHAPED_LAYERS = "Rock", "Scree", "Gravel", "Snow"  # whose textures' heights become geometry
_SHAPE_INPUTS = (
    "Detail",
    "Reach",
    "Snow Depth",
    *(f"{layer} {name}" for layer in SHAPED_LAYERS for name in ("Heights", "Width")),
)
# These are attributes of the vertices.
_CURVATURE, _CRAGS = "relief_curvature", "relief_crags"
_CLEARANCES, _WATERSIDE = "relief_clearances", "relief_waterside"
_FAR = 1e4
_SQUASH = 0.001  # a factor on heights, under which a distance is one in plan

# Each of these pairs is the range over which something goes from none to full.
_SNOW_MASKS, _SNOW_NORMALS, _ROCK_MASKS, _SCREE_MASKS = (0.4, 0.85), (0.42, 0.6), (0.4, 0.75), (0.35, 0.6)
_FINE_DISTANCES = 45.0, 12.0  # Farther away, faces are too large for a texture's own heights.
_FADE_START = 0.55  # of the reach
_SUNK = 0.012  # Where it has no height, it lies this far under the ground.

_LOOSE_FRACTION = 0.5  # of the snow's depth
_DRIFT_FACTORS, _SASTRUGI_HEIGHT = (0.15, 1.7), 0.15  # on that, in a trough and on a crest
_MOUND_NOISE, _MOUND_EDGE = {"Scale": 0.42, "Detail": 1.3, "Roughness": 0.4}, (0.3, 0.9)
_RIDGE_FREQUENCIES, _RIDGE_NOISE = (0.2, 0.8, 1.0), {"Scale": 1.0, "Detail": 2.0, "Roughness": 0.45}
_RIDGE_FIELD_NOISE, _RIDGE_FIELD_EDGE = {"Scale": 0.07, "Detail": 1.0}, (0.3, 0.5)
_RIDGE_EDGES, _RIDGE_DISTANCES, _RIDGE_HEIGHT = ((0.38, 0.5), (0.54, 0.66)), (110.0, 45.0), 0.16
_BURIED_MOUNDS = 0.6  # in snow depths, over a forest's shrubs and stumps
_FOREST_MOUNDS, _SOIL_MOUNDS, _ROOT_HEIGHT = 0.3, 0.1, 0.14
_ROCK_HEIGHT, _SCREE_HEIGHT, _PEBBLE_HEIGHT, _MIN_HEIGHT = 0.16, 0.2, 0.1, 0.03
# Joints break bedrock into blocks at these scales. Each has the size along the beds, and the greatest height.
_BLOCKS = (8.0, 1.5), (2.1, 0.6), (0.75, 0.24)
_CROUCH_DISTANCES = -1.5, 9.0  # Nearer the camera they are lower, since cutting them off would melt them.
_BEDDING_AXES = (0.9, 0.35, -0.26), (-0.48, 1.25, 0.0), (0.65, 0.25, 2.5)  # Blocks are thinnest along Z.
_BLOCK_TILT, _BLOCK_ROUNDING, _ROUNDING_FACES = 0.9, 0.02, 3.0  # The last two are in blocks and in faces.
_JOINT_NOISE, _JOINT_WARP = {"Scale": 0.35, "Detail": 2.0, "Roughness": 0.5}, 0.8  # No joint is straight.
_BURYING_MASKS, _BURYING_DEPTH = (0.4, 0.98), 2.0  # The blocks sink as the snow's mask grows.
_BURIAL_RISE = 0.2  # of snow above rock or of rock above snow, at which the shader shows only that one
_MAX_SWELLING = 1.0
_CORNICE_DEPTHS, _MAX_CORNICE, _OVERHANG = 2.0, 2.5, 2.3  # in snow depths, in metres, and in its height
_SCALLOPS = 0.55, 2.2  # the least and the greatest factor on that overhang, along the crest
_CREST_CURVATURES, _WINDWARD, _LEEWARD = (0.006, 0.018), (-9.0, 0.0), (1.3, -0.1)
_CREST_BLURS, _CREST_WANDER = 3, 3.0
_EXPOSED_FORESTS, _EXPOSED_EDGES = (0.3, 0.0), (20.0, 40.0)  # The bank of a cutting is no crest.
_BANK_RISE, _BANK_FALL = (0.1, 1.2), (3.2, 1.2)  # from an edge
_PISTE_BANK, _ROAD_BANK = 0.45, 0.9  # in snow depths
_UNGROOMED_SHORE = 4.0, 7.0  # A lake or a stream is a hole in the terrain too, but has no bank.
_RUBBLE_RISE, _RUBBLE_FALL = (0.3, 0.7), (4.5, 1.5)
_ROAD_SPRAY = 2.6, 0.2
_CLOD_SIZES, _CLOD_HEIGHT = (0.55, 0.21), 0.36  # The height is in sizes.
_WELL_FLOOR, _LITTER_RADII, _ROOT_RADII = 0.4, (3.0, 0.2), (1.6, 0.0)
_SHORE_GRAVEL, _SHORE_FALL, _SHORE_RISE, _MAX_SHORE = (2.4, 0.6), (7.0, 1.0), (0.0, 0.5), 1.2
# Heights grow by no more than these gradients from an edge, a trunk, water and the camera.
_EDGE_GRADIENT, _WELL_GRADIENT, _WATER_GRADIENT, _EYE_GRADIENT = 0.8, 0.55, 0.6, 0.4
_TRODDEN_GRADIENT = 0.11  # Round a trodden object, the snow sinks too gently for a rim to show.
_ROUNDING = 0.2  # of those limits


class Surroundings(NamedTuple):
    """The fields and the geometries that the relief is shaped by."""

    position: Socket
    distance: Socket  # from the camera
    edges: Socket  # of the terrain's holes, such as pistes
    trodden: Socket  # meshes
    trunks: Socket  # points
    guides: Socket  # the faces of water and of roads


def paint_input(mask: str) -> str:
    """Return the name of the modifier's input for a mask's paint image."""
    return f"{mask.title()} Paint"


def stored(nodes: Graph, mesh: Socket, name: str, value: Socket, selection: Socket = True) -> Socket:
    """Return the mesh with a vector or a number stored on the selected vertices. The others have 0."""
    inputs = {0: mesh, "Name": name, "Value": value, "Selection": selection}
    kind = "FLOAT_VECTOR" if value.type == "VECTOR" else "FLOAT"
    return nodes.add("GeometryNodeStoreNamedAttribute", inputs, data_type=kind)[0]


def clearance(nodes: Graph) -> Socket:
    """Return the distance from a vertex that `shape` has marked to the nearest edge or trodden object."""
    to_edge, _, _ = nodes.split(nodes.named_attribute(_CLEARANCES, "FLOAT_VECTOR"))
    return nodes.math("MINIMUM", to_edge, nodes.z_of(nodes.named_attribute(_WATERSIDE, "FLOAT_VECTOR")))


def with_curvature(nodes: Graph, mesh: Socket, position: Socket) -> Socket:
    """Return the undivided mesh with what `shape` needs to know of how it bends.

    That is how fast the normal turns with the wind, and the offset of each vertex's tangent plane.
    """
    normal = nodes.named_attribute(ground_projection.MESH_NORMAL, "FLOAT_VECTOR")
    ends = nodes.add("GeometryNodeInputMeshEdgeVertices")
    first, second = (
        nodes.add("GeometryNodeFieldAtIndex", {"Index": index, "Value": normal}, data_type="FLOAT_VECTOR")[0]
        for index in ends[:2]
    )
    edge = nodes.vector("SUBTRACT", ends["Position 1"], ends["Position 2"])
    turn = nodes.vector(
        "DOT_PRODUCT", nodes.vector("MULTIPLY", nodes.vector("SUBTRACT", first, second), edge), (2, 0, 0)
    )
    turn = nodes.math("DIVIDE", turn, nodes.vector("DOT_PRODUCT", edge, edge))
    turn = nodes.add("GeometryNodeFieldOnDomain", {0: turn}, domain="EDGE")[0]
    turn = nodes.add("GeometryNodeBlurAttribute", {"Value": turn, "Iterations": _CREST_BLURS})[0]
    return stored(nodes, mesh, _CURVATURE, nodes.combine(turn, nodes.vector("DOT_PRODUCT", position, normal)))


def shape(nodes: Graph, inputs: Any, mesh: Socket, around: Surroundings) -> tuple[Socket, Socket, Socket]:
    """Return the mesh with the shader's marks, the offsets that round its facets, and those of its relief."""
    mesh = nodes.grouped("relief clearances", _with_clearances, mesh, *around)
    masks = [
        nodes.grouped(f"painted {name}", partial(_mask, name), inputs[paint_input(name)]) for name in MASKS
    ]
    sockets = mesh, around.position, around.distance, *masks, *(inputs[name] for name in _SHAPE_INPUTS)
    mesh, swelling, offset = nodes.grouped("relief shape", _shape, *sockets)
    return mesh, swelling, offset


def _shape(
    nodes: Graph, mesh: Socket, position: Socket, distance: Socket, *others: Socket
) -> tuple[Socket, ...]:
    """Return what `shape` does. The other sockets are the masks, and then the `_SHAPE_INPUTS`."""
    masks = dict(zip(MASKS, others, strict=False))
    inputs = dict(zip(_SHAPE_INPUTS, others[len(MASKS) :], strict=True))
    to_edge, to_trunk, to_road = nodes.split(nodes.named_attribute(_CLEARANCES, "FLOAT_VECTOR"))
    to_water, water_rise, to_trodden = nodes.split(nodes.named_attribute(_WATERSIDE, "FLOAT_VECTOR"))
    smooth_normal = nodes.named_attribute(ground_projection.MESH_NORMAL, "FLOAT_VECTOR")
    normal = nodes.vector("NORMALIZE", smooth_normal)
    turn, plane, _ = nodes.split(nodes.named_attribute(_CURVATURE, "FLOAT_VECTOR"))
    place = ground_projection.Projection(
        *nodes.grouped("relief projection", ground_projection.project, position, normal)
    )
    mottle = nodes.split(place.mottle)
    snow = nodes.times(
        nodes.step(masks["snow"], *_SNOW_MASKS), nodes.step(nodes.z_of(normal), *_SNOW_NORMALS)
    )
    bare, in_open = (nodes.math("SUBTRACT", 1.0, each) for each in (snow, masks["forest"]))
    stony = nodes.step(cover_shader.rock_fraction(nodes, masks), *_ROCK_MASKS)
    scree = nodes.times(stony, nodes.step(masks["scree"], *_SCREE_MASKS))
    bedrock = nodes.math("SUBTRACT", stony, scree)
    blocks = nodes.grouped("rock blocks", _blocks, position, nodes.math("DIVIDE", distance, inputs["Detail"]))
    burying = nodes.math("POWER", nodes.step(masks["snow"], *_BURYING_MASKS), 1.3)
    shows_blocks = nodes.times(bedrock, nodes.math("SUBTRACT", 1.0, burying))
    mesh = stored(nodes, mesh, _CRAGS, blocks, shows_blocks)  # They are slow to work out for every vertex.
    is_close = nodes.step(distance, *_FINE_DISTANCES)

    def generated(texture: str, scale: float) -> Socket:
        uv = nodes.scaled(place.broad, scale / TEXTURES[texture].width)
        return nodes.z_of(nodes.sample(ground_images.image(texture, "Surface"), uv))

    def own(layer: str) -> Socket:
        uv = nodes.vector("DIVIDE", place.broad if layer == "Snow" else place.fine, inputs[f"{layer} Width"])
        return nodes.times(nodes.z_of(nodes.sample(inputs[f"{layer} Heights"], uv)), is_close)

    swells = nodes.add("ShaderNodeTexNoise", {"Vector": position, **_MOUND_NOISE}, noise_dimensions="2D")[0]
    depth, mounds = inputs["Snow Depth"], _eased(nodes, swells, *_MOUND_EDGE)
    low, high = (_LOOSE_FRACTION * factor for factor in _DRIFT_FACTORS)
    heaps = nodes.weighted_sum(0.6, (swells, 0.8))
    is_groomed = nodes.step(to_water, *_UNGROOMED_SHORE)
    windrow = nodes.times(_bank(nodes, to_edge), is_groomed)
    banks = nodes.weighted_sum(0.0, (windrow, _PISTE_BANK), (_bank(nodes, to_road), _ROAD_BANK))
    loose = nodes.times(nodes.weighted_sum(low, (generated("Drifts", 1), high - low), (banks, heaps)), depth)
    is_exposed = nodes.times(
        nodes.step(masks["forest"], *_EXPOSED_FORESTS), nodes.step(to_edge, *_EXPOSED_EDGES)
    )
    cornice = nodes.times(
        nodes.grouped("cornice", _cornice, normal, turn, generated("Drifts", 1.3), depth), is_exposed, snow
    )
    loose = nodes.weighted_sum(
        loose,
        (nodes.times(own("Snow"), in_open), _SASTRUGI_HEIGHT),
        (nodes.times(nodes.grouped("wind ridges", _wind_ridges, position, distance), is_exposed), 1.0),
        (nodes.times(mounds, masks["forest"], _BURIED_MOUNDS), depth),
    )
    well = nodes.math(
        "MAXIMUM", nodes.weighted_sum(-_WELL_FLOOR * _WELL_GRADIENT, (to_trunk, _WELL_GRADIENT)), 0.0
    )
    loose = _limited(nodes, loose, (well, 1.0), (to_water, _WATER_GRADIENT))
    hummocks = nodes.times(mounds, nodes.weighted_sum(_SOIL_MOUNDS, (masks["forest"], _FOREST_MOUNDS)))
    soil = nodes.weighted_sum(
        hummocks, (nodes.math("POWER", nodes.step(to_trunk, *_ROOT_RADII), 2.0), _ROOT_HEIGHT)
    )
    gravel = nodes.step(nodes.weighted_sum(to_water, (mottle[0], 3.0)), *_SHORE_GRAVEL)
    # A river's surface lies above the true ground, so its bed and its banks rise to meet it.
    shore = nodes.weighted_sum(
        water_rise, (nodes.step(to_water, *_SHORE_RISE), 0.3), (mottle[0], 0.3), (0.22, -1.0)
    )
    shore = nodes.times(nodes.math("MAXIMUM", shore, 0.0), _eased(nodes, to_water, *_SHORE_FALL))
    thickness = nodes.weighted_sum(cornice, (nodes.math("MAXIMUM", loose, 0.0), snow))
    crags = nodes.weighted_sum(
        nodes.named_attribute(_CRAGS), (own("Rock"), _ROCK_HEIGHT), (burying, -_BURYING_DEPTH)
    )
    outcrop = nodes.weighted_sum(0.0, (nodes.math("MAXIMUM", crags, 0.0), bedrock), (thickness, -1.0))
    rise = nodes.weighted_sum(
        _MIN_HEIGHT,
        (thickness, 1.0),
        (soil, bare),
        (nodes.times(own("Scree"), scree, bare), _SCREE_HEIGHT),
        (nodes.times(own("Gravel"), gravel, bare), _PEBBLE_HEIGHT),
        (shore, 1.0),
    )
    scallops = nodes.weighted_sum(_SCALLOPS[0], (mounds, _SCALLOPS[1] - _SCALLOPS[0]))
    offset = nodes.vector(
        "MULTIPLY_ADD",
        normal,
        nodes.times(nodes.math("MAXIMUM", outcrop, 0.0), nodes.step(distance, *_CROUCH_DISTANCES)),
        nodes.combine(nodes.times(cornice, burying, scallops, _OVERHANG), 0.0, rise),
    )

    # Phong tessellation (Boubekeur and Alexa, 2008) lifts a convex facet towards its corners' tangent planes.
    sag = nodes.math("SUBTRACT", plane, nodes.vector("DOT_PRODUCT", position, smooth_normal))
    swelling = nodes.times(
        nodes.step(sag, 0, 2 * _MAX_SWELLING), nodes.math("MAXIMUM", snow, bedrock), in_open, _MAX_SWELLING
    )
    length = nodes.weighted_sum(swelling, (nodes.vector("LENGTH", offset), 1.0))
    allowed = _limited(
        nodes, length, (to_edge, _EDGE_GRADIENT), (distance, _EYE_GRADIENT), (to_trodden, _TRODDEN_GRADIENT)
    )
    fade = nodes.step(nodes.math("DIVIDE", distance, inputs["Reach"]), 1, _FADE_START)
    factor = nodes.times(nodes.math("DIVIDE", nodes.math("MAXIMUM", allowed, 0.0), length), fade)
    clods = nodes.grouped("snow clods", _clods, position)
    rubble = nodes.times(nodes.step(to_edge, *_RUBBLE_FALL), nodes.step(to_edge, *_RUBBLE_RISE), is_groomed)
    spray = nodes.step(to_road, *_ROAD_SPRAY)
    spray = nodes.weighted_sum(spray, (rubble, nodes.math("SUBTRACT", spray, 1.0)))
    marks = nodes.combine(nodes.step(to_trunk, *_LITTER_RADII), gravel, spray)
    mesh = stored(nodes, mesh, ground_projection.MARKS, marks)
    burial = nodes.weighted_sum(-1.0, (nodes.step(outcrop, _BURIAL_RISE, -_BURIAL_RISE), 2.0))
    mesh = stored(nodes, mesh, ground_projection.BURIAL, nodes.times(burial, fade))
    churned = nodes.times(
        nodes.math("MAXIMUM", banks, rubble), nodes.step(thickness, 0, _BURIAL_RISE), is_close
    )
    lift = nodes.weighted_sum(-_SUNK, (clods, churned))
    return (
        mesh,
        nodes.scaled(normal, nodes.times(swelling, factor)),
        nodes.vector("MULTIPLY_ADD", offset, factor, nodes.scaled(normal, lift)),
    )


def _blocks(nodes: Graph, position: Socket, face_size: Socket) -> Socket:
    """Return the height of bedrock that is broken into tilted blocks along dipping beds.

    The pattern is three-dimensional, so it has no seams. Its edges are rounded to what the faces can show.
    """
    warp = nodes.add("ShaderNodeTexNoise", {"Vector": position, **_JOINT_NOISE})["Color"]
    position = nodes.vector("MULTIPLY_ADD", warp, (_JOINT_WARP,) * 3, position)
    in_beds = nodes.combine(*(nodes.vector("DOT_PRODUCT", position, axis) for axis in _BEDDING_AXES))
    total = 0.0
    for size, height in _BLOCKS:
        rounding = nodes.weighted_sum(_BLOCK_ROUNDING, (face_size, _ROUNDING_FACES / size))
        inputs = {"Vector": in_beds, "Scale": 1 / size, "Smoothness": rounding}
        block = nodes.add("ShaderNodeTexVoronoi", inputs, feature="SMOOTH_F1", distance="CHEBYCHEV")
        gradient = nodes.vector("SUBTRACT", block["Color"], (0.5, 0.5, 0.5))
        slope = nodes.vector("DOT_PRODUCT", nodes.vector("SUBTRACT", in_beds, block["Position"]), gradient)
        fraction = nodes.weighted_sum(nodes.split(block["Color"])[0], (slope, _BLOCK_TILT / size))
        total = nodes.weighted_sum(total, (fraction, height))
    return total


def _wind_ridges(nodes: Graph, position: Socket, distance: Socket) -> Socket:
    """Return the height of the large sastrugi: long, sharp tongues of hard snow, in fields."""
    along_wind = nodes.vector("MULTIPLY", position, _RIDGE_FREQUENCIES)
    tongues, fields = (
        nodes.add("ShaderNodeTexNoise", {"Vector": vector, **settings}, noise_dimensions="2D")[0]
        for vector, settings in ((along_wind, _RIDGE_NOISE), (position, _RIDGE_FIELD_NOISE))
    )
    # Each crust ends in a step, behind which it tails away.
    steps = ((_eased(nodes, tongues, *edge), 1.0) for edge in _RIDGE_EDGES)
    profile = nodes.weighted_sum(0.5, *steps, (nodes.step(tongues, 0.3, 0.8), -1.3))
    return nodes.times(
        profile,
        nodes.step(fields, *_RIDGE_FIELD_EDGE),
        nodes.step(distance, *_RIDGE_DISTANCES),
        _RIDGE_HEIGHT,
    )


def _clods(nodes: Graph, position: Socket) -> Socket:
    """Return the height of the lumps of snow that a plough throws."""
    total = 0.0
    for size in _CLOD_SIZES:
        inputs = {"Vector": position, "Scale": 1 / size}
        distance = nodes.add("ShaderNodeTexVoronoi", inputs, voronoi_dimensions="2D")["Distance"]
        total = nodes.weighted_sum(total, (_eased(nodes, distance, 0.75, -0.1), _CLOD_HEIGHT * size))
    return total


def _with_clearances(nodes: Graph, mesh: Socket, *surroundings: Socket) -> Socket:
    """Return the mesh with its distances to what limits the relief, and the nearest water's rise."""
    around = Surroundings(*surroundings)

    def nearest(target: Socket, element: str, position: Socket) -> tuple[Socket, Socket]:
        found = nodes.add("GeometryNodeProximity", {0: target, 2: position}, target_element=element)
        distance = nodes.weighted_sum(
            found["Distance"], (nodes.math("SUBTRACT", 1.0, found["Is Valid"]), _FAR)
        )
        return distance, found["Position"]

    in_plan = nodes.vector("MULTIPLY", around.position, (1, 1, _SQUASH))
    guides = nodes.add("GeometryNodeSetPosition", {0: around.guides, "Position": in_plan})[0]
    is_road = nodes.named_attribute(IS_ROAD, "BOOLEAN")
    roads, water = nodes.add("GeometryNodeSeparateGeometry", {0: guides, "Selection": is_road}, domain="FACE")
    to_water, on_water = nearest(water, "FACES", in_plan)
    rise = nodes.times(nodes.z_of(nodes.vector("SUBTRACT", on_water, in_plan)), 1 / _SQUASH)
    to_trodden = nearest(around.trodden, "EDGES", around.position)[0]
    mesh = stored(
        nodes, mesh, _WATERSIDE, nodes.combine(to_water, nodes.math("MINIMUM", rise, _MAX_SHORE), to_trodden)
    )
    selection = {0: roads, "Selection": nodes.named_attribute(IS_DRIVEWAY, "BOOLEAN")}
    driveways, roads = nodes.add("GeometryNodeSeparateGeometry", selection, domain="FACE")
    to_edge, to_driveway, to_trunk, to_road = (
        nearest(*target)[0]
        for target in (
            (around.edges, "EDGES", around.position),
            (driveways, "FACES", in_plan),
            (around.trunks, "POINTS", around.position),
            (roads, "FACES", in_plan),
        )
    )
    to_edge = nodes.math("MINIMUM", to_edge, to_driveway)
    return stored(nodes, mesh, _CLEARANCES, nodes.combine(to_edge, to_trunk, to_road))


def _mask(name: str, nodes: Graph, image: Socket) -> Socket:
    """Return one of the terrain's masks, with any paint laid over it."""
    inputs = {"Image": image, "Vector": nodes.named_attribute(PAINT, "FLOAT_VECTOR")}
    paint = nodes.add("GeometryNodeImageTexture", inputs, extension="EXTEND")
    return cover_shader.painted(nodes, nodes.named_attribute(name), *paint)


def _eased(nodes: Graph, value: Socket, low: float, high: float) -> Socket:
    """Return a smooth step from 0 at `low` to 1 at `high`."""
    inputs = {0: nodes.step(value, low, high)}
    return nodes.add("ShaderNodeMapRange", inputs, interpolation_type="SMOOTHSTEP")[0]


def _bank(nodes: Graph, distance: Socket) -> Socket:
    """Return the profile, from 0 to 1, of the snow that a plough or a groomer has pushed aside."""
    return nodes.times(nodes.step(distance, *_BANK_RISE), _eased(nodes, distance, *_BANK_FALL))


def _limited(nodes: Graph, height: Socket, *slopes: tuple[Socket, float]) -> Socket:
    """Return a height that is no more than each distance times its gradient, with rounded shoulders."""
    for distance, gradient in slopes:
        height = nodes.math("SMOOTH_MIN", height, nodes.times(distance, gradient), _ROUNDING)
    return height


def _cornice(nodes: Graph, normal: Socket, turn: Socket, wander: Socket, depth: Socket) -> Socket:
    """Return the height of the snow that builds up towards a crest, and breaks off on its lee side."""
    past_crest = nodes.math("DIVIDE", nodes.split(normal)[0], turn)
    past_crest = nodes.weighted_sum(-_CREST_WANDER / 2, (past_crest, 1.0), (wander, _CREST_WANDER))
    profile = nodes.times(_eased(nodes, past_crest, *_WINDWARD), _eased(nodes, past_crest, *_LEEWARD))
    height = nodes.math("MINIMUM", nodes.times(depth, _CORNICE_DEPTHS), _MAX_CORNICE)
    return nodes.times(
        profile, _eased(nodes, turn, *_CREST_CURVATURES), height, nodes.weighted_sum(0.45, (wander, 1.0))
    )
