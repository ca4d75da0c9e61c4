"""Textures of snow: what the wind carves and heaps, and what skis leave. The wind blows along X.

Each function fills a canvas's heights. Its numbers are a recipe, in metres, chosen by eye.
"""

import numpy as np

from ...geometry.easing import smoothstep
from . import fields
from .canvas import Canvas, Stroke

_CRUSTS = 3  # which the wind cuts through, each in a pattern of its own
_SKIERS = 26
_SKI_HALF_WIDTH = 0.045
_SKID_CHANCE = 0.4
_TREAD_DEPTH = 0.05  # Heights that are pressed in are laid as the highest things, and then turned over.
_GLIDE = Stroke((1.2, 3.0), 0.1, (0.004, 0.02), bend=0.12, fullness=0.15)
_BOOT = Stroke((0.28, 0.33), 0.13, (0.02, _TREAD_DEPTH), rise=-0.012, fullness=0.25)
_WALKS, _STEPS, _STRIDE = 16, 9, 0.55


def sastrugi(canvas: Canvas) -> None:
    """Draw crusts that the wind has cut to sharp, long tongues, with ripples across the wind between them."""
    heights = 0.02 * canvas.noise((2, 14), 2, stretch=2)
    for _ in range(_CRUSTS):
        crust = canvas.noise((4, 110), 2.0, stretch=3.2)
        is_cut = smoothstep(canvas.noise((2, 8)), -0.9, 0.9)
        # The step is sharp on one side of a tongue's outline, and tails away on the other.
        heights += 0.042 * is_cut * (smoothstep(crust, 0.15, 0.33) - 0.8 * smoothstep(crust, -1.4, 2.2))
    x = np.arange(canvas.size) / canvas.size
    ripples = np.sin(2 * np.pi * 52 * x + 3.5 * canvas.noise((5, 22), 1.5))
    heights += 0.0016 * ripples * smoothstep(canvas.noise((2, 8)), -0.2, 1.2)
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
        pressure = smoothstep(np.sin(turns * phases + start) ** 2 + 0.5 * np.sin(phases + drift), -0.3, 0.9)
        if random.random() < _SKID_CHANCE:
            band = pressure * smoothstep(np.abs(beside), 0.5, 0.1)
            spray = pressure * smoothstep(np.abs(beside - 0.5), 0.25, 0)
            heights += band * (0.002 * scrapes - 0.005 - 0.8 * heights) + spray * (0.014 + 0.008 * crumbs)
        else:
            off_ski = np.abs(np.abs(beside) - random.uniform(0.1, 0.2))
            band = pressure * smoothstep(off_ski, 1.1 * _SKI_HALF_WIDTH, 0.5 * _SKI_HALF_WIDTH)
            lip = pressure * smoothstep(np.abs(off_ski - 2 * _SKI_HALF_WIDTH), _SKI_HALF_WIDTH, 0)
            heights += band * (-0.024 - heights) + lip * (0.005 + 0.003 * crumbs)
        skied = np.maximum(skied, band)
    canvas.heights = heights + 0.0005 * crumbs
    canvas.colors *= 1 - fields.blurred(skied, 1)[..., None]


def trodden(canvas: Canvas) -> None:
    """Draw the tracks of skis that cross in all directions, and lines of boot prints over them."""
    random, white = canvas.random, [(1.0, 1.0, 1.0)]
    starts = canvas.places(45)
    angles = random.uniform(0, 2 * np.pi, len(starts))
    for side in (0, 0.24j / canvas.pixel):
        canvas.strokes(starts + side * np.exp(1j * angles), _GLIDE, white, angles)
    headings = random.uniform(0, 2 * np.pi, (_WALKS, 1)) + random.normal(0, 0.15, (_WALKS, _STEPS)).cumsum(1)
    strides = np.exp(1j * headings) * (_STRIDE + 0.25j * (-1) ** np.arange(_STEPS)) / canvas.pixel
    canvas.strokes(
        (canvas.places(_WALKS)[:, None] + strides.cumsum(1)).ravel(), _BOOT, white, headings.ravel()
    )
    pressed = fields.blurred(canvas.heights, 0.9)
    crumbs = 0.003 * canvas.noise((25, 220), 1.1) + 0.008 * canvas.noise((3, 25))
    canvas.heights = np.subtract(crumbs + 0.8 * fields.blurred(pressed, 5), pressed, dtype=np.float32)
