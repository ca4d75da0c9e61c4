"""What a user can choose about a trail map."""

from ...runtime.settings import Settings, setting
from ..resort.settings import REGION_NAMES

SUFFIXES = ".svg", ".png", ".csv"


class TrailMapSettings(Settings):
    title: str = setting("", "Title", "The heading. With none, it is the terrain's or the map's name")
    camera: str = setting(
        "",
        "Camera",
        "The camera to draw from. With none, the view shows the most runs",
    )
    region: str = setting(
        "AUTO",
        "Signs",
        "Whose colours and symbols grade the runs. Automatic goes by the terrain's place, or else is Europe",
        choices={"AUTO": "Automatic", **REGION_NAMES},
    )
    tree_line: float = setting(
        0.0,
        "Tree Line",
        "Paint woods up to this altitude. 0 paints the terrain's own forests",
        maximum=9000,
        unit="m",
    )
    resolution: int = setting(
        0, "Resolution", "The picture's width in pixels. 0 suits the number of runs", maximum=6000
    )
