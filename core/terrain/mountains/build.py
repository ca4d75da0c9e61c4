"""The jobs behind Add Mountains and Erode Terrain.

A `Direction` is the user's art direction: painted maps, drawn ridges, and any measured statistics. A `Range`
is the statistics of a range's peaks. A `Landscape` is a mesh with its UVs, its normal map and its detail: the
compressed heights that the grid has and the mesh lacks. A field's `is_known` marks the nodes that have
ground, or is None if all do.
"""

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

_PREVIEW_NODES = 257  # along each side

# Measuring a terrain that is to be imitated.
_MEASURED_NODES = 1025  # along its longer side
_MIN_PEAKS = 8
_SLOPE_BLUR = 40  # metres
_STEEPEST_QUANTILE = 0.9  # of its slopes
_FLOOR_QUANTILE = 0.01  # of its heights
_MIN_STEEPEST = 12  # degrees
_MAX_STEEPEST = 38
_ROUNDED_TO_SHARP = 20, 35  # degrees of the steepest slopes, between which crests go from domes to edges

# Eroding a terrain.
_LEVEL_RELIEF = 1e-4  # cell sizes. With less relief, it is level.
_MIN_ERODED_FACES = 100_000
_MAX_ERODED_FACES = 2_000_000
_ERODED_TILES = 4  # along each side


def generate_range(
    settings: RangeSettings, direction: Direction, scale: float, preview: bool = False
) -> tuple[HeightField, float, bool]:
    """Return a generated range, the altitude of its Z = 0 in real metres, and whether it has a sea.

    The field is centred on the origin and multiplied by `scale`. Z = 0 is the sea, or else the lowest ground.
    """
    mountains = synthesise(settings, direction, preview)
    half_size = np.full(2, scale * settings.size / 2)
    datum = 0.0 if mountains.has_sea else float(np.floor(mountains.heights.min()))
    heights = (mountains.heights - np.float32(datum)) * np.float32(scale)
    return HeightField(heights, -half_size, half_size), datum, bool(mountains.has_sea)


def build_mountains(
    settings: RangeSettings,
    output: OutputSettings,
    direction: Direction,
    preview: bool,
    like: tuple[str, Inset, float] | None,
    inset: Inset | None,
) -> tuple[Landscape, Floats | None]:
    """Return a range's mesh, and its origin in the world if it is made round an `inset`.

    An inset is a surface, such as a scan, that the range is joined to. `like` is the name, surface and world
    scale of a terrain to imitate. A `preview` is a coarse grid of quads.
    """
    if like:
        name, surface, world_scale = like
        with about(name):
            example = HeightField.of(surface.vertices / world_scale, surface.faces, _MEASURED_NODES)
            direction = replace(direction, measured=measured(example))
    with progress.stage("", 0, 0.5):
        field, datum, has_sea = generate_range(settings, direction, output.scale, preview)
    origin = None
    if inset:  # The range is moved to where it fits the inset best, and bent to meet it.
        field, origin = insets.fit_around(field, inset, sea=0 if has_sea else None)
    with progress.stage("", 0.5, 1):
        landscape = _preview_mesh(field) if preview else landscape_of(field, output.faces, output.tiles)
    climate = direction.measured or RANGES[settings.range]
    landscape = replace(landscape, datum=datum, has_sea=has_sea)
    return replace(landscape, snow=climate.snow, tree_line=climate.tree_line), origin


def _preview_mesh(field: HeightField) -> Landscape:
    """Return the field as a coarse grid of quads, with no normal map."""
    heights = resampling.averaged(field.heights, (_PREVIEW_NODES, _PREVIEW_NODES)).T
    x, y = np.meshgrid(*np.linspace(field.low, field.high, _PREVIEW_NODES).T, indexing="ij")
    vertices, quads = grid_mesh(np.dstack([x, y, heights]))
    return Landscape(vertices, quads, planar_uvs(vertices))


