"""The parts of a ski hill, piste or lift: child objects that are each a mesh, a set of instances or a light.

A part is found again by the name in its record. A rebuild replaces its geometry, and keeps its materials,
modifiers and transform. Positions are metres in the parent's frame.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...core.geometry.human.people import Role
from ...core.geometry.quad_mesh import QuadMesh
from ...core.runtime.arrays import Floats
from ...core.site.modelling.model import Finish, Model, Part
from ...core.site.modelling.pieces import CENTRE, ROTATION, SIZE
from ..runtime import compat
from ..scene import attributes, coordinates, records
from ..scene.node_groups import Graph
from . import crowd, derived, instancing
from .materials import NIGHT, SNOW, material_for, material_of

_NO_COLLISION = {
    "Blue Lines",
    "Green Lines",
    "Banners",
    "Flags",
    "Deviation",
    "Tracks",
    "Car Park",
    "Crowd Flags",
}
_NO_SNOW = {"Car Park", "Crowd Flags"}  # They have only just arrived.
GROUP_KIND = "part pieces"
_OLD_GROUP_KIND = "hill pieces"  # It instanced only a box, a cylinder, a ball and a cone.
_OLD_FINISHES = 7  # Until parts listed their slots' finishes, each slot's index was its finish.
_SNOW_AMOUNT = 0.8
_LIGHT_COLOR = 1, 0.96, 0.88
_LIGHT_RADIUS = 0.3
_SPOT_BLEND = 0.7
_AIM_TOLERANCE = 1e-3  # metres


class Spotlight(NamedTuple):
    """The settings that a new light starts with."""

    watts: float  # in a scene whose unit is the metre
    cone_degrees: float


def parts_of(parent: Any) -> list[Any]:
    """Return an object's parts."""
    return [child for child in parent.children if records.is_a(child, "hill part")]


class Parts:
    """One rebuild of an object's parts. Fill each that is wanted, and then call `finish`."""

    def __init__(self, parent: Any, is_night: bool, is_winter: bool) -> None:
        self._parent = parent
        self._is_winter = is_winter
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

    def empty_mesh(self, name: str) -> Any:
        """Return the part with this name, whose mesh the caller is to fill."""
        return self._find_or_add(name, bpy.data.meshes.new)[0]

    def instances(self, name: str, groups: Part, origin: Any = 0.0) -> None:
        """Fill a part with some models, and a point for each of their pieces, measured from `origin`."""
        part = self.empty_mesh(name)
        pieces = np.vstack([each.pieces for each in groups])
        models, counts = [each.model for each in groups], [len(each.pieces) for each in groups]
        shapes = np.repeat(np.arange(len(groups)), counts)
        _add_modifier(part, name)
        whole = instancing.fill(part.data, pieces[:, CENTRE] - origin, models)
        instancing.write_instances(
            part.data, shapes, np.repeat(list(map(instancing.is_fine, models)), counts)
        )
        instancing.write_points(part.data, "turn", "FLOAT_VECTOR", pieces[:, ROTATION])
        instancing.write_points(part.data, "size", "FLOAT_VECTOR", pieces[:, SIZE])
        attributes.write(part.data, "is_own", "BOOLEAN", whole.finishes == Finish.OWN, "FACE")
        assign_finishes(part, whole, own=None)
        part[NIGHT], part[SNOW] = (
            float(self._is_night),
            _SNOW_AMOUNT * (self._is_winter and name not in _NO_SNOW),
        )

    def crowd(self, name: str, places: Floats, role: Role) -> None:
        """Fill a part with people who stand at these rows of X, Y, Z and heading, if there are any."""
        if len(places):
            crowd.populate(self.empty_mesh(name), places, role)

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


def assign_finishes(part: Any, model: Model, own: str | None) -> None:
    """Give a part's faces the slots of their finishes, which are added if need be. The others are kept.

    `own` names the material of the part's own finish, which comes first. With None, that gets no slot.
    """
    materials, record = part.data.materials, records.read(part)
    slots = list(record.get("finishes", range(_OLD_FINISHES)))[: len(materials)]
    slots += [-1] * (len(materials) - len(slots))  # These are the user's.
    used = np.unique(model.finishes).tolist()
    for finish in dict.fromkeys([Finish.OWN, *used] if own else filter(None, used)):
        if finish not in slots:
            slots.append(int(finish))
            materials.append(material_of(Finish(finish)) if finish else material_for(own))
    record["finishes"] = slots
    indices = np.array([slots.index(finish) if finish in slots else 0 for finish in Finish])
    attributes.write(part.data, "material_index", "INT", indices[model.finishes], "FACE")


def modifier_of(part: Any, *kinds: str) -> Any:
    """Return a part's first Geometry Nodes modifier whose group has one of these kinds of record, or None."""
    found = (
        each for each in part.modifiers if each.type == "NODES" and records.is_a(each.node_group, *kinds)
    )
    return next(found, None)


def add_first_modifier(part: Any, name: str, group: Any) -> Any:
    """Return a new Geometry Nodes modifier, ahead of the user's own."""
    modifier = part.modifiers.new(name, "NODES")
    modifier.node_group = group
    part.modifiers.move(len(part.modifiers) - 1, 0)
    return modifier


def remove_old_modifier(part: Any) -> Any:
    """Remove the modifier of a part that was stored as unit shapes, and return its material, or None."""
    if not (modifier := modifier_of(part, _OLD_GROUP_KIND)):
        return None
    material = compat.modifier_input(modifier, "Material")
    part.modifiers.remove(modifier)
    return material


def _add_modifier(part: Any, name: str) -> None:
    """Give a part the modifier that instances its models, unless it has one. It keeps any older material."""
    if not modifier_of(part, GROUP_KIND):
        material = remove_old_modifier(part) or next(iter(part.data.materials), None) or material_for(name)
        group = records.find(bpy.data.node_groups, GROUP_KIND) or _new_instancing_group()
        compat.set_modifier_input(add_first_modifier(part, "Pieces", group), "Material", material)


def _switch(light: Any, is_on: bool) -> None:
    """Show or hide a light when `is_on` has changed. Until then, the user's own choice is left alone."""
    record = records.read(light)
    if record.get("lit") != is_on:
        record["lit"] = is_on
        light.hide_viewport = light.hide_render = not is_on


def _new_instancing_group() -> bpy.types.NodeTree:
    """Return a new node group that puts one of a mesh's own models on each of its points."""
    sockets = {"Material": "NodeSocketMaterial", instancing.FULL_DETAIL: "NodeSocketBool"}
    nodes = Graph.for_modifier("Ridgelift Pieces", sockets)
    records.write(nodes.tree, GROUP_KIND)
    mesh, material, full_detail, *_ = nodes.add("NodeGroupInput")
    own = {0: mesh, "Selection": nodes.named_attribute("is_own", "BOOLEAN"), "Material": material}
    models = instancing.models_in(nodes, nodes.add("GeometryNodeSetMaterial", own)[0], full_detail)
    inputs = {
        0: mesh,
        "Selection": models["Is Shown"],
        "Instance": models["Models"],
        "Pick Instance": True,
        "Instance Index": nodes.named_attribute("shape", "INT"),
        "Rotation": nodes.named_attribute("turn", "FLOAT_VECTOR"),
        "Scale": nodes.named_attribute("size", "FLOAT_VECTOR"),
    }
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeInstanceOnPoints", inputs)[0]})
    nodes.arrange()
    return nodes.tree
