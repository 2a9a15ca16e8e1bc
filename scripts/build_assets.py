"""Builds what ships in assets/workspace.

python scripts/build_assets.py         the demo, so that nothing is computed at first start: `make demo`
python scripts/build_assets.py PATH    the weights for PhysioNet 2012, from its files: `make weights`
"""

import shutil
import sys
import tempfile
from pathlib import Path

from drift.progress import Progress, part
from tee4ehr.analysis.drift import cohort_drift
from tee4ehr.analysis.prepare import prepare
from tee4ehr.cli.console import working
from tee4ehr.cohort.simulated import simulate_hospital
from tee4ehr.locations import shipped_folder
from tee4ehr.readers import read
from tee4ehr.training.train import train
from tee4ehr.workspace.store import FOLDERS, Workspace

DEMO, P12 = "demo", "physionet2012"


def build_demo(workspace: Workspace, progress: Progress) -> list[Path]:
    progress(0, "Simulating the hospital")
    cohort = workspace.add_cohort(DEMO, simulate_hospital())
    cohort_drift(workspace, cohort, progress=part(progress, 0.05, 0.15))
    model = train(workspace, cohort, DEMO, progress=part(progress, 0.15, 0.7))
    prepare(workspace, model, cohort, part(progress, 0.7, 1))
    return [cohort.folder, model.folder, workspace.folder(FOLDERS["derived"])]


def build_weights(workspace: Workspace, source: Path, progress: Progress) -> list[Path]:
    """The model alone. The data is its publisher's to hand out."""
    cohort = workspace.add_cohort(P12, read(source, part(progress, 0, 0.1)))
    return [train(workspace, cohort, P12, progress=part(progress, 0.1, 1)).folder]


def ship(folder: Path, target: Path) -> None:
    """Replaces `target`. Unlike a user's workspace, it is for everyone to read."""
    if target.exists():
        shutil.rmtree(target)
    for file in filter(Path.is_file, folder.rglob("*")):
        copy = target / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def main(source: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch, working() as progress:
        workspace = Workspace(Path(scratch))
        built = (
            build_weights(workspace, Path(source), progress) if source else build_demo(workspace, progress)
        )
        for folder in built:
            ship(folder, shipped_folder() / folder.relative_to(scratch))
    size = sum(file.stat().st_size for file in shipped_folder().rglob("*") if file.is_file())
    print(f"{shipped_folder()} holds {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
