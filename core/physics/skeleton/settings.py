"""What a user can choose about a ragdoll, its bones, and what it meets."""

from typing import Any

from ...runtime.settings import Settings, setting

Range = tuple[float, float]  # the least and the greatest

PREFIX = "ridgelift_"  # of these settings' names on an object or a bone
LIMITS = "bend", "side", "twist"  # the names of a joint's ranges in `BoneSettings`
LONGEST_BAKE = 20_000  # frames
_FRAME = {"minimum": -1_048_574, "maximum": 1_048_574}  # Blender's range of frames
_ANGLE = {"minimum": -180, "maximum": 180, "unit": "°"}
_MOTIONS = {"LIMP": "Limp", "FOLLOW": "Follow", "ANIMATED": "Animated"}
_SHAPES = {"CAPSULE": "Capsule", "BOX": "Box", "SPHERE": "Sphere"}
CHAIN_SETTINGS = "chain", "chain_stiffness", "chain_damping", "chain_density", "chain_thickness"
CHAIN_PRESETS: dict[str, dict[str, Any]] = {
    "HAIR": {"chain_stiffness": 0.3, "chain_damping": 0.35, "chain_density": 100.0},
    "TAIL": {"chain_stiffness": 0.55, "chain_damping": 0.35, "chain_density": 500.0},
    "STRAP": {"chain_stiffness": 0.1, "chain_damping": 0.15, "chain_density": 700.0},
    "ANTENNA": {"chain_stiffness": 0.85, "chain_damping": 0.08, "chain_density": 1000.0},
}


class SpanSettings(Settings):
    """The frames that are simulated."""

    start: int = setting(0, "Start", "The first frame to simulate. 0 is the scene's first", **_FRAME)
    end: int = setting(0, "End", "The last frame to simulate. 0 is the scene's last", **_FRAME)
    loop: bool = setting(False, "Loop", "Make the last frame lead into the first")


class BakeSettings(SpanSettings):
    """How a simulation becomes keyframes."""

    blend_in: int = setting(
        0, "Blend In", "Number of frames over which the animation fades into the simulation", maximum=1000
    )
    blend_out: int = setting(
        0,
        "Blend Out",
        "Number of frames over which the simulation fades back into the animation",
        maximum=1000,
    )
    tolerance: float = setting(
        0.0,
        "Simplify",
        "Remove keyframes as long as no part moves by more than this distance. 0 keeps one on every frame",
        maximum=1000,
        unit="mm",
    )


class MotionSettings(Settings):
    """How a character or a prop follows its animation."""

    motion: str = setting(
        "LIMP",
        "Motion",
        "Fall freely, follow the animation but yield to hits, or play it exactly. It can be keyed",
        choices=_MOTIONS,
    )
    strength: float = setting(
        1.0, "Strength", "How strongly the joints follow the animation. 0 is limp. It can be keyed", maximum=1
    )
    stay: float = setting(
        1.0,
        "Stay in Place",
        "How strongly the root follows its animated path. At 0 only the joints follow. It can be keyed",
        maximum=1,
    )
    limp_on_impact: float = setting(
        0.0, "Limp At", "Go limp when hit faster than this. 0 is never", maximum=100, unit="m/s"
    )
    recover_after: float = setting(
        0.0,
        "Recover",
        "How long the character stays limp after an impact. At 0 it never recovers",
        maximum=600,
        unit="s",
    )


class BulkSettings(Settings):
    """The mass and the stiffness of a character or a prop."""

    mass: float = setting(
        0.0,
        "Mass",
        "Total mass. At 0 it is worked out from the volume and the density",
        maximum=1e9,
        unit="kg",
    )
    density: float = setting(
        1000.0,
        "Density",
        "Density that gives the mass when Mass is 0. Flesh and water are 1000",
        minimum=1,
        maximum=25_000,
        unit="kg/m³",
    )
    stiffness: float = setting(
        0.25, "Joint Stiffness", "How much a limp joint resists: 0 is a rag, and 1 a wooden doll", maximum=1
    )


class SurfaceSettings(Settings):
    """How an object behaves in a contact."""

    friction: float = setting(
        0.6,
        "Friction",
        "Coefficient of friction. Ice is 0.05. A contact uses the lower value of its two surfaces",
        maximum=2,
    )
    bounce: float = setting(
        0.0,
        "Bounce",
        "Fraction of the speed that is kept in a bounce. A contact uses the higher value of its two surfaces",
        maximum=1,
    )


