"""The surfaces that are skied on, as meshes."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from ...formats.ply_writer import write_ply
from ...geometry.quad_mesh import grid_mesh, join_meshes
from ...runtime.arrays import Floats
from ...runtime.files import replacing
from .profile import Profile

TRACK_GAUGE, TRACK_WIDTH, TRACK_DEPTH = 0.32, 0.13, 0.03
_ROW = 1.0  # metres


def landing_rows(profile: Profile) -> Floats:
    """The X of each row, with one at K and at U."""
    ends = 0, profile.certificate.n, profile.U[0], profile.x[-1]
    runs = [np.linspace(a, b, int(abs(b - a) / _ROW) + 2) for a, b in pairwise(ends)]
    return np.unique(np.concatenate(runs))


def landing_grid(profile: Profile, columns: int = 9) -> Floats:
    x = landing_rows(profile)[:, None]
    y = profile.half_width(x) * np.linspace(-1, 1, columns)
    return np.stack(np.broadcast_arrays(x, y, profile.height(x)), axis=-1)


def outline(profile: Profile) -> Floats:
    """The landing slope's edge, anticlockwise."""
    grid = landing_grid(profile, 2)
    return np.vstack([grid[:, 0], grid[::-1, 1]])


def inrun_grid(profile: Profile, tracks: bool) -> Floats:
    half = profile.certificate.widths[0] / 2
    walls = TRACK_GAUGE / 2 + TRACK_WIDTH / 2 * np.array([-1.1, -1, 1, 1.1])
    side, depth = ([*walls, half], [0, -1, -1, 0, 0]) if tracks else ([half], [0])
    sides, depths = np.r_[-np.flip(side), 0, side], np.r_[np.flip(depth), 0, depth] * TRACK_DEPTH
    to_go = np.linspace(profile.to_go[-1], 0, int(2 * profile.to_go[-1] / _ROW))
    return profile.on_inrun(to_go[:, None], sides, depths)


def write_surface(profile: Profile, path: Path) -> None:
    vertices, quads = join_meshes(
        grid_mesh(inrun_grid(profile, tracks=False)), grid_mesh(landing_grid(profile))
    )
    with replacing(path) as draft:
        write_ply(draft, vertices, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
