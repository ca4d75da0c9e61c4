"""The ground cover in plain colours for Solid shading: the layers at each place, and a picture of them."""

import numpy as np

from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats, Integers

# Each layer, with the cover's colours whose mean tints it. Litter's is near turf's, as faces have hard edges.
TINTS = {
    "Turf": ("Grass", "Grass", "Dry Grass"),
    "Litter": ("Litter", "Forest", "Grass"),
    "Rock": ("Rock",),
    "Scree": ("Scree",),
    "Snow": ("Snow",),
}
_EDGE = 0.38, 0.62


def layer_weights(masks: Floats) -> Floats:
    """Return how much each of the layers in `TINTS` shows, for (..., 5) masks. They sum to 1."""
    snow, rock, grass, scree, forest = np.moveaxis(masks, -1, 0)
    woods, stone, loose, white = (
        smoothstep(each, *_EDGE) for each in (forest, rock / (rock + grass + 1e-4), scree, snow)
    )
    soil, stone = (1 - stone) * (1 - white), stone * (1 - white)
    return np.stack([soil * (1 - woods), soil * woods, stone * (1 - loose), stone * loose, white], axis=-1)


def splatted(uvs: Floats, values: Floats, side: int) -> Floats:
    """Return a (side, side, channels) picture of the mean values in its pixels. `side` is a power of two.

    A pixel with no point in it takes the mean of the smallest block round it that has one.
    """
    columns, rows = (uvs.T % 1 * side).astype(int).clip(0, side - 1)
    pixels: Integers = rows * side + columns
    sums = [np.bincount(pixels, channel, side**2) for channel in (*values.T, None)]
    return _filled(np.stack(sums, axis=-1).reshape(side, side, -1).astype(np.float32))


def _filled(sums: Floats) -> Floats:
    """Return the means for a grid of sums whose last channel is the count, by pull-push interpolation."""
    counts = sums[..., -1:]
    means = sums[..., :-1] / np.maximum(counts, 1)
    if counts.all() or len(sums) == 1:
        return means
    coarse = _filled(sums[::2, ::2] + sums[1::2, ::2] + sums[::2, 1::2] + sums[1::2, 1::2])
    return np.where(counts > 0, means, coarse.repeat(2, axis=0).repeat(2, axis=1))
