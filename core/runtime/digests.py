"""Digests: short strings that change whenever a value does, by which work that is up to date is skipped."""

import hashlib
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np


class Digested:
    """A base for a dataclass that never changes, and whose digest is worth computing only once."""

    @cached_property
    def digest(self: Any) -> str:
        """The digest of its class and its fields."""
        return digest(type(self).__name__, *(getattr(self, field.name) for field in fields(self)))


def digest(*values: object) -> str:
    """Return a hash of arrays, numbers and strings, in any nesting of sequences, dicts and objects."""
    hasher = hashlib.sha1(usedforsecurity=False)
    _feed(hasher, values)
    return hasher.hexdigest()


def _feed(hasher: Any, value: Any) -> None:
    """Add a value to the hash."""
    if isinstance(value, np.ndarray):
        hasher.update(f"{value.dtype}{value.shape}".encode())
        hasher.update(np.ascontiguousarray(value).ravel())
    elif isinstance(value, Digested):
        hasher.update(value.digest.encode())
    elif isinstance(value, dict):
        _feed(hasher, sorted(value.items()))
    elif isinstance(value, list | tuple):
        hasher.update(f"[{len(value)}".encode())
        for item in value:
            _feed(hasher, item)
    elif hasattr(value, "__dict__"):
        _feed(hasher, vars(value))
    else:
        hasher.update(f"{value!r},".encode())
