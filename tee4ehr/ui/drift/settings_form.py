"""How the Drift page reads a table: its time, period, outcome, codes and filters, each proposed and confirmed."""

from typing import Any, get_args

import pandas as pd
import streamlit as st
from natsort import natsorted

from drift.characterization.roles import is_known_at_admission
from drift.errors import InputError
from drift.labels import label_entries, with_labels
from drift.options import Options, System
from drift.prepared.columns import ID_NAME
from drift.prepared.periods import FREQUENCY, assign_periods
from drift.prepared.person import find_person
from drift.proposals import MOST_CLASSES, Proposal, propose, propose_event
from drift.tables import Filter, as_text, filter_rows, match_columns
from drift.tables.dates import AmbiguousDates, in_words
from drift.text import count
from tee4ehr.ui.common import audit
from tee4ehr.ui.common.access import dialog
from tee4ehr.ui.common.sharing import keep, kept
from tee4ehr.ui.common.text import literal
from tee4ehr.ui.drift.data_picker import SETTINGS, Data, options_under, settings_key

SYSTEMS = {
    "icd9": "ICD-9 diagnoses",
    "icd9-procedure": "ICD-9 procedures",
    "icd10": "ICD-10 codes",
    "icd": "Diagnoses in ICD-9 or ICD-10",
    "icd-procedure": "Procedures in ICD-9 or ICD-10",
    "text": "Other lists",
}
STEPS = {1: "Detection", 2: "Outcome", 3: "Meaning of codes"}
MOST_VALUES = 200


def chosen_options(data: Data) -> Options | None:
    """The options in force, and a button that changes them."""
    asked = kept(SETTINGS)
    found = {asked: options} if asked and (options := options_under(data, asked)) else {}
    # An upload's own settings are the last ones, so the address names even those.
    usual = settings_key(data, data.options) if data.upload and data.options else None
    options = found.get(keep(SETTINGS, found, usual, str, pinned=True), data.options)
    if options and data.options and data.subject.kind == "cohort":  # its time is chosen beside this button
        options = options.model_copy(update=data.options.model_dump(include={"time", "period", "order"}))
    fixed = data.subject.kind == "cohort" and data.workspace.read_only
    if options is not None and not fixed and st.button("Settings", icon=":material/tune:"):
        dialog("What to compare", width="large")(_form)(data, options)
    return options


def first_questions(data: Data) -> None:
    with st.container(border=True):
        st.subheader("What to compare", anchor=False)
        _form(data, None)


def _form(data: Data, current: Options | None) -> None:
    frame = data.frame
    given = current.model_dump() if current else _proposed(data)
    st.caption(f"{count(len(frame), 'row')} and {count(frame.shape[1], 'column')}.")
    left, right = st.columns(2, gap="large")
    with left:
        time = {} if data.subject.kind == "cohort" else _time(data, given)
    with left if time == {} else right:
        outcome = _outcome(data, given)
    # The demo may be open to a network, so its visitors get the few choices above and no more.
    more = {} if data.workspace.read_only else _more(data, given)
    entries = more.pop("label", [])
    if st.button("Find what changed", type="primary", disabled=time is None or outcome is None):
        try:
            options = Options.of(**given | (time or {}) | (outcome or {}) | more)
            if more:
                options = _labelled(data, options, entries)
            filter_rows(frame, options.where, options.time_format)
            if options.outcome and options.outcome not in frame:
                filter_rows(frame, [options.outcome], options.time_format)
        except InputError as error:
            st.error(literal(error))
            return
        if data.upload:
            data.upload.remember(options)
        st.session_state[SETTINGS] = settings_key(data, options)
        st.rerun()


def _proposed(data: Data) -> dict[str, Any]:
    proposal = _proposal(data, data.subject.fingerprint)
    return {"time": proposal.time, "outcome": proposal.outcome, "codes": proposal.codes}


def _time(data: Data, given: dict[str, Any]) -> dict[str, Any] | None:
    """None while a question is open."""
    column = _column(data, "Time", given["time"], "Choose the column with the date")
    if column is None:
        return None
    own = given if column == given["time"] else {}
    time_format = own.get("time_format")
    found = _periods(data, data.subject.fingerprint, column, None)
    if isinstance(found, AmbiguousDates):
        time_format = st.radio(
            f"How should a date such as {literal(found.example)} be read?",
            found.formats,
            index=found.formats.index(time_format) if time_format in found.formats else None,
            format_func=lambda each: literal(in_words(each)),
            horizontal=True,
            key=_key(data, f"order-{column}"),
        )
        if time_format is None:
            return None
    elif isinstance(found, InputError) or time_format:
        label, key = "How the dates are spelled", _key(data, f"format-{column}")
        time_format = st.text_input(label, time_format, placeholder="%d/%m/%Y, or days", key=key) or None
    found = _periods(data, data.subject.fingerprint, column, time_format)
    if isinstance(found, InputError):
        st.error(literal(found))
        return None

    unit, labels, ordered = found
    if not ordered:
        return {"time": column, "time_format": time_format, "period": None} | _order(
            data, column, labels, own
        )
    if unit is not None:
        default, key = own.get("period") or unit, _key(data, f"period-{column}-{time_format}")
        unit = st.segmented_control(
            "Period", list(FREQUENCY), default=default, required=True, format_func=str.capitalize, key=key
        )
    st.caption(f"From {literal(labels[0])} to {literal(labels[-1])}.")
    return {"time": column, "time_format": time_format, "period": unit, "order": ()}


