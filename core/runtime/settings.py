"""A setting is declared once, here; operator properties, flags and the reference derive from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar, dataclass_transform

from .errors import RidgeliftError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Setting:
    default: Any
    label: str
    description: str
    minimum: float = 0
    maximum: float = 0
    unit: str = ""  # "m", "°" or none
    choices: Mapping[str, str] = field(default_factory=dict)  # identifier -> label

    def check(self, value: Any) -> None:
        if self.choices:
            if value not in self.choices:
                raise RidgeliftError(f"{self.label} must be one of {', '.join(self.choices)}, not {value!r}")
        elif isinstance(self.default, str):
            return
        elif isinstance(self.default, tuple) and (
            not isinstance(value, tuple) or len(value) != len(self.default)
        ):
            raise RidgeliftError(f"{self.label} must be {len(self.default)} numbers, not {value}")
        elif not isinstance(self.default, bool) and not all(
            self._holds(each) for each in (value if isinstance(value, tuple) else [value])
        ):
            raise RidgeliftError(f"{self.label} must be from {self.range_text}, not {value}")

    def _holds(self, value: float) -> bool:
        slack = 1e-7 * abs(value) * isinstance(value, float)  # Blender rounds a limit to 32 bits.
        return self.minimum - slack <= value <= self.maximum + slack and math.isfinite(value)

    @property
    def label_with_unit(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def range_text(self) -> str:
        return f"{self.minimum:,} to {self.maximum:,} {self.unit}".strip()


def setting(default: Value, label: str, description: str, **limits: Any) -> Value:
    """A field of a `Settings` dataclass. `limits` are the optional fields of `Setting`."""
    declared = Setting(default, label, description, **limits)
    return field(default=default, metadata={"setting": declared})


@dataclass_transform(frozen_default=True)
class _Group:
    def __init_subclass__(cls) -> None:
        # Compiling a comparison and a repr for each of sixty groups would slow enabling the extension.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(frozen=True, eq=False, repr=False)(cls)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


class Settings(_Group):
    """Base of every group of settings: a frozen dataclass whose values are always within their limits."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            declared.check(getattr(self, name))

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {each.name: each.metadata["setting"] for each in fields(cls)}

    @classmethod
    def taken_from(cls, holder: object, prefix: str = "") -> Self:
        """Read the values from an operator, a property group or parsed arguments."""
        kinds = {name: type(declared.default) for name, declared in cls.declared().items()}
        return cls(**{name: kind(getattr(holder, prefix + name)) for name, kind in kinds.items()})
