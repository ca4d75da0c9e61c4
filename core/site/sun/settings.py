"""What a user can choose about the sun, and about the overlays that colour a terrain."""

from ...runtime.settings import Settings, setting

OVERLAYS = {"SUN_HOURS": "Hours of Sun", "SLOPE": "Slope", "ASPECT": "Aspect", "CONTOURS": "Contours"}


class DaySettings(Settings):
    """The day, and the place of a terrain that has no coordinate system."""

    date: str = setting(
        "", "Date", "The day, as YYYY-MM-DD. Empty is 1 March, or 1 September south of the equator"
    )
    latitude: float = setting(
        46.5,
        "Latitude",
        "For a terrain with no coordinate system, whose Y axis is then north. South is negative",
        minimum=-90,
        maximum=90,
        unit="°",
    )
    longitude: float = setting(
        8.0,
        "Longitude",
        "For a terrain with no coordinate system. West is negative",
        minimum=-180,
        maximum=180,
        unit="°",
    )


class TimeSettings(DaySettings):
    """A moment of that day."""

    time: float = setting(11.0, "Time", "The time on the clock, in hours: 14.5 is 14:30", maximum=24)
    time_zone: str = setting(
        "",
        "Time Zone",
        "A name such as Europe/Andorra, which includes summer time, or an offset such as UTC-5. "
        "Empty takes the zone of the nearest city that has one named after it",
    )


class OverlaySettings(DaySettings):
    """How an overlay is drawn."""

    with_contours: bool = setting(False, "With Contours", "Draw contour lines on the other overlays too")
    interval: float = setting(
        0.0, "Interval", "The height between contour lines. 0 suits it to the terrain", maximum=1000, unit="m"
    )
    opacity: float = setting(1.0, "Opacity", "Below 1, the terrain's own materials show through", maximum=1)
    hide_plants: bool = setting(True, "Hide Plants", "Keep the terrain's trees from covering the overlay")
    legend: bool = setting(True, "Legend in Camera", "Show the legend in the camera's view, and in renders")


class SunSettings(TimeSettings, OverlaySettings):
    """Where and when the sun shines, and how overlays are drawn."""
