"""Keeping the steps of a site's last few builds, so that the next build repeats only what an edit changed.

A result is stored under a digest of all its inputs. So the cache saves time, and never changes a result.
"""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ..runtime.digests import digest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_KEPT_BUILDS = 4  # enough for an undo, and for a scene with a few terrains
_builds: list[dict[Hashable, Any]] = [{}]  # the results that each has used, the newest build first


def start_build() -> None:
    """Forget the results that none of the last few builds has used."""
    _builds[:] = [{}, *_builds[: _KEPT_BUILDS - 1]]


def clear() -> None:
    """Forget every result."""
    _builds[:] = [{}]


def find(key: Hashable) -> Any:
    """Return the result that is stored under a key, or None."""
    for results in _builds:
        if key in results:
            return store(key, results[key])
    return None


def store(key: Hashable, result: Result) -> Result:
    """Keep a result, which nothing may change afterwards, and return it."""
    _builds[0][key] = result
    return result


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Return a pure function that reuses its result when it is given equal arguments."""

    @wraps(function)
    def reusing(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        key = function, digest(arguments, keywords)
        found = find(key)
        return store(key, function(*arguments, **keywords)) if found is None else found

    return reusing
