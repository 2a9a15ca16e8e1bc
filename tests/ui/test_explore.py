"""The explore pages on a cohort without outcomes, before and after it is prepared."""

from dataclasses import replace
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

from tee4ehr.analysis.grouping import Filter, from_filters
from tee4ehr.analysis.prepare import prepare, stored_prepared
from tee4ehr.analysis.subgroup_store import SavedSubgroups
from tee4ehr.locations import app_folder
from tee4ehr.training.models import load_model
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.ui.common.sharing import opaque
from tee4ehr.ui.common.shell import PAGES
from tee4ehr.ui.patient_map.selection import looped, map_key
from tee4ehr.workspace import Workspace
from tests.made_up import random_draft


def tab(name, **query):
    app = AppTest.from_file(app_folder() / "app.py", default_timeout=60).switch_page(PAGES[name][0])
    app.query_params.update(query)
    return app.run()


def test_the_pages_offer_what_is_missing_and_need_no_outcome(visit):
    workspace, draft = Workspace.open(), random_draft(seed=1, stays=40)
    model = train(
        workspace, workspace.add_cohort("other", random_draft(stays=60)), "model", Options(epochs=1)
    )
    unlabelled = draft.patients.drop(index=0, columns="outcome")
    cohort = workspace.add_cohort("made-up", replace(draft, patients=unlabelled))
    for name in ("Home", "Attention"):
        assert visit(name).button(key="prepare").label == "Prepare the map and attention"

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
    app.button(key=f"spare-{old.key}").click().run()
    app.button(key=f"delete-{old.key}").click().run()
    assert store.all()
    app.button(key=f"confirm-{old.key}").click().run()
    assert not store.all() and not app.warning
    assert "first subgroup is no longer here" in linked.run().warning[0].value
    assert not linked.get("plotly_chart")
    assert "subgroup isn't here" in tab("Attention", first=old.key).warning[0].value
    assert not any(each.exception for each in (waiting, linked, app))


@pytest.mark.slow
def test_a_selection_shows_its_profile_is_kept_whole_and_leaves_homes_link_alone():
    workspace = Workspace.open()
    cohort = workspace.cohort("demo")
    results = stored_prepared(workspace, load_model(workspace, "demo"), cohort)
    box = {"lasso": [], "box": [{"x": (-500, 0), "y": (-500, 500)}], "points": [{}]}
    app = tab("Patient map", selection=looped(box, map_key(results, "tsne")))
    assert f"**{(results.maps['tsne'][:, 0] < 0).sum():,} stays**" in " ".join(app.main.markdown.values)
    assert "Orders a day" in app.get("plotly_chart")[1].proto.spec

    app.selectbox(key="colour").set_value("value:Troponin").run()
    assert "Not measured" in app.get("plotly_chart")[0].proto.spec
    unmeasured = next(each for each in app.selectbox(key="selection").options if "Not measured" in each)
    app.selectbox(key="selection").set_value(opaque((unmeasured,) * 2, cohort.fingerprint)).run()
    app.text_input(key="subgroup-name").set_value("Untested")
    next(each for each in app.button if each.label == "Keep").click().run()
    assert SavedSubgroups(workspace, cohort).named("Untested").descriptive
    app.selectbox(key="colour").set_value("outcome").run()
    app.selectbox(key="selection").set_value(opaque(("Died in hospital: Yes",) * 2, cohort.fingerprint)).run()
    next(each for each in app.button if each.label == "Keep").click().run()
    kept, rows = SavedSubgroups(workspace, cohort).named("Died in hospital: Yes"), results.embeddings.rows
    assert kept.rows.tolist() == rows[cohort.outcomes[rows] == 1].tolist()
    assert "selection" not in app.query_params and not app.warning

    app.switch_page(PAGES["Home"][0]).run()
    assert len(app.get("plotly_chart")) == 3
    [link] = [each.proto for each in app.get("page_link") if "Compare the two groups" in each.proto.label]
    app.query_params.update(parse_qsl(link.query_string))
    app.switch_page(PAGES["Attention"][0]).run()
    assert [app.selectbox(key=side).value for side in ("first", "second")] == ["high", "low"]
