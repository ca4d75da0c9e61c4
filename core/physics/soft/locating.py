"""Mapping between the world and a deformed cage, and the bounding boxes that collision searches use.

A cell's local coordinates run from 0 to 1 along its three edges. Adding the cell's origin to them gives
lattice coordinates, in which the signed distance field of the rest shape is stored.

The cage's cells are hexahedra, and their corners are its nodes. Probes are the points of its surface that are
tested for collisions, and a patch is the probes of one cell. A box is stored as its lowest corner and then
its highest.
"""

from ...geometry.bvh import empty_box, enclose, refit, store_box
from ...geometry.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    clamp,
    dot,
    lerp,
    load_row,
    load_vector,
    normalized,
    scaled,
    store_row,
    store_vector,
    subtract,
    weighted_sum,
)
from ...runtime.arrays import Floats
from ...runtime.kernels import inline, kernel
from .cage import tetrahedron_at
from .contacts import CONTACT_MARGIN
from .neo_hookean import cofactors, modes_of
from .signed_distance import PADDING
from .state import Body, CellShape, SoftArrays, interpolate, span

_MAX_STRETCH = 30  # cell sizes; a cell that is longer has been torn apart
_MIN_VOLUME_RATIO = 0.05  # It keeps the inverse Jacobian of a flattened cell finite.
_MAX_EXTRAPOLATION = 0.5  # cells beyond its faces, up to which a cell's coordinates are used
_LAST_VOXEL_INSET = 1.001  # voxels; interpolation also reads the next one


@kernel
def update_geometry(arrays: SoftArrays, duration: float) -> int:
    """Update the cells' frames, the probes and all bounding boxes from the nodes.

    The boxes enclose the motion of the next `duration` seconds. Return the index of a body that has been torn
    apart, or -1.
    """
    positions = arrays.positions
    velocities = arrays.velocities
    torn = -1
    for body_index in range(len(arrays.bodies)):
        body = arrays.bodies[body_index]
        if body.state.is_asleep:
            continue
        first, last = span(body.cells)
        body.state.min_volume_ratio = 1.0
        for index in range(first, last):
            cell = arrays.cells[index]
            shape = arrays.cell_shapes[index]
            box = empty_box()
            # Mode 0 is the sum of the corners, and modes 1, 2 and 4 are sums of four parallel edges.
            modes = modes_of(positions, cell)
            face_normals = cofactors((modes[1], modes[2], modes[4]))
            volume = max(dot(modes[1], face_normals[0]), _MIN_VOLUME_RATIO / cell.inverse_rest_volume)
            body.state.min_volume_ratio = min(body.state.min_volume_ratio, volume * cell.inverse_rest_volume)
            store_vector(shape.centre, scaled(modes[0], 1 / 8))
            for axis in range(3):
                store_row(shape.inverse_jacobian, axis, scaled(face_normals[axis], 4 / volume))
            for node in cell.corners:
                position = load_row(positions, node)
                box = enclose(box, position)
                box = enclose(box, add_scaled(position, load_row(velocities, node), duration))
            store_box(arrays.cell_boxes[index], box, 0.0)
            squared_size = dot(modes[1], modes[1]) + dot(modes[2], modes[2]) + dot(modes[4], modes[4])
            if not squared_size < (4 * _MAX_STRETCH * body.cell_size) ** 2:
                torn = body_index
        # The body's BVH is updated in place from its cells' new boxes.
        refit(arrays.bvh_boxes[body.bvh_boxes[0] : body.bvh_boxes[1]], arrays.cell_boxes[first:last])

        body_box = empty_box()
        squared_speed = 0.0
        for index in range(*span(body.patches)):
            patch = arrays.patches[index]
            box = empty_box()
            radius = 0.0
            for probe_index in range(*span(patch.probes)):
                probe = arrays.probes[probe_index]
                position = interpolate(positions, probe, 4)
                velocity = interpolate(velocities, probe, 4)
                store_vector(probe.position, position)
                store_vector(probe.velocity, velocity)
                if patch.cell >= 0:
                    normal = world_normal(arrays.cell_shapes[patch.cell], load_vector(probe.lattice_normal))
                    store_vector(probe.normal, normal)
                box = enclose(box, position)
                box = enclose(box, add_scaled(position, velocity, duration))
                box = enclose(box, load_vector(probe.safe_position))
                radius = max(radius, probe.radius)
                squared_speed = max(squared_speed, dot(velocity, velocity))
            store_box(patch.box, box, radius + CONTACT_MARGIN * body.cell_size)
            body_box = enclose(enclose(body_box, load_vector(patch.box)), load_vector(patch.box[3:]))
        store_box(body.state.box, body_box, 0.0)
        body.state.top_speed = squared_speed**0.5
    return torn


@inline
def world_normal(shape: CellShape, lattice_normal: Vector) -> Vector:
    """Return the unit normal in the world of a surface that has this normal in lattice coordinates."""
    matrix = shape.inverse_jacobian
    rows = load_row(matrix, 0), load_row(matrix, 1), load_row(matrix, 2)
    return normalized(weighted_sum(rows, lattice_normal))


