"""Units and coordinate systems: from the numbers in a file to metres in one projected system."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyproj

from ..arrays import Floats
from ..errors import RidgeliftError
from .settings import METRES_PER_UNIT, FileSettings
from .source import Declared

_MOST_DEGREES = 30
_DEGREES = (
    "its coordinates look like degrees, but it names no coordinate system;"
    " set System to EPSG:4326 if they are, or else set Units"
)


@dataclass(frozen=True)
class Placement:
    """What a file's numbers mean, and the system that they go to. Heights change only their unit."""

    metres_per_unit: Floats  # 1 for axes in degrees
    source: pyproj.CRS | None
    target: pyproj.CRS | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, declared: Declared, positions: Floats, settings: FileSettings, wkt: str | None) -> Self:
        """From some of the file's points. Without a target `wkt`, what is not true to scale goes to UTM."""
        sample = positions[:: len(positions) // 5000 + 1]
        low, middle, high = np.quantile(sample, [0.002, 0.5, 0.998], axis=0)
        is_on_globe = bool((np.abs(middle[:2]) <= (360, 90)).all())
        declared = Declared(settings.crs, vertical=declared.vertical) if settings.crs.strip() else declared
        source, notes = _system_of(declared, settings, is_on_globe)
        horizontal = METRES_PER_UNIT.get(settings.units)
        if source and source.is_geographic:
            if (high - low)[:2].max() > _MOST_DEGREES:
                raise RidgeliftError(
                    f"it spans over {_MOST_DEGREES} degrees, too much for one projection;"
                    " if its coordinates are not degrees, set Units"
                )
            horizontal = 1.0
        horizontal = horizontal or declared.horizontal or (unit_of(source) if source else None)
        if not horizontal:
            width = (high - low)[:2].max()
            if is_on_globe and np.abs(middle[:2]).min() > 3 * width > 0 and (high - low)[2] > 30 * width:
                raise RidgeliftError(_DEGREES)
            notes.append("it names no unit, so metres are assumed; set Units if it is in feet")
        vertical = METRES_PER_UNIT.get(settings.height_units) or METRES_PER_UNIT.get(settings.units)
        vertical = vertical or declared.vertical or _vertical_unit(source) or horizontal or 1.0
        units = np.array([horizontal or 1.0, horizontal or 1.0, vertical])
        target = source and (pyproj.CRS.from_wkt(wkt) if wkt else _true_to_scale(source, middle * units))
        return cls(units, source, target, tuple(notes))

    @property
    def wkt(self) -> str | None:
        return self.target.to_wkt() if self.target else None

    def move(self, positions: Floats) -> None:
        """In place. A point that the target cannot hold becomes infinite."""
        if (self.metres_per_unit != 1).any():
            positions *= self.metres_per_unit
        if transformer := _transformer(self.source, self.target):
            x, y = transformer.transform(*positions[:, :2].T / unit_of(self.source))
            positions[:, 0], positions[:, 1] = x * unit_of(self.target), y * unit_of(self.target)

    def box_in_file(self, box: Floats) -> Floats:
        """The lowest and highest X and Y of what lands in this box."""
        if transformer := _transformer(self.target, self.source):
            corners = transformer.transform_bounds(*box.ravel() / unit_of(self.target))
            box = np.reshape(corners, (2, 2)) * unit_of(self.source)
        return box / self.metres_per_unit[:2]


def _system_of(
    declared: Declared, settings: FileSettings, is_on_globe: bool
) -> tuple[pyproj.CRS | None, list[str]]:
    try:
        system = None if declared.crs is None else pyproj.CRS.from_user_input(declared.crs.strip())
    except pyproj.exceptions.CRSError as error:
        if settings.crs.strip():
            raise RidgeliftError(f"there is no system {settings.crs!r}; give one as EPSG:2154") from error
        return None, ["its coordinate system cannot be read"]
    if system and system.is_geocentric:
        raise RidgeliftError("its coordinates are Earth-centred; export it in a projected system")
    if system and system.is_geographic:
        if declared.is_projected or settings.units != "AUTO":
            return None, []
        if not is_on_globe:
            return None, ["it declares degrees, but its coordinates cannot be, so its system is ignored"]
    return system if system and (system.is_geographic or system.is_projected) else None, []


def _transformer(source: pyproj.CRS | None, target: pyproj.CRS | None) -> pyproj.Transformer | None:
    if not source or not target or source is target:
        return None
    if target.to_2d().equals(source.to_2d(), ignore_axis_order=True):
        return None
    try:
        return pyproj.Transformer.from_crs(source.to_2d(), target.to_2d(), always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise RidgeliftError(f"its points cannot be brought from {source.name} to {target.name}") from error


def unit_of(crs: pyproj.CRS | str | None) -> float:
    system = pyproj.CRS.from_user_input(crs) if crs else None
    return float(system.axis_info[0].unit_conversion_factor) if system and system.is_projected else 1.0


def _vertical_unit(crs: pyproj.CRS | None) -> float | None:
    axes = crs.axis_info if crs else []
    return next((float(axis.unit_conversion_factor) for axis in axes if axis.direction == "up"), None)


def _true_to_scale(system: pyproj.CRS, middle: Floats) -> pyproj.CRS:
    """A web map's metre is 0.7 m in the Alps."""
    longitude, latitude = middle[:2]
    if not system.is_geographic:
        if "Pseudo Mercator" not in getattr(system.to_2d().coordinate_operation, "method_name", ""):
            return system
        longitude, latitude = pyproj.Proj(system)(longitude, latitude, inverse=True)
    zone = 61 if abs(latitude) > 84 else int((longitude + 180) // 6) % 60 + 1
    return pyproj.CRS.from_epsg((32600 if latitude >= 0 else 32700) + zone)


def short_name(wkt: str) -> str:
    """An authority code such as EPSG:2193 where the system has one, else its name."""
    crs = pyproj.CRS.from_wkt(wkt)
    code = crs.to_2d().to_authority()
    return ":".join(code) if code else crs.name
