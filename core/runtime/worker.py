"""The worker process: python worker.py PACKAGE_NAME.

It reads calls from standard input. For each, it writes progress and then one result or error to standard
output, all as pickles. It ends when standard input closes between calls; `watchdog.py` ends it during one.
"""

import ctypes
import gc
import importlib
import importlib.util
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

_STDOUT = 1
_STDERR = 2


def _import_package_as(name: str) -> None:
    """Import Ridgelift under the name that it has in the owner, such as bl_ext.user_default.ridgelift.

    Pickles and numba's cache both record that name. Its parent packages are made as empty modules.
    """
    parent = name
    while parent := parent.rpartition(".")[0]:
        sys.modules[parent] = ModuleType(parent)
        sys.modules[parent].__path__ = []
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def _wait_for_request() -> None:
    """Wait until there is a request to read, and exit if the owner closes standard input instead."""
    if not sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        os._exit(1)


def _release_memory() -> None:
    """Return a finished job's memory to the system, since the worker may now be idle for long."""
    gc.collect()
    gc.freeze()  # What is left is the libraries, which the next collection need not search.
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def _serve_one(package: str, send: Callable[[object], None]) -> None:
    """Read one request, call its function, and send the progress and then the result or error."""
    errors = importlib.import_module(f"{package}.core.runtime.errors")
    progress = importlib.import_module(f"{package}.core.runtime.progress")
    folder, function, arguments, keywords, wants_reply = pickle.load(sys.stdin.buffer)
    reply = send if wants_reply else lambda _message: None
    os.chdir(folder)
    try:
        with progress.watched_by(lambda stage, fraction: reply(("progress", (stage, fraction)))):
            reply(("result", function(*arguments, **keywords)))
    except errors.RidgeliftError as error:
        reply(("error", str(error)))
    except MemoryError:
        reply(("error", "there is not enough memory for this job"))
    del arguments, keywords
    _release_memory()


def main(package: str) -> None:
    """Serve requests until standard input closes."""
    replies = os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(_STDERR, _STDOUT)  # Whatever a library prints must not mix with the replies.

    def send(message: object) -> None:
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    _import_package_as(package)
    importlib.import_module(f"{package}.core.runtime.process").prepare_process()
    while True:
        _wait_for_request()
        _serve_one(package, send)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except Exception:
        traceback.print_exc()
        os._exit(1)  # A tidy exit would wait for the job's threads.
