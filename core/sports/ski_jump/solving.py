"""Simulating whole ski jumps: one, or thousands at once.

`jumpers` is an array of `Jumper` records. A gate is a starting point on the in-run: gate 1 is the lowest, and
a fraction lies between two. The edge is the end of the take-off table. A timing is how many seconds after the
edge the take-off's push ends. K is the distance that the hill is built for, the certificate's `w`.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats, Records
from ...runtime.errors import RidgeliftError
from ...runtime.kernels import in_parallel
from ...site.hill.profile import Profile
from . import aerodynamics
from .motion import MAX_JUMP_SECONDS, run_until, step
from .settings import BEST_TORSO, CROUCHED_TORSO, Conditions, JumpSettings
from .state import NEVER, PUSH_SECONDS, Jumper, Phase, Track

_DT = 0.025  # seconds
_MIN_DT = 1e-9
_SECONDS_AFTER_STOPPING = 1.5  # that a trace goes on for
_NOTED_OVERSHOOT = 1.03  # of the wanted distance
# The comparison models' air density (kg/m³) and angle of attack (degrees). Marasovic has a jumper of 58 kg in
# air of density 1, which is scaled here to the usual 65 kg.
_COMPARISON_MODELS = {"STEADY": (1.25, 28), "MARASOVIC": (65 / 58, 35)}


def at_gate(
    profile: Profile, settings: Conditions, gates: ArrayLike, torso: float = CROUCHED_TORSO
) -> Records:
    """Return a jumper at each of these gates, about to let go, with the torso at this pitch in degrees."""
    certificate = profile.certificate
    numbers = np.atleast_1d(gates)
    if numbers.max() > certificate.gates:
        raise RidgeliftError(
            f"the hill's gates are 1 to {certificate.gates}, so there is no gate {numbers.max():g}"
        )
    jumpers = np.zeros(len(numbers), Jumper.dtype)
    # `to_go` is the length of in-run to the edge: the table's, and that from the gate to the table.
    jumpers["to_go"] = certificate.t + certificate.gate_length(numbers)  # type: ignore[arg-type]
    jumpers["model"] = list(Conditions.declared()["model"].choices).index(settings.model)
    if settings.model in _COMPARISON_MODELS:
        jumpers["density"], jumpers["attack"] = _COMPARISON_MODELS[settings.model]
    else:
        jumpers["density"] = aerodynamics.air_density(certificate.altitude)
    jumpers["fitted"] = aerodynamics.FITTED  # factors on the lift, the drag and the ground effect
    jumpers["mass"] = settings.mass
    jumpers["push"] = settings.push
    jumpers["wind"] = settings.wind
    jumpers["torso"] = jumpers["wanted_torso"] = torso
    jumpers["pushed_at"] = jumpers["landing_at"] = NEVER
    jumpers["wants_telemark"] = True
    return jumpers


def _run_until(profile: Profile, jumpers: Records, phase: Phase) -> Records:
    """Return the same jumpers, after stepping each in place until it has reached this phase."""
    in_parallel(run_until, len(jumpers), jumpers, Track.of(profile), _DT, int(phase))
    return jumpers


def ride_inrun(
    profile: Profile, settings: Conditions, gates: ArrayLike, torso: float = CROUCHED_TORSO
) -> Records:
    """Return a jumper from each gate, just past the edge, with its `edge_speed` and `took_off_at` set."""
    jumpers = at_gate(profile, settings, gates, torso)
    jumpers["phase"] = Phase.INRUN
    return _run_until(profile, jumpers, Phase.FLIGHT)


def at_edge(profile: Profile, settings: JumpSettings, speeds: ArrayLike, timings: ArrayLike) -> Records:
    """Return a jumper for each speed (m/s) and timing, at the edge at time 0, and about to take off."""
    jumpers = at_gate(profile, settings, np.ones(np.size(speeds)), settings.torso)
    jumpers["phase"] = Phase.INRUN
    jumpers["to_go"] = 0
    jumpers["speed"] = speeds
    jumpers["pushed_at"] = np.subtract(timings, PUSH_SECONDS)
    jumpers["lands_unaided"] = True  # The simulation times the landing, since no player does.
    jumpers["wants_telemark"] = settings.telemark
    if settings.attack:
        jumpers["attack"] = settings.attack
    return jumpers


def fly(profile: Profile, jumpers: Records) -> Records:
    """Return the same jumpers, after stepping each until it has landed."""
    return _run_until(profile, jumpers, Phase.OUTRUN)


def distances_by_gate(profile: Profile, settings: JumpSettings) -> Floats:
    """Return the length in metres of the jump from each of the hill's gates, the lowest first."""
    speeds = ride_inrun(profile, settings, np.arange(profile.certificate.gates) + 1)["edge_speed"]
    return fly(profile, at_edge(profile, settings, speeds, settings.timing))["distance"]


