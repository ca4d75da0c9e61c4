"""The records that a walker's kernels share. Its own axes are right, forward and up."""

import numpy as np

from ...runtime.arrays import record_dtype

STANDING, STEPPING, FALLING, FALLEN = range(4)
LEFT, RIGHT = 0, 1
UPPER, LOWER, END = range(3)  # of a limb
GIVE = 0.4  # of their radii, by which its own limbs may overlap: much of a shape is clothes
HIP_HEIGHT = 0.93  # of the person that lengths and times are given for
BACKWARDS = 0.4  # the share of its top speed that it has in reverse

_LIMBS = np.dtype((np.int32, (2, 3)))

WALKER = record_dtype(
    # Its build
    actor=int,
    pelvis=int,
    chest=int,
    head=int,
    legs=_LIMBS,
    arms=_LIMBS,  # -1 where it has no such part
    size=float,  # its hips' height over a person's
    height=float,  # of its centre of mass
    sole=3,  # the middle of the left one, from the ankle
    sole_half=2,
    clearance=float,  # between the middles of two feet that just pass
    hip_width=float,
    fastest=float,  # m/s on the level
    careful=float,  # and on broken ground
    leg=float,  # from hip to ankle
    splay=float,  # the angle at which arms clear the hips
    arm_reach=float,
    elbow_lifts=2,  # the extra bends that keep what it carries off the ground
    # What is asked of it
    wanted_speed=float,
    wanted_heading=float,
    width=float,
    sneak=float,
    march=float,
    swagger=float,
    assist=float,
    guard=float,  # 1 has its fists up
    punch_at=3,
    # Its balance
    mass=float,
    centre=3,
    velocity=3,  # over the ground
    ground_velocity=3,
    capture=3,  # the point that it would have to stand on to stop
    pressure=3,
    shove=3,  # how fast something else is moving that point
    borne=float,  # the share of its weight that the ground bears
    daze=float,
    effort=float,  # 0 in a stroll, and 1 where the going is hard
    alarm=float,  # 1 just after a shove
    wariness=float,  # 1 on broken ground
    ground_height=float,
    # Its gait
    state=int,
    since=float,  # seconds in this state or step
    speed=float,
    trim=float,  # what the plan's speed needs added, for the real one to be right
    heading=float,
    stance=int,
    phase=float,
    planted=float,  # the standing foot's heading as it landed
    left=float,  # seconds until the foot lands
    hips=3,  # their planned height, speed and acceleration
    foot=3,  # the swinging toe's planned place
    foot_velocity=3,
    foothold=3,  # the middle of the sole
    foothold_up=3,
    stance_up=3,
    lifted=3,  # the toe's height, and the foot's pitch and heading, as it left the ground
    dodge=float,  # how far the foothold is moved along, off an edge
    hurdle=float,  # the highest ground on the way
    began_at=3,
    steps=int,
    punch=float,  # from 0 to 1 through one, or else negative
    fist=int,
    punches=int,
)

# Beside each body: how it is turned in the neutral pose, how it is to be, and the first moment of all on it.
# A body is overridden while a bone's Motion drives it, and the walk does not.
# The radius bounds the body without what it carries, which has no mass.
PART = record_dtype(neutral=4, aim=4, moment=3, load=float, torque=3, is_overridden=int, radius=float)
