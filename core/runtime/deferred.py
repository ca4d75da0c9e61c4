"""Imports that a type checker sees, but that load nothing until they are used.

A module lists them under `if TYPE_CHECKING:`, and `deferred_imports` reads that list from its source.
"""

import ast
import importlib
from dataclasses import dataclass
from importlib.util import resolve_name
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Reference:
    """A name in a module that need not be loaded yet. It can be sent to the worker, and called."""

    module: str
    name: str

    def load(self) -> Any:
        """Import the module, and return the object."""
        return getattr(importlib.import_module(self.module), self.name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.load()(*arguments, **keywords)


def deferred_imports(source: str, package: str) -> dict[str, Reference]:
    """Return a reference for each name that this source file imports under `if TYPE_CHECKING:`."""
    statements = ast.parse(Path(source).read_text(encoding="utf-8")).body
    block = next(each for each in statements if isinstance(each, ast.If))
    return {
        alias.name: Reference(resolve_name("." * line.level + (line.module or ""), package), alias.name)
        for line in block.body
        if isinstance(line, ast.ImportFrom)
        for alias in line.names
    }
