"""Running a core function in a worker process, so that a crash in it is only an error for the caller.

A `Worker` is the process, which runs `worker.py`, and a `Job` is one call in it. They talk in pickles over
the worker's standard input and output. A request is (working folder, function, arguments, keywords, whether
to reply). The replies are any number of ("progress", (stage, fraction)), and then one ("result", value) or
("error", message).
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, Generic, NamedTuple, ParamSpec, TypeVar

from . import progress
from .errors import RidgeliftError

PACKAGE = __name__.rpartition(".core.")[0]  # "ridgelift", or "bl_ext.REPOSITORY.ridgelift" in Blender
_LOG_LINES = 200
_PIPE_BYTES = 1 << 20  # Large arrays cross a wide pipe much faster. This is Linux's usual limit.
_POLL_SECONDS = 0.1
_WORKER_FLAGS = "-s", "-P", "-X", "utf8"  # Neither the user's packages nor the script's folder is searched.
_WATCHDOG_FLAGS = "-I", "-S"  # It needs only the standard library.

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class WorkerDied(RidgeliftError):
    """The error for a worker that ended before it had answered."""


class _Request(NamedTuple):
    """One call for a worker to make."""

    folder: Path
    function: Callable[..., object]
    arguments: tuple[object, ...]
    keywords: dict[str, object]
    wants_reply: bool


class Worker:
    """A process that runs core functions. A second one, the watchdog, ends it if its owner dies."""

    def __init__(self, variables: Mapping[str, str] = {}) -> None:
        """Start the process, with these environment variables added."""
        # Like Blender, the worker ignores the user's own Python variables.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.process = _start_script(
            "worker.py",
            PACKAGE,
            _WORKER_FLAGS,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pipesize=_PIPE_BYTES,
            env={**inherited, **variables, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._watchdog = _start_script(
            "watchdog.py",
            self.process.pid,
            _WATCHDOG_FLAGS,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._log: deque[bytes] = deque(maxlen=_LOG_LINES)
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        self._warm_ups: set[Callable[[], None]] = set()  # those that it has been sent

    def warm_up(self, function: Callable[[], None]) -> None:
        """Have the worker call a function that loads what the next job needs, once, and do not wait."""
        if function not in self._warm_ups:
            self._warm_ups.add(function)
            request = _Request(Path(), function, arguments=(), keywords={}, wants_reply=False)
            self.send(request, read_replies=lambda _pipe: None).join()

    def send(self, request: _Request, read_replies: Callable[[IO[bytes]], None]) -> threading.Thread:
        """Return a running thread that sends a request, and then hands the reply pipe to `read_replies`.

        Any failure closes both pipes, which ends the worker.
        """
        requests, replies = self.process.stdin, self.process.stdout

        def exchange() -> None:
            assert requests and replies
            if sys.platform != "win32":  # Writing to a worker that has ended would kill Blender 4.3.
                signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
            with suppress(OSError, EOFError, pickle.UnpicklingError), ExitStack() as on_failure:
                on_failure.callback(requests.close)
                on_failure.callback(replies.close)
                pickle.dump(tuple(request), requests, pickle.HIGHEST_PROTOCOL)
                requests.flush()
                read_replies(replies)
                on_failure.pop_all()

        thread = threading.Thread(target=exchange, daemon=True)
        thread.start()
        return thread

    def end(self) -> None:
        """Kill the worker and its watchdog, and wait until they have gone."""
        for process in (self._watchdog, self.process):
            process.kill()
            process.wait()

    def final_log(self) -> str:
        """Wait for the process to end, and return the last lines that it printed."""
        self._log_reader.join()
        return b"".join(self._log).decode(errors="replace").strip()

    def _read_log(self) -> None:
        """Keep the last lines of the worker's standard error, until that closes."""
        assert self.process.stderr
        with self.process.stderr as lines:
            self._log.extend(lines)


class Job(Generic[Result]):
    """One call in a worker, which starts at once. The function is usually one of `core.tasks`."""

    def __init__(
        self,
        worker: Worker,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> None:
        self.stage = "Starting"  # what the job is doing, for a progress bar
        self.fraction = 0.0  # of the whole job that is done
        self.crash_log = ""  # what the worker printed last, if it died
        self.process = worker.process
        self._worker = worker
        self._outcome: tuple[str, Any] | None = None  # the last reply
        folder = Path()
        with suppress(FileNotFoundError):  # Ours may have changed since the worker started, or have gone.
            folder = Path.cwd()
        request = _Request(folder, function, arguments, keywords, wants_reply=True)
        self._thread = worker.send(request, self._read_replies)

    @property
    def is_done(self) -> bool:
        return not self._thread.is_alive()

    def result(self) -> Result:
        """Wait for the function, and return its result. Its error, or a crash, raises `RidgeliftError`."""
        try:
            while not self.is_done:
                with progress.stage(self.stage, self.fraction, 1):
                    self._thread.join(_POLL_SECONDS)
            if not self._outcome:
                raise WorkerDied(self._crash_message())
        except BaseException:
            self.cancel()
            raise
        self._release(self._worker)
        kind, value = self._outcome
        if kind == "error":
            raise RidgeliftError(value)
        return value

    def cancel(self) -> None:
        """Stop the job by ending its worker."""
        self._worker.end()

    def _read_replies(self, replies: IO[bytes]) -> None:
        """Follow the progress up to the last reply. A pipe that breaks leaves the job with no outcome."""
        while True:
            kind, value = pickle.load(replies)
            if kind != "progress":
                self._outcome = kind, value
                return
            self.stage, self.fraction = value

    def _release(self, worker: Worker) -> None:
        """End a worker that has answered. A subclass may keep it for the next job instead."""
        worker.end()

    def _crash_message(self) -> str:
        """Wait for the dead worker, keep its log, and return a line that tells the user why it stopped."""
        status = self.process.wait()
        self.crash_log = self._worker.final_log()
        if status < 0:
            cause = f"it was ended by signal {-status}, perhaps for lack of memory"
        else:
            last_line = self.crash_log.split("\n")[-1]
            cause = last_line or f"status {status}"
        return f"the worker stopped at the stage '{self.stage}', and nothing was changed: {cause}"


def _start_script(
    name: str, argument: object, python_flags: Sequence[str], **options: Any
) -> "subprocess.Popen[bytes]":
    """Return a process that runs one of this folder's scripts, out of reach of the terminal's Ctrl+C."""
    return subprocess.Popen(
        [sys.executable, *python_flags, Path(__file__).with_name(name), str(argument)],
        stdin=subprocess.PIPE,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        start_new_session=True,
        **options,
    )
