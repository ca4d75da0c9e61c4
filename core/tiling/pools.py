"""Where tiles are built: on this machine's threads, or on a Dask cluster."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import RidgeliftError

Result = TypeVar("Result")

_THREADS = 2  # Each holds a tile in memory, and its kernels use every core.
_PATIENCE = 15  # seconds


@dataclass(frozen=True)
class Pool:
    executor: Executor
    width: int  # how many tasks may be under way

    def map(self, function: Callable[..., Result], calls: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
        """In order. Unlike an executor's own, it takes each call's arguments only when there is room."""
        running: deque[Future[Result]] = deque()
        for arguments in calls:
            running.append(self.executor.submit(function, *arguments))
            if len(running) > self.width:
                yield running.popleft().result()
        yield from (each.result() for each in running)


@contextmanager
def threads() -> Iterator[Pool]:
    with ThreadPoolExecutor(_THREADS) as executor:
        yield Pool(executor, _THREADS)


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """Points travel with their task, so workers need no shared disk, and a lost task can run again."""
    try:
        import distributed
    except ImportError as error:
        raise RidgeliftError("--scheduler needs Dask: pip install 'ridgelift[cluster]'") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed")
    try:
        client = distributed.Client(address, timeout=_PATIENCE / 3, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RidgeliftError(f"{address}: no Dask scheduler answers there") from error
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError as error:
            raise RidgeliftError(f"{address}: the scheduler has no workers") from error
        if not all(
            client.run(lambda: __import__("importlib.util").util.find_spec("ridgelift") is not None).values()
        ):
            raise RidgeliftError(f"{address}: a worker lacks Ridgelift; install the same version on each")
        try:
            yield Pool(client.get_executor(pure=False), 2 * sum(client.nthreads().values()))
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            cause = "the scheduler was lost, or a tile ended every worker that tried it; lower --tile-points"
            raise RidgeliftError(f"{address}: {cause}") from error
