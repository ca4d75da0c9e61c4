"""A hill's child objects. A rebuild refills their meshes, and leaves all else about them alone."""

from typing import Any

import bpy
import numpy as np

from ....core.geometry.quad_mesh import QuadMesh
from ....core.runtime.arrays import Floats
from ...runtime import compat
from ...scene import attributes, coordinates, objects, records
from ...scene.nodes import Nodes
from .materials import NIGHT, material_for

# What a flyer should pass through.
_NOT_SOLID = {"Blue Lines", "Green Lines", "Numbers", "Flags", "Faces", "Deviation", "Tracks"}


class Parts:
    """Those that one rebuild does not fill are emptied by `finish`."""

    def __init__(self, hill: Any, is_night: bool) -> None:
        self._hill, self._is_night = hill, is_night
        self._unfilled = {
            records.read(each)["part"]: each for each in hill.children if records.is_a(each, "hill part")
        }

    def _part(self, name: str, make: Any) -> tuple[Any, bool]:
        if part := self._unfilled.pop(name, None):
            if part.type == "MESH" and part.data.users > 1:  # A linked duplicate of the hill keeps its own.
                part.data = part.data.copy()
            return part, False
        return self._new_part(name, make()), True

    def _new_part(self, name: str, data: Any) -> Any:
        part = objects.add_child(self._hill, f"{self._hill.name} {name}", data)
        records.write(part, "hill part", part=name)
        if name in _NOT_SOLID:
            part.ridgelift.collides = "NEVER"
        return part

    def sheet(self, name: str, sheet: QuadMesh, material: str = "") -> Any:
        part, is_new = self._part(name, lambda: bpy.data.meshes.new(name))
        if is_new:
            part.data.materials.append(material_for(material or name))
        attributes.set_geometry(part.data, *sheet)
        return part.data

    def pieces(self, name: str, pieces: Floats) -> None:
        part, is_new = self._part(name, lambda: bpy.data.meshes.new(name))
        if is_new:
            modifier = part.modifiers.new("Pieces", "NODES")
            modifier.node_group = records.find(bpy.data.node_groups, "hill pieces") or _new_group()
            compat.set_modifier_input(modifier, "Material", material_for(name))
        part[NIGHT] = float(self._is_night)
        attributes.set_geometry(part.data, pieces[:, :3])
        attributes.write(part.data, "turn", "FLOAT_VECTOR", pieces[:, 3:6])
        attributes.write(part.data, "size", "FLOAT_VECTOR", pieces[:, 6:9])
        attributes.write(part.data, "shape", "INT", pieces[:, 9])

    def light(self, name: str, place: Floats, aim: Floats, watts: float, spread: float) -> None:
        part, is_new = self._part(name, lambda: bpy.data.lights.new(name, "SPOT"))
        if is_new:
            light, watts = part.data, watts * coordinates.units_per_metre(bpy.context.scene) ** 2
            light.energy, light.color, light.shadow_soft_size = watts, (1, 0.96, 0.88), 0.3
            light.spot_size, light.spot_blend = np.radians(spread), 0.7
        # Only what has changed is set, so that a light stays as the user has moved it.
        record, (x, y, z) = records.read(part), aim - place
        if not np.allclose(record.get("aimed", np.inf), [*place, x, y, z], atol=1e-3):
            record["aimed"] = [*place.tolist(), x, y, z]
            part.location, part.rotation_euler = place, (np.arctan2(np.hypot(x, y), -z), 0, np.arctan2(-x, y))
        _show(part, self._is_night)

    def finish(self) -> None:
        for part in self._unfilled.values():
            if part.type == "LIGHT":
                _show(part, False)
            elif part.type == "MESH" and part.data.vertices:
                part.data = part.data.copy() if part.data.users > 1 else part.data
                part.data.clear_geometry()


def _show(light: Any, is_shown: bool) -> None:
    if records.read(light).get("lit") != is_shown:
        records.read(light)["lit"] = is_shown
        light.hide_viewport = light.hide_render = not is_shown


def _new_group() -> bpy.types.NodeTree:
    nodes = Nodes.for_modifier("Ridgelift Pieces", {"Material": "NodeSocketMaterial"})
    records.write(nodes.tree, "hill pieces")
    given = nodes.add("NodeGroupInput")
    cone = nodes.add("GeometryNodeMeshCone", {"Vertices": 7, "Radius Bottom": 0.5, "Depth": 1.0})[0]
    shapes = (
        nodes.add("GeometryNodeMeshCube")[0],
        nodes.add("GeometryNodeMeshCylinder", {"Vertices": 20, "Radius": 0.5, "Depth": 1.0})[0],
        nodes.add("GeometryNodeMeshIcoSphere", {"Radius": 0.5, "Subdivisions": 1})[0],
        nodes.add("GeometryNodeSetPosition", {0: cone, "Offset": (0, 0, -0.5)})[0],
    )
    # Joining takes the last link first.
    choices = nodes.add("GeometryNodeGeometryToInstance")[0]
    for shape in reversed(shapes):
        nodes.feed(choices.node.inputs[0], shape)

    inputs = {
        0: given[0],
        "Instance": nodes.add("GeometryNodeSetMaterial", {0: choices, "Material": given["Material"]})[0],
        "Pick Instance": True,
        "Instance Index": nodes.named("shape", "INT"),
        "Rotation": nodes.named("turn", "FLOAT_VECTOR"),
        "Scale": nodes.named("size", "FLOAT_VECTOR"),
    }
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeInstanceOnPoints", inputs)[0]})
    nodes.arrange()
    return nodes.tree
