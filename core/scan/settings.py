"""What a user can choose when a scan is read."""

from dataclasses import dataclass

from ..settings import Settings, setting


@dataclass(frozen=True)
class ScanSettings(Settings):
    units: str = setting(
        "AUTO",
        "Units",
        "The unit of the file's coordinates, for files that declare none or the wrong one",
        choices={"AUTO": "From File", "METRES": "Metres", "FEET": "Feet", "US_FEET": "US Survey Feet"},
    )


@dataclass(frozen=True)
class DisplaySettings(Settings):
    colour_by: str = setting(
        "AUTO",
        "Colour By",
        "What the points' colour shows. Automatic is RGB where the scan has it, else height",
        choices={
            "AUTO": "Automatic",
            "RGB": "RGB",
            "HEIGHT": "Height",
            "INTENSITY": "Intensity",
            "CLASS": "Class",
        },
    )
    display_budget: int = setting(
        1_000_000,
        "Points Drawn",
        "The most points to draw. The terrain is always built from all of them",
        minimum=1000,
        maximum=100_000_000,
    )
