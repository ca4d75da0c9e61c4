"""The materials of ski hills, pistes and lifts. Each is made once, and is then the user's to change.

Each is a plain Principled BSDF, which then passes through the groups for weathering and for haze.
"""

from typing import Any, NamedTuple

import bpy

from ...core.site.modelling.model import Finish
from ..scene import haze, records, sky, snow_cap
from ..scene.node_groups import VECTOR, WHITE, Graph, ensure_group
from ..scene.nodes import Socket, new_material, srgb
from . import piste_material

# Custom properties of a part's object, so that each hill and lift has its own look.
NIGHT = "ridgelift_night"  # It switches the lamps on.
SNOW = "ridgelift_snow"  # how much lies on its upward faces, from 0 to 1
CANOPY = "canopy"  # an attribute of a hillside: how much of it is painted as distant forest


class _Substance(NamedTuple):
    """How a surface reflects, and the matte stains that it gathers."""

    roughness: float
    metallic: float
    stain: str  # its sRGB colour
    wear: float  # its opacity where it is thickest
    grain: tuple[float, float, float]  # the number of stains in a metre, along each of the model's axes
    holds_snow: bool = True


_ZINC = _Substance(0.42, 0.8, "666B6E", 0.85, (7, 7, 4))  # Its stain is the patina.
_METAL = _Substance(0.4, 0.9, "6F706E", 0.6, (4, 4, 4), holds_snow=False)
_PAINT = _Substance(0.38, 0.0, "4A443C", 0.6, (6, 6, 0.8))  # Rain draws its dirt out downwards.
_LACQUER = _Substance(0.3, 0.5, "", 0.0, VECTOR)
_SCUFFED = _Substance(0.5, 0.0, "8D8A86", 0.5, (0.9, 1, 16), holds_snow=False)  # by skis that pass along X
_FROSTED = _Substance(0.75, 0.0, "AEB7C0", 0.22, (1.5, 14, 1), holds_snow=False)
_SLUSHY = _Substance(0.7, 0.0, "D5D8DC", 1.0, (0.16, 0.05, 0.1), holds_snow=False)
_PLASTIC = _Substance(0.48, 0.0, "5F5A55", 0.55, (6, 6, 2.5))
_RUBBER = _Substance(0.6, 0.0, "8E9399", 0.05, (6, 6, 6), holds_snow=False)
_CONCRETE = _Substance(0.9, 0.0, "4A4842", 0.65, (2.2, 2.2, 0.8))
_TIMBER = _Substance(0.75, 0.0, "332E2A", 0.9, (1.2, 1.2, 11))
_GRAVEL = _Substance(0.95, 0.0, "45423A", 0.9, (6, 6, 6))
_ICE = _Substance(0.15, 0.0, "E4EAF0", 0.7, (0.6, 45, 1), holds_snow=False)
_GLASS = _Substance(0.04, 0.0, "", 0.0, VECTOR)
_MATTE = _Substance(0.9, 0.0, "", 0.0, VECTOR)
_PACKED = _Substance(0.6, 0.0, "", 0.0, VECTOR)

