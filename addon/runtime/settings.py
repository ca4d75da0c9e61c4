"""Deriving Blender properties from the core's settings, each of which has a default, a label and limits."""

from collections.abc import Callable
from typing import Any, TypeVar

from bpy import props

from ...core.runtime.settings import Setting, Settings
from .compat import RELATIVE_PATH

Holder = TypeVar("Holder", bound=type)

_MIN_LARGE_DEFAULT = 200  # A float with a whole default of this or more is shown without decimals.
_WHOLE_STEP = 100  # Blender gives the step of a float field in hundredths.


def with_settings(settings: type[Settings], **options: Any) -> Callable[[Holder], Holder]:
    """Return a class decorator that gives an operator or a property group a property for each setting.

    `options`, such as `update`, are passed to every property. A class's own properties are kept.
    """

    def add(holder: Holder) -> Holder:
        derived = {name: property_for(declared, options) for name, declared in settings.declared().items()}
        holder.__annotations__ = derived | holder.__annotations__
        return holder

    return add


def property_for(declared: Setting, options: dict[str, Any]) -> Any:
    """Return the Blender property for a setting, whose type follows from that of its default."""
    # The unit goes in the label: Blender's own would rescale the number with the scene's unit scale.
    common = {
        "name": declared.label_with_unit,
        "description": declared.description,
        "default": declared.default,
    }
    common |= options
    if declared.choices:
        items = [(identifier, label, "") for identifier, label in declared.choices.items()]
        return props.EnumProperty(items=items, **common)
    if declared.is_file:
        flags = common.pop("options", set()) | RELATIVE_PATH
        return props.StringProperty(subtype="FILE_PATH", options=flags, **common)
    if isinstance(declared.default, str):
        return props.StringProperty(**common)
    if isinstance(declared.default, bool):
        return props.BoolProperty(**common)
    if isinstance(declared.default, int):
        return props.IntProperty(min=int(declared.minimum), max=int(declared.maximum), **common)
    if isinstance(declared.default, tuple):
        size = len(declared.default)
        return props.FloatVectorProperty(size=size, min=declared.minimum, max=declared.maximum, **common)
    subtype: Any = "FACTOR" if declared.maximum == 1 else "NONE"
    if declared.default >= _MIN_LARGE_DEFAULT and declared.default.is_integer():
        common |= {"precision": 0, "step": _WHOLE_STEP}
    return props.FloatProperty(min=declared.minimum, max=declared.maximum, subtype=subtype, **common)
