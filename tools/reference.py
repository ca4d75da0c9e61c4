"""The reference page, derived from the settings."""

from typing import NamedTuple

from ridgelift.cli.parser import flag_of
from ridgelift.core.formats.settings import DisplaySettings, ScanSettings
from ridgelift.core.physics.locomotion.settings import (
    GaitSettings,
    TargetSettings,
    WalkBakeSettings,
    WalkerSettings,
)
from ridgelift.core.physics.skeleton import settings as bodies
from ridgelift.core.physics.soft import settings as soft
from ridgelift.core.runtime.settings import Setting, Settings
from ridgelift.core.session.playground import settings as play
from ridgelift.core.site.building.settings import BuildingSettings
from ridgelift.core.site.dressing.rules import ScatterRule
from ridgelift.core.site.export.settings import ExportSettings
from ridgelift.core.site.hill import settings as hill
from ridgelift.core.site.hill.certificate import Certificate
from ridgelift.core.site.lift.settings import LiftSettings
from ridgelift.core.site.maps import settings as maps
from ridgelift.core.site.resort.settings import LandSettings, PisteSettings
from ridgelift.core.site.sky.settings import SkySettings
from ridgelift.core.site.sun.settings import OverlaySettings, TimeSettings
from ridgelift.core.site.trail_map.settings import TrailMapSettings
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


class _Group(NamedTuple):
    """A section of the page."""

    settings: type[Settings]
    title: str
    place: str  # a sentence that says where these settings are set
    has_flags: bool = False  # whether they are also flags of a command