@inline
def _local_offset(shape: CellShape, world_offset: Vector) -> Vector:
    """Return an offset in the world as an offset in a cell's local coordinates."""
    return (
        dot(load_row(shape.inverse_jacobian, 0), world_offset),
        dot(load_row(shape.inverse_jacobian, 1), world_offset),
        dot(load_row(shape.inverse_jacobian, 2), world_offset),
    )


@inline
def to_local_affine(shape: CellShape, position: Vector) -> Vector:
    """Return a world position in a cell's local coordinates, taking the cell for a parallelepiped."""
    return add(_local_offset(shape, subtract(position, load_vector(shape.centre))), (0.5, 0.5, 0.5))


@inline
def to_local(arrays: SoftArrays, cell: int, position: Vector) -> Vector:
    """Return a world position in a cell's local coordinates, with one Newton step for the cell's warp."""
    shape = arrays.cell_shapes[cell]
    local = clamp_to_cell(to_local_affine(shape, position), _MAX_EXTRAPOLATION)
    residual = subtract(position, interpolate_in_cell(arrays, arrays.positions, cell, local))
    return clamp_to_cell(add(local, _local_offset(shape, residual)), _MAX_EXTRAPOLATION)


@inline
def distance_outside_cell(local: Vector) -> float:
    """Return how far local coordinates are outside their cell along any axis. It is negative inside."""
    return max(abs(local[0] - 0.5), abs(local[1] - 0.5), abs(local[2] - 0.5)) - 0.5


@inline
def clamp_to_cell(local: Vector, margin: float) -> Vector:
    """Return the nearest local coordinates that are within `margin` of their cell."""
    return (
        clamp(local[0], -margin, 1 + margin),
        clamp(local[1], -margin, 1 + margin),
        clamp(local[2], -margin, 1 + margin),
    )


@inline
def interpolate_in_cell(arrays: SoftArrays, values: Floats, cell: int, local: Vector) -> Vector:
    """Return the nodes' positions or velocities, interpolated at a cell's local coordinates."""
    corners, weights = tetrahedron_at(local)
    total = ZERO
    for slot in range(4):
        total = add_scaled(total, load_row(values, arrays.cells[cell].corners[corners[slot]]), weights[slot])
    return total


@inline
def signed_distance_at(arrays: SoftArrays, body: Body, lattice_position: Vector) -> tuple[float, Vector]:
    """Return the signed distance from a body's rest surface in cells, and its gradient, trilinearly."""
    start = body.first_voxel
    width, depth, height = body.grid_shape[0], body.grid_shape[1], body.grid_shape[2]  # in voxels
    x = clamp(lattice_position[0] * body.voxels_per_cell + PADDING - 0.5, 0.0, width - _LAST_VOXEL_INSET)
    y = clamp(lattice_position[1] * body.voxels_per_cell + PADDING - 0.5, 0.0, depth - _LAST_VOXEL_INSET)
    z = clamp(lattice_position[2] * body.voxels_per_cell + PADDING - 0.5, 0.0, height - _LAST_VOXEL_INSET)
    voxel = start + (int(x) * depth + int(y)) * height + int(z)
    x, y, z = x - int(x), y - int(y), z - int(z)
    near = _bilinear(arrays.distances, voxel, height, y, z)
    far = _bilinear(arrays.distances, voxel + depth * height, height, y, z)
    distance, slope_y, slope_z = lerp(near, far, x)
    return distance, scaled((far[0] - near[0], slope_y, slope_z), body.voxels_per_cell)


@inline
def _bilinear(values: Floats, index: int, stride: int, y: float, z: float) -> Vector:
    """Return the value in the square of samples that starts at `index`, and its slopes along y and z.

    `values` is a flattened grid, in which a step along z is 1 and a step along y is `stride`.
    """
    low_slope = values[index + 1] - values[index]
    high_slope = values[index + stride + 1] - values[index + stride]
    low = values[index] + z * low_slope
    high = values[index + stride] + z * high_slope
    return low + y * (high - low), high - low, low_slope + y * (high_slope - low_slope)


@inline
def nearest_surface(arrays: SoftArrays, body: Body, cell: int, local: Vector) -> tuple[float, Vector, Vector]:
    """Return the signed distance in cells to a body's surface, the nearest point on it, and its normal.

    Both points are in the cell's local coordinates, and the normal is in the world.
    """
    shape = arrays.cell_shapes[cell]
    aspect = body.aspect
    distance, gradient = signed_distance_at(arrays, body, add(load_vector(shape.origin), local))
    x, y, z = normalized((gradient[0] / aspect[0], gradient[1] / aspect[1], gradient[2] / aspect[2]))
    nearest = add_scaled(local, (x / aspect[0], y / aspect[1], z / aspect[2]), -distance)
    return distance, clamp_to_cell(nearest, _MAX_EXTRAPOLATION), world_normal(shape, gradient)
