"""Finding the triangles of a looping animation that are near some boxes, at any time of the loop.

A mover is one copy of an animated mesh. Its BVH is in its own axes, with a set of boxes for each frame if it
deforms, so nothing is rebuilt during a session and a step's cost does not grow with the meshes' sizes. Times
are in frames from the start of the loop. A box is its low corner and then its high corner.
"""

from math import floor
from typing import Any, NamedTuple, Self

import numpy as np

from ...geometry import bvh
from ...geometry.bvh import Box, empty_box, enclose, items_of, refit, skip_subtree, store_box
from ...geometry.vectors import Vector, add, lerp, load_row, load_vector, store_row, subtract, transform_by
from ...runtime.arrays import Floats, Integers, Records, Struct
from ...runtime.kernels import inline, kernel
from .animation import CirculatingCollider, Loop, SceneAnimation
from .collider import MovingCollider
from .scene_bvh import AS_POINT, ROOT

_LEAF_MERGING = 4  # A leaf holds this many of an ordinary BVH's, since every frame may have its own boxes.
_NEVER = 1e18  # frames


class Mover(Struct):
    """Where one mover's rows are in the arrays of an `AnimatedBvh`, and how time leads through them."""

    shape: int  # its collider's index
    start: float  # the time at which it appears
    stop: float  # the time at which it is gone
    reach: float  # m: a bound on how far it is from the origin of its last matrix, a frame before or after
    # Its matrix at a time is number (phase + rate * time) % period, or else its last.
    first_matrix: int
    matrix_count: int
    phase: float
    rate: float
    period: float
    # It has vertices and boxes for each of `mesh_count` frames from `start` on, and the last then hold.
    mesh_count: int
    first_vertex: int
    vertex_count: int
    first_box: int
    box_count: int
    first_face: int
    face_count: int


class AnimatedBvh(NamedTuple):
    """The movers' samples, as a tuple of arrays that a kernel can take whole."""

    loop: Loop
    movers: Records
    matrices: Floats  # (samples, 3, 4), to the world
    vertices: Floats  # (samples, 3)
    boxes: Floats  # (nodes, 6)
    faces: Integers  # (triangles, 3), in the order of each mesh's BVH

    @classmethod
    def of(cls, animation: SceneAnimation | None, first_shape: int) -> Self:
        """Return the BVH of an animation's colliders, which are numbered from `first_shape`."""
        movers = [np.zeros(0, Mover.dtype)]
        matrices: list[Any] = [np.zeros((0, 3, 4))]
        vertices: list[Any] = [np.zeros((0, 3), np.float32)]
        boxes: list[Any] = [np.zeros((0, 6), np.float32)]
        faces: list[Any] = [np.zeros((0, 3), np.int32)]
        for shape, collider in enumerate(animation.colliders if animation else (), first_shape):
            copies, poses = _timed_copies(collider)
            meshes = np.nan_to_num(collider.vertices, posinf=0, neginf=0).astype(np.float32)
            meshes = meshes.reshape(-1, *meshes.shape[-2:])
            ordered, nodes = _build_meshes(meshes, collider.faces)
            copies["shape"] = shape
            copies["reach"] = _reach(poses, nodes[:, ROOT], copies["rate"][0])
            copies["matrix_count"], copies["face_count"] = len(poses), len(ordered)
            copies["mesh_count"], copies["vertex_count"], _ = meshes.shape
            copies["box_count"] = nodes.shape[1]
            for name, rows, added in (
                ("first_matrix", matrices, poses),
                ("first_vertex", vertices, meshes.reshape(-1, 3)),
                ("first_box", boxes, nodes.reshape(-1, 6)),
                ("first_face", faces, ordered),
            ):
                copies[name] = sum(map(len, rows))
                rows.append(added)
            movers.append(copies)
        first, length, fps, start = animation.loop if animation else (0, 1, 0, 0)
        return cls(
            Loop(first, length, float(fps), start),  # Other types would have the kernels compiled again.
            np.concatenate(movers, dtype=Mover.dtype),
            *(np.vstack(rows) for rows in (matrices, vertices, boxes, faces)),
        )


