"""The address as the view: which of a choice's two copies counts, the address's or the session's.

The address counts on arrival: by a link, a reload, Back or Forward. From then on the session counts, and the
address follows it. `tee4ehr.ui.server.history` makes one step of the browser's history out of each action.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NoReturn

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tee4ehr.ui.common import notices

KEY = "address"
EVERYWHERE = ("cohort", "model")
"""The sidebar's choices, which go along from page to page."""


class Source(Enum):
    LINK = auto()
    """The address names it, and this session didn't put it there."""
    HELD = auto()
    """The same as on the last run."""
    OWN = auto()
    """The user chose it just now, or chose something that it may depend on."""


@dataclass
class _Choice:
    value: Any
    spelled: str | None
    """Of `value`, even where the address leaves it out as the default."""
    sent: list[str | None]
    """What the browser may still hold: it can ask for a run before it has heard of the last one's address."""
    run: int
    lost: Source | None = None
    """Who named it, if it isn't here."""


@dataclass
class _View:
    page: str | None = None
    started: object = None
    run: int = 0
    arrivals: int = 0
    returned: bool = False
    """The user came by Back or Forward."""
    exact: bool = False
    """The address describes a view, where the sidebar's link only names a page."""
    cohort: str | None = None
    moved: bool = False
    """A choice has changed during this run."""
    choices: dict[str, _Choice] = field(default_factory=dict)
    outdated: set[str] = field(default_factory=set)
    """Keys whose choice the user may have ended, such as by choosing another cohort."""
    board: notices.Board = field(default_factory=notices.Board)


def is_new(key: str) -> bool:
    """Whether no page has asked for `key` since the user arrived."""
    return key not in _view().choices


def linked(key: str) -> str | None:
    """What the address says, if a link put it there and not this session."""
    return st.query_params.get(key) if is_new(key) else None


def named(key: str) -> str | None:
    """What the address says, or will once the browser has caught up."""
    return st.query_params.get(key) if is_new(key) else _view().choices[key].sent[-1]


def sync() -> None:
    """Drops what the session held for another view. Call it before reading a choice from the session."""
    _view()


def arrival() -> int:
    """Goes up with each page, link, Back and Forward."""
    return _view().arrivals


def leaves_out(key: str, pinned: bool) -> bool:
    """Whether the user came for a view in which `key` has its default, whatever was chosen elsewhere."""
    view = _view()
    return is_new(key) and key not in st.query_params and (view.returned if pinned else view.exact)


def wanted(key: str, held: str | None) -> tuple[str | None, Source]:
    """The spelling of the choice that counts, or None for the default. `held` spells the session's."""
    view = _view()
    if (spelled := linked(key)) is not None:
        return spelled, Source.LINK
    last = view.choices.get(key)
    if last is None or key in view.outdated:
        return held, Source.OWN
    # Streamlit forgets a widget while it isn't drawn.
    if key not in st.session_state or (held is None and is_missing(key)):
        return last.sent[-1], Source.HELD
    return held, Source.HELD if held == last.spelled else Source.OWN


def explained(key: str) -> bool:
    """Whether the user's other choices may be why a held one is no longer on offer."""
    view = _view()
    return view.moved or view.choices[key].run < view.run - 1


def hold(key: str, value: Any, spelled: str | None, *, usual: bool = False) -> None:
    """Puts a choice into the session and, unless it is the `usual` one, into the address."""
    view, shown = _view(), None if usual else spelled
    last = None if is_new(key) else view.choices[key]
    changed = last is not None and last.spelled != spelled
    # A value that is sent back to the widget it came from would undo the key presses made since.
    if not (changed and key in st.session_state and st.session_state[key] == value):
        st.session_state[key] = value
    if changed:
        view.moved = True
        view.board.withdraw_before(view.run)
    sent = last.sent if last else [st.query_params.get(key)]
    view.choices[key] = _Choice(value, spelled, sent if sent[-1] == shown else [*sent, shown], view.run)
    view.outdated.discard(key)
    _write(key, shown)


