"""A lift's moving chairs, cabins or bars in Blender, which play with no handler, driver or keyframe.

Each such part is one mesh, in metres, that holds three things: a loose vertex for each carrier and for each
of their loads, a loose vertex for each pose along its tracks, and the faces of its models. Its Geometry Nodes
modifier looks up each carrier's pose at the scene's time, and puts an instance of its model there.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.geometry.human.people import Role
from ...core.geometry.transforms import X, Y, Z, compose, matrices_from_rotation_vectors
from ...core.physics.collision.animation import CirculatingCollider, Loop
from ...core.runtime.arrays import Floats
from ...core.site.lift.results import Carriers, Track
from ...core.site.modelling.model import FINE
from ...core.site.modelling.pieces import xyz
from ..runtime import compat
from ..scene import attributes, colliders, coordinates, records
from ..scene.node_groups import Graph
from ..scene.nodes import Socket
from . import crowd, instancing, parts
from .parts import Parts

_GROUP_KIND, _OLD_GROUP_KIND = colliders.CARRIER_KINDS  # The old one knew only one model.
_RIDER = -1  # the shape of a load that is a person
_EITHER_WAY, _DOWNHILL, _UPHILL = 0, -1, 1  # the leg that a pose is on, or that a load is shown on
# A row of this table is a carrier, or a load on one.
_CARRIER, _SHAPE, _LEG, _OFFSET = 0, 1, 2, slice(3, 6)


def write(all_parts: Parts, carriers: Sequence[Carriers], origin: Floats) -> None:
    """Fill a lift's parts for its carriers. `origin` is that of the lift's object, in the site's frame."""
    for name in dict.fromkeys(each.part for each in carriers):
        _write_part(all_parts.empty_mesh(name), [each for each in carriers if each.part == name], origin)


def _table(lifts: list[Carriers]) -> tuple[Floats, list[Any]]:
    """Return a row for each carrier and each load of some lifts, and the models that their shapes index."""
    everything = (model for each in lifts for model in (each.model, *(load.model for load in each.loads)))
    models = {model.digest: model for model in everything if model}
    shapes = list(models)
    rows, first = [], 0
    for each in lifts:
        count = sum(len(track.phases) for track in each.tracks)
        carriers = xyz(first + np.arange(count), shapes.index(each.model.digest), _EITHER_WAY)
        rows.append(np.hstack([carriers, np.zeros((count, 3))]))
        for load in each.loads:
            shape = shapes.index(load.model.digest) if load.model else _RIDER
            loads = xyz(first + load.carriers, shape, _UPHILL if load.is_uphill else _DOWNHILL)
            rows.append(np.hstack([loads, load.offsets]))
        first += count
    return np.vstack(rows), list(models.values())


def _write_part(part: Any, lifts: list[Carriers], origin: Floats) -> None:
    """Fill one part with its carriers, their poses and their models, in that order, and have them move."""
    tracks = [track for each in lifts for track in each.tracks]
    table, models = _table(lifts)
    carriers = table[:, _CARRIER].astype(int)
    track_of_row = np.repeat(np.arange(len(tracks)), [len(track.phases) for track in tracks])[carriers]
    pose_counts = np.array([len(track.positions) for track in tracks])
    first_poses, steps = (pose_counts.cumsum() - pose_counts)[track_of_row], pose_counts[track_of_row] - 1
    phases = np.concatenate([track.phases for track in tracks])[carriers]
    poses = np.vstack([track.positions for track in tracks])
    starts = poses[first_poses + (phases * steps).astype(int)]

    _add_modifier(part, has_riders=bool((table[:, _SHAPE] == _RIDER).any()))
    mesh = part.data
    whole = instancing.fill(mesh, np.vstack([starts, poses]) - origin, models)
    parts.assign_finishes(part, whole, own=lifts[0].part)
    instancing.write_instances(mesh, table[:, _SHAPE], is_fine=table[:, _LEG] != _EITHER_WAY)
    instancing.write_points(mesh, "first_pose", "INT", first_poses + len(table))
    instancing.write_points(mesh, "steps", "INT", steps)
    instancing.write_points(mesh, "period", "FLOAT", np.array([each.period for each in tracks])[track_of_row])
    instancing.write_points(mesh, "phase", "FLOAT", phases)
    legs = np.where(_at_poses(tracks, "is_uphill"), _UPHILL, _DOWNHILL)
    instancing.write_points(mesh, "leg", "INT8", np.r_[table[:, _LEG], legs])
    # To keep files small, a load's `turn` holds its offset.
    instancing.write_points(
        mesh, "turn", "FLOAT_VECTOR", np.vstack([table[:, _OFFSET], *(each.rotations for each in tracks)])
    )
    instancing.write_points(mesh, "stretch", "FLOAT", _at_poses(tracks, "stretches"), first=len(table))


