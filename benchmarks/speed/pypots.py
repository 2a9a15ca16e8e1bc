"""PyPOTS's classifiers on P12."""

import numpy as np
import pandas as pd

from benchmarks.environments import PEERS, environment
from benchmarks.speed.bench import SPLIT, Bench, save
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.splits import ROLES, TRAIN

CLASSIFIERS = ("GRUD", "SAITS", "iTransformer")
HOURS, MOST_EPOCHS = 48, 100
CLIPPED_SHARE = 0.001


def hourly(cohort: Cohort) -> np.ndarray:
    """(stays, hours, features): each variable's mean in each hour, then the static facts, in every hour."""
    stays = cohort.stays(np.arange(len(cohort)))
    shape = (len(cohort), HOURS, len(cohort.settings.variables))
    cell = np.ravel_multi_index((stays.stay, stays.hour.astype(int), stays.variable), shape, mode="clip")
    means = pd.Series(stays.value).groupby(cell).mean().reindex(range(np.prod(shape))).to_numpy()
    static = pd.get_dummies(cohort.patients[list(cohort.settings.inputs)]).to_numpy(float, na_value=np.nan)
    return np.concatenate([means.reshape(shape), static[:, None].repeat(HOURS, axis=1)], axis=2)


def standardised(bins: np.ndarray, train: np.ndarray) -> np.ndarray:
    """By the training stays. Impossible values, such as a pH of 735, are clipped first, in the peers' favour."""
    bins = bins.clip(*np.nanquantile(bins[train], [CLIPPED_SHARE, 1 - CLIPPED_SHARE], axis=(0, 1)))
    mean, sd = np.nanmean(bins[train], axis=(0, 1)), np.nanstd(bins[train], axis=(0, 1))
    return ((bins - mean) / np.where(sd > 0, sd, 1)).astype(np.float32)


def measure(bench: Bench) -> None:
    cohort, python = bench.cohort("physionet2012"), environment("pypots", borrow=True)
    roles = pd.read_csv(bench.splits, index_col=0, dtype=str)[SPLIT].rename(index=str)
    role = roles.reindex(cohort.patients["patient_id"]).to_numpy()
    bins, file = standardised(hourly(cohort), role == TRAIN), bench.scratch / "bins.npz"
    columns = {"X": bins, "y": cohort.outcomes.astype(np.int64)}
    parts = {f"{part}_{name}": column[role == part] for part in ROLES for name, column in columns.items()}
    np.savez(file, allow_pickle=False, **parts)
    for name in CLASSIFIERS:
        found = bench.result(PEERS / "pypots_classifier.py", file, name, MOST_EPOCHS, python=python)
        save(f"pypots/{name}", found)
