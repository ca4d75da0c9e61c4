"""What a user can choose about a soft body, its bake, and the water."""

from typing import NamedTuple

from ...runtime.settings import Settings, setting
from ..skeleton.settings import SpanSettings

SOFT_PREFIX, WATER_PREFIX = "ridgelift_soft_", "ridgelift_water_"  # the prefixes of their names on an object
WATER_DENSITY = 1000.0  # kg/m³
# The vertex groups that can be painted, and the weight of a mesh that has no such group.
PAINTS = {"Pin": 0.0, "Stiffness": 1.0, "Drag": 1.0, "Tentacle": 0.0, "Pulse": 1.0}


def group_name(paint: str) -> str:
    """Return the name of the vertex group for a key of PAINTS."""
    return f"Soft {paint}"


class SoftBakeSettings(SpanSettings):
    """The frames that are baked, and how the result is stored."""

    storage: str = setting(
        "AUTO",
        "Store As",
        "Automatic takes bones for a dense jelly whose object and pins are not animated",
        choices={"AUTO": "Automatic", "SHAPE_KEYS": "Shape Keys", "BONES": "Bones"},
    )
    subdivide: bool = setting(True, "Subdivide", "Cut a coarse jelly's long edges, so that they can bend")


class KindSettings(Settings):
    """Whether a mesh is simulated, or only given secondary motion."""

    kind: str = setting(
        "JELLY",
        "Kind",
        "Jelly is a solid, cloth is the faces, and rope is the edges. Wobble only trails the animation",
        choices={"JELLY": "Jelly", "WOBBLE": "Wobble", "CLOTH": "Cloth", "ROPE": "Rope"},
    )


class JellySettings(Settings):
    """A simulated body's material and resolution."""

    stiffness: float = setting(
        0.0, "Stiffness", "Young's modulus. 0 makes it look like jelly at any size", maximum=1e6, unit="kPa"
    )
    poisson: float = setting(
        0.49, "Keep Volume", "Poisson's ratio: cork is 0, and jelly and rubber nearly 0.5", maximum=0.499
    )
    damping: float = setting(
        0.1, "Damping", "Roughly the fraction of critical damping. At 0 it keeps vibrating", maximum=1
    )
    yields_at: float = setting(
        0.0,
        "Dents At",
        "The yield strain, beyond which dents are permanent. At 0 it always springs back",
        maximum=1,
    )
    memory: float = setting(
        0.0,
        "Memory",
        "The frequency of a spring towards the original shape, which holds up thin parts",
        maximum=10,
        unit="Hz",
    )
    cells: int = setting(
        0,
        "Cage Cells",
        "Simulated cells along the longest side. 0 chooses by the shape and the number of bodies",
        maximum=64,
    )


class ClothSettings(Settings):
    """A cloth's fabric and resolution."""

    area_density: float = setting(
        150.0, "Weight", "The mass of a square metre", minimum=1, maximum=100_000, unit="g/m²"
    )
    tensile_stiffness: float = setting(
        20.0,
        "Stiffness",
        "Resistance to stretch and shear: the pull on a metre of width, over the strain that it causes",
        minimum=0.001,
        maximum=100_000,
        unit="kN/m",
    )
    bending_length: float = setting(
        2.0,
        "Bending Length",
        "Half the overhang at which a strip droops by 41.5° under its own weight",
        maximum=100,
        unit="cm",
    )
    self_collision: bool = setting(True, "Self-Collision", "Keep the cloth from passing through itself")
    cloth_resolution: int = setting(
        0,
        "Resolution",
        "Simulated edges along the side of a square of the same area. 0 chooses by the mesh",
        maximum=300,
    )


class RopeSettings(Settings):
    """The cord of a rope or a net."""

    diameter: float = setting(
        12.0, "Diameter", "The thickness of the cord", minimum=0.1, maximum=1000, unit="mm"
    )
    linear_density: float = setting(
        100.0, "Weight", "The mass of a metre", minimum=0.01, maximum=1e6, unit="g/m"
    )
    axial_stiffness: float = setting(
        1000.0,
        "Stiffness",
        "The pull on the cord, over the strain that it causes",
        minimum=0.001,
        maximum=1e6,
        unit="kN",
    )
    rope_bending_length: float = setting(
        4.0,
        "Bending Length",
        "Half the overhang at which the cord droops by 41.5° under its own weight",
        maximum=1000,
        unit="cm",
    )


class CurveSettings(Settings):
    """What holds a rope that is a curve, which has no vertex groups to pin it by."""

    pinned_ends: str = setting(
        "AUTO",
        "Pinned Ends",
        "Automatic pins both, except one that hangs below the other. It pins none if a hook holds the curve",
        choices={"AUTO": "Automatic", "BOTH": "Both", "FIRST": "First", "LAST": "Last", "NONE": "None"},
    )


class SwimSettings(Settings):
    """How a simulated body behaves in water."""

    drag: float = setting(1.0, "Drag", "Multiplies the water's drag on this body", maximum=100)
    pulse: float = setting(
        0.0, "Pulse", "The fraction by which the body contracts about its local Z axis to swim", maximum=0.5
    )
    rate: float = setting(0.6, "Pulse Rate", "Contractions per second", minimum=0.01, maximum=10, unit="Hz")
    upright: float = setting(
        0.0, "Upright", "How strongly the body's local Z axis is turned upwards in water", maximum=1
    )


