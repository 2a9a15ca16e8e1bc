"""The history of the watch on the chosen model and cohort. A visit is no run, so it hides nothing from a script."""

import streamlit as st

from tee4ehr.analysis.monitoring.cohort_table import has_dates
from tee4ehr.analysis.watching import sentences
from tee4ehr.analysis.watching.records import Watch
from tee4ehr.analysis.watching.running import applies
from tee4ehr.analysis.watching.store import stored_watch
from tee4ehr.api.requests import WatchRequest
from tee4ehr.cohort import Cohort
from tee4ehr.figures.watch import history_figure
from tee4ehr.ui.common.jobs import job_button, topic_of
from tee4ehr.ui.common.parts import choose_part, fold
from tee4ehr.ui.common.sharing import keep
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.drift.data_picker import shows_cohort
from tee4ehr.ui.drift.findings import chart

VIEW, VIEWS = "drift", {"compare": "Compare", "watch": "Watch"}
LAST = "watch-baseline"


def chosen(page: Page) -> bool:
    """Known before the switch is drawn."""
    return _offered(page) and keep(VIEW, VIEWS, "compare", str) == "watch"


def switch(page: Page) -> None:
    if _offered(page):
        choose_part(VIEW, VIEWS)


def _offered(page: Page) -> bool:
    return shows_cohort() and None not in (page.model, page.cohort, page.workspace.root)


def history(page: Page) -> None:
    model, cohort = page.model, page.cohort
    assert model is not None and cohort is not None
    request, watch = WatchRequest(model=model.name, cohort=cohort.name), None
    with page.plain_errors():
        watch = stored_watch(page.workspace, model.name, cohort.name)
    if watch is None or not applies(watch, model, cohort):
        st.write("A watch compares the stays of each append with a fixed baseline, and says what to do.")
        first = request.model_copy(update={"baseline": _baseline(cohort)})
        job_button(page, "Start watching", first, key="watch-start", topic=topic_of(request))
    else:
        _picture(watch)
        if watch.fingerprint != cohort.fingerprint:
            caveat(
                "The cohort has changed since the last look.",
                "What is found here is no longer new to a script.",
            )
            job_button(page, "Look now", request, key="watch-look")
    with fold("Run it after each append", "watch-script") as shown:
        if shown:
            st.code(f"tee4ehr monitor {model.name} {cohort.name} --watch", language="sh")
            st.caption(
                "It ends with exit status 3 when a finding is new. Add `--restart` for a new baseline."
            )


def _picture(watch: Watch) -> None:
    action, reason = sentences.advice(watch)
    if watch.memory.looks:
        chart(history_figure(watch), "watch")
    say = st.info if action == "nothing" else st.warning
    say(f"**{'Nothing to do' if action == 'nothing' else action.capitalize()}.** {literal(reason)}")
    if lines := [
        f"- **{each.status.capitalize()}** · {literal(sentences.sentence(each))}"
        for each in watch.memory.findings
    ]:
        st.markdown("\n".join(lines))
    limits = sentences.limits(watch)
    caveat(
        literal(" ".join([sentences.baseline_sentence(watch.baseline), *limits[:1]])),
        literal(" ".join([*limits[1:], sentences.GUARANTEE])),
    )


def _baseline(cohort: Cohort) -> str | None:
    """With an earlier end, the months after it are looked at straight away."""
    if not has_dates(cohort):
        return None
    months = sorted(cohort.patients["admitted"].dropna().dt.strftime("%Y-%m").unique())
    keep(LAST, months, None, str)
    last = st.selectbox(
        "The baseline ends with", months, index=None, key=LAST, placeholder="The first import", width=220
    )
    return last and f"..{last}"
