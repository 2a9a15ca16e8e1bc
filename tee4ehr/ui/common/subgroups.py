"""Where a page's subgroups are kept, and how another page opens the map or Attention on two of them."""

from typing import Literal

import streamlit as st

from tee4ehr.analysis.grouping.describing import portrait
from tee4ehr.analysis.grouping.subgroups import REST, Subgroup, suggested_pair
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.subgroup_store import SavedSubgroups, Subgroups
from tee4ehr.ui.common.selections import SIDES
from tee4ehr.ui.common.shell import PAGES, Page
from tee4ehr.ui.common.text import literal

MOST_LINKABLE = 1000


class _SessionSubgroups(Subgroups):
    """The demo's. Each visitor has their own, and a link hands one over for as long as the server runs."""

    def __init__(self, cohort: str) -> None:
        super().__init__()
        self.cohort = cohort

    def adopt(self, key: str) -> None:
        if key not in self.held and (group := _linkable().get((self.cohort, key))) is not None:
            self.held[key] = group

    def delete(self, key: str) -> None:
        super().delete(key)
        _linkable().pop((self.cohort, key), None)

    def _write(self, group: Subgroup) -> None:
        self.held[group.key] = _linkable()[self.cohort, group.key] = group
        for oldest in list(_linkable())[:-MOST_LINKABLE]:
            _linkable().pop(oldest, None)

    def _rename(self, key: str, name: str) -> None:
        super()._rename(key, name)
        self._write(self.held[key])


def subgroups(page: Page) -> Subgroups:
    """Those of the page's cohort."""
    assert page.cohort is not None
    if not page.workspace.read_only:
        return SavedSubgroups(page.workspace, page.cohort)
    cohort = page.cohort.fingerprint
    held: _SessionSubgroups = st.session_state.setdefault(f"subgroups-{cohort}", _SessionSubgroups(cohort))
    for side in SIDES:
        held.adopt(st.query_params.get(side, ""))
    return held


def choosable(page: Page, results: Prepared) -> dict[str, Subgroup]:
    """By key: the two ends of the cohort, and then the user's subgroups."""
    return {group.key: group for group in suggested_pair(results.embeddings)} | subgroups(page).all()


def opening_pair(groups: dict[str, Subgroup]) -> list[str]:
    """The keys of the two newest of `choosable`, of the only one and everyone else, or of the cohort's two ends."""
    ends, own = list(groups)[:2], list(groups)[2:]
    return [*own[-2:], REST][:2] if own else ends


def open_subgroups(
    page: Page, first: Subgroup, second: Subgroup, target: Literal["Patient map", "Attention"]
) -> None:
    """Saves both, as in `Subgroup("Before 2022", rows, origin="Admitted before 2022")`, and goes to the page.

    Call it after a button, not from a callback.
    """
    store = subgroups(page)
    query = {side: store.find_or_add(group).key for side, group in zip(SIDES, (first, second), strict=True)}
    st.switch_page(
        PAGES[target][0], query_params=query | ({"colour": "pair"} if target != "Attention" else {})
    )


@st.cache_resource(show_spinner=False)
def _linkable() -> dict[tuple[str, str], Subgroup]:
    return {}


def in_words(results: Prepared, group: Subgroup) -> str:
    """How a subgroup was made, and what sets it apart from everyone else, as Markdown."""
    apart = _portrait(results, group, results.embeddings.key, group.rows.tobytes())
    return literal(" ".join(f"{sentence}." for sentence in (group.origin, apart) if sentence))


@st.cache_resource(max_entries=200, show_spinner="Describing the subgroup")
def _portrait(_results: Prepared, _group: Subgroup, *identity: object) -> str:
    return portrait(_results, _group)
