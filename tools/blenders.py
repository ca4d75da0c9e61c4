"""Finding or installing a Blender, and running it with this checkout's extension.

A Blender is the user's own, the `bpy` module from PyPI, or Debian's package in a root folder of its own.
Only Debian's can have a virtual screen or headset.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .environment import (
    CACHE,
    CHECKOUT,
    LOCKS,
    SHARED,
    SetupError,
    checkout_cache,
    digest,
    made_once,
    package_files,
    python_with,
    run,
    say,
)

_TOOLS = CHECKOUT / "tools"
_OLDEST = (4, 3)
_BPY_PYTHONS = (3, 11), (3, 13)  # the versions for which `bpy` has wheels
_MAX_PATH_LENGTH = 1000  # A longer word of a command line is taken for a script.
_ERROR_TAIL = 500  # characters
_INSTALL_FOLDERS = (
    ("/Applications", "Blender*.app/Contents/MacOS/Blender"),
    ("C:/Program Files/Blender Foundation", "Blender*/blender.exe"),
    ("/opt", "blender*/blender"),
    ("/snap/bin", "blender"),
)


@dataclass(frozen=True)
class Blender:
    """One installed Blender, which is run with a profile of its own."""

    name: str  # "own", "bpy", or a Debian suite such as "sid"
    origin: str  # where it comes from, for messages
    program: tuple[str, ...]  # the words that start it
    version: tuple[int, ...]
    debian_root: Path | None = None  # the root folder in which Debian's package is installed

    def __str__(self) -> str:
        return f"Blender {'.'.join(map(str, self.version))} ({self.origin})"

    def command(self, *arguments: str | Path, screen: str = "") -> list[str]:
        """Return the command line that runs this Blender, after installing the current extension in it.

        `screen` is "display" for a virtual screen, or "headset" for a virtual headset as well.
        """
        made_once(self._profile / "installed", _source_stamp(), self._install)
        return self._command(arguments, screen)

    def environment(self) -> dict[str, str]:
        """Return the variables to run it with. They keep it from the user's preferences and extensions."""
        for_source = "PYTHONPATH", "MYPYPATH", "NUMBA_CACHE_DIR"
        variables = {name: value for name, value in os.environ.items() if name not in for_source}
        return variables | {"BLENDER_USER_RESOURCES": str(self._profile)}

    def call(self, *arguments: str | Path, screen: str = "") -> int:
        """Return the exit status after running this Blender with these arguments."""
        return subprocess.call(self.command(*arguments, screen=screen), env=self.environment())

    @property
    def _profile(self) -> Path:
        return checkout_cache() / f"profile-{self.name}-{'.'.join(map(str, self.version))}"

    def _install(self) -> None:
        """Install over any earlier version, as a user's update does, so that compiled kernels are kept."""
        say(f"installing the extension in {self}")
        install = "-c", "extension", "install-file", "-r", "user_default", "-e", extension_zip()
        run(*self._command(install), env=self.environment())

    def _command(self, arguments: Sequence[str | Path], screen: str = "") -> list[str]:
        """Return the command line, without installing the extension."""
        words = [*self.program, *map(str, arguments)]
        if not self.debian_root:
            if screen:
                raise SetupError(
                    "the virtual screen and headset need Debian's Blender, and so Linux and root"
                )
            return words
        if screen:
            options = ["--headset"] if screen == "headset" else []
            words = [str(_TOOLS / "with-display"), *options, *words]
        return in_debian(self.debian_root, words)


def in_debian(root: Path, words: Sequence[str]) -> list[str]:
    """Return the command line that runs these words inside a Debian root.

    The checkout, the cache, the shared data, the current and temporary folders, and the folder of each path
    among the words are visible there. The root keeps its own system folders.
    """
    named = (
        Path(word).resolve().parent
        for word in words
        if os.sep in word and len(word) < _MAX_PATH_LENGTH and "\n" not in word
    )
    wanted = {Path(tempfile.gettempdir()), Path.cwd(), CHECKOUT, SHARED, SHARED.resolve(), CACHE, *named}
    system = [Path(folder) for folder in ("/usr", "/etc", "/dev", "/proc", "/sys")]
    folders = sorted(
        str(folder)
        for folder in wanted
        if os.path.isdir(folder) and folder != Path("/") and not any(map(folder.is_relative_to, system))  # noqa: PTH112
    )
    return [str(_TOOLS / "debian-root"), "enter", str(root), *folders, "--", *words]


def _source_stamp() -> str:
    """Return a digest that changes whenever the extension's zip would."""
    return digest([*package_files(), CHECKOUT / "blender_manifest.toml", LOCKS / "runtime.txt"])


