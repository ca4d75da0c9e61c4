"""The patch: the finer, graded triangles that replace a terrain's own wherever it is cut or filled.

*Works* are what it is cut and filled for. The triangles on a piste become that piste's surface, and those
under a ski hill or a mesh that is set in leave a hole. The rest are *banks*. Lengths are in metres.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...geometry.mesh import Mesh, concatenate_meshes
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.digests import Digested, digest
from . import splitting
from .grading import EDGE_GROWTH, Works, grade
from .results import CORNER_WEIGHTS, Patch
from .splitting import INTERPOLATED, POSITION, WEIGHTS, Soup
from .tiles import NaturalGround, Tiles

# A corner's columns after the interpolated ones. They are the fields of `Graded`.
_HEIGHT, _DEPTH, _DISTANCE, _NEAREST, _PISTE_DISTANCE, _NEAREST_PISTE, _EDGE_LENGTH = range(
    INTERPOLATED, INTERPOLATED + 7
)
# A triangle's labels: its tile's position in the batch, its source's in that tile, and the works that it is
# the surface of.
_TILE, _SOURCE, _SURFACE = range(3)
_BANK = -1  # the surface of none
_MIN_PISTE_DEPTH = 0.01
_BAND_WIDTH = 8.0  # Vertices are graded in bands from west to east, since near neighbours are quicker.
_HASH_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


@dataclass(frozen=True)
class Surface(Digested):
    """A tile's part of the finished surface of some works."""

    corners: Floats  # (triangles, 3, 3)


@dataclass(frozen=True)
class GradedTile:
    """One tile's part of the patch. Works are known by their digests."""

    replaced: Integers  # the indices of the tile's triangles that give way to it
    banks: Mesh
    sources: Integers  # for each of the banks' faces, the index of the tile's triangle that it lies in
    is_graded: Mask  # the faces that are cut or filled
    weights: Floats  # (faces, 3, 2): each corner's barycentric weights in that triangle
    surfaces: dict[str, Surface]
    volumes: dict[str, Floats]  # m³ of cut and of fill


def grade_tiles(ground: NaturalGround, works: Sequence[Works]) -> dict[int, GradedTile]:
    """Return the graded form of each tile that the works reach, by the tile's number."""
    return ground.tiles.map_near(works, _grade_batch) if works else {}


def join_banks(ground: NaturalGround, works: Sequence[Works], graded: dict[int, GradedTile]) -> Patch | None:
    """Return all the tiles' banks as one patch, or None if no triangle is replaced."""
    tiles = {number: tile for number, tile in graded.items() if len(tile.replaced)}
    if not tiles:
        return None
    members = ground.tiles.members
    return Patch(
        digest=digest(ground, works),
        replaced=np.concatenate([members[number][tile.replaced] for number, tile in tiles.items()]),
        banks=concatenate_meshes([tile.banks for tile in tiles.values()]),
        sources=np.concatenate([members[number][tile.sources] for number, tile in tiles.items()]),
        is_graded=np.concatenate([tile.is_graded for tile in tiles.values()]),
        weights=np.concatenate([tile.weights for tile in tiles.values()]),
    )


def welded(corners: Floats) -> Mesh:
    """Return a mesh of (n, 3, 3) corners, with one vertex for those that are equal in single precision."""
    positions = corners.reshape(-1, 3)
    bits = (positions.astype(np.float32) + np.float32(0)).view(np.uint32)  # The sum turns -0 into 0.
    _, firsts, faces = np.unique(bits @ _HASH_FACTORS, return_index=True, return_inverse=True)
    return Mesh(positions[firsts], faces.reshape(-1, 3).astype(np.int32))


def _grade_batch(tiles: Tiles, numbers: list[int], works: list[Works]) -> list[GradedTile]:
    """Return the graded form of these tiles."""
    complete = partial(_with_grading, works, tiles.longest_edges[numbers].max() / EDGE_GROWTH)
    soup = _affected_triangles([tiles.corners[number] for number in numbers], works, complete)
    soup = splitting.bisected(soup, _EDGE_LENGTH, complete)
    if any(each.is_piste for each in works):
        soup = splitting.cut_along_contour(soup, _PISTE_DISTANCE, complete)
        is_on_piste = soup.corners[..., _PISTE_DISTANCE] <= 0
        # The daylight line must not split an edge that a bank shares with a piste.
        depths = soup.corners[..., _DEPTH]
        np.maximum(depths, _MIN_PISTE_DEPTH, out=depths, where=is_on_piste)
        is_piste = is_on_piste.all(axis=1)
        pistes = _at_least(soup.corners, _PISTE_DISTANCE, _NEAREST_PISTE)
        soup.labels[:, _SURFACE] = np.where(is_piste, pistes, _BANK)
    for number, each in enumerate(works):
        if (outline := each.outline()) is not None:
            # A triangle that touches the outline is no further from it than its own edges are long.
            located = each.locate(soup.corners[:, 0, POSITION], each.edge_length / (1 - EDGE_GROWTH))
            is_near = np.zeros(len(soup.corners), bool)
            is_near[located.indices] = True
            near, is_inside = splitting.cut_along_outline(soup.where(is_near), outline, complete)
            near.labels[is_inside, _SURFACE] = number
            soup = splitting.joined(soup.where(~is_near), near)
    is_bank = soup.labels[:, _SURFACE] == _BANK
    banks = splitting.cut_along_contour(soup.where(is_bank), _DEPTH, complete)
    soup = splitting.joined(banks, soup.where(~is_bank))

    soup = soup.where(np.argsort(soup.labels[:, _TILE].astype(np.uint16), kind="stable"))
    ends = np.searchsorted(soup.labels[:, _TILE], np.arange(1, len(numbers)))
    by_tile = zip(*(np.split(values, ends) for values in (*soup, _volumes(soup.corners))), strict=True)
    return [_graded_tile(Soup(corners, labels), volumes, works) for corners, labels, volumes in by_tile]


