"""The records that the rigid-body kernels share.

Positions and velocities are in world axes, and in SI units, unless a field says otherwise. Quaternions are
(w, x, y, z). A limb points along its own Y axis and bends about its X axis. An actor is a ragdoll or a prop,
and a root is a body with no parent.

Tuning numbers throughout this package are given for a person. For other sizes, lengths grow with `scale`,
and times and speeds with its square root (Froude similarity).
"""

from typing import Annotated

from ...geometry.quaternions import load_quaternion, rotate
from ...geometry.vectors import Vector, add, cross, load_vector, subtract
from ...runtime.arrays import Float3, Float4, Floats, Struct
from ...runtime.kernels import inline

SCENE = -1  # stands for the scene's colliders where a body's index is expected
NEVER_HIT = -1e9  # the `hit_time` of an actor that has not been knocked down
PERSON_SIZE = 1.75  # m
STANDARD_GRAVITY = 9.81  # m/s²
WALL_POINT, WALL_NORMAL, WALL_VELOCITY = range(3)  # the rows of `BodyState.wall`


class BodyModel(Struct):
    """What a body is: its place in the kinematic tree, its shape and its joint."""

    parent: int  # negative for a root, and for a limb that has broken off
    actor: int
    mujoco_id: int
    dof_address: int  # of its joint in MuJoCo's qvel
    qpos_address: int  # of its joint in MuJoCo's qpos
    pin_id: int  # its equality constraint in MuJoCo, or -1 if it can never be pinned

    scale: float  # its actor's size over a person's
    mass: float  # kg
    centre: Float3  # m: the centre of mass, in its own axes
    bounding_radius: float  # m, about the centre
    radius: float  # m: its shape is a convex core, grown by this much all round
    margin: float  # m: how much smaller all round its geom in MuJoCo is
    # Its core, as half-open ranges of rows in the tables of `Hulls`
    first_corner: int
    end_corner: int
    first_edge: int
    end_edge: int
    first_face: int
    end_face: int
    friction: float
    restitution: float
    drag_area: float  # m²: its mean projected area times its drag coefficient

    offset: Float3  # m: its joint's position in its parent's axes
    socket: Float4  # its rotation in its parent when all three joint angles are zero
    limits: Annotated[Floats, (3, 2)]  # rad: low and high of bend (from mid-range), side bend and twist
    subtree_mass: float  # kg: of it and all that hangs on it
    inertia: float  # kg m²: of that subtree about the joint, as one number for all axes
    armature: float  # kg m² of added inertia, without which a blow spins a hand faster than a step can follow
    mass_moment: float  # kg m: the sum over the subtree of mass times distance from the joint
    stiffness: float  # of the limp joint, from 0 to 1
    extra_grip: float  # the fraction by which it grips the scene better than its friction says


class BodyControl(Struct):
    """What is asked of a body during one frame. Pairs of rows are for the frame's start and end."""

    strength: float  # with which it follows its animation: 0 (limp) to 1, or ANIMATED
    path_weight: float  # 0 to 1: how firmly a root also follows its animated path through the world
    gravity_compensation: float  # the fraction of its weight that is taken off it
    target_positions: Annotated[Floats, (2, 3)]  # m; only a root's are used
    target_rotations: Annotated[Floats, (2, 4)]  # in its parent
    force: Float3  # N
    wind: Float3  # m/s: the velocity of the air round it
    impulse: Float3  # N s, spread over the frame and then cleared
    is_pinned: int
    pin_positions: Annotated[Floats, (2, 3)]  # m: where the pin holds its centre
    pin_compliance: float  # taken off the pin's impedance, so that it cannot press the body through a floor
    pin_body: int  # the body that it is pinned to, or -1 for the world
    pin_anchor: Float3  # m, in that body's axes


