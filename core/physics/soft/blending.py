"""Linear blend skinning with a bone at each node, and the rotations of nodes along a tentacle or a rope.

Quaternions are (w, x, y, z).
"""

from ...geometry.quaternions import load_quaternion, multiply, rotate, store_quaternion
from ...geometry.vectors import ZERO, add, add_scaled, cross, dot, load_row, normalized, store_row, subtract
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel


@kernel
def parallel_transport(rest: Floats, positions: Floats, offsets: Integers, rotations: Floats) -> None:
    """Give each tentacle node the rotation of the one before, plus the least that aligns its tangent.

    `offsets` has each tentacle's first node, and then the end of the last. `rotations` is (frames, nodes, 4),
    comes filled with the body's own rotation, and is changed in place.
    """
    for frame in range(len(positions)):
        current = positions[frame]
        for tentacle in range(len(offsets) - 1):
            rotation = load_quaternion(rotations[frame, 0])
            for node in range(offsets[tentacle], offsets[tentacle + 1]):
                before = max(node - 1, offsets[tentacle])
                after = min(node + 1, offsets[tentacle + 1] - 1)
                carried = rotate(
                    rotation, normalized(subtract(load_row(rest, after), load_row(rest, before)))
                )
                tangent = normalized(subtract(load_row(current, after), load_row(current, before)))
                x, y, z = cross(carried, tangent)
                store_quaternion(
                    rotations[frame, node], multiply((1 + 1e-9 + dot(carried, tangent), x, y, z), rotation)
                )
                rotation = load_quaternion(rotations[frame, node])  # Loading normalises it.
                store_quaternion(rotations[frame, node], rotation)


@kernel
def blend_skin(
    skin_rest: Floats,
    nodes: Integers,
    weights: Floats,
    node_rest: Floats,
    positions: Floats,
    rotations: Floats,
    deformed: Floats,
) -> None:
    """Write the skinned vertices to `deformed`. `rotations` may have no nodes, if none of them rotates.

    `nodes` and `weights` are (vertices, 4). `positions` and `rotations` are the nodes', by frame.
    """
    for frame in range(len(positions)):
        for vertex in range(len(skin_rest)):
            total = ZERO
            for slot in range(4):
                node = nodes[vertex, slot]
                arm = subtract(load_row(skin_rest, vertex), load_row(node_rest, node))
                arm = rotate(load_quaternion(rotations[frame, node]), arm) if rotations.shape[1] else arm
                total = add_scaled(total, add(load_row(positions[frame], node), arm), weights[vertex, slot])
            store_row(deformed[frame], vertex, total)