# The sRGB colour and the substance of each part, and of each `Finish`, by its name.
_LOOKS = {
    "Snow": ("EDEFF3", _PACKED),
    "Hillside": ("E9ECF1", _MATTE),
    "Tracks": ("B9D2E2", _ICE),
    "Gates": ("6F7479", _SCUFFED),
    "Stairs": ("74797D", _ZINC._replace(holds_snow=False)),
    "Railings": ("969CA1", _ZINC._replace(holds_snow=False)),
    "Tower": ("908E88", _CONCRETE),
    "Steelwork": ("46535F", _PAINT),
    "Cladding": ("8A5F3C", _TIMBER),
    "In-run Fence": ("27313B", _SCUFFED),
    "Fence": ("28508F", _PAINT),
    "Banners": ("E8E8E4", _PLASTIC),
    "Poles": ("878D92", _ZINC),
    "Blue Lines": ("1558D6", _MATTE),
    "Red Lines": ("DC1F1A", _MATTE),
    "Green Lines": ("17913F", _MATTE),
    "Signs": ("E8E8E4", _PAINT),
    "Flags": ("F0560F", _PLASTIC),
    "Stands": ("8E9094", _CONCRETE),
    "Green Markers": ("17913F", _PLASTIC),
    "Blue Markers": ("1550C0", _PLASTIC),
    "Red Markers": ("CC1F1A", _PLASTIC),
    "Black Markers": ("161616", _PLASTIC),
    "Nets": ("F0480F", _MATTE),
    "Street Lamps": ("24282A", _PAINT),
    "Fences": ("5C4E42", _TIMBER),
    "Snow Poles": ("E2500F", _PLASTIC),
    "Cars": ("2C3034", _LACQUER),
    "Car Paint": ("5A6068", _LACQUER),
    "Tail Lamps": ("6E0806", _GLASS),
    "Towers": ("878D92", _ZINC),
    "Cable": ("2B2C2E", _METAL._replace(roughness=0.55, metallic=0.4, wear=0.0)),
    "Chairs": ("1F2A38", _PLASTIC),
    "Stations": ("A9ADB0", _PAINT._replace(roughness=0.3, metallic=0.4, wear=0.22, grain=(5, 5, 0.4))),
    "Cabins": ("B01C18", _PAINT._replace(roughness=0.2, wear=0.1)),
    "Carriages": ("B01C18", _PAINT),
    "Hangers": ("2A2D33", _PLASTIC),
    "Cords": ("1A1C1E", _MATTE),
    "Bars": ("E8590C", _PLASTIC),
    "Handles": ("E8590C", _PLASTIC),
    "Belt": ("23272B", _RUBBER),
    "Kerbs": ("1F5FBF", _PLASTIC),
    "Ribs": ("E0AC12", _PLASTIC),
    "Deviation": ("FFFFFF", _MATTE),
    # These are the finishes that any part can have besides its own.
    "Steel": ("8D9398", _ZINC),
    "Rubber": ("1C1D1F", _RUBBER),
    "Glass": ("16222C", _GLASS),
    "Paint": ("7A1F1B", _PAINT._replace(wear=0.35)),
    "Concrete": ("96948E", _CONCRETE),
    "Timber": ("75583E", _TIMBER),
    "Aluminium": ("B4B8BB", _METAL),
    "White Paint": ("D5D4CE", _PAINT),
    "Dark Paint": ("2C3034", _PAINT),
    "Blue Paint": ("1A3866", _PAINT),
    "Yellow Paint": ("B8922A", _PAINT._replace(wear=0.5, grain=(6, 6, 6), holds_snow=False)),
    "Padding": ("8C2A16", _PLASTIC),
    "Clear Glass": ("0A1820", _GLASS),
    "Windows": ("16222C", _GLASS),
    "Lamps": ("E6E2D6", _GLASS),
    "Street Light": ("E6E2D6", _GLASS),
    "Driveway Snow": (
        "DCDDE0",
        _PACKED._replace(stain="A9A49C", wear=0.55, grain=(0.6, 0.6, 0.6), holds_snow=False),
    ),
    "Slush": ("B5B2AE", _SLUSHY._replace(stain="E9ECF1", grain=(0.13, 0.13, 0.13))),
    "Fresh Snow": ("EDEFF3", _MATTE),
    "Packed Snow": ("EBEDF2", _PACKED),
    "Gravel": ("8B867B", _GRAVEL),
    "Skis": ("2A2D33", _GLASS._replace(roughness=0.3)),
    "Grease": ("17140F", _Substance(0.3, 0.0, "4D3420", 0.8, (9, 9, 3), holds_snow=False)),
    "Decking": ("1B2A27", _FROSTED),
    "Asphalt": ("66666A", _SLUSHY),
    "Canvas": ("DEDCD5", _MATTE),
    "Green Paint": ("27553A", _PAINT),
    "Ice": ("C9DAE6", _GLASS._replace(roughness=0.12)),
    "Crowd Flags": ("E8E8E4", _MATTE),
    "Car Park": ("8D9398", _ZINC),
}
_INSTANCE_COLORS = {
    "Car Paint": (
        "16181B",
        "A9ADB2",
        "DEDFDD",
        "1C3358",
        "6E1414",
        "27466E",
        "A9ADB2",
        "2F3A34",
    ),  # Each instance has one of them.
    "Skis": ("1B1D20", "C8281E", "E8E8E4", "1F62B8", "1B1D20", "9CC72B", "EE7A14"),
    "Canvas": ("DEDCD5", "7E2A24", "DEDCD5", "2B4468", "DEDCD5", "8C8E90"),
}
_SKIED_SNOW, _SKI_STREAKS = "C9D1DC", (0.03, 0.9, 0.03)  # its colour, and the streaks in a metre
_CLEAR_GLASS = {"Alpha": 0.3, "IOR": 3.6}  # The high index makes up for the reflections that alpha weakens.
_NIGHT_EMISSION = {"Lamps": ("FFF6E0", 12.0), "Windows": ("FFC878", 1.5)}  # colour and strength
_STREET_LIGHT = "FFC98A", 400.0
_ROAD_SALT, _SALTY_HEIGHTS = "625C53", (1.05, 0.3)  # metres up a car, between which it thickens
# The number of bumps in a metre along each axis, and their depth in metres.
_BUMPS = {
    "Snow": ((1.0, 3.5, 1.0), 0.04),
    "Hillside": ((0.25, 0.25, 0.25), 0.7),
    "Fresh Snow": ((9.0, 9.0, 9.0), 0.03),
    "Driveway Snow": ((4.0, 4.0, 4.0), 0.08),
    "Gravel": ((25.0, 25.0, 25.0), 0.03),
}
_GLOSSY_ROUGHNESS = 0.45  # What is rougher also reflects less.
_CANOPY_COLOR, _CROWNS_PER_METRE = "2B3A36", 0.09
_STAIN_EDGE = 0.42, 0.66  # the values of its noise between which a stain thickens
_INSTANCE_SHUFFLE = 50.0  # metres by which the stains of instances are shifted at random
_SNOW_CLUMPS = 5.0  # in a metre


