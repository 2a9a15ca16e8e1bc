"""EasyTPP's Transformer Hawkes Process on the event sequences, as the figure to beat.

python benchmarks/thp.py DATA

DATA holds the folders `stackoverflow` and `taxi`. uv (`pip install uv`) installs EasyTPP in an environment of
its own, from the pins in `peers/`, which borrows this one's torch. It trains on one thread. Short pilot runs
choose the learning rate, and the full run its epoch, on dev; test is scored once. Writes `results/thp.json`.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import typer
from uv import find_uv_bin

PEERS = Path(__file__).parent / "peers"
RESULTS = Path(__file__).parent / "results" / "thp.json"
ENVIRONMENTS = Path(tempfile.gettempdir()) / "tee4ehr-peers"
EPOCHS = {"taxi": (80, 12), "stackoverflow": (60, 6)}
"""Of the full run, and of each pilot."""


def environment(folder: Path) -> Path:
    python, uv = folder / ("Scripts" if os.name == "nt" else "bin") / "python", find_uv_bin()
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "sync", "-q", "-p", python, PEERS / "easytpp.txt"], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (packages / "project.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    return python


def main(data: Path, environments: Path = ENVIRONMENTS) -> None:
    environments.mkdir(mode=0o700, exist_ok=True)
    python, results = environment(environments / "easytpp"), {}
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    RESULTS.parent.mkdir(exist_ok=True)
    for name, epochs in EPOCHS.items():
        command = [python, PEERS / "easytpp_thp.py", data / name, *map(str, epochs)]
        printed = subprocess.run(command, env=one_thread, check=True, stdout=subprocess.PIPE).stdout
        results[name] = found = json.loads(printed.splitlines()[-1])
        RESULTS.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
        print(name, *(f"{key} {found[key]:.4f}" for key in ("log_likelihood", "accuracy", "weighted_f1")))


if __name__ == "__main__":
    typer.run(main)
