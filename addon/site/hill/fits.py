"""What a hill keeps of the scan that it was fitted to."""

from typing import Any

import numpy as np

from ....core.geometry.quad_mesh import grid_mesh, join_meshes
from ....core.site.hill.earthworks import GroundFunction, Heights
from ....core.site.hill.profile import Profile
from ...scene import attributes, records
from .parts import Parts

FULL_DEVIATION = 0.3  # metres


def scanned_ground(hill: Any) -> GroundFunction | None:
    """For a hill that was fitted to a scan, and has no terrain."""
    if not (kept := records.read(hill).get("ground")):
        return None
    return Heights(tuple(kept["corner"]), kept["cell"], np.reshape(kept["heights"], (-1, kept["columns"])))


def add_deviation(parts: Parts, profile: Profile, scanned: Any) -> None:
    """The scan's heights are kept, so that the colours follow the certificate as it is edited."""
    grids = [np.reshape(each["places"], (-1, each["columns"], 3)) for each in scanned.values()]
    heights = [profile.inrun_height(grids[0][..., 0]), profile.height(grids[1][..., 0])]
    gaps = np.concatenate(
        [(grid[..., 2] - height).ravel() for grid, height in zip(grids, heights, strict=True)]
    )
    lifted = [
        grid_mesh(np.dstack([grid[..., :2], height + 0.08]))
        for grid, height in zip(grids, heights, strict=True)
    ]
    mesh = parts.sheet("Deviation", join_meshes(*lifted))
    stops = np.array([(0.1, 0.3, 0.9, 1), (1, 1, 1, 1), (0.9, 0.1, 0.1, 1)])
    colours = np.column_stack([np.interp(gaps / FULL_DEVIATION, (-1, 0, 1), channel) for channel in stops.T])
    attributes.write(
        mesh, "Deviation", "BYTE_COLOR", np.where(np.isnan(gaps)[:, None], (0.3, 0.3, 0.3, 1), colours)
    )
    attributes.write(mesh, "deviation_metres", "FLOAT", np.nan_to_num(gaps))
    mesh.color_attributes.active_color_name = "Deviation"


def keep(hill: Any, fit: Any) -> None:
    record, ground = records.read(hill), fit.ground
    record["centre_line"], record["rms_error"] = fit.centre_line.ravel().tolist(), fit.rms_error
    record["scanned"] = {
        name: {"places": grid.ravel().tolist(), "columns": grid.shape[1]}
        for name, grid in zip(("inrun", "landing"), fit.grids, strict=True)
    }
    record["ground"] = {
        "corner": ground.corner,
        "cell": ground.cell,
        "heights": ground.heights.ravel().tolist(),
        "columns": ground.heights.shape[1],
    }
