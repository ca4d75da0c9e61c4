"""What a user can choose about a flight."""

from collections.abc import Mapping
from dataclasses import asdict
from math import cos, radians, sin
from typing import Any, Self

from ...runtime.errors import RidgeliftError
from ...runtime.settings import Settings, setting

MODES = {"BIRD": "Bird", "HAWK": "Hawk", "SKI_JUMP": "Ski Jump"}
BIRD, HAWK = range(2)
BOTH_HANDS, LEFT_HAND, RIGHT_HAND = range(3)
SMOOTH, SNAP = range(2)


class FlightSettings(Settings):
    mode: str = setting(
        "HAWK",
        "Mode",
        "Bird: your arms push the air. Hawk: your gestures steer a hawk. Ski Jump: down the hill."
        " Playground: push characters, and throw things",
        choices=MODES | {"PLAYGROUND": "Playground"},
    )
    device: str = setting(
        "HEADSET",
        "Fly With",
        "Fly in VR, or in the viewport with the keyboard and mouse",
        choices={"HEADSET": "Headset", "DESKTOP": "Keyboard"},
    )
    lighter_view: bool = setting(
        False, "Lighter View", "While flying, use Solid shading and hide point clouds, grass and volumes"
    )


class ColliderSettings(Settings):
    collides: str = setting(
        "AUTO",
        "Collides",
        "Automatic: every visible surface does, bar blades whose object, mesh or material is named as grass",
        choices={"AUTO": "Automatic", "ALWAYS": "Always", "NEVER": "Never"},
    )


class ClipSettings(Settings):
    clip: str = setting(
        "CAMERA", "As", "What to animate", choices={"CAMERA": "Camera", "HAWK": "Rigged Hawk"}
    )
    flyer: int = setting(0, "Flyer", "0 is the player, and 1 and up are the AI hawks", maximum=200)


class AirSettings(Settings):
    wind_speed: float = setting(
        0.0, "Wind", "Slopes that face the wind lift it, and those in its lee sink", maximum=25, unit="m/s"
    )
    wind_from: float = setting(
        270.0, "From", "Where the wind comes from, clockwise from +Y", maximum=360, unit="°"
    )


class CompanySettings(Settings):
    hawks: int = setting(4, "AI Hawks", "Hawks that wander, soar and contest perches", maximum=200)
    drones: int = setting(0, "Drones", "Drones to chase", maximum=20)
    ghost: bool = setting(True, "Ghost", "In a time trial, race a ghost of the best time")
    flock_seed: int = setting(0, "Seed", "The same seed gives the same hawks and drones", maximum=1_000_000)


class ThermalSettings(Settings):
    profile: str = setting(
        "ALLEN",
        "Profile",
        "Allen's thermal widens with height and fades near its top. Gedeon's is an even column",
        choices={"ALLEN": "Natural (Allen)", "GEDEON": "Column (Gedeon)"},
    )
    strength: float = setting(
        2.56, "Strength", "About the updraft in its core", minimum=0.1, maximum=15, unit="m/s"
    )
    top: float = setting(1400.0, "Top", "Its height above its foot", minimum=20, maximum=5000, unit="m")
    radius: float = setting(80.0, "Radius", "Of a column", minimum=5, maximum=1000, unit="m")


class ScatterSettings(Settings):
    count: int = setting(
        0, "Count", "0 gives as many as a real day has over this area, and at least three", maximum=200
    )
    seed: int = setting(0, "Seed", "The same seed gives the same places", maximum=1_000_000)


class HawkSettings(Settings):
    speed_scale: float = setting(
        1.5, "Speed Scale", "Fly the path of a real hawk this many times faster", minimum=0.5, maximum=5
    )
    auto_dive: bool = setting(True, "Automatic Dive", "Fold the wings when the nose points steeply down")


def _span(side: str) -> float:
    return setting(1.3, f"{side} Span", "From the wing's root to its tip", minimum=0.1, maximum=5, unit="m")


def _chord(side: str) -> float:
    return setting(0.5, f"{side} Chord", "From its front edge to its back", minimum=0.05, maximum=3, unit="m")


def _mount(side: str, way: str, default: float, start: str) -> float:
    description = f"Where the controller sits, from the wing's {start}"
    return setting(default, f"{side} Mount {way}", description, minimum=-2, maximum=2, unit="m")