class BodyState(Struct):
    """How a body moves, and what it touches."""

    position: Float3  # m: its origin, which is its joint
    rotation: Float4
    velocity: Float3  # m/s, of its origin
    angular_velocity: Float3  # rad/s

    angles: Float3  # rad: its joint's bend, side bend and twist
    bounds: Annotated[Floats, (3, 2)]  # rad: its limits, widened to take in its animation
    time_beyond_bounds: float  # s
    is_returning: int  # Its joint is far out of bounds, and is being turned back.
    was_jammed: int  # A limb that was caught behind another is not pushed out of its own actor.
    joint_force: Float3  # N, low-pass filtered
    is_severed: int
    is_kinematic: int  # It and all its ancestors are animated, so nothing can move it.

    free_point: Float3  # m: a point known to be outside the colliders, from which tunnelling is detected
    is_behind: int  # Its centre has passed through a surface, which is `wall`.
    wall: Annotated[Floats, (3, 3)]  # rows WALL_POINT, WALL_NORMAL and WALL_VELOCITY
    wall_collider: int
    static_triangle_count: int  # of the triangles found near it, which list the static ones first
    friction_scale: float  # a factor on its friction with the scene
    contact_count: int  # with the scene and with its joint's limits
    is_near: int  # It may touch the scene within this step.
    is_touching: int  # the scene, another actor or a soft body
    touches_soft_body: int

    is_stowed: int  # It waits far below the scene, as an unused projectile or a hidden prop does.
    stowed_at: Float3  # m: where it is shown meanwhile


class Body(Struct):
    """One rigid body of a ragdoll, or a prop."""

    model: BodyModel
    control: BodyControl
    state: BodyState


class BodySnapshot(Struct):
    """What a baked clip or a live view needs of a body at one frame."""

    position: Float3  # m
    rotation: Float4
    strength: float  # as in `BodyControl`, less what a knockdown has taken
    parent: int


class ActorState(Struct):
    """What the bodies of one ragdoll or prop have in common."""

    first_body: int
    end_body: int  # one past its last
    froude_scale: float  # the square root of its scale: the factor on a person's speeds and times
    top_speed: float  # m/s, of its fastest point at this moment
    knockdown_speed: float  # m/s: a harder hit makes it limp; 0 if none does
    recovery_time: float  # s for which it then stays limp; 0 if for ever
    hit_time: float  # s: when it was knocked down, or NEVER_HIT
    vigour: float  # the factor on its strength: 0 after a knockdown, back to 1 as it recovers
    is_untangling: int  # While a joint returns from far out of bounds, its limbs pass through each other.
    has_moving_joint: int
    quiet_time: float  # s for which it has been all but still. Its joints then stiffen, and stop creeping.
    propped_time: float  # a person's seconds for which it has been limp on its limbs, with its root aloft
    tipping: float  # 0 to 1: how hard such an arch is rolled onto its side


class Clock(Struct):
    """The time, and the conditions that are the same for all bodies."""

    time: float  # s
    dt: float  # s in a step
    frame_dt: float  # s in a frame
    frame_fraction: float  # of the frame that has passed
    gravity: Float3  # m/s²


class Contact(Struct):
    """A point at which two bodies, or a body and the scene, touch or soon may. A joint limit is one too."""

    first: int  # a body, or SCENE
    second: int
    position: Float3  # m
    normal: Float3  # from the first to the second
    gap: float  # m; negative in an overlap
    surface_velocity: Float3  # m/s, of the scene there
    friction: float
    restitution: float
    depenetration_speed: float  # m/s: the most with which an overlap is undone
    is_limit: int

    # For the solver
    tangent: Float3  # the direction of sliding
    separation_speed: float  # m/s: the least that it must reach; negative lets a gap close
    is_inactive: int


@inline
def to_world(body: Body, point: Vector) -> Vector:
    """Return the world position of a point that is given in the body's axes."""
    return add(load_vector(body.state.position), rotate(load_quaternion(body.state.rotation), point))


@inline
def velocity_at(body: Body, point: Vector) -> Vector:
    """Return the velocity of the body's material at a world position."""
    state = body.state
    return add(
        load_vector(state.velocity),
        cross(load_vector(state.angular_velocity), subtract(point, load_vector(state.position))),
    )
