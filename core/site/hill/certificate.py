"""A ski hill's certificate: its dimensions, under the symbols of the FIS construction norm.

A jumper slides down the in-run from a start gate, and takes off from the table at its end. Below the table is
the landing slope: first the convex knoll, and then the landing area, from the point P through the
construction point K to L. A transition curve joins that to the level outrun.
"""

from ...runtime.settings import Settings, setting

# The usual widths, in metres and as fractions of w
_INRUN_BASE_WIDTH = 1.5
_W_PER_INRUN_METRE = 100
_MIN_INRUN_WIDTH = 0.8
_KNOLL_WIDTH_PER_W = 0.06
_MIN_KNOLL_WIDTH = 3
_K_WIDTH_PER_W = 0.2
_MIN_K_WIDTH = 6
_OUTRUN_WIDTH_PER_W = 0.22
_MIN_OUTRUN_WIDTH = 7
_MAX_ANGLE = 60  # degrees


def _length(default: float, label: str, description: str, maximum: float, minimum: float = 0) -> float:
    return setting(default, label, description, minimum=minimum, maximum=maximum, unit="m")


def _angle(default: float, label: str, description: str, minimum: float = 1) -> float:
    return setting(default, label, description, minimum=minimum, maximum=_MAX_ANGLE, unit="°")


class Certificate(Settings):
    """The figures that define a hill. Each is within its own limits, and `Profile` checks that they agree."""

    transition: str = setting(
        "CIRCLE",
        "Transitions",
        "Older hills have circular curves. Newer ones have parabolas, whose load builds up gently",
        choices={"CIRCLE": "Circle", "CUBIC": "Parabola"},
    )
    e1: float = _length(
        88.65,
        "e1",
        "Length of the in-run, from the top gate to the start of the table",
        minimum=5,
        maximum=300,
    )
    es: float = _length(13.41, "es", "Length of in-run from the top gate to the lowest", maximum=100)
    gates: int = setting(
        31, "Gates", "Number of evenly spaced start gates. Gate 1 is the lowest", minimum=1, maximum=200
    )
    t: float = _length(6.5, "t", "Length of the table", minimum=1, maximum=20)
    gamma: float = _angle(34.0, "gamma", "Slope of the in-run's straight")
    alpha: float = _angle(11.3, "alpha", "Slope of the table", minimum=0)
    r1: float = _length(105.0, "r1", "Radius of the in-run where it meets the table", minimum=5, maximum=500)
    s: float = _length(3.0, "s", "Height of the table's edge", minimum=0.1, maximum=15)
    h: float = _length(61.26, "h", "Drop from the table's edge to K", minimum=1, maximum=250)
    n: float = _length(107.1, "n", "Level distance from the table's edge to K", minimum=5, maximum=400)
    w: float = _length(
        124.0, "w", "Length of a jump that lands at K, the construction point", minimum=10, maximum=400
    )
    HS: float = _length(
        140.0, "HS", "Hill size: the length of a jump to the end of the landing area", minimum=10, maximum=450
    )
    beta_0: float = _angle(6.05, "beta_0", "Slope of the knoll under the table", minimum=0)
    beta_P: float = _angle(36.3, "beta_P", "Slope at P, where the landing area starts")
    beta: float = _angle(33.8, "beta", "Slope at K")
    beta_L: float = _angle(29.7, "beta_L", "Slope at L, where the landing area ends")
    r_L: float = _length(286.6, "r_L", "Radius of the landing area", minimum=10, maximum=2000)
    r2L: float = _length(107.0, "r2L", "Radius of a parabolic transition at L", minimum=5, maximum=1000)
    r2: float = _length(
        107.0, "r2", "Radius of the transition where it meets the outrun", minimum=5, maximum=1000
    )
    a: float = _length(100.0, "a", "Length of the outrun", minimum=10, maximum=300)
    b1: float = _length(0.0, "b1", "Width of the in-run. 0 is the usual one for this size", maximum=10)
    b2: float = _length(0.0, "b2", "Width of the knoll under the table. 0 is the usual one", maximum=60)
    bK: float = _length(0.0, "bK", "Width at K. 0 is the usual one", maximum=100)
    bA: float = _length(0.0, "bA", "Width of the outrun. 0 is the usual one", maximum=100)
    altitude: float = _length(
        600.0, "Altitude", "Height above sea level, which sets the air's density", minimum=-400, maximum=5000
    )
    wind_factor: float = setting(
        0.0, "Wind Factor", "Points for 1 m/s of head wind. 0 is the usual one for this size", maximum=50
    )
    gate_factor: float = setting(
        0.0, "Gate Factor", "Points for 1 m of in-run. 0 is the usual one for this size", maximum=50
    )

    @property
    def widths(self) -> tuple[float, float, float, float]:
        """The widths b1, b2, bK and bA in metres, with the usual one for this size in place of each 0."""
        w = self.w
        return (
            max(self.b1 or _INRUN_BASE_WIDTH + w / _W_PER_INRUN_METRE, _MIN_INRUN_WIDTH),
            self.b2 or max(_MIN_KNOLL_WIDTH, _KNOLL_WIDTH_PER_W * w),
            self.bK or max(_MIN_K_WIDTH, _K_WIDTH_PER_W * w),
            self.bA or max(_MIN_OUTRUN_WIDTH, _OUTRUN_WIDTH_PER_W * w),
        )

    def gate_length(self, gate: float) -> float:
        """Return the metres of in-run from this gate to the start of the table. Gate 1 is the lowest."""
        return self.e1 - self.es * (self.gates - gate) / max(self.gates - 1, 1)
