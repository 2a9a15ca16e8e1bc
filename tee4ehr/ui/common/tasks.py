"""Work whose result stays in memory. Its thread shows how far it is, and stops once no browser tab waits for it."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, TypeVar

import streamlit as st

from drift.errors import InputError
from drift.progress import Progress
from tee4ehr.ui.common.access import fragment
from tee4ehr.ui.common.torch_import import guard_torch_import

PATIENCE = 0.5
"""Seconds that a rerun waits before it shows that work is going on."""

Answer = TypeVar("Answer")
_workers = ThreadPoolExecutor(4)
guard_torch_import()  # The server's warming imports this module before any page runs.


@dataclass(eq=False)
class _Task:
    future: Future[Any] | None = None
    fraction: float = 0.0
    waiting: set[object] = field(default_factory=set)
    lock: Lock = field(default_factory=Lock)

    def join(self, tab: object, work: Callable[[Progress], Any]) -> Future[Any]:
        with self.lock:
            self.waiting.add(tab)
            self.future = self.future or _workers.submit(work, self.report)
            return self.future

    def drop(self, failed: Future[Any]) -> None:
        with self.lock:
            if self.future is failed:
                self.future, self.fraction = None, 0.0

    def report(self, fraction: float, message: str) -> None:
        with self.lock:
            self.fraction = fraction
            if not self.waiting:
                self.future, self.fraction = None, 0.0
                raise CancelledError


def with_progress(
    slot: str,
    key: str,
    message: str,
    work: Callable[[Progress], Answer],
    *,
    questions: tuple[type[InputError], ...] = (),
) -> Answer | None:
    """What `work` returns or raises, once it has ended. It runs once per key, for all tabs, unless it fails.

    A tab waits for one task in each `slot`, so a newer question takes the place of an older one.
    An `InputError` stands until "Try again" is pressed. `questions` are those that the user answers instead.
    """
    tab, task = st.session_state.setdefault("task-waiter", object()), _task(key)
    earlier = st.session_state.setdefault(f"task-{slot}", task)
    if earlier is not task:
        earlier.waiting.discard(tab)
        st.session_state[f"task-{slot}"] = task
    future = task.join(tab, work)
    if wait([future], PATIENCE).done:
        if (error := future.exception()) and not isinstance(error, questions):
            if not isinstance(error, InputError):
                task.drop(future)
            st.button(
                "Try again",
                key=f"task-{slot}-again",
                icon=":material/refresh:",
                on_click=task.drop,
                args=(future,),
            )
        return future.result()
    _waiting(task, future, message)
    return None


def forget_answers() -> None:
    _task.clear()
    for slot in [key for key, held in st.session_state.items() if isinstance(held, _Task)]:
        del st.session_state[slot]


@st.cache_resource(max_entries=32, show_spinner=False)
def _task(key: str) -> _Task:
    return _Task()


@fragment(run_every=0.5)
def _waiting(task: _Task, future: Future[Any], message: str) -> None:
    if future.done():
        st.rerun()
    st.progress(task.fraction, message)
