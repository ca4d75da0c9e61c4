"""The surfaces of a ski hill that are skied on, as (rows, columns, 3) grids in metres.

The origin is the edge of the take-off table, +X is downhill and +Y is left. The in-run is the ramp above that
edge. The landing slope passes the construction point K, at the certificate's X = n, and levels out at U.

A `Profile` is the hill's centre line. `profile.x[-1]` is the outrun's end, and `on_inrun(to_go, y, above)` is
the point `to_go` metres up the in-run from the edge.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np

from ...formats.ply_writer import write_ply
from ...geometry.quad_mesh import grid_mesh, join_meshes
from ...runtime.arrays import Floats
from ...runtime.files import replacing
from .profile import Profile

TRACK_GAUGE = 0.32  # between the centres of the in-run's two tracks
TRACK_WIDTH = 0.13
TRACK_DEPTH = 0.03
_TRACK_SECTION = np.array([-1.1, -1, 1, 1.1])  # a track's rim, floor, floor and rim, in half widths
_ROW_SPACING = 1.0  # on the landing slope; the in-run has half of it


def landing_rows(profile: Profile) -> Floats:
    """Return the X of each row of the landing slope, with a row exactly at K and at the outrun's start."""
    breaks = 0, profile.certificate.n, profile.U[0], profile.x[-1]
    stretches = [np.linspace(a, b, int(abs(b - a) / _ROW_SPACING) + 2) for a, b in pairwise(breaks)]
    return np.unique(np.concatenate(stretches))


def landing_grid(profile: Profile, columns: int = 9) -> Floats:
    """Return the grid of the landing slope, from under the table to the end of the outrun."""
    x = landing_rows(profile)[:, None]
    y = profile.half_width(x) * np.linspace(-1, 1, columns)
    return np.stack(np.broadcast_arrays(x, y, profile.height(x)), axis=-1)


def outline(profile: Profile) -> Floats:
    """Return the (n, 3) points of the landing slope's edge, anticlockwise."""
    grid = landing_grid(profile, columns=2)
    return np.vstack([grid[:, 0], grid[::-1, 1]])


def inrun_grid(profile: Profile, tracks: bool) -> Floats:
    """Return the grid of the in-run from its top to the table's edge, with or without recessed tracks."""
    inrun_width, *_ = profile.certificate.widths
    half_width = inrun_width / 2
    # The left half of the cross-section, which is then mirrored.
    if tracks:
        left_y = [*(TRACK_GAUGE / 2 + TRACK_WIDTH / 2 * _TRACK_SECTION), half_width]
        left_z = [0, -1, -1, 0, 0]
    else:
        left_y = [half_width]
        left_z = [0]
    y = np.r_[-np.flip(left_y), 0, left_y]
    z = np.r_[np.flip(left_z), 0, left_z] * TRACK_DEPTH
    length = profile.to_go[-1]
    to_go = np.linspace(length, 0, int(2 * length / _ROW_SPACING))  # along the in-run to the edge
    return profile.on_inrun(to_go[:, None], y, z)


def write_surface(profile: Profile, path: Path) -> None:
    """Write the in-run and the landing slope as a PLY file of triangles."""
    vertices, quads = join_meshes(
        grid_mesh(inrun_grid(profile, tracks=False)), grid_mesh(landing_grid(profile))
    )
    with replacing(path) as draft:
        write_ply(draft, vertices, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
