"""Every run behind docs/benchmarks/results.md. Finished runs are skipped, so it can be stopped and started again.

    python -m benchmarks.grid DATA [PATTERN]... [--processes N | --scheduler ADDRESS]

DATA holds physionet2012, physionet2019, stackoverflow and taxi. A PATTERN such as 'p12/default/*' chooses runs.
Cohorts and models go to the workspace, and each run's scores to benchmarks/results/grid.jsonl.
A cluster's workers need this checkout, and DATA at the same path.
"""

import argparse
import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from tee4ehr.analysis.evaluation import evaluate
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.splits import TEST, TRAIN
from tee4ehr.readers import ImportOptions, read
from tee4ehr.training import metrics
from tee4ehr.training.models import Model
from tee4ehr.training.models.trees import Trees
from tee4ehr.training.options import Options
from tee4ehr.training.recipes import VARIANTS
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace
from tee4ehr.workspace.workers import Workers

RESULTS = Path(__file__).parent / "results" / "grid.jsonl"
SOURCES = {
    "p12": ("physionet2012", None),
    "p19-published": ("physionet2019", "published"),
    "p19-landmark": ("physionet2019", "landmark"),
    "stackoverflow": ("stackoverflow", None),
    "taxi": ("taxi", None),
}
SPLITS = [f"split{number}" for number in range(1, 6)]
LOSSES = ("pp-ml", "ae", "pp-single")
NO_TREES = {"baseline": False}
VARIANT_EPOCHS = {"p12": 5, "p19-published": 4}
ABLATION_EPOCHS = {"stackoverflow": 5, "taxi": 10}


@dataclass(frozen=True)
class Task:
    cohort: str
    label: str
    split: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    score_on: tuple[str, ...] = ()
    earlier_hours: tuple[int, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.cohort}/{self.label}/{self.split or 'own'}"

    @property
    def model(self) -> str:
        return re.sub(r"\W+", "-", self.key)


def tasks() -> Iterator[Task]:
    for split in SPLITS:
        yield Task("p12", "default", split, earlier_hours=(12, 24))
        yield Task("p19-published", "default", split)
        yield Task("p19-landmark", "default", split)
        yield Task("p12", "no-density", split, {"settings": NO_TREES | {"density_weight": 0}})
        yield Task("p12", "portable", split, {"preset": "portable"}, earlier_hours=(12, 24))
        yield Task("p12", "best", split, {"preset": "best"}, earlier_hours=(12, 24))
    yield Task("p19-landmark", "a-to-b", options={"where": ("hospital=A",)}, score_on=("hospital=B",))
    yield Task("p12", "paper", SPLITS[0], {"preset": "paper", "settings": NO_TREES})
    for cohort, split in [("p19-published", SPLITS[0]), *product(["p12"], SPLITS)]:
        yield from variants(cohort, split)
    for cohort in ABLATION_EPOCHS:
        yield from sequences(cohort)


def variants(cohort: str, split: str) -> Iterator[Task]:
    """Tables 4 to 6. A transferred TEE is the one that Table 4 trained with the DAM, on the same split."""
    shared = {"epochs": VARIANT_EPOCHS[cohort], "settings": NO_TREES}
    sources = {}
    for loss, parts in product(LOSSES, ("tee+dam", "tee")):
        options = shared | {"variant": parts, "loss": loss, "self_supervised": True}
        sources[parts, loss] = Task(cohort, f"self {parts} {loss}", split, options)
    yield from sources.values()
    for name, variant in VARIANTS.items():
        pretrained = sources["tee+dam", str(variant.loss)].model if variant.transfer else None
        if variant.dam:
            yield Task(cohort, name, split, shared | {"variant": name, "pretrained": pretrained})


def sequences(cohort: str) -> Iterator[Task]:
    """Table 2 at the preset's length. Table 3 shorter and unguided, with the loss that the paper's claims rest on."""
    for loss in ("pp-mc", "ae", "pp-single"):
        yield Task(cohort, loss, options={"preset": "sequences", "loss": loss})
    for shift, encoding in product(range(4), ("concat", "sum")):
        options = {"preset": "sequences", "loss": "ae", "epochs": ABLATION_EPOCHS[cohort]}
        settings = {"mask_shift": shift, "time_encoding": encoding, "guide_weight": 0}
        yield Task(cohort, f"ae w={shift} {encoding}", options=options | {"settings": settings})


def run(workspace: Workspace, scratch: Path, source: str, key: str) -> dict[str, Any]:
    data, task = Path(source), next(task for task in tasks() if task.key == key)
    folder, _ = SOURCES[task.cohort]
    cohort, start = workspace.cohort(task.cohort), time.process_time()
    splits = {"splits": data / folder / "raindrop_splits.csv", "split": task.split} if task.split else {}
    options = Options(**task.options, **splits)
    if options.pretrained and not workspace.find("model", options.pretrained):
        options = options.model_copy(update={"pretrained": None})  # then it pretrains the same TEE itself
    model = train(workspace, cohort, task.model, options, force=True)
    seconds = round(time.process_time() - start)

    scores = evaluate(workspace, model, cohort, task.score_on).model_dump(exclude={"cautions"})
    for hour in task.earlier_hours:
        earlier = evaluate(workspace, model, cohort, until=hour)
        scores |= {f"auroc_{hour}": earlier.auroc, f"calibration_slope_{hour}": earlier.calibration_slope}
    scores["tree_weight"] = model.card.chosen_tree_weight
    if task.cohort == "p19-published" and task.label == "default":
        scores |= length_only(model, cohort)
    rounded = {name: round(value, 5) for name, value in scores.items() if value is not None}
    return {"run": task.key, "cpu_seconds": seconds, **rounded}


def length_only(model: Model, cohort: Cohort) -> dict[str, float | None]:
    roles, length = model.roles(cohort), cohort.patients[["end_hour"]].to_numpy(dtype=np.float32)
    score = Trees.fit(length[roles == TRAIN], cohort.outcomes[roles == TRAIN], seed=0)(length[roles == TEST])
    truth = cohort.outcomes[roles == TEST]
    return {"length_auroc": metrics.auroc(truth, score), "length_auprc": metrics.auprc(truth, score)}


def finished() -> dict[str, dict[str, Any]]:
    lines = RESULTS.read_text(encoding="utf-8").splitlines() if RESULTS.exists() else []
    return {result["run"]: result for result in map(json.loads, lines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--processes", type=int)
    parser.add_argument("--scheduler")
    arguments, workspace, done = parser.parse_args(), Workspace.open(), finished()
    data, patterns = arguments.data.resolve(), arguments.patterns
    chosen = {task.key: task for pattern in patterns for task in tasks() if fnmatch(task.key, pattern)}
    due = [task for key, task in chosen.items() if key not in done]
    for name in {task.cohort for task in due} - set(workspace.names("cohort")):
        folder, protocol = SOURCES[name]
        workspace.add_cohort(name, read(data / folder, options=ImportOptions(protocol=protocol)))
    with Workers(arguments.processes, arguments.scheduler).team(workspace) as team:
        for transfer in (False, True):  # a transferred TEE comes from a run of the first kind
            keys = [task.key for task in due if bool(task.options.get("pretrained")) == transfer]
            for _, result in team.as_finished(run, [{"source": str(data), "key": key} for key in keys]):
                with RESULTS.open("a", encoding="utf-8") as file:
                    print(json.dumps(result), file=file)
                print(json.dumps(result), flush=True)


if __name__ == "__main__":
    from benchmarks import grid  # workers find `run` by its module's name

    grid.main()
