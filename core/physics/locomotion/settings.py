"""What a user can choose about a walk."""

from ...runtime.settings import Settings, setting
from ..skeleton.settings import BakeSettings

WALK = "ridgelift_walk_"  # before their names on an object
STYLES = "sneak", "march", "swagger"


class GaitSettings(Settings):
    """All can be keyed."""

    speed: float = setting(
        1.1,
        "Speed",
        "0 stands, and below 0 walks backwards. It can be keyed",
        minimum=-50,
        maximum=50,
        unit="m/s",
    )
    width: float = setting(
        1.0, "Step Width", "A factor on the usual. It can be keyed", minimum=0.5, maximum=3
    )
    sneak: float = setting(0.0, "Sneak", "Crouched and slow, with the hands up. It can be keyed", maximum=1)
    march: float = setting(
        0.0, "March", "Upright, with high knees and straight arms. It can be keyed", maximum=1
    )
    swagger: float = setting(
        0.0, "Swagger", "Wide, leaning back, with rolling shoulders. It can be keyed", maximum=1
    )
    assist: float = setting(
        0.0, "Assist", "An unseen hand that steadies it. 0 is joint torques alone. It can be keyed", maximum=1
    )


class ErrandSettings(Settings):
    punches: bool = setting(False, "Punches", "Punch the target whenever it is within reach")


class WalkBakeSettings(BakeSettings):
    cycle: bool = setting(False, "Cycle in Place", "One looping stride on level ground, with no root motion")
