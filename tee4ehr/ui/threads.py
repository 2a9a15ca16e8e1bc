"""Long work whose result may not go to disk. It runs in a thread of the server, and the page polls it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import streamlit as st

PATIENCE = 0.5
"""Seconds that a rerun waits before it shows that work is going on."""

Answer = TypeVar("Answer")
_worker = ThreadPoolExecutor(1)


def in_thread(key: str, message: str, work: Callable[[], Answer]) -> Answer | None:
    """What `work` returns or raises, once it has ended. It runs once per key."""
    future = _started(key, work)
    if wait([future], PATIENCE).done:
        return future.result()
    _waiting(future, message)
    return None


def forget_answers() -> None:
    _started.clear()


@st.cache_resource(max_entries=32, show_spinner=False)
def _started(key: str, _work: Callable[[], Any]) -> Future[Any]:
    return _worker.submit(_work)


@st.fragment(run_every=0.5)
def _waiting(future: Future[Any], message: str) -> None:
    if future.done():
        st.rerun()
    st.status(message, state="running")