def landscape_of(field: HeightField, faces: int, tiles: int) -> Landscape:
    """Return a height field as a tiled mesh of about this many faces, with its normal map and detail."""
    with ThreadPoolExecutor(1) as pool:  # Compressing a picture takes one core, and long.
        normals = pool.submit(details.normal_map, field)
        with progress.stage("", 0, 0.8):
            vertices, triangles, face_tiles = lod_tiles.mesh_in_tiles(field, faces, tiles)
        with progress.stage("Baking detail", 0.8, 1):
            detail = details.encode_detail(field, vertices, triangles)
            return Landscape(vertices, triangles, planar_uvs(vertices), face_tiles, normals.result(), detail)


def measured(field: HeightField) -> Range:
    """Return the statistics of any terrain, so that a range can be generated like it."""
    is_known = np.ones(field.heights.shape, bool) if field.is_known is None else field.is_known
    # Only summits above 0 count, so the terrain is lifted clear of it.
    lift = max(1 - float(field.heights.min()), 0)
    peaks = Peaks.of(np.where(is_known, field.heights + np.float32(lift), np.float32(0)))
    counted = peaks.counted()  # the indices of the prominent summits that are not on the border
    if len(counted) < _MIN_PEAKS:
        raise RidgeliftError(
            f"it has {len(counted)} peaks that stand {LEAST_PROMINENCE:g} m above their saddles,"
            f" and {_MIN_PEAKS} are needed to measure a range by"
        )
    heights = peaks.heights[counted]
    prominences = np.sort(peaks.prominences[counted])[:-1]  # The highest has no saddle.
    smoothed = resampling.blurred(field.heights, _SLOPE_BLUR / field.cell_size)
    slopes = resampling.slopes(smoothed, field.cell_size)[is_known]
    steepest = np.degrees(np.arctan(np.quantile(slopes, _STEEPEST_QUANTILE)))
    square_kilometres = is_known.sum() * field.cell_size**2 / 1e6
    return Range(
        label="Measured",
        density=len(counted) / square_kilometres,
        heights=tuple(np.percentile(heights, PERCENTS)),
        prominences=tuple(np.percentile(prominences, PERCENTS)),
        floor=float(np.quantile(field.heights[is_known], _FLOOR_QUANTILE)) + lift,
        steepest=float(np.clip(steepest, _MIN_STEEPEST, _MAX_STEEPEST)),
        glacial=0.5,  # This is not measured, so the valleys are half way between V and U.
        rounded=float(np.interp(steepest, _ROUNDED_TO_SHARP, (1, 0))),
    )


def erode_terrain(
    name: str, vertices: Floats, faces: Integers, detail: bytes, settings: ErosionSettings
) -> Landscape:
    """Return an eroded copy of a mesh, with the same outline.

    `detail` is a generated mesh's stored fine heights, or is empty. `name` is for error messages.
    """
    with progress.stage("Eroding", 0, 0.5), about(name):
        field = details.decode_detail(vertices, faces, detail, settings.detail)
        if np.ptp(field.heights) < _LEVEL_RELIEF * field.cell_size:
            raise RidgeliftError("it is level, so no water runs on it")
        # Weathering cuts gullies, and limits the slopes to the talus angle.
        eroded = replace(field, heights=weathered(field.heights, field.cell_size, settings))
    budget = int(np.clip(len(faces), _MIN_ERODED_FACES, _MAX_ERODED_FACES))
    with progress.stage("", 0.5, 1):
        landscape = landscape_of(eroded, budget, tiles=_ERODED_TILES if field.is_known is None else 1)
    return landscape if field.is_known is None else _trimmed(landscape, vertices, faces)


def _trimmed(landscape: Landscape, vertices: Floats, faces: Integers) -> Landscape:
    """Return the faces that lie within the outline of another mesh, as one tile with no stored detail."""
    is_inside = np.isfinite(mesh_heights_at(vertices, faces, landscape.vertices))[landscape.faces].all(axis=1)
    is_inside &= np.isfinite(
        mesh_heights_at(vertices, faces, landscape.vertices[landscape.faces].mean(axis=1))
    )
    is_kept = np.isin(np.arange(len(landscape.vertices)), landscape.faces[is_inside])
    return replace(
        landscape,
        vertices=landscape.vertices[is_kept],
        uvs=landscape.uvs[is_kept],
        detail=b"",
        faces=(np.cumsum(is_kept) - 1)[landscape.faces[is_inside]],
        tiles=None,
    )
