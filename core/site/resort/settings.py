"""What a user can choose about a piste, and about a road, a stream, a lake or a forest."""

from ...runtime.settings import Settings, setting

REGION_NAMES = {"EUROPE": "Europe", "NORTH_AMERICA": "North America and Oceania", "JAPAN": "Japan"}


class PisteSettings(Settings):
    width: float = setting(35.0, "Width", "The width of the groomed snow", minimum=5, maximum=150, unit="m")
    grading: float = setting(
        30.0, "Grading", "Bumps shorter than this are levelled", minimum=3, maximum=300, unit="m"
    )
    nets: bool = setting(True, "Nets", "Put up safety nets wherever the ground falls away beside the piste")
    difficulty: str = setting(
        "AUTO",
        "Difficulty",
        "The grade that its poles and a trail map show. Automatic goes by the gradient",
        choices={
            "AUTO": "Automatic",
            "NOVICE": "Novice",
            "EASY": "Easy",
            "INTERMEDIATE": "Intermediate",
            "ADVANCED": "Advanced",
            "EXPERT": "Expert",
            "FREERIDE": "Freeride",
        },
    )
    region: str = setting("EUROPE", "Signs", "Whose colours its poles have", choices=REGION_NAMES)
    grooming: str = setting(
        "GROOMED",
        "Grooming",
        "An ungroomed run keeps its ground, and a glade keeps some of its trees too",
        choices={"GROOMED": "Groomed", "UNGROOMED": "Ungroomed", "GLADE": "Glade"},
    )


class LandSettings(Settings):
    kind: str = setting(
        "ROAD",
        "Kind",
        "A road or a stream follows the curve, and a lake or a forest fills it",
        choices={"ROAD": "Road", "STREAM": "Stream", "LAKE": "Lake", "FOREST": "Forest"},
    )
    width: float = setting(6.0, "Width", "The width of a road or a stream", minimum=1, maximum=100, unit="m")
    furniture: bool = setting(
        True, "Street Furniture", "Give a road snow poles, and among houses lamps, fences, cars and people"
    )
