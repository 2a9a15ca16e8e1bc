"""What the comparisons share: the data, fresh processes on one thread, and the file of results."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from benchmarks.environments import ENVIRONMENTS, ONE_THREAD
from tee4ehr.cohort import Cohort
from tee4ehr.readers import read
from tee4ehr.workspace import Workspace

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "benchmarks" / "results" / "speed.json"
SPLIT = "split1"


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path

    @property
    def p12(self) -> Path:
        return self.data / "physionet2012"

    @property
    def splits(self) -> Path:
        return self.p12 / "raindrop_splits.csv"

    @property
    def workspace(self) -> Workspace:
        return Workspace.open(self.scratch / "workspace")

    def cohort(self, name: str) -> Cohort:
        if not self.workspace.find("cohort", name):
            self.workspace.add_cohort(name, read(self.data / name))
        return self.workspace.cohort(name)

    def run(self, *arguments: object, python: Path | str = sys.executable) -> tuple[str, float]:
        """What a fresh Python prints, and its CPU seconds. PyPOTS writes to the home folder, so that is moved."""
        homes = {"HOME": str(self.scratch), "TEE4EHR_HOME": str(self.workspace.root)}
        command, before = [str(python), *map(str, arguments)], _children_seconds()
        printed = subprocess.check_output(command, env=os.environ | ONE_THREAD | homes, cwd=ROOT, text=True)
        return printed, _children_seconds() - before

    def result(self, *arguments: object, python: Path | str = sys.executable) -> dict[str, Any]:
        """The JSON object on the last line that it prints."""
        return dict(json.loads(self.run(*arguments, python=python)[0].splitlines()[-1]))


def saved() -> dict[str, dict[str, Any]]:
    return json.loads(RESULTS.read_text(encoding="utf-8")) if RESULTS.exists() else {}


def save(key: str, result: dict[str, Any]) -> None:
    rounded = json.loads(json.dumps(result), parse_float=lambda text: round(float(text), 4))
    with FileLock(ENVIRONMENTS.with_suffix(".lock")):
        RESULTS.write_text(json.dumps(saved() | {key: rounded}, indent=1) + "\n", encoding="utf-8")
    print(key, json.dumps(rounded), flush=True)


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
