"""Builds the workspace that ships with the app, so that nothing is computed at first start: `make demo`."""

import shutil
import tempfile
from pathlib import Path

from drift.progress import Progress, part
from tee4ehr.analysis.drift import cohort_drift
from tee4ehr.analysis.prepare import prepare
from tee4ehr.cli.console import working
from tee4ehr.cohort.simulated import simulate_hospital
from tee4ehr.locations import shipped_folder
from tee4ehr.training.train import train
from tee4ehr.workspace.store import FOLDERS, Workspace

NAME = "demo"


def build(workspace: Workspace, progress: Progress) -> None:
    progress(0, "Simulating the hospital")
    cohort = workspace.add_cohort(NAME, simulate_hospital())
    cohort_drift(workspace, cohort, progress=part(progress, 0.05, 0.15))
    model = train(workspace, cohort, NAME, progress=part(progress, 0.15, 0.7))
    prepare(workspace, model, cohort, part(progress, 0.7, 1))


def ship(built: Path, target: Path) -> int:
    """Replaces `target` and returns its size. Unlike a user's workspace, it is for everyone to read."""
    if target.exists():
        shutil.rmtree(target)
    files = [file for folder in FOLDERS.values() for file in (built / folder).rglob("*") if file.is_file()]
    for file in files:
        copy = target / file.relative_to(built)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return sum(file.stat().st_size for file in files)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, working() as progress:
        build(Workspace(Path(scratch)), progress)
        size = ship(Path(scratch), shipped_folder())
    print(f"{shipped_folder()} holds {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
