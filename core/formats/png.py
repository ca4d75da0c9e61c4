"""Writing PNG files. GDAL's writer is slower and holds the GIL, so only one could run at a time."""

import struct
import zlib

import numpy as np

from ..runtime.arrays import Integers

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">IIBB3x")  # the width, the height, the bits in a sample and the colour type
_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_INDEXED = 3  # the colour type of a picture with a palette
_UP_FILTER = 2  # Each byte is stored as its difference from the one above.
_CHUNK_FRAME = 12  # bytes of a chunk's length, type and checksum


def as_png(pixels: Integers) -> bytes:
    """Return a PNG file's bytes, for (rows, columns) or (rows, columns, channels) pixels of 8 or 16 bits.

    The bottom row comes first in the array.
    """
    pixels = np.atleast_3d(pixels)[::-1]
    height, width, channels = pixels.shape
    samples = np.empty(pixels.shape, f">u{pixels.itemsize}")
    for channel in range(channels):  # This is quicker than one copy, if the channels lie apart in memory.
        samples[..., channel] = pixels[..., channel]
    rows = samples.reshape(height, -1).view(np.uint8)
    lines = np.full((height, rows.shape[1] + 1), _UP_FILTER, np.uint8)
    lines[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    compressor = zlib.compressobj(level=1, strategy=zlib.Z_RLE)
    data = compressor.compress(lines.data) + compressor.flush()
    header = _HEADER.pack(width, height, 8 * pixels.itemsize, _COLOR_TYPES[channels])
    return b"".join([PNG_SIGNATURE, _chunk(b"IHDR", header), _chunk(b"IDAT", data), _chunk(b"IEND", b"")])


def as_indexed_png(indices: Integers, palette: Integers) -> bytes:
    """Return a PNG file's bytes, for (rows, columns) 8-bit indices into a palette of 8-bit RGBA colours.

    The bottom row comes first in the array.
    """
    height, width = indices.shape
    lines = np.pad(indices[::-1], ((0, 0), (1, 0)))  # Each begins with a 0, for no filter.
    chunks = {
        b"IHDR": _HEADER.pack(width, height, 8, _INDEXED),
        b"PLTE": palette[:, :3].tobytes(),
        b"tRNS": palette[:, 3].tobytes(),
        b"IDAT": zlib.compress(lines.tobytes()),
        b"IEND": b"",
    }
    return b"".join([PNG_SIGNATURE, *(_chunk(kind, data) for kind, data in chunks.items())])


def with_comment(png: bytes, comment: str) -> bytes:
    """Return a PNG file with a comment straight after its header."""
    start = len(PNG_SIGNATURE) + _CHUNK_FRAME + _HEADER.size
    return png[:start] + _chunk(b"tEXt", b"Comment\0" + comment.encode("latin-1")) + png[start:]


def _chunk(kind: bytes, data: bytes) -> bytes:
    """Return a chunk: its length, type, data and checksum."""
    return b"".join([len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)])
