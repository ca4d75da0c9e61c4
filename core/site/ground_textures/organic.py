"""Textures of living ground: turf, and the litter of a forest's floor, through the seasons.

Each function fills a canvas. Its numbers are a recipe, in metres and linear albedos, chosen by eye.
"""

import numpy as np

from ...geometry.easing import smoothstep
from .canvas import Canvas, Stroke

_GREENS = (0.075, 0.13, 0.03), (0.1, 0.15, 0.035), (0.055, 0.105, 0.035), (0.13, 0.16, 0.045)
_STRAWS = (0.24, 0.2, 0.1), (0.17, 0.13, 0.065), (0.3, 0.26, 0.15)
_HERBS = (0.06, 0.13, 0.045), (0.085, 0.15, 0.05)
_PETALS = (0.7, 0.7, 0.62), (0.7, 0.55, 0.04), (0.7, 0.55, 0.04), (0.3, 0.16, 0.45)
_THATCH = Stroke((0.05, 0.14), 0.003, (0, 0.012), bend=0.25)
_BLADE = Stroke((0.03, 0.1), 0.004, (0, 0.012), rise=0.04, bend=0.3)
_HERB_LEAF = Stroke((0.015, 0.04), 0.02, (0.015, 0.04), fullness=0.6)
_FLOWER = Stroke((0.008, 0.015), 0.015, (0.05, 0.06), fullness=0.5)
# By season: the fraction of the tufts that are dry, and the flowers on a tile.
_TURF = {"SPRING": (0.22, 260), "SUMMER": (0.1, 110), "AUTUMN": (0.5, 0)}
_TUFTS, _BLADES_PER_TUFT = 2200, 12

_NEEDLES = (0.17, 0.1, 0.05), (0.12, 0.075, 0.042), (0.23, 0.155, 0.08), (0.085, 0.06, 0.04)
_OLD_LEAVES = (0.17, 0.105, 0.055), (0.12, 0.08, 0.05), (0.24, 0.17, 0.1)
_FRESH_LEAVES = (0.36, 0.15, 0.035), (0.45, 0.29, 0.05), (0.25, 0.095, 0.03), (0.2, 0.11, 0.05)
_MOSSES = (0.07, 0.105, 0.02), (0.105, 0.135, 0.025), (0.05, 0.08, 0.02)
_BARKS = (0.09, 0.07, 0.055), (0.17, 0.15, 0.125), (0.055, 0.042, 0.032)
_NEEDLE = Stroke((0.02, 0.055), 0.002, (0, 0.012), bend=0.06)
_LEAF = Stroke((0.04, 0.075), 0.045, (0.004, 0.02), rise=0.004, bend=0.1, fullness=0.8)
_SHOOT = Stroke((0.006, 0.014), 0.003, (0.008, 0.022), rise=0.005)
_TWIG = Stroke((0.06, 0.3), 0.006, (0.008, 0.02), rise=0.006, bend=0.15)
_STICK = Stroke((0.3, 0.7), 0.018, (0.015, 0.025), bend=0.12, fullness=0.15)
_CONE = Stroke((0.06, 0.11), 0.032, (0.02, 0.03), bend=0.05, fullness=0.45)
_LEAF_FALL = {"SUMMER": (520, _OLD_LEAVES), "AUTUMN": (3000, _FRESH_LEAVES)}


def turf(canvas: Canvas, season: str) -> None:
    """Draw tufts of grass over last year's thatch, with patches of herbs and flowers."""
    dry_fraction, flowers = _TURF[season]
    random = canvas.random
    canvas.spread_soil(0.008 * canvas.noise((3, 16)), (0.045, 0.036, 0.022))
    canvas.strokes(canvas.places(7000), _THATCH, (*_STRAWS[:2], *_GREENS))
    lie = canvas.noise((2, 8))
    tufts = canvas.places(_TUFTS, smoothstep(canvas.noise((5, 20)), -2.6, 0))
    dryness = canvas.at(canvas.noise((4, 30)), tufts) + random.normal(0, 1, len(tufts))
    is_dry = dryness > np.quantile(dryness, 1 - dry_fraction)
    for chosen, palette in ((tufts[is_dry], (*_STRAWS, _GREENS[-1])), (tufts[~is_dry], _GREENS)):
        roots = chosen.repeat(_BLADES_PER_TUFT)
        roots += random.normal(0, 0.008 / canvas.pixel, (len(roots), 2)) @ (1, 1j)
        canvas.strokes(roots, _BLADE, palette, 2 * canvas.at(lie, roots) + random.normal(0, 1.3, len(roots)))
    canvas.strokes(canvas.places(4500, smoothstep(canvas.noise((5, 20)), 0.5, 1.6)), _HERB_LEAF, _HERBS)
    canvas.strokes(canvas.places(2 * flowers, smoothstep(canvas.noise((3, 12)), -0.5, 1.5)), _FLOWER, _PETALS)
    canvas.occlude(0.03, 0.03)


def litter(canvas: Canvas, season: str) -> None:
    """Draw needles, leaves, twigs and cones on humus, between cushions of moss."""
    is_mossy = smoothstep(canvas.noise((2.5, 40), 1.2), 0.45, 1.2)
    canvas.spread_soil(0.009 * canvas.noise((3, 20)) + 0.015 * is_mossy, (0.04, 0.029, 0.02))
    canvas.strokes(canvas.places(52_000, 1 - 0.85 * is_mossy), _NEEDLE, _NEEDLES)
    canvas.strokes(canvas.places(130_000, is_mossy), _SHOOT, _MOSSES)
    count, palette = _LEAF_FALL[season]
    canvas.strokes(canvas.places(count, smoothstep(canvas.noise((2, 10)), -1.6, 1)), _LEAF, palette)
    for count, shape, palette in ((130, _TWIG, _BARKS), (5, _STICK, _BARKS), (12, _CONE, _NEEDLES)):
        canvas.strokes(canvas.places(count), shape, palette)
    canvas.colors *= np.exp(0.16 * canvas.noise((4, 200), 0.8))[..., None]
    canvas.occlude(0.015, 0.014)
