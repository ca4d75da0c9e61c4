"""A ski jump's HTML report: the flight, how hard each distance lands, and where the hill is dangerous.

The landing area runs from the point P, through K (at the certificate's distance `w`), to the hill size HS.
The level outrun begins at U. A landing's height is that of a vertical drop with the same impact.

A gate is a starting point on the in-run. A telemark is a landing with one foot ahead, which only a soft
impact allows. `outcome` is the simulated and scored jump.
"""

from dataclasses import replace
from pathlib import Path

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
from .svg_plot import AREA_WIDTH, Plot

_HILL_COLOR, _FLIGHT_COLOR = "#1d2530", "#1667d9"
_SAFE_COLOR, _HARD_COLOR, _DANGER_COLOR = "#6fbf73", "#ffb02e", "#e0271b"
_KMH_PER_MS = 3.6

# The side view
_TRACE_DT = 0.05  # seconds
_PROFILE_STRIDE = 10  # samples
_MARGIN_BEHIND, _MARGIN_BEYOND_U, _VERTICAL_MARGIN = 5, 40, 8  # metres
_MARK_LENGTH = 0.025  # of K

# The plot of landing heights
_SPEEDS = np.linspace(10, 40, 900)  # m/s at the table's edge
_SHORTEST_SHOWN = 0.6  # of K
_LONGEST_SHOWN = 1.17  # of the hill size
_HARDEST_SHOWN = 1.5 * HARDEST_LANDING

# The sweep
_GATE_COUNT = 25
_WINDS = np.linspace(-3, 3, 25)  # m/s
_TIMINGS = np.linspace(-0.16, 0.14, 16)  # seconds by which the take-off is late
_SINGLE_GATE_AXIS = 0.6, 1.4  # for a hill that has only gate 1


def danger_sweep(profile: Profile, settings: JumpSettings) -> tuple[Floats, Records]:
    """Return evenly spaced start gates, and ten thousand landed jumpers indexed by gate, wind and timing."""
    gates = np.linspace(1, profile.certificate.gates, _GATE_COUNT)
    return gates, solving.sweep(profile, settings, gates, _WINDS, _TIMINGS)


def write_report(name: str, profile: Profile, settings: JumpSettings, outcome: Outcome, path: Path) -> None:
    """Write the page for one jump on the hill with this name."""
    facts = outcome.summary()
    score = outcome.score
    subtitle = f"K{profile.certificate.w:g}, gate {facts['gate']}, head wind {settings.wind:g} m/s"
    headline_figures = {
        "distance": f"{score.distance:.1f} m",
        "points": f"{score.total:.1f}",
        "at the edge": f"{_KMH_PER_MS * facts['speed']:.1f} km/h",
        "in the air": f"{facts['flight_seconds']:.1f} s",
        "landing": facts["landing"],
    }
    marks = " ".join(f"{mark:.1f}" for mark in score.marks)
    row = score.distance_points, marks, score.style_points, score.wind_points, score.gate_points, score.total
    unusual_rows = [(note,) for note in unusual(profile.certificate)]
    gates, jumpers = danger_sweep(profile, settings)
    sections = [
        html.page_start(name, subtitle, headline_figures),
        f"<h2>Profile and flight</h2>{_side_view(profile, settings, outcome)}",
        f"<h2>How hard each distance lands</h2>{_landing_heights(profile, settings)}",
        "<h2>Where the hill is dangerous</h2>",
        f"<p>The hardest landing of {len(_TIMINGS)} take-offs, early to late, "
        f"from each gate in each wind: {jumpers.size:,} jumps.</p>{_danger_map(gates, jumpers)}",
        html.legend({"telemark": _SAFE_COLOR, "two-footed": _HARD_COLOR, "too hard to stand": _DANGER_COLOR}),
        html.table("Score", ("distance", "judges", "style", "wind", "gate", "total"), [row]),
        html.table("Outside the norm's usual ranges", ("figure",), unusual_rows),
        "<p class=quiet>This is a simulation. It certifies nothing.</p>",
    ]
    with replacing(path) as draft:
        draft.write_text("\n".join(sections), encoding="utf-8")


