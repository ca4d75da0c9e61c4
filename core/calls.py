"""Naming a core function without importing it, so that the caller's process can stay light."""

import importlib
from collections.abc import Callable
from typing import Any


def function_named(name: str) -> Callable[..., Any]:
    """The function for a name such as "scan.las.read_scans"."""
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(f".{module}", __package__), function)
