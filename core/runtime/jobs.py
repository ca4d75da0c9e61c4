"""Running a core function in a process of its own, whose crash is only an error."""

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
from typing import IO, Any, Generic, ParamSpec, TypeVar

from . import progress
from .errors import RidgeliftError

PACKAGE = __name__.rpartition(".core.")[0]
_LOG_LINES = 200

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class WorkerDied(RidgeliftError):
    pass


def _start_script(
    name: str, argument: object, flags: Sequence[str], **options: Any
) -> "subprocess.Popen[bytes]":
    """Return a process that runs one of this folder's scripts, out of reach of the terminal's Ctrl+C."""
    return subprocess.Popen(
        [sys.executable, *flags, Path(__file__).with_name(name), str(argument)],
        stdin=subprocess.PIPE,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        start_new_session=True,
        **options,
    )


class Worker:
    """A process that runs core functions, and never outlives the process that started it."""

    def __init__(self, variables: Mapping[str, str] = {}) -> None:
        # Like Blender, the worker ignores the user's own Python variables.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.process = _start_script(
            "worker.py",
            PACKAGE,
            ("-s", "-P", "-X", "utf8"),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**inherited, **variables, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._watchdog = _start_script(
            "watchdog.py",
            self.process.pid,
            ("-I", "-S"),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._log: deque[bytes] = deque(maxlen=_LOG_LINES)
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        self._warmed: set[Callable[[], None]] = set()

    def warm_up(self, function: Callable[[], None]) -> None:
        """Have it call a function that loads what the next job will need, and do not wait for that."""
        if function not in self._warmed:
            self._warmed.add(function)
            self.converse((Path(), function, (), {}, False), lambda _replies: None).join()

    def converse(self, call: object, listen: Callable[[IO[bytes]], None]) -> threading.Thread:
        """Any failure closes the pipes, which ends the worker."""
        requests, replies = self.process.stdin, self.process.stdout

        def talk() -> None:
            assert requests and replies
            if sys.platform != "win32":  # Blender 4.3 would die of writing to a worker that has been ended.
                signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
            with suppress(OSError, EOFError, pickle.UnpicklingError), ExitStack() as on_failure:
                on_failure.callback(requests.close)
                on_failure.callback(replies.close)
                pickle.dump(call, requests, pickle.HIGHEST_PROTOCOL)
                requests.flush()
                listen(replies)
                on_failure.pop_all()

        thread = threading.Thread(target=talk, daemon=True)
        thread.start()
        return thread

    def end(self) -> None:
        for process in (self._watchdog, self.process):
            process.kill()
            process.wait()

    def final_log(self) -> str:
        """Wait for the process to end, and return the last lines that it printed."""
        self._log_reader.join()
        return b"".join(self._log).decode(errors="replace").strip()

    def _read_log(self) -> None:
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
        self.stage, self.fraction, self.last_words = "Starting", 0.0, ""
        self._outcome: tuple[str, Any] | None = None
        self._worker, self.process = worker, worker.process
        folder = Path()
        with suppress(FileNotFoundError):  # Ours may have changed since the worker started, or have gone.
            folder = Path.cwd()
        self._thread = worker.converse((folder, function, arguments, keywords, True), self._listen)

    def _listen(self, replies: IO[bytes]) -> None:
        """A pipe that breaks leaves no outcome, which `result` reports."""
        while (reply := pickle.load(replies))[0] == "progress":
            self.stage, self.fraction = reply[1]
        self._outcome = reply

    @property
    def is_done(self) -> bool:
        return not self._thread.is_alive()

    def result(self) -> Result:
        """Wait for the function's result. Its error, or the worker's death, raises `RidgeliftError`."""
        try:
            while not self.is_done:
                with progress.stage(self.stage, self.fraction, 1):
                    self._thread.join(0.1)
            if not self._outcome:
                raise WorkerDied(self._cause_of_death())
        except BaseException:
            self.cancel()
            raise
        self._release(self._worker)
        kind, value = self._outcome
        if kind == "error":
            raise RidgeliftError(value)
        return value

    def cancel(self) -> None:
        self._worker.end()

    def _release(self, worker: Worker) -> None:
        """It has answered, and could take another job."""
        worker.end()

    def _cause_of_death(self) -> str:
        status = self.process.wait()
        log = self.last_words = self._worker.final_log()
        cause = (
            f"it was ended by signal {-status}, perhaps for lack of memory"
            if status < 0
            else log.rpartition("\n")[2]
        )
        cause = cause or f"status {status}"
        return f"the worker stopped at the stage '{self.stage}', and nothing was changed: {cause}"
