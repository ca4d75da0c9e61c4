"""What a user can choose about the sky, and the presets."""

from ...runtime.settings import Settings, setting


class WeatherSettings(Settings):
    """What the sky shows, wherever the sun stands."""

    clouds: str = setting(
        "SCATTERED",
        "Clouds",
        "How much of the sky has cumulus. An overcast sky hides the sun",
        choices={
            "NONE": "None",
            "FEW": "Few",
            "SCATTERED": "Scattered",
            "BROKEN": "Broken",
            "OVERCAST": "Overcast",
        },
    )
    cirrus: float = setting(0.15, "Cirrus", "How much high, thin cloud there is", maximum=1)
    fog: float = setting(
        0.0, "Valley Fog", "The fraction of the terrain's height that fog fills. 0 is none", maximum=1
    )
    horizon: str = setting(
        "AUTO",
        "Horizon",
        "What lies beyond the terrain. Automatic is Mountains round a mountain, and otherwise Hills",
        choices={"AUTO": "Automatic", "MOUNTAINS": "Mountains", "HILLS": "Hills", "EMPTY": "Empty"},
    )
    exposure: float = setting(
        0.0, "Exposure", "Stops by which the sky and its sun are brighter", minimum=-5, maximum=5
    )


class SunAngles(Settings):
    """Where the sun stands."""

    sun_elevation: float = setting(
        27.0,
        "Sun Elevation",
        "The sun's angle above the horizon. Twilight lasts until about -12",
        minimum=-90,
        maximum=90,
        unit="°",
    )
    sun_azimuth: float = setting(
        180.0, "Sun Azimuth", "The direction to the sun, clockwise from the Y axis", maximum=360, unit="°"
    )


class SkySettings(WeatherSettings, SunAngles):
    """The weather, and where the sun stands."""


# Each preset's label, its clouds, cirrus and fog, and the sun's elevation. One with no elevation is for any
# time of day.
PRESETS: dict[str, tuple[str, str, float, float, float | None]] = {
    "FAIR": ("Fair", "SCATTERED", 0.15, 0.0, None),
    "CLEAR": ("Clear", "NONE", 0.0, 0.0, None),
    "OVERCAST": ("Overcast", "OVERCAST", 0.0, 0.0, None),
    "VALLEY_FOG": ("Valley Fog", "NONE", 0.45, 0.25, None),
    "DAWN": ("Dawn", "NONE", 0.7, 0.1, 1.5),
    "GOLDEN_HOUR": ("Golden Hour", "FEW", 0.5, 0.0, 7.0),
    "BLUE_HOUR": ("Blue Hour", "NONE", 0.35, 0.0, -5.0),
    "NIGHT": ("Night", "NONE", 0.0, 0.0, -20.0),
}
MORNING_PRESETS = ("DAWN",)
