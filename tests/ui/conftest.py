import pytest
from streamlit.testing.v1 import AppTest

from tee4ehr.locations import app_folder
from tee4ehr.ui.common.shell import PAGES


@pytest.fixture
def visit():
    """Opens a page, which must show no exception and, unless it is `refused`, no error."""

    def run(name, cohort="made-up", model="model", refused=False, **link):
        app = AppTest.from_file(app_folder() / "app.py", default_timeout=60).switch_page(PAGES[name][0])
        app.session_state["cohort"] = cohort
        app.session_state["model"] = model
        app.query_params.update(link)
        app.run()
        assert not app.exception
        assert bool(app.error) == refused
        return app

    return run
