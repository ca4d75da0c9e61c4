"""What real ski resorts cost, from an elevation model and a map to a dressed scene and a trail map."""

from pathlib import Path

from tools import blenders
from tools.environment import SHARED

from .harness import start_table

# Each has an elevation model, a map and the name of a ski area on it. On a new machine, the first is slow.
_RESORTS = {
    "Wildcat": ("dem/N44W072.hgt", "resorts/wildcat.osm", ""),
    "Cannon": ("dem/N44W072.hgt", "resorts/cannon.osm", ""),
    "Bretton Woods": ("dem/N44W072.hgt", "resorts/bretton_woods.osm", ""),
    "Grandvalira": ("resorts/andorra/N42E001.hgt", "resorts/andorra/andorra.osm.pbf", "Soldeu"),
}


def main() -> None:
    data, blender = SHARED / "data", blenders.newest()
    if not (data / "resorts").exists():
        print(f"Skipping resorts: {data / 'resorts'} is absent.")
        return
    columns = "resort", "runs", "to a dressed scene", "for each km", "peak memory", "trail map"
    start_table(f"Resort from Files with its defaults, in {blender}", *columns)
    script = Path(__file__).with_name("resort_in_blender.py")
    for name, (elevation_file, map_file, area) in _RESORTS.items():
        blender.call("-b", "--quiet", "-P", script, "--", name, data / elevation_file, data / map_file, area)


if __name__ == "__main__":
    main()
