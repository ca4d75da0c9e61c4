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


def _import_package_as(name: str) -> None:
    """Use the name that Blender does: pickles and numba's cache both record it."""
    parent = name
    while parent := parent.rpartition(".")[0]:
        sys.modules[parent] = ModuleType(parent)
        sys.modules[parent].__path__ = []
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def _exit_if_abandoned() -> None:
    if not sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        os._exit(1)


def _give_memory_back() -> None:
    gc.collect()
    gc.freeze()  # What is left is the libraries, which the next collection need not search.
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def _serve_one(package: str, send: Callable[[object], None]) -> None:
    errors = importlib.import_module(f"{package}.core.runtime.errors")
    progress = importlib.import_module(f"{package}.core.runtime.progress")
    folder, function, arguments, keywords, is_awaited = pickle.load(sys.stdin.buffer)
    reply = send if is_awaited else lambda _message: None
    os.chdir(folder)
    try:
        with progress.watched_by(lambda stage, fraction: reply(("progress", (stage, fraction)))):
            reply(("result", function(*arguments, **keywords)))
    except errors.RidgeliftError as error:
        reply(("error", str(error)))
    except MemoryError:
        reply(("error", "there is not enough memory for this job"))
    del arguments, keywords
    _give_memory_back()


def main(package: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not mix with the replies.

    def send(message: object) -> None:
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    _import_package_as(package)
    importlib.import_module(f"{package}.core.runtime.process").prepare_process()
    while True:
        _exit_if_abandoned()
        _serve_one(package, send)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except Exception:
        traceback.print_exc()
        os._exit(1)  # A tidy exit would wait for the job's threads.