def _timed_copies(collider: MovingCollider | CirculatingCollider) -> tuple[Records, Floats]:
    """Return a `Mover` with the timing of each of a collider's copies, and its evenly spaced matrices."""
    if isinstance(collider, CirculatingCollider):
        copies = np.zeros(len(collider.phases), Mover.dtype)
        steps = len(collider.matrices) - 1
        copies["stop"], copies["period"] = _NEVER, steps
        copies["phase"], copies["rate"] = steps * collider.phases, steps / collider.period
        return copies, np.nan_to_num(collider.matrices[:, :3], posinf=0, neginf=0)
    rate = max(map(collider.steps_in, collider.subframes), default=1)
    copies = np.zeros(1, Mover.dtype)
    copies["start"], copies["stop"], copies["period"] = collider.start, collider.stop, _NEVER
    copies["phase"], copies["rate"] = -rate * collider.start, rate
    poses = _resampled(collider.matrices, rate * (len(collider.matrices) - 1))
    for frame, finer in collider.subframes.items():
        first = rate * (frame - collider.start)
        poses[first : first + rate + 1] = _resampled(finer.matrices, rate)
    return copies, np.nan_to_num(poses[:, :3], posinf=0, neginf=0)


def _resampled(matrices: Floats, steps: int) -> Floats:
    """Return `steps` + 1 matrices, evenly spaced from the first of these to the last."""
    rows, fractions = np.divmod(np.linspace(0, len(matrices) - 1, steps + 1), 1)
    before = matrices[rows.astype(int)]
    after = matrices[np.minimum(rows.astype(int) + 1, len(matrices) - 1)]
    return before + fractions[:, None, None] * (after - before)


