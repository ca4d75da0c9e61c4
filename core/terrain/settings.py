"""What a user can choose when a terrain is built and dressed."""

from ..runtime.errors import RidgeliftError
from ..runtime.settings import Settings, setting

MESHES = ".ply", ".obj", ".stl", ".glb"
FEWEST_FACES = 100
MOST_FACES = 20_000_000


class TerrainSettings(Settings):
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
        """Expected and allowed. Automatic predicts unseen points as well as a mesh of all does."""
        expected = self.faces or max(2000, min(2 * points, 250_000 + points // 10, 2_000_000))
        return expected, MOST_FACES if self.max_error and not self.faces else expected


class StreamSettings(Settings):
    tile_points: int = setting(
        1_250_000,
        "Points in a Tile",
        "Files with over four times as many are built in tiles. Fewer take less memory",
        minimum=10_000,
        maximum=200_000_000,
    )


class DecimateSettings(Settings):
    faces: int = setting(50_000, "Faces", "The most triangles to keep", minimum=4, maximum=MOST_FACES)


class RegionSettings(Settings):
    detail: float = setting(
        4.0,
        "Detail",
        "How many times as many faces the region gets, or under Max Error how many times less error",
        minimum=1,
        maximum=100,
    )


class DressSettings(Settings):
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
    snow: float = setting(0.25, "Snow", "The share of a mountain that lies above the snow line", maximum=1)
    rock_slope: float = setting(
        45.0, "Rock Slope", "Ground steeper than this is bare rock", minimum=5, maximum=85, unit="°"
    )
    season: str = setting(
        "SUMMER",
        "Season",
        "In winter, snow lies everywhere that it can",
        choices={"SUMMER": "Summer", "WINTER": "Winter"},
    )
    trees: int = setting(200_000, "Trees", "The most to plant. 0 is none", maximum=2_000_000)
    woods: str = setting(
        "SCANNED",
        "Woods",
        "Where a scan's trees stand. Other terrains' are generated",
        choices={"SCANNED": "As Scanned", "GENERATED": "Generated"},
    )
    tree_line: float = setting(0.55, "Tree Line", "The share of a mountain that lies below it", maximum=1)
    undergrowth: bool = setting(
        True, "Boulders and Grass", "Long grass grows round the 3D cursor, or else a viewpoint"
    )
    water: bool = setting(True, "Water", "Add surfaces for rivers, lakes and the sea")
    haze: float = setting(1.0, "Haze", "A factor on how distance turns things pale and blue", maximum=20)
    budget: int = setting(
        1_000_000,
        "VR Budget",
        "Triangles in the viewport and headset, instances counted. Renders have all. 0 is no limit",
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
