"""The parts of a ski hill, piste or lift: child objects that are each a mesh, a set of instances or a light.

A part is found again by the name in its record. A rebuild replaces its geometry, and keeps its materials,
modifiers and transform. Positions are metres in the parent's frame.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.geometry.quad_mesh import QuadMesh
from ...core.runtime.arrays import Floats
from ...core.site.hill.pieces import CENTRE, ROTATION, SHAPE, SIZE
from ...core.site.lift.solids import FINISH, FINISH_NAMES, Model, model_of
from ..runtime import compat
from ..scene import attributes, coordinates, records
from ..scene.nodes import Nodes
from . import derived
from .materials import NIGHT, material_for

_NO_COLLISION = {"Blue Lines", "Green Lines", "Numbers", "Flags", "Faces", "Deviation", "Tracks"}
_LIGHT_COLOR = 1, 0.96, 0.88
_LIGHT_RADIUS = 0.3
_SPOT_BLEND = 0.7
_AIM_TOLERANCE = 1e-3  # metres
_CONE_SIDES, _CYLINDER_SIDES = 7, 20


class Spotlight(NamedTuple):
    """The settings that a new light starts with."""

    watts: float  # in a scene whose unit is the metre
    cone_degrees: float


def parts_of(parent: Any) -> list[Any]:
    """Return an object's parts."""
    return [child for child in parent.children if records.is_a(child, "hill part")]


class Parts:
    """One rebuild of an object's parts. Fill each that is wanted, and then call `finish`."""

    def __init__(self, parent: Any, is_night: bool) -> None:
        self._parent = parent
        self._is_night = is_night
        self._unfilled = {records.read(part)["part"]: part for part in parts_of(parent)}

    def _find_or_add(self, name: str, new_data: Callable[[str], Any]) -> tuple[Any, bool]:
        """Return the part with this name, and whether it had to be added. `new_data` makes its data-block."""
        if part := self._unfilled.pop(name, None):
            if part.type == "MESH":
                derived.own_mesh(part)
            self._follow_name(part, name)
            return part, False
        part = derived.add(
            self._parent, name, new_data(name), "hill part", part=name, named_for=self._parent.name
        )
        if name in _NO_COLLISION:
            part.ridgelift.collides = "NEVER"
        return part, True

    def _follow_name(self, part: Any, name: str) -> None:
        """Name a part after its parent, if that has been renamed or duplicated."""
        record = records.read(part)
        if record.get("named_for", self._parent.name) != self._parent.name:
            part.name = f"{self._parent.name} {name}"
        record["named_for"] = self._parent.name

    def mesh(self, name: str, geometry: QuadMesh) -> Any:
        """Return the mesh of the part with this name, after filling it with this geometry."""
        part, is_new = self._find_or_add(name, bpy.data.meshes.new)
        if is_new:
            part.data.materials.append(material_for(name))
        attributes.set_geometry(part.data, *geometry)
        return part.data

    def model(self, name: str, model: Model) -> Any:
        """Return the part with this name, after filling it with a mesh with a material for each finish."""
        part, _ = self._find_or_add(name, bpy.data.meshes.new)
        _stop_instancing(part)
        materials = part.data.materials
        for finish in (name, *FINISH_NAMES)[len(materials) : model.finishes.max() + 1]:
            materials.append(material_for(finish))
        attributes.set_geometry(part.data, *model.mesh)
        attributes.write(part.data, "material_index", "INT", model.finishes, "FACE")
        part.data.shade_flat()
        return part

    def pieces(self, name: str, pieces: Floats) -> None:
        """Fill a part with a point for each piece, on which its modifier instances a unit shape.

        A row of `pieces` is a centre, Euler angles, a size, and the index of a box, cylinder, ball or cone.
        Pieces that also have a finish are joined into a mesh instead, since instances share one material.
        """
        if pieces.shape[1] > FINISH:
            self.model(name, model_of(pieces))
            return
        part, is_new = self._find_or_add(name, bpy.data.meshes.new)
        if is_new:
            modifier = part.modifiers.new("Pieces", "NODES")
            modifier.node_group = records.find(bpy.data.node_groups, "hill pieces") or _new_instancing_group()
            compat.set_modifier_input(modifier, "Material", material_for(name))
        part[NIGHT] = float(self._is_night)
        attributes.set_geometry(part.data, pieces[:, CENTRE])
        attributes.write(part.data, "turn", "FLOAT_VECTOR", pieces[:, ROTATION])
        attributes.write(part.data, "size", "FLOAT_VECTOR", pieces[:, SIZE])
        attributes.write(part.data, "shape", "INT", pieces[:, SHAPE])

    def light(self, name: str, position: Floats, target: Floats, spotlight: Spotlight) -> None:
        """Aim a spot light from `position` at `target`, and show it only at night."""
        part, is_new = self._find_or_add(name, lambda name: bpy.data.lights.new(name, "SPOT"))
        if is_new:
            light = part.data
            light.energy = spotlight.watts * coordinates.units_per_metre(bpy.context.scene) ** 2
            light.color = _LIGHT_COLOR
            light.shadow_soft_size = _LIGHT_RADIUS
            light.spot_size = np.radians(spotlight.cone_degrees)
            light.spot_blend = _SPOT_BLEND
        # The light is moved only if its aim has changed, so that it stays where the user has put it.
        record = records.read(part)
        x, y, z = target - position
        aim = [*position.tolist(), x, y, z]
        if not np.allclose(record.get("aimed", np.inf), aim, atol=_AIM_TOLERANCE):
            record["aimed"] = aim
            part.location = position
            part.rotation_euler = np.arctan2(np.hypot(x, y), -z), 0, np.arctan2(-x, y)
        _switch(part, is_on=self._is_night)

    def finish(self) -> None:
        """Empty the meshes, and hide the lights, that this rebuild has not filled."""
        for name, part in self._unfilled.items():
            self._follow_name(part, name)
            if part.type == "LIGHT":
                _switch(part, is_on=False)
            elif part.type == "MESH" and part.data.vertices:
                derived.own_mesh(part).clear_geometry()