def hold_missing(key: str, spelled: str, source: Source) -> None:
    """The address goes on naming what isn't here, so that a reload says the same."""
    lost = _view().choices[key].lost if is_missing(key) else source
    hold(key, None, spelled)
    _view().choices[key].lost = lost
    del st.session_state[key]


def is_missing(key: str) -> bool:
    choice = _view().choices.get(key)
    return choice is not None and choice.lost is not None


def forget(key: str) -> None:
    """Back to the default, without a notice. For a callback."""
    hold(key, None, None)
    del st.session_state[key]


def excuse(*keys: str) -> None:
    """The user may just have deleted what these name. Then they go back to their defaults without a notice."""
    _view().outdated.update(keys)


def enter(cohort: str | None) -> None:
    """Tells which cohort is shown. Another one takes the last one's choices out of the address."""
    view = _view()
    if view.cohort is not None and cohort not in (None, view.cohort):
        for key, choice in view.choices.items():
            if key != "cohort":
                choice.sent.append(None)
                view.outdated.add(key)
                _write(key, None)
    view.cohort = cohort or view.cohort


def notice_board() -> None:
    """Notices show here, until the user chooses something."""
    _view().board.put_here()


def absence(key: str, source: Source | None = None) -> str:
    return notices.absence(key, linked=(source or _view().choices[key].lost) is Source.LINK)


def say(key: str, notice: str) -> None:
    view = _view()
    view.board.post(key, notice, view.run)


def refuse(key: str, way_on: str) -> NoReturn:
    """Ends the page at a choice that isn't here, with a button that goes on to the default."""
    view = _view()
    with (view.board.place or st.empty()).container():
        st.warning(f"{absence(key)}. It may have been deleted.")
        st.button(way_on, on_click=forget, args=(key,), key=f"{key}-way-on")
    st.stop()


def _write(key: str, spelled: str | None) -> None:
    if spelled is None:
        st.query_params.pop(key, None)
    elif st.query_params.get(key) != spelled:
        st.query_params[key] = spelled


def _view() -> _View:
    """The first call of a run compares the address with the session."""
    view: _View = st.session_state.setdefault(KEY, _View())
    context = get_script_run_ctx()
    assert context is not None
    if view.started is not context.parallel_coordinator:  # Streamlit makes one for each run.
        view.started, view.board.place, view.moved = context.parallel_coordinator, None, False
        view.run += not context.fragment_ids_this_run
        led_here = any(st.query_params.get(key) not in each.sent for key, each in view.choices.items())
        if led_here or context.is_history_navigation or context.page_script_hash != view.page:
            _arrive(view, context.page_script_hash, context.is_history_navigation)
        else:
            _go_on(view)
    return view


def _arrive(view: _View, page: str, returned: bool) -> None:
    """What the session held for the last view is dropped, but not what a callback has just chosen for this one."""
    for key, choice in view.choices.items():
        if key in st.session_state and (
            returned or (key not in EVERYWHERE and st.session_state[key] == choice.value)
        ):
            del st.session_state[key]
    view.page, view.returned, view.cohort = page, returned, None
    view.exact = returned or any(key not in EVERYWHERE for key in st.query_params)
    view.choices, view.outdated, view.board.notices = {}, set(), {}
    view.arrivals += 1


def _go_on(view: _View) -> None:
    for key, choice in view.choices.items():
        del choice.sent[: choice.sent.index(st.query_params.get(key))]
        if st.query_params.get(key) == choice.sent[-1]:
            del choice.sent[:-1]
        _write(key, choice.sent[-1])
    for key, spelled in st.query_params.items():
        if (
            key not in view.choices and key in st.session_state
        ):  # A callback chose before the link's was read.
            view.choices[key] = _Choice(None, None, [spelled], view.run)
