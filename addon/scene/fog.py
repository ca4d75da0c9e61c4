"""Valley fog: a level layer with a soft top, which is integrated along each camera ray. It is not a volume.

One node group draws it, at the end of both the haze group and the sky, so a terrain's edge does not show
through it. It is put there only once a scene has fog. Its values are custom properties of each scene.
"""

from typing import Any

from ...core.runtime.arrays import Floats
from ...core.site.sky.daylight import Daylight
from . import haze, records
from .haze import scene_value
from .node_groups import Graph, ensure_group
from .nodes import Socket

_LAYER = "ridgelift_fog"  # the height of its top, its depth, and its optical depth per unit of length
_SHADE, _LIGHT = "ridgelift_fog_shade", "ridgelift_fog_light"
_OPTICAL_DEPTH = 2.4  # straight down through it
_INFINITY = 1e12  # the distance to the sky
# These are in depths of the fog.
_SOFTNESS, _BILLOW_HEIGHT, _BILLOW_WIDTH = 0.3, 0.75, 3.2
_MIN_RISE = 0.005  # of a ray, which keeps a level one from dividing by zero
_SKY_DISTANCE, _FADING_DISTANCE = 400.0, 150.0
_BILLOWS = {"Scale": 1 / _BILLOW_WIDTH, "Detail": 4.0, "Roughness": 0.55}
_LIT_BILLOWS = 0.3, 0.7  # the noise's values in a trough and on a crest
_ALBEDO, _GRAZING_LIGHT = 0.55, 0.1  # The second is what billows catch of a sun on the horizon.


def set_layer(scene: Any, bottom: float, top: float, light: Daylight, sun: Floats) -> None:
    """Fill a scene with fog up to a height in the world, or clear it if that is not above the bottom."""
    if top <= bottom:
        for name in (_LAYER, _SHADE, _LIGHT):
            scene.pop(name, None)
        return
    scene[_LAYER] = top, top - bottom, _OPTICAL_DEPTH / (top - bottom)
    scene[_SHADE] = light.cloud_shade.tolist()
    scene[_LIGHT] = (_ALBEDO * light.cloud_light * (max(sun[2], 0) + _GRAZING_LIGHT)).tolist()
    _append_to(haze.group(), "GROUP_OUTPUT")
    if records.is_a(scene.world, "sky", "night sky") and not scene.world.library:
        _append_to(scene.world.node_tree, "OUTPUT_WORLD")


def _append_to(tree: Any, output_type: str) -> None:
    """Pass a tree's shader through the fog just before its output, unless the fog is there already."""
    if any(node.type == "GROUP" and records.is_a(node.node_tree, "fog") for node in tree.nodes):
        return
    for output in [node for node in tree.nodes if node.type == output_type and node.inputs[0].links]:
        nodes = Graph(tree)
        inputs = {"Shader": output.inputs[0].links[0].from_socket}
        if output_type == "GROUP_OUTPUT":
            inputs["Distance"] = nodes.add("ShaderNodeCameraData")["View Distance"]
        fogged = nodes.add("ShaderNodeGroup", inputs, node_tree=_group())[0]
        fogged.node.location = output.location
        output.location.x += 2 * fogged.node.width
        nodes.connect(output.inputs[0], fogged)


def _group() -> Any:
    """Return the file's fog group, which takes a shader and the distance to its surface."""
    inputs = {"Shader": "NodeSocketShader", "Distance": _INFINITY}
    return ensure_group("fog", inputs, {"Shader": "NodeSocketShader"}, _build)


def _build(nodes: Graph, inputs: Any) -> tuple[Socket]:
    """Return the shader, faded into the fog for camera rays."""
    opacity, brightness = _along_ray(nodes, inputs["Distance"])
    color = nodes.vector("MULTIPLY_ADD", scene_value(nodes, _LIGHT), brightness, scene_value(nodes, _SHADE))
    opacity = nodes.times(opacity, nodes.add("ShaderNodeLightPath")["Is Camera Ray"])
    fog = nodes.add("ShaderNodeEmission", {"Color": color})[0]
    return (nodes.add("ShaderNodeMixShader", {0: opacity, 1: inputs["Shader"], 2: fog})[0],)


def _along_ray(nodes: Graph, distance: Socket) -> tuple[Socket, Socket]:
    """Return the fog's opacity along the camera's ray, and how much sunlight it has where the ray enters."""
    math = nodes.math
    top, depth, density = nodes.split(scene_value(nodes, _LAYER))
    eye = nodes.add(
        "ShaderNodeVectorTransform",
        {0: (0, 0, 0)},
        vector_type="POINT",
        convert_from="CAMERA",
        convert_to="WORLD",
    )[0]
    ray = nodes.vector("MULTIPLY", nodes.add("ShaderNodeNewGeometry")["Incoming"], (-1, -1, -1))
    distance = math("MINIMUM", distance, math("MULTIPLY", depth, _SKY_DISTANCE))
    eye_depth, climb = math("SUBTRACT", top, nodes.z_of(eye)), nodes.z_of(ray)

    to_top = math("MINIMUM", math("ABSOLUTE", math("DIVIDE", eye_depth, climb)), distance)
    entry = nodes.vector("DIVIDE", nodes.vector("MULTIPLY_ADD", ray, to_top, eye), depth)
    billows = nodes.add("ShaderNodeTexNoise", {"Vector": entry, **_BILLOWS}, noise_dimensions="2D")[0]
    swell = math("MULTIPLY", math("SUBTRACT", billows, 0.5), _BILLOW_HEIGHT)
    eye_depth = math("MULTIPLY_ADD", swell, depth, eye_depth)

    # The mean density between two depths is the difference of the fog above them, over their distance apart.
    rise = math("MULTIPLY", climb, distance)
    deepest = math("SUBTRACT", eye_depth, math("MINIMUM", rise, 0.0))
    span = math("MAXIMUM", math("ABSOLUTE", rise), math("MULTIPLY", depth, _MIN_RISE))
    softness = math("MULTIPLY", depth, _SOFTNESS)
    above = [math("SMOOTH_MAX", end, 0.0, softness) for end in (deepest, math("SUBTRACT", deepest, span))]
    length = math("MULTIPLY", math("DIVIDE", math("SUBTRACT", *above), span), distance)
    clarity = math("EXPONENT", math("MULTIPLY", math("MULTIPLY", length, density), -1.0))

    is_inside = nodes.remap(math("DIVIDE", eye_depth, depth), 0.0, _SOFTNESS)
    nearness = nodes.remap(math("DIVIDE", to_top, depth), _FADING_DISTANCE, 0.0)
    opacity = math("MULTIPLY", math("SUBTRACT", 1.0, clarity), math("MAXIMUM", nearness, is_inside))
    lit = nodes.remap(billows, *_LIT_BILLOWS, 0.35, 1.0)
    return opacity, nodes.remap(is_inside, 0.0, 1.0, lit, 0.5)
