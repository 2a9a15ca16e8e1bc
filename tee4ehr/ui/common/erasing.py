"""The forms that erase. Each says what will go before it offers the button."""

import streamlit as st

from tee4ehr.analysis.erasing.erasure import Erasure
from tee4ehr.analysis.erasing.person import IdOf
from tee4ehr.ui.common import address, audit, retries
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import literal

DONE, ROUND = "erased", "erasures"


def tell_what_went() -> None:
    if done := st.session_state.pop(DONE, None):
        st.success(literal(done))


def delete_cohort_form(page: Page) -> None:
    if name := _choice("Cohort to delete", page.workspace.own_names("cohort")):
        with_models = st.checkbox("Also delete the models that were trained on it", key=_key("with-models"))
        with page.plain_errors():
            _confirm(
                page.workspace.deletion("cohort", name, with_models=with_models), name, "Delete the cohort"
            )


def delete_model_form(page: Page) -> None:
    if name := _choice("Model to delete", page.workspace.own_names("model")):
        with page.plain_errors():
            _confirm(page.workspace.deletion("model", name), name, "Delete the model")


def forget_form(page: Page) -> None:
    if not (cohort := _choice("A cohort that has them", page.workspace.own_names("cohort"))):
        return
    given = st.text_input("The person's id, or that of one of their stays", key=_key("id")).strip()
    kinds: list[IdOf] = ["person", "stay"]
    id_of = st.selectbox("Id of", kinds, None, placeholder="Either", key=_key("id-of"))
    if given:
        with page.plain_errors():
            erasure = page.workspace.forgetting(cohort, given, id_of=id_of)
            audit.note("offered for erasure", erasure.patients, cohort)
            _confirm(erasure, cohort, "Forget this person")


def _choice(label: str, names: list[str]) -> str | None:
    if not names:
        st.caption("There is only what comes with the app.")
        return None
    return st.selectbox(label, names, None, placeholder="Choose one", key=_key(label))


def _confirm(erasure: Erasure, source: str, label: str) -> None:
    goes = "\n".join(f"- {literal(line)}" for line in erasure.goes)
    st.warning(f"**This will go, and can't be brought back:**\n{goes}")
    for line in erasure.left:
        st.caption(literal(line))
    if st.button(label, type="primary", icon=":material/delete:", key=_key(erasure.title)):
        audit.note(label.lower(), erasure.patients, source)
        with st.spinner("Erasing"):
            erasure.carry_out()
        address.excuse(*address.EVERYWHERE)
        st.cache_resource.clear()
        st.cache_data.clear()
        retries.drop_all()
        st.session_state[DONE] = " ".join(["Erased.", *erasure.left])
        st.session_state[ROUND] = st.session_state.get(ROUND, 0) + 1
        st.rerun()


def _key(field: str) -> str:
    """The fields are empty again after each erasure."""
    return f"erase-{field}-{st.session_state.get(ROUND, 0)}"
