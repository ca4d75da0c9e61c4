"""Turning the arguments of a library call into the core's types, with an error that names any bad one."""

from collections.abc import Iterable, Mapping
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..geometry.point_cloud import PointCloud
from ..runtime.errors import RidgeliftError
from ..runtime.settings import Setting, Settings

Group = TypeVar("Group", bound=Settings)


def as_path(path: str | PathLike[str]) -> Path:
    """Return a file's name as a `Path`."""
    if not isinstance(path, str | PathLike):
        raise RidgeliftError(f"expected the path of a file, not {type(path).__name__}")
    return Path(path)


def as_cloud(cloud: PointCloud) -> PointCloud:
    """Return the cloud, validated and in the array types that a reader would have given it."""
    if not isinstance(cloud, PointCloud):
        given = type(cloud).__name__
        raise RidgeliftError(f"expected a PointCloud, not {given}; use read_scan(path) or PointCloud(xyz)")
    return cloud.validated()


def settings_from(keywords: Mapping[str, Any], group: type[Group]) -> Group:
    """Return a group of settings with the keywords' values. A value of None stands for the default.

    `group` is a dataclass of settings. Each field is declared as a `Setting`, with its default and its range
    or choices.
    """
    declared = group.declared()
    values = {}
    for name, value in keywords.items():
        if name not in declared:
            raise RidgeliftError(f"there is no setting {name!r}; there are {', '.join(declared)}")
        if value is not None:
            values[name] = _converted(name, value, declared[name])
    return group(**values)


def _converted(name: str, value: Any, setting: Setting) -> str | bool | int | float:
    """Return the value in the type of the setting's default. A choice such as Y_DOWN may be "y-down"."""
    if setting.choices:
        return str(value).upper().replace("-", "_")
    if isinstance(setting.default, str):
        return _as_text(value)
    if isinstance(value, np.generic | np.ndarray) and not value.shape:
        value = value.item()
    if isinstance(setting.default, bool):
        if not isinstance(value, int) or value not in (False, True):
            raise RidgeliftError(f"{name} must be True or False, not {value!r}")
        return bool(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise RidgeliftError(f"{name} must be a number, not {value!r}")
    try:
        setting.check(value)  # Infinity and NaN are refused here, since they cannot be converted.
    except OverflowError as error:
        raise RidgeliftError(f"{setting.label} must be from {setting.range_text}") from error
    if isinstance(setting.default, int) and value % 1:
        raise RidgeliftError(f"{name} must be a whole number, not {value!r}")
    return type(setting.default)(value)


def _as_text(value: Any) -> str:
    """Return the value as it would be typed. The items of a list, however nested, are joined by commas."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(_as_text, value))
    return str(value)