def _stop_instancing(part: Any) -> None:
    """Remove the modifier of a part that was stored as pieces, and keep its material as the mesh's first."""
    for modifier in list(part.modifiers):
        if modifier.type == "NODES" and records.is_a(modifier.node_group, "hill pieces"):
            part.data.materials.clear()
            part.data.materials.append(compat.modifier_input(modifier, "Material"))
            part.modifiers.remove(modifier)


def _switch(light: Any, is_on: bool) -> None:
    """Show or hide a light when `is_on` has changed. Until then, the user's own choice is left alone."""
    record = records.read(light)
    if record.get("lit") != is_on:
        record["lit"] = is_on
        light.hide_viewport = light.hide_render = not is_on


def _new_instancing_group() -> bpy.types.NodeTree:
    """Return a new node group that puts a box, cylinder, ball or cone on each point, by its attributes."""
    nodes = Nodes.for_modifier("Ridgelift Pieces", {"Material": "NodeSocketMaterial"})
    records.write(nodes.tree, "hill pieces")
    group_input = nodes.add("NodeGroupInput")
    cone = nodes.add("GeometryNodeMeshCone", {"Vertices": _CONE_SIDES, "Radius Bottom": 0.5, "Depth": 1.0})[0]
    shapes = (
        nodes.add("GeometryNodeMeshCube")[0],
        nodes.add("GeometryNodeMeshCylinder", {"Vertices": _CYLINDER_SIDES, "Radius": 0.5, "Depth": 1.0})[0],
        nodes.add("GeometryNodeMeshIcoSphere", {"Radius": 0.5, "Subdivisions": 1})[0],
        nodes.add("GeometryNodeSetPosition", {0: cone, "Offset": (0, 0, -0.5)})[0],  # centred like the rest
    )
    instances = nodes.add("GeometryNodeGeometryToInstance")[0]
    for shape in reversed(shapes):  # A multi-input socket takes its last link first.
        nodes.connect(instances.node.inputs[0], shape)

    inputs = {
        0: group_input[0],
        "Instance": nodes.add("GeometryNodeSetMaterial", {0: instances, "Material": group_input["Material"]})[
            0
        ],
        "Pick Instance": True,
        "Instance Index": nodes.named_attribute("shape", "INT"),
        "Rotation": nodes.named_attribute("turn", "FLOAT_VECTOR"),
        "Scale": nodes.named_attribute("size", "FLOAT_VECTOR"),
    }
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeInstanceOnPoints", inputs)[0]})
    nodes.arrange()
    return nodes.tree
