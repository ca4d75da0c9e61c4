"""The tuned gains of the walking controller, for a person.

A gain with three values is scheduled: they hold in a stroll, where the going is hard, and just after a push.
`scheduled` blends them.

Units: a slope is the sine of the ground's angle, and phase goes from 0 to 1 through a step. A frequency is
that of a critically damped spring. Relative speed is 1 at 1.3 m/s. W is the walker's weight times one metre,
which is 690 N m for a person of 70 kg. The capture point is where the walker would have to stand to stop.

The values were found by CMA-ES, for few falls and an upright, quiet walk, and they depend on each other.
`python dev.py tune` searches on from here. After changing any, run `python dev.py bench walk`.
"""

from ...runtime.kernels import inline
from .state import Walker


@inline
def scheduled(walker: Walker, values: tuple[float, float, float]) -> float:
    """Return a scheduled gain's present value, by the walker's difficulty and disturbance (each 0 to 1)."""
    stroll, hard_going, pushed = values
    undisturbed = stroll + walker.difficulty * (hard_going - stroll)
    return undisturbed + walker.disturbance * (pushed - undisturbed)


# The usual step
STEP_PERIOD = 0.58, 0.58, 0.625  # s, at no speed
PERIOD_CUT_PER_SPEED = 0.1  # s less for each m/s
PERIOD_CUT_UPHILL = 0.32  # s less for each unit of slope
PERIOD_CUT_DOWNHILL = 0.35  # s less for each unit of slope
MAX_STEP_LENGTH = 0.72  # m; at higher speeds the period shrinks to keep to it
STEP_WIDTH = 0.139, 0.139, 0.286  # m between the middles of the soles
PLANNED_SPEED_FACTOR = 1.06, 1.14, 1.21  # the speed that steps are planned for, over the speed wanted
PLANNED_SPEED_UPHILL = 0.483  # m/s more for each unit of slope
PLANNED_SPEED_DOWNHILL = -0.258  # m/s more for each unit of slope
CAPTURE_LEAD_UPHILL = -0.0797  # m for each unit of slope, by which the foot lands further behind that point
SLOPE_SLOWDOWN = 1.9  # the fraction of the top speed that is lost for each unit of slope
SPEED_TRIM_GAIN = 0.17  # the fraction of a step's error in speed that is added to the planned speed
MAX_SPEED_TRIM = 0.816  # m/s that can be added in that way

# State estimation
ANGULAR_MOMENTUM_WEIGHT = 1.09, 1.09, 0.969  # a factor on angular momentum's part in the capture point
LOAD_FILTER_RATE = 90.0  # 1/s, of the low-pass filter on the load that the ground bears
PUSH_FILTER_RATE = 11.9  # 1/s, of the low-pass filter on the capture point's unexplained velocity
PUSH_HORIZON = 0.0551  # s for which a push is expected to go on

# The centre of pressure, in the stance sole
MAX_SOLE_ROLL = 0.8, 0.768, 0.91  # half lengths of the sole that it travels in a step, from heel to toe
PRESSURE_GAIN = 1.52, 1.39, 2.87  # m that it moves for each metre of the capture point's error
USABLE_SOLE = 0.716  # the fraction of the sole's width and length within which it stays
PLANNED_SOLE = 0.318  # the fraction of the sole that the choice of a foothold counts on

# The leg's limits, in choosing a foothold
MAX_REACH = 0.5  # m in plan, from the swing hip to the ankle
PLANNED_SINKING = 0.214, 0.214, 0.25  # the fraction of gravity at which the hips are taken to be able to drop
REACH_SLACK = 0.0617  # m by which the hips are taken to be lower than that
MIN_STEP_TIME = 0.107  # s
MAX_FOOT_SPEED = 4.69, 4.69, 3.85  # m/s on average, above which a foothold has a cost
CROSSOVER_DISTANCE = 0.0964  # m inside the closest spacing of the feet, from which a step crosses over
COMMIT_TIME = 0.0462  # s before landing, from which the foothold is fixed
MIN_LEDGE = 0.0363  # m between the ground at heel and toe, from which the foothold is moved off the edge
SHIFT_PHASE = 0.287  # the phase from which it may be moved
MAX_FOOTHOLD_SHIFT = 1.18  # half lengths of the sole, by which it may be moved

# The costs of a foothold, relative to 1 for each m² of squared error in the step's width
COST_OF_LENGTH = 0.102  # for each m² of squared error in the step's length
COST_OF_CROSSOVER = 0.0198  # for a step that crosses over
COST_OF_MISSING = 13.2  # for each m² of squared distance from the foothold that restores balance
COST_OF_RETIMING = 0.32, 0.32, 0.293  # for the squared change in the time of landing, in periods
COST_OF_FOOT_SPEED = 0.0424  # for each (m/s)² of squared excess over MAX_FOOT_SPEED

