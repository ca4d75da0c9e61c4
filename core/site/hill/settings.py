"""What a user can choose about a ski hill, beyond its certificate (the figures that define its shape).

Each `setting` has a default, a label and a tooltip.
"""

from ...runtime.settings import Settings, setting


class VenueSettings(Settings):
    """Which structures are generated round a hill."""

    tracks: bool = setting(True, "Tracks", "Two tracks, recessed into the in-run")
    start_gates: bool = setting(True, "Gates and Stairs", "The start gates, and stairs beside the in-run")
    tower: bool = setting(True, "Tower", "The in-run's deck, its supports and the start house")
    fences: bool = setting(True, "Fences", "Planks along the in-run, the landing slope and the outrun")
    lamps: bool = setting(True, "Lamp Posts", "Lamps along the in-run")
    floodlights: bool = setting(True, "Floodlights", "Lights along the landing slope and round the outrun")
    lines: bool = setting(True, "Lines", "The take-off, distance, K, hill size and fall lines")
    signs: bool = setting(True, "Signs", "Distance signs beside the landing slope")
    judges: bool = setting(True, "Judges' Tower", "The judges' booths, beside the landing slope")
    flags: bool = setting(True, "Wind Flags", "Windsocks that stream with the scene's head wind")
    stands: bool = setting(True, "Stands", "Terraces round the outrun, with a crowd")
    surroundings: bool = setting(True, "Surroundings", "A wooded hillside, for a hill that is on no terrain")


class LookSettings(Settings):
    """How a hill is lit."""

    look: str = setting(
        "DAY", "Look", "At night the floodlights are on", choices={"DAY": "Day", "NIGHT": "Night"}
    )


class ScannedSettings(Settings):
    """How a hill uses the scan that it was fitted to."""

    show_deviation: bool = setting(
        True,
        "Show Deviation",
        "Colour the hill red where the scan lies above it, and blue where it lies below",
    )
    keep_scanned: bool = setting(
        False, "Keep Scanned Slope", "Land on the slope as it was scanned, and leave the terrain there alone"
    )
