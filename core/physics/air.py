"""The velocity of the air, which is the scene's wind plus its force fields."""

from collections.abc import Sequence
from math import acos, degrees
from typing import TYPE_CHECKING, Self

import numpy as np

from ..geometry.vectors import (
    Vector,
    add,
    add_scaled,
    clamp,
    cross,
    dot,
    length,
    load_row,
    load_vector,
    scaled,
    store_row,
    subtract,
)
from ..runtime.arrays import Floats, Records
from ..runtime.kernels import inline, kernel
from .eddies import add_eddies
from .force_fields import (
    CONE,
    FORCE,
    LINE,
    PLANE,
    SPHERE,
    TURBULENCE,
    VORTEX,
    WIND,
    Falloff,
    FieldState,
    ForceField,
)

if TYPE_CHECKING:
    from .rigid.actor import Environment

AIR_DENSITY = 1.2  # kg/m³
NATURAL_GUSTINESS = 0.2  # the eddies' speed over the mean speed, in a wind near the ground

_GUST_SIZE = 3.0  # m
_TURBULENCE_SPEED = 0.5  # the eddies' speed over that of a wind of the same strength
_MAX_NOISE, _HALF_NOISE = 0.8, 3.0  # the gustiness that Noise Amount tends to, and the amount for half of it
_CORE_RADIUS = 0.1  # m, within which a field that has no direction at its centre fades out
_SEED_SHIFT = 37.1, 17.3, 59.9  # eddy sizes, by which each seed moves the pattern


class Air:
    """The air through a bake. After the last frame its settings hold, and its eddies go on moving."""

    def __init__(self, winds: Floats, fields: Sequence[ForceField] = (), fps: float = 24.0) -> None:
        """`winds` has the scene's wind in m/s, as a row for each frame or one for all."""
        fields = [field for field in fields if field.states["speed"].any()]
        self.is_still = not (fields or winds.any())
        frames = np.arange(max(len(rows) for rows in (winds, *(field.states for field in fields))))
        self._winds = np.take(winds, frames, axis=0, mode="clip").astype(float)
        self._fields = np.zeros((len(frames), len(fields)), FieldState.dtype)
        for column, field in enumerate(fields):
            self._fields[:, column] = np.take(field.states, frames, mode="clip")
        # Gusts are carried along by the wind (Taylor's hypothesis), and turbulence changes at its own speed.
        blowing = self._fields["speed"] * (self._fields["kind"] == WIND)
        mean_winds = self._winds + (blowing[..., None] * self._fields["axis"]).sum(axis=1)
        self._rates = np.hstack([mean_winds, np.abs(self._fields["speed"])]) / fps
        self._travels = np.cumsum(self._rates, axis=0) - self._rates

    @classmethod
    def of(cls, environment: "Environment") -> Self:
        """Return the air of an environment."""
        return cls(environment.winds, environment.fields, environment.fps)

    def velocities(self, points: Floats, frame: float, gustiness: float = 0.0) -> Floats:
        """Return the air's velocity in m/s at these points, (count, 3).

        `frame` counts from 0 at the start of the bake, and may have a fraction. `gustiness` adds eddies of
        that fraction of the speed at each point.
        """
        result = np.zeros((len(points), 3))
        if self.is_still:
            return result
        last = len(self._winds) - 1
        row = min(max(int(frame), 0), last)
        travels = self._travels[row] + (frame - row) * self._rates[row]
        points = np.ascontiguousarray(points, float)
        # The settings are interpolated by blending the air of two frames, if they differ.
        following = min(row + 1, last)
        is_steady = frame <= row or (
            self._winds[row].tobytes() == self._winds[following].tobytes()
            and self._fields[row].tobytes() == self._fields[following].tobytes()
        )
        weights = {row: 1.0} if is_steady else {row: row + 1.0 - frame, following: float(frame - row)}
        for index, weight in weights.items():
            _add_air(
                result, weight, points, self._winds[index], self._fields[index], travels, float(gustiness)
            )
        return result


@kernel
def _add_air(
    result: Floats,
    weight: float,
    points: Floats,
    wind: Floats,
    fields: Records,
    travels: Floats,
    gusts: float,
) -> None:
    """Add `weight` times the air's velocity at each point to `result`.

    `travels` has the wind's displacement so far, and then the distance that each field's air has gone.
    """
    for index in range(len(points)):
        point = load_row(points, index)
        drifted = subtract(point, load_vector(travels))
        velocity = load_vector(wind)
        for slot in range(len(fields)):
            velocity = add(velocity, _field_velocity(fields[slot], point, drifted, travels[3 + slot]))
        if gusts:
            velocity = add_eddies(velocity, drifted, _GUST_SIZE, gusts * length(velocity), 0.0)
        store_row(result, index, add_scaled(load_row(result, index), velocity, weight))


@inline
def _field_velocity(field: FieldState, point: Vector, drifted: Vector, travel: float) -> Vector:
    """Return the velocity that a field gives the air at a point. Distances are measured as Blender does.

    `drifted` is where the air at that point was at the start.
    """
    axis = load_vector(field.axis)
    offset = subtract(point, load_vector(field.position))
    height = dot(offset, axis)
    radial = add_scaled(offset, axis, -height)
    away = scaled(axis, height) if field.shape == PLANE else radial if field.shape == LINE else offset
    speed = field.speed * (height * field.side >= 0)
    if field.falloff == SPHERE:
        speed *= _attenuation(field.along, length(away))
    else:
        across = length(radial)
        if field.falloff == CONE:
            across = degrees(acos(clamp(height / (length(offset) + 1e-30), -1.0, 1.0)))
        speed *= _attenuation(field.along, abs(height)) * _attenuation(field.across, across)

    direction = axis
    if field.kind == FORCE:
        direction = scaled(away, 1 / max(length(away), _CORE_RADIUS))
    elif field.kind == VORTEX:
        direction = scaled(cross(axis, radial), 1 / max(length(radial), _CORE_RADIUS))
    velocity = scaled(direction, speed * (field.kind != TURBULENCE))
    eddy_speed = _MAX_NOISE * field.noise / (field.noise + _HALF_NOISE)
    size = _GUST_SIZE
    if field.kind == TURBULENCE:
        eddy_speed, size, drifted = eddy_speed + _TURBULENCE_SPEED, field.size, offset
    if not (eddy_speed and speed):
        return velocity
    seeded = add_scaled(drifted, _SEED_SHIFT, field.seed * size)
    return add_eddies(velocity, seeded, size, eddy_speed * speed, eddy_speed * travel)


@inline
def _attenuation(falloff: Falloff, distance: float) -> float:
    """Return the fraction of a field that is left at a distance."""
    if distance > falloff.limits[1]:
        return 0.0
    if distance <= falloff.limits[0] or not falloff.power:
        return 1.0
    return float((1 + distance - falloff.limits[0]) ** -falloff.power)
