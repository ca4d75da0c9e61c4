"""A ragdoll's settings as a file. A humanoid's bones go by their roles, so that it fits other humanoids."""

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
_LARGEST = 10_000_000  # bytes


@dataclass(frozen=True)
class Preset:
    bulk: BulkSettings
    surface: SurfaceSettings
    bones: Mapping[str, BoneSettings]  # by role, or by name where a bone has none

    def write(self, path: Path) -> None:
        check_output(path, (".json",))
        with replacing(path) as draft:
            draft.write_text(
                json.dumps({"version": VERSION, **asdict(self)}, indent=1, ensure_ascii=False), "utf-8"
            )

    @classmethod
    def read(cls, path: Path) -> Self:
        with about(path):
            try:
                if path.stat().st_size > _LARGEST:
                    raise RidgeliftError("it is too large to be a ragdoll preset")
                stored = json.loads(path.read_bytes())
                if stored["version"] > VERSION:
                    raise RidgeliftError("it was saved by a newer Ridgelift; update the extension to use it")
                bones = {name: _settings(BoneSettings, each) for name, each in stored["bones"].items()}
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
    return kind(
        **{name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
    )
