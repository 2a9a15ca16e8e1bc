"""How a model of PhysioNet 2012 bears other ways of recording: behind "Apply" in docs/benchmarks/elsewhere.md.

    python -m benchmarks.travel DATA degraded [MODEL]...    on its own validation stays, to choose settings by
    python -m benchmarks.travel DATA eicu [MODEL]...        on eICU at hour 24, once the model is fixed

DATA holds physionet2012, eicu-hourly and eicu-demo. The model is the shipped one, unless others are named.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import eicu
from tee4ehr import Cohort, Workspace
from tee4ehr.cohort.splits import VAL
from tee4ehr.readers import read
from tee4ehr.training import metrics
from tee4ehr.training.inputs.batching import Batcher
from tee4ehr.training.inputs.degrading import Degrader, Hospitals
from tee4ehr.training.inputs.encoding import encode
from tee4ehr.training.models import Model
from tee4ehr.training.models.readout import in_row_order, model_passes, passes

DRAWS = 2000


def scores(outcome: np.ndarray, risk: np.ndarray) -> dict[str, float | None]:
    return {
        "auroc": metrics.auroc(outcome, risk),
        "observed/expected": outcome.sum() / risk.sum(),
        "slope": metrics.calibration_slope(outcome, risk),
    }


def ways(degrader: Degrader, stays: int) -> dict[str, Hospitals]:
    """But for the first and the last, each is one hospital for all stays, with hourly medians."""
    inputs, drawn = degrader.inputs, degrader.draw(stays, np.random.default_rng(0))
    names, columns = np.array(inputs.variables), np.array([each.name for each in inputs.statics])
    own, cuff = np.arange(len(names)), np.arange(len(names))
    for group in degrader.siblings:
        cuff[group] = group[-1]

    def hospital(lacks: list[str], filed_under: np.ndarray = cuff, step: int = 1) -> Hospitals:
        rows = np.isin(names, lacks) | (filed_under != own), np.isin(columns, lacks), filed_under
        return Hospitals(*(np.tile(row, (stays, 1)) for row in rows), np.full(stays, step))

    return {
        "as recorded": hospital([], own, 0),
        "hourly medians": hospital([], own),
        "one pressure, vitals every 4 hours": hospital([], step=4),
        "no Glasgow score, ventilation or unit": hospital(["GCS", "MechVent", "unit"]),
        "labs, age and sex alone": hospital([*names[degrader.mark_of < 0], "unit", "height", "weight"]),
        "a random hospital for each stay": drawn,
    }


def degraded(model: Model, cohort: Cohort) -> pd.DataFrame:
    inputs, rows, found = model.card.inputs, np.flatnonzero(model.roles(cohort) == VAL), {}
    stays, degrader = encode(inputs, cohort, cohort.stays(rows)), Degrader(inputs)
    for way, hospitals in ways(degrader, len(rows)).items():
        shard = Batcher(degrader(stays, hospitals), len(inputs.variables))
        _, risk = in_row_order(
            (read, model.risk(batch, output))
            for read, batch, output in passes(model.network, [shard], (1, 0.5))
        )
        found[way] = {
            (hour, name): value
            for column, hour in enumerate((48, 24))
            for name, value in scores(cohort.outcomes[rows], risk[:, column]).items()
        }
    return pd.DataFrame(found).T


def on_eicu(model: Model, cohort: Cohort) -> pd.DataFrame:
    rows = np.flatnonzero(cohort.eligible & ~np.isnan(cohort.outcomes))
    _, risk = in_row_order(
        (read, model.risk(batch, output)[:, 0]) for read, batch, output in model_passes(model, cohort, rows)
    )
    outcome, apache = cohort.outcomes[rows], cohort.patients[eicu.APACHE].to_numpy(dtype=float)[rows]
    both, people, rng = ~np.isnan(apache), cohort.persons[rows], np.random.default_rng(0)

    def row(chosen: np.ndarray, score: np.ndarray) -> dict[str, float | None]:
        return {"stays": chosen.sum(), "deaths": outcome[chosen].sum()} | scores(
            outcome[chosen], score[chosen]
        )

    def interval(chosen: np.ndarray, measure: Callable[[np.ndarray], float]) -> dict[str, float]:
        """People are drawn again, with all their stays."""
        draws = (rng.poisson(1, people.max() + 1)[people] * chosen for _ in range(DRAWS))
        low, high = np.percentile([measure(np.arange(len(rows)).repeat(each)) for each in draws], [2.5, 97.5])
        return {"auroc from": low, "to": high}

    def auroc(drawn: np.ndarray, score: np.ndarray = risk) -> float:
        positive = outcome[drawn] == 1
        return float((score[drawn][positive, None] > score[drawn][~positive]).mean())

    def gap(drawn: np.ndarray) -> float:
        return auroc(drawn) - auroc(drawn, apache)

    everyone = np.ones(len(rows), dtype=bool)
    table = {
        "the model": row(everyone, risk) | interval(everyone, auroc),
        "the model, with APACHE": row(both, risk),
        "APACHE IVa": row(both, apache),
        "the gap": {"auroc": gap(np.flatnonzero(both))} | interval(both, gap),
    }
    return pd.DataFrame(table).T


def main(data: str, what: str, *names: str) -> None:
    workspace = Workspace.open()
    name, measure = {"degraded": ("p12", degraded), "eicu": ("eicu", on_eicu)}[what]
    if name not in workspace.names("cohort"):
        if name == "eicu":
            eicu.cohort(workspace, Path(data))
        else:
            workspace.add_cohort(name, read(Path(data) / "physionet2012"))
    for model in names or ["physionet2012"]:
        print(model, measure(workspace.model(model), workspace.cohort(name)).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