class PropSettings(Settings):
    """Whether a mesh is simulated as a rigid body."""

    prop: str = setting(
        "NONE",
        "Loose Prop",
        "Simulate this mesh with the ragdolls, as this shape",
        choices={"NONE": "No", **_SHAPES, "HULL": "Hull"},
    )


class PushSettings(Settings):
    """A force on the bodies near an arrow empty."""

    force: float = setting(
        0.0,
        "Force",
        "Force in the direction of the arrow. It can be keyed",
        minimum=-1e12,
        maximum=1e12,
        unit="N",
    )
    reach: float = setting(
        0.3,
        "Reach",
        "Bodies within this distance of the arrow's origin share the force",
        minimum=0.001,
        maximum=10_000,
        unit="m",
    )


class BoneMotionSettings(Settings):
    """How one bone follows its animation, in place of the character's Motion."""

    motion: str = setting(
        "PARENT",
        "Motion",
        "How this bone and its children follow the animation. It can be keyed",
        choices={"PARENT": "As Parent", **_MOTIONS},
    )
    strength: float = setting(
        1.0, "Strength", "Factor on the character's Strength. It can be keyed", maximum=1
    )
    pinned: bool = setting(
        False, "Pinned", "Hold the bone where it is at the moment when this is turned on. It can be keyed"
    )


class BoneSettings(Settings):
    """The user's changes to the body and the joint that are fitted to one bone."""

    body: str = setting(
        "AUTO",
        "Body",
        "Whether the bone gets a rigid body of its own",
        choices={"AUTO": "Automatic", "ALWAYS": "Always", "NEVER": "Never"},
    )
    shape: str = setting(
        "AUTO",
        "Shape",
        "Kind of collision shape that is fitted to the skin",
        choices={"AUTO": "Automatic", **_SHAPES},
    )
    size: tuple[float, float, float] = setting(
        (1.0, 1.0, 1.0),
        "Size",
        "Scale of the fitted shape. For a capsule, these are one radius, the length and the other radius",
        minimum=0.05,
        maximum=20,
    )
    shift: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0),
        "Shift",
        "Offset of the shape along its own axes, in multiples of its size",
        minimum=-10,
        maximum=10,
    )
    turn: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0), "Turn", "Rotation of the shape about its own axes", **_ANGLE
    )
    mass: float = setting(
        0.0,
        "Mass",
        "Mass of this bone's body. At 0 it gets its share of the character's mass",
        maximum=1e9,
        unit="kg",
    )
    joint: str = setting(
        "AUTO",
        "Joint",
        "A hinge only bends, a universal joint also goes sideways, and a ball also twists",
        choices={
            "AUTO": "Automatic",
            "HINGE": "Hinge",
            "UNIVERSAL": "Universal",
            "BALL": "Ball",
            "FIXED": "Fixed",
        },
    )
    bend: tuple[float, float] = setting(
        (-45.0, 45.0), "Bend", "Minimum and maximum angle by which the joint bends", **_ANGLE
    )
    side: tuple[float, float] = setting(
        (-30.0, 30.0), "Side", "Minimum and maximum angle by which the joint bends sideways", **_ANGLE
    )
    twist: tuple[float, float] = setting(
        (-30.0, 30.0), "Twist", "Minimum and maximum angle by which the joint twists", **_ANGLE
    )
    breaks_at: float = setting(
        0.0, "Breaks At", "Force at which the joint breaks. At 0 it never does", maximum=1e12, unit="N"
    )
    chain: bool = setting(
        False, "Bone Chain", "Let this bone and those below it swing on top of the animation, as hair does"
    )
    chain_stiffness: float = setting(
        CHAIN_PRESETS["HAIR"]["chain_stiffness"],
        "Stiffness",
        "How strongly the chain keeps its animated pose. At 0 it hangs like a rope",
        maximum=1,
    )
    chain_damping: float = setting(
        CHAIN_PRESETS["HAIR"]["chain_damping"],
        "Damping",
        "How soon the chain stops swinging. At 1 it comes to rest without swinging back",
        maximum=1,
    )
    chain_density: float = setting(
        CHAIN_PRESETS["HAIR"]["chain_density"],
        "Density",
        "The lighter the chain is, the more the air moves it",
        minimum=1,
        maximum=25_000,
        unit="kg/m³",
    )
    chain_thickness: float = setting(
        1.0, "Thickness", "Factor on the thickness that is measured from the skin", minimum=0.05, maximum=20
    )
