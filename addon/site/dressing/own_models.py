"""The user's own assets as models of plants.

An *asset* is an object with its children, or a collection within another. It is left as it is. A *wrapper*
shows it through Geometry Nodes as one mesh, a metre tall with its foot at the origin, and so follows its
edits. Each has a *proxy*: an octahedron of the same extent, for far plants in the viewport.
"""

from itertools import count
from typing import Any

import bpy

from ...scene import records
from ...scene.node_groups import Graph, new_group
from ...scene.nodes import Socket
from .. import site_records

WRAPPER = "own model"  # the kind of record of a wrapper, of a proxy, and of their node groups
Asset = list[Any]  # objects

_SHAPES = "MESH", "CURVE", "SURFACE", "FONT", "META"
_FOOT = 0.03  # of an asset's height, within which its vertices give the centre of its foot
_MIN_HEIGHT = 0.1  # of its diagonal. A flatter asset is scaled by that.
_PROXY_RADIUS = 20.0  # of the octahedron that is shrunk onto it
_SUNK = {"Boulders": 0.2}  # the fraction of a model's height that lies below the ground, by group


def assets_in(choice: Any) -> list[Asset]:
    """Return the assets of an object, of a collection or of None. Those with nothing to show are left out."""
    if isinstance(choice, bpy.types.Collection):
        roots = [each for each in choice.objects if each.parent not in set(choice.all_objects)]
        found = [_family(root) for root in sorted(roots, key=lambda root: root.name)]
        found += [list(child.all_objects) for child in choice.children]
    else:
        found = [_family(choice)] if choice else []
    return [shown for asset in found if (shown := list(filter(_has_shape, asset)))]


def _family(root: Any) -> Asset:
    """Return an object and its descendants, less helpers such as cutters that are hidden from renders."""
    return [root, *(child for child in root.children_recursive if root.hide_render or not child.hide_render)]


def _has_shape(target: Any) -> bool:
    """Return whether an object has a surface to show. A terrain and what is derived from it cannot."""
    is_shape = target.type in _SHAPES or bool(target.instance_collection)
    is_terrain = "dressing" in site_records.read(target)
    is_derived = records.has(target) and "owner" in records.read(target)
    return is_shape and not (is_terrain or is_derived or records.is_a(target, "plants", WRAPPER))


def wrappers_of(asset: Asset, group: str) -> tuple[Any, Any]:
    """Return the file's wrapper and proxy of an asset, for a group of plants. They are made if need be."""
    known = [each for each in bpy.data.objects if records.is_a(each, WRAPPER) and not each.library]
    for wrapper in known:
        record = records.read(wrapper)
        if record.get("proxy") and record["group"] == group and _parts_of(wrapper) == set(asset):
            return wrapper, record["proxy"]
    taken = {records.read(each)["number"] for each in known}
    number = next(each for each in count(1) if each not in taken)
    name = f"Own {number:02} {asset[0].name}"  # It sorts after the standard models, and alike for proxies.
    wrapper = _new_model(name, lambda nodes: _normalized(nodes, asset, _SUNK.get(group, 0.0)), number)
    proxy = _new_model(f"{name} Proxy", lambda nodes: _spindle(nodes, asset, _SUNK.get(group, 0.0)), number)
    records.update(wrapper, group=group, proxy=proxy)
    return wrapper, proxy


def _parts_of(wrapper: Any) -> set[Any]:
    """Return the objects that a wrapper shows."""
    nodes = (node for modifier in wrapper.modifiers for node in getattr(modifier.node_group, "nodes", ()))
    return {node.inputs[0].default_value for node in nodes if node.type == "OBJECT_INFO"}


def _new_model(name: str, build: Any, number: int) -> Any:
    """Return a new object, outside the scene, whose modifier gives the geometry that `build` returns."""
    geometry = {"Geometry": "NodeSocketGeometry"}
    tree = new_group(name, geometry, geometry, lambda nodes, _: (build(nodes),), "GeometryNodeTree")
    records.write(tree, WRAPPER)
    model: Any = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    model.modifiers.new("Own Model", "NODES").node_group = tree
    records.write(model, WRAPPER, number=number)
    return model


def _normalized(nodes: Graph, asset: Asset, sunk: float) -> Socket:
    """Return the asset as it stands in the world, as one mesh a metre tall with its foot at the origin."""
    joined = nodes.add("GeometryNodeJoinGeometry")[0]
    for part in asset:
        shown = nodes.add("GeometryNodeObjectInfo", {0: part}, transform_space="RELATIVE")["Geometry"]
        nodes.connect(joined.node.inputs[0], shown)
    realized = nodes.add("GeometryNodeRealizeInstances", {0: joined})[0]
    mesh = nodes.add("GeometryNodeSeparateComponents", {0: realized})["Mesh"]
    box = nodes.add("GeometryNodeBoundBox", {0: mesh})
    extent, bottom = nodes.vector("SUBTRACT", box["Max"], box["Min"]), nodes.z_of(box["Min"])
    height = nodes.math(
        "MAXIMUM", nodes.z_of(extent), nodes.times(nodes.vector("LENGTH", extent), _MIN_HEIGHT)
    )
    position = nodes.add("GeometryNodeInputPosition")[0]
    is_foot = nodes.math("LESS_THAN", nodes.z_of(position), nodes.weighted_sum(bottom, (height, _FOOT)))
    statistic = {0: mesh, "Selection": is_foot, "Attribute": position}
    x, y, _ = nodes.split(
        nodes.add("GeometryNodeAttributeStatistic", statistic, data_type="FLOAT_VECTOR")["Mean"]
    )
    scale = nodes.math("DIVIDE", 1, height)
    foot = nodes.combine(x, y, nodes.weighted_sum(bottom, (height, sunk)))
    moved = {0: mesh, "Translation": nodes.scaled(foot, nodes.times(scale, -1)), "Scale": scale}
    return nodes.add("GeometryNodeTransform", moved)[0]


def _spindle(nodes: Graph, asset: Asset, sunk: float) -> Socket:
    """Return eight triangles that span the normalized asset, with the material of its largest part."""
    model = _normalized(nodes, asset, sunk)
    sphere = nodes.add("GeometryNodeMeshUVSphere", {"Segments": 4, "Rings": 2, "Radius": _PROXY_RADIUS})[0]
    # Each corner goes to the nearest point of the hull, which is nearly the model's furthest point that way.
    hull = nodes.add("GeometryNodeConvexHull", {0: model})[0]
    nearest = nodes.add("GeometryNodeProximity", {0: hull})["Position"]
    fitted = nodes.add("GeometryNodeSetPosition", {0: sphere, "Position": nearest})[0]
    largest = max(asset, key=lambda part: part.dimensions.length)
    return nodes.add("GeometryNodeSetMaterial", {0: fitted, "Material": largest.active_material})[0]
