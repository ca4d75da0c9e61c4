"""What a user can choose when a terrain is built and dressed."""

from ..runtime.errors import RidgeliftError
from ..runtime.settings import Settings, setting

MESHES = ".ply", ".obj", ".stl", ".glb"
FEWEST_FACES = 100
MOST_FACES = 20_000_000
_MIN_AUTOMATIC_FACES = 2000
_MAX_AUTOMATIC_FACES = 2_000_000
_TAPER_FACES = 250_000  # Beyond about this many, a face is added only for each `_POINTS_PER_FACE`.
_POINTS_PER_FACE = 10


class TerrainSettings(Settings):
    """How a scan becomes a mesh."""

    faces: int = setting(
        0,
        "Faces",
        "The most triangles to use. 0 uses as many as the scan's own accuracy justifies",
        maximum=MOST_FACES,
    )
    max_error: float = setting(
        0.0,
        "Max Error",
        "Use only as many triangles as keep every ground point within this height of the terrain. 0 is off",
        maximum=1000,
        unit="m",
    )
    smoothing: float = setting(
        0.0,
        "Smoothing",
        "Blur away bumps up to about this radius. 0 follows the points",
        maximum=100,
        unit="m",
    )
    relief: float = setting(
        0.0,
        "Relief",
        "The RMS height of gullies and hummocks to add to a coarse elevation model, within its own error. "
        "0 adds none",
        maximum=10,
        unit="m",
    )
    relief_seed: int = setting(
        0, "Relief Seed", "Another number gives other gullies and hummocks", maximum=1_000_000
    )
    method: str = setting(
        "TERRAIN",
        "Method",
        "Terrain is the ground seen from above. The others are full 3D, for cliffs, overhangs and towers",
        choices={
            "TERRAIN": "Terrain",
            "POISSON": "Poisson (Smooth)",
            "RIMLS": "RIMLS (Sharp Edges)",
            "BALL_PIVOT": "Ball Pivoting",
        },
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.faces < FEWEST_FACES:
            raise RidgeliftError(f"Faces must be 0 (automatic) or at least {FEWEST_FACES}, not {self.faces}")

    def faces_for(self, points: int) -> tuple[int, int]:
        """Return the expected and the greatest allowed number of faces, for a scan with this many points.

        The automatic number predicts the height of unseen points as well as a mesh of every point does.
        """
        expected = self.faces or max(
            _MIN_AUTOMATIC_FACES,
            min(2 * points, _TAPER_FACES + points // _POINTS_PER_FACE, _MAX_AUTOMATIC_FACES),
        )
        return expected, MOST_FACES if self.max_error and not self.faces else expected


class StreamSettings(Settings):
    """How a survey that is too large for memory is cut into tiles."""

    tile_points: int = setting(
        1_250_000,
        "Points in a Tile",
        "Scans with over four times this many points are built in tiles. Smaller tiles take less memory",
        minimum=10_000,
        maximum=200_000_000,
    )


class DecimateSettings(Settings):
    """How far a mesh is decimated."""

    faces: int = setting(50_000, "Faces", "The most triangles to keep", minimum=4, maximum=MOST_FACES)


class RegionSettings(Settings):
    """How much more detail an important region gets."""

    detail: float = setting(
        4.0,
        "Detail",
        "How many times as many faces the region gets, or under Max Error how many times less error",
        minimum=1,
        maximum=100,
    )


class DressSettings(Settings):
    """What covers and surrounds a terrain: materials, plants, water, light and a camera."""

    cover: str = setting(
        "AUTO",
        "Cover",
        "Automatic is the scan's colours if it has any, else Mountain or, for low relief, snowless Lowland",
        choices={
            "AUTO": "Automatic",
            "MOUNTAIN": "Mountain",
            "LOWLAND": "Lowland",
            "SCAN": "Scan Colours",
        },
    )
    snow: float = setting(0.25, "Snow", "The fraction of a mountain that lies above the snow line", maximum=1)
    rock_slope: float = setting(
        45.0, "Rock Slope", "Ground steeper than this is bare rock", minimum=5, maximum=85, unit="°"
    )
    season: str = setting(
        "SUMMER",
        "Season",
        "In winter, snow lies everywhere that it can",
        choices={"SUMMER": "Summer", "WINTER": "Winter", "SPRING": "Spring", "AUTUMN": "Autumn"},
    )
    snow_depth: float = setting(
        0.6, "Snow Depth", "How thick snow lies on level, open ground", minimum=0.05, maximum=5, unit="m"
    )
    trees: int = setting(200_000, "Trees", "The most trees to plant. 0 plants none", maximum=2_000_000)
    woods: str = setting(
        "SCANNED",
        "Woods",
        "Whether trees stand where the scan found them. A terrain with no scan always gets generated woods",
        choices={"SCANNED": "As Scanned", "GENERATED": "Generated"},
    )
    tree_line: float = setting(
        0.55, "Tree Line", "The fraction of a mountain that lies below the tree line", maximum=1
    )
    plant_seed: int = setting(
        0, "Plant Seed", "Another number gives other trees, boulders and grass", maximum=1_000_000
    )
    undergrowth: bool = setting(
        True,
        "Boulders and Grass",
        "Add boulders, and long grass round the 3D cursor or else round a viewpoint",
    )
    water: bool = setting(True, "Water", "Add surfaces for rivers, lakes and the sea")
    haze: float = setting(1.0, "Haze", "A factor on how distance turns things pale and blue", maximum=20)
    budget: int = setting(
        1_000_000,
        "VR Budget",
        "The most triangles in the viewport and headset, with instances. Renders show all. 0 is no limit",
        maximum=1_000_000_000,
    )
    base: bool = setting(True, "Base", "Stand the terrain on a block of earth, as a separate object")
    sky: bool = setting(True, "Sky and Sun", "Light the scene with a sky and a sun")
    camera: bool = setting(True, "Camera", "Frame the terrain with a camera")


SHAPE_PRESETS = {
    "FULL": ("All the Detail", TerrainSettings()),
    "GAME": ("Game or VR: 200,000 Faces", TerrainSettings(faces=200_000)),
    "DRAFT": ("Draft: 20,000 Faces", TerrainSettings(faces=20_000)),
    "SURVEY": ("Within 10 cm", TerrainSettings(max_error=0.1)),
    "CLIFF": ("Cliff or Overhang", TerrainSettings(method="POISSON")),
    "BUILDING": ("Buildings", TerrainSettings(method="RIMLS")),
}
LOOK_PRESETS = {
    "USUAL": ("As Scanned", DressSettings()),
    "ALPINE": ("Alpine Summer", DressSettings(cover="MOUNTAIN", woods="GENERATED")),
    "WINTER": ("Deep Winter", DressSettings(cover="MOUNTAIN", season="WINTER", undergrowth=False)),
    "WOODED": ("Wooded Hills", DressSettings(cover="LOWLAND", woods="GENERATED", tree_line=1.0)),
    "BARE": ("Bare Ground", DressSettings(trees=0, undergrowth=False, water=False, haze=0.0)),
}