def _at_poses(tracks: list[Track], field: str) -> Floats:
    """Return a field's value at each pose of some tracks, each of which may have one for all its poses."""
    return np.concatenate([np.broadcast_to(getattr(each, field), len(each.positions)) for each in tracks])


def _add_modifier(part: Any, has_riders: bool) -> None:
    """Give a part the modifier that moves its carriers unless it has one, and give that any riders."""
    if not (modifier := parts.modifier_of(part, _GROUP_KIND)):
        if older := parts.modifier_of(part, _OLD_GROUP_KIND):
            part.modifiers.remove(older)
        if material := parts.remove_old_modifier(part):
            part.data.materials.clear()
            part.data.materials.append(material)
        group = records.find(bpy.data.node_groups, _GROUP_KIND) or _new_group()
        modifier = parts.add_first_modifier(part, "Carriers", group)
    if has_riders and not compat.modifier_input(modifier, "Riders"):
        compat.set_modifier_input(modifier, "Riders", crowd.collection_of(Role.RIDER, is_proxy=False))


def are_standard(target: Any) -> bool:
    """Return whether an object is a part whose carriers move just as `write` left them to."""
    shown = [each for each in target.modifiers if each.show_viewport]
    return shown == [parts.modifier_of(target, _GROUP_KIND)] and "first_pose" in target.data.attributes


def colliders_of(scene: Any, part: Any, loop: Loop) -> list[CirculatingCollider]:
    """Return a part's carriers as colliders, without their loads: one for each model on each track."""
    if part.ridgelift.collides == "NEVER":
        return []
    mesh = part.data
    names = "position", "turn", "stretch", "level", "shape", "first_pose", "steps", "period", "phase"
    points = {name: attributes.read(mesh, name) for name in names}
    polygons, faces = attributes.triangle_polygons(mesh), attributes.triangles(mesh)
    models = np.where(attributes.read(mesh, "detail") == FINE, -1, attributes.read(mesh, "model"))[polygons]
    to_world = coordinates.in_metres(scene, part.matrix_world)
    # Time Stretching changes how many of the timeline's frames make a second of the animation.
    frames_per_second = loop.fps * scene.render.frame_map_new / scene.render.frame_map_old
    rows = np.flatnonzero(points["level"] == instancing.ALWAYS_SHOWN)
    groups = np.column_stack([points["shape"][rows], points["first_pose"][rows]])
    found = []
    for shape, first_pose in np.unique(groups, axis=0):
        copies = rows[(groups == (shape, first_pose)).all(axis=1)]
        poses = slice(first_pose, first_pose + points["steps"][copies[0]] + 1)
        x, y, z = (
            matrices_from_rotation_vectors(np.outer(angles, axis))
            for angles, axis in zip(points["turn"][poses].T, (X, Y, Z), strict=True)
        )
        stretches = xyz(1, 1, points["stretch"][poses])[:, None]
        matrices = to_world @ compose(z @ y @ x * stretches, points["position"][poses])
        period = float(points["period"][copies[0]]) * frames_per_second
        used, corners = np.unique(faces[models == shape], return_inverse=True)
        if len(used):
            model = points["position"][used], corners.reshape(-1, 3)
            phases = (points["phase"][copies].astype(float) + loop.first / period) % 1
            surface = part.name, part.ridgelift_friction, part.ridgelift_bounce
            found.append(CirculatingCollider(*model, matrices, period, phases, *surface))
    return found


