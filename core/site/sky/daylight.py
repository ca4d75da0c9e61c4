"""The colours of the sun, the sky and the clouds, by the sun's elevation.

Colours are linear RGB, in Blender's units. They are exposed as a photographer would: from noon to a moonlit
night the light falls by six stops, not nineteen, so every hour renders well with the view's exposure at 0.

The sky's radiance is a *base*, which depends only on the height of a direction, plus a *glow*, which is
scattered forwards and so also depends on the angle to the sun.
"""

from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Floats

MOON_ELEVATION = 28.0  # degrees. The moon is full, so it stands opposite the sun.
_MOONRISE = -7.0, -13.0  # the sun's elevations between which moonlight and stars fade in
_MOONLIGHT = 0.42, 0.56, 0.8
_MOONLIT_CLOUD = 0.10, 0.125, 0.17
_LAMPS_LIT = 3.0, -2.0  # the sun's elevations between which people turn their lights on

# The sun's elevation in degrees, and then the colours of the zenith, the sky at 10°, and the horizon.
_BASE = (
    (-16, (0.003, 0.007, 0.022), (0.007, 0.016, 0.045), (0.020, 0.034, 0.072)),
    (-9, (0.006, 0.018, 0.080), (0.014, 0.040, 0.140), (0.036, 0.066, 0.170)),
    (-4, (0.028, 0.075, 0.290), (0.075, 0.145, 0.430), (0.190, 0.200, 0.400)),
    (0, (0.038, 0.088, 0.290), (0.220, 0.230, 0.450), (0.340, 0.310, 0.490)),
    (4, (0.038, 0.095, 0.290), (0.170, 0.250, 0.480), (0.580, 0.440, 0.450)),
    (10, (0.035, 0.105, 0.340), (0.150, 0.300, 0.600), (0.700, 0.640, 0.660)),
    (25, (0.026, 0.110, 0.450), (0.120, 0.330, 0.880), (0.600, 0.850, 1.280)),
    (60, (0.026, 0.110, 0.450), (0.120, 0.320, 0.850), (0.570, 0.810, 1.220)),
)
# The elevation, the glow's colour on the horizon, its width round the sun, and its height.
_GLOW = (
    (-16, (0.001, 0.001, 0.001), 0.25, 0.06),
    (-9, (0.20, 0.10, 0.03), 0.25, 0.06),
    (-4, (2.0, 0.70, 0.10), 0.20, 0.08),
    (0, (4.0, 1.15, 0.16), 0.1, 0.1),
    (4, (4.2, 1.6, 0.28), 0.05, 0.13),
    (10, (3.2, 1.7, 0.5), 0.03, 0.25),
    (25, (1.7, 1.55, 1.3), 0.018, 1.5),
    (60, (1.3, 1.2, 1.1), 0.015, 4.0),
)
# The elevation, and the sun's irradiance. A high sun strikes the ground squarely, so it is given less.
_SUNLIGHT = (
    (-3.5, (0.001, 0.001, 0.001)),
    (-2, (1.5, 0.32, 0.25)),
    (0, (6.5, 1.7, 0.85)),
    (4, (10.5, 4.8, 1.7)),
    (10, (11.5, 7.6, 3.9)),
    (25, (9.4, 8.7, 7.5)),
    (60, (6.4, 6.1, 5.7)),
)
_LOW_SKY = 0.174  # the Z of a direction 10° up
_GLOW_HEIGHTS = 0.85, 1.15, 1.9  # of red, green and blue, so that the glow whitens upwards
_BELOW_HORIZON = 0.50, 0.58, 0.70  # the colour straight down, as a fraction of the horizon's
_BELOW_FALLOFF = 0.22  # in the Z of a direction
_CLOUD_ALBEDO = 0.34  # a cloud's brightest radiance, over the sun's irradiance
_CUMULUS_LEAD, _CIRRUS_LEAD = 1.0, 3.0  # degrees by which the sun stands higher for them
_SHADE_GREYNESS = 0.35

_OVERCAST_TRANSMISSION = 0.58  # of the light on level ground
_OVERCAST_TINT = 0.93, 1.0, 1.13
_OVERCAST_GREYNESS = 0.85
_OVERCAST_PROFILE = 1.3, 0.8, 0.72  # at the zenith, at 10° and on the horizon
_OVERCAST_SUN, _OVERCAST_GLOW, _OVERCAST_CLOUD = 0.14, 0.15, 0.5


