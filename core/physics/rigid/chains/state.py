"""The records that the kernels of bone chains share, in world axes and SI units unless stated.

A chain is a tree of segments, each of which is a rigid rod for one bone. Its target is the pose that it would
have if it did not swing. Probes are spheres along the segments, which collide. Obstacles are the shapes of
the characters and the props.
"""

from typing import NamedTuple

from ....geometry.quaternions import Quaternion, rotate
from ....geometry.vectors import Vector, add, load_vector
from ....runtime.arrays import Float2, Float3, Float4, Floats, Records, Struct
from ....runtime.kernels import inline


class Strand(Struct):
    """A chain's ranges in the shared arrays, and what applies to all its segments."""

    first_segment: int
    end_segment: int
    first_probe: int
    end_probe: int
    first_own: int  # the obstacles of its own character
    end_own: int
    bearer: int  # the obstacle that it hangs on, or -1
    substeps: int  # in an interval
    length: float  # m along its longest branch
    friction: float
    # These are set for each frame.
    is_active: int
    squared_frequency: float  # (rad/s)², with which it springs back to its target if it has no weight
    squared_twist_frequency: float
    damping_rate: float  # 1/s


class Segment(Struct):
    """One bone of a chain."""

    parent: int  # -1 for the first
    centre: Float3  # m from its head, in its own axes
    inverse_mass: float
    inverse_inertia: float  # the same about all axes
    stiffness: float  # kg m²: its joint's stiffness, over the strand's squared frequency
    drag: float  # 1/m: its acceleration across the air, over the square of the speed
    wind: Float3
    position: Float3  # of its centre
    rotation: Float4
    velocity: Float3
    angular_velocity: Float3
    previous_position: Float3  # before this substep
    previous_rotation: Float4
    # Its target, in its parent's axes or else the world's
    target_head: Float3
    target_rotation: Float4


class Probe(Struct):
    """A sphere on a segment."""

    segment: int
    arm: Float3  # m from the segment's centre, in its axes
    radius: float
    arc: float  # m along the chain from its first head


class Obstacle(Struct):
    """A shape that moves with a body. Its poses are those of its own centre and axes."""

    half: Float3  # of its core, as in `BodyShape`
    radii: Float2
    first_plane: int  # the faces of a hull
    end_plane: int
    bounding_radius: float
    friction: float
    is_solid: int  # It is not hidden, and does not merely stand in for a chain or a root.
    position: Float3  # at the start of this interval
    rotation: Float4
    next_position: Float3  # at its end
    next_rotation: Float4


class PlaneContact(Struct):
    """A moving plane, in front of which the centre of a probe stays through one interval."""

    probe: int
    start: Float3  # the probe's position when the interval began
    normal: Float3
    distance: float  # m from there to the surface
    gap: float  # m by which it may then still approach; negative if it must move away
    velocity: Float3
    friction: float


class ChainArrays(NamedTuple):
    """Everything that the kernels take."""

    strands: Records
    segments: Records
    probes: Records
    obstacles: Records
    planes: Floats  # (planes, 4): a normal and an offset, in an obstacle's axes
    clearances: Floats  # (probes, own obstacles): how near the probe's centre may come; negative inside
    surfaces: Floats  # (colliders, 2): the scene's friction and restitution
    contacts: Records  # scratch, for one chain
    near: Floats  # scratch, for the triangles near one segment


@inline
def pose_of(segment: Segment) -> tuple[Vector, Quaternion]:
    """Return a segment's position and rotation."""
    rotation = segment.rotation
    return load_vector(segment.position), (rotation[0], rotation[1], rotation[2], rotation[3])


@inline
def point_on(segment: Segment, arm: Vector) -> Vector:
    """Return the world position of a point that is given from a segment's centre, in its axes."""
    position, rotation = pose_of(segment)
    return add(position, rotate(rotation, arm))
