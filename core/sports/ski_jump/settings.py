"""What a user can choose about a jump."""

from ...runtime.settings import Settings, setting

TUNNEL, STEADY, MARASOVIC = range(3)
BEST_TORSO = 11.0  # degrees above level


class Conditions(Settings):
    gate: int = setting(0, "Gate", "1 is the lowest. 0 is the jury's: the lowest that reaches K", maximum=200)
    wind: float = setting(
        0.0, "Headwind", "Up the slope. A tail wind is negative", minimum=-10, maximum=10, unit="m/s"
    )
    model: str = setting(
        "TUNNEL",
        "Model",
        "Ridgelift's follows the posture. The other two hold one angle of attack, for comparison",
        choices={"TUNNEL": "Ridgelift", "STEADY": "Steady Wind Tunnel", "MARASOVIC": "Marasovic"},
    )
    mass: float = setting(
        65.0, "Mass", "Of the athlete, with skis and suit", minimum=30, maximum=130, unit="kg"
    )
    push: float = setting(
        2.5, "Push", "The speed that a perfect take-off adds, square to the table", maximum=4, unit="m/s"
    )


class JumpSettings(Conditions):
    speed: float = setting(
        0.0, "Speed", "At the table's edge. 0 takes it from the gate", maximum=45, unit="m/s"
    )
    timing: float = setting(
        0.0, "Timing", "How late the push ends. Early is negative", minimum=-1, maximum=1, unit="s"
    )
    torso: float = setting(
        BEST_TORSO, "Torso", "Its pitch above level in flight", minimum=-20, maximum=90, unit="°"
    )
    telemark: bool = setting(True, "Telemark", "Land with one foot ahead, where the impact allows it")
    attack: float = setting(
        0.0,
        "Angle of Attack",
        "For the two comparison models. 0 is their usual one: 28° and 35°",
        maximum=90,
        unit="°",
    )


class StanceSettings(Settings):
    torso_from: str = setting(
        "HEAD",
        "Torso From",
        "What tells your crouch, take-off and lean",
        choices={"HEAD": "Head and Hands", "CHEST": "Left Controller on Chest"},
    )
    full_lean: float = setting(
        40.0,
        "Full Lean",
        "Leaning this far is a full crouch, and the best flight",
        minimum=10,
        maximum=80,
        unit="°",
    )
    view_pitch: float = setting(
        0.0,
        "View Pitch",
        "Raise the view on the in-run, to see the table from a deep crouch",
        maximum=60,
        unit="°",
    )
