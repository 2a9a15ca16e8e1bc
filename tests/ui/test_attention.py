"""The parts of the Attention page."""

import json
import time

import pytest
from streamlit.testing.v1 import AppTest

from tee4ehr.analysis.comparison.sentences import NOT_REPEATED
from tee4ehr.locations import app_folder
from tee4ehr.ui.common.shell import PAGES
from tee4ehr.workspace import Workspace
from tests.made_up import random_draft


def opened(cohort, **query):
    app = AppTest.from_file(app_folder() / "app.py", default_timeout=60).switch_page(PAGES["Attention"][0])
    app.query_params.update(query, cohort=cohort)
    while app.run().get("progress"):
        time.sleep(0.1)
    assert not app.exception and not app.error
    return app


def charts(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def test_orders_need_no_model():
    Workspace.open().add_cohort("made-up", random_draft(stays=60))
    assert opened("made-up", part="orders").selectbox(key="orders-by")


@pytest.mark.slow
def test_the_page_opens_on_named_matrices_and_says_whether_the_attention_repeats():
    app = opened("demo", head="1", patterns="4", cell="5")
    assert app.selectbox(key="cell-choice").value == "5"
    layout = charts(app)[1]["layout"]
    assert NOT_REPEATED in layout["annotations"][-1]["text"]
    for axis in ("xaxis", "xaxis2", "xaxis3", "yaxis"):
        assert layout[axis]["ticktext"][0].startswith("Blood gas")


@pytest.mark.slow
def test_the_demo_shows_its_link_and_checks_its_attention():
    app = opened("demo", part="links")
    assert "**Troponin T brings on Coagulation. Lags of up to 12 hours were tested.**" in [
        each.value.replace("\\", "") for each in app.markdown
    ]
    graph, curves = charts(app)
    assert [trace.get("name") for trace in graph["data"]].count("link") == 2
    assert curves["layout"]["yaxis"]["title"]["text"] == "Coagulation per hour"
    assert any(
        "The removal check repeats well" in each.value for each in opened("demo", part="trust").markdown
    )
