"""The shipped model, adapted on a few eICU stays and scored on the people who weren't drawn.

python -m benchmarks.adapt DATA RESULTS [--draws 3]

Each finished run is kept in RESULTS, so a second call resumes.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd

import tee4ehr
from benchmarks import eicu
from drift.statistics.auroc import auroc
from tee4ehr import Cohort, Workspace
from tee4ehr.cohort.splits import TEST, UNUSED, VAL, stratified_split
from tee4ehr.training.adapting import adapt
from tee4ehr.training.inputs import Inputs
from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.models.trees import Trees, training_table
from tee4ehr.training.options import Options

SIZES = (250, 500, 1000)


def drawn_roles(cohort: Cohort, stays: int, draw: int) -> np.ndarray:
    """Random people until they have that many stays that last the window. All others are the test."""
    usable = cohort.eligible & ~np.isnan(cohort.outcomes)
    people = pd.Series(cohort.persons[usable]).value_counts().sort_index().sample(frac=1, random_state=draw)
    drawn = usable & np.isin(cohort.persons, people.index[people.cumsum() <= stays])
    local = np.where(stratified_split(cohort, drawn) == VAL, VAL, "train")
    return np.select([drawn, usable], [local, TEST], UNUSED)


def trees_auroc(cohort: Cohort, roles: np.ndarray) -> float:
    """The baseline's trees, on every drawn stay and all of eICU's variables."""
    drawn, tested = np.flatnonzero((roles != TEST) & (roles != UNUSED)), np.flatnonzero(roles == TEST)
    inputs = Inputs.fit(cohort, drawn)

    def table(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shards = Loader(inputs, cohort, rows).shards()
        return training_table((batch for shard in shards for _, batch in shard.in_order()), len(rows))

    features, outcome = table(tested)
    return auroc(outcome, Trees.fit(*table(drawn), 0)(features))


def run(workspace: Workspace, cohort: Cohort, stays: int, draw: int, split: Path) -> dict[str, object]:
    roles, parent = drawn_roles(cohort, stays, draw), workspace.model("physionet2012")
    listed = pd.DataFrame({"patient_id": cohort.patients["patient_id"], "role": roles})
    listed[roles != UNUSED].to_parquet(split, index=False)
    start = time.process_time()
    found = adapt(workspace, parent, cohort, "adapted", Options(splits=split, seed=draw), force=True)
    seconds, adaptation = time.process_time() - start, found.card.adaptation
    assert adaptation is not None and adaptation.held_out is not None
    ours, theirs = adaptation.held_out.adapted, adaptation.held_out.untouched
    return {
        "stays": stays,
        "method": adaptation.method,
        "scored": adaptation.held_out.stays,
        "adapted": ours.auroc,
        "untouched": theirs.auroc,
        "trees": trees_auroc(cohort, roles),
        "adapted O/E": ours.observed_expected,
        "untouched O/E": theirs.observed_expected,
        "CPU seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    given = parser.parse_args()
    workspace, runs = tee4ehr.open(given.results / "workspace"), []
    cohort = eicu.cohort(workspace, given.data)
    for draw in range(given.draws):
        for stays in SIZES:
            file = given.results / f"{stays}-{draw}.json"
            if not file.exists():
                found = run(workspace, cohort, stays, draw, given.results / "split.parquet")
                file.write_text(json.dumps(found), encoding="utf-8")
            runs.append(json.loads(file.read_text(encoding="utf-8")))
    table = pd.DataFrame(runs)
    means = table.groupby("stays").mean(numeric_only=True)
    means["worst change"] = (table["adapted"] - table["untouched"]).groupby(table["stays"]).min()
    print(f"Means of {given.draws} draws")
    print(means.join(pd.crosstab(table["stays"], table["method"])).round(3).to_string())


if __name__ == "__main__":
    main()