_GROUPS = [
    _Group(
        ScanSettings,
        "Reading",
        "Arguments of `import_scan`, and flags. `clean_scan` has the last four.",
        has_flags=True,
    ),
    _Group(DisplaySettings, "Drawing points", "Properties of `object.ridgelift` on a scan."),
    _Group(
        TerrainSettings,
        "Terrain",
        "Arguments of `build_terrain`, and flags of `mesh` and `scene`.",
        has_flags=True,
    ),
    _Group(
        StreamSettings,
        "Large surveys",
        "Arguments of `terrain_from_files`, and flags of `mesh`.",
        has_flags=True,
    ),
    _Group(
        DecimateSettings,
        "Decimating",
        "Arguments of `decimate_mesh`, and flags of `decimate`.",
        has_flags=True,
    ),
    _Group(RegionSettings, "Important regions", "Properties of `object.ridgelift` on a region."),
    _Group(
        DressSettings,
        "Dressing",
        "Arguments of `dress_terrain` and `build_terrain`, and flags of `scene`.",
        has_flags=True,
    ),
    _Group(
        mountains.RangeSettings,
        "A range",
        "Arguments of `add_mountains`, and flags of `mountains`.",
        has_flags=True,
    ),
    _Group(mountains.OutputSettings, "A range's mesh", "The same.", has_flags=True),
    _Group(mountains.ErosionSettings, "Erosion", "Arguments of `erode_terrain`."),
    _Group(
        ScatterRule,
        "A scatter rule",
        "Properties of `terrain.ridgelift_plants.spruce` and the like. Each species has defaults of its own.",
    ),
    _Group(ExportSettings, "Exporting a terrain", "Arguments of `export_terrain`."),
    _Group(PisteSettings, "A piste", "Arguments of `add_piste`, and properties of `curve.ridgelift_piste`."),
    _Group(LiftSettings, "A lift", "Arguments of `add_lift`, and properties of `curve.ridgelift_lift`."),
    _Group(LandSettings, "Land", "Arguments of `add_land`, and properties of `curve.ridgelift_land`."),
    _Group(maps.ImportSettings, "Importing a map", "Arguments of `import_map` and `resort_from_files`."),
    _Group(maps.ResortFiles, "A resort's files", "Arguments of `resort_from_files`."),
    _Group(maps.AreaSettings, "A resort's area", "The same."),
    _Group(maps.ResortSettings, "A resort's terrain", "The same."),
    _Group(BuildingSettings, "Buildings", "Arguments of `add_buildings`."),
    _Group(SkySettings, "The sky", "Arguments of `set_sky`, and properties of `scene.ridgelift.weather`."),
    _Group(TimeSettings, "The sun", "Arguments of `set_sun`."),
    _Group(OverlaySettings, "Overlays", "Arguments of `show_overlay`, beside `overlay`."),
    _Group(TrailMapSettings, "A trail map", "Arguments of `export_trail_map`."),
    _Group(Certificate, "A hill's certificate", "Keys of a TOML file, and of `object.ridgelift_hill`."),
    _Group(hill.VenueSettings, "A hill's furniture", _ON_HILL),
    _Group(
        hill.LookSettings, "A hill's look", f"{_ON_HILL} Also of `add_ski_hill` and `hill`.", has_flags=True
    ),
    _Group(hill.ScannedSettings, "A scanned hill", _ON_HILL),
    _Group(
        JumpSettings,
        "A jump",
        "Arguments of `bake_jump` and `report_jump`, and flags of `jump`.",
        has_flags=True,
    ),
    _Group(StanceSettings, "Ski jumping in VR", _IN_PREFERENCES),
    _Group(
        bodies.BakeSettings,
        "Baking characters and props",
        "Arguments of `bake_physics` and `bake_ragdoll`, and flags of `bake`.",
        has_flags=True,
    ),
    _Group(bodies.MotionSettings, "Motion of a character or prop", _ON_OBJECT),
    _Group(bodies.BulkSettings, "Mass", _ON_OBJECT),
    _Group(bodies.SurfaceSettings, "Surfaces, of colliders too", _ON_OBJECT),
    _Group(bodies.PropSettings, "Loose props", _ON_OBJECT),
    _Group(bodies.PushSettings, "Pushes", f"{_ON_OBJECT} They work on an empty shown as a single arrow."),
    _Group(
        bodies.BoneMotionSettings,
        "A bone's motion",
        "Properties of a pose bone, each with `ridgelift_` before its name.",
    ),
    _Group(bodies.BoneSettings, "A bone's body", "Properties of a pose bone too, as is `ridgelift_pin_to`."),
    _Group(WalkerSettings, "Walking or falling", _ON_WALKER),
    _Group(GaitSettings, "A walk", _ON_WALKER),
    _Group(
        TargetSettings, "A walker's errand", f"{_ON_WALKER} So are `path` and `target`, which are objects."
    ),
    _Group(WalkBakeSettings, "Baking a walk", "Arguments of `bake_walk`, beside `speed`."),
    _Group(play.PlaySettings, "The playground", "Properties of `scene.ridgelift.play`."),
    _Group(play.ToySettings, "Toys", "The argument of `add_toy`."),
    _Group(
        play.CannonSettings, "A cannon", "Properties of one, each with `ridgelift_cannon_` before its name."
    ),
    _Group(
        soft.SoftBakeSettings,
        "Baking a soft body",
        "Arguments of `bake_physics` and `bake_soft_body`, and flags of `bake`.",
        has_flags=True,
    ),
    _Group(soft.KindSettings, "Soft bodies", _ON_SOFT_BODY),
    _Group(soft.JellySettings, "Jelly", f"{_ON_SOFT_BODY} Mass, density and friction are as above."),
    _Group(soft.ClothSettings, "Cloth", _ON_SOFT_BODY),
    _Group(soft.RopeSettings, "Ropes and nets", _ON_SOFT_BODY),
    _Group(soft.CurveSettings, "A rope that is a curve", _ON_SOFT_BODY),
    _Group(soft.SwimSettings, "Swimming", _ON_SOFT_BODY),
    _Group(soft.WobbleSettings, "Wobble", _ON_SOFT_BODY),
    _Group(
        soft.WaterSettings, "Water", "Properties of a water, each with `ridgelift_water_` before its name."
    ),
    _Group(soft.JellyfishSettings, "A jellyfish", "Arguments of `add_jellyfish`."),
    _Group(soft.OceanSettings, "An ocean", "Arguments of `add_ocean`."),
    _Group(flight.FlightSettings, "Flying", "Arguments of `fly`."),
    _Group(flight.AirSettings, "Wind", _IN_SCENE),
    _Group(flight.FlockSettings, "Hawks and games", _IN_SCENE),
    _Group(flight.ThermalSettings, "Thermals", "Arguments of `add_thermal`, and `object.ridgelift` on one."),
    _Group(flight.ScatterSettings, "Scattering thermals", "Arguments of `scatter_thermals`."),
    _Group(flight.ColliderSettings, "Collision", "A property of `object.ridgelift`."),
    _Group(flight.HawkSettings, "Hawk", _IN_PREFERENCES),
    _Group(flight.BirdSettings, "Bird", _IN_PREFERENCES),
    _Group(flight.ComfortSettings, "Comfort", _IN_PREFERENCES),
    _Group(flight.FeedbackSettings, "Sound and display", _IN_PREFERENCES),
    _Group(flight.ClipSettings, "Baking a flight", "Arguments of `bake_flight`."),
]


def _row(name: str, declared: Setting, has_flag: bool) -> str:
    """Return one setting's row of a Markdown table."""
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
    """Return the text of docs/reference.md."""
    lines = ["# Settings", "", "`python dev.py reference` writes this page from the source."]
    table_head = "| label | name | default | values | meaning |", "|---|---|---|---|---|"
    for group in _GROUPS:
        lines += ["", f"## {group.title}", "", group.place, "", *table_head]
        declarations = group.settings.declared()
        lines += [_row(name, declared, group.has_flags) for name, declared in declarations.items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
