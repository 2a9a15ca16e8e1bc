"""The dialog that makes a subgroup without the lasso."""

from dataclasses import replace

import streamlit as st

from drift.text import count
from tee4ehr.analysis.grouping import (
    COMBINATIONS,
    combined,
    complement,
    from_filters,
    from_ids,
    split_ids,
)
from tee4ehr.analysis.grouping.clusters import KS, Clustering, suggested_clusters
from tee4ehr.analysis.grouping.subgroups import LONGEST_NAME, Subgroup, free_name
from tee4ehr.analysis.patient.pool import Match
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.ui.common import access, audit
from tee4ehr.ui.common.filters import filter_fields
from tee4ehr.ui.common.results import describe
from tee4ehr.ui.common.selections import Selections
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.subgroups import subgroups
from tee4ehr.ui.common.text import literal

WAYS = ("Filter", "List of ids", "Suggested clusters", "Combine")
SHOWN_IDS = 5
BASES: dict[Match, str] = {"both": "Both", "ordering": "Ordering", "physiology": "Physiology"}
BADGES = {"stable": "blue", "indistinct": "gray", "unstable": "orange"}


def new_subgroup_button(page: Page, results: Prepared, picked: Selections) -> None:
    if st.button(
        "New subgroup", icon=":material/add:", help="From filters, a list of ids or suggested clusters"
    ):
        _dialog(page, results, picked)


@access.dialog("New subgroup", width="medium")
def _dialog(page: Page, results: Prepared, picked: Selections) -> None:
    way = st.segmented_control("From", WAYS, default=WAYS[0], required=True, label_visibility="collapsed")
    with page.plain_errors():
        if way == "Suggested clusters":
            _clusters(page, results, picked)
        elif way == "Combine":
            _offer(page, results, picked, _combination(page, results))
        else:
            _offer(page, results, picked, _filtered(results) if way == "Filter" else _listed(results))


def _offer(page: Page, results: Prepared, picked: Selections, group: Subgroup | None) -> None:
    if group is None:
        return
    store, read = subgroups(page), group.within(results.embeddings.rows)
    st.markdown(describe(results, read))
    if unread := len(group) - len(read):
        st.caption(f"And {unread:,} that the model doesn't read, which comparisons leave out.")
    usual = free_name(group.name, (other.name for other in store.all().values()))
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        name = st.text_input("Name", placeholder=usual, max_chars=LONGEST_NAME)
        keep = st.button("Keep", type="primary", disabled=not len(read))
    if keep:
        picked.note_saved(store.add(replace(group, name=name.strip() or usual)))
        st.rerun()


def _filtered(results: Prepared) -> Subgroup | None:
    cohort = results.cohort
    given = filter_fields("Columns", cohort, cohort.described)
    return from_filters(cohort, given) if given else None


def _listed(results: Prepared) -> Subgroup | None:
    text = st.text_area("Ids of stays", placeholder="Paste them, one a line or with commas")
    if not (ids := split_ids(results.cohort, text)):
        return None
    group, unknown = from_ids(results.cohort, ids)
    audit.note("looked up by id", results.cohort.patients["patient_id"].iloc[group.rows])
    if unknown:
        some = ", ".join(unknown[:SHOWN_IDS]) + ", …" * (len(unknown) > SHOWN_IDS)
        st.warning(f"Not in the cohort, and left out: {count(len(unknown), 'id')} ({literal(some)}).")
    return group


def _combination(page: Page, results: Prepared) -> Subgroup | None:
    groups = subgroups(page).all()
    if not groups:
        st.info("Make a subgroup first.")
        return None
    ways = {how: wording.format("the first", "the second") for how, (wording, _) in COMBINATIONS.items()}
    ways["rest"] = "Everyone not in the first"

    def pick(label: str, index: int) -> Subgroup:
        return groups[st.selectbox(label, list(groups), index, lambda key: groups[key].title)]

    first, how = pick("First", 0), st.selectbox("Who", list(ways), format_func=lambda how: ways[how])
    if how == "rest":
        return complement(first, results)
    return combined(first, how, pick("Second", len(groups) - 1))


def _clusters(page: Page, results: Prepared, picked: Selections) -> None:
    with st.container(horizontal=True):
        hint = "Ordering is how often each lab is ordered. Physiology is the values that most stays have."
        by = st.segmented_control(
            "Cluster by",
            BASES,
            default="both",
            required=True,
            format_func=lambda key: BASES[key],
            help=hint,
            key="cluster-by",
        )
        k = st.selectbox(
            "Clusters", [None, *KS], format_func=lambda k: str(k or "Automatic"), width=160, key="cluster-k"
        )
    found, chosen = _suggested(results, by, k), []
    st.markdown(found.summary())
    for number, (cluster, outcome) in enumerate(zip(found.clusters, found.outcomes["outcome"], strict=True)):
        group = cluster.group
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, border=True):
            with st.container(gap=None):
                badge = f":{BADGES[group.verdict]}-badge[Stability {cluster.stability:.2f}: {group.verdict}]"
                size = describe(results, group).splitlines()[0].strip()
                st.markdown(
                    f"**{literal(group.name)}** {badge}  \n"
                    + " · ".join(filter(None, [size, literal(outcome)]))
                )
                st.caption(
                    "  \n".join(
                        f"{literal(each)}." for each in (cluster.portrait, cluster.physiology) if each
                    )
                )
            if st.button("Keep", key=f"cluster-{number}"):
                chosen = [group]
    st.caption(" ".join(found.notes()))
    if st.button("Keep all", type="primary"):
        chosen = [cluster.group for cluster in reversed(found.clusters)]
    for group in chosen:
        picked.note_saved(subgroups(page).find_or_add(group))
    if chosen:
        picked.set("colour", "subgroups")
        st.rerun()


def _suggested(results: Prepared, by: Match, k: int | None) -> Clustering:
    """Found in the dialog's own run, which a background task would close when it ends."""
    if not (held := _held(results.embeddings.key, by, k)):
        bar = st.empty()

        def report(fraction: float, message: str) -> None:
            bar.progress(fraction, message)

        try:
            held.append(suggested_clusters(results, by, k, report))
        finally:
            bar.empty()
    return held[0]


@st.cache_resource(max_entries=12, show_spinner=False)
def _held(key: str, by: Match, k: int | None) -> list[Clustering]:
    return []
