"""A file's frame: from the numbers in it to metres east, north and up in one projected system.

Readers only report what a file declares. Which declaration wins is decided here: the user's settings
first, then a unit that the file states outright, and then the axes of its coordinate system.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import pyproj

from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError
from .projections import is_angular, true_scale_system
from .settings import METRES_PER_UNIT, FileSettings
from .source import Declared

_SAMPLE = 5000
_MOST_DEGREES = 30
_DEGREES = (
    "its coordinates look like degrees, but it names no coordinate system;"
    " set System to EPSG:4326 if they are, or else set Units"
)
# Ground in degrees, read as lengths, is far taller than it is wide. So is a post, but it is near its origin.
_TALL_ANYWHERE = 30
_TALL_OFF_ORIGIN, _WIDEST_OFF_ORIGIN, _WIDTHS_OFF_ORIGIN = 2, 2.0, 10
_DIRECTIONS = {"east": (1, 0, 0), "west": (-1, 0, 0), "north": (0, 1, 0), "south": (0, -1, 0)}
_UP_AXES = {"Y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)), "Y_DOWN": ((1, 0, 0), (0, 0, -1), (0, 1, 0))}


@dataclass(frozen=True)
class Placement:
    """What a file's numbers mean, and the system that they go to. Heights keep their datum."""

    metres_per_unit: Floats  # 1 for axes in degrees, and negative for depths
    axes: Floats | None  # rows: where the file's X, Y and Z point, if not east, north and up
    source: pyproj.CRS | None
    target: pyproj.CRS | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, declared: Declared, positions: Floats, settings: FileSettings, wkt: str | None) -> Self:
        """Return the placement of a file, given some of its points and the target system if there is one."""
        sample = positions[:: len(positions) // _SAMPLE + 1]
        low, middle, high = np.quantile(sample, [0.002, 0.5, 0.998], axis=0, method="nearest")
        is_on_globe = bool((np.abs(middle[:2]) <= (360, 90)).all())
        system, notes = _system_of(declared, settings, is_on_globe)
        horizontal = _horizontal_unit(declared, settings, system)
        if system and is_angular(system):
            _check_span(sample, middle)
        if not horizontal:
            if is_on_globe and _looks_like_degrees(middle, high - low):
                raise RidgeliftError(_DEGREES)
            notes.append("it names no unit, so metres are assumed; set Units if it is in feet")
        units = np.array([horizontal or 1.0, horizontal or 1.0, _height_unit(declared, settings, system)])
        if declared.names_depths and middle[2] * units[2] > 0:  # Some list depths as negative already.
            units[2] *= -1
        is_by_default = settings.height_units == settings.units == "AUTO" and not settings.crs.strip()
        if is_by_default and not declared.vertical and units[2] == 1 and units[0] != 1:
            notes.append(
                "its system has heights in metres, unlike its X and Y; set Height Units if that is wrong"
            )
        axes = _axes_of(system, settings)
        if not system or not system.geodetic_crs:
            return cls(units, axes, None, None, tuple(notes))
        site = middle * units / unit_of(system)
        target = pyproj.CRS.from_wkt(wkt) if wkt else true_scale_system(system, site)
        if not wkt and target is not system:
            notes.append(f"it is projected to {target.name}, so that its distances are true")
        return cls(units, axes, system, target, tuple(notes))

    @property
    def wkt(self) -> str | None:
        return self.target.to_wkt() if self.target else None

    def move(self, positions: Floats) -> None:
        """Convert the file's points in place. A point that the target cannot hold becomes infinite."""
        if self.axes is not None:
            positions[:] = positions @ self.axes
        if (self.metres_per_unit != 1).any():
            positions *= self.metres_per_unit
        if transformer := _transformer(self.source, self.target):
            x, y = transformer.transform(*positions[:, :2].T / unit_of(self.source))
            positions[:, 0], positions[:, 1] = x * unit_of(self.target), y * unit_of(self.target)

    def box_in_file(self, box: Floats) -> Floats | None:
        """Return the lowest and highest X and Y in the file of what lands in this box, if that is a box."""
        if transformer := _transformer(self.target, self.source):
            corners = transformer.transform_bounds(*box.ravel() / unit_of(self.target))
            box = np.reshape(corners, (2, 2)) * unit_of(self.source)
        is_box = self.axes is None and (box[0] < box[1]).all()
        return box / self.metres_per_unit[:2] if is_box else None


def height_unit(declared: Declared, settings: FileSettings) -> float:
    """Return the metres in one unit of a file's heights, which is negative if they are depths."""
    system, _ = _system_of(declared, settings, is_on_globe=True)
    return _height_unit(declared, settings, system)


def states_heights(declared: Declared) -> bool:
    """Return whether a file says what unit its heights are in."""
    return bool(declared.vertical or declared.vertical_crs or height_axis_of(parsed(declared.crs)))


def is_same_system(first: str | None, second: str | None) -> bool:
    """Return whether both texts describe one horizontal system."""
    one, other = parsed(first), parsed(second)
    return bool(one and other and one.to_2d().equals(other.to_2d(), ignore_axis_order=True))


def unit_of(crs: pyproj.CRS | str | None) -> float:
    """Return the metres in a system's horizontal unit, or 1 if that is no length."""
    system = pyproj.CRS.from_user_input(crs) if crs else None
    return float(system.axis_info[0].unit_conversion_factor) if system and not is_angular(system) else 1.0


def height_axis_of(crs: pyproj.CRS | str | None) -> float | None:
    """Return the metres in the unit of a system's vertical axis, negative if it points down, or None."""
    for axis in pyproj.CRS.from_user_input(crs).axis_info if crs else ():
        if axis.direction in ("up", "down"):
            return float(axis.unit_conversion_factor) * (1 if axis.direction == "up" else -1)
    return None


@lru_cache
def parsed(crs: str | None) -> pyproj.CRS | None:
    """Return the system that this text describes, or None if it describes none."""
    try:
        return pyproj.CRS.from_user_input(crs.strip()) if crs else None
    except pyproj.exceptions.CRSError:
        return None


def short_name(wkt: str) -> str:
    """Return an authority code such as EPSG:2193 where the system has one, and else its name."""
    crs = pyproj.CRS.from_wkt(wkt)
    code = crs.to_2d().to_authority()
    return ":".join(code) if code else crs.name


def _system_of(
    declared: Declared, settings: FileSettings, is_on_globe: bool
) -> tuple[pyproj.CRS | None, list[str]]:
    """Return the system of a file's X and Y, if it has a credible one, and notes on one that is ignored."""
    chosen = settings.crs.strip()
    system = parsed(chosen or declared.crs)
    if not system and chosen:
        raise RidgeliftError(f"there is no system {settings.crs!r}; give one as EPSG:2154")
    if not system:
        return None, ["its coordinate system cannot be read"] if declared.crs else []
    if system.is_geocentric:
        raise RidgeliftError("its coordinates are Earth-centred; export it in a projected system")
    if len(system.axis_info) < 2:
        return None, []
    if is_angular(system):
        if (declared.is_projected and not chosen) or settings.units != "AUTO":
            return None, []
        if not is_on_globe:
            return None, ["it declares degrees, but its coordinates cannot be, so its system is ignored"]
    return system, []


def _horizontal_unit(declared: Declared, settings: FileSettings, system: pyproj.CRS | None) -> float | None:
    if system and is_angular(system):
        return 1.0
    stated = None if settings.crs.strip() else declared.horizontal
    return METRES_PER_UNIT.get(settings.units) or stated or (unit_of(system) if system else None)


def _height_unit(declared: Declared, settings: FileSettings, system: pyproj.CRS | None) -> float:
    own_system = parsed(declared.crs)
    chosen_axis = height_axis_of(parsed(settings.crs))
    own_axis = height_axis_of(declared.vertical_crs) or height_axis_of(own_system)
    horizontal = _horizontal_unit(declared, settings, system) or 1.0
    own_unit = declared.vertical or own_axis
    if own_unit and settings.crs.strip() and system and not is_angular(system):
        # A file that gives one unit for all its axes, and is wrong about two, is wrong about the third.
        own_horizontal = declared.horizontal or (
            own_system and own_system.is_projected and unit_of(own_system)
        )
        own_unit = None if own_horizontal == abs(own_unit) else own_unit
    chosen_unit = METRES_PER_UNIT.get(settings.height_units) or METRES_PER_UNIT.get(settings.units)
    size = abs(chosen_unit or chosen_axis or own_unit or horizontal)
    return size if (chosen_axis or own_axis or declared.vertical or 1) > 0 else -size


def _axes_of(system: pyproj.CRS | None, settings: FileSettings) -> Floats | None:
    """Return where a file's axes point, if PROJ does not deal with that and they are not the usual ones."""
    if settings.up in _UP_AXES:
        return np.array(_UP_AXES[settings.up], float)
    directions = [axis.direction for axis in system.axis_info[:2]] if system else []
    is_reversed = set(directions) & {"west", "south"} and set(directions) <= set(_DIRECTIONS)
    if system and not system.geodetic_crs and is_reversed:
        return np.array([*map(_DIRECTIONS.get, directions), (0, 0, 1)], float)
    return None


def _check_span(sample: Floats, middle: Floats) -> None:
    offsets = (sample[:, :2] - middle[:2] + 180) % 360 - 180  # Longitude wraps at the antimeridian.
    low, high = np.quantile(offsets, [0.002, 0.998], axis=0)
    is_polar = abs(middle[1]) > 90 - _MOST_DEGREES / 2  # All longitudes meet there.
    if (high - low)[1 if is_polar else 0 :].max() > _MOST_DEGREES:
        raise RidgeliftError(
            f"it spans over {_MOST_DEGREES} degrees, too much for one projection;"
            " if its coordinates are not degrees, set Units"
        )


def _looks_like_degrees(middle: Floats, extent: Floats) -> bool:
    width, height = extent[:2].max(), extent[2]
    is_off_origin = width < _WIDEST_OFF_ORIGIN and np.abs(middle[:2]).max() > _WIDTHS_OFF_ORIGIN * width
    return bool(width > 0 and height > (_TALL_OFF_ORIGIN if is_off_origin else _TALL_ANYWHERE) * width)


def _transformer(source: pyproj.CRS | None, target: pyproj.CRS | None) -> pyproj.Transformer | None:
    if not source or not target or source is target:
        return None
    if target.to_2d().equals(source.to_2d(), ignore_axis_order=True):
        return None
    try:
        return pyproj.Transformer.from_crs(source.to_2d(), target.to_2d(), always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise RidgeliftError(f"its points cannot be brought from {source.name} to {target.name}") from error
