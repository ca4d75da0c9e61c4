"""The shaders of buildings: render, stone, timber, roofing and glass, which vary from house to house.

A house's *seed* picks its colours. It is a custom property of its object, and an attribute of its details.
Each function returns inputs for a Principled BSDF. Objects are in metres.
"""

from ...core.site.building.results import WINDOW_MIDDLE
from ..scene import haze, sky
from ..scene.node_groups import Graph
from ..scene.nodes import Socket, srgb
from ..scene.snow_cap import SNOW_ALBEDO

FACADE = "Facade"  # a wall's UV map, which counts window bays along it and storeys up it
STOREYS = "storeys"  # an attribute: how many rows of windows a face has
GROUND = "over_ground"  # an attribute: a vertex's height over the ground
SEED = "ridgelift_house"  # As a property, it has the seed and then 1 if the building has details.

Inputs = dict[str, Socket]

PLASTER = "D6D0C4", "CDBFA2", "DAD8D2", "C2B5A2", "CDB08E", "D4CFC6"
TIMBER = "46301F", "33261D", "5E4128", "4E443B", "52321D", "6E5538"
ROOFING = "45484D", "5E4236", "544E48", "35383C", "6B4A3A"
SHUTTERS = "2F4A36", "4E211C", "3B2A1E", "36503C", "6B5236", "56646B"
FRAMES = "D8D4CA", "B79A6E", "D8D4CA"
STONE = "5A5650", "8E887C", "716B62", "7E7260", "9A968E"
GLASS, CURTAIN, METAL, LEAVES = "14181C", "8C877C", "3A3430", "33501F"
FLOWERS = "C2182A", "D04A78", "C2182A"
_MORTAR, _WEATHERED, _DAMP = "4A4741", "6A625A", "8A8478"

_BOARD_SIZE, _SLATE_SIZE = (3.6, 0.19, 0.009), (0.3, 0.11, 0.006)  # length, height and half a joint
_STONES_PER_METRE = 2.4, 4.6, 0.0
_STONE_BASES, _PLINTH_HEIGHT = 0.45, 0.7  # the share of chalets with a ground floor of stone, and metres
_SNOW_NOISE, _SNOW_BUMPS = {"Scale": 0.8, "Detail": 4.0, "Roughness": 0.55}, 0.3  # The second is in metres.
_SPLASH_HEIGHT = 1.4
_TIMBER_STOREYS = 4.5  # A chalet has from none to this many, under its gables.
_HUT_BASE = 0.25  # storeys of masonry under a building that has only one
_GLASS_HALF_SIZE, _FRAME_HALF_SIZE = (0.18, 0.21), (0.21, 0.24)  # in bays and storeys
_LIT_SHARE = 0.65
_LAMP_SPILL = 0.25  # of a window's light that falls on its surroundings. More would speckle a quick render.
_LAMPLIGHT = (0.0, "FF8C28"), (0.6, "FFA845"), (1.0, "FFC878")
_GLAZING = {"Roughness": 0.04, "Specular IOR Level": 1.0, "IOR": 1.7}


def house_seed(nodes: Graph) -> Socket:
    """Return the house's seed. A building that has none gets its object's random number."""
    stored = nodes.split(nodes.attribute(SEED, "INSTANCER")["Vector"])[0]
    stored = nodes.math("MAXIMUM", stored, nodes.attribute(SEED)["Fac"])
    random = nodes.add("ShaderNodeObjectInfo")["Random"]
    return nodes.math("MULTIPLY_ADD", nodes.math("COMPARE", stored, 0.0, 0.0), random, stored)


def _shuffled(nodes: Graph, seed: Socket, salt: float) -> Socket:
    """Return another random number from 0 to 1."""
    return nodes.math("FRACT", nodes.times(seed, salt))


def one_of(nodes: Graph, seed: Socket, colors: tuple[str, ...]) -> Socket:
    """Return one of the sRGB colours, by a seed. Each palette makes its own choice."""
    stops = [(index / len(colors), code) for index, code in enumerate(colors)]
    return nodes.ramp(_shuffled(nodes, seed, 7 + int(colors[0], 16) % 53), stops, "CONSTANT")


