"""What a page says about choices that aren't here. A notice never repeats the address, which anyone can write."""

from dataclasses import dataclass, field

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

OWN_NOUNS = (
    *("cohort", "model", "stay", "neighbor", "hour", "match", "tab", "part", "colour", "selection", "cell"),
    *(
        "pair",
        "column",
        "code",
        "chapter",
        "period",
        "lane",
        "finding",
        "measure",
        "outcome",
        "file",
        "epsilon",
    ),
)
NOUNS = {key: key for key in OWN_NOUNS} | {
    "k": "number of neighbors",
    "first": "first subgroup",
    "second": "second subgroup",
    "by": "column",
    "described": "column",
    "against": "other model",
    "charts": "variable",
    "from": "first neighbor",
    "orders-test": "test",
    "orders-by": "column",
    "data": "table",
    "settings": "choice of settings",
    "beside": "other model",
    "same": "filter",
    "ranges": "filter",
    "patterns": "number of patterns",
}
"""What a notice calls a key of the address."""


def absence(key: str, *, linked: bool) -> str:
    """The start of a notice."""
    if noun := NOUNS.get(key):
        return f"The link's {noun} isn't here" if linked else f"The chosen {noun} is no longer here"
    return "One of the link's choices isn't here" if linked else "One of your choices is no longer here"


@dataclass
class Board:
    """Each notice stays, with the run that posted it, until it is withdrawn."""

    notices: dict[str, tuple[int, str]] = field(default_factory=dict)
    place: DeltaGenerator | None = None

    def put_here(self) -> None:
        self.place = st.empty()
        self._draw()

    def post(self, key: str, notice: str, run: int) -> None:
        self.notices[key] = run, notice
        if self.place is None:
            st.warning(notice)
        self._draw()

    def withdraw_before(self, run: int) -> None:
        if self.notices:
            self.notices = {key: notice for key, notice in self.notices.items() if notice[0] == run}
            self._draw()

    def _draw(self) -> None:
        if self.place is not None and self.notices:
            self.place.warning(" ".join(dict.fromkeys(notice for _, notice in self.notices.values())))
        elif self.place is not None:
            self.place.empty()
