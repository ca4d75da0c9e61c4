"""The model of a jumping ski. Its origin is on the snow under the ankle, its tip is +Y, and Z is up."""

from ...geometry.human.gear import planks
from ...geometry.human.outfits import JUMP_SUIT, Paint
from ...geometry.rigged_models import RiggedMesh

SKI_THICKNESS = 0.02  # metres, under the boot

# Cross-sections from the tail: Y, half the width, the height of the underside, the thickness and the paint.
# The ski is 145% of the jumper's height, and 57% of it is ahead of the foot, as the rules allow.
_SKI = (
    (-1.104, 0.04, 0.014, 0.005, Paint.TRIM),
    (-1.09, 0.054, 0.011, 0.006, Paint.TRIM),
    (-0.98, 0.057, 0.002, 0.008, Paint.SKI),
    (-0.62, 0.055, 0.002, 0.013, Paint.TRIM),
    (-0.56, 0.055, 0.002, 0.014, Paint.SKI),
    (-0.15, 0.053, 0.002, 0.018, Paint.SKI),
    (0.3, 0.053, 0.002, 0.018, Paint.SKI),
    (0.72, 0.055, 0.002, 0.013, Paint.TRIM),
    (0.75, 0.055, 0.002, 0.012, Paint.SKI),
    (0.79, 0.055, 0.002, 0.012, Paint.TRIM),
    (1.02, 0.056, 0.002, 0.009, Paint.BIB),
    (1.08, 0.057, 0.002, 0.008, Paint.SKI),
    (1.22, 0.057, 0.005, 0.007, Paint.SKI),
    (1.32, 0.057, 0.018, 0.006, Paint.SKI),
    (1.39, 0.054, 0.038, 0.006, Paint.SKI),
    (1.435, 0.042, 0.057, 0.005, Paint.SKI),
    (1.457, 0.024, 0.069, 0.005, Paint.SKI),
    (1.463, 0.008, 0.072, 0.005, Paint.SKI),
)
_BINDING = (  # a heel block, a plate, and a clamp for the toe
    (-0.17, 0.016, 0.018, 0.004, Paint.METAL),
    (-0.15, 0.022, 0.018, 0.034, Paint.METAL),
    (-0.1, 0.026, 0.018, 0.038, Paint.TRIM),
    (-0.085, 0.028, 0.018, 0.005, Paint.TRIM),
    (0.185, 0.036, 0.018, 0.005, Paint.METAL),
    (0.2, 0.04, 0.018, 0.03, Paint.METAL),
    (0.235, 0.032, 0.018, 0.028, Paint.TRIM),
    (0.31, 0.018, 0.018, 0.006, Paint.TRIM),
)


def jumping_ski() -> RiggedMesh:
    """Return a ski with its binding."""
    return RiggedMesh.of_surface(planks(_SKI, _BINDING), JUMP_SUIT)
