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
    """Return a reference for each name that this source file imports under `if TYPE_CHECKING:`.

    That must be the file's first `if`. `package` is the one that its relative imports start from.
    """
    statements = ast.parse(Path(source).read_text(encoding="utf-8")).body
    block = next(statement for statement in statements if isinstance(statement, ast.If))
    references: dict[str, Reference] = {}
    for statement in block.body:
        if isinstance(statement, ast.ImportFrom):
            module = resolve_name("." * statement.level + (statement.module or ""), package)
            references |= {alias.name: Reference(module, alias.name) for alias in statement.names}
    return references
