"""Embedding P12 with the shipped model, against the padded version. Each side runs in a fresh process."""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.speed.bench import Bench, save
from benchmarks.speed.padded import embed_padded
from drift.progress import silent
from tee4ehr.analysis.embeddings import embed_rows
from tee4ehr.training.models import load_model

NAME = "physionet2012"
STAYS = {"ours": 12_000, "padded": 2048}
"""The padded version gets fewer. More would take as long per stay, and could only raise its peak."""


def measure(bench: Bench) -> None:
    bench.cohort(NAME)
    found = {side: bench.result("-m", __name__, bench.data, bench.scratch, side) for side in STAYS}
    ours, padded = (np.load(bench.scratch / f"{side}.npy") for side in STAYS)
    np.testing.assert_allclose(padded, ours[: len(padded)], atol=1e-4)
    for side, result in found.items():
        save(f"embedding/{side}", result)


def one_side(bench: Bench, side: str) -> None:
    model, cohort, rows = load_model(bench.workspace, NAME), bench.cohort(NAME), np.arange(STAYS[side])
    embed_rows(model, cohort, rows[:1], None, silent)  # the imports and the weights are not timed
    before, start = _peak_megabytes(), time.process_time()
    if side == "ours":
        vectors = embed_rows(model, cohort, rows, None, silent)["vectors"]
    else:
        vectors = embed_padded(model, cohort, rows)
    speed, peak = len(rows) / (time.process_time() - start), _peak_megabytes()
    np.save(bench.scratch / f"{side}.npy", vectors)
    print(json.dumps({"stays_per_cpu_second": speed, "peak_mb": peak, "added_mb": peak - before}))


def _peak_megabytes() -> float:
    if sys.platform == "linux":  # where getrusage starts from the parent's peak
        status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
        return int(status["VmHWM"].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    one_side(Bench(Path(sys.argv[1]), Path(sys.argv[2])), sys.argv[3])
