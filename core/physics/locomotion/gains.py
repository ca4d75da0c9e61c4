"""The controller's numbers, for a person: metres, seconds, and torques over weight times size.

A triple is for a stroll, for hard going, and for just after a shove. They were found by CMA-ES on
the courses of `benchmarks/walks.py`, for a balance of few falls and an upright, quiet walk, and they
depend on each other: after changing any, run `python dev.py bench walk`.
"""

from ...runtime.arrays import Record
from ...runtime.kernels import inline


@inline
def gain(walker: Record, values: tuple[float, float, float]) -> float:
    calm = values[0] + walker.effort * (values[1] - values[0])
    return calm + walker.alarm * (values[2] - calm)


# Steps
STEP_TIME = 0.58, 0.58, 0.625  # at no speed
QUICKENING = 0.1  # less, for each m/s
QUICKENING_UP = 0.32  # and by the slope
QUICKENING_DOWN = 0.35
LONGEST_STEP = 0.72
STEP_WIDTH = 0.139, 0.139, 0.286
EAGERNESS = 1.06, 1.14, 1.21  # the plan's speed, over that wanted
EAGERNESS_UP = 0.483  # m/s more, by the slope
EAGERNESS_DOWN = -0.258
LEAD_UP = -0.0797  # how far further ahead it lets itself fall, by the slope
SLOWING = 1.9  # of its top speed, by the slope
LEARNING = 0.17  # of a step's error in speed
MOST_TRIM = 0.816

# Sensing its fall
SPIN = 1.09, 1.09, 0.969  # how much its spin counts
LOAD_RATE = 90.0
SHOVE_RATE = 11.9
FORESIGHT = 0.0551  # how long a shove is expected to go on

# The standing sole
ROLL = 0.8, 0.768, 0.91  # from heel to toe, in half soles
PRESSING = 1.52, 1.39, 2.87  # on the capture point's error
EDGE = 0.716  # the share of the sole that it presses in
TRUST = 0.318  # and the share that its plans count on

# Choosing a foothold: the leg's limits, and then what each fault costs
REACH = 0.5
SINKING = 0.214, 0.214, 0.25  # the share of gravity at which the hips can drop
SLACK = 0.0617
SHORTEST_TIME = 0.107
FOOT_SPEED = 4.69, 4.69, 3.85
CROSSING = 0.0964  # how far past the other foot counts as across it
COMMITTED = 0.0462  # how long before it lands a foothold is fixed
COST_OF_LENGTH = 0.102
COST_OF_CROSSING = 0.0198
COST_OF_MISSING = 13.2
COST_OF_HURRY = 0.32, 0.32, 0.293
COST_OF_RUSH = 0.0424
LEDGE = 0.0363  # the least that it will not step across
DODGE_PHASE = 0.287
MOST_DODGE = 1.18  # in half soles

# The swinging foot's path
LIFT_PHASE = 0.126, 0.137, 0.0
TOP_PHASE = 0.356, 0.281, 0.468
LAND_PHASE = 0.883, 0.954, 1.04
CLIMB_PHASE = 0.157
DROP_PHASE = 0.24
LIFT = 0.111, 0.0669, 0.162
HEEL_OFF = 0.209, 0.688, 0.123  # radians
HEEL_STRIKE = 0.16, 0.227, 0.136
DESCENT = 0.2, 0.337, 1.15  # m/s, once it should have landed
LATE_DESCENT = 1.5  # and more, once the step is overdue
FOOT_ACCELERATION = 77.2, 77.2, 70.3
SWING_RATE = 33.8, 31.1, 29.1
SWING_TORQUE = 0.334, 0.334, 0.58
LIMB_OVERLAP = 0.03  # on top of what their shapes give

# The hips' height
EXTENSION = 0.995, 0.977, 0.931  # of the standing leg
CROUCH_UP = 0.129
CROUCH_DOWN = 0.185
ANKLE_RISE_UP = -0.425
ANKLE_RISE_DOWN = 0.26
HEEL_RISE = 0.0216, 0.0, 0.0
BOB = 0.045, 0.0185, 0.0185
BOB_SHAPE = 1.4, 1.65, 1.65
HEIGHT_RATE = 32.5, 7.09, 7.87
MOST_RISING = 0.381  # shares of gravity
MOST_SINKING = 0.457, 0.6, 0.6
THRUST = 1.4, 0.917, 0.859  # a factor on that acceleration, as it is fed forward

# The standing leg
FOOTING = 0.5  # the share of its weight on a foot that can be relied on
LEAST_FOOTING = 0.153
REACH_FOR_GROUND = 0.01
PELVIS_RATE = 26.4, 6.5, 12.5
PELVIS_TORQUE = 0.566, 0.566, 0.694
YAW = 0.68, 0.979, 1.23  # a factor on the pelvis's rate
YAW_GRIP = 0.2, 0.28, 0.385
REACTION = 1.1, 0.627, 0.5  # the share of the swinging hip's torque that it answers
YAW_REACTION = 0.227, 0.6, -0.518
UNSPINNING = 0.203
FREE_SPIN = 0.08  # radians
KNEE_RATE = 16.0, 16.4, 25.7
BUCKLING = 1.49, 0.731, 0.55  # how much of its load the knee may give up
LEAST_BUCKLING = 0.0289
ANKLE_RATE = 0.541, 5.76, 5.44
ANKLE_DAMPING = 0.0419, 0.0281, 0.0309
PUSH_PHASE = 0.541, 0.662, 0.662
PUSH_OFF = 2.05, 2.85, 3.12

# Trunk and arms, in radians
LEAN = 0.0469
LEAN_UP = 1.3
HIP_TURN = 0.08
CHEST_TURN = 0.09
ARM_SWING = 0.42
ARM_LEAD = 0.19, 0.0669, 0.0669  # of a step
SPINE_RATE = 34.0, 30.9, 7.87
ARM_RATE = 14.0, 14.0, 6.01
