"""Boosted trees on summaries of P12, with pandas and scikit-learn alone. Prints one JSON object.

python plain_trees.py FOLDER SPLITS.csv SPLIT

The trees have the settings of our own baseline. All files are parsed in one call, and nothing is checked or stored.
"""

import io
import json
import sys
import tarfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score

SUMMARIES = ["min", "max", "mean", "std", "first", "last", "count"]
STATIC = ["Age", "Gender", "Height", "ICUType"]


def read(folder: Path) -> pd.DataFrame:
    ids, bodies = [], []
    for file in sorted(folder.glob("set-?.tar.gz")):
        with tarfile.open(file) as archive:
            for entry in archive:
                if record := archive.extractfile(entry):
                    ids.append(int(Path(entry.name).stem))
                    bodies.append(record.read().partition(b"\n")[2].rstrip() + b"\n")
    kinds = {"time": "category", "parameter": "category", "value": float}
    rows = pd.read_csv(io.BytesIO(b"".join(bodies)), names=list(kinds), dtype=kinds)
    rows["stay"] = np.repeat(ids, [body.count(b"\n") for body in bodies])
    rows["hour"] = rows["time"].map(lambda clock: int(clock[:2]) + int(clock[3:]) / 60).astype(float)
    return rows[(rows["value"] != -1) & (rows["parameter"] != "RecordID")]


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    static = rows["parameter"].isin(STATIC)
    keys, series = ["stay", "parameter"], rows[~static]
    each = series.groupby(keys, observed=True)
    later = series[series["hour"] >= 24].groupby(keys, observed=True)
    summaries = each["value"].agg(SUMMARIES).assign(latest=each["hour"].max(), later=later["value"].mean())
    facts = rows[static].groupby(keys, observed=True)["value"].first()
    return pd.concat([summaries.unstack(), facts.unstack()], axis=1)


def main(folder: Path, splits: Path, split: str) -> None:
    marks = [0.0, time.process_time()]
    rows = read(folder)
    outcome = pd.concat(pd.read_csv(file, index_col=0) for file in folder.glob("Outcomes-?.txt"))
    died, role = outcome["In-hospital_death"], pd.read_csv(splits, index_col=0)[split]
    train, test = role.index[role == "train"], role.index[role == "test"]
    marks.append(time.process_time())
    table = summarise(rows)
    marks.append(time.process_time())
    trees = HistGradientBoostingClassifier(
        max_iter=300,
        learning_rate=0.04,
        max_leaf_nodes=12,
        max_features=0.2,
        min_samples_leaf=30,
        l2_regularization=10,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    ).fit(table.loc[train].to_numpy(), died[train])
    risk = trees.predict_proba(table.loc[test].to_numpy())[:, 1]
    scores = {"auroc": roc_auc_score(died[test], risk), "auprc": average_precision_score(died[test], risk)}
    marks.append(time.process_time())
    stages = dict(zip(("start", "reading", "summaries", "trees"), np.diff(marks), strict=True))
    print(json.dumps(scores | {"cpu_seconds": marks[-1], "stages": stages}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