class BirdSettings(Settings):
    mass: float = setting(5.0, "Mass", "What the wings carry", minimum=1, maximum=200, unit="kg")
    no_torque: bool = setting(True, "No Torque", "Cheat: the wings never tip or spin the body")
    amplify: float = setting(
        4.0, "Amplify Arms", "Cheat: the air feels your arms move this much faster", minimum=1, maximum=30
    )
    thrust: float = setting(
        2.0, "Thrust", "Cheat: a steady push forward, for long glides", maximum=10, unit="m/s²"
    )
    one_wing: bool = setting(False, "One Wing", "When flying one-handed, the other arm has no wing")
    left_span: float = _span("Left")
    left_chord: float = _chord("Left")
    left_out: float = _mount("Left", "Out", 0.55, "root")
    left_back: float = _mount("Left", "Back", 0.05, "front edge")
    left_up: float = _mount("Left", "Up", 0.0, "surface")
    right_span: float = _span("Right")
    right_chord: float = _chord("Right")
    right_out: float = _mount("Right", "Out", 0.55, "root")
    right_back: float = _mount("Right", "Back", 0.05, "front edge")
    right_up: float = _mount("Right", "Up", 0.0, "surface")


class ComfortSettings(Settings):
    level_horizon: bool = setting(True, "Level Horizon", "Never tilt the view with the bank")
    vignette: float = setting(
        0.7, "Vignette", "Narrow the view in turns, surges and fast, low flight", maximum=1
    )
    turning: str = setting(
        "SMOOTH",
        "Turning",
        "Turn the view smoothly up to a capped rate, or in steps of 30°",
        choices={"SMOOTH": "Capped", "SNAP": "Snap"},
    )
    turn_rate: float = setting(45.0, "Turn Cap", "The fastest turn", minimum=10, maximum=360, unit="°/s")
    seated: bool = setting(False, "Seated", "Small gestures, with the elbows in, are enough")
    hands: str = setting(
        "BOTH",
        "Hands",
        "One hand can move both wings",
        choices={"BOTH": "Both", "LEFT": "Left only", "RIGHT": "Right only"},
    )


class FeedbackSettings(Settings):
    volume: float = setting(0.6, "Volume", "Of the wind and the variometer", maximum=1)
    haptics: bool = setting(True, "Haptics", "Buzz the controllers on a flap, a stall and a contact")
    show_air: bool = setting(True, "Show Air", "Draw thermals and ridge lift in flight")
    show_forces: bool = setting(False, "Show Forces", "Draw the air's force, the weight and the velocity")
    frame_rate: int = setting(
        90, "Frame Rate", "The report lists where a flight fell below it", minimum=20, maximum=240, unit="Hz"
    )
    extra_controller: str = setting(
        "NONE",
        "Extra Controller",
        "Also bind this controller. A runtime that does not know it refuses to start",
        choices={
            "NONE": "None",
            "REVERB_G2": "HP Reverb G2",
            "COSMOS": "HTC Vive Cosmos",
            "FOCUS": "HTC Vive Focus 3",
            "HUAWEI": "Huawei",
        },
    )


class Rules(HawkSettings, BirdSettings, ComfortSettings, AirSettings, CompanySettings):
    """Every setting that shapes a flight, and so is recorded with it."""

    mode: str = setting("HAWK", "Mode", "", choices=MODES)

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls(**{name: values[name] for name in cls.declared() if name in values})
        except TypeError as error:
            raise RidgeliftError("its settings are damaged") from error

    def of_flyer(self) -> dict[str, Any]:
        """Those that make one time through a course fair beside another."""
        groups = AirSettings, BirdSettings if self.mode == "BIRD" else HawkSettings
        names = ["mode", *(name for group in groups for name in group.declared())]
        return {name: getattr(self, name) for name in names}


_WORN = {"span": 0.91, "chord": 0.3, "out": 0.3, "back": 0.0, "up": 0.0}
# Each preset's label, and its values. Soiffer and Cheng give no mass or thrust.
WING_PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "EAGLE": ("Two Virtual Wings", asdict(BirdSettings()) | {"hands": "BOTH"}),
    "WORN": (
        "One Worn Wing (Soiffer and Cheng)",
        {f"{side}_{name}": value for side in ("left", "right") for name, value in _WORN.items()}
        | {
            "mass": 3.0,
            "no_torque": True,
            "amplify": 15.0,
            "thrust": 3.0,
            "one_wing": True,
            "hands": "RIGHT",
        },
    ),
}


def wind_of(speed: float, coming_from: float) -> tuple[float, float]:
    """From a compass bearing in degrees."""
    return -speed * sin(radians(coming_from)), -speed * cos(radians(coming_from))
