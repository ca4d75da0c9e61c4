"""The runs, lifts, roads and buildings as shapes on the paper, less what the mountain hides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Mask
from ..resort.regions import Region
from .landscape import Landscape
from .runs import Piece, Run, enclosed_by, stretches
from .shapes import WHITE, Group, Path, circle
from .sources import LiftLine, Resort
from .view import is_in_sight

# Lengths are in mm of paper.
RUN_WIDTH, LIFT_WIDTH = 0.62, 0.8
UNGROOMED_DASHES = 1.5, 1.1
AREA_OPACITY = 0.13
_CASING = 0.45  # by which the white line under a coloured one is wider
_SPACING = 0.5  # between the points of a line
_MIN_SPACING = 1.0  # metres
_TOLERANCE = 0.04  # within which a line is simplified
_MIN_STRETCH = 3  # points. A shorter glimpse of a line is left out.
_CLEARANCE = 0.7  # over the ground, at which a line must be in sight
_ROPE_HEIGHT = 1.2
_STATION_SIZE, _TOWER_SIZE, _TOWER_SPACING = 2.0, 1.5, 11.0
_SIGHT_SAMPLES = 96
_LAND_PENS = {"STREAM": ("#6fb3dd", 0.3), "ROAD": ("#9a9aa2", 0.55)}
_LAKE_STYLE = "#dff1fb", 0.5, "#6fb3dd"  # the shore's colour and width, and the water's colour
_WALLS, _ROOF, _EAVES = "#8a5a3c", "#fbfcff", "#55382a"
_WALL_HEIGHT = 7.0  # metres
_MIN_WALL_HEIGHT = 0.6


@dataclass(frozen=True)
class Trace:
    """What is seen of one piece of a run, or of a lift: stretches of its line on the paper."""

    lines: list[Floats]
    rings: list[Floats]  # of an outlined piece


class Tracer:
    """It finds what is seen of lines on a landscape."""

    def __init__(self, landscape: Landscape) -> None:
        self._landscape = landscape
        self._spacing = max(_SPACING / landscape.scale, _MIN_SPACING)

    def on_ground(self, lines: Sequence[Floats]) -> list[list[Floats]]:
        """Return the stretches that are seen of each line, once its corners have been rounded a little."""
        plans = [resample_evenly(line[:, :2], self._spacing) for line in lines]
        for plan in plans:
            plan[1:-1] = ndimage.gaussian_filter1d(plan, 1.2, axis=0, mode="nearest")[1:-1]
        return self._seen([self._landscape.draped(plan) for plan in plans])

    def pieces(self, pieces: Sequence[Piece]) -> list[Trace]:
        """Return the trace of each piece of a run."""
        lines = self.on_ground([piece.line for piece in pieces])
        return [
            Trace(seen, [] if piece.area is None else self.rings_of(piece.area))
            for piece, seen in zip(pieces, lines, strict=True)
        ]

    def lift(self, lift: LiftLine) -> tuple[list[Floats], Floats]:
        """Return the stretches that are seen of a lift's rope, from the bottom, and its stations in sight.

        The rope is pulled taut over the ground, so it follows the upper hull of the profile.
        """
        points = self._landscape.draped(resample_evenly(lift.line[:, :2], self._spacing))
        points = points if points[0, 2] < points[-1, 2] else points[::-1]
        steps, floor = np.arange(len(points)), points[:, 2].min() - 1
        profile = np.vstack([np.column_stack([steps, points[:, 2]]), (0, floor), (steps[-1], floor)])
        hull = np.unique(shapely.get_coordinates(shapely.multipoints(profile).convex_hull), axis=0)
        points[:, 2] = np.interp(steps, *hull[hull[:, 1] > floor].T) + _ROPE_HEIGHT / self._landscape.scale
        stations, is_seen = self.sighted(points[[0, -1]])
        return self._seen([points])[0], stations[is_seen]

    def sighted(self, points: Floats) -> tuple[Floats, Mask]:
        """Return points' positions on the paper, and which of them are on the terrain and in sight."""
        landscape = self._landscape
        projected = landscape.view.project(points)
        is_seen = landscape.view.frames(projected)
        is_seen &= landscape.relief.sample(points, landscape.beyond) <= landscape.relief.cell_size
        if is_seen.any():
            raised = points[is_seen] + (0, 0, _CLEARANCE / landscape.scale)
            is_seen[is_seen] = is_in_sight(landscape.relief, landscape.view.eye, raised, _SIGHT_SAMPLES)
        return projected[:, :2], is_seen

    def _seen(self, lines: Sequence[Floats]) -> list[list[Floats]]:
        """Return each line's stretches that are in sight, on the paper."""
        if not lines:
            return []
        ends = np.cumsum([len(line) for line in lines])[:-1]
        positions, are_seen = self.sighted(np.concatenate(lines))
        papers, masks = np.split(positions, ends), np.split(are_seen, ends)
        return [
            [each for each in stretches(paper, is_seen) if len(each) >= min(_MIN_STRETCH, len(paper))]
            for paper, is_seen in zip(papers, masks, strict=True)
        ]

    def rings_of(self, area: shapely.Geometry) -> list[Floats]:
        """Return the rings on the paper of an area's part that is in sight."""
        if area.is_empty:
            return []
        west, south, east, north = area.bounds
        cell = max(2 * self._spacing, np.sqrt((east - west) * (north - south)) / 100)
        centres = np.mgrid[west : east + cell : cell, south : north + cell : cell].reshape(2, -1).T
        centres = centres[shapely.contains_xy(area.buffer(cell), *centres.T)]
        hidden = centres[~self.sighted(self._landscape.draped(centres))[1]]
        seen = area.difference(shapely.union_all(shapely.buffer(shapely.points(hidden), cell, quad_segs=2)))
        rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(seen.segmentize(self._spacing))))
        draped = [self._landscape.draped(shapely.get_coordinates(ring)) for ring in rings]
        return [self._landscape.view.project(ring)[:, :2] for ring in draped]


