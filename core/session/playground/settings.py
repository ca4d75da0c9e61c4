"""What a user can choose about the playground and its toys.

The playground is the live physics sandbox, and a play is one session in it. A walker is a character that
balances and walks by itself.
"""

from ...runtime.settings import Settings, setting

CANNON = "ridgelift_cannon_"  # the prefix of the names of `CannonSettings` on an object


class ShotSettings(Settings):
    """The projectiles of a hand or a cannon."""

    power: float = setting(
        10.0, "Power", "The speed of each shot, which weighs 3 kg", minimum=1, maximum=60, unit="m/s"
    )
    spread: float = setting(
        20.0,
        "Spread",
        "The greatest angle by which the push from a hit is randomly deflected",
        maximum=90,
        unit="°",
    )


class CannonSettings(ShotSettings):
    """A cannon, which fires by itself."""

    interval: float = setting(
        2.0,
        "Interval",
        "The time between shots, or 0 for no shots. It can be animated",
        maximum=3600,
        unit="s",
    )


class ConeSettings(Settings):
    """The cone of force that a hand sends out."""

    force: float = setting(
        450.0,
        "Force",
        "The force on a person in the middle of the cone, which acts for 0.2 s",
        maximum=10_000,
        unit="N",
    )
    length: float = setting(6.0, "Length", "How far the cone reaches", minimum=0.1, maximum=100, unit="m")
    width: float = setting(
        20.0, "Width", "The angle between the cone's axis and its side", minimum=1, maximum=80, unit="°"
    )
    speed: float = setting(
        12.0, "Speed", "The speed at which the cone grows", minimum=0.5, maximum=100, unit="m/s"
    )
    fade: float = setting(
        0.4, "Fade", "The fraction of the force that is lost by the end of the cone", maximum=1
    )


class SwitchSettings(Settings):
    """The settings that the pause menu can change during a play."""

    walkers: str = setting(
        "ROAM",
        "Walkers",
        "What the walkers do. With Roam, each follows its path or target, or else strolls."
        " With Box Me, they come and punch you",
        choices={"ROAM": "Roam", "STAND": "Stand", "FOLLOW": "Follow Me", "BOX": "Box Me", "FIGHT": "Fight"},
    )
    ice: bool = setting(False, "Ice", "Give all ground a friction of 0.05")
    masses: str = setting(
        "USUAL",
        "Masses",
        "Change what the characters or the props weigh",
        choices={
            "USUAL": "Usual",
            "LIGHT": "Half",
            "HEAVY": "Double",
            "HEAD": "Heavy Head",
            "LEG": "Heavy Leg",
            "PROPS": "Heavy Props",
        },
    )
    pinned_leg: bool = setting(False, "Pinned Leg", "Hold each character's left foot where it is")
    breakable: bool = setting(
        False, "Breakable Joints", "Let a hard blow break off a limb whose bone is not Connected"
    )


class PlaySettings(SwitchSettings, ShotSettings, ConeSettings):
    """All of the settings of a play."""

    tabletop: bool = setting(
        False, "Tabletop", "Shrink the scene onto a table, with a ramp, rubble and a cannon to place"
    )


class ToySettings(Settings):
    """The options of Add Toy."""

    toy: str = setting(
        "MANNEQUIN",
        "Toy",
        "The toy to add. A ramp, rubble or a cannon follows the active empty",
        choices={
            "MANNEQUIN": "Mannequin",
            "CRATES": "Crates",
            "RAMP": "Ramp",
            "RUBBLE": "Rubble",
            "CANNON": "Cannon",
            "PLATFORM": "Apple Game",
            "STAIRS": "Stairs",
        },
    )
