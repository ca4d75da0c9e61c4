"""What a ski hill stores of the scan that it was fitted to, and the overlay that shows their difference.

Positions are metres in the hill's frame. The hill's record holds:

    centre_line  X, Z, X, Z and so on along the scanned landing slope
    rms_error    the distance between that line and the fitted one
    scanned      grids over the in-run and the landing slope, with the scan's heights or NaN
    ground       a height field of the scan's lowest points
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from ....core.geometry.quad_mesh import grid_mesh, join_meshes
from ....core.runtime.arrays import Floats
from ....core.site.earthworks.grading import GroundFunction
from ....core.site.hill.height_grid import HeightGrid
from ....core.site.hill.profile import Profile
from ...scene import attributes, records
from ..parts import Parts

if TYPE_CHECKING:  # The fit needs SciPy, which Blender's own process does not load.
    from ....core.site.hill.fitting import Fit

FULL_DEVIATION = 0.3  # metres, at which the colour is full
_OVERLAY_HEIGHT = 0.08  # metres above the hill
_COLOR_RAMP = np.array([(0.1, 0.3, 0.9, 1), (1, 1, 1, 1), (0.9, 0.1, 0.1, 1)])  # below, level and above
_NO_DATA_COLOR = 0.3, 0.3, 0.3, 1


def store(hill: Any, fit: "Fit") -> None:
    """Write what the fit saw of the scan into the hill's record."""
    record = records.read(hill)
    record["centre_line"] = fit.centre_line.ravel().tolist()
    record["rms_error"] = fit.rms_error
    record["scanned"] = {
        name: {"places": grid.ravel().tolist(), "columns": grid.shape[1]}
        for name, grid in zip(("inrun", "landing"), fit.grids, strict=True)
    }
    record["ground"] = as_stored(fit.ground)


def as_stored(grid: HeightGrid) -> dict[str, Any]:
    """Return a grid of heights as the fields of a record."""
    heights = grid.heights.ravel().tolist()
    return {
        "corner": grid.corner,
        "cell": grid.cell_size,
        "heights": heights,
        "columns": grid.heights.shape[1],
    }


def ground_in(record: Any) -> GroundFunction | None:
    """Return the height of the "ground" in a record as a function of X and Y, or None if it has none."""
    if not (stored := record.get("ground")):
        return None
    heights = np.reshape(stored["heights"], (-1, stored["columns"]))
    return HeightGrid(tuple(stored["corner"]), stored["cell"], heights)


def add_deviation(parts: Parts, profile: Profile, scanned: Any) -> None:
    """Fill the overlay, which is red where the `scanned` grids lie above the profile, and blue below."""
    inrun, landing = (np.reshape(grid["places"], (-1, grid["columns"], 3)) for grid in scanned.values())
    surfaces = (inrun, profile.inrun_height(inrun[..., 0])), (landing, profile.height(landing[..., 0]))
    deviations = np.concatenate([(grid[..., 2] - heights).ravel() for grid, heights in surfaces])
    overlays = [
        grid_mesh(np.dstack([grid[..., :2], heights + _OVERLAY_HEIGHT])) for grid, heights in surfaces
    ]
    mesh = parts.mesh("Deviation", join_meshes(*overlays))
    attributes.write(mesh, "Deviation", "BYTE_COLOR", _deviation_colors(deviations))
    attributes.write(mesh, "deviation_metres", "FLOAT", np.nan_to_num(deviations))
    mesh.color_attributes.active_color_name = "Deviation"


def _deviation_colors(deviations: Floats) -> Floats:
    channels = [np.interp(deviations / FULL_DEVIATION, (-1, 0, 1), stops) for stops in _COLOR_RAMP.T]
    return np.where(np.isnan(deviations)[:, None], _NO_DATA_COLOR, np.column_stack(channels))