def extension_zip() -> Path:
    """Return the path of this checkout's zip for this platform, which is rebuilt if it is out of date."""
    folder = checkout_cache() / "zip"
    made_once(folder, _source_stamp(), lambda: run(python_with("dev"), "-m", "tools.package", folder))
    return next(folder.glob("*.zip"))


def _version_printed_by(*command: str) -> tuple[int, ...]:
    """Return the version of Blender that a command prints, or raise `SetupError` if it prints none."""
    done = subprocess.run(command, capture_output=True, text=True)
    match = re.search(r"Blender (\d+)\.(\d+)\.(\d+)", done.stdout)
    if not match:
        raise SetupError(f"{command[0]} does not start: {done.stderr.strip()[-_ERROR_TAIL:]}")
    return tuple(map(int, match.groups()))


def users_blender() -> Blender | None:
    """Return $BLENDER, or else the newest on the PATH or in the usual folders, unless it is too old."""
    chosen = os.environ.get("BLENDER")
    if chosen and not shutil.which(chosen):
        raise SetupError(f"$BLENDER names {chosen}, which is not a program")
    installed = [str(path) for folder, pattern in _INSTALL_FOLDERS for path in Path(folder).glob(pattern)]
    paths = [chosen] if chosen else filter(None, [shutil.which("blender"), *installed])
    candidates = [Blender("own", path, (path,), _version_printed_by(path, "--version")) for path in paths]
    newest = max(candidates, key=lambda blender: blender.version, default=None)
    if newest and newest.version < _OLDEST:
        say(f"passing over {newest}: Ridgelift needs 4.3 or newer")
        return None
    return newest


def bpy_module() -> Blender | None:
    """Return Blender as a Python module, installed on first use, or None where it has no wheel.

    Its wheels are for Python 3.11 and 3.13 only, and not for Linux on ARM.
    """
    if sys.platform == "linux" and platform.machine() != "x86_64":
        return None
    running = [sys.executable] if sys.version_info[:2] in _BPY_PYTHONS else []
    for base in [*running, *filter(None, map(shutil.which, ("python3.13", "python3.11")))]:
        try:
            python = str(python_with("bpy", base))
            version = _version_printed_by(
                python, "-c", "import bpy; print('Blender', bpy.app.version_string)"
            )
        except (SetupError, subprocess.CalledProcessError) as error:
            say(f"the bpy wheel is of no use with {base}: {error}")
        else:
            return Blender("bpy", "the bpy wheel", (python, str(_TOOLS / "bpy_program.py")), version)
    return None


def can_use_debian() -> bool:
    """Return whether a Debian root can be made and entered, which needs Linux and the root user."""
    return sys.platform == "linux" and os.geteuid() == 0


@cache  # A failed installation takes minutes, and is not worth repeating.
def debian(suite: str) -> Blender | None:
    """Return a Debian suite's Blender, installed on first use. A failure is reported, and returns None."""
    root = CACHE / f"debian-{suite}"

    def create() -> None:
        say(f"installing Debian {suite}'s Blender into {root} (about two minutes and 2 GB)")
        run(_TOOLS / "debian-root", "create", suite, root)

    try:
        made_once(root, digest([_TOOLS / "debian-root"]), create)
        version = _version_printed_by(*in_debian(root, ["blender", "--version"]))
    except SetupError as error:
        rule = "!" * 100
        shout = f"!! DEBIAN {suite.upper()}'S BLENDER COULD NOT BE INSTALLED. Going on without it."
        say("\n".join([str(error), rule, shout, rule]))
        return None
    return Blender(suite, f"Debian {suite}", ("blender",), version, root)


def newest_debian() -> Blender | None:
    """Return Debian sid's Blender, or else trixie's, or None if neither can be had."""
    return (debian("sid") or debian("trixie")) if can_use_debian() else None


def required(blender: Blender | None) -> Blender:
    """Return the Blender, or raise `SetupError` if it is None."""
    if not blender:
        raise SetupError(
            "no Blender is available. Install 4.3 or newer and put it on the PATH or in $BLENDER."
        )
    return blender


def for_demo() -> Blender:
    """Return the Blender that needs the least setting up."""
    return required(users_blender() or bpy_module() or newest_debian())


def for_tests() -> list[Blender]:
    """Return the Blenders to test in: both of Debian's where possible, and otherwise any one."""
    debians = [debian("trixie"), debian("sid")] if can_use_debian() else []
    return [blender for blender in debians if blender] or [required(users_blender() or bpy_module())]


def newest() -> Blender:
    """Return $BLENDER, or else the newer of the user's and Debian's, or else the `bpy` module."""
    if os.environ.get("BLENDER"):
        return required(users_blender())
    programs = filter(None, [users_blender(), newest_debian()])
    return required(max(programs, key=lambda blender: blender.version, default=None) or bpy_module())
