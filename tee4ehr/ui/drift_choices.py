"""What the Drift page analyses: the data, the periods and the reference."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

import drift
from drift.options import Options
from drift.periods import FREQUENCY
from drift.prepared import MIN_PERIOD_ROWS
from drift.result import Result
from tee4ehr.analysis.drift import cohort_drift, cohort_options, has_dates, stored_cohort_drift
from tee4ehr.analysis.drift_sources import SURVEY, Source, cohort_source, survey_source
from tee4ehr.readers import nhds
from tee4ehr.readers.downloads import SOURCES, downloaded
from tee4ehr.ui.jobs import job_button
from tee4ehr.ui.shell import Page
from tee4ehr.ui.text import literal

REFERENCES = {"first": "The first period", "previous": "The period before"}
RULES = {"shuffle": "What chance gives", "2sd": "Mean + 2 SD"}


@dataclass(frozen=True)
class Data:
    identity: str
    options: Options
    open: Callable[[], Source]
    stored: Callable[[], Result | None] = lambda: None
    """The result under `options`, where the workspace keeps one."""
    credit: str = ""


def chosen_result(page: Page) -> tuple[Data, Result]:
    """Draws the row of choices. Where there is nothing to show, the page says what to do, and ends."""
    which, period, reference, rule = st.columns([3, 2, 2, 2])
    names = {"cohort": f"Cohort {page.cohort.name}"} if page.cohort else {}
    names[SURVEY] = "US hospital discharges, 2000 to 2010"
    with which:
        name = _choice("Data", "data", names, st.query_params.get("data"))
    data = _survey(page) if name == SURVEY else _cohort(page)

    result = None
    with page.plain_errors():
        with period:
            unit = _choice(
                "Period",
                f"period-{data.identity}",
                {u: u.capitalize() for u in FREQUENCY},
                data.options.period,
            )
        with rule:
            band = _choice("Band", "rule", RULES)
        options = Options.of(**data.options.model_dump() | {"period": unit, "rule": band})
        periods = _result(data, options).periods
        with reference:
            labels = {each.label: each.label for each in periods if each.tested_rows >= MIN_PERIOD_ROWS}
            against = _choice("Compare with", f"reference-{data.identity}-{unit}", REFERENCES | labels)
        result = _result(data, options.model_copy(update={"reference": against}))
    if result is None:
        st.stop()
    return data, result


def shows_cohort() -> bool:
    """Known before the page is drawn, for the mark beside its heading."""
    return _current("data", st.query_params.get("data")) != SURVEY


def provenance(data: Data) -> None:
    if data.credit:
        st.caption(literal(data.credit))


def _current(name: str, default: str | None) -> str | None:
    return st.session_state.get(f"drift-{name}-picker", st.session_state.get(f"drift-{name}", default))


def _choice(label: str, name: str, titles: dict[str, str], default: str | None = None) -> str:
    """A choice that outlasts a visit to another page."""
    kept, widget = f"drift-{name}", f"drift-{name}-picker"
    chosen = _current(name, default)
    st.session_state[widget] = st.session_state[kept] = chosen if chosen in titles else next(iter(titles))
    return st.selectbox(label, list(titles), format_func=titles.__getitem__, key=widget)


def _cohort(page: Page) -> Data:
    cohort, workspace = page.cohort, page.workspace
    assert cohort is not None
    if not has_dates(cohort):
        st.info(
            f"The cohort **{literal(cohort.name)}** has no admission dates, so it has no timeline. "
            "Choose the US hospital discharges above, or another cohort in the sidebar."
        )
        st.stop()
    stored = partial(stored_cohort_drift if workspace.read_only else cohort_drift, workspace, cohort)
    return Data(
        cohort.fingerprint,
        cohort_options(cohort),
        partial(cohort_source, cohort),
        stored,
        cohort.settings.credit,
    )


def _survey(page: Page) -> Data:
    source, file = SOURCES[SURVEY], downloaded(page.workspace, SURVEY)
    credit = f"{source.credit} {source.notice}"
    if file is None:
        st.info(f"**{literal(source.title)}.** It is a download of {source.size}. {literal(credit)}")
        job_button(page, f"Download {SURVEY}", ["download", SURVEY], key="download-survey")
        st.stop()
    return Data(str(file), nhds.OPTIONS, partial(survey_source, file.parent), credit=credit)


def _result(data: Data, options: Options) -> Result:
    return _analysed(data, data.identity, options.model_dump())


@st.cache_resource(max_entries=32, show_spinner="Comparing the periods")
def _analysed(_data: Data, identity: str, fields: dict[str, Any]) -> Result:
    options = Options(**fields)
    stored = _data.stored() if options == _data.options else None
    return stored or drift.analyse(_opened(_data, identity).frame, options)


@st.cache_resource(max_entries=2, show_spinner=False)
def _opened(_data: Data, identity: str) -> Source:
    return _data.open()
