"""Plants that sway in the scene's wind.

While there is wind, each object of plants has a second modifier, which shears every instance downwind about
its foot. Gusts travel with the wind, and each plant swings in its own phase. With no wind the modifier is
removed, so that nothing is evaluated from one frame to the next.
"""

from math import tau
from typing import Any

import numpy as np

from ....core.sports.flight.settings import wind_of
from ...runtime import compat
from ...scene import records
from ...scene.node_groups import VECTOR, Graph
from ...scene.nodes import Socket
from . import model_sets
from .plant_nodes import modifier_group, sheared

_KIND = "sway"  # of the node group's record
_INPUTS = {"Wind": VECTOR, "Pliancy": 0.0, "Frequency": 0.0}  # The wind is in m/s along the world's axes.
# By group: how far a plant's top leans in the strongest wind, over its height, and its swings in a second.
_RESPONSES = {"Trees": (0.11, 0.28), "Grass": (1.1, 1.1), "Undergrowth": (1.1, 1.1)}
_HALF_LEAN_SPEED = 12.0  # m/s, at which a plant leans half as far as it can
_GUST_SIZE = 25.0  # metres
_GUST_EDGES = 0.2, 0.8  # of the noise, from a lull to a full gust
_SWING = 0.4  # of the lean


def follow_wind(scene: Any) -> None:
    """Give the scene's plants its wind, or take their sway away if it has none."""
    speed = scene.ridgelift.wind_speed
    wind = *wind_of(speed, scene.ridgelift.wind_from), 0.0
    for target in scene.objects:
        if (
            not records.is_a(target, "plants")
            or target.library
            or records.read(target)["group"] not in _RESPONSES
        ):
            continue
        modifier = next((each for each in target.modifiers if is_sway(each)), None)
        if not speed:
            if modifier:
                target.modifiers.remove(modifier)
            continue
        if not modifier:
            modifier = target.modifiers.new("Sway", "NODES")
            modifier.node_group = modifier_group(_KIND, _INPUTS, _swayed)
            pliancy, frequency = _RESPONSES[records.read(target)["group"]]
            model_sets.set_inputs(modifier, {"Pliancy": pliancy, "Frequency": frequency})
        if not np.allclose(compat.modifier_input(modifier, "Wind")[:], wind, atol=1e-5):
            compat.set_modifier_input(modifier, "Wind", wind)


def is_sway(modifier: Any) -> bool:
    """Return whether this is the modifier that sways plants."""
    return modifier.type == "NODES" and records.is_a(modifier.node_group, _KIND)


def _swayed(nodes: Graph, inputs: Any) -> Socket:
    """Return the instances as they lean at the scene's time. One whose "stiffness" is 1 stays still."""
    own = nodes.add("GeometryNodeObjectInfo", {0: nodes.add("GeometryNodeSelfObject")[0]})
    to_local = nodes.add("FunctionNodeInvertRotation", {0: own["Rotation"]})[0]
    wind = nodes.add("FunctionNodeRotateVector", {0: inputs["Wind"], 1: to_local})[0]
    seconds = nodes.add("GeometryNodeInputSceneTime")["Seconds"]
    position = nodes.add("GeometryNodeInputPosition")[0]
    upwind = nodes.vector("SUBTRACT", position, nodes.scaled(wind, seconds))
    noise = {0: upwind, "Scale": 1 / _GUST_SIZE, "Detail": 1.0}
    gust = nodes.step(nodes.add("ShaderNodeTexNoise", noise, noise_dimensions="2D")[0], *_GUST_EDGES)
    phase = nodes.add("ShaderNodeTexWhiteNoise", {0: position})["Value"]
    swing = nodes.math("SINE", nodes.times(nodes.weighted_sum(phase, (seconds, inputs["Frequency"])), tau))
    pliancy = nodes.times(inputs["Pliancy"], nodes.math("SUBTRACT", 1, nodes.named_attribute("stiffness")))
    resistance = nodes.math("ADD", nodes.vector("LENGTH", wind), _HALF_LEAN_SPEED)
    amount = nodes.times(pliancy, gust, nodes.weighted_sum(1 - _SWING, (swing, _SWING)))
    lean = nodes.scaled(wind, nodes.math("DIVIDE", amount, resistance))
    east, north, _ = nodes.split(lean)
    back_east, back_north, _ = nodes.split(nodes.scaled(lean, nodes.times(nodes.z_of(position), -1)))
    entries = {
        "Column 3 Row 1": east,
        "Column 3 Row 2": north,
        "Column 4 Row 1": back_east,
        "Column 4 Row 2": back_north,
    }
    return sheared(nodes, inputs["Geometry"], entries)
