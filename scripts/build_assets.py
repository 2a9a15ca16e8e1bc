"""Builds what ships in assets/workspace.

python scripts/build_assets.py         the demo, so that nothing is computed at first start: `make demo`
python scripts/build_assets.py PATH    the weights for PhysioNet 2012, from its files: `make weights`
"""

import shutil
import sys
import tempfile
from pathlib import Path

from drift.progress import Progress, part
from tee4ehr.analysis.monitoring import monitor
from tee4ehr.analysis.prepare import prepare
from tee4ehr.analysis.trust import trust
from tee4ehr.cli.console import working
from tee4ehr.cohort import Cohort, write_cohort
from tee4ehr.cohort.simulated import simulate_hospital
from tee4ehr.locations import shipped_folder
from tee4ehr.readers import read
from tee4ehr.training.models import Model, load_model, replace_roster
from tee4ehr.training.models.rosters import read_roster
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace.store import FOLDERS, ROSTERS, Workspace

DEMO, P12 = "demo", "physionet2012"
SMALL = {"baseline": False, "state_width": 32, "hidden_width": 32}
RIVALS = {
    "demo-dam-alone": Options(variant="dam", epochs=5, settings=SMALL),
    "demo-self-supervised": Options(self_supervised=True, epochs=5, settings=SMALL),
}
"""Models to compare with. They have the demo model's seed, and so its split. Narrow ones ship small."""


def train_to_ship(
    workspace: Workspace, cohort: Cohort, name: str, options: Options, progress: Progress
) -> Model:
    """Its roster keeps no outcome or value, since those are the data's publisher's to hand out."""
    model = train(workspace, cohort, name, options, progress=progress)
    assert model.roster_file
    replace_roster(workspace, model, read_roster(model.roster_file, name, ["patient_id", "digest", "role"]))
    return load_model(workspace, name)


def build_demo(workspace: Workspace, progress: Progress) -> list[Path]:
    progress(0, "Simulating the hospital")
    with workspace.create(
        "cohort", DEMO
    ) as folder:  # Nothing is appended to it, so it holds its stays itself.
        write_cohort(simulate_hospital(), folder)
    cohort = workspace.cohort(DEMO)
    model = train_to_ship(workspace, cohort, DEMO, Options(), part(progress, 0.05, 0.6))
    monitor(workspace, model, cohort, progress=part(progress, 0.6, 0.7))
    prepare(workspace, model, cohort, part(progress, 0.7, 0.75))
    trust(workspace, model, cohort, progress=part(progress, 0.75, 0.85), another_seed=True)
    rivals = build_rivals(workspace, cohort, part(progress, 0.85, 1))
    return [cohort.folder, model.folder, *rivals, workspace.folder(FOLDERS["derived"])]


def build_rivals(workspace: Workspace, cohort: Cohort, progress: Progress) -> list[Path]:
    folders = []
    for done, (name, options) in enumerate(RIVALS.items()):
        step = part(progress, done / len(RIVALS), (done + 1) / len(RIVALS))
        model = train_to_ship(workspace, cohort, name, options, part(step, 0, 0.6))
        prepare(workspace, model, cohort, part(step, 0.6, 1), methods=["tsne"])
        folders.append(model.folder)
    return folders


def build_weights(workspace: Workspace, source: Path, progress: Progress) -> list[Path]:
    """The model alone. The data is its publisher's to hand out."""
    cohort = workspace.add_cohort(P12, read(source, part(progress, 0, 0.1)))
    return [train_to_ship(workspace, cohort, P12, Options(preset="portable"), part(progress, 0.1, 1)).folder]


def ship(folder: Path, target: Path) -> None:
    """Replaces `target`. Unlike a user's workspace, it is for everyone to read."""
    if target.exists():
        shutil.rmtree(target)
    for file in filter(Path.is_file, folder.rglob("*")):
        copy = target / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def ship_all(workspace: Workspace, folders: list[Path]) -> None:
    """With the new models' rosters, and without those of the models that they replace."""
    assert workspace.root
    shipped = Workspace.demo()
    for folder in folders:
        ship(folder, shipped_folder() / folder.relative_to(workspace.root))
    shutil.copytree(workspace.folder(ROSTERS), shipped_folder() / ROSTERS, dirs_exist_ok=True)
    (shipped_folder() / ROSTERS).chmod(0o755)
    used = {load_model(shipped, name).card.roster for name in shipped.names("model")}
    for file in list((shipped_folder() / ROSTERS).iterdir()):
        if file.stem not in used:
            file.unlink()


def main(source: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch, working() as progress:
        workspace = Workspace(Path(scratch))
        built = (
            build_weights(workspace, Path(source), progress) if source else build_demo(workspace, progress)
        )
        ship_all(workspace, built)
    size = sum(file.stat().st_size for file in shipped_folder().rglob("*") if file.is_file())
    print(f"{shipped_folder()} holds {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
