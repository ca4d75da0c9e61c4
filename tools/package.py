"""Build the extension's zip with the wheels of the lock file: python -m tools.package FOLDER [--all]."""

import json
import platform
import sys
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from .environment import CACHE, CHECKOUT, LOCKS, digest, made_once, package_files, run, say

_LOCK = LOCKS / "runtime.txt"


@dataclass(frozen=True)
class Target:
    system: str  # as in sys.platform
    machine: str
    wheel_tags: tuple[str, ...]
    pythons: tuple[str, ...]  # Blender's builds use 3.11 up to 5.0 and then 3.13; Debian sid's uses 3.14


def _linux(machine: str) -> Target:
    tags = tuple(
        f"manylinux{glibc}_{machine}" for glibc in ("_2_35", "_2_28", "_2_27", "_2_24", "_2_17", "2014")
    )
    return Target("linux", machine, tags, ("3.11", "3.13", "3.14"))


TARGETS = {
    "linux-x64": _linux("x86_64"),
    "linux-arm64": _linux("aarch64"),
    "windows-x64": Target("win32", "AMD64", ("win_amd64",), ("3.11", "3.13")),
    "macos-arm64": Target("darwin", "arm64", ("macosx_14_0_arm64",), ("3.11", "3.13")),
    "macos-x64": Target("darwin", "x86_64", ("macosx_13_0_x86_64",), ("3.11",)),
}


def wheels_for(name: str) -> list[Path]:
    target, folder = TARGETS[name], CACHE / "wheels" / f"{name}-{digest([_LOCK])}"
    locked = [Requirement(line) for line in _LOCK.read_text().splitlines() if not line.startswith("#")]

    def download() -> None:
        say(f"downloading the wheels for {name}")
        for python in target.pythons:
            # pip would judge markers by this machine.
            facts = {
                "python_version": python,
                "sys_platform": target.system,
                "platform_machine": target.machine,
            }
            pins = [
                f"{each.name}{each.specifier}"
                for each in locked
                if not each.marker or each.marker.evaluate(facts)
            ]
            tags = [f"--platform={tag}" for tag in target.wheel_tags]
            options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
            run(sys.executable, "-m", "pip", "download", *options, *tags, *pins)

    return sorted(made_once(folder, repr(target), download).glob("*.whl"))


def build_zip(name: str, folder: Path) -> Path:
    manifest, wheels = (CHECKOUT / "blender_manifest.toml").read_text(), wheels_for(name)
    listed = json.dumps([f"./wheels/{wheel.name}" for wheel in wheels], indent=2)
    path = folder / f"ridgelift-{tomllib.loads(manifest)['version']}-{name}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", f'platforms = ["{name}"]\nwheels = {listed}\n{manifest}')
        for file in package_files():
            archive.write(file, file.relative_to(CHECKOUT))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


def main(folder: str, *flags: str) -> None:
    here = sys.platform, platform.machine()
    names = [
        name
        for name, target in TARGETS.items()
        if "--all" in flags or (target.system, target.machine) == here
    ]
    if not names:
        sys.exit(f"Ridgelift has no build for {' on '.join(here)}.")
    for name in names:
        print(build_zip(name, Path(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