def _present_pose(nodes: Graph, mesh: Socket) -> tuple[dict[str, Socket], Socket]:
    """Return fields of each carrier's "Position", "Rotation" and "Scale" now, and of its present leg."""
    period = nodes.named_attribute("period")
    trips = nodes.math("DIVIDE", nodes.add("GeometryNodeInputSceneTime")["Seconds"], period)
    fraction = nodes.math("FRACT", nodes.math("ADD", trips, nodes.named_attribute("phase")))
    step = nodes.math("MULTIPLY", fraction, nodes.named_attribute("steps", "INT"))
    before = nodes.math("ADD", nodes.math("FLOOR", step), nodes.named_attribute("first_pose", "INT"))
    after, blend = nodes.math("ADD", before, 1.0), nodes.math("FRACT", step)

    def sampled(field: Socket, index: Socket, kind: str = "FLOAT_VECTOR") -> Socket:
        return nodes.add(
            "GeometryNodeSampleIndex", {0: mesh, "Value": field, "Index": index}, data_type=kind
        )[0]

    fields = {
        "Position": nodes.add("GeometryNodeInputPosition")[0],
        "Rotation": nodes.named_attribute("turn", "FLOAT_VECTOR"),
        "Scale": nodes.combine(1.0, 1.0, nodes.named_attribute("stretch")),
    }
    pose = {
        name: nodes.lerp(blend, sampled(each, before), sampled(each, after)) for name, each in fields.items()
    }
    return pose, sampled(nodes.named_attribute("leg"), before, "FLOAT")


def _new_group() -> bpy.types.NodeTree:
    """Return a new node group that puts a mesh's models, and riders, at the present poses of its carriers."""
    sockets = {"Riders": "NodeSocketCollection", instancing.FULL_DETAIL: "NodeSocketBool"}
    nodes = Graph.for_modifier("Ridgelift Carriers", sockets)
    records.write(nodes.tree, _GROUP_KIND)
    mesh, riders, full_detail, *_ = nodes.add("NodeGroupInput")
    models = instancing.models_in(nodes, mesh, full_detail)
    pose, leg = _present_pose(nodes, mesh)
    offset = {"Vector": nodes.named_attribute("turn", "FLOAT_VECTOR"), "Rotation": pose["Rotation"]}
    position = nodes.vector("ADD", pose["Position"], nodes.add("FunctionNodeRotateVector", offset)[0])
    chosen = {0: mesh, "Selection": models["Is Shown"], "Position": position}
    points = nodes.add("GeometryNodeMeshToPoints", chosen)[0]
    is_aboard = nodes.math("GREATER_THAN", nodes.times(leg, nodes.named_attribute("leg")), -0.5)
    shape = nodes.named_attribute("shape", "INT")
    common = {0: points, "Pick Instance": True}
    of_models = {
        "Selection": nodes.times(is_aboard, nodes.math("GREATER_THAN", shape, _RIDER)),
        "Instance": models["Models"],
        "Instance Index": shape,
        "Rotation": pose["Rotation"],
        "Scale": pose["Scale"],
    }
    of_people = {  # They are picked by their points' indices.
        "Selection": nodes.times(is_aboard, nodes.math("LESS_THAN", shape, 0)),
        "Instance": nodes.children_of(riders),
        "Rotation": nodes.vector("ADD", pose["Rotation"], (0, 0, np.pi / 2)),  # A person faces -Y.
    }
    joined = nodes.add("GeometryNodeJoinGeometry")[0]
    for inputs in (of_people, of_models):
        nodes.connect(joined.node.inputs[0], nodes.add("GeometryNodeInstanceOnPoints", common | inputs)[0])
    nodes.add("NodeGroupOutput", {0: joined})
    nodes.arrange()
    return nodes.tree
