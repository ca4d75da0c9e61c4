"""The worker process: python worker.py PACKAGE_NAME [WARM_UP_FUNCTION].

It reads one call from standard input, and writes progress and then one result or error to standard
output, each as a pickle. It ends when standard input closes, so it never outlives Blender.
"""

import importlib
import importlib.util
import os
import pickle
import sys
import threading
from pathlib import Path
from types import ModuleType


def _import_package_as(name: str) -> None:
    """Use the name that Blender does: pickles and numba's cache both record it."""
    parent = name
    while parent := parent.rpartition(".")[0]:
        sys.modules[parent] = ModuleType(parent)
        sys.modules[parent].__path__ = []
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parent.parent / "__init__.py")
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def _exit_when_abandoned() -> None:
    os.read(0, 1)
    os._exit(1)


def main(package: str, *warm_up: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not mix with the replies.

    def reply(*message: object) -> None:
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    _import_package_as(package)
    calls, errors, progress = (
        importlib.import_module(f"{package}.core.{name}") for name in ("calls", "errors", "progress")
    )
    calls.prepare_for_one_job()
    for name in warm_up:
        calls.function_named(name)()
    folder, name, arguments = pickle.load(sys.stdin.buffer)
    os.chdir(folder)
    call = calls.function_named(name)
    # On Windows, loading a library blocks while another thread reads standard input.
    if os.name != "nt":
        threading.Thread(target=_exit_when_abandoned, daemon=True).start()
    try:
        with progress.watched_by(lambda stage, fraction: reply("progress", (stage, fraction))):
            reply("result", call(*arguments))
    except errors.RidgeliftError as error:
        reply("error", str(error))
    except MemoryError:
        reply("error", "there is not enough memory for this job")
    os._exit(0)  # Tearing down numba takes longer than many jobs.


if __name__ == "__main__":
    main(*sys.argv[1:])