def _with_grading(works: list[Works], limit: float, corners: Floats) -> Floats:
    """Return (n, INTERPOLATED) corners with the fields of `Graded` as further columns."""
    graded = grade(works, np.ascontiguousarray(corners[:, POSITION]), limit)
    return np.column_stack([corners, *vars(graded).values()])


def _affected_triangles(tiles: list[Floats], works: list[Works], complete: splitting.Completion) -> Soup:
    """Return those of the tiles' (n, 3, 3) triangles that have to be moved, split or cut."""
    vertices, faces = welded(np.concatenate(tiles))
    order = np.lexsort((vertices[:, 0], vertices[:, 1] // _BAND_WIDTH))
    values = np.empty((len(vertices), _EDGE_LENGTH + 1))
    values[order] = complete(np.pad(vertices[order], ((0, 0), (0, INTERPOLATED - 3))))
    corners = values.take(faces, axis=0)
    corners[..., WEIGHTS] = CORNER_WEIGHTS
    is_touched = (values[:, _DEPTH] > 0) | (values[:, _DISTANCE] < values[:, _EDGE_LENGTH])
    is_affected = is_touched[faces.T].any(axis=0) | splitting.excess_lengths(corners, _EDGE_LENGTH).any(
        axis=0
    )
    counts = [len(tile) for tile in tiles]
    sources = np.concatenate([np.arange(count) for count in counts])
    labels = np.column_stack([np.repeat(np.arange(len(tiles)), counts), sources, np.full(len(faces), _BANK)])
    return Soup(corners, labels).where(is_affected)


def _at_least(corners: Floats, column: int, other: int) -> Integers:
    """Return each triangle's value in the `other` column, at the corner where `column` is least."""
    return corners[np.arange(len(corners)), corners[..., column].argmin(axis=1), other].astype(int)


def _volumes(corners: Floats) -> Floats:
    """Return the m³ of cut and of fill over each triangle, as (n, 2). It is exact for planar surfaces."""
    low, middle, high = np.sort(corners[..., _HEIGHT] - corners[..., 2], axis=1).T
    net = (low + middle + high) / 3
    # Where the change has both signs, the odd corner's side is a tetrahedron.
    with np.errstate(divide="ignore", invalid="ignore"):
        lone_fill = high**3 / (3 * (high - low) * (high - middle))
        lone_cut = -(low**3) / (3 * (high - low) * (middle - low))
    fills = np.select([low >= 0, high <= 0, middle <= 0], [net, 0, lone_fill], net + lone_cut)
    return np.column_stack([fills - net, fills]) * np.abs(splitting.doubled_areas(corners))[:, None] / 2


def _graded_tile(soup: Soup, volumes: Floats, works: list[Works]) -> GradedTile:
    """Return one tile's finished triangles, sorted into banks and surfaces."""
    corners = soup.corners[..., [0, 1, _HEIGHT]]
    surfaces = soup.labels[:, _SURFACE]
    owners = np.where(surfaces == _BANK, _at_least(soup.corners, _DISTANCE, _NEAREST), surfaces)
    banks = np.flatnonzero(surfaces == _BANK)
    vertices, faces = welded(corners[banks])
    has_area = (faces != faces[:, [1, 2, 0]]).all(axis=1)
    return GradedTile(
        replaced=np.unique(soup.labels[:, _SOURCE]),
        banks=Mesh(vertices, faces[has_area]),
        sources=soup.labels[banks[has_area], _SOURCE],
        is_graded=(soup.corners[banks[has_area], :, _DEPTH] > 0).any(axis=1),
        weights=soup.corners[banks[has_area], :, WEIGHTS].astype(np.float32),
        surfaces={
            works[number].digest: Surface(corners[surfaces == number])
            for number in np.unique(surfaces[surfaces >= 0])
        },
        volumes={
            works[number].digest: (owners == number) @ volumes for number in np.unique(owners[owners >= 0])
        },
    )
