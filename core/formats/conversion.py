"""Converting a file's coordinates to survey metres: east, north and up, in one projected system.

Readers only report what a file declares. This module decides which declaration wins: the user's settings
first, then a unit that the file states outright, and then the axes of its coordinate system. A unit is
given as the number of metres in it, and a vertical unit is negative for depths.

A `DeclaredFrame` is what a file says about its system and units. `FileSettings` has the user's overrides.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyproj

from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from .crs import horizontal_axis_unit, is_angular, parse_crs, vertical_axis_unit
from .projections import true_scale_system
from .settings import METRES_PER_UNIT, FileSettings
from .source import DeclaredFrame

_SAMPLE_POINTS = 5000
_LOW_QUANTILE = 0.002  # Extents are measured between these two, so that stray points do not count.
_HIGH_QUANTILE = 0.998
_MAX_SPAN_DEGREES = 30

# Ground in degrees, read as lengths, is far taller than it is wide. A scan of a post is tall too, but lies
# near its origin, so a lower ratio of height to width is enough for a narrow scan that does not.
_DEGREES_ASPECT_RATIO = 30
_DEGREES_ASPECT_RATIO_OFF_ORIGIN = 2
_MAX_WIDTH_OFF_ORIGIN = 2.0  # in the file's units
_MIN_WIDTHS_FROM_ORIGIN = 10

# Directions as (east, north, up). For each Up Axis setting, they are those of the file's X, Y and Z.
_DIRECTIONS = {"east": (1, 0, 0), "west": (-1, 0, 0), "north": (0, 1, 0), "south": (0, -1, 0)}
_UP_AXES = {"Y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)), "Y_DOWN": ((1, 0, 0), (0, 0, -1), (0, 1, 0))}


@dataclass(frozen=True)
class Conversion:
    """The change of axes, units and projection that takes one file's points to survey metres.

    Heights keep their vertical datum.
    """

    metres_per_unit: Floats  # (3,) for X, Y and Z; it is 1 for an axis in degrees
    axes: Floats | None  # (3, 3) with the directions of the file's axes as rows, unless east, north and up
    source_crs: pyproj.CRS | None  # Both are None for a file in local coordinates.
    target_crs: pyproj.CRS | None
    notes: tuple[str, ...]  # what had to be assumed, for the user

    @classmethod
    def of(
        cls, declared: DeclaredFrame, positions: Floats, settings: FileSettings, target_wkt: str | None
    ) -> Self:
        """Return the conversion for a file, given some of its points.

        Without `target_wkt`, the target is the file's own system if that is true to scale, and otherwise
        a projection that is.
        """
        sample = positions[:: len(positions) // _SAMPLE_POINTS + 1]
        quantiles = [_LOW_QUANTILE, 0.5, _HIGH_QUANTILE]
        low, median, high = np.quantile(sample, quantiles, axis=0, method="nearest")
        may_be_degrees = bool((np.abs(median[:2]) <= (360, 90)).all())
        system, notes = _credible_system(declared, settings, may_be_degrees)
        horizontal = _horizontal_unit(declared, settings, system)
        if system and is_angular(system):
            _check_span(sample, median)
        if not horizontal:
            if may_be_degrees and _looks_like_degrees(median, high - low):
                raise RidgeliftError(
                    "its coordinates look like degrees, but it names no coordinate system;"
                    " set System to EPSG:4326 if they are, or else set Units"
                )
            notes.append("it names no unit, so metres are assumed; set Units if it is in feet")
            horizontal = 1.0

        vertical = _vertical_unit(declared, settings, system)
        if declared.names_depths and median[2] * vertical > 0:  # Some files list depths as negative already.
            vertical = -vertical
        is_automatic = settings.height_units == settings.units == "AUTO" and not settings.crs.strip()
        if is_automatic and not declared.vertical_unit and vertical == 1 and horizontal != 1:
            notes.append(
                "its system has heights in metres, unlike its X and Y; set Height Units if that is wrong"
            )
        units = np.array([horizontal, horizontal, vertical])
        axes = _axis_directions(system, settings)
        if not system or not system.geodetic_crs:
            return cls(units, axes, source_crs=None, target_crs=None, notes=tuple(notes))

        if target_wkt:
            target = pyproj.CRS.from_wkt(target_wkt)
        else:
            target = true_scale_system(system, site=median * units / horizontal_axis_unit(system))
            if target is not system:
                notes.append(f"it is projected to {target.name}, so that its distances are true")
        return cls(units, axes, system, target, tuple(notes))

    @property
    def target_wkt(self) -> str | None:
        return self.target_crs.to_wkt() if self.target_crs else None

    def apply(self, positions: Floats) -> None:
        """Convert the file's points in place. A point that cannot be projected becomes infinite."""
        if self.axes is not None:
            positions[:] = positions @ self.axes
        if (self.metres_per_unit != 1).any():
            positions *= self.metres_per_unit
        if transformer := _transformer(self.source_crs, self.target_crs):
            x, y = transformer.transform(*positions[:, :2].T / horizontal_axis_unit(self.source_crs))
            positions[:, 0] = x * horizontal_axis_unit(self.target_crs)
            positions[:, 1] = y * horizontal_axis_unit(self.target_crs)

    def box_in_file(self, box: Floats) -> Floats | None:
        """Return the box in the file's coordinates that covers a box in survey metres.

        A box is (2, 2), with its lowest X and Y and then its highest. The result is None if the file's
        axes are rotated, or if the box wraps around the antimeridian.
        """
        if transformer := _transformer(self.target_crs, self.source_crs):
            corners = transformer.transform_bounds(*box.ravel() / horizontal_axis_unit(self.target_crs))
            box = np.reshape(corners, (2, 2)) * horizontal_axis_unit(self.source_crs)
        is_box = self.axes is None and (box[0] < box[1]).all()
        return box / self.metres_per_unit[:2] if is_box else None


