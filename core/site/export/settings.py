"""The settings of an export. Blender's own process reads these, so this module imports nothing heavy."""

from ...runtime.settings import Settings, setting

MODEL_SUFFIXES = ".glb", ".tscn"
HEIGHTMAP_SUFFIXES = ".png", ".r16", ".exr"  # for game engines
GEOTIFF_SUFFIXES = ".tif", ".tiff"


class ExportSettings(Settings):
    """How finely a terrain is written."""

    resolution: int = setting(
        0,
        "Resolution",
        "The number of a heightmap's samples along each side, or 0 for the terrain's own",
        maximum=8193,
    )
    engine: str = setting(
        "ANY",
        "Size For",
        "The engine whose nearest heightmap size is taken in place of the resolution",
        choices={"ANY": "Any", "UNITY": "Unity", "UNREAL": "Unreal"},
    )
    texture: int = setting(
        2048,
        "Texture",
        "The width and height of the ground's colour texture in a .glb or .tscn, in pixels",
        minimum=64,
        maximum=8192,
    )
    collision_error: float = setting(
        0.5,
        "Collision Error",
        "The most that the ground's collision mesh may lie above or below it. More gives a lighter mesh",
        minimum=0.001,
        maximum=100,
        unit="m",
    )
    bake: bool = setting(
        False,
        "Bake in Cycles",
        "Bake the ground's colours in Cycles even if they can be drawn without it, which is faster",
    )
    tree_detail: str = setting(
        "REDUCED",
        "Tree Detail",
        "The finest level of detail of the trees in a .glb or .tscn. The coarser ones go with it",
        choices={"FULL": "Full", "REDUCED": "Reduced", "CARD": "Cards"},
    )
