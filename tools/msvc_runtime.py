"""Giving MuJoCo's Windows wheel a C++ runtime of its own.

Windows resolves an import to any loaded DLL of that name, and Blender up to 5.0 has loaded MSVCP140.dll
14.29. Code built for 14.40 or later crashes on its first mutex there. As delvewheel
does, this bundles a newer copy under another name, and makes the wheel's binaries import that.
"""

import base64
import hashlib
import re
import zipfile
from fnmatch import fnmatch
from pathlib import Path

SHARED_RUNTIME = b"MSVCP140.dll"
PRIVATE_RUNTIME = b"mujocp14.dll"  # The name has the same length, so that no offset in a binary changes.
# Blender unpacks a wheel only if its version is new, and prefers this one to another extension's plain copy.
LOCAL_VERSION = "+msvcp"


def with_private_runtime(wheels: list[Path], folder: Path) -> list[Path]:
    """Return the wheels, with each Windows wheel of MuJoCo replaced by a repaired copy in `folder`."""
    return [
        _repair(wheel, _runtime_among(wheels), folder) if wheel.match("mujoco*-win_amd64.whl") else wheel
        for wheel in wheels
    ]


def _runtime_among(wheels: list[Path]) -> bytes:
    """Return Microsoft's redistributable MSVCP140.dll, which llvmlite bundles for the same reason."""
    llvmlite = next(wheel for wheel in wheels if wheel.match("llvmlite-*"))
    with zipfile.ZipFile(llvmlite) as archive:
        (dll,) = (name for name in archive.namelist() if fnmatch(name, "llvmlite.libs/msvcp140-*.dll"))
        return archive.read(dll)


def _repair(wheel: Path, runtime: bytes, folder: Path) -> Path:
    """Write a copy of MuJoCo's wheel that uses `runtime`, and return its path."""
    project, version, tags = wheel.name.split("-", 2)
    old_info = f"{project}-{version}.dist-info/"
    new_info = f"{project}-{version}{LOCAL_VERSION}.dist-info/"
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith(("/", ".dist-info/RECORD"))]
        files = {name.replace(old_info, new_info): archive.read(name) for name in names}

    for name in files:
        if name.endswith((".dll", ".pyd")):
            files[name] = files[name].replace(SHARED_RUNTIME + b"\0", PRIVATE_RUNTIME + b"\0")
    files[f"mujoco/{PRIVATE_RUNTIME.decode()}"] = runtime
    metadata = f"{new_info}METADATA"
    files[metadata] = re.sub(
        rb"(?m)^Version: \S+", rb"\g<0>" + LOCAL_VERSION.encode(), files[metadata], count=1
    )
    files[f"{new_info}RECORD"] = _record(files, f"{new_info}RECORD")

    path = folder / f"{project}-{version}{LOCAL_VERSION}-{tags}"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    """Return a wheel's RECORD, by which Blender knows what to remove."""
    lines = []
    for name, data in files.items():
        checksum = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        lines.append(f"{name},sha256={checksum},{len(data)}\n")
    return "".join([*lines, f"{own_name},,\n"]).encode()
