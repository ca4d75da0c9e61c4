"""The settings of Add Buildings."""

from ...runtime.settings import Settings, setting


class BuildingSettings(Settings):
    """How buildings are modelled. The first three apply only where no scan shows the roof."""

    levels: int = setting(
        2, "Levels", "Storeys of a house whose map gives neither height nor levels", minimum=1, maximum=50
    )
    roof_pitch: float = setting(
        28.0,
        "Roof Pitch",
        "Slope of the roofs that no scan shows. Zero makes them flat",
        maximum=60,
        unit="°",
    )
    eaves: float = setting(
        0.5, "Eaves", "How far those roofs overhang the walls of a detached building", maximum=2, unit="m"
    )
    min_area: float = setting(
        4.0,
        "Smallest Building",
        "Leave out scanned buildings with no footprint that cover fewer square metres than this",
        minimum=1,
        maximum=1000,
    )
    foundation: float = setting(
        1.5,
        "Foundation",
        "How far the walls reach below the lowest ground beside them",
        minimum=0.1,
        maximum=50,
        unit="m",
    )
    restore_deleted: bool = setting(
        False, "Restore Deleted", "Bring back the buildings that you have deleted"
    )
    details: bool = setting(
        True, "Details", "Add windows, doors, balconies, rafters, chimneys, and snow that lies on the roofs"
    )
