"""Robust implicit moving least squares (Öztireli, Guennebaud and Gross 2009), which keeps edges sharp."""

from math import exp

import numpy as np

from ....geometry.vectors import add, add_scaled, clamp, dot, load_row, scaled, subtract
from ....runtime.arrays import Floats, Integers
from ....runtime.errors import RidgeliftError
from ....runtime.kernels import in_parallel, inline, kernel
from .marching_cubes import MOST_CELLS_ACROSS, surface_through
from .samples import Samples

_NEIGHBOURS, _ROUNDS = 16, 3
_RESIDUAL, _TURN = 0.5, 0.6  # how far a sample may disagree: in radii, and between unit normals
_LEAN = 250.0
_REACH = 2.6  # spacings


def surface_of(samples: Samples, cell: float) -> tuple[Floats, Integers]:
    corner = samples.places.min(axis=0) - (_REACH * samples.spacings.max() + 4.37 * cell)
    if 2 * np.abs(samples.places - corner).max() > MOST_CELLS_ACROSS * cell:
        raise RidgeliftError(
            f"it is over {MOST_CELLS_ACROSS // 2:,} times as wide as its points are apart; crop it"
        )
    reaches = np.maximum(_REACH * np.minimum(samples.spacings, 8 * cell), 2.2 * cell)

    def field(nodes: Floats) -> Floats:
        places, values = corner + cell * nodes, np.empty(len(nodes))
        distances, near = samples.tree.query(places, _NEIGHBOURS, workers=-1 if len(nodes) > 2000 else 1)
        in_parallel(_evaluate, len(places), places, distances, near, samples.places, samples.normals, values)
        return np.where(distances[:, 0] < reaches[near[:, 0]], values, np.nan)

    vertices, faces = surface_through((samples.places - corner) / cell, field)
    return corner + cell * vertices, faces


@kernel
def _evaluate(
    start: int,
    stop: int,
    places: Floats,
    distances: Floats,
    near: Integers,
    samples: Floats,
    normals: Floats,
    values: Floats,
) -> None:
    for index in range(start, stop):
        place, per_radius = load_row(places, index), 1 / (1.15 * distances[index, -1])
        value, slope = 0.0, (0.0, 0.0, 0.0)
        # Past a ridge the farther face is the true one, or the other would carry on as a fin.
        lean = clamp(_LEAN * _convexity(samples, normals, near[index]) * per_radius, -25.0, 25.0)
        for attempt in range(_ROUNDS):
            total = summed = 1e-200
            turned = pull = weighted_pull = (0.0, 0.0, 0.0)
            for other in near[index]:
                offset, normal = (
                    scaled(subtract(place, load_row(samples, other)), per_radius),
                    load_row(normals, other),
                )
                height, fade = dot(offset, normal), 1 - dot(offset, offset)
                if not attempt:
                    trust = exp(lean * height)
                else:
                    turn = subtract(normal, slope)
                    trust = exp(-(((height - value) / _RESIDUAL) ** 2) - min(dot(turn, turn), 9.0) / _TURN**2)
                weight, falloff = trust * fade**4, -8 * trust * fade**3
                total, summed, turned = (
                    total + weight,
                    summed + weight * height,
                    add_scaled(turned, normal, weight),
                )
                pull, weighted_pull = (
                    add_scaled(pull, offset, falloff),
                    add_scaled(weighted_pull, offset, falloff * height),
                )
            value = summed / total
            slope = scaled(add_scaled(add_scaled(turned, weighted_pull, 1.0), pull, -value), 1 / total)
        values[index] = value / per_radius


@inline
def _convexity(samples: Floats, normals: Floats, near: Integers) -> float:
    """How the normals spread with distance: above 0 on a ridge, and below it in a groove."""
    total, offsets, turns = 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    for other in near:
        offset, normal = (
            subtract(load_row(samples, other), load_row(samples, near[0])),
            load_row(normals, other),
        )
        total += dot(offset, normal)
        offsets, turns = add(offsets, offset), add(turns, normal)
    return (total - dot(offsets, turns) / len(near)) / len(near)