def _wall_position(nodes: Graph) -> Socket:
    """Return the metres along a face, level, and then the metres up it."""
    coordinates = nodes.add("ShaderNodeTexCoord")
    along = nodes.vector("NORMALIZE", nodes.vector("CROSS_PRODUCT", coordinates["Normal"], (0, 1e-3, 1)))
    position = coordinates["Object"]
    return nodes.combine(nodes.vector("DOT_PRODUCT", position, along), nodes.z_of(position))


def _noise(
    nodes: Graph, position: Socket, frequencies: tuple[float, float], low: float, high: float
) -> Socket:
    """Return noise between two values, with these frequencies along and up a face."""
    stretched = nodes.vector("MULTIPLY", position, (*frequencies, 0))
    inputs = {"Vector": stretched, "Scale": 1.0, "Detail": 2.0, "Roughness": 0.7}
    return nodes.remap(nodes.add("ShaderNodeTexNoise", inputs, noise_dimensions="2D")[0], 0.3, 0.7, low, high)


def _courses(nodes: Graph, position: Socket, size: tuple[float, float, float]) -> Socket:
    """Return the tone of boards or slates: each has its own, and the joints are dark."""
    tones = {
        "Color1": (0.62, 0.62, 0.62, 1),
        "Color2": (1.25, 1.25, 1.25, 1),
        "Mortar": (0.12, 0.12, 0.12, 1),
    }
    sizes = dict(zip(("Brick Width", "Row Height", "Mortar Size"), size, strict=True))
    return nodes.add("ShaderNodeTexBrick", {"Vector": position, "Scale": 1.0, **tones, **sizes})[0]


def _timber(nodes: Graph, seed: Socket, position: Socket) -> Socket:
    """Return the house's wood, with its grain, and grey where the weather has got at it."""
    color = nodes.mix(
        _noise(nodes, position, (0.9, 0.25), 0.0, 0.35), one_of(nodes, seed, TIMBER), srgb(_WEATHERED)
    )
    return nodes.scaled(color, _noise(nodes, position, (1.2, 16.0), 0.65, 1.25))


def _stone(nodes: Graph, position: Socket) -> Socket:
    """Return rubble masonry."""
    stretched = {
        "Vector": nodes.vector("MULTIPLY", position, _STONES_PER_METRE),
        "Scale": 1.0,
        "Randomness": 0.8,
    }
    stones, joints = (
        nodes.add("ShaderNodeTexVoronoi", stretched, voronoi_dimensions="2D", feature=feature)
        for feature in ("F1", "DISTANCE_TO_EDGE")
    )
    color = one_of(nodes, nodes.z_of(stones["Color"]), STONE)
    return nodes.mix(nodes.step(joints["Distance"], 0.02, 0.09), srgb(_MORTAR), color)


def timber(nodes: Graph) -> Inputs:
    """Return the wood of beams, balconies and surrounds."""
    return {"Base Color": _timber(nodes, house_seed(nodes), _wall_position(nodes)), "Roughness": 0.75}


def masonry(nodes: Graph) -> Inputs:
    """Return the stone of chimneys and steps."""
    return {"Base Color": _stone(nodes, _wall_position(nodes))}


def paint(nodes: Graph, colors: tuple[str, ...]) -> Inputs:
    """Return one plain colour for each house."""
    return {
        "Base Color": one_of(nodes, house_seed(nodes), colors),
        "Roughness": 0.55,
        "Specular IOR Level": 0.3,
    }


def plain(_nodes: Graph, color: Socket) -> Inputs:
    """Return a matte surface of one linear colour."""
    return {"Base Color": color}


def snow(nodes: Graph) -> Inputs:
    """Return snow that has settled unevenly."""
    inputs = {"Vector": nodes.add("ShaderNodeTexCoord")["Object"], **_SNOW_NOISE}
    bump = {"Height": nodes.add("ShaderNodeTexNoise", inputs)[0], "Distance": _SNOW_BUMPS}
    return {"Base Color": SNOW_ALBEDO, "Normal": nodes.add("ShaderNodeBump", bump)[0]}


def glazing(nodes: Graph, color: str, brightness: float) -> Inputs:
    """Return what is seen through a reflecting pane. After dusk, some windows have a lamp behind them."""
    random = nodes.add("ShaderNodeObjectInfo")["Random"]
    lamp = nodes.remap(random, _LIT_SHARE, 0.0, 0.0, brightness)
    spill = nodes.remap(nodes.add("ShaderNodeLightPath")["Is Diffuse Ray"], 0.0, 1.0, 1.0, _LAMP_SPILL)
    return _GLAZING | {
        "Base Color": srgb(color),
        "Emission Color": nodes.ramp(_shuffled(nodes, random, 31.0), _LAMPLIGHT),
        "Emission Strength": nodes.times(lamp, spill, haze.scene_value(nodes, sky.LAMPS, "Fac")),
    }


