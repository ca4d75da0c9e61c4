"""A ragdoll's settings as a JSON file.

A humanoid's bones are listed by their roles, such as "Left Thigh", so that a preset fits other humanoids.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ...runtime.errors import RidgeliftError, about
from ...runtime.files import check_output, replacing
from ...runtime.settings import Settings
from .settings import BoneSettings, BulkSettings, SurfaceSettings

VERSION = 1
_MAX_BYTES = 10_000_000


@dataclass(frozen=True)
class Preset:
    """The settings of a ragdoll and of its bones. The fields' names are the file's keys."""

    bulk: BulkSettings
    surface: SurfaceSettings
    bones: Mapping[str, BoneSettings]  # by role, or by name where a bone has none

    def write(self, path: Path) -> None:
        """Save the preset. An existing file is replaced only once the new one is whole."""
        check_output(path, (".json",))
        text = json.dumps({"version": VERSION, **asdict(self)}, indent=1, ensure_ascii=False)
        with replacing(path) as draft:
            draft.write_text(text, "utf-8")

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return the preset in a file. Raise RidgeliftError if the file cannot be read as one."""
        with about(path):  # This puts the file's name before any error's message.
            try:
                if path.stat().st_size > _MAX_BYTES:
                    raise RidgeliftError("it is too large to be a ragdoll preset")
                stored = json.loads(path.read_bytes())
                if stored["version"] > VERSION:
                    raise RidgeliftError("it was saved by a newer Ridgelift; update the extension to use it")
                bones = {name: _settings(BoneSettings, values) for name, values in stored["bones"].items()}
                return cls(
                    _settings(BulkSettings, stored["bulk"]),
                    _settings(SurfaceSettings, stored["surface"]),
                    bones,
                )
            except OSError as error:
                raise RidgeliftError(error.strerror) from error
            except KeyError as error:
                raise RidgeliftError(f"it is no ragdoll preset: it has no {error}") from error
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                raise RidgeliftError(f"it is no ragdoll preset: {error}") from error


def _settings(kind: type[Settings], stored: dict[str, Any]) -> Any:
    """Return settings of this class from their JSON object, in which tuples have become lists."""
    return kind(
        **{name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
    )
