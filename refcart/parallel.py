"""Independent pieces of work, on one core, several, or a Dask cluster."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar
from uuid import uuid4

from refcart.errors import InputError, RefcartError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

Progress = Callable[[str, int, int], None]
"""Called with a label, the amount done, and the total (0 if unknown)."""

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.5
_TASKS_AHEAD = 256


def no_progress(label: str, done: int, total: int) -> None:
    """A `Progress` that reports nothing."""


@dataclass(frozen=True)
class Workers:
    """`jobs` processes (-1 for every core), or the cluster of a Dask `scheduler`."""

    jobs: int = 1
    scheduler: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1 and self.jobs != -1:
            raise InputError(f"jobs must be at least 1, or -1 for every core, not {self.jobs}.")

    def tell(self, label: str, done: int, total: int) -> None:
        """Report progress, if anyone is listening."""
        if self.progress:
            self.progress(label, done, total)

    def map(
        self, work: Callable[[_Item], _Result], items: Sequence[_Item], label: str
    ) -> Iterator[_Result]:
        """`results`, with progress reported under this label."""
        self.tell(label, 0, len(items))
        for done, result in enumerate(self.results(work, items), start=1):
            self.tell(label, done, len(items))
            yield result

    def results(
        self, work: Callable[[_Item], _Result], items: Iterable[_Item]
    ) -> Iterator[_Result]:
        """The results in the order of `items`, so that they do not depend on the workers."""
        calls = (partial(work, item) for item in items)
        if self.scheduler is not None:
            return _on_cluster(self.scheduler, calls)
        return map(work, items) if self.jobs == 1 else _on_cores(self.jobs, calls)


def _on_cores(jobs: int, calls: Iterator[Any]) -> Iterator[Any]:
    import joblib
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    watched = {"initializer": end_with_parent, "initargs": (os.getpid(),)}
    try:
        yield from joblib.Parallel(jobs, "loky", return_as="generator", **watched)(
            joblib.delayed(call)() for call in calls
        )
    except TerminatedWorkerError as error:
        raise RefcartError(
            "A worker process was killed, perhaps for lack of memory. Try fewer jobs."
        ) from error


def end_with_parent(parent: int) -> None:
    """Make this worker exit when its parent does. A parent that is killed cannot stop it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    if os.name == "posix":  # On Windows a launcher may stand between the two.
        threading.Thread(target=watch, daemon=True).start()


def _on_cluster(scheduler: str, calls: Iterator[Any]) -> Iterator[Any]:
    """The results of the calls on Dask. joblib would wait for ever if a worker were killed."""
    from concurrent.futures import CancelledError

    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError

        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except ImportError as error:
        raise RefcartError('A scheduler needs the extra: pip install ".[dask]"') from error
    except (OSError, ValueError) as error:
        raise RefcartError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        try:
            futures = (client.submit(call, key=f"refcart-{uuid4()}") for call in calls)
            sent = deque(islice(futures, _TASKS_AHEAD))
            while sent:
                yield _result(client, sent.popleft(), scheduler)
                sent.extend(islice(futures, 1))
        except (KilledWorker, CommClosedError, CancelledError) as error:
            raise RefcartError(
                f"The Dask cluster at {scheduler} lost its workers or its scheduler: {error}"
            ) from error


def _result(client: Any, future: Any, scheduler: str) -> Any:
    """The result of a future. It raises if the cluster has no workers, and gets none soon."""
    from distributed import wait

    while not future.done():
        with suppress(TimeoutError):
            wait(future, timeout=_WATCH_SECONDS)
        try:
            if not future.done():
                client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise RefcartError(
                f"The Dask scheduler at {scheduler} has no workers after {_CONNECT_SECONDS} "
                f"seconds. Start one with: dask worker {scheduler}"
            ) from error
    return future.result()


SERIAL = Workers()
