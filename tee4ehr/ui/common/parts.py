"""Tabs, folds and switches whose state is in the address."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st

from tee4ehr.ui.common.sharing import keep


def slug(label: str) -> str:
    """For the app's own words. A count in a label may change, and the tab stays open."""
    return "-".join(re.findall("[a-z]+", label.lower()))


def kept_tabs(key: str, labels: Sequence[str], spell: Callable[[str], str] = slug) -> Sequence[Any]:
    """Each tab's `open` says whether it shows, so that what is costly is only made then."""
    keep(key, labels, labels[0], spell)
    return st.tabs(labels, key=key, on_change="rerun")


@contextmanager
def fold(label: str, key: str) -> Iterator[bool]:
    """Says whether it is open, so that what it holds is only made then."""
    keep(key, (False, True), False, lambda shown: "open" if shown else "shut")
    with (expander := st.expander(label, key=key, on_change="rerun")):
        yield bool(expander.open)


def keep_switch(key: str) -> bool:
    """For a switch whose state is needed before it is drawn."""
    return keep(key, (False, True), False, lambda on: "on" if on else "off")


def switch(label: str, key: str, **widget: Any) -> bool:
    keep_switch(key)
    return st.toggle(label, key=key, **widget)


def choose_part(key: str, parts: dict[str, str]) -> str:
    """A row of buttons, whose choice is kept. `parts` maps each one's word in the address to its label."""
    chosen = keep(key, parts, next(iter(parts)), str)
    st.segmented_control(
        "Show",
        list(parts),
        format_func=parts.__getitem__,
        key=key,
        required=True,
        label_visibility="collapsed",
    )
    return chosen
