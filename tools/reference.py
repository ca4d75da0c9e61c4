"""The reference page, derived from the settings."""

from ridgelift.cli.parser import flag_of
from ridgelift.core.formats.settings import DisplaySettings, ScanSettings
from ridgelift.core.physics.locomotion.settings import GaitSettings, TargetSettings, WalkBakeSettings
from ridgelift.core.physics.skeleton import settings as bodies
from ridgelift.core.physics.soft import settings as soft
from ridgelift.core.runtime.settings import Setting, Settings
from ridgelift.core.session.playground import settings as play
from ridgelift.core.site.hill import settings as hill
from ridgelift.core.site.hill.certificate import Certificate
from ridgelift.core.site.resort.settings import LiftSettings, PisteSettings
from ridgelift.core.sports.flight import settings as flight
from ridgelift.core.sports.ski_jump.settings import JumpSettings, StanceSettings
from ridgelift.core.terrain.mountains import settings as mountains
from ridgelift.core.terrain.settings import (
    DecimateSettings,
    DressSettings,
    RegionSettings,
    StreamSettings,
    TerrainSettings,
)

from .environment import CHECKOUT

PAGE = CHECKOUT / "docs" / "reference.md"
_ON_HILL = "Properties of `object.ridgelift_hill`."
_ON_OBJECT = "Properties of an object, each with `ridgelift_` before its name."
_ON_SOFT_BODY = "Properties of an object, each with `ridgelift_soft_` before its name."
_ON_WALKER = "Properties of an armature object, each with `ridgelift_walk_` before its name."
_IN_SCENE = "Properties of `scene.ridgelift`."
_IN_PREFERENCES = "Properties of `pilot` in the add-on's preferences, so they hold in every file."
# Each group's title, where it is set, and whether it has flags.
_GROUPS: list[tuple[type[Settings], str, str, bool]] = [
    (
        ScanSettings,
        "Reading",
        "Arguments of `import_scan`, and flags. `clean_scan` has the last four.",
        True,
    ),
    (DisplaySettings, "Drawing points", "Properties of `object.ridgelift` on a scan.", False),
    (TerrainSettings, "Terrain", "Arguments of `build_terrain`, and flags of `mesh` and `scene`.", True),
    (StreamSettings, "Large surveys", "Arguments of `terrain_from_files`, and flags of `mesh`.", True),
    (DecimateSettings, "Decimating", "Arguments of `decimate_mesh`, and flags of `decimate`.", True),
    (RegionSettings, "Important regions", "Properties of `object.ridgelift` on a region.", False),
    (
        DressSettings,
        "Dressing",
        "Arguments of `dress_terrain` and `build_terrain`, and flags of `scene`.",
        True,
    ),
    (mountains.RangeSettings, "A range", "Arguments of `add_mountains`, and flags of `mountains`.", True),
    (mountains.OutputSettings, "A range's mesh", "The same.", True),
    (mountains.ErosionSettings, "Erosion", "Arguments of `erode_terrain`.", False),
    (PisteSettings, "A piste", "Arguments of `add_piste`.", False),
    (LiftSettings, "A lift", "Arguments of `add_lift`.", False),
    (Certificate, "A hill's certificate", "Keys of a TOML file, and of `object.ridgelift_hill`.", False),
    (hill.VenueSettings, "A hill's furniture", _ON_HILL, False),
    (hill.LookSettings, "A hill's look", f"{_ON_HILL} Also of `add_ski_hill` and `hill`.", True),
    (hill.ScannedSettings, "A scanned hill", _ON_HILL, False),
    (JumpSettings, "A jump", "Arguments of `bake_jump` and `report_jump`, and flags of `jump`.", True),
    (StanceSettings, "Ski jumping in VR", _IN_PREFERENCES, False),
    (bodies.BakeSettings, "Baking a ragdoll", "Arguments of `bake_ragdoll`, and flags of `bake`.", True),
    (bodies.MotionSettings, "Motion of a character or prop", _ON_OBJECT, False),
    (bodies.BulkSettings, "Mass", _ON_OBJECT, False),
    (bodies.SurfaceSettings, "Surfaces, of colliders too", _ON_OBJECT, False),
    (bodies.PropSettings, "Loose props", _ON_OBJECT, False),
    (bodies.PushSettings, "Pushes", f"{_ON_OBJECT} They work on an empty shown as a single arrow.", False),
    (
        bodies.BoneMotionSettings,
        "A bone's motion",
        "Properties of a pose bone, each with `ridgelift_` before its name.",
        False,
    ),
    (
        bodies.BoneSettings,
        "A bone's body",
        "Properties of a pose bone too, as is `ridgelift_pin_to`.",
        False,
    ),
    (GaitSettings, "A walk", _ON_WALKER, False),
    (
        TargetSettings,
        "A walker's errand",
        f"{_ON_WALKER} So are `path` and `target`, which are objects.",
        False,
    ),
    (WalkBakeSettings, "Baking a walk", "Arguments of `bake_walk`, beside `speed`.", False),
    (play.PlaySettings, "The playground", "Properties of `scene.ridgelift.play`.", False),
    (play.ToySettings, "Toys", "The argument of `add_toy`.", False),
    (
        play.CannonSettings,
        "A cannon",
        "Properties of one, each with `ridgelift_cannon_` before its name.",
        False,
    ),
    (
        soft.SoftBakeSettings,
        "Baking a soft body",
        "Arguments of `bake_soft_body`, and flags of `bake`.",
        True,
    ),
    (soft.KindSettings, "Soft bodies", _ON_SOFT_BODY, False),
    (soft.JellySettings, "Jelly", f"{_ON_SOFT_BODY} Mass, density and friction are as above.", False),
    (soft.SwimSettings, "Swimming", _ON_SOFT_BODY, False),
    (soft.WobbleSettings, "Wobble", _ON_SOFT_BODY, False),
    (
        soft.WaterSettings,
        "Water",
        "Properties of a water, each with `ridgelift_water_` before its name.",
        False,
    ),
    (soft.JellyfishSettings, "A jellyfish", "Arguments of `add_jellyfish`.", False),
    (soft.OceanSettings, "An ocean", "Arguments of `add_ocean`.", False),
    (flight.FlightSettings, "Flying", "Arguments of `fly`.", False),
    (flight.AirSettings, "Wind", _IN_SCENE, False),
    (flight.FlockSettings, "Hawks and games", _IN_SCENE, False),
    (flight.ThermalSettings, "Thermals", "Arguments of `add_thermal`, and `object.ridgelift` on one.", False),
    (flight.ScatterSettings, "Scattering thermals", "Arguments of `scatter_thermals`.", False),
    (flight.ColliderSettings, "Collision", "A property of `object.ridgelift`.", False),
    (flight.HawkSettings, "Hawk", _IN_PREFERENCES, False),
    (flight.BirdSettings, "Bird", _IN_PREFERENCES, False),
    (flight.ComfortSettings, "Comfort", _IN_PREFERENCES, False),
    (flight.FeedbackSettings, "Sound and display", _IN_PREFERENCES, False),
    (flight.ClipSettings, "Baking a flight", "Arguments of `bake_flight`.", False),
]


def _row(name: str, declared: Setting, has_flag: bool) -> str:
    if declared.choices:
        values = ", ".join(f"`{choice}`" for choice in declared.choices)
    elif declared.default == "":
        values = "text"
    else:
        values = "on or off" if isinstance(declared.default, bool) else declared.range_text
    default = "none" if declared.default == "" else f"`{declared.default}`"
    names = f"`{name}`, `{flag_of(name)}`" if has_flag else f"`{name}`"
    return f"| {declared.label} | {names} | {default} | {values} | {declared.description}. |"


def page() -> str:
    lines = ["# Settings", "", "`python dev.py reference` writes this page from the source."]
    for group, title, place, has_flags in _GROUPS:
        lines += [
            "",
            f"## {title}",
            "",
            place,
            "",
            "| label | name | default | values | meaning |",
            "|---" * 5 + "|",
        ]
        lines += [_row(name, declared, has_flags) for name, declared in group.declared().items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