def material_of(finish: Finish) -> bpy.types.Material:
    """Return the material for a finish other than a part's own."""
    return material_for(finish.name.replace("_", " ").title())


def material_for(part: str) -> bpy.types.Material:
    """Return the material for the part with this name, which is made if the file does not have it yet."""
    if material := records.find(bpy.data.materials, f"hill {part}"):
        return material
    color, substance = _LOOKS[part]
    material, builder = new_material(f"Hill {part}", f"hill {part}", color)
    material.roughness = substance.roughness
    if part == "Street Light" and hasattr(material, "cycles"):
        material.cycles.emission_sampling = "FRONT_BACK"
    nodes = Graph(builder.tree)
    inputs = {"Base Color": srgb(color), "Roughness": substance.roughness, "Metallic": substance.metallic}
    if substance.roughness > _GLOSSY_ROUGHNESS:
        inputs["Specular IOR Level"] = 0.2
    surface = nodes.add("ShaderNodeBsdfPrincipled", inputs | _special_inputs(nodes, part))[0]
    if substance.wear:
        weather = surface, srgb(substance.stain), substance.wear, substance.grain, float(substance.holds_snow)
        surface = nodes.call(_weathering_group(), dict(enumerate(weather)))[0]
    nodes.add("ShaderNodeOutputMaterial", {"Surface": nodes.call(haze.group(), {0: surface})[0]})
    nodes.arrange()
    return material


def _special_inputs(nodes: Graph, part: str) -> dict[str, Any]:
    """Return the Principled BSDF's inputs for a part that is not a plain colour, and add their nodes."""
    if part in _NIGHT_EMISSION:
        color, strength = _NIGHT_EMISSION[part]
        is_night = nodes.attribute(NIGHT, "INSTANCER")["Fac"]
        return {"Emission Color": srgb(color), "Emission Strength": nodes.times(is_night, strength)}
    if part == "Street Light":
        color, strength = _STREET_LIGHT
        is_dark = haze.scene_value(nodes, sky.LAMPS, "Fac")
        return {"Emission Color": srgb(color), "Emission Strength": nodes.times(is_dark, strength)}
    if part == "Car Paint":
        return _car_paint(nodes)
    if part == "Hillside":
        position = nodes.add("ShaderNodeTexCoord")["Object"]
        gaps = nodes.step(_noise(nodes, nodes.scaled(position, _CROWNS_PER_METRE)), *_STAIN_EDGE)
        cover = nodes.step(nodes.math("SUBTRACT", nodes.attribute(CANOPY)["Fac"], gaps), 0.0, 0.15)
        return {"Base Color": nodes.mix(cover, srgb(_LOOKS[part][0]), srgb(_CANOPY_COLOR))} | _bump(
            nodes, part
        )
    if part == "Packed Snow":
        return piste_material.trodden(nodes, srgb(_LOOKS[part][0]))
    if part == "Snow":
        streaks = _noise(
            nodes, nodes.vector("MULTIPLY", nodes.add("ShaderNodeTexCoord")["Object"], _SKI_STREAKS)
        )
        skied = nodes.mix(nodes.step(streaks, *_STAIN_EDGE), srgb(_LOOKS[part][0]), srgb(_SKIED_SNOW))
        return {"Base Color": skied} | _bump(nodes, part)
    if part in _BUMPS:
        return _bump(nodes, part)
    if part in _INSTANCE_COLORS:
        return {"Base Color": _instance_color(nodes, part)}
    if part == "Deviation":
        return {"Base Color": nodes.add("ShaderNodeVertexColor", layer_name="Deviation")[0]}
    return _CLEAR_GLASS if part == "Clear Glass" else {}


