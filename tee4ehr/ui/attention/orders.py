"""Who orders what: the part of the Attention page that needs no model."""

import streamlit as st

from tee4ehr.analysis.orders import sentences
from tee4ehr.analysis.orders.groups import comparable_columns
from tee4ehr.api.results.orders import OrdersResult, readable
from tee4ehr.cohort import Cohort
from tee4ehr.figures.orders import funnel_figure, overview_figure, ranked_tests, rates_figure, repeats_figure
from tee4ehr.ui.attention.clicks import clickable
from tee4ehr.ui.common.parts import fold
from tee4ehr.ui.common.selections import Selections, selections
from tee4ehr.ui.common.sharing import csv_button, show_table, toolbar
from tee4ehr.ui.common.shell import Page, link
from tee4ehr.ui.common.tasks import with_progress
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.workspace import content_key

BY, TEST, OVERVIEW = "orders-by", "orders-test", "orders-overview"
NOTHING = " "
"""No column is called so."""


def show_orders(page: Page) -> None:
    if (cohort := page.cohort) is None:
        st.info("There is no cohort yet.")
        link("Data", "Go to Data")
        return
    picked, (left, right) = selections(cohort), st.columns(2)
    options = {name: cohort.settings.column_title(name) for name in _columns(cohort, cohort.fingerprint)}
    if "admitted" in options:
        options["admitted"] = "Admission date"
    options[NOTHING] = "Nothing: all stays together"
    with left:
        by = picked.choose("Compare by", BY, options, next(iter(options)))
    with page.plain_errors():
        found = with_progress(
            "orders",
            content_key("orders", cohort.name, cohort.fingerprint, by),
            "Counting the orders",
            lambda progress: page.workspace.orders(cohort, None if by == NOTHING else by, progress=progress),
        )
        if found is None:
            return
        hint = "" if by == NOTHING else " :gray[Click a dot.]"
        st.markdown(f"**{sentences.headline(found.practice)}**{hint}")
        if by == NOTHING:
            st.plotly_chart(rates_figure(found.practice), key="orders-rates", config=toolbar("rates"))
        else:
            tests = ranked_tests(found.practice)
            with right:
                test = picked.choose("Test", TEST, {name: name for name in tests}, tests[0])
            _funnel(found, picked, test)
        for caution in found.cautions:
            st.warning(literal(caution))
        _repeats(found)
        caveat(sentences.NO_ADVICE, literal(" ".join(sentences.notes(found.practice))))


def _funnel(found: OrdersResult, picked: Selections, test: str) -> None:
    practice, (left, right) = found.practice, st.columns(2)
    with left:
        tests = ranked_tests(practice)
        clickable(
            overview_figure(practice), OVERVIEW, lambda point: picked.set(TEST, tests[round(point["y"])])
        )
    right.plotly_chart(funnel_figure(practice, test), key="orders-funnel", config=toolbar("funnel"))
    st.markdown(literal(sentences.about(practice, test)))
    caveat(
        "Illness or charting may explain a difference.", literal(sentences.adjustment(practice, found.cohort))
    )
    with fold(f"Each {practice.noun}: {literal(test)}", "each"):
        no_range = found.tests.set_index("test").loc[test, "no_range"]
        st.dataframe(readable(found.cells[found.cells["test"] == test], "group", no_range), hide_index=True)
        csv_button(found.cells, "orders-by-group", label="Download all tests")


def _repeats(found: OrdersResult) -> None:
    st.markdown(
        "**How often is a normal result repeated within a day?**",
        help="Normal is within a common adult reference range, which may not be your laboratory's. "
        "Results from a stay's last 24 hours don't count, since their day isn't complete.",
    )
    if "repeats" in found.figures:
        st.plotly_chart(repeats_figure(found.tests), key="orders-repeats", config=toolbar("repeats"))
    else:
        st.info("No test has a reference range and a normal result with a full day after it.")
    with fold("All tests", "all-tests"):
        show_table(found.table, "orders")


@st.cache_data(max_entries=8, show_spinner=False)
def _columns(_cohort: Cohort, fingerprint: str) -> list[str]:
    return comparable_columns(_cohort)