class WobbleSettings(Settings):
    """The spring on which each vertex trails its animation."""

    frequency: float = setting(
        3.5,
        "Frequency",
        "The natural frequency of the spring on each vertex",
        minimum=0.05,
        maximum=30,
        unit="Hz",
    )
    ratio: float = setting(
        0.25, "Damping", "The fraction of critical damping. At 1 it does not overshoot", maximum=1
    )
    trail: float = setting(
        0.0, "Trail", "How much vertices also lag behind at a steady speed, as in water", maximum=1
    )
    reach: float = setting(
        0.15, "Reach", "The furthest that a vertex can move, as a fraction of the mesh's size", maximum=1
    )
    hold_base: bool = setting(
        True, "Hold Base", "Without painted pins, fade the wobble out towards the bottom"
    )


BODY_SETTINGS = (
    KindSettings,
    JellySettings,
    ClothSettings,
    RopeSettings,
    CurveSettings,
    SwimSettings,
    WobbleSettings,
)


class WaterSettings(Settings):
    """The forces and the flow in a box of water."""

    lift: str = setting(
        "BUOYANCY",
        "Lift",
        "With buoyancy, bodies float or sink by their density",
        choices={"BUOYANCY": "Buoyancy", "WEIGHTLESS": "Zero Gravity"},
    )
    density: float = setting(
        1000.0,
        "Density",
        "The density of the water. Sea water has 1025",
        minimum=0,
        maximum=25_000,
        unit="kg/m³",
    )
    walls: str = setting(
        "OPEN",
        "Walls",
        "The sides of the box that keep bodies in",
        choices={"OPEN": "All but the Top", "CLOSED": "All", "NONE": "None"},
    )
    drag: float = setting(
        1.5, "Drag", "How quickly a body takes on the water's velocity", maximum=100, unit="1/s"
    )
    form_drag: float = setting(
        1.2,
        "Form Drag",
        "The drag coefficient of faces that push against the water, as in swimming",
        maximum=10,
    )
    current: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0), "Current", "A steady flow. It can be keyed", minimum=-50, maximum=50, unit="m/s"
    )
    swirl: float = setting(0.15, "Swirl", "The speed of the eddies. It can be keyed", maximum=50, unit="m/s")
    eddy: float = setting(
        1.5, "Eddy Size", "The distance from one eddy to the next", minimum=0.01, maximum=1000, unit="m"
    )
    wakes: float = setting(1.0, "Wakes", "How much of its speed a moving collider gives the water", maximum=1)


class JellyfishSettings(Settings):
    """The shape of a generated jellyfish."""

    size: float = setting(0.5, "Size", "The diameter of the bell", minimum=0.05, maximum=50, unit="m")
    tentacles: int = setting(8, "Tentacles", "The number of tentacles around the rim", maximum=24)
    seed: int = setting(
        0, "Seed", "The random seed for lengths, drags, colour and pulse rate", maximum=1_000_000
    )


class OceanSettings(Settings):
    """The contents of a generated ocean scene."""

    jellyfish: int = setting(5, "Jellyfish", "The number of jellyfish", maximum=50)
    seed: int = setting(0, "Seed", "The random seed for the seabed and the jellyfish", maximum=1_000_000)


class Preset(NamedTuple):
    """A real material. Stiffness is in kPa and density in kg/m³."""

    label: str
    stiffness: float
    poisson: float
    damping: float
    yields_at: float
    density: float
    friction: float


PRESETS = {
    "ANY_SIZE": Preset("Jelly at Any Size", 0, 0.49, 0.1, 0, 1000, 0.6),
    "JELLY": Preset("Jelly", 12, 0.48, 0.04, 0, 1050, 0.5),
    "FLESH": Preset("Flesh", 60, 0.48, 0.2, 0, 1000, 0.7),
    "FOAM": Preset("Foam", 25, 0.25, 0.15, 0, 50, 0.8),
    "DOUGH": Preset("Dough", 120, 0.48, 0.3, 0.06, 1200, 1.0),
    "SILICONE": Preset("Silicone", 200, 0.48, 0.05, 0, 1100, 0.9),
    "RUBBER": Preset("Rubber", 1500, 0.48, 0.02, 0, 1100, 1.0),
    "SNOW": Preset("Packed Snow", 1000, 0.2, 0.3, 0.015, 450, 0.4),
}


class CordOrFabric(NamedTuple):
    """A real cloth or rope."""

    label: str
    settings: ClothSettings | RopeSettings
    friction: float


CLOTH_PRESETS = {
    "SILK": CordOrFabric("Silk", ClothSettings(40, 5, 1.2), 0.3),
    "FLAG": CordOrFabric("Flag", ClothSettings(110, 20, 2.5), 0.3),
    "COTTON": CordOrFabric("Cotton", ClothSettings(), 0.6),
    "JERSEY": CordOrFabric("Jersey", ClothSettings(180, 0.1, 1.2), 0.7),
    "DENIM": CordOrFabric("Denim", ClothSettings(420, 40, 4), 0.7),
    "LEATHER": CordOrFabric("Leather", ClothSettings(1000, 60, 6), 0.8),
    "TARPAULIN": CordOrFabric("Tarpaulin", ClothSettings(650, 300, 8), 0.5),
}
ROPE_PRESETS = {
    "STRING": CordOrFabric("String", RopeSettings(2, 2.5, 10, 2), 0.6),
    "ROPE": CordOrFabric("Rope", RopeSettings(), 0.6),
    "SAFETY_NET": CordOrFabric("Safety Net", RopeSettings(5, 15, 15, 2), 0.6),
    "STEEL_CABLE": CordOrFabric("Steel Cable", RopeSettings(10, 400, 5000, 35), 0.3),
}
