"""The history of the watch on the chosen model and cohort. A visit is no run, so it hides nothing from a script."""

import streamlit as st

from tee4ehr.analysis.watching import sentences
from tee4ehr.analysis.watching.records import Watch
from tee4ehr.analysis.watching.running import applies
from tee4ehr.analysis.watching.store import stored_watch
from tee4ehr.api.requests import WatchRequest
from tee4ehr.figures.watch import history_figure
from tee4ehr.ui.common.jobs import job_button
from tee4ehr.ui.common.parts import choose_part, fold
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.drift.data_picker import shows_cohort
from tee4ehr.ui.drift.findings import chart

VIEWS = {"periods": "Compare periods", "watch": "Watch"}


def chosen(page: Page) -> bool:
    """Offers the watch wherever there can be one."""
    offered = shows_cohort() and page.model and page.cohort and page.workspace.root
    return bool(offered) and choose_part("view", VIEWS) == "watch"


def history(page: Page) -> None:
    model, cohort = page.model, page.cohort
    assert model is not None and cohort is not None
    request, watch = WatchRequest(model=model.name, cohort=cohort.name), None
    with page.plain_errors():
        watch = stored_watch(page.workspace, model.name, cohort.name)
    if watch is None or not applies(watch, model, cohort):
        st.write("A watch compares the stays of each append with a fixed baseline, and says what to do.")
        job_button(page, "Start watching", request, key="watch-start")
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
            st.caption("It ends with exit status 3 when a finding is new.")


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
