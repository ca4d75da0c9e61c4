"""Finding a hill: a preset, a size, or a TOML file with a certificate's keys."""

import difflib
import re
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...runtime.errors import RidgeliftError, about
from .certificate import Certificate
from .presets import PRESETS, designed
from .profile import Profile

_OPTIONAL = {
    "transition",
    "beta_0",
    "r2L",
    "a",
    "b1",
    "b2",
    "bK",
    "bA",
    "altitude",
    "wind_factor",
    "gate_factor",
}
# A certificate has more figures than the shape has freedoms: l1 and l2 follow from the angles and r_L.
_UNUSED = {"id", "name", "l1", "l2", "check", "official"}
_LARGEST_FILE = 1_000_000


def find_hill(wanted: str) -> tuple[str, Certificate]:
    """The name and the certificate for "granasen_hs140", "HS120" or "hill.toml"."""
    if (word := wanted.strip().lower()) in PRESETS:
        return PRESETS[word]
    if size := re.fullmatch(r"(?:hs ?)?(\d+(?:\.\d+)?)", word):
        return f"HS{size[1]}", designed(float(size[1]))
    path = Path(wanted)
    with about(wanted):
        if not path.is_file():
            near = difflib.get_close_matches(word, PRESETS, 3, 0.5) or PRESETS
            hint = (
                "" if path.suffix else f", and no such hill; try {', '.join(near)}, or a size such as HS120"
            )
            raise RidgeliftError(f"there is no such file{hint}")
        return _read(path)


def _read(path: Path) -> tuple[str, Certificate]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise RidgeliftError("it is over 1 MB, so it is not a certificate")
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise RidgeliftError("it is not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RidgeliftError(f"it is not valid TOML: {error}") from error
    except OSError as error:
        raise RidgeliftError(error.strerror or str(error)) from error
    certificate = _certificate_of(written)
    Profile(certificate)
    return str(written.get("name") or path.stem), certificate


def _certificate_of(written: dict[str, Any]) -> Certificate:
    declared = Certificate.declared()
    names, values = {name.lower(): name for name in declared}, {}
    for key, value in written.items():
        if key.lower() in _UNUSED:
            continue
        if not (name := names.get(key.lower())):
            near = [names[each] for each in difflib.get_close_matches(key.lower(), names, 1)]
            raise RidgeliftError(f"a certificate has no {key!r}" + (f"; is it {near[0]}?" if near else ""))
        if name in values:
            raise RidgeliftError(f"{name} is given twice")
        values[name] = _value_of(name, value, type(declared[name].default))
    if missing := [name for name in declared if name not in values and name not in _OPTIONAL]:
        raise RidgeliftError(f"it lacks {', '.join(missing)}")
    return Certificate(**{"beta_0": values["beta_P"] / 6, "r2L": values["r2"]} | values)


def _value_of(name: str, value: Any, kind: type) -> Any:
    if kind is str:
        return str(value).strip().upper()
    if isinstance(value, bool) or not isinstance(value, int | float) or (kind is int and value % 1):
        raise RidgeliftError(
            f"{name} must be a {'whole ' * (kind is int)}number without quotes, not {value!r}"
        )
    return kind(value)


def rounded(certificate: Certificate) -> Certificate:
    """Without the last digits that Blender's single precision gives."""
    values = asdict(certificate)
    values |= {name: round(value, 4) for name, value in values.items() if isinstance(value, float)}
    return Certificate(**values)
