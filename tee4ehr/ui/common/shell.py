"""What surrounds every page: the access check, the sidebar, and the choice of cohort and model.

A deep link on a cold server runs its page without `app.py`, so every page begins with `start_page`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

from drift.errors import InputError
from drift.outputs import lacks_room
from drift.text import count
from tee4ehr.api.workspace import Workspace
from tee4ehr.cohort import Cohort
from tee4ehr.locations import app_folder
from tee4ehr.training.models import Model
from tee4ehr.ui.common import access, address, audit, catalog
from tee4ehr.ui.common.logs import withhold_exception_messages
from tee4ehr.ui.common.sharing import pin
from tee4ehr.ui.common.text import literal
from tee4ehr.workspace.access import served_workspace
from tee4ehr.workspace.jobs import clear_abandoned_inputs, running_jobs
from tee4ehr.workspace.scratch import no_room

if TYPE_CHECKING:
    from tee4ehr.api.study import Study

PAGES = {
    "Home": ("app.py", ":material/home:"),
    "Patient map": ("pages/1_Patient_map.py", ":material/scatter_plot:"),
    "Attention": ("pages/2_Attention.py", ":material/grid_on:"),
    "Similar patients": ("pages/3_Similar_patients.py", ":material/group:"),
    "Drift": ("pages/4_Drift.py", ":material/timeline:"),
    "Models": ("pages/5_Models.py", ":material/neurology:"),
    "Data": ("pages/6_Data.py", ":material/database:"),
}
MANAGING = ("Models", "Data")
"""The pages that are of use even when the chosen cohort or model is gone."""
FOOTER = "For research and quality improvement. Not a medical device."
STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-inline: 2rem }
[data-testid="stCaptionContainer"] { opacity: 0.78 }
</style>"""
"""What the theme has no setting for: room for the pictures, and small print with a contrast above 4.5."""


@dataclass(frozen=True)
class Page:
    workspace: Workspace
    cohort: Cohort | None
    model: Model | None
    user: str | None
    """Who is signed in. None on one person's own computer, and in the open demo."""

    @property
    def study(self) -> "Study":
        """The chosen model with the chosen cohort, for a page that has made sure of both."""
        assert self.model is not None and self.cohort is not None
        pair = self.model, self.cohort
        return _study(self, self.workspace.root, [(each.name, each.fingerprint) for each in pair])

    def own(self, topic: str) -> str:
        """A job's topic that each user has to themselves."""
        return topic if self.user is None else f"{topic} {self.user}"

    @staticmethod
    @contextmanager
    def plain_errors() -> Iterator[None]:
        """A mistake in the input ends the block with a message, and the page goes on."""
        try:
            yield
        except InputError as error:
            st.error(literal(error))
        except OSError as error:
            if not lacks_room(error):
                raise
            st.error(literal(no_room(None)))


def start_page(title: str, *, heading: str | None = None, mark: bool = True) -> Page:
    """Draws the sidebar and the page's heading.

    A simulated cohort is marked beside the heading. A page that may show something else than the chosen
    cohort passes `mark=False`, and calls `simulated_mark` where it applies.
    """
    assets = app_folder() / "assets"
    st.set_page_config(f"{title} · TEE4EHR", str(assets / "icon.svg"), "wide", initial_sidebar_state=200)
    st.html(STYLE)
    withhold_exception_messages()
    user = access.admitted_user()
    workspace = Workspace(**vars(served_workspace()))

    clear_abandoned_inputs(workspace)
    st.logo(str(assets / "logo.svg"), size="large", icon_image=str(assets / "icon.svg"))
    with st.sidebar:
        links = st.container(gap="xxsmall")
        cohort = _pick_cohort(workspace)
        address.enter(cohort.name if cohort else None)
        model = _pick_model(workspace, cohort)
        with links:
            for name, (script, icon) in PAGES.items():
                # The page's own link names no cohort or model. With them, a click on it would look like
                # a browser that hasn't yet heard of the latest choices, and wouldn't reset the view.
                st.page_link(script, label=name, icon=icon, query_params={} if name == title else _carried())
        for job in running_jobs(workspace):
            if job.owner == user:
                st.caption(f":material/hourglass_top: {literal(job.title)}")
        if user:
            access.account(user)
        st.caption(FOOTER)
    audit.start_run(workspace, user, cohort.name if cohort else "")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(heading or title, anchor=False, width="content")
        if mark and cohort is not None and cohort.settings.simulated:
            simulated_mark()
    if missing := next((key for key in address.EVERYWHERE if address.is_missing(key)), None):
        st.warning(f"{address.absence(missing)}. Choose one in the sidebar.")
        if title not in MANAGING:
            st.stop()
    address.notice_board()
    return Page(workspace, cohort, model, user)


