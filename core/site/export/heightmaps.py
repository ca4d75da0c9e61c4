"""Writing heights as a GeoTIFF for a GIS, or as a heightmap with its side files for a game engine.

Every file has its north row first.
"""

import csv
import io
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import Any

import numpy as np

from ...formats.decimals import as_decimals
from ...formats.geotiff import write_geotiff
from ...formats.png import as_png
from ...formats.rasters import to_uint8
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats, Integers
from ...runtime.files import replacing
from ..dressing.results import MASKS
from .cover import LAYERS
from .level import Prop
from .relief import ENGINE_SIZES
from .side_files import PLANT_COLUMNS, SIGNATURE, write_together

_WHITE = 65535  # in a 16-bit heightmap
_MIN_RANGE = 1e-3  # metres from black to white, so that level ground has a scale too
_SPLAT_CHANNELS = 4
_SPLATS = -(-len(LAYERS) // _SPLAT_CHANNELS)
_UNREAL_ZERO, _UNREAL_STEPS = 32768, 128  # the value at a landscape's own height, and the steps in a unit
_CENTIMETRES = 100
_PLANT_PLACES = 3  # decimals
_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"  # A spreadsheet runs a cell that begins with one of these.
_OLD_KEYS = {"version", "size", "black", "white"}  # of the .json of 0.7, which signed nothing
_MAX_OLD_SIZE = 1000  # bytes of that file


def write_height_geotiff(path: Path, relief: HeightField, origin: Floats, crs: str | None) -> None:
    """Write a height field as a float GeoTIFF, moved by `origin`, with NaN where there is no ground."""
    heights = relief.heights + np.float32(origin[2])
    if relief.is_known is not None:
        heights[~relief.is_known] = np.nan
    with replacing(path) as draft:
        write_geotiff(draft, heights, relief.low + origin[:2], relief.cell_sizes, crs)


def write_heightmap(
    path: Path,
    relief: HeightField,
    origin: Sequence[float] = (0, 0, 0),
    masks: Floats | None = None,
    weights: Integers | None = None,
    plants: Sequence[Prop] = (),
) -> None:
    """Write a .png, .r16 or .exr of the heights, and beside it a .json of its size, scales and other files.

    `origin` is the survey position of the relief's origin. `masks` are grids in the order of `MASKS`, and
    `weights` in that of `LAYERS`.
    """
    heights = relief.heights + np.float32(origin[2])
    lowest = float(heights.min())
    highest = max(float(heights.max()), lowest + _MIN_RANGE)
    mask_names = [f"{path.stem}_{name}.png" for name in MASKS]
    weight_names = [f"{path.stem}_weight_{name}.png" for name in LAYERS]
    splat_names = [f"{path.stem}_splat_{number}.png" for number in range(_SPLATS)]
    plants_name, json_name = f"{path.stem}_plants.csv", f"{path.stem}.json"
    facts = _facts(relief, origin, lowest, highest)
    pictures = {} if masks is None else dict(zip(mask_names, map(to_uint8, masks), strict=True))
    if weights is not None:
        padded = np.pad(weights, ((0, -len(weights) % _SPLAT_CHANNELS), (0, 0), (0, 0)))
        splats = [part.transpose(1, 2, 0) for part in np.split(padded, _SPLATS)]
        pictures |= dict(zip(splat_names + weight_names, [*splats, *weights], strict=True))
        facts |= {"layers": LAYERS, "splat_maps": splat_names, "weight_maps": weight_names}
    with ThreadPoolExecutor(cpu_count()) as pool:  # Compressing a picture takes one core, and long.
        content = pool.submit(_encoded, path.suffix.lower(), heights, lowest, highest)
        files = dict(zip(pictures, pool.map(as_png, pictures.values()), strict=True))
    if plants:
        files[plants_name] = _plant_list(plants, np.array([*-relief.low, origin[2]]))
        facts["plants"] = plants_name
    files[json_name] = json.dumps(facts, indent=2).encode()
    unsigned = [json_name, *mask_names] if _is_from_old_version(path.with_name(json_name)) else []
    stale = [*mask_names, *weight_names, *splat_names, plants_name]
    write_together(path, content.result(), files, unsigned, stale)


def _encoded(suffix: str, heights: Floats, lowest: float, highest: float) -> bytes:
    """Return the heightmap's own file: metres in an .exr, and otherwise 16 bits from lowest to highest."""
    if suffix == ".exr":
        from ...formats.exr import as_exr

        return as_exr(heights)
    shades = np.rint((heights - lowest) / (highest - lowest) * _WHITE).astype("<u2")
    return shades[::-1].tobytes() if suffix == ".r16" else as_png(shades)


def _facts(relief: HeightField, origin: Sequence[float], lowest: float, highest: float) -> dict[str, Any]:
    """Return the heightmap's size and range, and the numbers to type into each engine's importer."""
    rows, columns = relief.heights.shape
    width, length = (relief.high - relief.low).tolist()
    cell_width, cell_length = relief.cell_sizes.tolist()
    step = (highest - lowest) / _WHITE  # metres
    return {
        "generator": SIGNATURE,
        "version": 1,
        "size": [width, length],
        "black": lowest,
        "white": highest,
        "width": columns,
        "height": rows,
        "bbp": 16,  # Unreal reads this, the width and the height from the .json beside an .r16.
        "south_west": (relief.low + origin[:2]).tolist(),
        "unity": {
            "fits": rows == columns and rows in ENGINE_SIZES["UNITY"],
            "resolution": columns,
            "depth": "Bit 16",
            "byte_order": "Windows",
            "flip_vertically": True,
            "terrain_size": [width, highest - lowest, length],
            "position_y": lowest,
        },
        "unreal": {
            "fits": rows == columns and rows in ENGINE_SIZES["UNREAL"],
            "scale": [_CENTIMETRES * each for each in (cell_width, cell_length, step * _UNREAL_STEPS)],
            "location_z": _CENTIMETRES * (lowest + _UNREAL_ZERO * step),
        },
        "godot": {
            "vertex_spacing": [cell_width, cell_length],
            "height_scale": highest - lowest,
            "height_offset": lowest,
        },
    }


def _plant_list(plants: Sequence[Prop], shift: Floats) -> bytes:
    """Return a CSV file with a row for each plant, whose position is moved by `shift`."""
    parts = [f"{PLANT_COLUMNS}\n".encode()]
    for prop in plants:
        axes = prop.matrices[:, :3, :3]
        yaws = np.degrees(np.arctan2(axes[:, 1, 0], axes[:, 0, 0]))
        scales = np.sqrt(np.einsum("nij,nij->nj", axes, axes))
        table = np.column_stack([prop.matrices[:, :3, 3] + shift, yaws, scales])
        names = io.StringIO()
        csv.writer(names).writerow([*map(_as_text, (prop.group, prop.name)), ""])
        start = names.getvalue().removesuffix("\r\n").encode(errors="replace")
        parts += [
            start,
            as_decimals(table, _PLANT_PLACES, table.shape[1]).replace(b"\n", b"\n" + start),
            b"\n",
        ]
    return b"".join(parts)


def _as_text(name: str) -> str:
    """Return a name that no spreadsheet takes for a formula."""
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name


def _is_from_old_version(path: Path) -> bool:
    """Return whether the file is the .json of a heightmap that Ridgelift 0.7 wrote."""
    try:
        return path.stat().st_size < _MAX_OLD_SIZE and set(json.loads(path.read_bytes())) == _OLD_KEYS
    except (OSError, ValueError, TypeError):
        return False
