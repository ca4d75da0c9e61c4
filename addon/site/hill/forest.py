"""A ski hill's own forest: a point for each tree, on which a modifier instances a standard model."""

from typing import Any

import bpy

from ....core.site.hill.forest import Forest
from ....core.site.modelling.pieces import CENTRE, HEIGHT, YAW
from ....core.site.vegetation.catalog import CARD, FULL, REDUCED
from ...runtime import compat
from ...scene import attributes, records
from ...scene.node_groups import Graph
from .. import parts
from ..dressing import models

_GROUP_KIND = "hill forest"
_INPUTS = {FULL: "Near Trees", REDUCED: "Middle Trees", CARD: "Far Trees"}
_VIEWPORT_STRIDE = 4  # The viewport shows one in this many of the far trees.


def plant(part: Any, forest: Forest) -> None:
    """Fill a mesh object with a forest in winter. The viewport shows every tree as a card."""
    if not parts.modifier_of(part, _GROUP_KIND):
        parts.remove_old_modifier(part)
        group = records.find(bpy.data.node_groups, _GROUP_KIND) or _new_group()
        modifier = parts.add_first_modifier(part, "Forest", group)
        for detail, name in _INPUTS.items():
            compat.set_modifier_input(modifier, name, models.collection_of("Trees", "WINTER", detail))
    attributes.set_geometry(part.data, forest.pieces[:, CENTRE])
    attributes.write(part.data, "yaw", "FLOAT", forest.pieces[:, YAW])
    attributes.write(part.data, "height", "FLOAT", forest.pieces[:, HEIGHT])
    attributes.write(part.data, "kind", "INT8", forest.kinds)
    attributes.write(part.data, "detail", "INT8", forest.details)


def _new_group() -> bpy.types.NodeTree:
    """Return a new node group that puts a tree on each point, from the collection for its level of detail."""
    nodes = Graph.for_modifier(
        "Ridgelift Hill Forest", dict.fromkeys(_INPUTS.values(), "NodeSocketCollection")
    )
    records.write(nodes.tree, _GROUP_KIND)
    inputs = nodes.add("NodeGroupInput")
    is_viewport, wanted = nodes.add("GeometryNodeIsViewport")[0], nodes.named_attribute("detail", "INT")
    details = nodes.math("MAXIMUM", wanted, nodes.times(is_viewport, CARD))
    is_spare = nodes.math("MODULO", nodes.add("GeometryNodeInputIndex")[0], _VIEWPORT_STRIDE)
    is_far = nodes.math("COMPARE", wanted, CARD, 0.5)
    is_shown = nodes.math("LESS_THAN", nodes.times(is_viewport, is_far, is_spare), 0.5)
    common = {
        0: inputs[0],
        "Pick Instance": True,
        "Instance Index": nodes.named_attribute("kind", "INT"),
        "Rotation": nodes.combine(0.0, 0.0, nodes.named_attribute("yaw")),
        "Scale": nodes.named_attribute("height"),
    }
    joined = nodes.add("GeometryNodeJoinGeometry")[0]
    for detail, name in _INPUTS.items():
        chosen = {
            "Selection": nodes.times(is_shown, nodes.math("COMPARE", details, detail, 0.5)),
            "Instance": nodes.children_of(inputs[name]),
        }
        nodes.connect(joined.node.inputs[0], nodes.add("GeometryNodeInstanceOnPoints", common | chosen)[0])
    nodes.add("NodeGroupOutput", {0: joined})
    nodes.arrange()
    return nodes.tree