def _side_view(profile: Profile, settings: JumpSettings, outcome: Outcome) -> Plot:
    """Return the hill and the flight from the side, to scale, with P, K, HS and U marked."""
    certificate = profile.certificate
    top_x, top_z = profile.inrun[-1]
    x_range = top_x - _MARGIN_BEHIND, profile.U[0] + _MARGIN_BEYOND_U
    z_range = profile.z.min() - _VERTICAL_MARGIN, top_z + _VERTICAL_MARGIN
    height = AREA_WIDTH * np.ptp(z_range) / np.ptp(x_range)
    plot = Plot(x_range, z_range, height, "from the table's edge (m)", "height (m)")

    inrun_x, inrun_z = profile.inrun[::_PROFILE_STRIDE].T
    plot.line(inrun_x, inrun_z, _HILL_COLOR)
    # The landing slope and the flight are both drawn from the table's edge, which is the origin.
    plot.line(np.r_[0, profile.x[::_PROFILE_STRIDE]], np.r_[0, profile.z[::_PROFILE_STRIDE]], _HILL_COLOR)
    states = solving.trace(profile, settings, outcome.gate, _TRACE_DT)  # the jumper after each step
    is_touchdown = states["time"] - states["landed_at"] < _TRACE_DT
    flight = states[((states["phase"] == Phase.FLIGHT) | is_touchdown) & (states["x"] > 0)]
    plot.line(np.r_[0, flight["x"]], np.r_[0, flight["z"]], _FLIGHT_COLOR, width=1.5)

    marks = {
        "P": profile.P[0],
        "K": profile.x_at(certificate.w),
        "HS": profile.x_at(certificate.HS),
        "U": profile.U[0],
    }
    for label, x in marks.items():
        z = profile.height(x)
        plot.line([x, x], [z, z - _MARK_LENGTH * certificate.w], _DANGER_COLOR, width=1.2)
        plot.text(x, z, label, right=-4, down=19)
    return plot


def _landing_heights(profile: Profile, settings: JumpSettings) -> Plot:
    """Return the plot of landing height against distance, for perfect take-offs at a range of speeds."""
    certificate = profile.certificate
    jumpers = solving.fly(profile, solving.at_edge(profile, replace(settings, timing=0), _SPEEDS, timings=0))
    distances, heights = jumpers["distance"], jumpers["landing_height"]
    shortest, longest = _SHORTEST_SHOWN * certificate.w, _LONGEST_SHOWN * certificate.HS
    is_shown = (shortest < distances) & (distances < longest) & (heights < _HARDEST_SHOWN)

    x_range, y_range = (shortest, longest), (0, _HARDEST_SHOWN)
    plot = Plot(x_range, y_range, height=170, x_label="distance (m)", y_label="as a fall from (m)")
    for limit, color in ((HARDEST_TELEMARK, _HARD_COLOR), (HARDEST_LANDING, _DANGER_COLOR)):
        plot.line(x_range, [limit, limit], color, width=1.2)
    for label, distance in (("K", certificate.w), ("HS", certificate.HS)):
        plot.line([distance, distance], y_range, _HILL_COLOR, width=0.7)
        plot.text(distance, _HARDEST_SHOWN, label, right=-10, down=10)
    plot.line(distances[is_shown], heights[is_shown], _FLIGHT_COLOR)
    return plot


def _danger_map(gates: Floats, jumpers: Records) -> Plot:
    """Return a heat map of the hardest landing from each gate in each wind, from `danger_sweep`'s result."""
    if not np.ptp(gates):
        gates = np.linspace(*_SINGLE_GATE_AXIS, len(gates))
    gate_edges = np.array([-0.5, 0.5]) * (gates[1] - gates[0])  # of a cell, from its centre
    wind_edges = np.array([-0.5, 0.5]) * (_WINDS[1] - _WINDS[0])
    x_range, y_range = gates[[0, -1]] + gate_edges, _WINDS[[0, -1]] + wind_edges
    plot = Plot(x_range, y_range, height=220, x_label="gate", y_label="head wind (m/s)")
    for (gate, wind), hardest in np.ndenumerate(jumpers["landing_height"].max(axis=2)):
        tooltip = f"up to {jumpers['distance'][gate, wind].max():.1f} m"
        plot.cell(gates[gate] + gate_edges, _WINDS[wind] + wind_edges, _landing_color(hardest), tooltip)
    return plot


def _landing_color(landing_height: float) -> str:
    """Return the colour for a landing that allows a telemark, needs two feet, or is too hard to stand."""
    if landing_height > HARDEST_LANDING:
        return _DANGER_COLOR
    return _HARD_COLOR if landing_height > HARDEST_TELEMARK else _SAFE_COLOR
