"""Where tiles are built: on this machine's threads, or on a Dask cluster."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ....runtime.errors import RidgeliftError

Result = TypeVar("Result")

_THREADS = 2  # Each holds a tile in memory, and its kernels use every core.
_TIMEOUT = 15  # seconds to wait for a cluster's first worker
_POLL_INTERVAL = 0.5  # seconds


@dataclass(frozen=True)
class Pool:
    """An executor that is given only a few tasks at a time, since each holds a tile's points."""

    executor: Executor
    width: int  # how many tasks may be under way

    def map(self, function: Callable[..., Result], calls: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
        """Yield the function's result for each tuple of arguments, in order.

        Unlike an executor's own `map`, this takes the next arguments only when there is room for them.
        """
        running: deque[Future[Result]] = deque()
        for arguments in calls:
            running.append(self._submit(function, arguments))
            if len(running) > self.width:
                yield self._result_of(running.popleft())
        yield from map(self._result_of, running)

    def _submit(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Future[Result]:
        return self.executor.submit(function, *arguments)

    def _result_of(self, future: Future[Result]) -> Result:
        return future.result()


@dataclass(frozen=True)
class _ClusterPool(Pool):
    """A pool on a Dask cluster, which raises CancelledError when the connection breaks."""

    client: Any  # a `distributed.Client`

    def _submit(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Future[Result]:
        self._check_connection()
        return super()._submit(function, arguments)

    def _result_of(self, future: Future[Result]) -> Result:
        # Dask never answers for a task that was sent just as the connection broke.
        while not wait([future], _POLL_INTERVAL).done:
            self._check_connection()
        return future.result()

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise CancelledError


@contextmanager
def threads() -> Iterator[Pool]:
    """Yield a pool of this machine's threads."""
    with ThreadPoolExecutor(_THREADS) as executor:
        yield Pool(executor, _THREADS)


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """Yield a pool on the Dask scheduler at this address.

    Points travel with their task, so workers need no shared disk, and a lost task can run again. Dask's logs
    and warnings are silenced for the rest of the process.
    """
    try:
        import distributed
    except ImportError as error:
        raise RidgeliftError("--scheduler needs Dask: pip install 'ridgelift[cluster]'") from error
    for name in ("distributed", "distributed.client", "tornado.application"):  # Dask sets each one's level.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed")
    try:
        client = distributed.Client(address, timeout=_TIMEOUT / 3, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RidgeliftError(f"{address}: no Dask scheduler answers there") from error
    lost = f"{address}: the connection to the Dask scheduler was lost"
    with client:
        try:
            count = _usable_threads(client, address)
        except OSError as error:
            raise RidgeliftError(lost) from error
        try:
            yield _ClusterPool(client.get_executor(pure=False), 2 * count, client)
        except CancelledError as error:
            raise RidgeliftError(lost) from error
        except distributed.KilledWorker as error:
            cause = "a tile ended every worker that tried it; lower --tile-points"
            raise RidgeliftError(f"{address}: {cause}") from error


def _usable_threads(client: Any, address: str) -> int:
    """Return the number of threads on the cluster, once it has a worker and all of them have Ridgelift."""
    try:
        client.wait_for_workers(1, _TIMEOUT)
    except TimeoutError as error:
        raise RidgeliftError(f"{address}: the scheduler has no workers") from error
    has_ridgelift = client.run(lambda: __import__("importlib.util").util.find_spec("ridgelift") is not None)
    if not all(has_ridgelift.values()):
        raise RidgeliftError(f"{address}: a worker lacks Ridgelift; install the same version on each")
    return sum(client.nthreads().values())