def _instance_color(nodes: Graph, part: str) -> Socket:
    """Return one of a part's colours, at random for each instance."""
    colors = _INSTANCE_COLORS[part]
    stops = [(index / len(colors), code) for index, code in enumerate(colors)]
    return nodes.ramp(nodes.add("ShaderNodeObjectInfo")["Random"], stops, "CONSTANT")


def _car_paint(nodes: Graph) -> dict[str, Socket]:
    """Return the Principled BSDF's inputs for paint under a clear coat, which road salt dulls from below."""
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    streaks = _noise(nodes, nodes.vector("MULTIPLY", position, (1.5, 3.0, 5.0)))
    salt = nodes.times(nodes.step(nodes.z_of(position), *_SALTY_HEIGHTS), nodes.step(streaks, 0.2, 0.62))
    return {
        "Base Color": nodes.mix(salt, _instance_color(nodes, "Car Paint"), srgb(_ROAD_SALT)),
        "Roughness": nodes.weighted_sum(_LACQUER.roughness, (salt, 1.0)),
        "Coat Weight": nodes.step(salt, 0.4, 0.0),
    }


def _bump(nodes: Graph, part: str) -> dict[str, Socket]:
    """Return the Principled BSDF's input for a part's bumps."""
    grain, depth = _BUMPS[part]
    position = nodes.vector("MULTIPLY", nodes.add("ShaderNodeTexCoord")["Object"], grain)
    return {"Normal": nodes.add("ShaderNodeBump", {"Height": _noise(nodes, position), "Distance": depth})[0]}


def _noise(nodes: Graph, position: Socket) -> Socket:
    """Return the output of a new Noise Texture, whose largest features are a unit apart."""
    return nodes.add(
        "ShaderNodeTexNoise", {"Vector": position, "Scale": 1.0, "Detail": 4.0, "Roughness": 0.72}
    )[0]


def _weathering_group() -> Any:
    """Return the file's group that lays stains and snow over a shader."""
    inputs = {"Shader": "NodeSocketShader", "Stain": WHITE, "Wear": 0.0, "Grain": VECTOR, "Snow": 1.0}
    return ensure_group("weathering", inputs, {"Shader": "NodeSocketShader"}, _weather)


def _weather(nodes: Graph, inputs: Any) -> tuple[Socket]:
    """Return a shader with a matte layer over it in patches, which is the stain, or else the part's snow."""
    shift = nodes.times(nodes.add("ShaderNodeObjectInfo")["Random"], _INSTANCE_SHUFFLE)
    position = nodes.vector("MULTIPLY_ADD", nodes.add("ShaderNodeTexCoord")["Object"], inputs["Grain"], shift)
    stains = nodes.times(nodes.step(_noise(nodes, position), *_STAIN_EDGE), inputs["Wear"])
    amount = nodes.times(nodes.attribute(SNOW, "INSTANCER")["Fac"], inputs["Snow"])
    color, snow = snow_cap.over(nodes, inputs["Stain"], amount, _SNOW_CLUMPS)
    layer = nodes.add("ShaderNodeBsdfDiffuse", {"Color": color})[0]
    mixing = {0: nodes.math("MAXIMUM", stains, snow), 1: inputs["Shader"], 2: layer}
    return (nodes.add("ShaderNodeMixShader", mixing)[0],)