# The swing foot
LIFTOFF_PHASE = 0.126, 0.137, 0.0  # the phase at which it starts to travel; it starts to rise at half of this
APEX_PHASE = 0.356, 0.281, 0.468  # the phase at which it is highest
TOUCHDOWN_PHASE = 0.883, 0.954, 1.04  # the phase at which it should be down again
STEP_UP_PHASE = 0.157  # the phase by which it has risen to the level of a higher foothold
STEP_DOWN_PHASE = 0.24  # the phase from which it sinks to the level of a lower foothold
FOOT_LIFT = 0.111, 0.0669, 0.162  # m: the height of its arc
HEEL_OFF_PITCH = 0.209, 0.688, 0.123  # rad of heel lift as it leaves, at a relative speed of 1
HEEL_STRIKE_PITCH = 0.16, 0.227, 0.136  # rad of toe lift as it lands, at a relative speed of 1
DESCENT_SPEED = 0.2, 0.337, 1.15  # m/s, at which it goes on down after TOUCHDOWN_PHASE
LATE_DESCENT_SPEED = 1.5  # m/s more, after phase 1
MAX_FOOT_ACCELERATION = 77.2, 77.2, 70.3  # m/s², in plan
SWING_FREQUENCY = 33.8, 31.1, 29.1  # rad/s, of the swing leg's joints
MAX_SWING_TORQUE = 0.334, 0.334, 0.58  # W, at the hip and the knee
LIMB_OVERLAP = 0.03  # m by which its own limbs may overlap, on top of a fraction of their radii

# The height of the hips
LEG_EXTENSION = 0.995, 0.977, 0.931  # the stance leg's length, as a fraction of its length when straight
CROUCH_UPHILL = 0.129  # taken off that fraction for each unit of slope
CROUCH_DOWNHILL = 0.185  # taken off that fraction for each unit of slope
ANKLE_RISE_UPHILL = -0.425  # sole lengths added to the stance ankle's height for each unit of slope
ANKLE_RISE_DOWNHILL = 0.26  # sole lengths added to the stance ankle's height for each unit of slope
HEEL_RISE = 0.0216, 0.0, 0.0  # m that a raised heel adds to the stance leg, at a relative speed of 1
MAX_BOB = 0.045, 0.0185, 0.0185  # the hips' rise in mid-step, as a fraction of gravity times period²
BOB_EXPONENT = 1.4, 1.65, 1.65  # the power of the sine that shapes that rise
HEIGHT_FREQUENCY = 32.5, 7.09, 7.87  # rad/s, with which the planned height follows its target
MAX_RISING = 0.381  # the planned upward acceleration, as a fraction of gravity
MAX_SINKING = 0.457, 0.6, 0.6  # the planned downward acceleration, as a fraction of gravity
HEIGHT_FEEDFORWARD = 1.4, 0.917, 0.859  # a factor on that acceleration, as it goes into the leg's force

# The stance leg. Its footing goes up to 1 as the ground takes the weight.
FULL_FOOTING_LOAD = 0.5  # the fraction of the weight on the ground at which the footing is 1
MIN_FOOTING = 0.153  # the footing of a foot in the air, as a fraction of full footing
GROUND_SEARCH = 0.01  # m by which a leg with no footing is lengthened
PELVIS_FREQUENCY = 26.4, 6.5, 12.5  # rad/s, with which the hip holds the pelvis upright
MAX_PELVIS_TORQUE = 0.566, 0.566, 0.694  # W, for that
YAW_GAIN = 0.68, 0.979, 1.23  # a factor on that torque about the vertical
YAW_FRICTION = 0.2, 0.28, 0.385  # the coefficient of friction that limits the torque about the vertical
SWING_REACTION = 1.1, 0.627, 0.5  # the fraction of the swing hip's torque that the stance hip cancels
SWING_YAW_REACTION = 0.227, 0.6, -0.518  # a further factor on that, about the vertical
FOOT_YAW_STIFFNESS = 0.203  # W/rad, with which the hip turns back a foot that has spun on the ground
FOOT_YAW_DEADBAND = 0.08  # rad of such spin that are ignored
KNEE_FREQUENCY = 16.0, 16.4, 25.7  # rad/s, with which the knee follows the planned height
KNEE_YIELD = 1.49, 0.731, 0.55  # the knee's greatest bending torque, over the torque that bears its load
MIN_KNEE_YIELD = 0.0289  # W added to that limit
ANKLE_LEVELLING_RATE = 0.541, 5.76, 5.44  # rad/s for each radian between the sole and the ground
ANKLE_DAMPING = 0.0419, 0.0281, 0.0309  # W for each rad/s of error in the foot's angular velocity
PUSH_OFF_PHASE = 0.541, 0.662, 0.662  # the phase from which the heel may rise
PUSH_OFF_GAIN = 2.05, 2.85, 3.12  # rad of heel lift for each half length of the sole that the leg is short by

# The trunk and the arms
LEAN = 0.0469  # rad forward, at a relative speed of 1
LEAN_PER_SLOPE = 1.3  # rad forward for each unit of slope
PELVIS_TWIST = 0.08  # rad each way, at a relative speed of 1
CHEST_TWIST = 0.09  # rad each way against the pelvis, at a relative speed of 1
ARM_SWING = 0.42  # rad each way, at a relative speed of 1
ARM_PHASE_LEAD = 0.19, 0.0669, 0.0669  # the phase by which the arms' targets are ahead of the legs
SPINE_FREQUENCY = 34.0, 30.9, 7.87  # rad/s, of every joint that is in no arm or leg
ARM_FREQUENCY = 14.0, 14.0, 6.01  # rad/s, of the arms' joints
