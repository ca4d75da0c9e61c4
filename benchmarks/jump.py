"""The ski jump's flight model against official results, and the speed of a sweep of many jumps.

The model has three fitted numbers. To cross-validate them, each hill is left out of the fit in turn.
"""

import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from ridgelift.core.runtime.arrays import Floats
from ridgelift.core.site.hill.presets import PRESETS
from ridgelift.core.site.hill.profile import Profile
from ridgelift.core.sports.ski_jump import aerodynamics, report, scoring, solving
from ridgelift.core.sports.ski_jump.settings import JumpSettings
from tools import blenders
from tools.environment import SHARED

from .harness import RIDGELIFT, median_cost, print_rows, start_table

HILLS = SHARED / "domain" / "hills.json"
_WIND_WEIGHT = 0.05  # of the error in the wind's effect, against that in the distance
_FIRST_GUESS = 1.0, 1.0, 0.2  # at the lift scale, the drag scale and the ground effect
_SWEPT_JUMPS = 10_000  # in Ridgelift's sweep
_SCIPY_JUMPS = 200  # that SciPy is timed on

# The steady wind-tunnel model, for SciPy
_LIFT_AREA, _DRAG_AREA = 0.698, 0.492  # m²
_AIR_DENSITY = 1.25  # kg/m³
_MASS = 65  # kg
_GRAVITY = 9.81  # m/s²
_TABLE_COSINE, _TABLE_SINE = 0.98, 0.196  # of the take-off table's downward slope
_PUSH_X, _PUSH_Z = 0.49, 2.45  # m/s that the jumper's legs add at take-off


class OfficialHill(NamedTuple):
    """A preset with official results."""

    name: str
    profile: Profile
    results: dict[str, Any]  # the median speed, wind and distance, and the points for 1 m/s of wind


def official_hills() -> list[OfficialHill]:
    """Return the presets that have official results."""
    hills = json.loads(HILLS.read_text(encoding="utf-8"))["hills"]
    return [
        OfficialHill(hill["id"], Profile(PRESETS[hill["id"]][1]), hill["official"])
        for hill in hills
        if "official" in hill
    ]


def errors_on(hill: OfficialHill, fitted: Sequence[float], model: str = "TUNNEL") -> tuple[float, float]:
    """Return the relative errors of the median distance, and of the metres that 1 m/s of head wind adds."""
    _, profile, results = hill
    jumpers = solving.at_edge(profile, JumpSettings(model=model), [results["median_speed"]] * 3, timings=0)
    jumpers["wind"] = results["median_wind"] + np.array([0, -0.5, 0.5])
    jumpers["fitted"] = fitted
    median, in_less_wind, in_more_wind = solving.fly(profile, jumpers)["distance"]
    official_gain = results["wind_factor"] / scoring.metre_value(profile.certificate.w)
    return median / results["median_distance"] - 1, (in_more_wind - in_less_wind) / official_gain - 1


def fit(hills: Sequence[OfficialHill]) -> Floats:
    """Return the model's three free numbers that fit these hills' results best."""

    def errors(fitted: Floats) -> Floats:
        return (np.array([errors_on(hill, fitted.tolist()) for hill in hills]) * (1, _WIND_WEIGHT)).ravel()

    return least_squares(errors, _FIRST_GUESS, diff_step=5e-3).x


def left_out_errors(hills: Sequence[OfficialHill]) -> Floats:
    """Return each hill's relative error in distance, with the model fitted to the other hills."""
    errors = []
    for hill in hills:
        fitted = fit([other for other in hills if other is not hill])
        errors.append(errors_on(hill, fitted.tolist())[0])
    return np.array(errors)


def by_scipy(profile: Profile, speed: float) -> float:
    """Return the X at which the steady model lands, by SciPy's integrator, as a notebook would find it."""

    def derivative(_time: float, state: Floats) -> list[float]:
        vx, vz = state[2:]
        factor = _AIR_DENSITY * np.hypot(vx, vz) / (2 * _MASS)
        ax = factor * (-_DRAG_AREA * vx - _LIFT_AREA * vz)
        az = factor * (_LIFT_AREA * vx - _DRAG_AREA * vz) - _GRAVITY
        return [vx, vz, ax, az]

    def height(_time: float, state: Floats) -> float:
        return state[1] - profile.height(state[0])

    height.terminal = True  # type: ignore[attr-defined]
    take_off = [0, 0, speed * _TABLE_COSINE + _PUSH_X, _PUSH_Z - speed * _TABLE_SINE]
    return solve_ivp(derivative, (0, 20), take_off, events=height, rtol=1e-5).y[0, -1]


def _print_accuracy() -> None:
    hills = official_hills()
    title = f"Median distances. Fitted: {fit(hills).round(3)}"
    start_table(title, "hill", "official", "left out", "as shipped", "steady model")
    shipped = [errors_on(hill, aerodynamics.FITTED)[0] for hill in hills]
    steady = [errors_on(hill, aerodynamics.FITTED, "STEADY")[0] for hill in hills]
    errors = np.column_stack([left_out_errors(hills), shipped, steady])
    print_rows(
        (hill.name, f"{hill.results['median_distance']} m", *(f"{error:+.1%}" for error in row))
        for hill, row in zip(hills, errors, strict=True)
    )
    print_rows(
        (name, "", *(f"{error:.1%}" for error in statistic(np.abs(errors), axis=0)))
        for name, statistic in (("mean", np.mean), ("worst", np.max))
    )


def _sweep_seconds(profile: Profile) -> tuple[float, float]:
    """Return the time of a sweep, and SciPy's time for as many jumps, scaled up from a few."""
    report.danger_sweep(profile, JumpSettings())  # This loads the kernels.
    began = time.perf_counter()
    _, jumpers = report.danger_sweep(profile, JumpSettings())
    mean_speed = jumpers["edge_speed"].mean()
    sweep_seconds = time.perf_counter() - began
    began = time.perf_counter()
    for speed in np.linspace(mean_speed - 1, mean_speed + 1, _SCIPY_JUMPS):
        by_scipy(profile, speed)
    return sweep_seconds, _SWEPT_JUMPS / _SCIPY_JUMPS * (time.perf_counter() - began)


def _command_seconds(preset: str) -> list[float]:
    """Return the times of the `hill` command, and of `jump` without and with a report."""
    with tempfile.TemporaryDirectory() as folder:
        commands = (
            ("hill", preset, "-o", f"{folder}/a.ply"),
            ("jump", preset),
            ("jump", preset, "--report", f"{folder}/a.html"),
        )
        return [median_cost(*RIDGELIFT, *words).seconds for words in commands]


def main() -> None:
    """Print the tables of accuracy, of speed, and of speed in Blender."""
    if HILLS.exists():
        _print_accuracy()
    start_table(
        "Speed", "hill", "10,000 jumps", "with SciPy", "ridgelift hill", "ridgelift jump", "with --report"
    )
    for preset in ("zakopane_hs72", "granasen_hs140", "vikersund_hs240"):
        times = *_sweep_seconds(Profile(PRESETS[preset][1])), *_command_seconds(preset)
        print_rows([(preset, *(f"{seconds:.2f} s" for seconds in times))])
    blender = blenders.newest()
    start_table(f"In {blender}", "hill", "terrain", "add_ski_hill", "changing a value", "bake_jump")
    blender.call("-b", "--quiet", "-P", Path(__file__).with_name("hill_in_blender.py"))


if __name__ == "__main__":
    main()
