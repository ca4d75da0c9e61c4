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
_BLENDERS_OWN = {"numpy", "charset-normalizer"}
# Only Open3D's compiled core is loaded. What it asks for is for its viewers and its machine learning.
_WITHOUT_REQUIREMENTS = {"open3d", "open3d-cpu"}


@dataclass(frozen=True)
class Target:
    system: str  # as in sys.platform
    machine: str
    wheel_tags: tuple[str, ...]
    pythons: tuple[str, ...]  # Blender's builds use 3.11 up to 5.0 and then 3.13; Debian sid's uses 3.14

    def needs(self, requirements: list[str], python: str) -> list[Requirement]:
        """Those that hold there. pip would judge their markers by this machine."""
        facts = {
            "python_version": python,
            "python_full_version": f"{python}.7",
            "sys_platform": self.system,
            "platform_system": {"win32": "Windows"}.get(self.system, self.system.title()),
            "os_name": "nt" if self.system == "win32" else "posix",
            "platform_machine": self.machine,
        }
        parsed = map(Requirement, requirements)
        return [each for each in parsed if not each.marker or each.marker.evaluate(facts)]

    def can_load(self, wheel: Path, python: str) -> bool:
        version = tuple(map(int, python.split(".")))
        abi = f"cp{python.replace('.', '')}"
        known = {
            *tags.cpython_tags(version, [abi], self.wheel_tags),
            *tags.compatible_tags(version, abi, self.wheel_tags),
        }
        return bool(known & parse_wheel_filename(wheel.name)[3])


def _linux(machine: str) -> Target:
    glibcs = "_2_35", "_2_28", "_2_27", "_2_24", "_2_17", "2014"
    platforms = tuple(f"manylinux{each}_{machine}" for each in glibcs)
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
    return [line for line in _LOCK.read_text().splitlines() if not line.startswith("#")]


def wheels_for(name: str) -> list[Path]:
    target, folder = TARGETS[name], CACHE / "wheels" / f"{name}-{digest([_LOCK])}"

    def download() -> None:
        say(f"downloading the wheels for {name}")
        for python in target.pythons:
            pins = [f"{each.name}{each.specifier}" for each in target.needs(locked(), python)]
            platforms = [f"--platform={tag}" for tag in target.wheel_tags]
            options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
            run(sys.executable, "-m", "pip", "download", *options, *platforms, *pins)

    return sorted(made_once(folder, repr(target), download).glob("*.whl"))


def _distribution(wheel: Path) -> PathDistribution:
    info = next(each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info"))
    return PathDistribution(info)


def gaps(target: Target, wheels: list[Path]) -> Iterator[str]:
    """What Ridgelift or a wheel requires under some Python, and no wheel that loads there provides."""
    own = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    for python in target.pythons:
        loaded = [_distribution(each) for each in wheels if target.can_load(each, python)]
        versions: dict[str, str] = {canonicalize_name(each.name): each.version for each in loaded}
        asked = {canonicalize_name(each.name): each.requires or [] for each in loaded} | {"Ridgelift": own}
        for asker in sorted(asked.keys() - _WITHOUT_REQUIREMENTS):
            for need in target.needs(asked[asker], python):
                name = canonicalize_name(need.name)
                if name not in _BLENDERS_OWN and not (name in versions and versions[name] in need.specifier):
                    yield f"Python {python}: {asker} needs {need.name}{need.specifier}"
