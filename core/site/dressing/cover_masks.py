"""Snow, rock, grass, scree and forest."""

import numpy as np

from ...geometry import resampling
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ...terrain.hydrology.drainage import Flow
from ...terrain.settings import DressSettings

_RUNOUT = 170.0  # metres, over which scree thins out below a cliff
_NOISE_NODES = 1400  # Its finest octave needs no more.


def by_height_and_slope(
    heights: Floats, slopes: Floats, line: float, blend: float = 400, rock: float = 45
) -> Floats:
    """Snow, rock and grass (Soiffer and Cheng, Bird-like Flight in Virtual Reality). Slopes are degrees."""
    snow, gentle = np.clip(0.5 + (heights - line) / blend, 0, 1), np.clip(0.5 + (rock - slopes) / 10, 0, 1)
    return np.array([snow, (1 - snow) * (1 - gentle), (1 - snow) * gentle])


def refined(
    relief: HeightField,
    flow: Flow,
    settings: DressSettings,
    is_mountain: bool,
    scale: float,
    sea: float | None,
) -> Floats:
    """(masks, rows, columns). Snow lasts in gullies and on north faces, and slides off what is steep."""
    heights, cell, random = relief.heights, relief.cell_size, np.random.default_rng(0)
    known = heights if relief.is_known is None or not relief.is_known.any() else heights[relief.is_known]
    known = known[known > sea] if sea is not None and known.max() > sea else known
    span, across = float(np.ptp(known)) + 1e-3, max(heights.shape)
    north, east = np.gradient(heights, np.float32(cell))
    slopes = np.degrees(np.arctan(np.hypot(east, north)))
    hollows = np.tanh((resampling.blurred(heights, 2.5) - heights) / (0.3 * cell))
    shade, wet = (
        np.tanh(-2 * resampling.blurred(north, 2)),
        resampling.smoothstep(resampling.blurred(np.log(flow.areas), 1), 1.2, 4),
    )
    coarse = tuple(max(size // -(-across // _NOISE_NODES), 2) for size in heights.shape)
    patches, grain = (
        resampling.averaged(resampling.noise(random, coarse, max(coarse) / each, 4, 0.7), heights.shape)
        for each in (9, 30)
    )

    def above(share: float) -> float:
        return (
            float(np.quantile(known.ravel()[:: known.size // 50_000 + 1], 1 - share))
            if 0 < share < 1
            else float(known.mean() + 9 * span * (-1 if share else 1))
        )

    share = 1.0 if settings.season == "WINTER" else settings.snow * is_mountain
    tree_line = above(
        1 - settings.tree_line
        if is_mountain or settings.tree_line > 0.99
        else max(0.6 - settings.tree_line, 0)
    )
    cold = heights + span * (0.045 * hollows + 0.04 * shade + 0.02 * wet + 0.012 * patches)
    # Soil thins towards the snow, and on spurs.
    barren = (
        resampling.smoothstep(heights, tree_line, max(above(settings.snow), tree_line) + 0.1 * span)
        * is_mountain
    )
    steep = slopes - 3 + 22 * barren * (settings.snow > 0) - 3 * hollows + 1.5 * grain
    snow, rock, grass = by_height_and_slope(cold, steep, above(share), 0.06 * span, settings.rock_slope)
    # Far above the line, ice holds it on steeper ground.
    holding = slopes - 9 * hollows - 11 * np.clip((cold - above(share)) / (0.2 * span), 0, 1)
    slid = snow * resampling.smoothstep(holding, settings.rock_slope - 7, settings.rock_slope + 13)
    snow, rock = snow - slid, rock + slid

    fallen = resampling.smoothstep(slopes, settings.rock_slope, settings.rock_slope + 12).astype(np.float32)
    _run_out(flow.receivers, flow.order, np.exp(-cell / (_RUNOUT * scale)), fallen.ravel())
    lying = resampling.smoothstep(
        slopes, settings.rock_slope - 1, settings.rock_slope - 9
    ) * resampling.smoothstep(slopes, 14, 24)
    scree = (
        resampling.smoothstep(
            resampling.blurred(fallen, 1.2) + 0.55 * barren * (settings.snow > 0) + 0.1 * hollows, 0.3, 0.6
        )
        * lying
    )
    if sea is not None:  # Shingle lines the shore.
        scree = np.maximum(
            scree, resampling.smoothstep(heights + 2 * scale * grain, sea + 7 * scale, sea + 2 * scale)
        )
    rock, grass = rock + grass * scree, grass * (1 - scree)

    soil = resampling.smoothstep(steep, settings.rock_slope + 3, settings.rock_slope - 5) * (1 - scree)
    mild = resampling.smoothstep(
        heights + span * (0.025 * grain - 0.02 * hollows), tree_line + 0.02 * span, tree_line - 0.06 * span
    )
    # Farmers have cleared the level ground, and avalanches their tracks.
    wild = resampling.smoothstep(
        patches + 0.6 * grain + (np.minimum(slopes, 22) - 9) / 9 - wet * (slopes > 22), -0.1, 0.5
    )
    forest = soil * mild * wild * (1 if settings.season == "WINTER" else 1 - snow)
    return np.array([snow, rock, grass, scree * (1 - snow), forest], np.float32)


@kernel
def _run_out(receivers: Integers, order: Integers, kept: float, fallen: Floats) -> None:
    for cell in order:
        fallen[receivers[cell]] = max(fallen[receivers[cell]], kept * fallen[cell])
