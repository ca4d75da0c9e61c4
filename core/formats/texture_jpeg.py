"""Writing textures as baseline JPEG files (ITU-T T.81).

Blender's and GDAL's writers halve the chroma's resolution and coarsen its quantiser. This does neither, so
the three channels can hold unrelated data, such as a normal and a height.
"""

import struct

import numpy as np

from ..runtime.arrays import Integers

_TO_YCBCR = np.array([(0.299, 0.587, 0.114), (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312)])
_DCT = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) / 2
_DCT[0] /= np.sqrt(2)
_ZIGZAG = sorted(range(64), key=lambda at: (at // 8 + at % 8, at // 8 if (at // 8 + at % 8) % 2 else at % 8))
_END_OF_BLOCK, _SIXTEEN_ZEROS = 0x00, 0xF0  # symbols
_MAX_CODE_BITS = 16
_MAX_MEAN_STEP = 4  # A coarser mean would show the blocks.


def as_texture_jpeg(pixels: Integers, step: int = 8) -> bytes:
    """Return a JPEG file's bytes, for 8-bit (rows, columns, 3) pixels whose bottom row comes first.

    `step` is the quantiser's, from 1 to 255. The error of a pixel's luma is about 0.3 times it, or less.
    """
    rows, columns, _ = pixels.shape
    steps = np.array([min(step, _MAX_MEAN_STEP), *[step] * 63])
    padded = np.pad(pixels[::-1], ((0, -rows % 8), (0, -columns % 8), (0, 0)), "edge")
    planes = padded @ _TO_YCBCR.T - (128, 0, 0)
    blocks = planes.reshape(len(padded) // 8, 8, -1, 8, 3).transpose(0, 2, 4, 1, 3)
    levels = np.rint((_DCT @ blocks @ _DCT.T).reshape(-1, 3, 64)[..., _ZIGZAG] / steps).astype(int)
    levels[1:, :, 0] = np.diff(levels[:, :, 0], axis=0)
    tables, scan = _entropy_coded(levels.reshape(-1, 64))
    frame = struct.pack(">BHHB", 8, rows, columns, 3) + bytes([1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0])
    segments = (
        (0xE0, b"JFIF\0\1\1\0\0\1\0\1\0\0"),
        (0xDB, bytes([0, *steps])),
        (0xC0, frame),
        (0xC4, tables),
        (0xDA, bytes([3, 1, 0, 2, 0, 3, 0, 0, 63, 0])),
    )
    header = b"".join(struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments)
    return b"\xff\xd8" + header + scan.replace(b"\xff", b"\xff\0") + b"\xff\xd9"


def _entropy_coded(levels: Integers) -> tuple[bytes, bytes]:
    """Return the two code tables and the scan, for (blocks, 64) quantised coefficients in zigzag order."""
    is_coded = levels != 0
    is_coded[:, [0, -1]] = True  # A last coefficient of 0 stands for the end of its block.
    positions = np.nonzero(is_coded)[1]
    values = levels[is_coded]
    is_ac = positions > 0
    zeros = np.where(is_ac & (values != 0), np.diff(positions, prepend=0) - 1, 0)
    sizes = np.frexp(np.abs(values))[1].astype(int)
    counts = zeros // 16 + 1
    own = np.cumsum(counts) - 1
    symbols = np.full(own[-1] + 1, _SIXTEEN_ZEROS)
    words, lengths = np.zeros((2, len(symbols)), int)
    symbols[own] = np.where(values == 0, _END_OF_BLOCK, zeros % 16 * 16 + sizes)
    words[own], lengths[own] = np.where(values < 0, values + (1 << sizes) - 1, values), sizes
    tables = b""
    for table_class in (0, 1):
        is_member = is_ac.repeat(counts) == table_class
        table, codes, code_lengths = _shannon_code(symbols[is_member])
        tables += bytes([16 * table_class]) + table
        words[is_member] |= codes[symbols[is_member]] << lengths[is_member]
        lengths[is_member] += code_lengths[symbols[is_member]]
    shifts = np.cumsum(lengths).repeat(lengths) - np.arange(lengths.sum()) - 1
    bits = (words.repeat(lengths) >> shifts & 1).astype(np.uint8)
    return tables, np.packbits(np.pad(bits, (0, -len(bits) % 8), constant_values=1)).tobytes()


def _shannon_code(symbols: Integers) -> tuple[bytes, Integers, Integers]:
    """Return a prefix code for these bytes: its table as a file holds it, and each byte's code and length."""
    counts = np.bincount(symbols, minlength=256)
    # This floor keeps the codes short enough, and the spare weight leaves the code of all ones unused.
    weights = np.maximum(counts / len(symbols), 2.0 ** (1 - _MAX_CODE_BITS))
    lengths = np.ceil(np.log2(weights.sum() / weights)).astype(int)
    used = np.flatnonzero(counts)
    used = used[np.argsort(lengths[used], kind="stable")]
    spans = 1 << (_MAX_CODE_BITS - lengths[used])
    codes = np.zeros(256, int)
    codes[used] = (np.cumsum(spans) - spans) // spans
    return bytes([*np.bincount(lengths[used], minlength=_MAX_CODE_BITS + 1)[1:], *used]), codes, lengths
