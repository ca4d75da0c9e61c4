"""Small pictures of sRGB colours from 0 to 1, whose bottom row comes first, and the atlas that holds them."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ...formats.png import as_indexed_png
from ...runtime.arrays import Floats, Mask

Random: TypeAlias = "np.random.Generator"  # Quoted, since numpy.random is slow to import.

_ATLAS_SHAPE = 1536, 1024  # rows and columns
_LEVELS = 26  # of each channel, to which colours are rounded before the commonest make the palette
_PALETTE_SIZE = 256
_OPAQUE_COLORS = 208  # of the palette. The rest are transparent.


class Picture(NamedTuple):
    """A cut-out picture."""

    colors: Floats  # (rows, columns, 3)
    is_opaque: Mask


class Tile(NamedTuple):
    """A rectangle of a texture, in UV."""

    corner: Floats
    size: Floats

    def uvs(self, fractions: Floats) -> Floats:
        """Return the UVs of (..., 2) positions that run from 0 to 1 across the tile and up it."""
        return self.corner + self.size * np.clip(fractions, 0, 1)


class Atlas:
    """A texture onto which pictures are packed in shelves."""

    def __init__(self) -> None:
        self.colors = np.zeros((*_ATLAS_SHAPE, 3), np.float32)
        self.is_opaque = np.zeros(_ATLAS_SHAPE, bool)
        self._shelves: dict[int, tuple[int, int]] = {}  # by height: its row, and its first free column
        self._free_row = 0

    def add(self, picture: Picture) -> Tile:
        """Put a picture on the atlas, and return where. Its holes get its mean colour, for mipmaps' sake."""
        rows, columns = picture.is_opaque.shape
        row, column = self._shelves.get(rows, (0, _ATLAS_SHAPE[1]))
        if column + columns > _ATLAS_SHAPE[1]:
            row, column = self._free_row, 0
            self._free_row += rows
        self._shelves[rows] = row, column + columns
        area = np.s_[row : row + rows, column : column + columns]
        mean = picture.colors[picture.is_opaque].mean(axis=0)
        self.colors[area] = np.where(picture.is_opaque[..., None], picture.colors, mean)
        self.is_opaque[area] = picture.is_opaque
        size = np.array(_ATLAS_SHAPE[::-1])
        return Tile((np.array([column, row]) + 0.5) / size, (np.array([columns, rows]) - 1) / size)

    def picture(self) -> Picture:
        """Return the whole atlas."""
        return Picture(self.colors, self.is_opaque)


def rgb(code: str) -> Floats:
    """Return an sRGB colour in hexadecimal, such as "4F7A28", as three values from 0 to 1."""
    return np.array(list(bytes.fromhex(code))) / 255


def encoded(picture: Picture) -> bytes:
    """Return a picture as a PNG file with a palette of its commonest colours (the popularity algorithm)."""
    levels = (picture.colors.reshape(-1, 3).clip(0, 1) * (_LEVELS - 1) + np.float32(0.5)).astype(np.int32)
    shape = 2, _LEVELS, _LEVELS, _LEVELS
    bins = np.ravel_multi_index((picture.is_opaque.ravel(), *levels.T), shape)
    counts = np.bincount(bins, minlength=np.prod(shape))
    used = np.flatnonzero(counts)
    alphas, *channels = np.unravel_index(used, shape)
    colors = np.column_stack([*np.divide(channels, _LEVELS - 1), alphas])
    by_count = np.argsort(-counts[used], kind="stable")
    opaque, clear = by_count[alphas[by_count] == 1], by_count[alphas[by_count] == 0]
    palette = colors[np.append(opaque[:_OPAQUE_COLORS], clear[: _PALETTE_SIZE - _OPAQUE_COLORS])]
    differences = (colors[:, None] - palette) * (1, 1, 1, 2)  # No colour is as far off as the wrong alpha.
    nearest = np.zeros(len(counts), np.uint8)
    nearest[used] = (differences**2).sum(axis=2).argmin(axis=1)
    indices = nearest[bins].reshape(picture.is_opaque.shape)
    return as_indexed_png(indices, np.rint(255 * palette).astype(np.uint8))
