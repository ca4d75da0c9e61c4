"""From a library call's keywords to settings."""

from collections.abc import Mapping
from typing import Any, TypeVar

from ..runtime.errors import RidgeliftError
from ..runtime.settings import Settings

Group = TypeVar("Group", bound=Settings)


def settings_from(keywords: Mapping[str, Any], group: type[Group]) -> Group:
    """Return the group with these values. Choices may be in either case, and lists stand for text with commas."""
    declared = group.declared()
    values = {}
    for name, value in keywords.items():
        if name not in declared:
            raise RidgeliftError(f"there is no setting {name!r}; there are {', '.join(declared)}")
        kind = type(declared[name].default)
        if kind is str and not isinstance(value, str) and hasattr(value, "__iter__"):
            value = ",".join(map(str, value))
        try:
            values[name] = str(value).upper().replace("-", "_") if declared[name].choices else kind(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise RidgeliftError(f"{name} must be a number, not {value!r}") from error
    return group(**values)
