"""Starting and following background jobs from a page."""

from collections.abc import Callable

import streamlit as st

from tee4ehr.api.requests import Request
from tee4ehr.ui.common import retries
from tee4ehr.ui.common.access import fragment, guarded
from tee4ehr.ui.common.retries import Asked
from tee4ehr.ui.common.sharing import opaque
from tee4ehr.ui.common.shell import PAGES, Page, choose
from tee4ehr.ui.common.text import literal
from tee4ehr.workspace.jobs import Job, find_job, start_job

READ_ONLY = "The workspace is read-only. Start the app without --demo, on a folder that you can write to."

FINISHED = "job-finished"

Then = Callable[[Job], None]


def start(page: Page, topic: str, title: str, request: Asked) -> None:
    """The way that every page starts a job. The request is remembered, in case it has to be tried again."""
    start_job(page.workspace, topic, title, request, page.user)
    retries.remember(page.workspace, topic, request, page.user)


def topic_of(request: Request) -> str:
    """For work that serves everyone, and so is done once however many ask."""
    return request.model_dump_json()


def job_button(
    page: Page,
    label: str,
    request: Request,
    *,
    key: str,
    primary: bool = True,
    topic: str = "",
    then: Then | None = None,
) -> None:
    """A button that has the request answered in the background, and reruns the page when that ends."""
    topic = topic or topic_of(request)
    if follow_job(page, topic, key=key, announce=False, again=request, then=then) or _failed(page, topic):
        return
    read_only = page.workspace.read_only
    if st.button(
        literal(label),
        key=key,
        type="primary" if primary else "secondary",
        disabled=read_only,
        help=READ_ONLY if read_only else None,
    ):
        with page.plain_errors():
            start(page, topic, label, request)
            st.rerun()


def follow_job(
    page: Page,
    topic: str,
    *,
    key: str,
    announce: bool = True,
    title: str = "",
    wake: Callable[[], object] | None = None,
    again: Asked | None = None,
    then: Then | None = None,
) -> bool:
    """Shows how the topic's job is going or how it ended, and says whether it is still running.

    Of a colleague's job, only how far it is shows. `title` takes the place of the job's while it runs, and the page
    runs again as soon as `wake` gives something. `again` is what to try after a failure, if not what was
    asked. `then` is called if the user's job finishes while they watch.
    """
    job = find_job(page.workspace, topic)
    if job is None:
        retries.drop(page.workspace, topic)
        return False
    status, own = job.status(), job.owner == page.user
    if status.state == "running":
        _progress(job, key, own, title or job.title, wake, then)
        return True
    if status.state != "failed":
        retries.drop(page.workspace, topic)
    if own and (status.state == "failed" or (status.state == "done" and announce)):
        retry = False
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            if status.state == "failed":
                st.error(f"**{literal(job.title)}: failed.** {literal(status.error or status.message)}")
                again = again or retries.recall(page.workspace, topic)
                retry = again is not None and st.button("Try again", key=f"{key}-retry")
            else:
                st.success(f"**{literal(job.title)}: finished.** {literal(status.message)}")
            st.button("Dismiss", key=f"{key}-dismiss", type="tertiary", on_click=guarded(job.forget))
        if retry and again:
            with page.plain_errors():
                start(page, topic, job.title, again)
                st.rerun()
    return False


def follow_and_open(page: Page, work: str, name: str) -> bool:
    """As `follow_job`, for the user's own job that makes a cohort or a model. When it has finished, the page `name`
    opens on that, once, and only there does it say so."""
    topic, chosen = page.own(work), {"cohort": page.cohort, "model": page.model}
    job = find_job(page.workspace, topic)
    if job and job.owner == page.user and (status := job.status()).state == "done":
        job.forget()
        retries.drop(page.workspace, topic)
        if job.subject and all(page.workspace.find(kind, each) for kind, each in job.subject.items()):
            st.session_state[FINISHED] = job, status.message
            open_subject(job, name)
    job, left_undone = st.session_state.pop(FINISHED, (None, ""))
    if job and all(getattr(chosen[kind], "name", None) == each for kind, each in job.subject.items()):
        say = st.warning if left_undone else st.success
        say(f"**{literal(job.title)}: finished.** {literal(left_undone)}".strip())
    return follow_job(page, topic, key=work, announce=False)


def open_subject(job: Job, name: str) -> None:
    """Goes to one of `PAGES`, with the job's cohort and model chosen."""
    choose(job.subject["cohort"], job.subject.get("model"))
    st.switch_page(PAGES[name][0], query_params=[(kind, opaque(each)) for kind, each in job.subject.items()])


def _failed(page: Page, topic: str) -> bool:
    job = find_job(page.workspace, topic)
    return job is not None and job.owner == page.user and job.status().state == "failed"


@fragment(run_every=1)
def _progress(
    job: Job, key: str, own: bool, title: str, wake: Callable[[], object] | None, then: Then | None
) -> None:
    status = job.status()
    if status.state == "done" and own and then:
        then(job)
    if status.state != "running" or (wake and wake()):
        st.rerun()
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        text = f"**{literal(title)}** · {literal(status.message)}" if own else "A colleague has started this."
        st.progress(min(max(status.fraction, 0.0), 1.0), text)
        if own:
            st.button("Cancel", key=f"{key}-cancel", on_click=guarded(job.cancel))
