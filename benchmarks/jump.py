"""The flight model against official results, leaving each hill out in turn; and the speed of a sweep."""

import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from ridgelift.core.runtime.arrays import Floats
from ridgelift.core.site.hill.presets import PRESETS
from ridgelift.core.site.hill.profile import Profile
from ridgelift.core.sports.ski_jump import aerodynamics, plots, scoring, solving
from ridgelift.core.sports.ski_jump.settings import JumpSettings
from tools import blenders
from tools.environment import SHARED

from .harness import RIDGELIFT, median_cost, print_rows, start_table

HILLS = SHARED / "domain" / "hills.json"
_WIND_WEIGHT = 0.05


def official_hills() -> list[Any]:
    hills = json.loads(HILLS.read_text(encoding="utf-8"))["hills"]
    return [
        (hill["id"], Profile(PRESETS[hill["id"]][1]), hill["official"])
        for hill in hills
        if "official" in hill
    ]


def errors_on(hill: Any, fitted: Sequence[float], model: str = "TUNNEL") -> tuple[float, float]:
    """Relative, of the median distance, and of the metres that a head wind is worth."""
    _, profile, official = hill
    jumpers = solving.at_edge(profile, JumpSettings(model=model), [official["median_speed"]] * 3, 0)
    jumpers["wind"], jumpers["fitted"] = official["median_wind"] + np.array([0, -0.5, 0.5]), fitted
    median, less, more = solving.fly(profile, jumpers)["distance"]
    worth = official["wind_factor"] / scoring.metre_value(profile.certificate.w)
    return median / official["median_distance"] - 1, (more - less) / worth - 1


def fit(hills: Sequence[Any]) -> Floats:
    def errors(fitted: Floats) -> Floats:
        return (np.array([errors_on(hill, fitted.tolist()) for hill in hills]) * (1, _WIND_WEIGHT)).ravel()

    return least_squares(errors, (1.0, 1.0, 0.2), diff_step=5e-3).x


def left_out_errors(hills: Sequence[Any]) -> Floats:
    return np.array(
        [errors_on(hill, fit([each for each in hills if each is not hill]).tolist())[0] for hill in hills]
    )


def by_scipy(profile: Profile, speed: float) -> float:
    """The peer: the steady model through SciPy's integrator, as a notebook would do it."""

    def change(_time: float, state: Floats) -> list[float]:
        vx, vz, factor = *state[2:], 1.25 * np.hypot(*state[2:]) / 130
        return [vx, vz, factor * (-0.492 * vx - 0.698 * vz), factor * (0.698 * vx - 0.492 * vz) - 9.81]

    def lands(_time: float, state: Floats) -> float:
        return state[1] - profile.height(state[0])

    lands.terminal = True  # type: ignore[attr-defined]
    return solve_ivp(
        change, (0, 20), [0, 0, speed * 0.98 + 0.49, 2.45 - speed * 0.196], events=lands, rtol=1e-5
    ).y[0, -1]


def main() -> None:
    if HILLS.exists():
        hills = official_hills()
        start_table(
            f"Median distances. Fitted: {fit(hills).round(3)}",
            "hill",
            "official",
            "left out",
            "as shipped",
            "steady model",
        )
        table = np.column_stack(
            [
                left_out_errors(hills),
                *(
                    [errors_on(hill, aerodynamics.FITTED, model)[0] for hill in hills]
                    for model in ("TUNNEL", "STEADY")
                ),
            ]
        )
        print_rows(
            (hill[0], f"{hill[2]['median_distance']} m", *(f"{each:+.1%}" for each in row))
            for hill, row in zip(hills, table, strict=True)
        )
        print_rows(
            (name, "", *(f"{each:.1%}" for each in pick(np.abs(table), axis=0)))
            for name, pick in (("mean", np.mean), ("worst", np.max))
        )
    start_table(
        "Speed", "hill", "10,000 jumps", "with SciPy", "ridgelift hill", "ridgelift jump", "with --report"
    )
    for name in ("zakopane_hs72", "granasen_hs140", "vikersund_hs240"):
        profile = Profile(PRESETS[name][1])
        plots.danger_sweep(profile, JumpSettings())
        began = time.perf_counter()
        speed = plots.danger_sweep(profile, JumpSettings())[1]["edge_speed"].mean()
        own, began = time.perf_counter() - began, time.perf_counter()
        for each in np.linspace(speed - 1, speed + 1, 200):
            by_scipy(profile, each)
        peer = 50 * (time.perf_counter() - began)
        with tempfile.TemporaryDirectory() as folder:
            commands = (
                ("hill", name, "-o", f"{folder}/a.ply"),
                ("jump", name),
                ("jump", name, "--report", f"{folder}/a.html"),
            )
            times = own, peer, *(median_cost(*RIDGELIFT, *words).seconds for words in commands)
        print_rows([(name, *(f"{each:.2f} s" for each in times))])
    blender = blenders.newest()
    start_table(f"In {blender}", "hill", "terrain", "add_ski_hill", "changing a value", "bake_jump")
    blender.call("-b", "--quiet", "-P", Path(__file__).with_name("hill_in_blender.py"))


if __name__ == "__main__":
    main()
