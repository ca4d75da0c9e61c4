"""Blender properties, derived from the core's settings."""

from collections.abc import Callable
from typing import Any, TypeVar

from bpy import props

from ...core.runtime.settings import Setting, Settings

Holder = TypeVar("Holder", bound=type)


def with_settings(settings: type[Settings], **options: Any) -> Callable[[Holder], Holder]:
    """Give an operator or a property group a property for each setting."""

    def add(holder: Holder) -> Holder:
        derived = {name: property_for(declared, options) for name, declared in settings.declared().items()}
        holder.__annotations__ = derived | holder.__annotations__
        return holder

    return add


def property_for(declared: Setting, options: dict[str, Any]) -> Any:
    # The unit goes in the label: Blender's own would rescale the number with the scene's unit scale.
    common = {
        "name": declared.label_with_unit,
        "description": declared.description,
        "default": declared.default,
    }
    common |= options
    if declared.choices:
        return props.EnumProperty(items=[(*choice, "") for choice in declared.choices.items()], **common)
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
    if declared.default >= 200 and declared.default.is_integer():
        common |= {"precision": 0, "step": 100}
    return props.FloatProperty(min=declared.minimum, max=declared.maximum, subtype=subtype, **common)
