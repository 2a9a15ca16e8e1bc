"""How a view leaves the app: a table as CSV, a figure as an image, and a page's choices as its URL.

A choice is kept by calling `keep` just before its widget, with the widget's key:

    keep("match", MATCHES, "both")
    match = st.segmented_control("Match on", MATCHES, key="match", required=True)

A callback chooses for the user by setting `st.session_state[key]`, and None there means the default.
"""

import hashlib
import math
import secrets
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from drift.tables.values import as_spreadsheet_text
from tee4ehr.ui.common import access, address, audit
from tee4ehr.ui.common.address import Source

T = TypeVar("T")
Number = TypeVar("Number", int, float)

ZOOM = ("zoom2d", "pan2d", "resetScale2d")


def as_csv(table: pd.DataFrame, *, index: bool = False) -> bytes:
    """For a spreadsheet. Text that it would run as a formula gets the apostrophe that marks text."""
    cells = (
        table.astype(object)
        .map(as_spreadsheet_text)
        .rename(columns=as_spreadsheet_text, index=as_spreadsheet_text)
    )
    return (
        cells.rename_axis(index=as_spreadsheet_text, columns=as_spreadsheet_text)
        .to_csv(index=index)
        .encode("utf-8-sig")
    )


def download_button(
    label: str,
    make: Callable[[], str | bytes],
    file: str,
    mime: str,
    patients: Iterable[str] | None = None,
    **button: Any,
) -> None:
    """The file is made on the click, for a user who still has access, and the audit log hears of it."""
    visitor, note = access.visitor(), audit.download_note(file, patients)

    def fetch() -> str | bytes:
        visitor.admit()
        note()
        return make()

    # The file's address is a hash of its content, name and type, so without a salt a colleague could guess it.
    salt = st.session_state.setdefault("download-salt", secrets.token_hex(16))
    st.download_button(
        label, fetch, file, f"{mime}; salt={salt}", on_click="ignore", icon=":material/download:", **button
    )


def csv_button(table: pd.DataFrame, name: str, *, index: bool = False, label: str = "Download CSV") -> None:
    """Saves `NAME.csv`. The name is also the button's key, so a page uses it once."""
    download_button(
        label,
        lambda: as_csv(table, index=index),
        f"{name}.csv",
        "text/csv",
        table.get("patient_id"),
        key=f"{name}-csv",
        type="tertiary",
    )


def show_table(table: pd.DataFrame, name: str, **options: Any) -> Any:
    """`st.dataframe` with its options and its answer, above a button that saves `NAME.csv`."""
    options = {"hide_index": True} | options
    shown = st.dataframe(table, **options)
    csv_button(table, name, index=not options["hide_index"])
    return shown


def toolbar(name: str, *tools: str) -> dict[str, Any]:
    """The `config` of a Plotly chart: a button that saves `NAME.png`, and `tools` such as `*ZOOM`."""
    return {
        "displaylogo": False,
        "modeBarButtons": [[*tools, "toImage"]],
        "toImageButtonOptions": {"filename": name, "scale": 2},
    }


def opaque(value: object, secret: str = "") -> str:
    """What stands in a URL for users' text. Record numbers are few enough to try them all, so give those a
    `secret` that no URL holds, such as the cohort's fingerprint."""
    return hashlib.sha256(f"{secret}\0{value}".encode()).hexdigest()[:12]


def keep(
    key: str, options: Iterable[T], default: T, spell: Callable[[T], str] = opaque, *, pinned: bool = False
) -> T:
    """Keeps one of `options` in the session and in the URL, under `key`. Only the app's own words may be
    spelled with `str`. The URL leaves out the default, unless it is `pinned`."""
    by_spelling = {spell(option): option for option in options}
    spelled, source = _wanted(key, spell)
    if spelled is not None and spelled not in by_spelling and (default is None or spelled != spell(default)):
        _say(key, source, "so the usual one is shown")
    chosen = default if spelled is None else by_spelling.get(spelled, default)
    address.hold(
        key, chosen, None if chosen is None else spell(chosen), usual=chosen == default and not pinned
    )
    return chosen


