import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tee4ehr.cli import cli


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail the run if any test is skipped.")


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
