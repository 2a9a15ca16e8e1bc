"""Every page opens on both MIMIC-IV demos, before and after a model is trained on them."""

import pytest

from tee4ehr.analysis.monitoring import monitor
from tee4ehr.analysis.monitoring.cohort_table import cohort_options, time_column
from tee4ehr.analysis.monitoring.requests import Request, Subject
from tee4ehr.analysis.prepare import prepare
from tee4ehr.readers import read
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.ui.common import tasks
from tee4ehr.ui.common.shell import PAGES
from tee4ehr.workspace import Workspace
from tests.ui.similar_views import SIMILAR_VIEWS, follow


@pytest.mark.parametrize("demo", ["mimic-iv-demo", "mimic-iv-demo-meds"])
def test_every_page_opens(demo, real_data, visit, monkeypatch):
    monkeypatch.setattr(tasks, "PATIENCE", 60)
    workspace = Workspace.open()
    cohort = workspace.add_cohort("mimic", read(real_data / demo))
    if time_column(cohort):
        subject = Subject(kind="cohort", name=cohort.name, fingerprint=cohort.fingerprint)
        assert (
            Request(subject=subject, options=cohort_options(cohort)).answer(workspace).labels[0]
            == "2011 - 2013"
        )
    for name in PAGES:
        visit(name, "mimic", None)

    model = train(workspace, cohort, "model", Options(epochs=1, settings={"baseline": False}))
    prepare(workspace, model, cohort, methods=["tsne"])
    if time_column(cohort):
        monitor(workspace, model, cohort)
    app = {name: visit(name, "mimic") for name in PAGES}["Similar patients"]
    for view in SIMILAR_VIEWS[1:]:
        follow(app, **view)
    follow(app, tab="this-patient", values="off")
    assert any("Known only at discharge" in each.value for each in app.markdown)
    assert list(app.table[0].value.columns) == ["Code", "Meaning"]
