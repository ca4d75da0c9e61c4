"""A generated jellyfish, with its bell about the origin and its tentacles hanging down Z."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry.rigged_models import ModelBuilder
from ...runtime.arrays import Floats, Integers
from .settings import JellyfishSettings

_SEGMENTS, _ARMS = 24, 3
# Over the top, round the rim and back inside: radius, height, and how much it takes the rim's colour.
_BELL = (
    (0.01, 0.62, 0.0),
    (0.34, 0.59, 0.0),
    (0.64, 0.46, 0.1),
    (0.87, 0.24, 0.25),
    (0.98, 0.0, 0.5),
    (0.98, -0.17, 1.0),
    (0.86, -0.04, 0.6),
    (0.66, 0.17, 0.3),
    (0.36, 0.29, 0.9),
    (0.01, 0.32, 1.0),
)
# Of the bell, its rim, and the arms.
_PALETTES = (
    ("F7A8D0", "FF5FA8", "FFD6EC"),
    ("FFC48A", "FF7438", "FFE9CF"),
    ("BFA8FF", "8A5CFF", "E9DEFF"),
    ("A8F0F7", "35C4FF", "E0FBFF"),
)
_BELL_DRAG = 0.25


@dataclass(frozen=True)
class Jellyfish:
    vertices: Floats
    quads: Integers
    colours: Floats
    paint: dict[str, Floats]
    values: dict[str, float]  # its soft-body settings, by name

    @classmethod
    def of(cls, settings: JellyfishSettings) -> Self:
        random, builder = np.random.default_rng(settings.seed), ModelBuilder()
        palette = _PALETTES[settings.seed % len(_PALETTES)]
        _add_bell(builder, *palette[:2])
        for number in range(settings.tentacles):
            angle = 2 * np.pi * number / settings.tentacles
            _add_strand(builder, random, 1 + number, angle, (0.93, -0.08), 13, (-0.022, 0.022), palette[1])
        for number in range(_ARMS):
            part, angle = 1 + settings.tentacles + number, 2 * np.pi * (number + 0.3) / _ARMS
            _add_strand(builder, random, part, angle, (0.16, 0.36), 12, (-0.17, 0, 0.17), palette[2])
        model = builder.model()
        drags = np.array([_BELL_DRAG, *random.permutation(np.linspace(0.35, 1, settings.tentacles + _ARMS))])
        from_axis = np.linalg.norm(model.vertices[:, :2], axis=1)
        paint = {
            "Tentacle": 1.0 * (model.bones > 0),
            "Drag": drags[model.bones],
            "Pulse": np.clip(from_axis, 0, 1) ** 2 * (model.bones == 0),
        }
        # A larger one beats more slowly, so that all look alike in the water.
        pace = np.sqrt(0.5 / settings.size)
        values = {
            "stiffness": 6 * settings.size,
            "damping": 0.15,
            "cells": 10,
            "drag": 3 * pace,
            "pulse": 0.24,
            "rate": random.uniform(0.5, 0.7) * pace,
            "upright": 0.2,
        }
        return cls(model.vertices * settings.size / 2, np.vstack(builder.quads), model.colours, paint, values)


def _add_bell(builder: ModelBuilder, top: str, rim: str) -> None:
    radii, heights, shares = (each[:, None] for each in np.transpose(_BELL))
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS, endpoint=False)
    lobes = np.cos(8 * angles) * radii**4
    radii, heights = radii * (1 + 0.025 * lobes), heights - 0.045 * lobes * (heights < 0)
    first, second = (np.frombuffer(bytes.fromhex(each), np.uint8) for each in (top, rim))
    shares = np.clip(shares + 0.35 * np.cos(8 * angles) * np.minimum(radii, 1), 0, 1)[..., None]
    colours = [
        [each.tobytes().hex() for each in ring]
        for ring in ((1 - shares) * first + shares * second).astype(np.uint8)
    ]
    builder.grid(
        np.stack([radii * np.cos(angles), radii * np.sin(angles), heights], axis=2), colours, 0, True
    )


def _add_strand(
    builder: ModelBuilder,
    random: np.random.Generator,
    part: int,
    angle: float,
    root: tuple[float, float],
    rows: int,
    across: tuple[float, ...],
    colour: str,
) -> None:
    """A twisted ribbon. One with a spine has frilled edges."""
    is_arm, down = len(across) > 2, np.linspace(0, 1, rows)[:, None]
    length = random.uniform(2.3, 2.9) if is_arm else random.uniform(3.0, 4.2)
    sway = 0.12 * down * np.exp(1j * (random.uniform(5, 8) * down + random.uniform(0, 7)))
    spine = (root[0] + (0.1 if is_arm else -0.2) * down) * np.exp(1j * angle) + sway
    widths = np.interp(down, (0, 0.25, 1), (0.3, 1, 0.15) if is_arm else (1, 1, 0.4)) * across
    frills = is_arm * 0.9 * np.abs(widths) * (-1) ** np.arange(rows)[:, None]
    level = spine + (widths + 1j * frills) * np.exp(1j * (angle + np.pi / 2 + 5 * down))
    builder.grid(
        np.stack([level.real, level.imag, root[1] - length * down + 0 * widths], axis=2), colour, part
    )
