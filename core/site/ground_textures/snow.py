"""Textures of snow: what the wind carves and heaps, and what skis leave. The wind blows along X.

Each function fills a canvas's heights. Its numbers are a recipe, in metres, chosen by eye.
"""

import numpy as np

from . import fields
from .canvas import Canvas
from .fields import ramp

_CRUSTS = 3  # which the wind cuts through, each in a pattern of its own
_SKIERS = 34
_SKI_HALF_WIDTH = 0.045
_SKID_CHANCE = 0.4


def sastrugi(canvas: Canvas) -> None:
    """Draw crusts that the wind has cut to sharp, long tongues, with ripples across the wind between them."""
    heights = 0.02 * canvas.noise((2, 14), 2, stretch=2)
    for _ in range(_CRUSTS):
        crust = canvas.noise((5, 110), 1.9, stretch=2.6)
        is_cut = ramp(canvas.noise((2, 8)), -0.9, 0.9)
        # The step is sharp on one side of a tongue's outline, and tails away on the other.
        heights += 0.028 * is_cut * (ramp(crust, 0.15, 0.33) - 0.8 * ramp(crust, -1.4, 2.2))
    x = np.arange(canvas.size) / canvas.size
    ripples = np.sin(2 * np.pi * 52 * x + 3.5 * canvas.noise((5, 22), 1.5))
    heights += 0.0016 * ripples * ramp(canvas.noise((2, 8)), -0.2, 1.2)
    canvas.heights = heights + 0.0012 * canvas.noise((30, 250), 1.2)


def drifts(canvas: Canvas) -> None:
    """Draw dunes with soft crests, and the smaller mounds of what lies buried."""
    crests = np.hypot(canvas.noise((3, 9), 2, stretch=1.7), 0.2)
    mounds = np.maximum(canvas.noise((10, 28), 1.5), 0) ** 2
    canvas.heights = 0.07 * canvas.noise((2, 16), 2) - 0.11 * crests + 0.014 * mounds


def ski_tracks(canvas: Canvas) -> None:
    """Draw carved and skidded turns down Y. The colour is darker where they have wiped the corduroy out."""
    random, size = canvas.random, canvas.size
    width = size * canvas.pixel
    x, phases = np.arange(size) * canvas.pixel, 2 * np.pi * np.arange(size)[:, None] / size
    crumbs, scrapes = canvas.noise((40, 300), 0.8), canvas.noise((30, 200), 0.5, stretch=0.25)
    heights, skied = np.zeros((2, size, size), np.float32)
    for _ in range(_SKIERS):
        turns, start, drift = random.integers(1, 3), *random.uniform(0, 2 * np.pi, 2)
        line = random.uniform(0.4, 2.4) / turns * np.sin(turns * phases + start) + np.sin(phases + drift)
        line += width * (random.random() + random.choice([-1, 0, 0, 0, 1]) * phases / (2 * np.pi))
        beside = ((x - line + width / 2) % width - width / 2).astype(np.float32)
        pressure = ramp(np.sin(turns * phases + start) ** 2 + 0.5 * np.sin(phases + drift), -0.3, 0.9)
        if random.random() < _SKID_CHANCE:
            band = pressure * ramp(np.abs(beside), 0.5, 0.1)
            spray = pressure * ramp(np.abs(beside - 0.5), 0.25, 0)
            heights += band * (0.002 * scrapes - 0.005 - 0.8 * heights) + spray * (0.008 + 0.004 * crumbs)
        else:
            off_ski = np.abs(np.abs(beside) - random.uniform(0.1, 0.2))
            band = pressure * ramp(off_ski, 1.5 * _SKI_HALF_WIDTH, 0.3 * _SKI_HALF_WIDTH)
            heights += band * (-0.014 - heights)
        skied = np.maximum(skied, band)
    canvas.heights = heights + 0.0005 * crumbs
    canvas.colors *= 1 - fields.blurred(skied, 1)[..., None]
