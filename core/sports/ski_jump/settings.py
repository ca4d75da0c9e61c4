"""The settings of a ski jump."""

from ...runtime.settings import Settings, setting

TUNNEL, STEADY, MARASOVIC = range(3)  # the aerodynamic models, in the order of `Conditions.model`
# Pitches of the jumper's torso, in degrees above level
BEST_TORSO = 11.0  # for the longest flight
CROUCHED_TORSO, STANDING_TORSO = 10.0, 90.0  # on the in-run


class Conditions(Settings):
    """What holds for any jump, simulated or live: the gate, the air and the athlete."""

    gate: int = setting(
        0,
        "Gate",
        "Start gate, where 1 is the lowest. 0 uses the jury's gate, the lowest that reaches K",
        maximum=200,
    )
    wind: float = setting(
        0.0,
        "Headwind",
        "Speed of the wind up the slope. A tail wind is negative",
        minimum=-10,
        maximum=10,
        unit="m/s",
    )
    model: str = setting(
        "TUNNEL",
        "Model",
        "Lift and drag model. Ridgelift's follows the posture, and the other two hold one angle of attack",
        choices={"TUNNEL": "Ridgelift", "STEADY": "Steady Wind Tunnel", "MARASOVIC": "Marasovic"},
    )
    mass: float = setting(
        65.0, "Mass", "Mass of the athlete, with skis and suit", minimum=30, maximum=130, unit="kg"
    )
    push: float = setting(
        2.5, "Push", "Speed that a perfect take-off adds, perpendicular to the table", maximum=4, unit="m/s"
    )


class JumpSettings(Conditions):
    """The conditions, and how a simulated jumper takes off, flies and lands."""

    speed: float = setting(
        0.0,
        "Speed",
        "Speed at the table's edge. 0 uses the speed that the gate gives",
        maximum=45,
        unit="m/s",
    )
    timing: float = setting(
        0.0,
        "Timing",
        "How long after the table's edge the take-off push ends. Negative is early",
        minimum=-1,
        maximum=1,
        unit="s",
    )
    torso: float = setting(
        BEST_TORSO, "Torso", "Pitch of the torso above level in flight", minimum=-20, maximum=90, unit="°"
    )
    telemark: bool = setting(True, "Telemark", "Land with one foot ahead, where the impact allows it")
    attack: float = setting(
        0.0,
        "Angle of Attack",
        "Angle that the comparison models hold. 0 uses 28° for Steady Wind Tunnel and 35° for Marasovic",
        maximum=90,
        unit="°",
    )


class StanceSettings(Settings):
    """How a player's body controls a live jump."""

    torso_from: str = setting(
        "HEAD",
        "Torso From",
        "What is tracked to measure your crouch, take-off and lean",
        choices={"HEAD": "Head and Hands", "CHEST": "Left Controller on Chest"},
    )
    full_lean: float = setting(
        40.0,
        "Full Lean",
        "How far you lean for a full crouch, and for the best flight",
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
