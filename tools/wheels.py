"""The wheels that each platform's zip bundles, and the check that they are complete."""

import sys
import tomllib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from .environment import CACHE, CHECKOUT, LOCKS, digest, made_once, run, say

_LOCK = LOCKS / "runtime.txt"
_BLENDERS_OWN = {"numpy", "charset-normalizer"}  # Blender ships these, so they are not bundled.
# Only Open3D's compiled core is loaded. Its requirements are for its viewers and its machine learning.
_WITHOUT_REQUIREMENTS = {"open3d", "open3d-cpu"}


@dataclass(frozen=True)
class Target:
    """A platform for which a zip is built."""

    system: str  # as in sys.platform
    machine: str  # as in platform.machine()
    wheel_tags: tuple[str, ...]  # the platform tags of the wheels that load there
    pythons: tuple[str, ...]  # Blender's builds use 3.11 up to 5.0 and then 3.13; Debian sid's uses 3.14

    def needs(self, requirements: list[str], python: str) -> list[Requirement]:
        """Return the requirements that apply on this platform with this version of Python.

        pip would evaluate their markers for the machine that it runs on instead.
        """
        facts = {
            "python_version": python,
            "python_full_version": f"{python}.7",
            "sys_platform": self.system,
            "platform_system": {"win32": "Windows"}.get(self.system, self.system.title()),
            "os_name": "nt" if self.system == "win32" else "posix",
            "platform_machine": self.machine,
        }
        parsed = map(Requirement, requirements)
        return [need for need in parsed if not need.marker or need.marker.evaluate(facts)]

    def can_load(self, wheel: Path, python: str) -> bool:
        """Return whether a wheel's tags suit this platform with this version of Python."""
        version = tuple(map(int, python.split(".")))
        abi = f"cp{python.replace('.', '')}"
        known = {
            *tags.cpython_tags(version, [abi], self.wheel_tags),
            *tags.compatible_tags(version, abi, self.wheel_tags),
        }
        *_, wheel_tags = parse_wheel_filename(wheel.name)
        return bool(known & wheel_tags)


def _linux(machine: str) -> Target:
    glibcs = "_2_35", "_2_28", "_2_27", "_2_24", "_2_17", "2014"
    platforms = tuple(f"manylinux{glibc}_{machine}" for glibc in glibcs)
    return Target("linux", machine, platforms, ("3.11", "3.13", "3.14"))


def _macos(release: int, machine: str, *pythons: str) -> Target:
    return Target("darwin", machine, tuple(tags.mac_platforms((release, 0), machine)), pythons)


TARGETS = {
    "linux-x64": _linux("x86_64"),
    "linux-arm64": _linux("aarch64"),
    "windows-x64": Target("win32", "AMD64", ("win_amd64",), ("3.11", "3.13")),
    "macos-arm64": _macos(14, "arm64", "3.11", "3.13"),
    "macos-x64": _macos(13, "x86_64", "3.11"),
}


def locked() -> list[str]:
    """Return the pinned requirements of the wheels that are bundled."""
    return [line for line in _LOCK.read_text().splitlines() if not line.startswith("#")]


def wheels_for(name: str) -> list[Path]:
    """Return a platform's wheels for all its versions of Python. They are downloaded on first use."""
    target = TARGETS[name]
    folder = CACHE / "wheels" / f"{name}-{digest([_LOCK])}"

    def download() -> None:
        say(f"downloading the wheels for {name}")
        for python in target.pythons:
            pins = [f"{need.name}{need.specifier}" for need in target.needs(locked(), python)]
            platforms = [f"--platform={tag}" for tag in target.wheel_tags]
            options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
            run(sys.executable, "-m", "pip", "download", *options, *platforms, *pins)

    return sorted(made_once(folder, repr(target), download).glob("*.whl"))


def _distribution(wheel: Path) -> PathDistribution:
    """Return a wheel's metadata, read without unpacking it."""
    info = next(entry for entry in zipfile.Path(wheel).iterdir() if entry.name.endswith(".dist-info"))
    return PathDistribution(info)


def gaps(target: Target, wheels: list[Path]) -> Iterator[str]:
    """Yield a message for each requirement, of Ridgelift or of a wheel, that no loadable wheel meets."""
    dependencies = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    for python in target.pythons:
        loadable = [_distribution(wheel) for wheel in wheels if target.can_load(wheel, python)]
        packages: dict[str, PathDistribution] = {
            canonicalize_name(package.name): package for package in loadable
        }
        requirements = {name: package.requires or [] for name, package in packages.items()}
        requirements["Ridgelift"] = dependencies
        for dependent in sorted(requirements.keys() - _WITHOUT_REQUIREMENTS):
            for need in target.needs(requirements[dependent], python):
                name = canonicalize_name(need.name)
                is_bundled = name in packages and packages[name].version in need.specifier
                if not is_bundled and name not in _BLENDERS_OWN:
                    yield f"Python {python}: {dependent} needs {need.name}{need.specifier}"