def link(name: str, label: str | None = None, query: dict[str, str] | None = None) -> None:
    """A link to one of `PAGES` that keeps the session, and so the selections. In a new tab, it keeps the cohort
    and the model."""
    (script, icon), query = PAGES[name], query or {}
    st.page_link(
        script,
        label=label or name,
        icon=icon,
        query_params=query if "cohort" in query else _carried() | query,
    )


def simulated_mark() -> None:
    st.badge("Simulated patients", icon=":material/science:", color="orange")


def choose(cohort: str, model: str | None = None) -> None:
    """Sets the sidebar's choice; for a widget's callback. Without a model, the cohort's own is taken."""
    st.session_state["cohort"] = cohort
    address.forget("model")
    st.session_state["model"] = model


def offered_models(workspace: Workspace, cohort: Cohort) -> dict[str, Model]:
    """A model of simulated patients suits no real cohort."""
    models = catalog.models(workspace).items.items()
    return {name: model for name, model in models if cohort.settings.simulated or not model.card.simulated}


def _carried() -> dict[str, str]:
    found = (key for key in address.EVERYWHERE if not address.is_missing(key))
    return {key: spelled for key in found if (spelled := address.named(key))}


@st.cache_resource(max_entries=4, show_spinner=False)
def _study(_page: Page, *identity: object) -> "Study":
    """One for all sessions, since it holds the stored results in memory."""
    from tee4ehr.api.study import Study

    assert _page.model is not None and _page.cohort is not None
    return Study(_page.workspace, _page.model, _page.cohort)


def _pick_cohort(workspace: Workspace) -> Cohort | None:
    found = catalog.cohorts(workspace)
    cohorts = found.items
    _mention_damaged(found.damaged, "cohort", "Data")
    name = _picker("cohort", list(cohorts), next(iter(cohorts), None))
    return cohorts[name] if name else None


def _pick_model(workspace: Workspace, cohort: Cohort | None) -> Model | None:
    """The newest model of the cohort, unless the user chose one."""
    if cohort is None:
        return None
    models = offered_models(workspace, cohort)
    _mention_damaged(catalog.models(workspace).damaged, "model", "Models")
    own = [name for name, model in models.items() if model.trained_on(cohort)]
    name = _picker("model", list(models), next(iter(own), None))
    if name and name not in own:
        st.caption(f"Trained on another cohort, {literal(models[name].card.cohort)}.")
    return models[name] if name else None


def _mention_damaged(messages: list[str], kind: str, page: str) -> None:
    if messages:
        st.caption(f":orange[{count(len(messages), kind)} can't be opened.] The {page} page says why.")


def _picker(key: str, names: list[str], default: str | None) -> str | None:
    """The choice lives in the session under `key`, and in the URL."""
    st.session_state[f"{key}-picker"], missing = pin(key, names, default)
    return st.selectbox(
        key.capitalize(),
        names,
        index=None if missing or default is None else 0,
        key=f"{key}-picker",
        placeholder="Choose one" if names else "None yet",
        disabled=not names,
        on_change=_picked,
        args=(key,),
    )


def _picked(key: str) -> None:
    name = st.session_state[f"{key}-picker"]
    if key == "cohort":
        choose(name)
    else:
        choose(st.session_state["cohort"], name)
