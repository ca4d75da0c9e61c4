"""The three forms in which a soft bake is stored. Shape keys are in the mesh's own axes and units.

The fields' names are stored in .take files. A node is a corner of a cell in the cage on which the body was
simulated.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry.keyframes import douglas_peucker
from ...runtime.arrays import Floats, Integers, Mask

_MAX_BATCH_POSITIONS = 4_000_000  # vertices times frames that are held at once
_SAMPLE_VERTICES = 4000  # about this many decide the principal components
_MODE_GROWTH = 8  # Each round adds one mode, and one more for every this many that there are.


@dataclass(frozen=True)
class Poses:
    """A shape key for each frame, except those that lie on a line between their neighbours."""

    rows: Integers  # the frames that have one
    places: Floats  # (rows, vertices, 3) positions

    @classmethod
    def of(cls, positions: Floats, tolerance: float) -> Self:
        """Return the poses that reproduce (frames, vertices, 3) positions within `tolerance`."""
        rows = douglas_peucker(positions, tolerance)
        return cls(rows, positions[rows].astype(np.float32))


@dataclass(frozen=True)
class Modes:
    """A few shape keys that are mixed anew at each frame: the motion's principal components."""

    offsets: Floats  # (modes, vertices, 3)
    weights: Floats  # (frames, modes), from 0 to 1, which is all that some players take

    @classmethod
    def of(
        cls, offsets_of: Callable[[slice], Floats], frames: int, vertex_count: int, tolerance: float
    ) -> Self:
        """Return as many modes as keep a sample of the vertices within `tolerance` of their motion.

        `offsets_of` returns the (frames, vertices, 3) offsets from rest of a slice of the vertices.
        """
        batch_count = vertex_count * frames // _MAX_BATCH_POSITIONS + 1
        sample = offsets_of(slice(None, None, max(batch_count, vertex_count // _SAMPLE_VERTICES)))
        components = _principal_components(sample.reshape(frames, -1), tolerance)
        lows = components.min(axis=0)
        ranges = np.ptp(components, axis=0) + 1e-30
        # One more key, which is always on, makes up for weights that would be negative.
        mixing = np.column_stack([components * ranges, components @ lows]).T
        offsets = np.empty((len(mixing), vertex_count, 3), np.float32)
        for first in range(batch_count):
            batch = slice(first, None, batch_count)
            offsets[:, batch] = np.tensordot(mixing, offsets_of(batch), 1)
        return cls(offsets, np.column_stack([(components - lows) / ranges, np.ones(frames)]))


def _principal_components(series: Floats, tolerance: float) -> Floats:
    """Return (frames, modes) orthonormal curves in time that fit every column within `tolerance`.

    `series` is (frames, coordinates).
    """
    residual = series.astype(float)
    components = np.linalg.eigh(residual @ residual.T)[1][:, ::-1]
    kept = 0
    while kept < components.shape[1] and (not kept or np.abs(residual).max() > tolerance):
        added = components[:, kept : kept + 1 + kept // _MODE_GROWTH]
        residual -= added @ (added.T @ residual)
        kept += added.shape[1]
    return components[:, :kept]


@dataclass(frozen=True)
class Bones:
    """A bone for each node, under a root bone with the body's rigid motion. In the world, in metres."""

    heads: Floats  # the root's first
    length: float  # of each bone
    bones: Integers  # (vertices, 4): the bones that move each vertex
    weights: Floats  # (vertices, 4): their skinning weights
    shifts: Floats  # (frames, bones, 3) translations, in the parent's axes
    is_keyed: Mask  # (frames, bones): the translations that need a keyframe
    turns: dict[int, Floats]  # (frames, 4) quaternions, of the bones that rotate


Clip = Poses | Modes | Bones
