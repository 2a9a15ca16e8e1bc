"""Work for a second core. What is computed never depends on whether there is one, nor on which thread ends first."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from queue import SimpleQueue
from threading import Thread, get_ident
from typing import Any, TypeVar

from drift.progress import Progress, silent

Item = TypeVar("Item")
Result = TypeVar("Result")

Starter = Callable[[Callable[[], Any]], Callable[[], Any]]
"""Starts some work, and gives a function that waits for its result. Call that once."""


def has_second_core() -> bool:
    """`OMP_NUM_THREADS=1` keeps a process to one core. Workers have it set."""
    return os.environ.get("OMP_NUM_THREADS") != "1" and _cores() > 1


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """The order of sums depends on the number of threads, and torch's own gain little on tensors this small."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def second_thread(*, wanted: bool = True) -> Iterator[Starter]:
    """For many short pieces of work, which run in order. Without the thread, each runs when it is waited for."""
    import torch

    with one_torch_thread(), ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        yield (lambda work: pool.submit(work).result) if wanted and has_second_core() else lambda work: work


def in_background(work: Callable[[], Result], modules: Iterable[str] = ()) -> Callable[[], Result]:
    """A `Starter` for one long piece of work without torch. An error or Ctrl-C elsewhere doesn't wait for it.

    The `modules` that either thread would import meanwhile are loaded first: two threads that import parts of one
    package can each find it half done.
    """
    if not has_second_core():
        return work
    for module in modules:
        import_module(module)
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future.result


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` on two cores, for NumPy's work on large arrays."""
    if not has_second_core():
        return list(map(work, items))
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, items))


class Relay:
    """The `Progress` of work in the background, which reaches the caller's own in the caller's thread."""

    def __init__(self) -> None:
        self._caller = get_ident()
        self._progress: Progress = silent
        self._reports = SimpleQueue[tuple[float, str] | None]()
        self._closed = self._running = False

    def __call__(self, fraction: float, message: str) -> None:
        if self._closed:
            raise CancelledError
        if get_ident() == self._caller:
            self._progress(fraction, message)
        else:
            self._reports.put((fraction, message))

    def start(self, work: Callable[[], Result], modules: Iterable[str] = ()) -> Callable[[], Result]:
        def run() -> Result:
            try:
                return work()
            finally:
                self._reports.put(None)

        self._running = has_second_core()
        return in_background(run, modules)

    def follow(self, progress: Progress) -> None:
        """Returns once the work that was started has ended."""
        self._progress = progress
        while self._running and (report := self._reports.get()):
            progress(*report)

    def close(self) -> None:
        """The work stops at its next report."""
        self._closed = True


def in_pairs(
    work: Callable[[Item], Result], items: Iterable[Item], alone: Callable[[Item], bool]
) -> Iterator[Result]:
    """`map`, two items at a time. Those that must run `alone` run in this thread, with nothing beside them."""
    with second_thread() as beside:
        waiting: Callable[[], Result] | None = None
        for item in items:
            if alone(item):
                yield from [waiting()] if waiting else []
                waiting = None
                yield work(item)
            elif waiting is None:
                waiting = beside(partial(work, item))
            else:
                later = work(item)
                yield waiting()
                waiting = None
                yield later
        yield from [waiting()] if waiting else []


@cache
def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()
