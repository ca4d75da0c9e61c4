"""The masses, girths and ranges of motion of the human body.

Masses are de Leva's (1996) for men. Ranges are clinical ones, in degrees, narrowed where a ragdoll looked
boneless. A limb's side bend is positive outward.
"""

from typing import NamedTuple

from .limbs import JointLimits


class BodySegment(NamedTuple):
    """One rigid part of the body."""

    role: str
    mass_percent: float  # of the whole body
    half_girth: tuple[float, float]  # across and in depth, in body lengths
    shape: str  # the kind that is fitted to its skin


PELVIS = BodySegment("Pelvis", 11.17, (0.095, 0.062), "BOX")
ABDOMEN = BodySegment("Abdomen", 16.33, (0.085, 0.06), "BOX")
CHEST = BodySegment("Chest", 15.96, (0.095, 0.066), "BOX")
NECK = BodySegment("Neck", 1.2, (0.03, 0.03), "CAPSULE")
HEAD = BodySegment("Head", 5.74, (0.048, 0.055), "AUTO")
TRUNK = PELVIS, ABDOMEN, CHEST
LEG = (
    BodySegment("Thigh", 14.16, (0.044, 0.044), "CAPSULE"),
    BodySegment("Shin", 4.33, (0.03, 0.03), "CAPSULE"),
    BodySegment("Foot", 1.37, (0.027, 0.02), "BOX"),
)
ARM = (
    BodySegment("Upper Arm", 2.71, (0.027, 0.027), "CAPSULE"),
    BodySegment("Forearm", 1.62, (0.022, 0.022), "CAPSULE"),
    BodySegment("Hand", 0.61, (0.024, 0.013), "BOX"),
)

# A spine or a neck has two joints, or if it is short, one with wider limits.
SPINE_LIMITS = JointLimits(bend=(-10.0, 32.0), side=(-15.0, 15.0), twist=(-18.0, 18.0))
SHORT_SPINE_LIMITS = JointLimits(bend=(-15.0, 48.0), side=(-22.5, 22.5), twist=(-27.0, 27.0))
NECK_LIMITS = JointLimits(bend=(-22, 26), side=(-18, 18), twist=(-30, 30))
SHORT_NECK_LIMITS = JointLimits(bend=(-45, 50), side=(-35, 35), twist=(-60, 60))
HIP_LIMITS = JointLimits(bend=(-12, 115), side=(-20, 45), twist=(-35, 35))
KNEE_BEND = (0, 135)
ANKLE_LIMITS = JointLimits(bend=(-45, 35), side=(-20, 20))
SHOULDER_LIMITS = JointLimits(bend=(-25, 125), side=(-95, 75), twist=(-65, 65))  # from a T-pose, and upward
ELBOW_BEND = (0, 140)
WRIST_LIMITS = JointLimits(bend=(-55, 60), side=(-22, 22))
