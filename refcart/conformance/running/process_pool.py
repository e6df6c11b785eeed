"""Worker processes that each keep their own copy of the adapter from one batch to the next."""

import contextlib
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from joblib import wrap_non_picklable_objects
from joblib.externals.loky.backend import get_context

from refcart.errors import RefcartError
from refcart.parallel import end_with_parent

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class ProcessPool(Generic[_Item, _Result]):
    """`work` is sent to each worker once, so whatever it starts there lasts from item to item.

    joblib's pools would send it with every item, and would leave the adapters running afterwards.
    """

    def __init__(self, count: int, work: Callable[[_Item], _Result], items: Iterator[_Item]):
        self._items = items
        self._lock = threading.Lock()
        self._begun: deque[Future[_Result]] = deque()
        self._processes = []
        context, portable = get_context("loky"), wrap_non_picklable_objects(work, False)
        for _ in range(count):
            near, far = context.Pipe()
            process = context.Process(target=_serve, args=(far, portable, os.getpid()))
            process.start()
            far.close()
            self._processes.append(process)
            threading.Thread(target=self._feed, args=(near,), daemon=True).start()

    def results(self, work_here: Callable[[_Item], _Result]) -> Iterator[_Result]:
        """The results in the order of the items. Instead of waiting, this process works too."""
        while True:
            while self._begun and self._begun[0].done():
                yield self._begun.popleft().result()
            if not (taken := self._take()):
                break
            item, future = taken
            future.set_result(work_here(item))
        while self._begun:
            yield self._begun.popleft().result()

    def _take(self) -> tuple[_Item, Future[_Result]] | None:
        with self._lock:
            for item in self._items:
                self._begun.append(future := Future[_Result]())
                return item, future
        return None

    def _feed(self, pipe: Any) -> None:
        with pipe:
            while taken := self._take():
                item, future = taken
                try:
                    pipe.send(item)
                    result = pipe.recv()
                except (EOFError, OSError):
                    result = RefcartError("A worker process ended in the middle of its work.")
                if isinstance(result, Exception):
                    future.set_exception(result)
                    return
                future.set_result(result)

    def close(self) -> None:
        with self._lock:
            self._items = iter(())
        for process in self._processes:
            process.terminate()
            process.join()


def _serve(pipe: Any, work: Callable[[Any], Any], parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends it.
    end_with_parent(parent)
    with contextlib.suppress(EOFError, OSError):
        while True:
            item = pipe.recv()
            try:
                pipe.send(work(item))
            except Exception as error:
                pipe.send(error)
