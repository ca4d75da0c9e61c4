"""What a user can choose about a walk."""

from ...runtime.settings import Settings, setting
from ..skeleton.settings import BakeSettings

WALK_PREFIX = "ridgelift_walk_"  # the prefix of these settings' names on an object
STYLES = "sneak", "march", "swagger"


class WalkerSettings(Settings):
    """Whether Bake Physics lets a character walk."""

    when: str = setting(
        "AUTO",
        "Walks",
        "Automatic walks a character that has a path or a target, or whose last bake was a walk."
        " Any other is a ragdoll",
        choices={"AUTO": "Automatic", "ALWAYS": "Always", "NEVER": "Never"},
    )


class GaitSettings(Settings):
    """How a character walks. All of these can be keyed."""

    speed: float = setting(
        1.1,
        "Speed",
        "Walking speed. At 0 the character stands, and below 0 it walks backwards. It can be keyed",
        minimum=-50,
        maximum=50,
        unit="m/s",
    )
    width: float = setting(
        1.0,
        "Step Width",
        "Factor on the usual distance between the feet. It can be keyed",
        minimum=0.5,
        maximum=3,
    )
    sneak: float = setting(
        0.0, "Sneak", "Walk slowly and crouched, with the hands up. It can be keyed", maximum=1
    )
    march: float = setting(
        0.0, "March", "Walk upright, with high knees and straight arms. It can be keyed", maximum=1
    )
    swagger: float = setting(
        0.0,
        "Swagger",
        "Walk with wide steps, leaning back and rolling the shoulders. It can be keyed",
        maximum=1,
    )
    assist: float = setting(
        0.0,
        "Assist",
        "Strength of an outside force that steadies the hips. At 0 only joint torques keep the character up."
        " It can be keyed",
        maximum=1,
    )


class TargetSettings(Settings):
    """What a character does at its target."""

    punches: bool = setting(False, "Punches", "Punch the target whenever it is within reach")


class WalkBakeSettings(BakeSettings):
    """The options of Bake Walk."""

    cycle: bool = setting(
        False, "Cycle in Place", "Bake one looping stride on level ground, with no root motion"
    )
