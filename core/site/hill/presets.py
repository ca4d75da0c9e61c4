"""Sixteen real hills, and a hill of any size interpolated between them.

The certificates' figures are as transcribed in Open Ski Jumping (MIT licence, Copyright (c) 2023 Jonatan
Hrynko). The wind and gate factors are from FIS result lists. Altitudes are rough, to about 100 m.

The symbols are those of the FIS construction norm, in metres and degrees. The in-run is e1 long, with gates
over es of it, a straight at gamma and a curve of radius r1. Its table is t long, slopes at alpha, and stands
s above a knoll that begins at beta_0. The landing area is an arc of radius r_L, whose slopes are beta_P, beta
and beta_L at the points P, K and L. K is n beyond the table's edge and h below it. Jumps to K and L are w and
HS long. A curve with radii from r2L to r2 leads to an outrun of length a. b1, b2, bK and bA are the
widths of the in-run, the knoll, the slope at K and the outrun. A `Certificate` holds all these figures.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ...runtime.errors import RidgeliftError
from .certificate import Certificate
from .profile import DISTANCE_PER_CHORD

_TABLE = """
id                  name                   transition e1    es    gates t    gamma alpha r1    s    h      n      w   HS  beta_0 beta_P beta beta_L r_L   r2L r2    altitude wind_factor gate_factor
granasen_hs140      Granåsen               CIRCLE     88.65 13.41 31    6.5  34    11.3  105   3    61.26  107.1  124 140 6.05   36.3   33.8 29.7   286.6 107 107   200      10.8        7.56
granasen_hs105      Granåsen               CIRCLE     79.62 14.4  17    6    34    11    90    2.25 43.16  78.47  90  105 5.93   35.6   33.8 30     243   160 107   200      0           0
oslo_hs134          Holmenkollen           CIRCLE     89.74 17.6  40    6.6  36    11    108.8 3    59.13  103.73 120 134 5.95   35.7   33.2 30.8   329.8 106 106   350      9.9         7.24
lillehammer_hs140   Lillehammer            CIRCLE     101.5 26.65 33    6.6  34    11.1  107   3.35 60.93  106.14 123 140 6.17   37     34.5 32     347   108 108   400      9.9         7.56
oberstdorf_hs137    Oberstdorf             CIRCLE     99    23    35    6.5  35    11    115   3.38 59.52  103.51 120 137 6.24   37.43  35.5 32.4   321   100 100   900      10.8        7.4
garmisch_hs142      Garmisch-Partenkirchen CIRCLE     96    24    49    6.9  35    11    103   3.2  62.32  107.64 125 142 6.2    37.2   34.7 32.2   335   100 114.5 750      10.44       7.67
innsbruck_hs130     Bergisel               CIRCLE     90.7  17.7  28    6.5  35    10.75 100   3.08 59.83  103.33 120 130 6.17   37     34.3 32     240   100 100   750      8.46        7.02
bischofshofen_hs142 Bischofshofen          CIRCLE     118.5 23.71 47    6.5  27    11    96    4.5  62.4   107.59 125 142 6.25   37.5   35   32.5   335   115 115   650      10.8        4.86
zakopane_hs140      Zakopane               CUBIC      98.7  22    35    6.5  35    11    90    3.13 62     107.82 125 140 6.17   37.05  34.3 31.4   310   168 99.3  950      10.8        7.56
engelberg_hs140     Engelberg              CUBIC      99    22    32    7    36    11    101.1 3.15 62.48  107.54 125 140 6.3    37.8   34.8 32.2   310   135 105   1100     10.44       7.56
willingen_hs145     Willingen              CIRCLE     100   26.95 49    6.7  35    11    105   3.25 65.73  111.41 130 145 6.33   38     35   32.5   347   108 108   650      11.7        7.83
sochi_hs106         Sochi                  CUBIC      87.47 24.5  50    6.54 35    11    95.94 2.38 45.17  83.04  95  106 6.05   36.3   32.7 30.1   220   160 100.5 650      7           6.36
falun_hs100         Falun                  CUBIC      80.89 21.42 42    6.37 35    10.5  90    2.25 42.55  78.8   90  100 5.83   35     32.5 30.2   210   150 90    200      0           0
zakopane_hs72       Zakopane               CIRCLE     68.8  11.6  20    5.5  33    10    65    1.9  30.55  57     65  72  5.8    34.8   33   30     138.2 120 75    950      0           0
kulm_hs235          Kulm                   CIRCLE     112.1 25.75 40    8    35.3  11.3  140   3.5  102.76 170.42 200 235 6.2    37.2   33.5 30     490   105 105   900      14.4        8.46
vikersund_hs240     Vikersund              CUBIC      120.9 34.9  42    8    36    11    115   2.64 102.24 170.47 200 240 8      38     34   28     454   100 109   150      14.4        8.64
"""
_MIN_SIZE, _MAX_SIZE = 40, 260
_DESIGN_SIZES = _MIN_SIZE, 72, 106, 140, _MAX_SIZE  # A designed hill is interpolated between hills of these.
_TABLE_HEIGHT_PER_K, _MAX_TABLE_HEIGHT = 0.025, 3.5


def _read_table() -> dict[str, tuple[str, Certificate]]:
    """Return each preset's name and certificate, by its identifier."""
    (_, _, *keys), *rows = (line.split() for line in _TABLE.strip().splitlines())
    kinds = [type(Certificate.declared()[key].default) for key in keys]
    hills = {}
    for identifier, name, *cells in rows:
        values: dict[str, Any] = {key: kind(cell) for key, kind, cell in zip(keys, kinds, cells, strict=True)}
        if identifier == "vikersund_hs240":  # The only one whose widths and outrun are given.
            values |= {"b1": 3.3, "b2": 16.28, "bK": 36.18, "bA": 41.67, "a": 116.5}
        hills[identifier] = f"{name} HS{values['HS']:.0f}", Certificate(**values)
    return hills