@dataclass(frozen=True)
class Daylight:
    """The light at one time of day."""

    base_colors: Floats  # (3, 3): the zenith, the sky at 10°, and the horizon
    glow_color: Floats  # on the horizon, under the sun
    glow_width: float  # one minus the cosine of the angle from the sun at which the glow has halved
    glow_height: float  # the Z of a direction at which it has fallen by a factor of e
    sunlight: Floats  # irradiance
    moonlight: Floats  # irradiance
    cloud_light: Floats  # the radiance of a cloud's or a snowfield's lit side
    cloud_shade: Floats  # and that of its shaded side
    cirrus_color: Floats
    darkness: float  # from 0 to 1, as the moon and the stars come out
    lamps: float  # from 0 to 1, as windows light up

    def base(self, heights: Floats) -> Floats:
        """Return the (..., 3) base colours of directions that have these Zs."""
        rise, middle = np.sqrt(heights.clip(0))[..., None], np.sqrt(_LOW_SKY)
        zenith, low, horizon = np.log(self.base_colors)
        upper = 1 - (1 - ((rise - middle) / (1 - middle)).clip(0)) ** 2
        lower = (rise / middle).clip(0, 1) ** 1.5
        above = np.exp(horizon + lower * (low - horizon) + upper * (zenith - low))
        depth = 1 - np.exp(heights.clip(None, 0) / _BELOW_FALLOFF)[..., None]
        return above * (1 + depth * np.subtract(_BELOW_HORIZON, 1))

    def glow(self, heights: Floats) -> Floats:
        """Return the (..., 3) colours of the glow at these Zs, before it is weakened away from the sun."""
        return self.glow_color * np.exp(
            -np.abs(heights)[..., None] / np.multiply(self.glow_height, _GLOW_HEIGHTS)
        )


def daylight_at(elevation: float, is_overcast: bool = False, exposure: float = 0.0) -> Daylight:
    """Return the light when the sun is this many degrees up. `exposure` is in stops."""
    base = np.array([_interpolated(_BASE, column, elevation) for column in (1, 2, 3)])
    glow = _interpolated(_GLOW, 1, elevation)
    darkness = float(np.interp(-elevation, np.negative(_MOONRISE), (0, 1)))
    sun, cumulus, cirrus = (
        _interpolated(_SUNLIGHT, 1, elevation + lead) for lead in (0, _CUMULUS_LEAD, _CIRRUS_LEAD)
    )
    moon, moonlit = darkness * np.array([_MOONLIGHT, _MOONLIT_CLOUD])
    shade = _greyed(base.mean(axis=0), _SHADE_GREYNESS)
    cumulus, cirrus = _CLOUD_ALBEDO * cumulus + moonlit, _CLOUD_ALBEDO * cirrus / 2 + moonlit / 2 + shade
    if is_overcast:
        on_ground = sun * max(np.sin(np.radians(elevation)), 0) / np.pi + shade
        shade = _OVERCAST_TRANSMISSION * _greyed(on_ground, _OVERCAST_GREYNESS * (1 - darkness))
        shade *= _OVERCAST_TINT
        base = np.outer(_OVERCAST_PROFILE, shade)
        sun, moon, glow = _OVERCAST_SUN * sun, _OVERCAST_SUN * moon, _OVERCAST_GLOW * glow
        cumulus = cirrus = _OVERCAST_CLOUD * shade
        shade, darkness = _OVERCAST_CLOUD * shade, 0.0
    gain = 2.0**exposure
    return Daylight(
        gain * base,
        gain * glow,
        float(_interpolated(_GLOW, 2, elevation)[0]),
        float(_interpolated(_GLOW, 3, elevation)[0]),
        gain * sun,
        gain * moon,
        gain * cumulus,
        gain * shade,
        gain * cirrus,
        darkness,
        lamps=float(np.interp(-elevation, np.negative(_LAMPS_LIT), (0, 1))),
    )


def _interpolated(table: tuple[tuple[object, ...], ...], column: int, elevation: float) -> Floats:
    """Return a table's value at an elevation. Light changes by factors, so its logarithm is interpolated."""
    elevations = np.array([row[0] for row in table], float)
    logarithms = np.log(np.array([row[column] for row in table], float)).reshape(len(table), -1)
    return np.exp([np.interp(elevation, elevations, channel) for channel in logarithms.T])


def _greyed(color: Floats, fraction: float) -> Floats:
    return color + fraction * (color.mean() - color)
