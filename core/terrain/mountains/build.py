"""The jobs behind Add Mountains and Erode Terrain."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from ...geometry import resampling
from ...geometry.height_field import HeightField, mesh_heights_at
from ...geometry.quad_mesh import grid_mesh
from ...runtime import progress
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError, about
from .. import lod_tiles
from ..terrain_mesh import planar_uvs
from . import details, insets
from .landscape import Inset, Landscape
from .peaks import Peaks
from .ranges import LEAST_PROMINENCE, PERCENTS, RANGES, Range
from .settings import Direction, ErosionSettings, OutputSettings, RangeSettings
from .synthesis import synthesise
from .weathering import weathered

_FEWEST_PEAKS = 8


def range_of(
    settings: RangeSettings, direction: Direction, scale: float, preview: bool = False
) -> tuple[HeightField, float, bool]:
    """Centred, with its lowest ground or the sea at 0. Also that level in real metres, and if it is sea."""
    made, half = synthesise(settings, direction, preview), np.full(2, scale * settings.size / 2)
    datum = 0.0 if made.has_sea else float(np.floor(made.heights.min()))
    return (
        HeightField((made.heights - np.float32(datum)) * np.float32(scale), -half, half),
        datum,
        bool(made.has_sea),
    )


def build_mountains(
    settings: RangeSettings,
    output: OutputSettings,
    direction: Direction,
    preview: bool,
    like: tuple[str, Inset, float] | None,
    inset: Inset | None,
) -> tuple[Landscape, Floats | None]:
    """Also where its origin goes, if it has an inset. `like` is a terrain's name, surface and world scale."""
    if like:
        with about(like[0]):
            direction = replace(
                direction, measured=measured(HeightField.of(like[1].vertices / like[2], like[1].faces, 1025))
            )
    with progress.stage("", 0, 0.5):
        (relief, datum, has_sea), origin = range_of(settings, direction, output.scale, preview), None
    if inset:
        relief, origin = insets.set_round(relief, inset, 0 if has_sea else None)
    with progress.stage("", 0.5, 1):
        made = _plain(relief) if preview else landscape_of(relief, output.faces, output.tiles)
    climate = direction.measured or RANGES[settings.range]
    return replace(made, datum=datum, has_sea=has_sea, snow=climate.snow, tree_line=climate.tree_line), origin


def _plain(relief: HeightField) -> Landscape:
    heights = resampling.averaged(relief.heights, (257, 257)).T
    x, y = np.meshgrid(*np.linspace(relief.low, relief.high, 257).T, indexing="ij")
    vertices, quads = grid_mesh(np.dstack([x, y, heights]))
    return Landscape(vertices, quads, planar_uvs(vertices))


def landscape_of(relief: HeightField, faces: int, across: int) -> Landscape:
    with ThreadPoolExecutor(1) as pool:  # Compressing a picture takes one core, and long.
        normals = pool.submit(details.normal_map, relief)
        with progress.stage("", 0, 0.8):
            vertices, triangles, owners = lod_tiles.mesh_of(relief, faces, across)
        with progress.stage("Baking detail", 0.8, 1):
            detail = details.stored(relief, vertices, triangles)
            return Landscape(vertices, triangles, planar_uvs(vertices), owners, normals.result(), detail)


def measured(relief: HeightField) -> Range:
    """The statistics of any terrain."""
    known = np.ones(relief.heights.shape, bool) if relief.is_known is None else relief.is_known
    lift = max(1 - float(relief.heights.min()), 0)
    peaks = Peaks.of(np.where(known, relief.heights + np.float32(lift), np.float32(0)))
    found = peaks.counted()
    if len(found) < _FEWEST_PEAKS:
        raise RidgeliftError(
            f"it has {len(found)} peaks that stand {LEAST_PROMINENCE:g} m above their saddles,"
            f" and {_FEWEST_PEAKS} are needed to measure a range by"
        )
    heights, prominences = peaks.heights[found], np.sort(peaks.prominences[found])[:-1]
    steepest = np.degrees(
        np.arctan(
            np.quantile(
                resampling.slopes(
                    resampling.blurred(relief.heights, 40 / relief.cell_size), relief.cell_size
                )[known],
                0.9,
            )
        )
    )
    return Range(
        "Measured",
        len(found) / (known.sum() * relief.cell_size**2 / 1e6),
        tuple(np.percentile(heights, PERCENTS)),
        tuple(np.percentile(prominences, PERCENTS)),
        float(np.quantile(relief.heights[known], 0.01)) + lift,
        float(np.clip(steepest, 12, 45)),
        0.5,
        float(np.interp(steepest, (20, 35), (1, 0))),
    )


def erode_terrain(
    name: str, vertices: Floats, faces: Integers, detail: bytes, settings: ErosionSettings
) -> Landscape:
    with progress.stage("Eroding", 0, 0.5), about(name):
        relief = details.restored(vertices, faces, detail, settings.detail)
        if np.ptp(relief.heights) < 1e-4 * relief.cell_size:
            raise RidgeliftError("it is level, so no water runs on it")
        eroded = replace(relief, heights=weathered(relief.heights, relief.cell_size, settings))
    with progress.stage("", 0.5, 1):
        made = landscape_of(
            eroded, int(np.clip(len(faces), 100_000, 2_000_000)), 4 if relief.is_known is None else 1
        )
    if relief.is_known is None:
        return made
    is_on = np.isfinite(mesh_heights_at(vertices, faces, made.vertices))[made.faces].all(axis=1)
    is_on &= np.isfinite(mesh_heights_at(vertices, faces, made.vertices[made.faces].mean(axis=1)))
    is_kept = np.isin(np.arange(len(made.vertices)), made.faces[is_on])
    return replace(
        made,
        vertices=made.vertices[is_kept],
        uvs=made.uvs[is_kept],
        detail=b"",
        faces=(np.cumsum(is_kept) - 1)[made.faces[is_on]],
        tiles=None,
    )
