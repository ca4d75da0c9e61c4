"""The records that a walker's kernels share. A walker is a biped ragdoll under the walking controller.

Positions and velocities are in world axes and SI units, unless a field says otherwise. A walker's own axes
are right (X), forward (Y) and up (Z), and a heading is an angle anticlockwise from the world's +Y. The stance
leg is the one that bears the weight during a step, and the swing leg is the other. The neutral pose is
standing upright with the arms down.

Tuning numbers throughout this package are given for a person. For other sizes, lengths grow with `size`, and
times and speeds with its square root (Froude similarity).
"""

from typing import Annotated

import numpy as np

from ...runtime.arrays import Float2, Float3, Float4, Integers, Struct

# The values of `Walker.state`. A FALLING walker braces itself with its arms, and a FALLEN one is limp.
STANDING, STEPPING, FALLING, FALLEN = range(4)
LEFT, RIGHT = 0, 1
UPPER, LOWER, END = range(3)  # the parts of a limb: thigh, shin and foot, or upper arm, forearm and hand
HEEL, MIDSOLE, TOE = -1.0, 0.0, 1.0  # points along a sole, in half lengths from its middle
NO_PUNCH = -1.0
SELF_OVERLAP = 0.4  # of their radii, by which a walker's own limbs may overlap: much of a shape is clothes
PERSON_HIP_HEIGHT = 0.93  # m
REVERSE_SPEED = 0.4  # the fraction of its top speed at which a walker can go backwards

_LimbBodies = Annotated[Integers, np.dtype((np.int32, (2, 3)))]  # by side, and by UPPER, LOWER and END


class WalkerModel(Struct):
    """A walker's build, which does not change. Bodies are given by their indices in the simulation."""

    actor: int
    pelvis: int
    chest: int
    head: int
    legs: _LimbBodies
    arms: _LimbBodies  # -1 where it has no such part
    size: float  # the height of its hips over a person's
    com_height: float  # m: the height of its centre of mass when it stands
    sole_centre: Float3  # m, in its own axes: from the left ankle to the middle of that sole
    sole_half_width: float  # m
    sole_half_length: float  # m
    foot_spacing: float  # m between the middles of two feet that just pass each other
    hip_width: float  # m between the hip joints
    top_speed: float  # m/s on level ground
    rough_top_speed: float  # m/s on broken ground
    leg_length: float  # m from hip to ankle
    arm_splay: float  # rad from the vertical, at which hanging arms clear the hips
    arm_reach: float  # m from the shoulder to the knuckles
    elbow_lifts: Float2  # rad, by side: the extra bend that keeps what the arm carries off the ground


class WalkerCommand(Struct):
    """What is asked of a walker. All but `heading` are named after the fields of `GaitSettings`."""

    speed: float  # m/s; negative is backwards
    heading: float  # rad
    width: float  # a factor on the usual step width
    sneak: float  # 0 to 1, as are the next three
    march: float
    swagger: float
    assist: float


class Walker(Struct):
    """A walker's model and command, and the state of its controller."""

    model: WalkerModel
    command: WalkerCommand
    guard: float  # 0 to 1: how far its fists are raised
    punch_target: Float3  # m

    # Its estimate of its balance
    mass: float  # kg, less any limbs that have broken off
    centre: Float3  # m: its centre of mass
    velocity: Float3  # m/s of that, relative to the ground
    ground_velocity: Float3  # m/s, under the stance foot
    capture_point: Float3  # m: where it would have to stand to come to rest. Only X and Y count.
    centre_of_pressure: Float3  # m: where it means to press on the ground
    push_velocity: Float3  # m/s, at which something other than its own fall moves the capture point
    ground_load: float  # the fraction of its weight that the ground bears
    daze: float  # It grows with blows to the head, and above 1 the walker falls.
    difficulty: float  # 0 in a stroll, and 1 where the going is hard
    disturbance: float  # 1 just after a push, fading to 0
    roughness: float  # 0 on smooth ground, and 1 on broken ground
    ground_height: float  # m, under the stance foot

    # Its gait
    state: int
    since: float  # s since this state or this step began
    speed: float  # m/s: the commanded speed, within its limits of speed and acceleration
    speed_trim: float  # m/s added to the planned speed, so that the real speed comes out right
    heading: float  # rad: the commanded heading, within its limit of turning
    stance: int  # the side of the stance leg
    phase: float  # 0 at the start of a step and 1 at its planned end; more if the foot is late
    stance_heading: float  # rad: the stance foot's heading when it landed
    time_to_land: float  # s, by the plan
    hip_height: float  # m: the stance hip's planned Z
    hip_speed: float  # m/s, upwards
    hip_acceleration: float  # m/s², upwards
    toe_position: Float3  # m: the swing toe's planned position. Its height is planned apart from this.
    toe_velocity: Float3  # m/s, relative to the ground
    foothold: Float3  # m: where the middle of the swing sole is to land
    foothold_normal: Float3  # the ground's, there
    stance_normal: Float3  # the ground's, under the stance foot
    liftoff_height: float  # m: the swing toe's Z as it left the ground
    liftoff_pitch: float  # rad: the swing foot's pitch then, positive with the toe up
    liftoff_heading: float  # rad
    foothold_shift: float  # m, by which the foothold is moved forward to get it off an edge
    obstacle_height: float  # m, by which the ground on the way rises above both ends of the step
    step_start: Float3  # m: its centre of mass when the step began
    steps: int  # taken so far

    # Its boxing
    punch: float  # 0 to 1 in the course of a punch, and negative between punches
    fist: int  # the side that throws it
    punch_count: int


class SegmentModel(Struct):
    """What the controller knows of a body's build, beyond the simulation's own record."""

    neutral_rotation: Float4  # in the neutral pose, in the walker's axes
    bounding_radius: float  # m, without what it carries, which has no mass


class Segment(Struct):
    """The controller's record of one body. The array of them is indexed like the simulation's bodies."""

    model: SegmentModel
    is_overridden: int  # A bone's Motion drives it, and the controller does not.

    # Worked out afresh in every time step
    target_rotation: Float4  # in the world
    subtree_moment: Float3  # kg m: the sum of mass times position, over it and all that hangs on it
    subtree_mass: float  # kg
    torque: Float3  # N m fed forward to its joint, in world axes
