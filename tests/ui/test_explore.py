"""The explore pages on a cohort without outcomes, before and after it is prepared."""

from dataclasses import replace

from tee4ehr.analysis.prepare import prepare
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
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
    assert visit("Attention").selectbox(key="choice-first").value == "Highest-risk fifth"
    assert visit("Similar patients").subheader[0].value.startswith("Pattern similarity 0.")
    app = visit("Patient map")
    assert "trained on the outcome** of other stays" in app.main.caption[0].value
    app.selectbox(key="choice-method").set_value("umap").run()
    assert app.button(key="umap").label == "Draw the UMAP map"
