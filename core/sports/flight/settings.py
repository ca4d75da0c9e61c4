"""The settings of a flight. Each `setting` has a default, a label and a tooltip."""

from collections.abc import Mapping
from dataclasses import asdict
from math import cos, radians, sin
from typing import Any, Self

from ...runtime.errors import RidgeliftError
from ...runtime.settings import Settings, setting

MODES = {"BIRD": "Bird", "HAWK": "Hawk", "SKI_JUMP": "Ski Jump"}
# Kernels see a choice as its index.
BIRD, HAWK = range(2)
BOTH_HANDS, LEFT_HAND, RIGHT_HAND = range(3)
SMOOTH, SNAP = range(2)


class FlightSettings(Settings):
    """The options of the Fly button."""

    mode: str = setting(
        "HAWK",
        "Mode",
        "Bird: your arms push the air. Hawk: your gestures steer a hawk. Ski Jump: jump from the scene's"
        " ski hill. Playground: push characters, and throw things",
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
    play_animation: bool = setting(
        True, "Play Animation", "Loop the scene's frames while you fly or play, and collide with what moves"
    )


class ColliderSettings(Settings):
    """Whether one object is solid."""

    collides: str = setting(
        "AUTO",
        "Collides",
        "Whether the object is solid. Automatic: visible surfaces are, except upright blades with "
        '"grass" in the name of their object, mesh or material',
        choices={"AUTO": "Automatic", "ALWAYS": "Always", "NEVER": "Never"},
    )


class ClipSettings(Settings):
    """The options for baking a recorded flight to an animation."""

    clip: str = setting(
        "CAMERA",
        "As",
        "The kind of object to create and animate",
        choices={"CAMERA": "Camera", "HAWK": "Rigged Hawk"},
    )
    flyer: int = setting(
        0, "Flyer", "Whose flight to bake: 0 is the player, and 1 and up are the AI hawks", maximum=200
    )


class AirSettings(Settings):
    """The scene's wind."""

    wind_speed: float = setting(
        0.0,
        "Wind",
        "Wind speed. The air rises over slopes that face the wind, and sinks in their lee",
        maximum=25,
        unit="m/s",
    )
    wind_from: float = setting(
        270.0, "From", "The direction that the wind comes from, clockwise from +Y", maximum=360, unit="°"
    )


class FlockSettings(Settings):
    """The other flyers in the scene."""

    hawks: int = setting(
        4, "AI Hawks", "The number of hawks that wander, soar and compete for perches", maximum=200
    )
    drones: int = setting(0, "Drones", "The number of drones to chase", maximum=20)
    ghost: bool = setting(True, "Ghost", "In a time trial, race a ghost of the best time")
    flock_seed: int = setting(0, "Seed", "The same seed gives the same hawks and drones", maximum=1_000_000)


class ThermalSettings(Settings):
    """The shape and strength of one column of rising air."""

    profile: str = setting(
        "ALLEN",
        "Profile",
        "Allen's thermal widens with height and fades near its top. Gedeon's is an even column",
        choices={"ALLEN": "Natural (Allen)", "GEDEON": "Column (Gedeon)"},
    )
    strength: float = setting(
        2.56,
        "Strength",
        "The approximate speed of the updraft at the thermal's centre",
        minimum=0.1,
        maximum=15,
        unit="m/s",
    )
    top: float = setting(
        1400.0, "Top", "The height of the thermal above its foot", minimum=20, maximum=5000, unit="m"
    )
    radius: float = setting(
        80.0,
        "Radius",
        "The radius of the rising air, for the Column profile",
        minimum=5,
        maximum=1000,
        unit="m",
    )


class ScatterSettings(Settings):
    """The options for scattering thermals over the ground."""

    count: int = setting(
        0,
        "Count",
        "The number of thermals. 0 gives as many as a real day has over this area, and at least three",
        maximum=200,
    )
    seed: int = setting(0, "Seed", "The same seed gives the same positions", maximum=1_000_000)


class HawkSettings(Settings):
    """The player's preferences in Hawk mode."""

    speed_scale: float = setting(
        1.5, "Speed Scale", "Fly the path of a real hawk this many times faster", minimum=0.5, maximum=5
    )
    auto_dive: bool = setting(True, "Automatic Dive", "Fold the wings when the nose points steeply down")


def _span(side: str) -> float:
    """Return the setting for the span of the "Left" or "Right" wing."""
    return setting(
        1.3, f"{side} Span", "The wing's length from its root to its tip", minimum=0.1, maximum=5, unit="m"
    )


def _chord(side: str) -> float:
    """Return the setting for the chord of the "Left" or "Right" wing."""
    return setting(
        0.5,
        f"{side} Chord",
        "The wing's width from its front edge to its back edge",
        minimum=0.05,
        maximum=3,
        unit="m",
    )


def _mount(side: str, direction: str, default: float, origin: str) -> float:
    """Return the setting for one coordinate of a controller's position on its wing."""
    description = f"The distance of the controller from the wing's {origin}"
    return setting(default, f"{side} Mount {direction}", description, minimum=-2, maximum=2, unit="m")


class BirdSettings(Settings):
    """The body and wings of Bird mode, with the three cheats of Soiffer and Cheng."""

    mass: float = setting(5.0, "Mass", "The mass that the wings carry", minimum=1, maximum=200, unit="kg")
    no_torque: bool = setting(True, "No Torque", "Cheat: the wings never tip or spin the body")
    amplify: float = setting(
        4.0,
        "Amplify Arms",
        "Cheat: multiply the speed of your arms through the air by this",
        minimum=1,
        maximum=30,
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
    """Aids against motion sickness, and for seated or one-handed play."""

    level_horizon: bool = setting(True, "Level Horizon", "Never tilt the view with the bank")
    vignette: float = setting(
        0.7,
        "Vignette",
        "How much to narrow the view in turns, sudden changes of speed and fast, low flight",
        maximum=1,
    )
    turning: str = setting(
        "SMOOTH",
        "Turning",
        "Turn the view smoothly up to a capped rate, or in steps of 30°",
        choices={"SMOOTH": "Capped", "SNAP": "Snap"},
    )
    turn_rate: float = setting(
        45.0, "Turn Cap", "The fastest rate at which the view turns", minimum=10, maximum=360, unit="°/s"
    )
    seated: bool = setting(False, "Seated", "Magnify your gestures, so that you can fly with your elbows in")
    hands: str = setting(
        "BOTH",
        "Hands",
        "The hands that you fly with. A single hand moves both wings",
        choices={"BOTH": "Both", "LEFT": "Left only", "RIGHT": "Right only"},
    )


class FeedbackSettings(Settings):
    """Sound, vibration and overlays, none of which changes the flight."""

    volume: float = setting(
        0.6, "Volume", "The volume of the wind, the variometer and the sound effects", maximum=1
    )
    haptics: bool = setting(True, "Haptics", "Buzz the controllers on a flap, a stall and a contact")
    show_air: bool = setting(True, "Show Air", "Draw thermals and ridge lift in flight")
    show_forces: bool = setting(False, "Show Forces", "Draw the air's force, the weight and the velocity")
    frame_rate: int = setting(
        90,
        "Frame Rate",
        "The target frame rate. The report lists where a flight fell below it",
        minimum=20,
        maximum=240,
        unit="Hz",
    )
    extra_controller: str = setting(
        "NONE",
        "Extra Controller",
        "Also bind this controller. An OpenXR runtime that does not support it refuses to start",
        choices={
            "NONE": "None",
            "REVERB_G2": "HP Reverb G2",
            "COSMOS": "HTC Vive Cosmos",
            "FOCUS": "HTC Vive Focus 3",
            "HUAWEI": "Huawei",
        },
    )


class Rules(HawkSettings, BirdSettings, ComfortSettings, AirSettings, FlockSettings):
    """Every setting that shapes a flight, and so is recorded with it."""

    mode: str = setting("HAWK", "Mode", "", choices=MODES)

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> Self:
        """Return the rules from a recording's values. Unknown names are ignored, and missing ones default."""
        try:
            return cls(**{name: values[name] for name in cls.declared() if name in values})
        except TypeError as error:
            raise RidgeliftError("its settings are damaged") from error

    def lap_settings(self) -> dict[str, Any]:
        """Return the settings that must be the same for two lap times to be compared."""
        groups = AirSettings, BirdSettings if self.mode == "BIRD" else HawkSettings
        names = ["mode", *(name for group in groups for name in group.declared())]
        return {name: getattr(self, name) for name in names}


_WORN_WING = {"span": 0.91, "chord": 0.3, "out": 0.3, "back": 0.0, "up": 0.0}
# Each preset's label and values. WORN is the wing of "Bird-like Flight in Virtual Reality", for which
# Soiffer and Cheng give no mass or thrust.
WING_PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "EAGLE": ("Two Virtual Wings", asdict(BirdSettings()) | {"hands": "BOTH"}),
    "WORN": (
        "One Worn Wing (Soiffer and Cheng)",
        {f"{side}_{name}": value for side in ("left", "right") for name, value in _WORN_WING.items()}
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
    """Return the wind's velocity to the east and to the north. `coming_from` is a bearing in degrees."""
    return -speed * sin(radians(coming_from)), -speed * cos(radians(coming_from))
