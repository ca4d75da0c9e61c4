"""Making the solver's records that jellies, cloth and ropes have in common.

A record is a row of a numpy structured array. Paint is a weight for each vertex, such as Pin or Stiffness.
"""

from typing import Any

import numpy as np

from ...runtime.arrays import Floats, Integers, Records, Struct
from . import state
from .pinning import FULL_PIN
from .sleeping import MAX_ACTIVITY

_MIN_STIFFNESS_FACTOR = 0.03  # where Stiffness is painted 0
_NEVER = 1e9  # s
_DEPENETRATION_SPEED = 0.25  # times sqrt(gravity * length)
_MIN_DEPENETRATION_GRAVITY = 0.5  # m/s²
_HALF_PIN_FREQUENCY = 4 * np.pi  # rad/s, at a weight of a half
_INFINITE_PIN_WEIGHT = 1.001  # at which the frequency would be infinite


def make_records(struct: type[Struct], count: int, **fields: Any) -> Records:
    """Return `count` records with the given fields set, and the others zero."""
    records = np.zeros(count, struct.dtype)
    for name, values in fields.items():
        records[name] = values
    return records


def edge_records(
    nodes: Integers, rest: Floats, inverse_masses: Floats, compliances: Floats | float
) -> Records:
    """Return an `Edge` record between each two `nodes`, which are at rest. `compliances` are in m/N."""
    sums = inverse_masses[nodes].sum(axis=1)
    return make_records(
        state.Edge,
        len(nodes),
        nodes=nodes,
        shares=inverse_masses[nodes] / sums[:, None],
        rest_length=np.linalg.norm(rest[nodes[:, 1]] - rest[nodes[:, 0]], axis=1),
        squared_period=compliances / sums,
        gain=1,
        buckling_gain=1,
    )


def body_record(length: float, gravity: float, **fields: Any) -> Records:
    """Return one `Body` record with these fields. `length` is in metres, and `gravity` a magnitude in m/s².

    Its index ranges are left at zero, to be set when all the bodies' arrays are joined.
    """
    fall_speed = np.sqrt(max(gravity, _MIN_DEPENETRATION_GRAVITY) * length)
    return make_records(
        state.Body,
        1,
        length=length,
        max_depenetration_speed=_DEPENETRATION_SPEED * fall_speed,
        # It starts wide awake, and counts as inside a collider until a search shows that it is not.
        state=make_records(state.BodyState, 1, activity=MAX_ACTIVITY, is_sunk=1, time_since_dent=_NEVER),
        **fields,
    )


def stiffness_factors(weights: Floats) -> Floats:
    """Return the fraction of a material's stiffness that each weight painted in Stiffness leaves."""
    return _MIN_STIFFNESS_FACTOR ** (1 - weights)


def pin_frequencies(weights: Floats) -> Floats:
    """Return the angular frequency of a pin's spring for each weight painted in Pin, or 0 if it is rigid."""
    return np.where(weights < FULL_PIN, _HALF_PIN_FREQUENCY * weights / (_INFINITE_PIN_WEIGHT - weights), 0)
