"""A hill's certificate, with the symbols of the FIS construction norm."""

from ...runtime.settings import Settings, setting


def _length(default: float, label: str, description: str, most: float, least: float = 0) -> float:
    return setting(default, label, description, minimum=least, maximum=most, unit="m")


def _angle(default: float, label: str, description: str, least: float = 1) -> float:
    return setting(default, label, description, minimum=least, maximum=60, unit="°")


class Certificate(Settings):
    """Each value is within its limits. `Profile` finds whether they fit together."""

    transition: str = setting(
        "CIRCLE",
        "Transitions",
        "Older hills have circles. Newer ones have parabolas, whose load builds up gently",
        choices={"CIRCLE": "Circle", "CUBIC": "Parabola"},
    )
    e1: float = _length(88.65, "e1", "In-run, from the top gate to the start of the table", 300, 5)
    es: float = _length(13.41, "es", "From the top gate to the lowest", 100)
    gates: int = setting(31, "Gates", "How many, evenly spaced. Gate 1 is the lowest", minimum=1, maximum=200)
    t: float = _length(6.5, "t", "Length of the table", 20, 1)
    gamma: float = _angle(34.0, "gamma", "Slope of the in-run's straight")
    alpha: float = _angle(11.3, "alpha", "Slope of the table", 0)
    r1: float = _length(105.0, "r1", "Radius of the in-run where it meets the table", 500, 5)
    s: float = _length(3.0, "s", "Height of the table's edge", 15, 0.1)
    h: float = _length(61.26, "h", "Drop from the table's edge to K", 250, 1)
    n: float = _length(107.1, "n", "Level distance from the table's edge to K", 400, 5)
    w: float = _length(124.0, "w", "The K point's distance", 400, 10)
    HS: float = _length(140.0, "HS", "Hill size", 450, 10)
    beta_0: float = _angle(6.05, "beta_0", "Slope of the knoll under the table", 0)
    beta_P: float = _angle(36.3, "beta_P", "Slope at P, where the landing area starts")
    beta: float = _angle(33.8, "beta", "Slope at K")
    beta_L: float = _angle(29.7, "beta_L", "Slope at L, where the landing area ends")
    r_L: float = _length(286.6, "r_L", "Radius of the landing area", 2000, 10)
    r2L: float = _length(107.0, "r2L", "Radius of a parabolic transition at L", 1000, 5)
    r2: float = _length(107.0, "r2", "Radius of the transition where it meets the outrun", 1000, 5)
    a: float = _length(100.0, "a", "Length of the outrun", 300, 10)
    b1: float = _length(0.0, "b1", "Width of the in-run. 0 is the usual one for this size", 10)
    b2: float = _length(0.0, "b2", "Width of the knoll under the table. 0 is the usual one", 60)
    bK: float = _length(0.0, "bK", "Width at K. 0 is the usual one", 100)
    bA: float = _length(0.0, "bA", "Width of the outrun. 0 is the usual one", 100)
    altitude: float = _length(600.0, "Altitude", "Above the sea, which sets the air's density", 5000, -400)
    wind_factor: float = setting(
        0.0, "Wind Factor", "Points for 1 m/s of head wind. 0 is the usual one for this size", maximum=50
    )
    gate_factor: float = setting(
        0.0, "Gate Factor", "Points for 1 m of in-run. 0 is the usual one for this size", maximum=50
    )

    @property
    def widths(self) -> tuple[float, float, float, float]:
        """b1, b2, bK and bA."""
        w = self.w
        return (
            max(self.b1 or 1.5 + w / 100, 0.8),
            self.b2 or max(3, 0.06 * w),
            self.bK or max(6, 0.2 * w),
            self.bA or max(7, 0.22 * w),
        )

    def gate_length(self, gate: float) -> float:
        """From this gate to the start of the table."""
        return self.e1 - self.es * (self.gates - gate) / max(self.gates - 1, 1)
