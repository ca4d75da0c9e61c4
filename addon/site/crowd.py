"""Crowds: a point for each person, on which a Geometry Nodes modifier instances one of a few posed figures.

The figures are in collections that belong to no scene. Renders show them at the detail of their role,
and the viewport shows proxies.
"""

from typing import Any

import bpy
import numpy as np

from ...core.geometry.human import people
from ...core.geometry.human.detail import Detail
from ...core.geometry.human.people import Role
from ...core.runtime.arrays import Floats
from ..runtime import compat, user_cache
from ..scene import attributes, finishes, records
from ..scene.node_groups import Graph

_GROUP_KIND = "crowd"
# Factors on the figure's height of 1.75 m, and on the girth that goes with that height
_MEAN_STATURE, _STATURE_DEVIATION, _STATURES = 0.975, 0.05, (0.85, 1.1)
_CHILD_FRACTION, _CHILD_STATURES = 0.07, (0.66, 0.82)
_GIRTHS = 0.96, 1.18
_HEADING_DEVIATION = 0.25  # radians, of spectators. Skis keep a queue in line.


def populate(part: Any, places: Floats, role: Role) -> None:
    """Fill a mesh object with a crowd, in which heights, clothes and poses vary.

    A row of `places` is a person's X, Y and Z in metres in the object's frame, and the heading that they
    face, in radians anticlockwise from +X.
    """
    if not any(
        each.type == "NODES" and records.is_a(each.node_group, _GROUP_KIND) for each in part.modifiers
    ):
        modifier = part.modifiers.new("Crowd", "NODES")
        modifier.node_group = records.find(bpy.data.node_groups, _GROUP_KIND) or _new_instancing_group()
        compat.set_modifier_input(modifier, "People", collection_of(role, is_proxy=False))
        compat.set_modifier_input(modifier, "Viewport People", collection_of(role, is_proxy=True))
        part.ridgelift.collides = "NEVER"
    random = np.random.default_rng(0)
    count = len(places)
    statures = random.normal(_MEAN_STATURE, _STATURE_DEVIATION, count).clip(*_STATURES)
    headings = places[:, 3] + np.pi / 2  # The figure faces -Y.
    is_child = random.random(count) < _CHILD_FRACTION
    statures = np.where(is_child, random.uniform(*_CHILD_STATURES, count), statures)
    if role is Role.SPECTATOR:
        headings = headings + random.normal(0, _HEADING_DEVIATION, count)
    girths = statures * random.uniform(*_GIRTHS, count)
    attributes.set_geometry(part.data, places[:, :3])
    attributes.write(part.data, "turn", "FLOAT_VECTOR", np.outer(headings, (0, 0, 1)))
    attributes.write(part.data, "size", "FLOAT_VECTOR", np.column_stack([girths, girths, statures]))
    attributes.write(part.data, "kind", "INT", np.resize(random.permutation(role.variety), count))


def collection_of(role: Role, is_proxy: bool) -> Any:
    """Return the collection of the people of a role, in metres. It is made if the file lacks it."""
    name = role.name.replace("_", " ").title() + " Proxy" * is_proxy
    kind = f"crowd {name.lower()}"
    if not (collection := records.find(bpy.data.collections, kind)):
        collection = bpy.data.collections.new(f"Ridgelift {name}")
        records.write(collection, kind)
        detail = Detail.PROXY if is_proxy else role.detail
        figures = user_cache.generated(
            name, people, lambda: [people.person(number, role, detail) for number in range(role.variety)]
        )
        for number, figure in enumerate(figures, 1):
            mesh = bpy.data.meshes.new(f"{name} {number:02}")
            finishes.fill_mesh(mesh, figure, 1)
            collection.objects.link(bpy.data.objects.new(mesh.name, mesh))
    return collection


def _new_instancing_group() -> bpy.types.NodeTree:
    """Return a new node group that puts one of a collection's objects on each point, by its attributes."""
    nodes = Graph.for_modifier(
        "Ridgelift Crowd", dict.fromkeys(("People", "Viewport People"), "NodeSocketCollection")
    )
    records.write(nodes.tree, _GROUP_KIND)
    inputs = nodes.add("NodeGroupInput")
    choice = {
        "Switch": nodes.add("GeometryNodeIsViewport")[0],
        "False": inputs["People"],
        "True": inputs["Viewport People"],
    }
    collection = nodes.add("GeometryNodeSwitch", choice, input_type="COLLECTION")[0]
    instancing = {
        "Points": inputs["Geometry"],
        "Instance": nodes.children_of(collection),
        "Pick Instance": True,
        "Instance Index": nodes.named_attribute("kind", "INT"),
        "Rotation": nodes.named_attribute("turn", "FLOAT_VECTOR"),
        "Scale": nodes.named_attribute("size", "FLOAT_VECTOR"),
    }
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeInstanceOnPoints", instancing)[0]})
    nodes.arrange()
    return nodes.tree
