"""What a user can choose about the playground and its toys."""

from ...runtime.settings import Settings, setting

CANNON = "ridgelift_cannon_"  # before their names on an object


class ShotSettings(Settings):
    power: float = setting(10.0, "Power", "The speed of a shot of 3 kg", minimum=1, maximum=60, unit="m/s")
    spread: float = setting(20.0, "Spread", "The most by which a hit is turned", maximum=90, unit="°")


class CannonSettings(ShotSettings):
    interval: float = setting(
        2.0, "Interval", "Between shots. 0 holds its fire. It can be keyed", maximum=3600, unit="s"
    )


class ConeSettings(Settings):
    force: float = setting(450.0, "Force", "On a person in its middle, for 0.2 s", maximum=10_000, unit="N")
    length: float = setting(6.0, "Length", "How far the cone goes", minimum=0.1, maximum=100, unit="m")
    width: float = setting(20.0, "Width", "From its middle to its side", minimum=1, maximum=80, unit="°")
    speed: float = setting(12.0, "Speed", "At which it grows", minimum=0.5, maximum=100, unit="m/s")
    fade: float = setting(0.4, "Fade", "The share of its force that is lost by its end", maximum=1)


class SwitchSettings(Settings):
    """The pause menu changes them."""

    walkers: str = setting(
        "ROAM",
        "Walkers",
        "Roam: each takes its path or target, or else strolls. Box: they come and punch you",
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
        False, "Breakable Joints", "A hard blow parts a limb whose bone is not Connected"
    )


class PlaySettings(SwitchSettings, ShotSettings, ConeSettings):
    tabletop: bool = setting(
        False, "Tabletop", "Shrink the scene onto a table, with a ramp, rubble and a cannon to place"
    )


class ToySettings(Settings):
    toy: str = setting(
        "MANNEQUIN",
        "Toy",
        "A ramp, rubble or a cannon follows the active empty",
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
