"""The materials of ski hills, pistes and lifts. Each is made once, and is then the user's to change."""

from typing import Any

import bpy

from ..scene import records
from ..scene.nodes import Nodes, new_material, srgb

# The sRGB colour and the roughness of each part, by its name.
_FINISHES = {
    "Snow": ("F4F6FA", 0.7),
    "Hillside": ("E6EBF3", 0.9),
    "Tracks": ("59636E", 0.25),
    "Gates": ("E9B511", 0.5),
    "Stairs": ("7C838B", 0.6),
    "Railings": ("B9BEC4", 0.4),
    "Tower": ("A3A19B", 0.9),
    "Cladding": ("7A4A2A", 0.8),
    "Windows": ("1B2B3A", 0.1),
    "Roofs": ("33373C", 0.7),
    "In-run Fence": ("C1231B", 0.6),
    "Fence": ("2C5FA8", 0.6),
    "Poles": ("878C92", 0.5),
    "Lamps": ("FFF6E0", 0.3),
    "Blue Lines": ("1558D6", 0.9),
    "Red Lines": ("DC1F1A", 0.9),
    "Green Lines": ("17913F", 0.9),
    "Signs": ("FFFFFF", 0.6),
    "Numbers": ("111111", 0.8),
    "Flags": ("FF5A14", 0.8),
    "Stands": ("8E9094", 0.9),
    "Crowd Red": ("C42A26", 0.8),
    "Crowd Blue": ("2450A0", 0.8),
    "Crowd Dark": ("2A2D33", 0.8),
    "Faces": ("DDB196", 0.8),
    "Forest": ("1F3524", 0.95),
    "Piste": ("F4F6FA", 0.6),
    "Green Markers": ("17913F", 0.6),
    "Blue Markers": ("1558D6", 0.6),
    "Red Markers": ("DC1F1A", 0.6),
    "Black Markers": ("111111", 0.6),
    "Nets": ("FF5A14", 0.8),
    "Towers": ("6F767D", 0.5),
    "Cable": ("1A1C1E", 0.5),
    "Chairs": ("B3201C", 0.6),
    "Stations": ("565C63", 0.6),
    "Cabins": ("B3201C", 0.35),
    "Carriages": ("B3201C", 0.5),
    "Hangers": ("2A2D33", 0.5),
    "Cords": ("1A1C1E", 0.8),
    "Bars": ("F2600C", 0.5),
    "Handles": ("F2600C", 0.5),
    "Belt": ("23272B", 0.8),
    "Kerbs": ("1F5FBF", 0.5),
    "Ribs": ("E9B511", 0.6),
    # These are the finishes that stations and carriers have besides their own.
    "Steel": ("9AA1A8", 0.4),
    "Rubber": ("1A1C1E", 0.8),
    "Glass": ("22384C", 0.1),
    "Paint": ("B3201C", 0.4),
    "Concrete": ("B4B3AE", 0.9),
    "Timber": ("7A5236", 0.8),
    "Deviation": ("FFFFFF", 1.0),
}
_NIGHT_EMISSION = {"Lamps": ("FFF6E0", 12.0), "Windows": ("FFC878", 1.5)}  # colour and strength
_SNOW_BUMPS = {"Snow": (1.2, 0.03), "Hillside": (0.25, 0.9)}  # the noise's scale, and its depth in metres
_CORDUROY_HALF_PITCH, _GROOMER_HALF_WIDTH = 0.06, 2.5  # metres
_LANE_RIDGE_HALF_WIDTH, _LANE_RIDGE_HEIGHT = 0.25, 0.1  # metres
_BRANCH_NOISE_SCALE = 0.9
# The custom property of a part's object that switches its emission on, so that each hill has its own look.
NIGHT = "ridgelift_night"


def material_for(part: str) -> bpy.types.Material:
    """Return the material for the part with this name, which is made if the file does not have it yet."""
    if not (material := records.find(bpy.data.materials, f"hill {part}")):
        color, roughness = _FINISHES[part]
        material, nodes = new_material(f"Hill {part}", f"hill {part}", color)
        material.roughness = roughness
        plain_inputs = {"Base Color": srgb(color), "Roughness": roughness}
        nodes.finish_matte(plain_inputs | _special_inputs(nodes, part, color))
    return material


def _special_inputs(nodes: Nodes, part: str, color: str) -> dict[str, Any]:
    """Return the Principled BSDF's inputs for a part that is not a plain colour, and add their nodes."""
    if part in _NIGHT_EMISSION:
        is_night = nodes.add("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=NIGHT)["Fac"]
        emission_color, strength = _NIGHT_EMISSION[part]
        return {
            "Emission Color": srgb(emission_color),
            "Emission Strength": nodes.math("MULTIPLY", is_night, strength),
            "Specular IOR Level": 0.5,
        }
    if part == "Glass":
        return {"Specular IOR Level": 0.5}
    if part in _SNOW_BUMPS:
        scale, depth = _SNOW_BUMPS[part]
        return {"Normal": nodes.add("ShaderNodeBump", {"Height": _noise(nodes, scale), "Distance": depth})[0]}
    if part == "Piste":
        return {"Normal": nodes.add("ShaderNodeBump", {"Height": _groomed_height(nodes), "Distance": 0.5})[0]}
    if part == "Forest":
        shade_to_snow = [(0.35, "16281B"), (0.55, color), (0.68, "C9D4DC")]
        return {"Base Color": nodes.ramp(_noise(nodes, _BRANCH_NOISE_SCALE), shade_to_snow)}
    if part == "Deviation":
        return {"Base Color": nodes.add("ShaderNodeVertexColor", layer_name="Deviation")[0]}
    return {}


def _noise(nodes: Nodes, scale: float) -> Any:
    """Return the output of a new Noise Texture in world space."""
    position = nodes.add("ShaderNodeNewGeometry")["Position"]
    inputs = {"Vector": position, "Scale": scale, "Detail": 5.0, "Roughness": 0.65}
    return nodes.add("ShaderNodeTexNoise", inputs)[0]


def _groomed_height(nodes: Nodes) -> Any:
    """Return a socket with the height of a snow groomer's fine grooves, and the ridges between its lanes."""
    metres_across = nodes.add("ShaderNodeAttribute", attribute_name="across")["Fac"]
    corduroy = nodes.math("PINGPONG", metres_across, _CORDUROY_HALF_PITCH)
    to_lane_edge = nodes.math("PINGPONG", metres_across, _GROOMER_HALF_WIDTH)
    ridges = nodes.remap(to_lane_edge, 0.0, _LANE_RIDGE_HALF_WIDTH, _LANE_RIDGE_HEIGHT, 0.0)
    return nodes.math("ADD", corduroy, ridges)
