"""A jump's report: the flight, how hard each distance lands, and where the hill is dangerous."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...formats import html
from ...runtime.arrays import Floats, Records
from ...runtime.files import replacing
from ...site.hill.profile import Profile, unusual
from . import solving
from .motion import HARDEST_LANDING, HARDEST_TELEMARK
from .outcome import Outcome
from .settings import JumpSettings
from .state import Phase

_INK, _FLIGHT, _SAFE, _HARD, _DANGER = "#1d2530", "#1667d9", "#6fbf73", "#ffb02e", "#e0271b"
_WIDTH, _LEFT, _BELOW, _ABOVE = 640, 46, 36, 12
_WINDS, _TIMINGS = np.linspace(-3, 3, 25), np.linspace(-0.16, 0.14, 16)


class _Plot:
    def __init__(
        self, xs: Sequence[float], ys: Sequence[float], height: float, labels: tuple[str, str]
    ) -> None:
        self._xs, self._ys, self._height = xs, ys, round(height) + _BELOW + _ABOVE
        self.parts = [
            f'<svg viewBox="0 0 {_WIDTH} {self._height}" font-size="10" style="background:#f5f7fa">'
        ]
        for tick in _ticks(*xs):
            self.line([tick, tick], ys, "#dde3ea", 1)
            self.text(tick, ys[0], f"{tick:zg}", down=14)
        for tick in _ticks(*ys):
            self.line(xs, [tick, tick], "#dde3ea", 1)
            self.text(xs[0], tick, f"{tick:zg}", right=-14, down=3)
        self.text(np.mean(xs), ys[0], labels[0], down=29)
        self.parts.append(
            f'<text transform="translate(13 {self._height / 2 - 12}) rotate(-90)" '
            f'text-anchor="middle">{labels[1]}</text>'
        )

    def _at(self, x: Any, y: Any) -> tuple[Any, Any]:
        return np.interp(x, self._xs, (_LEFT, _WIDTH - 12)), np.interp(
            y, self._ys, (self._height - _BELOW, _ABOVE)
        )

    def line(self, x: Any, y: Any, colour: str, width: float = 2) -> None:
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(*self._at(x, y), strict=True))
        self.parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"/>'
        )

    def text(self, x: Any, y: Any, words: str, right: float = 0, down: float = 0) -> None:
        a, b = self._at(x, y)
        self.parts.append(f'<text x="{a + right:.1f}" y="{b + down:.1f}" text-anchor="middle">{words}</text>')

    def cell(self, xs: Floats, ys: Floats, colour: str, hint: str) -> None:
        (left, right), (bottom, top) = self._at(xs, ys)
        box = (
            f'x="{left:.1f}" y="{top:.1f}" width="{right - left - 0.5:.1f}" height="{bottom - top - 0.5:.1f}"'
        )
        self.parts.append(f'<rect {box} fill="{colour}"><title>{hint}</title></rect>')

    def __str__(self) -> str:
        return "".join([*self.parts, "</svg>"])


def _ticks(low: float, high: float) -> Floats:
    step = min(
        each * 10.0**power
        for power in range(-2, 4)
        for each in (1, 2, 5)
        if each * 10.0**power > (high - low) / 11
    )
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step


def danger_sweep(profile: Profile, settings: JumpSettings) -> tuple[Floats, Records]:
    """Ten thousand jumps: the gates, and the jumpers by gate, wind and timing."""
    gates = np.linspace(1, profile.certificate.gates, 25)
    return gates, solving.sweep(profile, settings, gates, _WINDS, _TIMINGS)


def write_report(name: str, profile: Profile, settings: JumpSettings, outcome: Outcome, path: Path) -> None:
    facts, c, score = outcome.facts(), profile.certificate, outcome.score
    figures = {
        "distance": f"{score.distance:.1f} m",
        "points": f"{score.total:.1f}",
        "at the edge": f"{3.6 * facts['speed']:.1f} km/h",
        "in the air": f"{facts['flight_seconds']:.1f} s",
        "landing": facts["landing"],
    }
    marks = " ".join(f"{each:.1f}" for each in score.marks)
    row = score.distance_points, marks, score.style_points, score.wind_points, score.gate_points, score.total
    gates, swept = danger_sweep(profile, settings)
    sections = [
        html.opening(name, f"K{c.w:g}, gate {facts['gate']}, head wind {settings.wind:g} m/s", figures),
        f"<h2>Profile and flight</h2>{_side_view(profile, settings, outcome)}",
        f"<h2>How hard each distance lands</h2>{_landing_heights(profile, settings)}",
        "<h2>Where the hill is dangerous</h2>",
        f"<p>The hardest landing of {len(_TIMINGS)} take-offs, early to late, "
        f"from each gate in each wind: {swept.size:,} jumps.</p>{_danger_map(gates, swept)}",
        html.key({"telemark": _SAFE, "two-footed": _HARD, "too hard to stand": _DANGER}),
        html.table("Score", ("distance", "judges", "style", "wind", "gate", "total"), [row]),
        html.table("Outside the norm's usual ranges", ("figure",), [(each,) for each in unusual(c)]),
        "<p class=quiet>This is a simulation. It certifies nothing.</p>",
    ]
    with replacing(path) as draft:
        draft.write_text("\n".join(sections), encoding="utf-8")


def _side_view(profile: Profile, settings: JumpSettings, outcome: Outcome) -> _Plot:
    states, c = solving.trace(profile, settings, outcome.gate, 0.05), profile.certificate
    flight = states[(states["phase"] == Phase.FLIGHT) | (states["time"] - states["landed_at"] < 0.05)]
    xs, ys = (profile.inrun[-1, 0] - 5, profile.U[0] + 40), (profile.z.min() - 8, profile.inrun[-1, 1] + 8)
    plot = _Plot(
        xs, ys, (_WIDTH - _LEFT - 12) * np.ptp(ys) / np.ptp(xs), ("from the table's edge (m)", "height (m)")
    )
    plot.line(profile.inrun[::10, 0], profile.inrun[::10, 1], _INK)
    plot.line(np.r_[0, profile.x[::10]], np.r_[0, profile.z[::10]], _INK)
    plot.line(np.r_[0, flight["x"][flight["x"] > 0]], np.r_[0, flight["z"][flight["x"] > 0]], _FLIGHT, 1.5)
    for label, x in (
        ("P", profile.P[0]),
        ("K", profile.x_at(c.w)),
        ("HS", profile.x_at(c.HS)),
        ("U", profile.U[0]),
    ):
        plot.line([x, x], profile.height(x) - np.array([0, 0.025 * c.w]), _DANGER, 1.2)
        plot.text(x, profile.height(x), label, right=-4, down=19)
    return plot


def _landing_heights(profile: Profile, settings: JumpSettings) -> _Plot:
    c, speeds = profile.certificate, np.linspace(10, 40, 900)
    landed = solving.fly(profile, solving.at_edge(profile, replace(settings, timing=0), speeds, 0))
    xs, top = (0.6 * c.w, 1.17 * c.HS), 1.5 * HARDEST_LANDING
    shown = landed[
        (xs[0] < landed["distance"]) & (landed["distance"] < xs[1]) & (landed["landing_height"] < top)
    ]
    plot = _Plot(xs, (0, top), 170, ("distance (m)", "as a fall from (m)"))
    for limit, colour in ((HARDEST_TELEMARK, _HARD), (HARDEST_LANDING, _DANGER)):
        plot.line(xs, [limit, limit], colour, 1.2)
    for label, distance in (("K", c.w), ("HS", c.HS)):
        plot.line([distance, distance], (0, top), _INK, 0.7)
        plot.text(distance, top, label, right=-10, down=10)
    plot.line(shown["distance"], shown["landing_height"], _FLIGHT)
    return plot


def _danger_map(gates: Floats, swept: Records) -> _Plot:
    gates = gates if np.ptp(gates) else np.linspace(0.6, 1.4, len(gates))
    halves = [np.array([-0.5, 0.5]) * (each[1] - each[0]) for each in (gates, _WINDS)]
    plot = _Plot(gates[[0, -1]] + halves[0], _WINDS[[0, -1]] + halves[1], 220, ("gate", "head wind (m/s)"))
    for (g, w), hardest in np.ndenumerate(swept["landing_height"].max(axis=2)):
        colour = _DANGER if hardest > HARDEST_LANDING else _HARD if hardest > HARDEST_TELEMARK else _SAFE
        plot.cell(
            gates[g] + halves[0],
            _WINDS[w] + halves[1],
            colour,
            f"up to {swept['distance'][g, w].max():.1f} m",
        )
    return plot
