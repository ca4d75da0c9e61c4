"""A hill's materials. Each is made once, and is then the user's to change."""

from typing import Any

import bpy

from ...scene import records
from ...scene.nodes import Nodes, new_material, srgb

# A colour, and a roughness.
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
    "Deviation": ("FFFFFF", 1.0),
}
_NIGHT_GLOW = {"Lamps": ("FFF6E0", 12.0), "Windows": ("FFC878", 1.5)}
NIGHT = "ridgelift_night"  # a property of a part's object, so that each hill has a look of its own


def material_for(part: str) -> bpy.types.Material:
    if not (material := records.find(bpy.data.materials, f"hill {part}")):
        colour, roughness = _FINISHES[part]
        material, nodes = new_material(f"Hill {part}", f"hill {part}", colour)
        material.roughness = roughness
        nodes.finish_matte(
            {"Base Color": srgb(colour), "Roughness": roughness} | _extras(nodes, part, colour)
        )
    return material


def _extras(nodes: Nodes, part: str, colour: str) -> dict[str, Any]:
    def noise(scale: float) -> Any:
        place = nodes.add("ShaderNodeNewGeometry")["Position"]
        return nodes.add(
            "ShaderNodeTexNoise", {"Vector": place, "Scale": scale, "Detail": 5.0, "Roughness": 0.65}
        )[0]

    if part in _NIGHT_GLOW:
        night = nodes.add("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=NIGHT)["Fac"]
        glow, strength = _NIGHT_GLOW[part]
        return {
            "Emission Color": srgb(glow),
            "Emission Strength": nodes.math("MULTIPLY", night, strength),
            "Specular IOR Level": 0.5,
        }
    if part in ("Snow", "Hillside"):
        scale, depth = (1.2, 0.03) if part == "Snow" else (0.25, 0.9)
        return {"Normal": nodes.add("ShaderNodeBump", {"Height": noise(scale), "Distance": depth})[0]}
    if part == "Piste":  # A groomer leaves corduroy, in lanes.
        across = nodes.add("ShaderNodeAttribute", attribute_name="across")["Fac"]
        cords, lanes = (nodes.math("PINGPONG", across, pitch) for pitch in (0.06, 2.5))
        grooves = nodes.math("ADD", cords, nodes.remap(lanes, 0.0, 0.25, 0.1, 0.0))
        return {"Normal": nodes.add("ShaderNodeBump", {"Height": grooves, "Distance": 0.5})[0]}
    if part == "Forest":  # Snow lies on the branches.
        return {"Base Color": nodes.ramp(noise(0.9), [(0.35, "16281B"), (0.55, colour), (0.68, "C9D4DC")])}
    if part == "Deviation":
        return {"Base Color": nodes.add("ShaderNodeVertexColor", layer_name="Deviation")[0]}
    return {}
