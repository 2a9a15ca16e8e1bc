"""The wizard's second step: the window, the events, and what a model reads."""

import streamlit as st

from drift.text import some
from tee4ehr.analysis.importing import Preview
from tee4ehr.readers.assembly.variables import without_unit
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.data.import_wizard.concepts import show_concepts
from tee4ehr.ui.data.import_wizard.source import typed_path
from tee4ehr.ui.data.import_wizard.state import Wizard
from tee4ehr.workspace.store import content_key

PROTOCOLS = {
    "landmark": "Landmark: predict sepsis from the first 12 hours",
    "published": "Published: read each record to its end",
}
STAYS = {"admissions": "A hospital admission", "icu": "An ICU stay"}
ENDS = {"last-row": "Each stay ended at its last row", "after-window": "Every stay outlasted the window"}
WINDOW_RULE = (
    "A stay that ends, or reaches the outcome, inside it is scored only at earlier hours. Drift counts it."
)


def show_study(wizard: Wizard) -> None:
    options, takes = wizard.options, wizard.takes
    with st.container(horizontal=True):
        _window(wizard)
        if "merge" in takes:
            proposed = wizard.last.proposed_merge if wizard.last else 0
            st.number_input(
                "Panel tolerance (minutes)",
                0.0,
                240.0,
                options.merge or 0.0,
                1.0,
                "%g",
                help=f"Tests stamped this close count as one panel. The data suggests {proposed:g}.",
                **wizard.widget("merge", str(proposed)),
            )
            st.number_input(
                "Look-back (hours)",
                0.0,
                8760.0,
                options.look_back,
                6.0,
                "%g",
                help="A row from this long before an admission still belongs to it, at hour 0.",
                **wizard.widget("look_back"),
            )
        label = options.outcome_label or ""
        st.text_input(
            "The outcome in words",
            label,
            placeholder="Such as: died in hospital",
            **wizard.widget("outcome_label"),
        )
    if "ends" in takes:
        st.selectbox(
            "Ends",
            list(ENDS),
            None,
            ENDS.__getitem__,
            placeholder="As the files say",
            help="Needed only where the files give no end of stay.",
            width=420,
            **wizard.clearable("ends"),
        )
    caveat("No model reads past the window.", WINDOW_RULE)
    _format_choices(wizard)


def show_variables(wizard: Wizard, found: Preview) -> None:
    names = list(found.variables["name"])
    labels = dict(zip(names, found.variables["label"], strict=True))
    events = list(found.variables.query("event")["name"])
    with st.expander(f"Events: {len(events):,} of {len(names):,} variables"):
        st.multiselect(
            "Variables whose ordering is an event",
            names,
            events,
            format_func=lambda name: f"{labels[name]} ({name})" if labels.get(name) else name,
            help="Vitals, which are charted by the clock, are best left out.",
            **wizard.widget("events", content_key("names", names)),
        )
    if "inputs" in wizard.takes and len(found.columns):
        facts = list(found.columns["name"])
        st.multiselect(
            "Facts that a model reads",
            facts,
            list(found.columns.query("input")["name"]),
            help="Only what is known at admission.",
            **wizard.widget("inputs", content_key("facts", facts)),
        )
        for why, names in found.columns.query("why_not != '' and not input").groupby("why_not")["name"]:
            st.caption(f":material/block: **{literal(some(names, 40))}**: no input, {why}.")
    if identifying := found.settled.get("identifiers"):
        st.multiselect(
            "Store although they identify people",
            list(identifying),
            [name for name in identifying if name in found.settled.get("keep_identifiers", ())],
            format_func=lambda name: f"{name} ({identifying[name]})",
            placeholder="Store none of them",
            **wizard.widget("keep_identifiers", content_key("identifiers", list(identifying))),
        )
    if "concepts" in wizard.takes:
        show_concepts(wizard, found)
    if "rename" in wizard.takes:
        with st.expander("Merge renamed tests, convert units, leave variables out"):
            _tidying(wizard, found)


def _window(wizard: Wizard) -> None:
    """An empty field leaves the window to the format. Only the box turns it off."""
    key, whole = f"{wizard.id}-window", wizard.options.window == "none"
    st.session_state[key], st.session_state[f"{key}-none"] = None if whole else wizard.options.window, whole
    with st.container(gap="xsmall"):
        st.number_input(
            "Observation window (hours)",
            1e-3,
            value=None,
            step=12.0,
            format="%g",
            placeholder="24" if "map" in wizard.takes else "The format's own",
            disabled=whole,
            key=key,
            on_change=lambda: wizard.choose(window=st.session_state[key]),
        )
        st.checkbox(
            "No window",
            key=f"{key}-none",
            on_change=lambda: wizard.choose(window="none" if st.session_state[f"{key}-none"] else None),
        )


def _format_choices(wizard: Wizard) -> None:
    for option, label, titles in (("protocol", "Protocol", PROTOCOLS), ("stays", "One stay is", STAYS)):
        if option in wizard.takes:
            chosen = getattr(wizard.options, option)
            st.selectbox(
                label,
                list(titles),
                list(titles).index(chosen) if chosen else None,
                titles.__getitem__,
                placeholder="The format's default",
                **wizard.widget(option),
            )
    if "labels" in wizard.takes and not wizard.source.uploads_only:
        key = f"{wizard.id}-labels"
        st.text_input(
            "A task's label file or folder on this computer, if any",
            str(wizard.options.labels or ""),
            key=key,
            on_change=lambda: wizard.choose(labels=typed_path(st.session_state[key])),
        )


def _tidying(wizard: Wizard, found: Preview) -> None:
    options = wizard.options
    tests = [
        without_unit(name, unit) for name, unit in found.variables[["name", "unit"]].itertuples(index=False)
    ]
    distinct = list(dict.fromkeys(tests))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        old = st.selectbox("This test", distinct, None)
        new = st.selectbox("is the same as", distinct, None)
        earlier = {name: new if now == old else now for name, now in options.rename.items()}
        merged = {"rename": earlier | {old: new}}
        st.button("Merge", disabled=not old or not new or old == new, on_click=wizard.choose, kwargs=merged)
    if split := [name for name, test in zip(found.variables["name"], tests, strict=True) if name != test]:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Convert", split, None)
            factor = st.number_input(
                "into its other unit, by multiplying with", 1e-9, value=None, format="%g"
            )
            converted = {"convert": options.convert | {name: factor}}
            st.button("Convert", disabled=not name or not factor, on_click=wizard.choose, kwargs=converted)
    done = [f"{old} is {new}" for old, new in options.rename.items()]
    if done := done + [f"{name} × {factor:g}" for name, factor in options.convert.items()]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(literal("; ".join(done)), width="content")
            st.button("Undo", type="tertiary", on_click=wizard.choose, kwargs={"rename": {}, "convert": {}})
    with st.container(horizontal=True):
        offered = sorted({*distinct, *found.columns["name"], *options.ignore})
        st.multiselect("Leave out", offered, options.ignore, **wizard.widget("ignore"))
        st.number_input(
            "Fewest stays that a variable needs", 1, value=options.min_stays, **wizard.widget("min_stays")
        )
