"""Running a core function in a worker process, so that Blender neither waits for it nor dies with it."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ..core import progress
from ..core.errors import RidgeliftError
from ..core.terminal import progress_bar

PACKAGE = __name__.rsplit(".", 2)[0]
TERRAIN_WARM_UP = "surface.placed.warm_up"
_WORKER = Path(__file__).parent.parent / "core" / "worker.py"


def kernel_cache() -> dict[str, str]:
    """The variable that keeps compiled kernels out of an extension's own folder, which may be read-only."""
    if not PACKAGE.startswith("bl_ext."):
        return {}
    return {"NUMBA_CACHE_DIR": bpy.utils.extension_path_user(PACKAGE, path="kernels", create=True)}


class _Worker:
    def __init__(self, *warm_up: str) -> None:
        # Like Blender, the worker ignores the user's own Python variables.
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `end`)
        self.process = subprocess.Popen(
            [sys.executable, "-s", "-P", "-X", "utf8", _WORKER, PACKAGE, *warm_up],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=variables | kernel_cache() | {"PYTHONPATH": os.pathsep.join(sys.path)},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.log.close()


_standby: list[_Worker] = []


def stand_by(warm_up: str = TERRAIN_WARM_UP) -> None:
    """Start the next job's worker while the user thinks: loading libraries is most of a small job."""
    if not _standby:
        _standby.append(_Worker(warm_up))


def stand_down() -> None:
    while _standby:
        _standby.pop().end()


class Job:
    """One call of a function in `core`, named as "scan.las.read_scans". It starts at once."""

    def __init__(self, function: str, *arguments: object) -> None:
        self.function, self.stage, self.fraction = function, "Starting", 0.0
        self._outcome: tuple[str, Any] | None = None
        if _standby and _standby[0].process.poll() is not None:
            stand_down()
        self._worker = _standby.pop() if _standby else _Worker()
        self.process = self._worker.process
        self._thread = threading.Thread(target=self._converse, args=((function, arguments),), daemon=True)
        self._thread.start()

    def _converse(self, call: object) -> None:
        requests, replies = self.process.stdin, self.process.stdout
        assert requests and replies
        if sys.platform != "win32":  # Blender 4.3 would die of writing to a worker that has been ended.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
        # A pipe that breaks leaves no outcome, which `result` reports.
        with suppress(OSError, EOFError, pickle.UnpicklingError), requests, replies:
            pickle.dump(call, requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
            while (reply := pickle.load(replies))[0] == "progress":
                self.stage, self.fraction = reply[1]
            self._outcome = reply

    @property
    def is_done(self) -> bool:
        return not self._thread.is_alive()

    def result(self) -> Any:
        """Wait for the function's result. Its error, or the worker's death, raises `RidgeliftError`."""
        try:
            with progress_bar():
                while not self.is_done:
                    with progress.stage(self.stage, self.fraction, 1):
                        self._thread.join(0.1)
            if not self._outcome:
                raise RidgeliftError(self._cause_of_death())
        finally:
            self.cancel()
        kind, value = self._outcome
        if kind == "error":
            raise RidgeliftError(value)
        return value

    def cancel(self) -> None:
        self._worker.end()

    def _cause_of_death(self) -> str:
        status = self.process.wait()
        self._worker.log.seek(0)
        log = self._worker.log.read().decode(errors="replace").strip()
        if log:
            print(log, file=sys.stderr)
        cause = (
            f"it was ended by signal {-status}, perhaps for lack of memory"
            if status < 0
            else log.rpartition("\n")[2]
        )
        cause = cause or f"status {status}"
        return f"the worker stopped at the stage '{self.stage}', and nothing was changed: {cause}"
