"""Declaring settings, with their labels, tooltips and limits.

A group of settings is a subclass of `Settings` whose fields are made by `setting`. Blender's properties, the
command's flags and the manual's reference page are all derived from it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar, dataclass_transform

from .errors import RidgeliftError

Value = TypeVar("Value")

_FLOAT32_TOLERANCE = 1e-7  # Blender rounds a limit to 32 bits, which may put it outside by this fraction.


@dataclass(frozen=True)
class Setting:
    """The declaration of one setting."""

    default: Any  # Its type is the setting's: bool, int, float, str or a tuple of floats.
    label: str
    description: str  # the tooltip, with no full stop
    minimum: float = 0
    maximum: float = 0
    unit: str = ""  # "m", "°" or none
    choices: Mapping[str, str] = field(default_factory=dict)  # identifier -> label
    is_file: bool = False  # The text is a path, so its field has a button that opens the file browser.

    def check(self, value: Any) -> None:
        """Raise an error unless the value is one of the choices, or is within the limits."""
        if self.choices:
            if value not in self.choices:
                raise RidgeliftError(f"{self.label} must be one of {', '.join(self.choices)}, not {value!r}")
            return
        if isinstance(self.default, str | bool):
            return
        is_tuple = isinstance(value, tuple)
        if isinstance(self.default, tuple) and not (is_tuple and len(value) == len(self.default)):
            raise RidgeliftError(f"{self.label} must be {len(self.default)} numbers, not {value}")
        numbers = value if is_tuple else [value]
        if not all(map(self._is_within_limits, numbers)):
            raise RidgeliftError(f"{self.label} must be from {self.range_text}, not {value}")

    def _is_within_limits(self, value: float) -> bool:
        slack = _FLOAT32_TOLERANCE * abs(value) if isinstance(value, float) else 0
        return self.minimum - slack <= value <= self.maximum + slack and math.isfinite(value)

    @property
    def label_with_unit(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def range_text(self) -> str:
        """The limits in words, such as "0 to 1,000 m"."""
        return f"{self.minimum:,} to {self.maximum:,} {self.unit}".strip()


def setting(default: Value, label: str, description: str, **limits: Any) -> Value:
    """Return a field for a subclass of `Settings`. `limits` are the optional fields of `Setting`."""
    declared = Setting(default, label, description, **limits)
    return field(default=default, metadata={"setting": declared})


@dataclass_transform(frozen_default=True)
class _AutoDataclass:
    """A base class that makes each of its subclasses a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        # Generating a docstring, a comparison and a repr for each of sixty classes would slow the start-up.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(frozen=True, eq=False, repr=False)(cls)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


class Settings(_AutoDataclass):
    """The base of every group of settings: a frozen dataclass whose values are always within their limits."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            declared.check(getattr(self, name))

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        """Return the declaration of each of the group's settings, by its name."""
        return {member.name: member.metadata["setting"] for member in fields(cls)}

    @classmethod
    def taken_from(cls, holder: object, prefix: str = "") -> Self:
        """Return the settings that an operator, a property group or parsed arguments hold as attributes.

        Each attribute's name is `prefix` and then the setting's name.
        """
        types = {name: type(declared.default) for name, declared in cls.declared().items()}
        return cls(**{name: convert(getattr(holder, prefix + name)) for name, convert in types.items()})
