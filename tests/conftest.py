import gc
import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from streamlit.components.v2 import manifest_scanner
from typer.testing import CliRunner

from tee4ehr.cli import cli
from tee4ehr.cohort import write_cohort
from tee4ehr.readers import read


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail the run if any test is skipped.")


def pytest_itemcollected(item):
    """Marks each test with what it needs, so that `-m` can select by that."""
    if item.path.is_relative_to(Path(__file__).parent / "browser"):
        item.add_marker("browser")
        # A gesture can be lost on a busy machine. The summary names each test that needed its second try.
        item.add_marker(pytest.mark.flaky(reruns=1))
    if "real_data" in item.fixturenames:
        item.add_marker("real_data")


def pytest_collection_finish():
    """Streamlit collects garbage after every run of a page. This spares it the imported libraries' objects."""
    gc.freeze()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, one subfolder each."""
    folder = os.environ.get("TEE4EHR_TEST_DATA")
    if not folder:
        pytest.skip("TEE4EHR_TEST_DATA doesn't name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def public_cohort(real_data, tmp_path_factory):
    """Gives a public data set as it is imported with no option. Each is read once."""

    @cache
    def cohort(name):
        draft = read(real_data / name, scratch=tmp_path_factory.mktemp("scratch"))
        return write_cohort(draft, tmp_path_factory.mktemp("cohort"))

    return cohort


@pytest.fixture(scope="session", autouse=True)
def one_scan_for_components():
    """Each AppTest would otherwise read the metadata of every installed package again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            manifest_scanner, "scan_component_manifests", cache(manifest_scanner.scan_component_manifests)
        )
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's workspace."""
    monkeypatch.setenv("TEE4EHR_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def command():
    """Runs a command with --json and returns its object."""

    def run(*words):
        result = CliRunner().invoke(cli, [*map(str, words), "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture
def refusal():
    """Runs a command that must fail and returns its message."""

    def run(*words):
        result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code != 0, result.stdout
        return result.stderr

    return run


@pytest.fixture(scope="session")
def tiny_p12(tmp_path_factory):
    """Eighty made-up stays in the format of PhysioNet 2012. Every fourth dies, with a higher lactate."""
    folder, random = tmp_path_factory.mktemp("tiny-p12"), np.random.default_rng(0)
    (folder / "set-a").mkdir()
    outcomes = ["RecordID,SAPS-I,SOFA,Length_of_stay,Survival,In-hospital_death"]
    for stay in range(500_000, 500_080):
        died = stay % 4 == 0
        facts = {"RecordID": stay, "Age": random.integers(30, 90), "Gender": stay % 2, "ICUType": 3}
        lines = ["Time,Parameter,Value", *(f"00:00,{name},{value}" for name, value in facts.items())]
        for hour in range(1, 48, 6):
            panel = [{"Na": 140, "K": 4}, {"Lactate": 2 + 3 * died}, {"WBC": 9, "HCT": 31}][
                random.integers(3)
            ]
            for name, usual in {"HR": 85, **panel}.items():
                lines.append(f"{hour:02}:{stay % 60:02},{name},{usual * random.uniform(0.9, 1.1):.1f}")
        (folder / "set-a" / f"{stay}.txt").write_text("\n".join(lines), encoding="utf-8")
        outcomes.append(f"{stay},12,5,8,{8 if died else -1},{died:d}")
    (folder / "Outcomes-a.txt").write_text("\n".join(outcomes), encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def p12_home(real_data, tmp_path_factory):
    """A workspace with all of P12 as the cohort `p12`. The shipped model `physionet2012` fits it."""
    from tee4ehr.readers import read
    from tee4ehr.workspace import Workspace

    workspace = Workspace.open(tmp_path_factory.mktemp("p12"))
    workspace.add_cohort("p12", read(real_data / "physionet2012"))
    return workspace.root
