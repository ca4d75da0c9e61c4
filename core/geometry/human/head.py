"""The figure's head and neck. The face is a relief on a loft, whose vertices crowd towards the front."""

import numpy as np

from ...runtime.arrays import Floats
from ..easing import smoothstep
from ..lofting import Surface, even_angles, profile, rings, stroke, superellipse
from .detail import Detail
from .outfits import Paint

_HEAD = (
    (1.47, 0.056, -0.042, 0.062, 0),
    (1.503, 0.054, -0.046, 0.06, 0),
    (1.511, 0.056, -0.074, 0.061, 0),
    (1.52, 0.059, -0.089, 0.063, 0),  # the chin
    (1.548, 0.066, -0.091, 0.074, 0),
    (1.585, 0.072, -0.091, 0.088, 0),
    (1.63, 0.075, -0.089, 0.097, 0),  # the eyes
    (1.675, 0.071, -0.088, 0.088, 0),  # Above this row, a hat always hides it.
    (1.715, 0.05, -0.06, 0.066, 0),
)
_CHIN, _FOREHEAD = 3, 7
_FACE_SPACING = {Detail.FULL: 0.0042, Detail.REDUCED: 0.011, Detail.LOW: 0.035, Detail.PROXY: 0.2}
_CROWDING = 0.66  # how much closer the columns are at the front
_SQUARENESS = 2.25
_JAW_RISE, _JAW_HEIGHT, _JAW_REACH = 0.03, 1.52, 0.04  # The jaw rises from the chin to below the ears.
_JAW_TAPER = 0.36  # by which the chin is narrower than the jaw's ring

# Gaussian bumps on each half of the face: X, Z, their radii along those, and their height
_FEATURES = (
    (0, 1.63, 0.008, 0.016, 0.005),  # the bridge of the nose
    (0, 1.609, 0.009, 0.013, 0.013),
    (0, 1.594, 0.0105, 0.0085, 0.017),  # its tip
    (0.014, 1.589, 0.0065, 0.0065, 0.009),  # a nostril's wing
    (0.027, 1.634, 0.018, 0.012, -0.011),  # an eye's socket
    (0.032, 1.632, 0.013, 0.008, 0.0065),  # and its lids
    (0.028, 1.652, 0.026, 0.008, 0.003),  # a brow
    (0.044, 1.604, 0.019, 0.016, 0.005),  # a cheekbone
    (0.048, 1.568, 0.015, 0.018, -0.002),
    (0, 1.566, 0.026, 0.017, 0.005),  # the teeth, under the lips
    (0, 1.567, 0.018, 0.0042, 0.004),
    (0, 1.562, 0.026, 0.0022, -0.003),  # between the lips
    (0, 1.556, 0.016, 0.0042, 0.0045),
    (0, 1.546, 0.018, 0.005, -0.0025),
    (0, 1.53, 0.019, 0.011, 0.005),  # the chin
)
# Patches of colour in the same form, each with the sRGB that it takes away
_COMPLEXION = (
    ((0, 1.5615, 0.02, 0.0068), (0.13, 0.3, 0.25)),  # the lips
    ((0.044, 1.598, 0.022, 0.018), (0.0, 0.1, 0.08)),  # cheeks and a nose that are red with cold
    ((0, 1.597, 0.014, 0.014), (0.0, 0.09, 0.07)),
    ((0.028, 1.634, 0.019, 0.011), (0.17, 0.2, 0.17)),  # the shade round an eye
    ((0.009, 1.5845, 0.005, 0.0028), (0.55, 0.62, 0.62)),  # a nostril
    ((0, 1.53, 0.06, 0.022), (0.13, 0.1, 0.06)),  # stubble
    ((0, 1.575, 0.026, 0.005), (0.12, 0.1, 0.06)),
)
_HAIRLINE = (-0.07, -0.035, -0.015, 0.02, 0.06), (1.68, 1.62, 1.585, 1.575, 1.552)  # its Z at each Y
_STUBBLE_WIDTH, _HAIR_ABSORBED = 0.008, (0.66, 0.68, 0.7)
_EYE_X, _EYE_Z, _EYE_HALF_WIDTH, _UPPER_LID, _LOWER_LID = 0.032, 1.632, 0.0135, 0.0048, 0.0038
_IRIS = (0.0058, (0.33, 0.3, 0.24)), (0.0022, (0.08, 0.08, 0.08))  # the radius and tint of it and the pupil
_BROW_XS, _BROW_ZS = (0.011, 0.02, 0.032, 0.044, 0.055), (1.6465, 1.649, 1.651, 1.6505, 1.646)
_BROW_HALF_HEIGHTS = 0.0014, 0.0027, 0.0026, 0.0019, 0.0004
_MOUTH = (-0.023, 1.5622), (-0.012, 1.5616), (0, 1.5612), (0.012, 1.5616), (0.023, 1.5622)
_MOUTH_TINT = 0.45, 0.3, 0.3
_LIFT = 0.0004  # of the eyes and brows, off the skin


