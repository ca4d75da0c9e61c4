"""Textures of stone: bedrock, the scree that falls from it, and the gravel of a stream's bed.

Each function fills a canvas. Its numbers are a recipe, in metres and linear albedos, chosen by eye.
"""

import numpy as np

from ...geometry.easing import smoothstep
from . import fields
from .canvas import Canvas

_BEDS = 17
# For each scale of fracture: its cells along X and Y, its relief, its contrast, and the width of its cracks.
_FRACTURES = (
    ((5, 2), 0.34, 0.1, 0.012),
    ((8, 10), 0.15, 0.13, 0.02),
    ((23, 27), 0.04, 0.09, 0.02),
)
_LICHENS = ((0.46, 0.47, 0.42), 1.5), ((0.07, 0.07, 0.065), 1.5), ((0.36, 0.34, 0.12), 2.3)  # and rarities
_FRESH_STONE = (0.3, 0.29, 0.27), (0.26, 0.255, 0.25), (0.33, 0.3, 0.26), (0.22, 0.215, 0.21)
_SCREE = (4000, 0.022), (3000, 0.045), (1500, 0.085), (420, 0.15), (50, 0.28)  # counts and radii
_RIVER_STONE = *_FRESH_STONE, (0.3, 0.23, 0.16), (0.13, 0.135, 0.14), (0.45, 0.43, 0.4)
_GRAVEL = (2500, 0.014), (900, 0.032), (190, 0.065), (16, 0.14)


def rock(canvas: Canvas) -> None:
    """Draw a cliff from the front: beds that weather to ledges, broken by joints, with stains and lichen."""
    random = canvas.random
    y, x = np.indices((canvas.size,) * 2, np.float32) / canvas.size
    rough = canvas.noise((6, 300), 1.7)
    y += 0.009 * canvas.noise((1, 30), 2.4) + 0.0012 * rough
    x += 0.006 * canvas.noise((2, 80), 1.8)
    tops = np.cumsum(random.lognormal(0, 0.8, _BEDS))
    in_beds = np.interp(y % 1, np.append(0, tops / tops[-1]), np.arange(_BEDS + 1)).astype(np.float32)
    bed, up_bed = in_beds.astype(int) % _BEDS, in_beds % 1
    hardness, tone = random.normal(0, 1, (2, _BEDS)).astype(np.float32)
    is_bedded = smoothstep(canvas.noise((2, 8), stretch=2), -1, 0.8)
    cracks = is_bedded * smoothstep(up_bed, 0.09, 0) * smoothstep(rough, -1, 1)
    heights = is_bedded * (0.035 * hardness[bed] - 0.05 * up_bed) + 0.009 * rough
    shades = 0.13 * tone[bed] * is_bedded
    for cells, relief, contrast, crack_width in _FRACTURES:
        # Joints step sideways from bed to bed, as each breaks in its own way.
        facets = fields.facets(random, x + 0.01 * hardness[bed], y, cells)
        is_open = smoothstep(canvas.noise((3, 20)), -0.2, 1.2)
        cracks = np.maximum(cracks, is_open * smoothstep(facets.to_edge, crack_width * 1.5, 0))
        heights += relief * facets.heights
        shades += contrast * facets.tones
    canvas.spread_soil(heights - 0.03 * cracks, _FRESH_STONE[0])
    streaks = smoothstep(canvas.noise((2, 40), stretch=0.12), 0.3, 2)
    canvas.colors *= np.exp(shades - 0.4 * streaks + 0.11 * canvas.noise((20, 400), 0.7))[..., None]
    canvas.colors *= np.exp(np.multiply.outer(canvas.noise((2, 60), 1.2), (0.03, 0, -0.04)))
    for color, rarity in _LICHENS:
        cover = 0.6 * smoothstep(canvas.noise((8, 200), 0.9), rarity, rarity + 0.3)[..., None]
        canvas.colors += cover * (np.array(color, np.float32) - canvas.colors)
    canvas.colors *= 1 - 0.5 * cracks[..., None]
    canvas.occlude(0.06, 0.14)


def scree(canvas: Canvas) -> None:
    """Draw angular stones of all sizes, sorted into coarser and finer patches."""
    canvas.spread_soil(0.015 * canvas.noise((2, 12)), (0.13, 0.12, 0.105))
    is_coarse = smoothstep(canvas.noise((2, 6)), -2, 0.8)
    for count, radius in _SCREE:
        places = canvas.places(count, is_coarse if radius > 0.05 else None)
        canvas.stones(places, (radius / 2, radius), _FRESH_STONE, lift=0.03, is_worn=False)
    _weather(canvas)
    canvas.occlude(0.035, 0.03)


def gravel(canvas: Canvas) -> None:
    """Draw rounded pebbles and cobbles of many rocks, on sand."""
    canvas.spread_soil(0.006 * canvas.noise((2, 12)), (0.17, 0.15, 0.12))
    for count, radius in _GRAVEL:
        canvas.stones(canvas.places(count), (radius / 2, radius), _RIVER_STONE, lift=0.015, is_worn=True)
    _weather(canvas)
    canvas.occlude(0.025, 0.02)


def _weather(canvas: Canvas) -> None:
    """Roughen and mottle the faces of loose stones."""
    grain = canvas.noise((25, 300), 1.1)
    canvas.heights += 0.0012 * grain
    canvas.colors *= np.exp(0.1 * grain)[..., None]
