"""The explore pages on a cohort without outcomes, before and after it is prepared."""

from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

from tee4ehr.analysis.grouping import Filter, from_filters
from tee4ehr.analysis.prepare import prepare
from tee4ehr.analysis.subgroup_store import SavedSubgroups
from tee4ehr.locations import app_folder
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.ui.common.shell import PAGES
from tee4ehr.workspace import Workspace
from tests.made_up import random_draft


def test_the_pages_offer_what_is_missing_and_need_no_outcome(visit):
    workspace, draft = Workspace.open(), random_draft(seed=1, stays=40)
    model = train(
        workspace, workspace.add_cohort("other", random_draft(stays=60)), "model", Options(epochs=1)
    )
    unlabelled = draft.patients.drop(index=0, columns="outcome")
    cohort = workspace.add_cohort("made-up", replace(draft, patients=unlabelled))
    assert visit("Attention").button(key="prepare").label == "Prepare the map and attention"

    prepare(workspace, model, cohort, methods=["tsne"])
    assert visit("Attention").selectbox(key="first").value == "high"
    assert visit("Similar patients").subheader[0].value.startswith("Pattern similarity 0.")
    app = visit("Patient map")
    assert "trained on the outcome** of other stays" in app.main.caption[0].help
    app.selectbox(key="method").set_value("umap").run()
    assert app.button(key="umap").label == "Draw the UMAP map"


@pytest.mark.slow
def test_saved_subgroups_are_compared_renamed_and_deleted_without_moving_another_tab():
    workspace = Workspace.open()
    cohort = workspace.cohort("demo")
    store = SavedSubgroups(workspace, cohort)

    def tab(name, **query):
        app = AppTest.from_file(app_folder() / "app.py", default_timeout=60).switch_page(PAGES[name][0])
        app.query_params.update(query)
        return app.run()

    waiting = tab("Attention", part="who")
    old = store.add(from_filters(cohort, [Filter("age", low=70)], "*Old*"))
    assert waiting.run().selectbox(key="first").value == "high"
    linked = tab("Attention", first=old.key, second="low", patterns="4", head="2")
    assert (linked.selectbox(key="first").value, linked.slider(key="patterns").value) == (old.key, 4)

    app = tab("Patient map", colour="pair", first=old.key, second="rest")
    assert "*Old*" in app.get("plotly_chart")[0].proto.spec
    app.text_input(key=f"name-{old.key}").set_value("Older")
    app.button(key=f"renamed-{old.key}").click().run()
    assert store.named("Older").key == old.key
    app.button(key=f"delete-{old.key}").click().run()
    assert not store.all()
    assert "subgroup isn't here" in tab("Attention", first=old.key).warning[0].value
    assert not any(each.exception for each in (waiting, linked, app))
