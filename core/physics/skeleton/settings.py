"""What a user can choose about a ragdoll, its bones, and what it meets."""

from ...runtime.settings import Settings, setting

Range = tuple[float, float]

PREFIX = "ridgelift_"  # of their names on an object or a bone
LIMITS = "bend", "side", "twist"
LONGEST_BAKE = 20_000  # frames
_FRAME = {"minimum": -1_048_574, "maximum": 1_048_574}
_ANGLE = {"minimum": -180, "maximum": 180, "unit": "°"}
_MOTIONS = {"LIMP": "Limp", "FOLLOW": "Follow", "ANIMATED": "Animated"}
_SHAPES = {"CAPSULE": "Capsule", "BOX": "Box", "SPHERE": "Sphere"}


class SpanSettings(Settings):
    start: int = setting(0, "Start", "The first frame to simulate. 0 is the scene's first", **_FRAME)
    end: int = setting(0, "End", "0 is the scene's last frame", **_FRAME)


class BakeSettings(SpanSettings):
    blend_in: int = setting(0, "Blend In", "Frames to fade from the animation", maximum=1000)
    blend_out: int = setting(0, "Blend Out", "Frames to fade back to the animation", maximum=1000)
    tolerance: float = setting(
        0.0,
        "Simplify",
        "Drop keys while no part moves further than this. 0 keeps a key a frame",
        maximum=1000,
        unit="mm",
    )


class MotionSettings(Settings):
    motion: str = setting(
        "LIMP",
        "Motion",
        "Fall freely, follow the animation but yield to hits, or play it exactly. It can be keyed",
        choices=_MOTIONS,
    )
    strength: float = setting(1.0, "Strength", "How hard it follows. 0 is limp. It can be keyed", maximum=1)
    stay: float = setting(
        1.0,
        "Stay in Place",
        "How hard it also follows the animation's path. At 0 only the joints follow. It can be keyed",
        maximum=1,
    )
    limp_on_impact: float = setting(
        0.0, "Limp At", "Go limp when hit faster than this. 0 is never", maximum=100, unit="m/s"
    )
    recover_after: float = setting(
        0.0, "Recover", "How long an impact leaves it limp. 0 is for good", maximum=600, unit="s"
    )


class BulkSettings(Settings):
    mass: float = setting(0.0, "Mass", "0 takes it from the density", maximum=1e9, unit="kg")
    density: float = setting(
        1000.0, "Density", "Flesh and water are 1000", minimum=1, maximum=25_000, unit="kg/m³"
    )
    stiffness: float = setting(
        0.25, "Joint Stiffness", "How much a limp joint resists: 0 is a rag, and 1 a wooden doll", maximum=1
    )


class SurfaceSettings(Settings):
    friction: float = setting(0.6, "Friction", "Ice is 0.05. A contact takes the lower of the two", maximum=2)
    bounce: float = setting(0.0, "Bounce", "The speed kept. A contact takes the higher of the two", maximum=1)


class PropSettings(Settings):
    prop: str = setting(
        "NONE",
        "Loose Prop",
        "Simulate this mesh with the ragdolls, as this shape",
        choices={"NONE": "No", **_SHAPES, "HULL": "Hull"},
    )


class PushSettings(Settings):
    force: float = setting(
        0.0, "Force", "Along the arrow. It can be keyed", minimum=-1e12, maximum=1e12, unit="N"
    )
    reach: float = setting(
        0.3,
        "Reach",
        "The bodies this near the arrow's foot share the force",
        minimum=0.001,
        maximum=10_000,
        unit="m",
    )


class BoneMotionSettings(Settings):
    motion: str = setting(
        "PARENT",
        "Motion",
        "Of this bone and those below it. It can be keyed",
        choices={"PARENT": "As Parent", **_MOTIONS},
    )
    strength: float = setting(1.0, "Strength", "A factor on the character's. It can be keyed", maximum=1)
    pinned: bool = setting(False, "Pinned", "Hold it where it is when this comes on. It can be keyed")


class BoneSettings(Settings):
    body: str = setting(
        "AUTO",
        "Body",
        "Whether the bone has a body",
        choices={"AUTO": "Automatic", "ALWAYS": "Always", "NEVER": "Never"},
    )
    shape: str = setting(
        "AUTO", "Shape", "It is fitted to the skin", choices={"AUTO": "Automatic", **_SHAPES}
    )
    size: tuple[float, float, float] = setting(
        (1.0, 1.0, 1.0),
        "Size",
        "Factors on the fitted shape. A capsule has a radius, a length and the other radius",
        minimum=0.05,
        maximum=20,
    )
    shift: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0), "Shift", "Of the shape, in its own lengths", minimum=-10, maximum=10
    )
    turn: tuple[float, float, float] = setting((0.0, 0.0, 0.0), "Turn", "Of the shape", **_ANGLE)
    mass: float = setting(0.0, "Mass", "0 is its share of the character's", maximum=1e9, unit="kg")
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
    bend: tuple[float, float] = setting((-45.0, 45.0), "Bend", "The least and the most", **_ANGLE)
    side: tuple[float, float] = setting((-30.0, 30.0), "Side", "The least and the most", **_ANGLE)
    twist: tuple[float, float] = setting((-30.0, 30.0), "Twist", "The least and the most", **_ANGLE)
    breaks_at: float = setting(
        0.0, "Breaks At", "The force that parts the joint. 0 is never", maximum=1e12, unit="N"
    )
