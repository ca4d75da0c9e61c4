"""A lift's moving chairs, cabins or bars in Blender, which play with no handler, driver or keyframe.

Each such part is one mesh, in metres, that holds three things: the faces of one carrier's model, a loose
vertex for each pose along its tracks, and a loose vertex for each carrier. Its Geometry Nodes modifier looks
up each carrier's pose at the scene's time, and puts an instance of the model there.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.geometry.quad_mesh import QuadMesh
from ...core.runtime.arrays import Floats
from ...core.site.hill.pieces import xyz
from ...core.site.lift.results import Carriers, Track
from ...core.site.lift.solids import Model
from ..scene import attributes, records
from ..scene.nodes import Nodes, Socket
from .parts import Parts

_GROUP_KIND = "lift carriers"


def write(parts: Parts, carriers: Sequence[Carriers], origin: Floats) -> None:
    """Fill a lift's parts for its carriers. `origin` is that of the lift's object, in the site's frame."""
    for name, model in {each.part: each.model for each in carriers}.items():
        tracks = [track for each in carriers if each.part == name for track in each.tracks]
        _write_part(parts, name, model, tracks, origin)


def _write_part(parts: Parts, name: str, model: Model, tracks: list[Track], origin: Floats) -> None:
    """Fill one part with its model, its poses and its carriers, in that order, and have them move."""
    pose_counts = np.array([len(track.positions) for track in tracks])
    carrier_counts = [len(track.phases) for track in tracks]
    first_poses = len(model.mesh.vertices) + pose_counts.cumsum() - pose_counts
    poses = np.vstack([track.positions for track in tracks])
    starts = [track.positions[(track.phases * (len(track.positions) - 1)).astype(int)] for track in tracks]
    vertices = np.vstack([model.mesh.vertices, np.vstack([poses, *starts]) - origin])
    part = parts.model(name, Model(QuadMesh(vertices, model.mesh.quads), model.finishes))

    def store(attribute: str, data_type: str, first: int, values: Any) -> None:
        """Write an attribute that has these values from the vertex `first` on, and is 0 elsewhere."""
        padded = np.zeros((len(vertices), *np.shape(values)[1:]))
        padded[first : first + len(values)] = values
        attributes.write(part.data, attribute, data_type, padded)

    stretches = [np.broadcast_to(track.stretches, len(track.positions)) for track in tracks]
    store("turn", "FLOAT_VECTOR", first_poses[0], np.vstack([track.rotations for track in tracks]))
    store("size", "FLOAT_VECTOR", first_poses[0], xyz(1, 1, np.concatenate(stretches)))
    first_carrier = first_poses[0] + len(poses)
    store("is_carrier", "BOOLEAN", first_carrier, np.ones(sum(carrier_counts)))
    store("first_pose", "INT", first_carrier, np.repeat(first_poses, carrier_counts))
    store("steps", "INT", first_carrier, np.repeat(pose_counts - 1, carrier_counts))
    store("period", "FLOAT", first_carrier, np.repeat([track.period for track in tracks], carrier_counts))
    store("phase", "FLOAT", first_carrier, np.concatenate([track.phases for track in tracks]))
    _add_modifier(part)


def _add_modifier(part: Any) -> None:
    """Give a part the modifier that moves its carriers, ahead of the user's own, unless it has one."""
    if any(each.type == "NODES" and records.is_a(each.node_group, _GROUP_KIND) for each in part.modifiers):
        return
    modifier = part.modifiers.new("Carriers", "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, _GROUP_KIND) or _new_group()
    part.modifiers.move(len(part.modifiers) - 1, 0)
    if part.ridgelift.collides == "AUTO":  # A bake would otherwise have to read every carrier at each frame.
        part.ridgelift.collides = "NEVER"


def _new_group() -> bpy.types.NodeTree:
    """Return a new node group that puts a mesh's faces at the present pose of each of its carriers."""
    nodes = Nodes.for_modifier("Ridgelift Carriers", {})
    records.write(nodes.tree, _GROUP_KIND)
    mesh = nodes.add("NodeGroupInput")[0]
    period = nodes.named_attribute("period")
    trips = nodes.math("DIVIDE", nodes.add("GeometryNodeInputSceneTime")["Seconds"], period)
    fraction = nodes.math("FRACT", nodes.math("ADD", trips, nodes.named_attribute("phase")))
    step = nodes.math("MULTIPLY", fraction, nodes.named_attribute("steps", "INT"))
    before = nodes.math("ADD", nodes.math("FLOOR", step), nodes.named_attribute("first_pose", "INT"))
    indices = before, nodes.math("ADD", before, 1.0)
    blend = nodes.math("FRACT", step)

    def at_present(field: Socket) -> Socket:
        """Return a vector field of the poses, interpolated between the two that a carrier is between."""
        first, second = (
            nodes.add(
                "GeometryNodeSampleIndex", {0: mesh, "Value": field, "Index": index}, data_type="FLOAT_VECTOR"
            )[0]
            for index in indices
        )
        return nodes.lerp(blend, first, second)

    position = at_present(nodes.add("GeometryNodeInputPosition")[0])
    is_carrier = nodes.named_attribute("is_carrier", "BOOLEAN")
    points = nodes.add("GeometryNodeMeshToPoints", {0: mesh, "Selection": is_carrier, "Position": position})
    has_area = nodes.add("GeometryNodeInputMeshFaceArea")[0]
    model = nodes.add("GeometryNodeSeparateGeometry", {0: mesh, "Selection": has_area}, domain="FACE")
    inputs = {
        0: points[0],
        "Instance": model[0],
        "Rotation": at_present(nodes.named_attribute("turn", "FLOAT_VECTOR")),
        "Scale": at_present(nodes.named_attribute("size", "FLOAT_VECTOR")),
    }
    nodes.add("NodeGroupOutput", {0: nodes.add("GeometryNodeInstanceOnPoints", inputs)[0]})
    nodes.arrange()
    return nodes.tree
