"""Running a core function in a worker process, so that Blender neither waits for it nor crashes with it.

Loading libraries takes most of a small job's time, so one idle worker is kept on standby between jobs.
"""

import sys
from collections.abc import Callable

import bpy

from ...core import tasks
from ...core.runtime import jobs
from ...core.runtime.jobs import PACKAGE as PACKAGE
from ...core.runtime.jobs import Arguments, Result
from ...core.runtime.terminal import progress_bar


def kernel_cache() -> dict[str, str]:
    """Return the environment variable that puts numba's cache in the extension's folder for user data.

    The extension's own folder may be read-only. The result is empty if Ridgelift is not an extension.
    """
    if not PACKAGE.startswith("bl_ext."):
        return {}
    return {"NUMBA_CACHE_DIR": bpy.utils.extension_path_user(PACKAGE, path="kernels", create=True)}


_standby: list[jobs.Worker] = []  # It holds the idle worker, if there is one.


def _take_worker() -> jobs.Worker:
    """Return the standby worker, which is then no longer on standby, or a new one if none is alive."""
    if _standby and _standby[0].process.poll() is not None:
        stand_down()
    return _standby.pop() if _standby else jobs.Worker(kernel_cache())


def stand_by(warm_up: Callable[[], None] = tasks.warm_up_terrain) -> None:
    """Keep a worker on standby, and have it call `warm_up` to load what the next job will need."""
    _standby.append(_take_worker())
    _standby[0].warm_up(warm_up)


def stand_down() -> None:
    """End the standby worker, if there is one."""
    while _standby:
        _standby.pop().end()


class Job(jobs.Job[Result]):
    """One call of a core function, which starts at once on the standby worker or on a new one."""

    def __init__(
        self, function: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> None:
        super().__init__(_take_worker(), function, *arguments, **keywords)

    def _release(self, worker: jobs.Worker) -> None:
        """Keep the worker that has answered on standby, in place of any other."""
        stand_down()
        _standby.append(worker)

    def result(self) -> Result:
        """Wait for the result and return it. If the worker crashes, its log goes to the console."""
        try:
            with progress_bar():
                return super().result()
        except jobs.WorkerDied:
            if self.crash_log:
                print(self.crash_log, file=sys.stderr)
            raise
