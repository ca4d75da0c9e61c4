"""The three ways that a bake is stored. Shape keys are in the mesh's own axes and units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry.keyframes import douglas_peucker
from ...runtime.arrays import Floats, Integers, Mask

_SAMPLE = 4_000_000  # places held at once


@dataclass(frozen=True)
class Poses:
    """A shape key a frame, but for frames that lie between their neighbours."""

    rows: Integers  # the frames that have one
    places: Floats

    @classmethod
    def of(cls, places: Floats, tolerance: float) -> Self:
        rows = douglas_peucker(places, tolerance)
        return cls(rows, places[rows].astype(np.float32))


@dataclass(frozen=True)
class Modes:
    """A few shape keys that are mixed anew at each frame: the motion's principal components."""

    offsets: Floats  # (modes, vertices, 3)
    weights: Floats  # (frames, modes), from 0 to 1, which is all that some players take

    @classmethod
    def of(cls, offsets_of: Callable[[slice], Floats], frames: int, count: int, tolerance: float) -> Self:
        """`offsets_of` gives (frames, vertices, 3) for some of the `count` vertices."""
        shares = count * frames // _SAMPLE + 1
        rest = offsets_of(slice(None, None, max(shares, count // 4000))).reshape(frames, -1).astype(float)
        patterns = np.linalg.eigh(rest @ rest.T)[1][:, ::-1]
        kept = 0
        while kept < patterns.shape[1] and (not kept or np.abs(rest).max() > tolerance):
            more = patterns[:, kept : kept + 1 + kept // 8]
            rest -= more @ (more.T @ rest)
            kept += more.shape[1]
        patterns, offsets = patterns[:, :kept], np.empty((kept + 1, count, 3), np.float32)
        lows, ranges = patterns.min(axis=0), np.ptp(patterns, axis=0) + 1e-30
        # One more key, which is always on, makes up for weights that would be negative.
        mixing = np.column_stack([patterns * ranges, patterns @ lows]).T
        for share in (slice(first, None, shares) for first in range(shares)):
            offsets[:, share] = np.tensordot(mixing, offsets_of(share), 1)
        return cls(offsets, np.column_stack([(patterns - lows) / ranges, np.ones(frames)]))


@dataclass(frozen=True)
class Bones:
    """A bone a node, under a root that has the body's rigid motion. In the world, in metres."""

    heads: Floats  # the root's first
    length: float
    bones: Integers  # the four of each vertex
    weights: Floats
    shifts: Floats  # (frames, bones, 3), in the parent's axes
    is_keyed: Mask  # (frames, bones): the shifts that are needed
    turns: dict[int, Floats]  # quaternions by frame, of the bones that turn


Clip = Poses | Modes | Bones