PRESETS = _read_table()  # by identifier: a name and a certificate


def usual_beta_0(beta_P: float) -> float:
    """Return the slope at which the knoll usually begins, given the slope at its end."""
    return beta_P / 6


def designed(size: float) -> Certificate:
    """Return the certificate of a modern hill of this size in metres, whose middle gates land near K."""
    if not _MIN_SIZE <= size <= _MAX_SIZE:
        raise RidgeliftError(f"a hill can be designed from HS {_MIN_SIZE} to {_MAX_SIZE}, not {size:g}")

    def by_size(*values: float) -> float:
        """Return the value for this hill, from one for each of the `_DESIGN_SIZES`."""
        return float(np.interp(size, _DESIGN_SIZES, values))

    w = round(size * by_size(0.9, 0.9, 0.896, 0.893, 0.86))
    beta = by_size(32, 33, 33.3, 34.3, 33.6)
    h_per_n = by_size(0.5, 0.536, 0.548, 0.575, 0.605)
    beta_P = beta + by_size(2, 2.2, 2.7, 2.75, 3.9)
    beta_L = beta - by_size(2.2, 2.6, 2.7, 2.9, 3.9)
    # An official distance is slightly longer than the straight line from the table's edge.
    n = w / DISTANCE_PER_CHORD / np.hypot(1, h_per_n)
    figures = {
        "e1": by_size(48, 69, 87, 98, 135),
        "es": by_size(12, 17, 22, 23, 34),
        "t": by_size(4.4, 5.4, 6.3, 6.7, 8),
        "gamma": by_size(30, 33, 35, 35, 36),
        "alpha": by_size(9.5, 10, 10.7, 11, 11),
        "r1": by_size(42, 62, 84, 95, 125),
        "s": min(_TABLE_HEIGHT_PER_K * w, _MAX_TABLE_HEIGHT),
        "h": n * h_per_n,
        "n": n,
        "beta_0": usual_beta_0(beta_P),
        "beta_P": beta_P,
        "beta": beta,
        "beta_L": beta_L,
        "r_L": (size - w) / np.radians(beta - beta_L),  # So that L is at the hill size.
        "r2L": by_size(80, 120, 150, 165, 190),
        "r2": by_size(50, 75, 92, 100, 115),
        "a": by_size(60, 80, 95, 100, 130),
    }
    rounded: dict[str, Any] = {name: round(float(value), 2) for name, value in figures.items()}
    gates = round(2 * figures["es"]) + 1  # about half a metre apart
    return replace(Certificate(**rounded), transition="CUBIC", w=float(w), HS=float(size), gates=gates)


def nearest_design(size: float) -> Certificate:
    """Return the designed hill whose size is nearest to this."""
    return designed(float(np.clip(size, _MIN_SIZE, _MAX_SIZE)))