def head(detail: Detail) -> Surface:
    """Return the head. A proxy has its hat painted on."""
    surface = Surface()
    is_proxy = detail is Detail.PROXY
    rows = profile(_HEAD[: _FOREHEAD + 1], _FACE_SPACING[detail], [_CHIN])
    if is_proxy:
        rows = np.array([_HEAD[1], _HEAD[-3]])
    angles = even_angles(5 if is_proxy else detail.columns + detail.columns // 4)
    angles = angles if is_proxy else angles - _CROWDING * np.sin(angles)
    points = rings(np.vstack([rows, _HEAD[-1]]), superellipse(angles, _SQUARENESS))
    x, y, z = np.moveaxis(points, -1, 0)
    on_jaw = np.exp(-(((z - _JAW_HEIGHT) / _JAW_REACH) ** 2))
    x *= 1 - _JAW_TAPER * on_jaw * smoothstep(y, -0.02, -0.09)
    z += _JAW_RISE * on_jaw * smoothstep(y, -0.085, 0.01)
    is_in_front = y < 0
    for *bump, height in _FEATURES:
        y -= height * _bump(x, z, *bump) * is_in_front
    paints = np.full((len(rows), 1), Paint.SKIN)
    paints[-1] = Paint.HAT
    grid = surface.loft(points, paints)
    surface.cap(grid[-1], Paint.HAT)
    on_hair = smoothstep(z - np.interp(y, *_HAIRLINE), -_STUBBLE_WIDTH, _STUBBLE_WIDTH)
    surface.tints[grid] *= 1 - on_hair[..., None] * _HAIR_ABSORBED
    for patch, absorbed in _COMPLEXION:
        surface.tints[grid] *= 1 - (_bump(x, z, *patch) * is_in_front)[..., None] * absorbed
    if detail.is_at_least(Detail.REDUCED):
        surface.decal(stroke(_MOUTH, 0.0011), Paint.SKIN, _LIFT, tint=_MOUTH_TINT)
        for sign in (-1, 1):
            _add_eye(surface, sign)
    return surface


def _bump(x: Floats, z: Floats, centre_x: float, centre_z: float, radius_x: float, radius_z: float) -> Floats:
    """Return a Gaussian that is 1 at its centre, and at that centre's mirror image."""
    return np.exp(-(((np.abs(x) - centre_x) / radius_x) ** 2) - ((z - centre_z) / radius_z) ** 2)


def _band(x: Floats, low: Floats, high: Floats) -> Floats:
    """Return the (3, points, 2) grid of X and Z between two curves."""
    return np.stack(np.broadcast_arrays(x, np.linspace(low, high, 3)), axis=-1)


def _add_eye(surface: Surface, sign: int) -> None:
    """Add the white, iris, lashes and brow of the eye on this side of X."""
    across = -np.cos(np.linspace(0, np.pi, 9))
    opening = 1 - 0.97 * across**2
    x = sign * (_EYE_X + _EYE_HALF_WIDTH * across)
    lid = _EYE_Z + _UPPER_LID * opening**0.75
    surface.decal(
        _band(x, _EYE_Z - _LOWER_LID * opening, lid), Paint.EYE, _LIFT, tint=0.7 + 0.3 * opening[:, None]
    )
    for radius, tint in _IRIS:
        half_heights = radius * np.sqrt(opening)
        low = _EYE_Z + np.maximum(0.001 - half_heights, -_LOWER_LID)
        high = _EYE_Z + np.minimum(0.001 + half_heights, _UPPER_LID)
        surface.decal(_band(sign * _EYE_X + radius * across, low, high), Paint.EYE, _LIFT, tint=tint)
    surface.decal(_band(x, lid - 0.0006, lid + 0.001), Paint.HAIR, _LIFT)
    brow = _band(
        sign * np.array(_BROW_XS),
        *(np.add(_BROW_ZS, np.multiply(way, _BROW_HALF_HEIGHTS)) for way in (-1, 1)),
    )
    surface.decal(brow, Paint.HAIR, 2 * _LIFT)
