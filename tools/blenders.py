"""Finding or installing a Blender, and running it with this checkout's extension."""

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
_INSTALL_FOLDERS = (
    ("/Applications", "Blender*.app/Contents/MacOS/Blender"),
    ("C:/Program Files/Blender Foundation", "Blender*/blender.exe"),
    ("/opt", "blender*/blender"),
    ("/snap/bin", "blender"),
)


@dataclass(frozen=True)
class Blender:
    name: str
    origin: str
    program: tuple[str, ...]
    version: tuple[int, ...]
    debian_root: Path | None = None

    def __str__(self) -> str:
        return f"Blender {'.'.join(map(str, self.version))} ({self.origin})"

    def command(self, *arguments: str | Path, screen: str = "") -> list[str]:
        """The command line that runs this Blender with the extension. `screen` is "display" or "headset"."""
        made_once(self._profile / "installed", _source_stamp(), self._install)
        return self._command(arguments, screen)

    def environment(self) -> dict[str, str]:
        """A profile of its own leaves the user's preferences and extensions alone."""
        for_source = "PYTHONPATH", "MYPYPATH", "NUMBA_CACHE_DIR"
        variables = {name: value for name, value in os.environ.items() if name not in for_source}
        return variables | {"BLENDER_USER_RESOURCES": str(self._profile)}

    def call(self, *arguments: str | Path, screen: str = "") -> int:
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
        words = [*self.program, *map(str, arguments)]
        if not self.debian_root:
            if screen:
                raise SetupError(
                    "the virtual screen and headset need Debian's Blender, and so Linux and root"
                )
            return words
        if screen:
            words = [str(_TOOLS / "with-display"), *(["--headset"] if screen == "headset" else []), *words]
        return _in_debian(self.debian_root, words)


def _in_debian(root: Path, words: Sequence[str]) -> list[str]:
    named = (
        Path(word).resolve().parent
        for word in words
        if os.sep in word and len(word) < 1000 and "\n" not in word
    )
    wanted = {Path(tempfile.gettempdir()), Path.cwd(), CHECKOUT, SHARED, SHARED.resolve(), CACHE, *named}
    system = [Path(each) for each in ("/usr", "/etc", "/dev", "/proc", "/sys")]
    folders = sorted(
        str(folder)
        for folder in wanted
        if os.path.isdir(folder) and folder != Path("/") and not any(map(folder.is_relative_to, system))  # noqa: PTH112
    )
    return [str(_TOOLS / "debian-root"), "enter", str(root), *folders, "--", *words]


def _source_stamp() -> str:
    return digest([*package_files(), CHECKOUT / "blender_manifest.toml", LOCKS / "runtime.txt"])


def extension_zip() -> Path:
    folder = checkout_cache() / "zip"
    made_once(folder, _source_stamp(), lambda: run(python_with("dev"), "-m", "tools.package", folder))
    return next(folder.glob("*.zip"))


def _version_printed_by(*command: str) -> tuple[int, ...]:
    done = subprocess.run(command, capture_output=True, text=True)
    found = re.search(r"Blender (\d+)\.(\d+)\.(\d+)", done.stdout)
    if not found:
        raise SetupError(f"{command[0]} does not start: {done.stderr.strip()[-500:]}")
    return tuple(map(int, found.groups()))


def users_blender() -> Blender | None:
    """$BLENDER, or else the newest on the PATH or in the usual folders."""
    chosen = os.environ.get("BLENDER")
    if chosen and not shutil.which(chosen):
        raise SetupError(f"$BLENDER names {chosen}, which is not a program")
    installed = [str(path) for folder, pattern in _INSTALL_FOLDERS for path in Path(folder).glob(pattern)]
    paths = [chosen] if chosen else filter(None, [shutil.which("blender"), *installed])
    found = [Blender("own", path, (path,), _version_printed_by(path, "--version")) for path in paths]
    newest = max(found, key=lambda blender: blender.version, default=None)
    if newest and newest.version < _OLDEST:
        say(f"passing over {newest}: Ridgelift needs 4.3 or newer")
        return None
    return newest


def bpy_module() -> Blender | None:
    """Blender as a Python module. Its wheels are for Python 3.11 and 3.13 only, and not for Linux on ARM."""
    if sys.platform == "linux" and platform.machine() != "x86_64":
        return None
    own = [sys.executable] if sys.version_info[:2] in ((3, 11), (3, 13)) else []
    for base in [*own, *filter(None, map(shutil.which, ("python3.13", "python3.11")))]:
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
    return sys.platform == "linux" and os.geteuid() == 0


@cache  # A failed installation takes minutes, and is not worth repeating.
def debian(suite: str) -> Blender | None:
    """Debian's Blender, installed on first use. A failure is reported loudly, and gives None."""
    root = CACHE / f"debian-{suite}"

    def create() -> None:
        say(f"installing Debian {suite}'s Blender into {root} (about two minutes and 2 GB)")
        run(_TOOLS / "debian-root", "create", suite, root)

    try:
        made_once(root, digest([_TOOLS / "debian-root"]), create)
        version = _version_printed_by(*_in_debian(root, ["blender", "--version"]))
    except SetupError as error:
        rule = "!" * 100
        shout = f"!! DEBIAN {suite.upper()}'S BLENDER COULD NOT BE INSTALLED. Going on without it."
        say("\n".join([str(error), rule, shout, rule]))
        return None
    return Blender(suite, f"Debian {suite}", ("blender",), version, root)


def newest_debian() -> Blender | None:
    return (debian("sid") or debian("trixie")) if can_use_debian() else None


def required(blender: Blender | None) -> Blender:
    if not blender:
        raise SetupError(
            "no Blender is available. Install 4.3 or newer and put it on the PATH or in $BLENDER."
        )
    return blender


def for_demo() -> Blender:
    return required(users_blender() or bpy_module() or newest_debian())


def for_tests() -> list[Blender]:
    debians = [debian("trixie"), debian("sid")] if can_use_debian() else []
    return [each for each in debians if each] or [required(users_blender() or bpy_module())]


def newest() -> Blender:
    if os.environ.get("BLENDER"):
        return required(users_blender())
    programs = filter(None, [users_blender(), newest_debian()])
    return required(max(programs, key=lambda blender: blender.version, default=None) or bpy_module())
