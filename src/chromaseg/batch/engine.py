"""Maps a function over many items in parallel, in order and in bounded memory."""

import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from chromaseg import __version__
from chromaseg.errors import InputError, check_number

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_FEW = 32  # For fewer items than this, starting processes costs more than it saves.
_CHUNK = 4  # Items sent to a process at once.
_LEAD = 32  # Chunks by which this process may get ahead, as it does while the others start.
_IDLE_SECONDS = 10  # An idle process then quits, so that none outlives a killed parent.


@dataclass(frozen=True)
class Workers:
    """Where work runs: on `count` local cores, all by default, or on a Dask client's cluster."""

    count: int | None = None
    client: Any = None

    def __post_init__(self) -> None:
        if self.count is not None:
            check_number("workers", self.count, 1, 1024, whole=True)

    def map(
        self,
        function: Callable[[Item], Outcome],
        items: Iterable[Item],
        total: int,
        on_crash: Callable[[Item, str], Outcome],
    ) -> Iterator[Outcome]:
        """Yield `function(item)` for each of about `total` items, in their order.

        An item that kills a cluster's workers yields `on_crash(item, reason)`.
        """
        items = iter(items)
        crashes: tuple[type[Exception], ...] = ()
        if self.client is None:
            # The first item runs here, so that kernels compile once and not in each process.
            yield from map(function, islice(items, None if self.count == 1 else 1))
            if self.count == 1 or total <= 1:
                return
        else:
            from distributed import KilledWorker

            crashes = (KilledWorker,)
        size = 1 if total < _FEW else _CHUNK
        call = partial(_run_chunk, pickle.dumps(function), Image.MAX_IMAGE_PIXELS)
        running: deque[tuple[list[Item], Future[list[Outcome]]]] = deque()

        def submit(chunk: list[Item]) -> Future[list[Outcome]]:
            return executor.submit(_checked(__version__), pickle.dumps(partial(call, chunk)))

        def collect(chunk: list[Item], future: Future[list[Outcome]]) -> list[Outcome]:
            with suppress(*crashes):
                return future.result()
            # Dask blames every task of a dead worker, so each item gets a try on its own.
            wait([other for _, other in running])
            return [alone(item) for item in chunk]

        def alone(item: Item) -> Outcome:
            with suppress(*crashes):
                return submit([item]).result()[0]
            return on_crash(item, "it killed its workers, perhaps for lack of memory")

        with self._executor(total) as (executor, queue, takes_part):
            try:
                while chunk := list(islice(items, size)):
                    if takes_part and sum(not future.done() for _, future in running) >= queue:
                        running.append((chunk, Future()))
                        running[-1][1].set_result(list(map(function, chunk)))
                    else:
                        running.append((chunk, submit(chunk)))
                    while running and (
                        running[0][1].done() or len(running) > queue + takes_part * _LEAD
                    ):
                        yield from collect(*running.popleft())
                while running:
                    yield from collect(*running.popleft())
            except BrokenExecutor:
                raise InputError(
                    "a worker process died, perhaps for lack of memory; "
                    "run again with fewer workers to finish what is left"
                ) from None
            except ImportError as error:
                raise InputError(f"a worker cannot be used: {error}") from None
            finally:
                for _, future in running:
                    future.cancel()

    @contextmanager
    def _executor(self, total: int) -> Iterator[tuple[Executor, int, bool]]:
        """An executor, how many chunks to queue for it, and whether this process works too."""
        if self.client is not None:
            # Workers may join later, so more is queued than the present ones can take.
            slots = max(2 * sum(self.client.nthreads().values()), 8)
            yield self.client.get_executor(pure=False), 4 * slots, False
            return
        import loky  # Unlike multiprocessing, it needs no __main__ guard in the caller's script.

        count = min(self.count or loky.cpu_count(), total)
        if total < _FEW or count == 1:
            with ThreadPoolExecutor(count) as threads:
                yield threads, 4 * count, False
            return
        processes = loky.ProcessPoolExecutor(
            count - 1,
            timeout=_IDLE_SECONDS,
            initializer=_start_worker,
            env={"OPENBLAS_NUM_THREADS": "1"},
        )
        with processes:
            yield processes, 3 * (count - 1), True


def tune_allocator() -> None:
    """Raise glibc's dynamic mmap threshold, so that freed arrays are reused without page faults.

    See mallopt(3). This lasts for the process, so only the command and its workers call it.
    """
    np.empty(30 << 20, np.uint8)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    tune_allocator()


def _checked(version: str) -> Callable[[bytes], Any]:
    """A closure is sent as code, so it also runs on a worker of another version."""

    def run(call: bytes) -> Any:
        from chromaseg import __version__ as own

        if own != version:
            raise ImportError(f"it has chromaseg {own}, not {version}; install the same everywhere")
        return pickle.loads(call)()

    return run


def _run_chunk(packed: bytes, pixel_limit: int | None, items: list[Any]) -> list[Any]:
    Image.MAX_IMAGE_PIXELS = pixel_limit  # A worker reads what the caller's own process would.
    return list(map(_unpack(packed), items))


# A target's network takes milliseconds to prepare, so each worker keeps it between chunks.
_unpack = lru_cache(maxsize=1)(pickle.loads)
