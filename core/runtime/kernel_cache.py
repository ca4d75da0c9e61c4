"""Where compiled kernels are kept on disk, keyed by every source file that went into them.

numba compiles the functions and constants that a kernel uses into the kernel, but checks only the kernel's
own file for changes. These cache locators put a digest of that file and of all its imports in the names of
the cache files, so that an update can never load old code.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching

# Parsing each file properly would add a tenth of a second to every command.
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_DIGEST_LENGTH = 12


@cache
def source_digest(source: Path) -> str:
    """Return a digest of a module and of every module that it reaches through relative imports."""
    reached = {source}
    pending = [source]
    while pending:
        new = _direct_imports(pending.pop()) - reached
        reached |= new
        pending += new
    all_text = "".join(map(_text_of, sorted(reached)))
    return hashlib.sha256(all_text.encode()).hexdigest()[:_DIGEST_LENGTH]


@cache
def _text_of(source: Path) -> str:
    return source.read_text(encoding="utf-8")


@cache
def _direct_imports(source: Path) -> frozenset[Path]:
    """Return the files that a module names in its top-level relative imports."""

    def candidates() -> Iterator[Path]:
        for dots, module, names in _RELATIVE_IMPORT.findall(_text_of(source)):
            target = source.parents[len(dots) - 1].joinpath(*module.split("."))
            if target.is_dir():  # The names that are imported from a package may be modules.
                yield target / "__init__.py"
                yield from (target / f"{name}.py" for name in re.findall(r"\w+", names))
            else:
                yield target.with_suffix(".py")

    return frozenset(filter(Path.is_file, candidates()))


@cache
def _delete_outdated(folder: Path, source: Path) -> None:
    """Delete a module's cache files that were compiled from other sources than the present ones."""
    for file in folder.glob(f"{source.stem}.*.nb[ic]"):
        if source_digest(source) not in file.name:
            with suppress(OSError):
                file.unlink()


class _KeyedBySources:
    """A mixin for numba's cache locators, which puts the digest of the sources in each file's name."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        super().__init__(function, source)  # type: ignore[call-arg]
        self.source = Path(source)

    def get_disambiguator(self) -> str:
        """Return the part of a cache file's name that tells one version of a kernel from another.

        This also deletes the cache files of the module's other versions.
        """
        _delete_outdated(Path(self.get_cache_path()), self.source)  # type: ignore[attr-defined]
        return source_digest(self.source)


class InChosenFolder(_KeyedBySources, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """The cache in NUMBA_CACHE_DIR, which the extension sets."""


class BesideSource(_KeyedBySources, caching.InTreeCacheLocator):  # type: ignore[misc]
    """The cache in __pycache__, for a package from pip."""


class InUserFolder(_KeyedBySources, caching.UserWideCacheLocator):  # type: ignore[misc]
    """The cache in the user's cache folder, for a package that is read-only."""


# The value for numba's CACHE_LOCATOR_CLASSES. It uses the first locator whose folder can be written.
LOCATORS = ",".join(f"{__name__}.{cls.__name__}" for cls in (InChosenFolder, BesideSource, InUserFolder))