def roof(nodes: Graph, is_snowy: bool) -> Inputs:
    """Return slates or shingles. Snow lies only where a roof is not too steep."""
    position = _wall_position(nodes)
    tone = nodes.times(_courses(nodes, position, _SLATE_SIZE), _noise(nodes, position, (0.8, 0.5), 0.7, 1.25))
    color = nodes.scaled(one_of(nodes, house_seed(nodes), ROOFING), tone)
    if is_snowy:
        upward = nodes.z_of(nodes.add("ShaderNodeNewGeometry")["Normal"])
        color = nodes.mix(nodes.step(upward, 0.5, 0.62), color, SNOW_ALBEDO)
    return {"Base Color": color, "Roughness": 0.65, "Specular IOR Level": 0.3}


def wall(nodes: Graph, is_chalet: bool) -> Inputs:
    """Return a rendered wall on a stone plinth. A chalet is boarded above, and may have a stone storey."""
    seed, position, math = house_seed(nodes), _wall_position(nodes), nodes.math
    bays, storeys, _ = nodes.split(nodes.add("ShaderNodeUVMap", uv_map=FACADE)[0])
    rows, over_ground = (nodes.attribute(name)["Fac"] for name in (STOREYS, GROUND))
    is_stone = nodes.times(math("LESS_THAN", over_ground, _PLINTH_HEIGHT), math("LESS_THAN", storeys, 1.0))
    if is_chalet:
        has_stone_base = math("LESS_THAN", _shuffled(nodes, seed, 13.0), _STONE_BASES)
        is_stone = math("MAXIMUM", is_stone, nodes.times(has_stone_base, math("LESS_THAN", storeys, 1.0)))
    color = nodes.mix(is_stone, one_of(nodes, seed, PLASTER), _stone(nodes, position))
    stains = math(
        "ADD",
        nodes.remap(over_ground, _SPLASH_HEIGHT, 0.0, 0.0, 0.5),
        _noise(nodes, position, (1.4, 0.3), 0.0, 0.3),
    )
    color = nodes.mix(stains, color, srgb(_DAMP), "MULTIPLY")
    if is_chalet:
        boarded = math("FLOOR", nodes.times(_shuffled(nodes, seed, 29.0), _TIMBER_STOREYS))
        base = math("MAXIMUM", math("SUBTRACT", rows, boarded), 1.0)
        base = nodes.remap(rows, 1.0, 2.0, _HUT_BASE, base)
        boards = nodes.scaled(_timber(nodes, seed, position), _courses(nodes, position, _BOARD_SIZE))
        color = nodes.mix(math("GREATER_THAN", storeys, base), color, boards)
    return _with_drawn_windows(nodes, color, bays, storeys, rows)


def _with_drawn_windows(nodes: Graph, color: Socket, bays: Socket, storeys: Socket, rows: Socket) -> Inputs:
    """Return a wall of this colour, with windows drawn on it unless the building has details."""
    math = nodes.math
    across, up = (
        math("ABSOLUTE", math("SUBTRACT", math("FRACT", value), middle))
        for value, middle in ((bays, 0.5), (storeys, WINDOW_MIDDLE))
    )
    is_plain = math("LESS_THAN", nodes.split(nodes.attribute(SEED, "INSTANCER")["Vector"])[1], 0.5)
    has_windows = nodes.times(is_plain, math("GREATER_THAN", storeys, 0), math("LESS_THAN", storeys, rows))
    is_glass, is_frame = (
        nodes.times(has_windows, math("LESS_THAN", across, half_width), math("LESS_THAN", up, half_height))
        for half_width, half_height in (_GLASS_HALF_SIZE, _FRAME_HALF_SIZE)
    )
    return {
        "Base Color": nodes.mix(is_glass, nodes.mix(is_frame, color, srgb(FRAMES[0])), srgb(GLASS)),
        "Roughness": nodes.remap(is_glass, 0.0, 1.0, 0.85, 0.05),
        "Specular IOR Level": nodes.remap(is_glass, 0.0, 1.0, 0.15, 1.0),
    }