def _order(data: Data, column: str, labels: tuple[str, ...], given: dict[str, Any]) -> dict[str, Any]:
    order = st.multiselect(
        "Their order in time, if they have one",
        natsorted(labels),
        [label for label in given.get("order", ()) if label in labels],
        placeholder="Pick all, from the earliest on",
        key=_key(data, f"sequence-{column}"),
    )
    if len(order) < len(labels):
        st.caption(f"Until all {len(labels)} are in order, they are groups: each is compared with the rest.")
        return {"order": ()}
    return {"order": order}


def _outcome(data: Data, given: dict[str, Any]) -> dict[str, Any] | None:
    spec = given["outcome"] or ""
    stored = None if spec in data.frame else _parsed(data, spec, given)
    before = stored.column if stored else spec
    column = _column(data, "Outcome", before, "None")
    if column is None:
        return {"outcome": None, "outcome_label": None}
    levels = _offered(data, column)
    many = len(levels) > MOST_CLASSES
    own = stored if column == before else None
    default = [value for value in own.values if value in levels] if own else []
    proposed = default or ([] if many or (own and not own.values) else propose_event(data.frame[column]))
    event = st.multiselect(
        "Values that count as the outcome",
        list(levels),
        proposed,
        format_func=lambda level: f"{level} ({levels[level]:,})",
        placeholder="None: it is a number" if many else "Choose at least one",
        help="Every other value counts as not having it, and a blank as unknown. To leave out a code that "
        "means unknown, use a filter.",
        key=_key(data, f"event-{column}"),
    )
    written = spec.removeprefix(column).partition("=")[2] if own and not own.values else ""
    ends = ""
    if not event and (written or not data.workspace.read_only):
        key, fixed = _key(data, f"range-{column}"), data.workspace.read_only
        ends = st.text_input(
            "Or a range", written, key=key, placeholder="7.., or 2..5", disabled=fixed
        ).strip()
    if not event and not ends and not many:
        return None
    # A proposal has no period.
    unchanged = column == before and event == proposed and ends == written and "period" in given
    chosen = ",".join(event) or ends
    spec = spec if unchanged else f"{column}={chosen}" if chosen else column
    label = given.get("outcome_label") if unchanged else None
    if chosen:
        key = _key(data, f"label-{spec}")
        label = st.text_input("In sentences: those who …", label, 60, key, placeholder="died in hospital")
    return {"outcome": spec, "outcome_label": label or None}


def _more(data: Data, given: dict[str, Any]) -> dict[str, Any]:
    with st.expander("Filters, codes and other columns", expanded=bool(given["codes"] or given.get("where"))):
        left, right = st.columns(2, gap="large")
        with left:
            chosen = {
                "where": _filters(data, given),
                "ignore": _columns(data, "Leave out", given.get("ignore", ()), "Nothing"),
                **_case_mix(data, given),
                **_follow_up(data, given),
                "person": _column(data, "Person, if people come back", given.get("person"), "Automatic"),
            }
            default, key = list(given.get("steps", STEPS)), _key(data, "steps")
            steps = st.pills(
                "Steps",
                list(STEPS),
                selection_mode="multi",
                default=default,
                format_func=STEPS.__getitem__,
                key=key,
            )
        with right:
            return chosen | {"steps": steps, "codes": _codes(data, given), "label": _labels(data, given)}


def _case_mix(data: Data, given: dict[str, Any]) -> dict[str, Any]:
    """What is known at admission comes ticked. A column that turns out to be no feature is simply not used."""
    options = _so_far(given)
    known = [name for name in data.frame.columns if is_known_at_admission(name, options)]
    named = [name for pattern in options.adjust for name in match_columns(data.frame, pattern)]
    ticked = st.multiselect(
        "Known at admission, for the case mix",
        list(data.frame.columns),
        named or known,
        format_func=options.title,
        placeholder="Nothing is adjusted",
        help="Add only what was known when the stay began. Anything later can explain a real change away.",
        key=_key(data, "case mix"),
    )
    return {} if ticked == (named or known) else {"adjust": (), "at_admission": ticked}


def _follow_up(data: Data, given: dict[str, Any]) -> dict[str, Any]:
    column = _column(
        data, "Follow up", given.get("follow_up"), "Automatic: time to the outcome or last contact"
    )
    horizon = st.number_input(
        "Horizon",
        min_value=0.0,
        value=given.get("horizon"),
        format="%g",
        placeholder="Automatic",
        help="The outcome counts only within this follow-up time, in that column's unit (days, for dates).",
        key=_key(data, "horizon"),
    )
    return {"follow_up": column, "horizon": horizon}


