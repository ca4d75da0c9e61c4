"""A generated jellyfish, with its bell about the origin and its tentacles hanging down Z.

It is modelled with a bell of radius 1, and then scaled.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry.rigged_models import ModelBuilder
from ...runtime.arrays import Floats, Integers
from .settings import JellyfishSettings

# Over the top, round the rim and back inside: radius, height, and how much it takes the rim's colour.
_BELL_PROFILE = (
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
_BELL_SEGMENTS = 24
_LOBES = 8  # around the rim
_LOBE_BULGE = 0.025
_LOBE_DROOP = 0.045
_LOBE_TINT = 0.35
# Of the bell, its rim, and the arms.
_PALETTES = (
    ("F7A8D0", "FF5FA8", "FFD6EC"),
    ("FFC48A", "FF7438", "FFE9CF"),
    ("BFA8FF", "8A5CFF", "E9DEFF"),
    ("A8F0F7", "35C4FF", "E0FBFF"),
)

_ARM_COUNT = 3
_ARM_OFFSET = 0.3  # of the angle between two arms
_SWAY = 0.12  # the radius of the helix that a strand hangs in, at its tip
_SWAY_ANGLES = 5, 8  # radians from the root to the tip
_TWIST = 5  # radians from the root to the tip
_MAX_PHASE = 7  # radians
_WIDTH_KNOTS = 0, 0.25, 1  # fractions of a strand's length

_BELL_DRAG = 0.25
_STRAND_DRAGS = 0.35, 1
_STIFFNESS_PER_SIZE = 6  # kPa/m
_SETTINGS = {"damping": 0.15, "cells": 10, "pulse": 0.24, "upright": 0.2}
_REFERENCE_SIZE = 0.5  # m, for which the next two hold
_DRAG = 3
_PULSE_RATES = 0.5, 0.7  # Hz


@dataclass(frozen=True)
class _Strand:
    """The shape of a kind of twisted ribbon that hangs from the bell."""

    root_radius: float
    root_height: float
    rows: int
    columns: tuple[float, ...]  # the offsets of its vertices from its centre line
    lengths: tuple[float, float]  # the least and greatest
    flare: float  # how much further from the axis its tip is than its root
    widths: tuple[float, float, float]  # factors at _WIDTH_KNOTS
    frill: float  # how far its edges zigzag, over their offset


_TENTACLE = _Strand(
    root_radius=0.93,
    root_height=-0.08,
    rows=13,
    columns=(-0.022, 0.022),
    lengths=(3.0, 4.2),
    flare=-0.2,
    widths=(1, 1, 0.4),
    frill=0.0,
)
_ARM = _Strand(
    root_radius=0.16,
    root_height=0.36,
    rows=12,
    columns=(-0.17, 0, 0.17),
    lengths=(2.3, 2.9),
    flare=0.1,
    widths=(0.3, 1, 0.15),
    frill=0.9,
)


@dataclass(frozen=True)
class Jellyfish:
    """A mesh in metres, with the paint and settings that make it swim."""

    vertices: Floats
    quads: Integers
    colors: Floats
    paint: dict[str, Floats]  # vertex weights, by group
    values: dict[str, float]  # its soft-body settings, by name

    @classmethod
    def of(cls, settings: JellyfishSettings) -> Self:
        """Return the jellyfish that these settings give. The same seed always gives the same one."""
        random = np.random.default_rng(settings.seed)
        bell_color, rim_color, arm_color = _PALETTES[settings.seed % len(_PALETTES)]
        builder = ModelBuilder()
        _add_bell(builder, bell_color, rim_color)
        for index in range(settings.tentacles):
            angle = 2 * np.pi * index / settings.tentacles
            _add_strand(builder, random, _TENTACLE, 1 + index, angle, rim_color)
        for index in range(_ARM_COUNT):
            angle = 2 * np.pi * (index + _ARM_OFFSET) / _ARM_COUNT
            _add_strand(builder, random, _ARM, 1 + settings.tentacles + index, angle, arm_color)
        model = builder.model()

        parts = model.bones  # 0 is the bell, and each strand has a number of its own.
        strand_drags = random.permutation(np.linspace(*_STRAND_DRAGS, settings.tentacles + _ARM_COUNT))
        from_axis = np.linalg.norm(model.vertices[:, :2], axis=1)
        paint = {
            "Tentacle": 1.0 * (parts > 0),
            "Drag": np.array([_BELL_DRAG, *strand_drags])[parts],
            "Pulse": np.clip(from_axis, 0, 1) ** 2 * (parts == 0),
        }
        # A larger one pulses more slowly, so that all look alike in the water.
        tempo = np.sqrt(_REFERENCE_SIZE / settings.size)
        values = _SETTINGS | {
            "stiffness": _STIFFNESS_PER_SIZE * settings.size,
            "drag": _DRAG * tempo,
            "rate": random.uniform(*_PULSE_RATES) * tempo,
        }
        return cls(model.vertices * settings.size / 2, np.vstack(builder.quads), model.colors, paint, values)


def _add_bell(builder: ModelBuilder, top_color: str, rim_color: str) -> None:
    """Add the profile as a surface of revolution, with a scalloped rim."""
    radii, heights, tints = (column[:, None] for column in np.transpose(_BELL_PROFILE))
    angles = np.linspace(0, 2 * np.pi, _BELL_SEGMENTS, endpoint=False)
    lobes = np.cos(_LOBES * angles) * radii**4
    radii = radii * (1 + _LOBE_BULGE * lobes)
    heights = heights - _LOBE_DROOP * lobes * (heights < 0)
    top, rim = (np.frombuffer(bytes.fromhex(code), np.uint8) for code in (top_color, rim_color))
    tints = np.clip(tints + _LOBE_TINT * np.cos(_LOBES * angles) * np.minimum(radii, 1), 0, 1)[..., None]
    mixed = ((1 - tints) * top + tints * rim).astype(np.uint8)
    colors = [[rgb.tobytes().hex() for rgb in ring] for ring in mixed]
    rings = np.stack([radii * np.cos(angles), radii * np.sin(angles), heights], axis=2)
    builder.grid(rings, colors, closed=True)


def _add_strand(
    builder: ModelBuilder, random: np.random.Generator, strand: _Strand, part: int, angle: float, color: str
) -> None:
    """Add a ribbon at `angle` about the bell's axis. Horizontal positions are complex numbers, x + iy.

    Its vertices are labelled with the number `part`, and `color` is sRGB in hexadecimal.
    """
    along = np.linspace(0, 1, strand.rows)[:, None]
    length = random.uniform(*strand.lengths)
    sway_angles = random.uniform(*_SWAY_ANGLES) * along + random.uniform(0, _MAX_PHASE)
    sway = _SWAY * along * np.exp(1j * sway_angles)
    centre_line = (strand.root_radius + strand.flare * along) * np.exp(1j * angle) + sway
    offsets = np.interp(along, _WIDTH_KNOTS, strand.widths) * strand.columns
    frills = strand.frill * np.abs(offsets) * (-1) ** np.arange(strand.rows)[:, None]
    xy = centre_line + (offsets + 1j * frills) * np.exp(1j * (angle + np.pi / 2 + _TWIST * along))
    heights = np.broadcast_to(strand.root_height - length * along, xy.shape)
    builder.grid(np.stack([xy.real, xy.imag, heights], axis=2), color, bones=part)
