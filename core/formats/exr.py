"""Writing heights as an OpenEXR picture."""

import io

import numpy as np
import OpenEXR

from ..runtime.arrays import Floats


def as_exr(heights: Floats) -> bytes:
    """Return the bytes of a picture with one 32-bit channel, Y, for a grid whose south row comes first."""
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    stream = io.BytesIO()
    OpenEXR.File(header, {"Y": np.ascontiguousarray(heights[::-1], np.float32)}).write(stream)
    return stream.getvalue()
