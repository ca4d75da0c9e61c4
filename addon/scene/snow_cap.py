"""Snow that lies on the upward faces of things, as a shader node group that any material can use."""

from typing import Any

from .node_groups import WHITE, Graph, ensure_group
from .nodes import Nodes, Socket

SNOW_ALBEDO = 0.84, 0.86, 0.9, 1.0  # linear RGBA
_SCENE_AMOUNT = "ridgelift_snow"  # a custom property of a scene
_BARE_NORMAL_Z, _LADEN_NORMAL_Z = 1.3, 0.45  # Snow holds above these, at an amount of 0 and of 1.
_RAGGEDNESS = 0.5  # the weight of the noise, against the normal's Z
_EDGE_HALF_WIDTH = 0.04


def over(nodes: Nodes, color: Socket, amount: Socket = None, clumps: float = 3.0) -> Any:
    """Return the outputs "Colour", with snow on it, and "Cover", which is 1 where the snow lies.

    `amount` goes from 0 to 1, and is by default the scene's. `clumps` is the number of ragged patches in a
    unit of the object's own space.
    """
    if amount is None:
        amount = nodes.add("ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name=_SCENE_AMOUNT)[
            "Fac"
        ]
    inputs = {"Colour": WHITE, "Amount": 0.0, "Clumps": 3.0}
    group = ensure_group("snow cap", inputs, {"Colour": WHITE, "Cover": 0.0}, _build)
    return nodes.add("ShaderNodeGroup", {0: color, 1: amount, 2: clumps}, node_tree=group)


def set_amount(scene: Any, amount: float) -> None:
    """Set how much snow lies on the things in a scene that have no amount of their own, from 0 to 1."""
    if scene.get(_SCENE_AMOUNT, 0.0) != amount:
        scene[_SCENE_AMOUNT] = amount
        scene.update_tag()


def _build(nodes: Graph, inputs: Any) -> tuple[Socket, Socket]:
    """Return the colour with snow on it, and the snow's cover."""
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    noise = nodes.add("ShaderNodeTexNoise", {"Vector": position, "Scale": inputs["Clumps"], "Detail": 1.0})[0]
    hold = nodes.weighted_sum(
        -_BARE_NORMAL_Z - _RAGGEDNESS / 2,
        (nodes.z_of(nodes.add("ShaderNodeNewGeometry")["Normal"]), 1.0),
        (noise, _RAGGEDNESS),
        (inputs["Amount"], _BARE_NORMAL_Z - _LADEN_NORMAL_Z),
    )
    cover = nodes.step(hold, -_EDGE_HALF_WIDTH, _EDGE_HALF_WIDTH)
    return nodes.mix(cover, inputs["Colour"], SNOW_ALBEDO), cover
