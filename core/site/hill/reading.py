"""Reading a ski hill's certificate, the figures that define its shape, from a preset, a size or a TOML file.

A file's keys are the fields of `Certificate`, which are the symbols of the FIS construction norm.
"""

import difflib
import re
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...runtime.errors import RidgeliftError, about
from .certificate import Certificate
from .presets import PRESETS, designed, usual_beta_0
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
# These keys are accepted and ignored. The arc lengths l1 and l2 follow from the angles and r_L.
_IGNORED = {"id", "name", "l1", "l2", "check", "official"}
_MAX_FILE_BYTES = 1_000_000
_SUGGESTIONS = 3  # of the presets that are offered for an unknown name
_MIN_SIMILARITY = 0.5


def find_hill(wanted: str) -> tuple[str, Certificate]:
    """Return the name and certificate of a preset ("granasen_hs140"), a size ("HS120") or a TOML file."""
    if (word := wanted.strip().lower()) in PRESETS:
        return PRESETS[word]
    if size := re.fullmatch(r"(?:hs ?)?(\d+(?:\.\d+)?)", word):
        return f"HS{size[1]}", designed(float(size[1]))  # a generic hill of this size, in metres
    path = Path(wanted)
    with about(wanted):  # This puts the name before any error's message.
        if not path.is_file():
            if path.suffix:
                raise RidgeliftError("there is no such file")
            near = difflib.get_close_matches(word, PRESETS, _SUGGESTIONS, _MIN_SIMILARITY) or PRESETS
            hint = f"try {', '.join(near)}, or a size such as HS120"
            raise RidgeliftError(f"there is no such file, and no such hill; {hint}")
        return _read_toml(path)


def _read_toml(path: Path) -> tuple[str, Certificate]:
    """Return the hill's name, which is by default the file's, and its checked certificate."""
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise RidgeliftError("it is over 1 MB, so it is not a certificate")
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise RidgeliftError("it is not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RidgeliftError(f"it is not valid TOML: {error}") from error
    except OSError as error:
        raise RidgeliftError(error.strerror or str(error)) from error
    certificate = _certificate_of(written)
    Profile(certificate)  # This checks that the figures agree.
    return str(written.get("name") or path.stem), certificate


def _certificate_of(written: dict[str, Any]) -> Certificate:
    """Return the certificate with these keys, which may be in upper or lower case."""
    declared = Certificate.declared()  # each field's declaration, by its name
    names = {name.lower(): name for name in declared}
    values = {}
    for key, value in written.items():
        if key.lower() in _IGNORED:
            continue
        if not (name := names.get(key.lower())):
            near = [names[match] for match in difflib.get_close_matches(key.lower(), names, 1)]
            raise RidgeliftError(f"a certificate has no {key!r}" + (f"; is it {near[0]}?" if near else ""))
        if name in values:
            raise RidgeliftError(f"{name} is given twice")
        values[name] = _value_of(name, value, type(declared[name].default))
    if missing := [name for name in declared if name not in values and name not in _OPTIONAL]:
        raise RidgeliftError(f"it lacks {', '.join(missing)}")
    # By default the knoll has its usual slope, and the curve to the outrun has the same radius at both ends.
    values.setdefault("beta_0", usual_beta_0(values["beta_P"]))
    values.setdefault("r2L", values["r2"])
    return Certificate(**values)


def _value_of(name: str, value: Any, kind: type) -> Any:
    """Return a TOML value as the type of its field, or refuse it."""
    if kind is str:
        return str(value).strip().upper()
    if isinstance(value, bool) or not isinstance(value, int | float) or (kind is int and value % 1):
        expected = "whole number" if kind is int else "number"
        raise RidgeliftError(f"{name} must be a {expected} without quotes, not {value!r}")
    return kind(value)


def rounded(certificate: Certificate) -> Certificate:
    """Return the certificate to four decimals, without the noise of Blender's single precision."""
    values = asdict(certificate)
    values |= {name: round(value, 4) for name, value in values.items() if isinstance(value, float)}
    return Certificate(**values)
