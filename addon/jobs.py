"""Running a core function in a worker process, so that Blender neither waits for it nor dies with it."""

import sys
from typing import Any

import bpy

from ..core import jobs
from ..core.jobs import PACKAGE as PACKAGE
from ..core.terminal import progress_bar

TERRAIN_WARM_UP = "surface.placed.warm_up"


def kernel_cache() -> dict[str, str]:
    """The variable that keeps compiled kernels out of an extension's own folder, which may be read-only."""
    if not PACKAGE.startswith("bl_ext."):
        return {}
    return {"NUMBA_CACHE_DIR": bpy.utils.extension_path_user(PACKAGE, path="kernels", create=True)}


def _new_worker(*warm_up: str) -> jobs.Worker:
    return jobs.Worker(*warm_up, variables=kernel_cache(), leads=True)


_standby: list[jobs.Worker] = []


def stand_by(warm_up: str = TERRAIN_WARM_UP) -> None:
    """Start the next job's worker while the user thinks: loading libraries is most of a small job."""
    if not _standby:
        _standby.append(_new_worker(warm_up))


def stand_down() -> None:
    while _standby:
        _standby.pop().end()


class Job(jobs.Job):
    """On the worker that is standing by, if one is."""

    def __init__(self, function: str, *arguments: object) -> None:
        if _standby and _standby[0].process.poll() is not None:
            stand_down()
        super().__init__(_standby.pop() if _standby else _new_worker(), function, *arguments)

    def result(self) -> Any:
        try:
            with progress_bar():
                return super().result()
        except jobs.WorkerDied:
            if self.last_words:
                print(self.last_words, file=sys.stderr)
            raise
