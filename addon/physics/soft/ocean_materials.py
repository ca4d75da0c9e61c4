"""The materials of the underwater scene: its haze, its seabed, and the specks that float in it.

`nodes.add` makes a shader node with the given inputs, and returns its output sockets. `nodes.remap` is a Map
Range node, and `nodes.finish_matte` adds the Principled BSDF and the output.
"""

from typing import Any

import numpy as np

from ...runtime import compat
from ...scene import clips
from ...scene.nodes import Nodes, Socket, new_material, srgb

_HAZE_ABSORPTION_COLOR = 0.1, 0.42, 0.48, 1
_HAZE_DENSITY = 0.24  # 1/m
_HAZE_EMISSION_COLOR = 0.01, 0.15, 0.33, 1
_HAZE_EMISSION = 0.085  # 1/m

_SEABED_VIEWPORT_COLOR = "8FB0A0"
_RIPPLES = {"Scale": 1.1, "Distortion": 5, "Detail": 1}  # inputs of a Wave Texture
_RIPPLE_BUMP = {"Strength": 0.5, "Distance": 0.03}
_AMBIENT_LIGHT = 0.4  # the seabed's brightness between caustics
_CAUSTIC_LIGHT = 0.6  # and how much more they give

_WARP_NOISE = {"Scale": 2.3, "Detail": 1}  # inputs of the Noise Texture that bends the caustics
_WARP_FACTOR = 0.42
_WARP_SPEED = 0.25  # of that noise's fourth coordinate, per second
_CAUSTIC_SCALE = 4.6  # of the Voronoi cells
_CAUSTIC_WIDTH = 0.3  # of a cell
_CAUSTIC_SHARPNESS = 4.0  # an exponent
_MIN_LIT_NORMAL_Z = 0.1  # Steeper faces get no caustics.

_SPECK_COLOR = "D8F4FF"
_SPECK_EMISSION = 0.6


def haze(units_per_metre: float) -> Any:
    """Return a volume material that absorbs and emits, which looks like scattering without the noise."""
    material, nodes = new_material("Ridgelift Haze")
    absorption = nodes.add(
        "ShaderNodeVolumeAbsorption",
        {"Color": _HAZE_ABSORPTION_COLOR, "Density": _HAZE_DENSITY / units_per_metre},
    )
    emission = nodes.add(
        "ShaderNodeEmission", {"Color": _HAZE_EMISSION_COLOR, "Strength": _HAZE_EMISSION / units_per_metre}
    )
    volume = nodes.add("ShaderNodeAddShader", {0: absorption[0], 1: emission[0]})[0]
    nodes.add("ShaderNodeOutputMaterial", {"Volume": volume})
    nodes.arrange()
    return material


def seabed(scene: Any) -> Any:
    """Return a material in the vertex colours, with sand ripples and animated caustics."""
    material, nodes = new_material("Ridgelift Seabed", color=_SEABED_VIEWPORT_COLOR)
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    time = nodes.add("ShaderNodeValue")[0]
    light = nodes.math("MULTIPLY_ADD", _caustics(nodes, position, time), _CAUSTIC_LIGHT, _AMBIENT_LIGHT)
    color = nodes.mix(light, (0, 0, 0, 1), nodes.add("ShaderNodeVertexColor", layer_name="Colour")[0])
    ripples = nodes.add("ShaderNodeTexWave", {"Vector": position, **_RIPPLES}, bands_direction="DIAGONAL")
    normal = nodes.add("ShaderNodeBump", {"Height": ripples[1], **_RIPPLE_BUMP})[0]
    nodes.finish_matte({"Base Color": color, "Normal": normal})

    # Two keyframes that are extrapolated make the time run for ever, with no driver.
    per_frame = _WARP_SPEED * scene.render.fps_base / scene.render.fps
    keyframes = {time.path_from_id("default_value"): np.array([[0], [per_frame]])}
    clips.write(material.node_tree, "Caustics", first_frame=0, channels=keyframes)
    compat.fcurves_of(material.node_tree)[0].extrapolation = "LINEAR"
    return material


def _caustics(nodes: Nodes, position: Socket, time: Socket) -> Socket:
    """Return a socket that is near 1 on the warped edges of Voronoi cells, where the surface faces up."""
    noise = nodes.add(
        "ShaderNodeTexNoise", {"Vector": position, "W": time, **_WARP_NOISE}, noise_dimensions="4D"
    )
    warped = nodes.mix(_WARP_FACTOR, position, noise["Color"])
    to_edge = nodes.add(
        "ShaderNodeTexVoronoi",
        {"Vector": warped, "Scale": _CAUSTIC_SCALE},
        feature="DISTANCE_TO_EDGE",
        voronoi_dimensions="2D",
    )[0]
    lines = nodes.math("POWER", nodes.remap(to_edge, 0.0, _CAUSTIC_WIDTH, 1.0, 0.0), _CAUSTIC_SHARPNESS)
    normal_z = nodes.z_of(nodes.add("ShaderNodeNewGeometry")["Normal"])
    return nodes.math("MULTIPLY", lines, nodes.remap(normal_z, _MIN_LIT_NORMAL_Z, 1.0))


def specks() -> Any:
    """Return a pale material that glows a little."""
    material, nodes = new_material("Ridgelift Specks")
    color = srgb(_SPECK_COLOR)
    nodes.finish_matte({"Base Color": color, "Emission Color": color, "Emission Strength": _SPECK_EMISSION})
    return material
