"""Running a core function in a worker process, so that Blender neither waits for it nor dies with it."""

import sys
from collections.abc import Callable

import bpy

from ...core import tasks
from ...core.runtime import jobs
from ...core.runtime.jobs import PACKAGE as PACKAGE
from ...core.runtime.jobs import Arguments, Result
from ...core.runtime.terminal import progress_bar


def kernel_cache() -> dict[str, str]:
    """The variable that keeps compiled kernels out of an extension's own folder, which may be read-only."""
    if not PACKAGE.startswith("bl_ext."):
        return {}
    return {"NUMBA_CACHE_DIR": bpy.utils.extension_path_user(PACKAGE, path="kernels", create=True)}


_standby: list[jobs.Worker] = []  # At most one.


def _free_worker() -> jobs.Worker:
    """Loading libraries is most of a small job, so a worker is kept from one to the next."""
    if _standby and _standby[0].process.poll() is not None:
        stand_down()
    return _standby.pop() if _standby else jobs.Worker(kernel_cache())


def stand_by(warm_up: Callable[[], None] = tasks.warm_up_terrain) -> None:
    """Load what the next job needs, while Blender or the user is busy."""
    _standby.append(_free_worker())
    _standby[0].warm_up(warm_up)


def stand_down() -> None:
    while _standby:
        _standby.pop().end()


class Job(jobs.Job[Result]):
    """On the worker that is standing by, if one is."""

    def __init__(
        self, function: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> None:
        super().__init__(_free_worker(), function, *arguments, **keywords)

    def _release(self, worker: jobs.Worker) -> None:
        stand_down()
        _standby.append(worker)

    def result(self) -> Result:
        try:
            with progress_bar():
                return super().result()
        except jobs.WorkerDied:
            if self.last_words:
                print(self.last_words, file=sys.stderr)
            raise