def _build_meshes(meshes: Floats, faces: Integers) -> tuple[Integers, Floats]:
    """Return the faces in the order of a BVH, and its boxes for each frame's vertices, (frames, nodes, 6)."""
    triangles = meshes[0][faces]
    order, first_boxes = bvh.build(triangles.min(axis=1), triangles.max(axis=1))
    ordered = faces[order].astype(np.int32)
    boxes = np.zeros((len(meshes), max(len(first_boxes) // _LEAF_MERGING, 2), 6), np.float32)
    _fit_boxes(meshes, ordered, np.empty((len(faces), 6), np.float32), boxes)
    return ordered, boxes


@kernel
def _fit_boxes(meshes: Floats, faces: Integers, face_boxes: Floats, boxes: Floats) -> None:
    """Fit each frame's boxes to that frame's vertices. `face_boxes` is scratch."""
    for frame in range(len(meshes)):
        for face in range(len(faces)):
            box = empty_box()
            for corner in range(3):
                box = enclose(box, load_row(meshes[frame], faces[face, corner]))
            store_box(face_boxes[face], box, 0.0)
        refit(boxes[frame], face_boxes)


def _reach(poses: Floats, root_boxes: Floats, rate: float) -> float:
    """Return a mover's `reach`, from its matrices, of which `rate` pass in a frame, and its bounds."""
    extents = np.abs(root_boxes).reshape(-1, 3).max(axis=0)
    radius = np.linalg.norm(np.abs(poses[:, :, :3]) @ extents, axis=1).max()
    travel = np.linalg.norm(np.diff(poses[:, :, 3], axis=0), axis=1).max(initial=0)
    return float(radius + (1 + np.ceil(rate)) * travel)


class _Pose(NamedTuple):
    """A mover at one time, as two neighbouring samples of its matrix and of its mesh, with their blends."""

    matrix: int
    next_matrix: int
    matrix_blend: float
    mesh: int
    next_mesh: int
    mesh_blend: float


@inline
def _matrix_number(mover: Mover, time: float) -> float:
    """Return which of its own matrices a mover has at a time, with the fraction of the way to the next."""
    number = max(mover.phase + mover.rate * time, 0.0)
    return min(number - mover.period * floor(number / mover.period), mover.matrix_count - 1.0)


@inline
def _pose_at(mover: Mover, time: float) -> _Pose:
    number = _matrix_number(mover, time)
    matrix = int(number)
    frame = min(max(time - mover.start, 0.0), mover.mesh_count - 1.0)
    mesh = int(frame)
    return _Pose(
        mover.first_matrix + matrix,
        mover.first_matrix + min(matrix + 1, mover.matrix_count - 1),
        number - matrix,
        mesh,
        min(mesh + 1, mover.mesh_count - 1),
        frame - mesh,
    )


@inline
def _world_vertex(animated: AnimatedBvh, mover: Mover, pose: _Pose, vertex: int) -> Vector:
    """Return a vertex's world position in a pose."""
    first = mover.first_vertex + vertex
    local = lerp(
        load_row(animated.vertices, first + pose.mesh * mover.vertex_count),
        load_row(animated.vertices, first + pose.next_mesh * mover.vertex_count),
        pose.mesh_blend,
    )
    return lerp(
        transform_by(animated.matrices, pose.matrix, local, AS_POINT),
        transform_by(animated.matrices, pose.next_matrix, local, AS_POINT),
        pose.matrix_blend,
    )


@inline
def _enclose_node(animated: AnimatedBvh, mover: Mover, pose: _Pose, node: int, box: Box) -> Box:
    """Return a world box, grown to hold a node of a mover's BVH in a pose."""
    before = animated.boxes[mover.first_box + pose.mesh * mover.box_count + node]
    after = animated.boxes[mover.first_box + pose.next_mesh * mover.box_count + node]
    low = lerp(load_vector(before), load_vector(after), pose.mesh_blend)
    high = lerp(load_vector(before[3:]), load_vector(after[3:]), pose.mesh_blend)
    middle = lerp(low, high, 0.5)
    x, y, z = subtract(high, middle)
    for index in (pose.matrix, pose.next_matrix):
        m = animated.matrices[index]
        centre = transform_by(animated.matrices, index, middle, AS_POINT)
        half = (
            abs(m[0, 0]) * x + abs(m[0, 1]) * y + abs(m[0, 2]) * z,
            abs(m[1, 0]) * x + abs(m[1, 1]) * y + abs(m[1, 2]) * z,
            abs(m[2, 0]) * x + abs(m[2, 1]) * y + abs(m[2, 2]) * z,
        )
        box = enclose(enclose(box, subtract(centre, half)), add(centre, half))
    return box


@inline
def _meets_any(box: Box, queries: Floats) -> bool:
    """Return whether a box touches any of the (n, 6) boxes."""
    low, high = box
    for row in range(len(queries)):
        is_apart = False
        for axis in range(3):
            is_apart |= (low[axis] > queries[row, axis + 3]) | (high[axis] < queries[row, axis])
        if not is_apart:
            return True
    return False


@kernel
def find_animated_triangles(
    animated: AnimatedBvh,
    start_time: float,
    end_time: float,
    queries: Floats,
    corners: Floats,
    shapes: Integers,
    count: int,
) -> int:
    """Append the triangles that may meet any of some boxes between two times. Return the new count.

    `corners` is (2, 3 x capacity, 3): the triangles at both times. `shapes` gets each one's collider. Those
    beyond the capacity are left out.
    """
    for mover in animated.movers:
        if not mover.start <= end_time < mover.stop:
            continue
        matrix = animated.matrices[mover.first_matrix + int(_matrix_number(mover, end_time))]
        origin = matrix[0, 3], matrix[1, 3], matrix[2, 3]
        reach = mover.reach, mover.reach, mover.reach
        if not _meets_any((subtract(origin, reach), add(origin, reach)), queries):
            continue
        poses = _pose_at(mover, start_time), _pose_at(mover, end_time)
        boxes = animated.boxes[mover.first_box : mover.first_box + mover.box_count]
        node = ROOT
        while node:
            box = empty_box()
            for pose in poses:
                box = _enclose_node(animated, mover, pose, node, box)
            is_near = _meets_any(box, queries)
            if is_near and 2 * node < len(boxes):
                node *= 2
                continue
            first, stop = items_of(boxes, node, mover.face_count) if is_near else (0, 0)
            for face in range(mover.first_face + first, mover.first_face + stop):
                if count == len(shapes):
                    return count
                box = empty_box()
                for end in range(2):
                    for corner in range(3):
                        position = _world_vertex(animated, mover, poses[end], animated.faces[face, corner])
                        store_row(corners[end], 3 * count + corner, position)
                        box = enclose(box, position)
                shapes[count] = mover.shape
                count += _meets_any(box, queries)
            node = skip_subtree(node)
    return count
