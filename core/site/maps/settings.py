"""What a user can choose about importing a map, and about the resort that is built from one."""

from ...runtime.settings import Settings, setting


class ImportSettings(Settings):
    """Which of a map's features are imported, and as what."""

    runs: bool = setting(True, "Runs", "Import downhill runs as pistes")
    lifts: bool = setting(True, "Lifts", "Import ski lifts")
    roads: bool = setting(True, "Roads", "Import roads for cars. Tracks, paths and tunnels are left out")
    waters: bool = setting(True, "Lakes and Streams", "Import lakes, rivers and streams")
    forests: bool = setting(True, "Forests", "Import the outlines of forests")
    buildings: bool = setting(True, "Buildings", "Import the footprints of buildings, and build on them")
    run_width: float = setting(
        25.0, "Run Width", "The width of a run for which the map gives none", minimum=4, maximum=200, unit="m"
    )
    untagged: str = setting(
        "AUTO",
        "Untagged As",
        "What shapes with no tags become. Automatic makes plain curves, or buildings of house-sized outlines",
        choices={
            "AUTO": "Automatic",
            "LINE": "Plain Curves",
            "RUN": "Runs",
            "LIFT": "Lifts",
            "ROAD": "Roads",
            "STREAM": "Streams",
            "LAKE": "Lakes",
            "FOREST": "Forests",
            "BUILDING": "Buildings",
        },
    )
    map_crs: str = setting(
        "",
        "Map System",
        "The map's coordinate system, such as EPSG:2154, if it declares none or the wrong one",
    )
    centre: bool = setting(
        False, "Centre on Terrain", "Put the map's middle on the terrain's, wherever on Earth each of them is"
    )
    restore: bool = setting(
        False, "Restore Deleted", "Bring back the curves that you have deleted since an earlier import"
    )

    def includes(self, kind: str) -> bool:
        """Return whether features of a kind, such as "RUN", are to be imported."""
        return {
            "RUN": self.runs,
            "LIFT": self.lifts,
            "ROAD": self.roads,
            "STREAM": self.waters,
            "LAKE": self.waters,
            "FOREST": self.forests,
            "BUILDING": self.buildings,
        }.get(kind, True)


class AreaSettings(Settings):
    """Which part of a map an elevation model is cropped to."""

    area: str = setting(
        "",
        "Ski Area",
        "On a map with several: the name of a ski area, or of a lift, a run or a village in it."
        " Empty takes the largest",
    )
    margin: float = setting(
        400.0, "Margin", "The ground to keep round the runs and lifts", minimum=10, maximum=20_000, unit="m"
    )


class ResortFiles(Settings):
    """The files that a resort is built from."""

    elevation_file: str = setting(
        "", "Elevation", "An elevation model or a scan. A * in the name takes several tiles", is_file=True
    )
    map_file: str = setting(
        "", "Map", "A map of the runs and the lifts. A * in the name takes several files", is_file=True
    )


class ResortSettings(Settings):
    """How a resort's terrain is built and dressed."""

    relief: float = setting(
        1.5,
        "Relief",
        "The RMS height of gullies and hummocks to add to a coarse elevation model. 0 adds none",
        maximum=10,
        unit="m",
    )
    trees: int = setting(
        600_000,
        "Trees",
        "The most trees to plant. A small resort gets fewer, and 0 plants none",
        maximum=2_000_000,
    )
    crs: str = setting(
        "",
        "Elevation System",
        "The elevation model's coordinate system, such as EPSG:2154, if it declares none or the wrong one",
    )


class MapSettings(ImportSettings, ResortSettings, AreaSettings, ResortFiles):
    """All that the sidebar holds for maps and resorts."""
