"""Plots: the outlines on which buildings will stand, from a map's footprints and from a scan."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely

from ...geometry.height_field import MeshHeights
from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Integers
from ..maps.footprints import Footprint
from .outlines import polygons_in, trace_outlines
from .roof_plans import GRID
from .segmentation import RoofPoints

_MIN_FOOTPRINT_AREA = 0.5  # m²
_STRAIGHTEN = 0.02  # metres. A corner that is nearer than this to a straight wall is dropped.
_MIN_POINTS, _MIN_COVER = 6, 0.15  # A footprint with fewer points, or less of it under them, is not scanned.
_SEAM = 0.4  # metres, of which twice may lie between a footprint and the rest of its roof
_MAX_PORCH, _MAX_ROOF_EDGE = 0.12, 0.5  # of the points in the footprint that they are added to
_MIN_SHARED = 0.25  # of a roof edge's points, which lie on the same planes as those
_GROUND_STEP = 2.0  # metres between the heights that are taken along a wall
_GROUND_REACH = 5.0  # metres. A terrain from a scan may end at a building's wall, or a little short of it.
_RESERVED_SHARE = 0.5  # of a plot, that a reserved outline must cover to keep it empty


@dataclass
class Plot:
    """Where one building stands."""

    identifier: str
    outline: Any  # a shapely polygon
    name: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    points: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # indices of those on its roof
    lowest: float = np.nan  # the heights of the ground along its walls
    highest: float = np.nan
    ground: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # points on it along those walls
    is_detached: bool = True


def lay_out_plots(footprints: list[Footprint], scan: RoofPoints, min_area: float) -> list[Plot]:
    """Return a plot, with its points, for each footprint and for each group of points outside them."""
    plots = [plot for footprint in footprints for plot in _plots_of(footprint)]
    if not len(scan.positions):
        return plots
    is_free = np.ones(len(scan.positions), bool)
    for plot in plots:
        inside = scan.inside(plot.outline)
        is_free[inside] = False
        if len(inside) >= max(_MIN_POINTS, _MIN_COVER * plot.outline.area / scan.spacing**2):
            plot.points = inside
    mapped = shapely.STRtree([plot.outline for plot in plots])
    for traced in trace_outlines(scan, is_free, mapped, min_area):
        for outline in _cleaned(traced):
            inside = scan.inside(outline)
            neighbors = [plots[index] for index in mapped.query(outline, "dwithin", _SEAM)]
            if len(inside) >= _MIN_POINTS and not any(_annex(plot, outline, scan) for plot in neighbors):
                x, y = outline.point_on_surface().coords[0]
                plots.append(Plot(f"scan {x:.1f} {y:.1f}", outline, points=inside))
    return plots


def _annex(plot: Plot, outline: Any, scan: RoofPoints) -> bool:
    """Add an outline to a plot if it is a porch or the edge of that one's roof, and return whether it is.

    Footprints are often a metre or two off, and would otherwise cut a house in two.
    """
    labels, own_labels = scan.labels_of(scan.inside(outline)), scan.labels_of(plot.points)
    is_same_roof = np.isin(labels, own_labels).sum() > _MIN_SHARED * len(labels)
    if len(labels) >= (_MAX_ROOF_EDGE if is_same_roof else _MAX_PORCH) * len(own_labels):
        return False
    both = shapely.buffer([plot.outline, outline], _SEAM, join_style="mitre")
    joined = _cleaned(shapely.union_all(both).buffer(-_SEAM, join_style="mitre"))
    if len(joined) == 1:
        plot.outline, plot.points = joined[0], scan.inside(joined[0])
    return len(joined) == 1


def _plots_of(footprint: Footprint) -> list[Plot]:
    """Return a footprint's plot. One that crosses itself has several, and one with no area has none."""
    rings = [ring for ring in footprint.rings if len(ring) >= 4 and np.isfinite(ring).all()]
    if not rings or rings[0] is not footprint.rings[0]:
        return []
    shape = shapely.make_valid(shapely.Polygon(rings[0], rings[1:]), method="structure")
    return [
        Plot(
            footprint.identifier + (f" part {number}" if number else ""), part, footprint.name, footprint.tags
        )
        for number, part in enumerate(_cleaned(shape))
    ]


def _cleaned(shape: Any) -> list[Any]:
    """Return a shape's polygons, without corners that lie on straight walls."""
    return polygons_in(shapely.simplify(shape, _STRAIGHTEN), _MIN_FOOTPRINT_AREA)


def on_ground(plots: list[Plot], grounds: list[Mesh]) -> list[Plot]:
    """Return the plots that are on the terrain, having stored the ground's heights in each."""
    surfaces = [MeshHeights(*ground) for ground in grounds]
    for reach in (0.0, _GROUND_REACH):
        pending = [plot for plot in plots if np.isnan(plot.lowest) and (not reach or len(plot.points))]
        if not pending:
            break
        outlines = np.array([plot.outline for plot in pending])
        outlines = shapely.buffer(outlines, reach) if reach else outlines
        samples, owners = shapely.get_coordinates(
            shapely.segmentize(outlines, _GROUND_STEP), return_index=True
        )
        heights = np.array([surface(*samples.T) for surface in surfaces])
        starts = np.searchsorted(owners, np.arange(len(pending)))
        lowest, highest = (each.reduceat(each.reduce(heights), starts) for each in (np.fmin, np.fmax))
        is_last_known = np.isfinite(heights[-1])
        points = np.column_stack([samples, np.where(is_last_known, heights[-1], heights[0])])
        for plot, low, high, ground in zip(
            pending, lowest.tolist(), highest.tolist(), np.split(points, starts[1:]), strict=True
        ):
            plot.lowest, plot.highest, plot.ground = low, high, ground[np.isfinite(ground[:, 2])]
    return [plot for plot in plots if np.isfinite(plot.lowest)]


def note_neighbors(plots: list[Plot], distance: float) -> None:
    """Mark the plots that have another within this distance as not detached."""
    outlines = np.array([plot.outline for plot in plots], object)
    first, second = shapely.STRtree(outlines).query(outlines, "dwithin", distance + GRID)
    for index in first[first != second]:
        plots[index].is_detached = False


def unreserved(plots: list[Plot], reserved: dict[str, Floats]) -> list[Plot]:
    """Return the plots that are not those of buildings which the user has edited or deleted.

    A reserved building is found by its identifier. If no plot has that any more, as when a map has been added
    to a scan, the plots that its outline covers are left out in its place.
    """
    known = {plot.identifier for plot in plots}
    outlines = {name: shapely.make_valid(shapely.Polygon(ring)) for name, ring in reserved.items()}
    tree = shapely.STRtree([outline for name, outline in outlines.items() if name not in known])

    def is_covered(outline: Any) -> bool:
        near = tree.geometries[tree.query(outline)]
        return (
            len(near) > 0
            and shapely.area(shapely.intersection(near, outline)).sum() > _RESERVED_SHARE * outline.area
        )

    return [plot for plot in plots if plot.identifier not in reserved and not is_covered(plot.outline)]