def gate_for_distance(profile: Profile, settings: JumpSettings, distance: float) -> tuple[int, list[str]]:
    """Return the lowest gate that reaches this distance, or else the top one, and a note if it is far off."""
    reached = distances_by_gate(profile, settings)
    gate = int(np.argmax(reached >= distance)) + 1 if reached.max() >= distance else len(reached)
    if reached[gate - 1] < distance:
        return gate, [f"no gate reaches {distance:g} m: the top one gives {reached[-1]:.1f} m"]
    if gate == 1 and reached[0] > _NOTED_OVERSHOOT * distance:
        return gate, [f"even the lowest gate overshoots {distance:g} m: it gives {reached[0]:.1f} m"]
    return gate, []


def jury_gate(profile: Profile, conditions: Conditions) -> tuple[int, list[str]]:
    """Return the jury's gate, from which the usual athlete reaches K in calm air, and any notes."""
    return gate_for_distance(profile, JumpSettings(model=conditions.model), profile.certificate.w)


def gate_for_speed(profile: Profile, settings: Conditions, speed: float) -> float:
    """Return the gate, perhaps between two, that comes nearest to giving this speed at the edge."""
    gates = np.arange(profile.certificate.gates) + 1
    return float(np.interp(speed, ride_inrun(profile, settings, gates)["edge_speed"], gates))


def trace(profile: Profile, settings: JumpSettings, gate: float, dt: float) -> Records:
    """Return one jumper's state every `dt` seconds, from the gate until a moment after stopping."""
    track = Track.of(profile)
    (trial_run,) = ride_inrun(profile, settings, gate)  # This tells when the edge comes.
    states = []

    riding = at_gate(profile, settings, gate)
    jumper = riding[0]  # a view of that one-row array
    jumper["pushed_at"] = trial_run["took_off_at"] + settings.timing - PUSH_SECONDS
    step(jumper, track, 0.0)  # At the gate, a step only sets the position.
    jumper["phase"] = Phase.INRUN
    while jumper["phase"] == Phase.INRUN:
        states.append(riding.copy())
        step(jumper, track, dt)

    # The flight starts afresh at the edge, so that it is the one that `fly` gives.
    flying = at_edge(profile, settings, settings.speed or trial_run["edge_speed"], settings.timing)
    flying["most_load"] = jumper["most_load"]
    flying["time"] = jumper["took_off_at"]
    flying["pushed_at"] += jumper["took_off_at"]
    step(flying[0], track, max(jumper["time"] - jumper["took_off_at"], _MIN_DT))
    seconds_left = _SECONDS_AFTER_STOPPING
    while seconds_left > 0 and flying["time"][0] < MAX_JUMP_SECONDS:
        states.append(flying.copy())
        step(flying[0], track, dt)
        if flying["phase"][0] == Phase.STOPPED:
            seconds_left -= dt
    return np.concatenate(states, dtype=Jumper.dtype)


def sweep(profile: Profile, settings: JumpSettings, gates: Floats, winds: Floats, timings: Floats) -> Records:
    """Return a landed jumper for each gate, head wind and timing, with the axes in that order."""
    speeds = ride_inrun(profile, settings, gates)["edge_speed"]
    speed, wind, timing = (grid.ravel() for grid in np.meshgrid(speeds, winds, timings, indexing="ij"))
    jumpers = at_edge(profile, replace(settings, torso=BEST_TORSO), speed, timing)
    jumpers["wind"] = wind
    return fly(profile, jumpers).reshape(len(gates), len(winds), len(timings))