def height_unit(declared: DeclaredFrame, settings: FileSettings) -> float:
    """Return the metres in one unit of a file's heights, which is negative if they are depths."""
    system, _ = _credible_system(declared, settings, may_be_degrees=True)
    return _vertical_unit(declared, settings, system)


def states_height_unit(declared: DeclaredFrame) -> bool:
    """Return whether a file says what unit its heights are in."""
    return bool(
        declared.vertical_unit or declared.vertical_crs or vertical_axis_unit(parse_crs(declared.crs))
    )


def _credible_system(
    declared: DeclaredFrame, settings: FileSettings, may_be_degrees: bool
) -> tuple[pyproj.CRS | None, list[str]]:
    """Return the system of a file's X and Y, if it has a credible one, and notes on one that is ignored.

    `may_be_degrees` is whether the file's X and Y lie within the range of longitudes and latitudes.
    """
    user_crs = settings.crs.strip()
    system = parse_crs(user_crs or declared.crs)
    if not system and user_crs:
        raise RidgeliftError(f"there is no system {settings.crs!r}; give one as EPSG:2154")
    if not system:
        return None, ["its coordinate system cannot be read"] if declared.crs else []
    if system.is_geocentric:
        raise RidgeliftError("its coordinates are Earth-centred; export it in a projected system")
    if len(system.axis_info) < 2:  # It is only a vertical system.
        return None, []
    if is_angular(system):
        is_in_lengths = (declared.is_projected and not user_crs) or settings.units != "AUTO"
        if is_in_lengths:
            return None, []
        if not may_be_degrees:
            return None, ["it declares degrees, but its coordinates cannot be, so its system is ignored"]
    return system, []


def _horizontal_unit(
    declared: DeclaredFrame, settings: FileSettings, system: pyproj.CRS | None
) -> float | None:
    """Return the unit of X and Y, which is 1 for degrees, or None if nothing gives one."""
    if system and is_angular(system):
        return 1.0
    stated_unit = None if settings.crs.strip() else declared.horizontal_unit
    system_unit = horizontal_axis_unit(system) if system else None
    return METRES_PER_UNIT.get(settings.units) or stated_unit or system_unit


