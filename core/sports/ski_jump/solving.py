"""Whole jumps: one, or thousands at once."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats, Records
from ...runtime.errors import RidgeliftError
from ...runtime.kernels import in_parallel
from ...site.hill.profile import Profile
from . import aerodynamics
from .motion import run_until, step
from .settings import BEST_TORSO, Conditions, JumpSettings
from .state import JUMPER, NEVER, PUSH_SECONDS, Phase, Track

_STEP = 0.025  # seconds
# The comparison models' air density and angle of attack. Marasovic has 58 kg in air of density 1.
_COMPARISONS = {"STEADY": (1.25, 28), "MARASOVIC": (65 / 58, 35)}


def at_gate(profile: Profile, settings: Conditions, gates: ArrayLike, torso: float = 10) -> Records:
    """A jumper for each gate, crouched and about to let go."""
    c, numbers = profile.certificate, np.atleast_1d(gates)
    if numbers.max() > c.gates:
        raise RidgeliftError(f"the hill's gates are 1 to {c.gates}, so there is no gate {numbers.max():g}")
    jumpers = np.zeros(len(numbers), JUMPER)
    jumpers["to_go"] = c.t + c.gate_length(numbers)  # type: ignore[arg-type]
    jumpers["model"] = list(Conditions.declared()["model"].choices).index(settings.model)
    density, attack = _COMPARISONS.get(settings.model, (aerodynamics.air_density(c.altitude), 0))
    values = {"mass": settings.mass, "push": settings.push, "wind": settings.wind, "density": density}
    values |= {
        "attack": attack,
        "torso": torso,
        "wanted_torso": torso,
        "pushed_at": NEVER,
        "landing_at": NEVER,
    }
    for name, value in values.items():
        jumpers[name] = value
    jumpers["fitted"], jumpers["wants_telemark"] = aerodynamics.FITTED, 1
    return jumpers


def _run(jumpers: Records, track: Track, until: Phase) -> Records:
    in_parallel(run_until, len(jumpers), jumpers, track, _STEP, int(until))
    return jumpers


def ride_inrun(profile: Profile, settings: Conditions, gates: ArrayLike, torso: float = 10) -> Records:
    jumpers = at_gate(profile, settings, gates, torso)
    jumpers["phase"] = Phase.INRUN
    return _run(jumpers, Track.of(profile), Phase.FLIGHT)


def at_edge(profile: Profile, settings: JumpSettings, speeds: ArrayLike, timings: ArrayLike) -> Records:
    jumpers = at_gate(profile, settings, np.ones(np.size(speeds)), settings.torso)
    jumpers["phase"], jumpers["to_go"], jumpers["speed"] = Phase.INRUN, 0, speeds
    jumpers["pushed_at"] = np.subtract(timings, PUSH_SECONDS)
    jumpers["lands_unaided"], jumpers["wants_telemark"] = 1, settings.telemark
    jumpers["attack"] = settings.attack or jumpers["attack"]
    return jumpers


def fly(profile: Profile, jumpers: Records) -> Records:
    """Until each has landed."""
    return _run(jumpers, Track.of(profile), Phase.OUTRUN)


def distances_by_gate(profile: Profile, settings: JumpSettings) -> Floats:
    speeds = ride_inrun(profile, settings, np.arange(profile.certificate.gates) + 1)["edge_speed"]
    return fly(profile, at_edge(profile, settings, speeds, settings.timing))["distance"]


def gate_for(profile: Profile, settings: JumpSettings, distance: float) -> tuple[int, list[str]]:
    """The lowest gate that reaches this distance, and a note if none comes near it."""
    reached = distances_by_gate(profile, settings)
    gate = int(np.argmax(reached >= distance)) + 1 if reached.max() >= distance else len(reached)
    if reached[gate - 1] < distance:
        return gate, [f"no gate reaches {distance:g} m: the top one gives {reached[-1]:.1f} m"]
    if gate == 1 and reached[0] > 1.03 * distance:
        return gate, [f"even the lowest gate overshoots {distance:g} m: it gives {reached[0]:.1f} m"]
    return gate, []


def jury_gate(profile: Profile, conditions: Conditions) -> tuple[int, list[str]]:
    """The round's gate is set for a good jump by the usual athlete in calm air."""
    return gate_for(profile, JumpSettings(model=conditions.model), profile.certificate.w)


def gate_of_speed(profile: Profile, settings: Conditions, speed: float) -> float:
    """The gate, perhaps between two, that comes nearest to giving this speed."""
    gates = np.arange(profile.certificate.gates) + 1
    return float(np.interp(speed, ride_inrun(profile, settings, gates)["edge_speed"], gates))


def trace(profile: Profile, settings: JumpSettings, gate: float, seconds: float) -> Records:
    """The jumper at every step, from the gate until a moment after stopping."""
    track, (ridden,) = Track.of(profile), ride_inrun(profile, settings, gate)
    jumpers, states = at_gate(profile, settings, gate), []
    jumper, speed = jumpers[0], settings.speed or ridden["edge_speed"]
    jumper["pushed_at"] = ridden["took_off_at"] + settings.timing - PUSH_SECONDS
    step(jumper, track, 0.0)
    jumper["phase"] = Phase.INRUN
    while jumper["phase"] == Phase.INRUN:
        states.append(jumpers.copy())
        step(jumper, track, seconds)
    # The flight starts afresh at the edge, so that it is the one that `fly` gives.
    flying = at_edge(profile, settings, speed, settings.timing)
    flying["most_load"], flying["time"] = jumper["most_load"], jumper["took_off_at"]
    flying["pushed_at"] += jumper["took_off_at"]
    step(flying[0], track, max(jumper["time"] - jumper["took_off_at"], 1e-9))
    rest = 1.5
    while rest > 0 and flying["time"][0] < 300:
        states.append(flying.copy())
        step(flying[0], track, seconds)
        rest -= seconds * (flying["phase"][0] == Phase.STOPPED)
    return np.concatenate(states, dtype=JUMPER)


def sweep(profile: Profile, settings: JumpSettings, gates: Floats, winds: Floats, timings: Floats) -> Records:
    """A landed jumper for each gate, wind and timing, in that order of axes."""
    speeds = ride_inrun(profile, settings, gates)["edge_speed"]
    speed, wind, timing = (each.ravel() for each in np.meshgrid(speeds, winds, timings, indexing="ij"))
    jumpers = at_edge(profile, replace(settings, torso=BEST_TORSO), speed, timing)
    jumpers["wind"] = wind
    return fly(profile, jumpers).reshape(len(gates), len(winds), len(timings))