def _labels(data: Data, given: dict[str, Any]) -> list[str]:
    """The source's own labels are not listed, and stay unless a line replaces one."""
    own = set(label_entries(data.options)) if data.options and not data.upload else set()
    text = st.text_area(
        "Labels, one a line",
        "\n".join(entry for entry in label_entries(_so_far(given)) if entry not in own),
        placeholder="los=Length of stay\nsex:1=Male",
        key=_key(data, "labels"),
    )
    return [line for line in text.splitlines() if line.strip()]


def _labelled(data: Data, options: Options, entries: list[str]) -> Options:
    own = data.options if data.options and not data.upload else Options(time=options.time)
    bare = options.model_copy(update={"titles": own.titles, "labels": own.labels})
    return with_labels(bare, list(data.frame.columns), entries)


def _so_far(given: dict[str, Any]) -> Options:
    """A proposal may still lack its time."""
    return Options.of(**given | {"time": given["time"] or ""})


def _filters(data: Data, given: dict[str, Any]) -> list[str]:
    """A condition that no list of values can show, such as a range, stays as it was written."""
    listed: dict[str, tuple[str, ...]] = {}
    written = []
    for condition in given.get("where", ()):
        found = _parsed(data, condition, given)
        if found and found.column not in listed and _is_listed(data, found):
            listed[found.column] = found.values
        else:
            written.append(condition)
    conditions = []
    columns = list(data.frame.columns)
    for column in st.multiselect(
        "Filter by", columns, list(listed), placeholder="All rows", key=_key(data, "Filter by")
    ):
        label, key = f"Keep where {literal(column)} is", _key(data, f"where-{column}")
        if values := st.multiselect(label, list(_offered(data, column)), listed.get(column, ()), key=key):
            conditions.append(f"{column}={','.join(values)}")
    return conditions + st.multiselect(
        "Ranges and other conditions",
        written,
        written,
        accept_new_options=True,
        placeholder="Such as age=65.. or admitted=2020..2021",
        key=_key(data, "conditions"),
    )


def _parsed(data: Data, condition: str, given: dict[str, Any]) -> Filter | None:
    try:
        return Filter.parse(data.frame, condition, given.get("time_format"))
    except InputError:
        return None


def _is_listed(data: Data, condition: Filter) -> bool:
    levels = _levels(data, data.subject.fingerprint, condition.column)
    return bool(condition.values) and all(value in levels for value in condition.values)


def _codes(data: Data, given: dict[str, Any]) -> list[str]:
    lists, codes = [code.rpartition(":") for code in given["codes"]], []
    for system in get_args(System):
        default = [pattern for pattern, _, each in lists if each == system]
        patterns = st.multiselect(
            SYSTEMS[system],
            list(dict.fromkeys([*default, *data.frame.columns])),
            default,
            accept_new_options=True,
            placeholder="A column, or a pattern such as diag*",
            key=_key(data, system),
        )
        codes += [f"{pattern}:{system}" for pattern in patterns]
    return codes


def _column(data: Data, label: str, default: str | None, placeholder: str) -> str | None:
    """A choice that can be cleared."""
    key = _key(data, label)
    st.session_state.setdefault(key, default if default in data.frame else None)
    return st.selectbox(label, list(data.frame.columns), index=None, placeholder=placeholder, key=key)


def _columns(data: Data, label: str, patterns: tuple[str, ...], placeholder: str) -> list[str]:
    default = [name for pattern in patterns for name in match_columns(data.frame, pattern)]
    return st.multiselect(
        label, list(data.frame.columns), default, placeholder=placeholder, key=_key(data, label)
    )


def _offered(data: Data, column: str) -> dict[str, int]:
    levels = _levels(data, data.subject.fingerprint, column)
    stated = data.options and data.options.person
    if column == stated or ID_NAME.search(column) or find_person(data.frame, [column]):
        audit.note("offered as a filter", levels, None if data.subject.kind == "cohort" else data.title)
    return levels


def _key(data: Data, name: str) -> str:
    return f"drift-{data.subject.fingerprint}-{name}"


@st.cache_data(max_entries=8, show_spinner=False)
def _proposal(_data: Data, fingerprint: str) -> Proposal:
    return propose(_data.frame)


@st.cache_data(max_entries=32, show_spinner=False)
def _levels(_data: Data, fingerprint: str, column: str) -> dict[str, int]:
    counts: pd.Series = as_text(_data.frame[column]).value_counts()
    return counts.head(MOST_VALUES).to_dict()


@st.cache_resource(max_entries=32, show_spinner=False)
def _periods(
    _data: Data, fingerprint: str, column: str, time_format: str | None
) -> tuple[str | None, tuple[str, ...], bool] | InputError:
    """The proposed unit and its periods, or what stands in their way."""
    try:
        periods = assign_periods(_data.frame[column], None, time_format)
    except InputError as error:
        return error.with_traceback(None)
    return periods.unit, periods.labels, periods.ordered
