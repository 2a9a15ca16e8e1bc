"""Training events per CPU second on `stackoverflow`. Both sides count every event but a sequence's first."""

import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.environments import PEERS, environment
from benchmarks.speed.bench import Bench, save
from benchmarks.speed.stages import Stages
from tee4ehr.cohort.splits import TRAIN
from tee4ehr.training.options import Options
from tee4ehr.training.train import train

NAME, EPOCHS = "stackoverflow", 2


def measure(bench: Bench) -> None:
    python = environment("easytpp", borrow=True)
    save("point_process/thp", bench.result(PEERS / "easytpp_speed.py", bench.data / NAME, python=python))
    save("point_process/ours", bench.result("-m", __name__, bench.data, bench.scratch))


def ours(bench: Bench) -> None:
    """Our time includes building the batches and validating."""
    cohort, stages, options = bench.cohort(NAME), Stages(), Options(preset="sequences", epochs=EPOCHS)
    model = train(bench.workspace, cohort, NAME, options, force=True, progress=stages.of_training)
    stays = cohort.stays(np.flatnonzero(model.roles(cohort) == TRAIN))
    events = EPOCHS * (len(cohort.events(stays).hour) - len(stays))
    print(json.dumps({"events_per_cpu_second": events / stages.seconds["epochs"]}))


if __name__ == "__main__":
    ours(Bench(Path(sys.argv[1]), Path(sys.argv[2])))