def keep_several(
    key: str,
    options: Iterable[T],
    default: Sequence[T] = (),
    spell: Callable[[T], str] = opaque,
    *,
    pinned: bool = False,
) -> list[T]:
    """As `keep`, for a widget that takes several."""

    def spell_all(chosen: Sequence[T]) -> str:
        return ".".join(map(spell_one, chosen)) or "none"

    def spell_one(option: T) -> str:
        return spell(option).replace(".", "~")

    by_spelling = {spell_one(option): option for option in options}
    spelled, source = _wanted(key, spell_all)
    asked = [] if spelled == "none" else (spelled or spell_all(default)).split(".")
    if spelled and not by_spelling.keys() >= set(asked):
        _say(key, source, "so it is left out")
    chosen = [by_spelling[each] for each in dict.fromkeys(asked) if each in by_spelling]
    address.hold(key, chosen, spell_all(chosen), usual=chosen == list(default) and not pinned)
    return chosen


def keep_number(key: str, low: Number, high: Number, default: Number) -> Number:
    """As `keep`, for a slider or a number of the type of `default`."""
    spell = "{:.15g}".format
    spelled, source = _wanted(key, spell)
    asked = default if spelled is None else float(pd.to_numeric(spelled, errors="coerce"))
    chosen = type(default)(min(max(default if math.isnan(asked) else asked, low), high))
    if spelled is not None and spell(chosen) != spell(asked):
        _say(key, source, f"so {chosen:g} is shown")
    address.hold(key, chosen, spell(chosen), usual=spell(chosen) == spell(default))
    return chosen


def keep_found(
    key: str, find: Callable[[str], T | None], default: T | None, spell: Callable[[T], str] = opaque
) -> tuple[T | None, bool]:
    """For a choice that nothing may stand in for, such as a stay. `find` undoes `spell`, or gives None.

    The URL always holds the choice, since the default may be another tomorrow. If what it names isn't here, the
    answer is `(None, True)` for as long as nothing else is chosen, and the page must say so: `address.refuse`.
    """
    spelled, source = _wanted(key, spell)
    found = None if spelled is None else find(spelled)
    if found is None and spelled is not None and source is not Source.OWN:
        address.hold_missing(key, spelled, source)
        return None, True
    chosen = default if found is None else found
    address.hold(key, chosen, None if chosen is None else spell(chosen))
    return chosen, False


def kept(key: str) -> Any:
    """A choice that is spelled with `str`, before `keep` has checked it."""
    return address.linked(key) or st.session_state.get(key, address.named(key))


def pick(label: str, key: str, options: Iterable[T], spell: Callable[[T], str] = opaque, **widget: Any) -> T:
    """A drop-down list that opens on its first option, and whose choice is kept."""
    options = list(options)
    keep(key, options, options[0], spell)
    return st.selectbox(label, options, key=key, **widget)


def pin(key: str, names: Sequence[str], default: str | None) -> tuple[str | None, bool]:
    """`keep_found` for one of `names`. A link may also give a name as it is."""
    by_spelling = {spelled: name for name in names for spelled in (name, opaque(name))}
    return keep_found(key, by_spelling.get, default)


def _wanted(key: str, spell: Callable[[Any], str]) -> tuple[str | None, Source]:
    address.sync()
    held = st.session_state.get(key)
    try:
        return address.wanted(key, None if held is None else spell(held))
    except (ValueError, LookupError):  # It is spelled by its place among options that no longer hold it.
        return address.linked(key), Source.LINK


def _say(key: str, source: Source, consequence: str) -> None:
    if source is Source.LINK or (source is Source.HELD and not address.explained(key)):
        address.say(key, f"{address.absence(key, source)}, {consequence}.")
