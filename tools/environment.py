"""The cache outside the checkout, and the Python environments in it."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable
from ctypes.util import find_library
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"
LOCKS = CHECKOUT / "tools" / "locks"
CACHE = Path(
    os.environ.get("RIDGELIFT_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ridgelift"
).resolve()
PACKAGE_FOLDERS = ("addon", "cli", "core", "operators", "sample_scenes")
_OUTPUT_TAIL = 3000  # characters of a failed step's output that are shown
_DIGEST_LENGTH = 12  # hexadecimal digits


class SetupError(Exception):
    """Something that the machine lacks, in words for the person who ran dev.py."""


def say(message: str) -> None:
    """Print a message to standard error, marked as coming from dev.py."""
    print(f"dev.py: {message}", file=sys.stderr, flush=True)


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    """Run a set-up step quietly, and show the end of its output if it fails."""
    done = subprocess.run(command, env=env, cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        output = done.stdout.decode(errors="replace")[-_OUTPUT_TAIL:]
        raise SetupError(f"this failed: {' '.join(map(str, command))}\n{output}")


def digest(files: Iterable[Path]) -> str:
    """Return a short hash of the files' names and contents."""
    contents = b"".join(file.name.encode() + file.read_bytes() for file in files)
    return hashlib.sha256(contents).hexdigest()[:_DIGEST_LENGTH]


def package_files() -> list[Path]:
    """Return the files that go into the extension, except its manifest."""
    sources = (file for folder in PACKAGE_FOLDERS for file in (CHECKOUT / folder).rglob("*.py"))
    return [CHECKOUT / "__init__.py", CHECKOUT / "LICENSE", CHECKOUT / "THIRD-PARTY.md", *sorted(sources)]


def made_once(folder: Path, stamp: str, make: Callable[[], None]) -> Path:
    """Return `folder`, emptied and filled by `make` unless a finished run with this stamp already did so."""
    marker = folder / "ridgelift-stamp"
    if not (marker.exists() and marker.read_text() == stamp):
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        make()
        marker.write_text(stamp)
    return folder


def checkout_cache() -> Path:
    """Return the cache folder for what depends on this checkout, and delete those of deleted checkouts."""
    parent = CACHE / "checkouts"
    for record in parent.glob("*/path"):
        if not Path(record.read_text()).exists():
            shutil.rmtree(record.parent)
    folder = parent / hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:_DIGEST_LENGTH]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "path").write_text(str(CHECKOUT))
    return folder


def python_with(lock: str, base: str = sys.executable) -> Path:
    """Return the Python of a virtual environment that holds the packages of a file in tools/locks.

    The environment is made from the Python `base` on first use, and again when the file changes.
    """
    version = subprocess.check_output(
        [base, "-c", "import sys; print(*sys.version_info[:2], sep='.')"], text=True
    )
    locks_digest = digest([LOCKS / f"{lock}.txt", LOCKS / "runtime.txt"])
    folder = CACHE / "python" / f"{lock}-{version.strip()}-{locks_digest}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def install() -> None:
        say(f"installing the {lock} packages into {folder}")
        run(base, "-m", "venv", folder)
        _install(lock, python)

    if not python.exists():  # Also when the Python that it links to has gone.
        shutil.rmtree(folder, ignore_errors=True)
    made_once(folder, "installed", install)
    return python


def link_into_this_python() -> Path:
    """Install the development packages in the running Python, link the checkout there, and return the link.

    The repository's root is the package, which `pip install -e` cannot handle.
    """
    if sys.prefix == sys.base_prefix:
        raise SetupError("make and activate a virtual environment first")
    _install("dev", sys.executable)
    link = Path(sysconfig.get_path("purelib"), "ridgelift")
    if not link.exists():
        link.symlink_to(CHECKOUT, target_is_directory=True)
    if link.resolve() != CHECKOUT:
        raise SetupError(f"{link} is another copy of Ridgelift: uninstall or delete it first")
    return link


def _install(lock: str, python: str | Path) -> None:
    """Install the packages of a file in tools/locks into this Python."""
    run(python, "-m", "pip", "install", "-r", LOCKS / f"{lock}.txt")
    if lock != "bpy":  # The bundled wheels are installed without their dependencies, as Blender does.
        run(python, "-m", "pip", "install", "--no-deps", "-r", LOCKS / "runtime.txt")


def install_open3ds_libraries() -> None:
    """Install the system libraries that Open3D needs, if they are missing, as on a bare Linux server."""
    if sys.platform == "linux" and not all(map(find_library, ("EGL", "GL", "gfortran"))):
        if os.geteuid() or not shutil.which("apt-get"):
            raise SetupError("Open3D needs libEGL, libGL and libgfortran: please install them")
        say("installing libEGL, libGL and libgfortran")
        run("apt-get", "update")
        run("apt-get", "install", "-y", "--no-install-recommends", "libegl1", "libgl1", "libgfortran5")


def source_environment() -> dict[str, str]:
    """Return the variables under which `import ridgelift` finds a copy of this checkout's source.

    The repository's root is the package, so it cannot be installed in place. Compiled kernels are kept
    apart from the copy, so that an edit compiles only what it affects.
    """
    folder = checkout_cache() / "source"
    files = [*package_files(), CHECKOUT / "blender_manifest.toml"]

    def copy() -> None:
        for file in files:
            target = folder / "ridgelift" / file.relative_to(CHECKOUT)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)

    made_once(folder, digest(files), copy)
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return variables | {
        "PYTHONPATH": os.pathsep.join([str(folder), str(CHECKOUT)]),
        "MYPYPATH": str(folder),
        "NUMBA_CACHE_DIR": str(checkout_cache() / "kernels"),
    }
