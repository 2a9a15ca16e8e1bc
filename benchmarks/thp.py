"""EasyTPP's Transformer Hawkes Process on the event sequences, as the figure to beat.

python -m benchmarks.thp DATA

DATA holds the folders `stackoverflow` and `taxi`. EasyTPP trains on one thread, in an environment of its own.
Short pilot runs choose the learning rate, and the full run its epoch, on dev; test is scored once.
Writes `results/thp.json`.
"""

import json
import os
import subprocess
from pathlib import Path

import typer

from benchmarks.environments import ENVIRONMENTS, ONE_THREAD, PEERS, environment

RESULTS = Path(__file__).parent / "results" / "thp.json"
EPOCHS = {"taxi": (80, 12), "stackoverflow": (60, 6)}
"""Of the full run, and of each pilot."""


def main(data: Path, environments: Path = ENVIRONMENTS) -> None:
    python, results = environment("easytpp", environments, borrow=True), {}
    RESULTS.parent.mkdir(exist_ok=True)
    for name, epochs in EPOCHS.items():
        command = [python, PEERS / "easytpp_thp.py", data / name, *map(str, epochs)]
        printed = subprocess.run(
            command, env=os.environ | ONE_THREAD, check=True, stdout=subprocess.PIPE
        ).stdout
        results[name] = found = json.loads(printed.splitlines()[-1])
        RESULTS.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
        print(name, *(f"{key} {found[key]:.4f}" for key in ("log_likelihood", "accuracy", "weighted_f1")))


if __name__ == "__main__":
    typer.run(main)