def _vertical_unit(declared: DeclaredFrame, settings: FileSettings, system: pyproj.CRS | None) -> float:
    """Return the unit of Z: the user's, or else the file's, or else that of X and Y."""
    user_unit = METRES_PER_UNIT.get(settings.height_units) or METRES_PER_UNIT.get(settings.units)
    user_axis_unit = vertical_axis_unit(parse_crs(settings.crs))
    file_system = parse_crs(declared.crs)
    file_axis_unit = vertical_axis_unit(declared.vertical_crs) or vertical_axis_unit(file_system)
    file_unit = declared.vertical_unit or file_axis_unit
    if file_unit and settings.crs.strip() and system and not is_angular(system):
        # A file that gives one unit for all its axes, and is wrong about two, is wrong about the third.
        file_horizontal_unit = declared.horizontal_unit
        if not file_horizontal_unit and file_system and file_system.is_projected:
            file_horizontal_unit = horizontal_axis_unit(file_system)
        if file_horizontal_unit == abs(file_unit):
            file_unit = None
    horizontal_unit = _horizontal_unit(declared, settings, system) or 1.0
    metres = abs(user_unit or user_axis_unit or file_unit or horizontal_unit)
    points_up = (user_axis_unit or file_axis_unit or declared.vertical_unit or 1) > 0
    return metres if points_up else -metres


def _axis_directions(system: pyproj.CRS | None, settings: FileSettings) -> Floats | None:
    """Return the directions of a file's axes as rows, or None if they are the usual ones.

    The axes of a system that has a datum also give None, since reprojecting deals with them.
    """
    if settings.up in _UP_AXES:
        return np.array(_UP_AXES[settings.up], float)
    directions = [axis.direction for axis in system.axis_info[:2]] if system else []
    is_reversed = set(directions) & {"west", "south"} and set(directions) <= set(_DIRECTIONS)
    if system and not system.geodetic_crs and is_reversed:
        return np.array([*map(_DIRECTIONS.get, directions), (0, 0, 1)], float)
    return None


def _check_span(sample: Floats, median: Floats) -> None:
    """Raise an error if points in longitude and latitude cover too much of the globe for one projection."""
    offsets = (sample[:, :2] - median[:2] + 180) % 360 - 180  # Longitude wraps at the antimeridian.
    low, high = np.quantile(offsets, [_LOW_QUANTILE, _HIGH_QUANTILE], axis=0)
    spans = high - low
    is_polar = abs(median[1]) > 90 - _MAX_SPAN_DEGREES / 2
    span = spans[1] if is_polar else spans.max()  # All longitudes meet at a pole.
    if span > _MAX_SPAN_DEGREES:
        raise RidgeliftError(
            f"it spans over {_MAX_SPAN_DEGREES} degrees, too much for one projection;"
            " if its coordinates are not degrees, set Units"
        )


def _looks_like_degrees(median: Floats, extent: Floats) -> bool:
    """Return whether a scan with this median and extent is too tall for its X and Y to be lengths."""
    width = extent[:2].max()
    height = extent[2]
    distance = np.abs(median[:2]).max()
    is_off_origin = width < _MAX_WIDTH_OFF_ORIGIN and distance > _MIN_WIDTHS_FROM_ORIGIN * width
    max_ratio = _DEGREES_ASPECT_RATIO_OFF_ORIGIN if is_off_origin else _DEGREES_ASPECT_RATIO
    return bool(width > 0 and height > max_ratio * width)


def _transformer(source: pyproj.CRS | None, target: pyproj.CRS | None) -> pyproj.Transformer | None:
    """Return the transformer of X and Y between two systems, or None if there is nothing to reproject."""
    if not source or not target or source is target:
        return None
    if target.to_2d().equals(source.to_2d(), ignore_axis_order=True):
        return None
    try:
        return pyproj.Transformer.from_crs(source.to_2d(), target.to_2d(), always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise RidgeliftError(f"its points cannot be brought from {source.name} to {target.name}") from error
