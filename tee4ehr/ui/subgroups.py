"""Where a page's subgroups are kept, and how another page opens the map or Attention on two of them."""

from typing import Literal

import streamlit as st

from tee4ehr.analysis.subgroup_store import SavedSubgroups, Subgroups
from tee4ehr.analysis.subgroups import Subgroup
from tee4ehr.ui.shell import PAGES, Page

SIDES = ("first", "second")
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