def run_layers(runs: Sequence[Run], traces: Sequence[Sequence[Trace]], region: Region) -> list[Group]:
    """Return the layers of outlined runs, of white casings and of runs. `traces` has each run's pieces."""
    areas, casings, lines = [], [], []
    for run, run_traces in zip(runs, traces, strict=True):
        filled, stroked = [], []
        for piece, trace in zip(run.pieces, run_traces, strict=True):
            color = region.signs[piece.difficulty].color
            dashes = None if piece.settings.grooming == "GROOMED" else UNGROOMED_DASHES
            if trace.rings:
                filled.append(Path(_simplified(trace.rings), color, RUN_WIDTH / 2, color, AREA_OPACITY))
            elif trace.lines and piece.area is None:
                stroked.append(Path(_simplified(trace.lines), color, RUN_WIDTH, dashes=dashes))
                casings.append(Path(stroked[-1].lines, WHITE, RUN_WIDTH + _CASING))
        areas += [Group(run.name, filled)] if filled else []
        lines += [Group(run.name, stroked)] if stroked else []
    return [Group("Outlined runs", areas), Group("Casings", casings), Group("Runs", lines)]


def lift_shapes(lines: Sequence[Floats], stations: Floats, color: str) -> list[Path]:
    """Return a lift's line, with beads along it and a larger one at each station."""
    if not lines:
        return []
    towers = np.concatenate([resample_evenly(line, _TOWER_SPACING)[1:-1] for line in lines])
    paths = [
        Path(_simplified(lines), WHITE, LIFT_WIDTH + _CASING),
        Path(_simplified(lines), color, LIFT_WIDTH),
        Path([circle(_TOWER_SIZE) + tower for tower in towers], fill=color),
        Path([circle(_STATION_SIZE) + station for station in stations], color, LIFT_WIDTH / 1.5, WHITE),
    ]
    return [path for path in paths if path.lines]


def land_layers(resort: Resort, landscape: Landscape) -> list[Group]:
    """Return the layers of lakes, streams, roads and buildings."""
    tracer = Tracer(landscape)
    layers = []
    for kind, pen in _LAND_PENS.items():
        seen = tracer.on_ground([line for feature in resort.land_of(kind) for line in feature.lines])
        layers.append(Group(f"{kind.title()}s", [Path(_simplified(lines), *pen) for lines in seen if lines]))
    lakes = [tracer.rings_of(enclosed_by(lake.lines)) for lake in resort.land_of("LAKE")]
    waters = [Path(_simplified(rings), *_LAKE_STYLE) for rings in lakes if rings]
    layers.insert(1, Group("Lakes", waters))
    return [*layers, Group("Buildings", _houses(resort, landscape, tracer))]


def _houses(resort: Resort, landscape: Landscape, tracer: Tracer) -> list[Path]:
    """Return each building in sight as a box with a snowy roof, from the back to the front."""
    if not resort.buildings:
        return []
    centres = landscape.draped(np.array([ring.mean(axis=0) for ring in resort.buildings]))
    paper, is_seen = tracer.sighted(centres)
    rise = 0, 0, max(_WALL_HEIGHT, _MIN_WALL_HEIGHT / landscape.scale)
    houses = []
    for index in sorted(np.flatnonzero(is_seen), key=lambda index: paper[index, 1]):
        box = shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(resort.buildings[index])))
        floor = np.column_stack([box, np.full(len(box), centres[index, 2])])
        corners = landscape.view.project(np.vstack([floor, floor + rise]))[:, :2]
        walls = shapely.get_coordinates(shapely.multipoints(corners).convex_hull)
        houses += [Path([walls], fill=_WALLS), Path([corners[len(box) :]], _EAVES, 0.1, _ROOF)]
    return houses


def _simplified(lines: Sequence[Floats]) -> list[Floats]:
    """Return the lines with few enough points to be edited."""
    return [shapely.get_coordinates(shapely.LineString(line).simplify(_TOLERANCE)) for line in lines]
