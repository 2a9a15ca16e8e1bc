"""Three waits, here and in a checkout of release 0.1.0, in one run: the table of docs/benchmarks/app.md.

    python -m benchmarks.beside_release OLD_CHECKOUT [--data FOLDER] [--parts map compare]

FOLDER holds physionet2012/, and is TEE4EHR_TEST_DATA unless given. Times are by the clock, so leave the computer
alone for five minutes. The figures go to benchmarks/results/beside_release.json.

map: the commands `import`, `train` and `prepare` on split1. Then a server starts on what they stored, and once it is
idle, a websocket asks for a first patient, and for new hours. The browser's drawing is not in it.
compare: see comparing.py.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from websockets.asyncio.client import connect

from benchmarks.clicks import server
from benchmarks.team import answer

HERE = Path(__file__).parent
RESULTS = HERE.parent / "results" / "beside_release.json"
HOURS = (24, 12, 36)
ONE_CORE = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
ROWS = {
    "new_hour": "A new hour on Similar patients",
    "first_patient": "The first patient after a start",
    "server_start": "Before it, the server's start",
    "files_to_map": "From the files to a trained model's map",
    "files_to_map_cpu": "The same, in CPU seconds",
    "test_auroc": "Its test AUROC",
    "comparison": "Comparing two groups",
}


@dataclass(frozen=True)
class Side:
    checkout: Path
    scratch: Path

    @property
    def environment(self) -> dict[str, str]:
        own = {
            "PYTHONPATH": str(self.checkout),
            "PYTHONSAFEPATH": "1",
            "TEE4EHR_HOME": str(self.scratch / "home"),
        }
        return {name: value for name, value in os.environ.items() if name not in ONE_CORE} | own

    def run(self, *words: object) -> dict[str, Any]:
        command = [sys.executable, *map(str, words)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{' '.join(command)} failed in {self.checkout}:\n{done.stderr}")
        return json.loads(done.stdout)


def files_to_map(side: Side, p12: Path, training: list[str]) -> dict[str, float]:
    figures, spent = {}, sum(os.times()[2:4])
    for words in (
        ["import", p12, "--name", "p12"],
        ["train", "p12", "--name", "icu", *training],
        ["prepare", "icu", "p12"],
    ):
        started = time.perf_counter()
        side.run("-m", "tee4ehr", *words, "--json")
        figures[words[0]] = time.perf_counter() - started
    figures |= {"files_to_map": sum(figures.values()), "files_to_map_cpu": sum(os.times()[2:4]) - spent}
    return figures | {"test_auroc": side.run("-m", "tee4ehr", "evaluate", "icu", "p12", "--json")["auroc"]}


async def similar_patients(side: Side) -> dict[str, float]:
    """The page opens on the newest cohort and model, which are those just made."""
    started, seconds = time.perf_counter(), []
    with server(side.environment) as (process, address):
        ready = time.perf_counter()
        while process.cpu_percent(0.2) > 5:
            ready = time.perf_counter()
        stream = f"{address.replace('http', 'ws')}/_stcore/stream"
        for query in (
            {},
            *({"hour": str(hour)} for hour in HOURS),
        ):  # 0.1.0 reads a link only in a new session.
            async with connect(
                stream, origin=address, max_size=None, proxy=None, ping_interval=None
            ) as socket:
                asked = time.perf_counter()
                said = await answer(socket, "Similar_patients", query)
                seconds.append(time.perf_counter() - asked)
                if f"at hour {query.get('hour', 48)}" not in said:
                    raise SystemExit(f"The page in {side.checkout} didn't answer for {query}.")
    hours = {"new_hour": statistics.median(seconds[1:]), "slowest_hour": max(seconds[1:])}
    return hours | {"server_start": ready - started, "first_patient": seconds[0]}


def comparison(side: Side, stays: int) -> dict[str, float]:
    found = side.run(HERE / "comparing.py", side.scratch / "copies", stays)
    return {
        "comparison": found["seconds"],
        "comparison_cpu": found["cpu_seconds"],
        "compared": found["stays"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old", type=Path)
    parser.add_argument("--data", type=Path, default=os.environ.get("TEE4EHR_TEST_DATA"))
    parser.add_argument("--parts", nargs="+", choices=["map", "compare"], default=["map", "compare"])
    parser.add_argument("--stays", type=int, default=500_000, help="to compare")
    parser.add_argument("--epochs", help="for a trial, which also draws its own split")
    parser.add_argument("--out", type=Path, default=RESULTS)
    options = parser.parse_args()
    if "map" in options.parts and options.data is None:
        parser.error("Name the folder that holds physionet2012/ with --data.")
    found: dict[str, dict[str, float]] = {"old": {}, "new": {}}
    load = psutil.getloadavg()[0]
    for (name, figures), checkout in zip(found.items(), (options.old, HERE.parents[1]), strict=True):
        with tempfile.TemporaryDirectory() as scratch:
            side = Side(checkout.resolve(), Path(scratch))
            if "map" in options.parts:
                p12 = options.data.resolve() / "physionet2012"
                split = ["--splits", str(p12 / "raindrop_splits.csv"), "--split", "split1"]
                figures |= files_to_map(side, p12, ["--epochs", options.epochs] if options.epochs else split)
                print(name, json.dumps(figures), file=sys.stderr, flush=True)
                try:
                    figures |= asyncio.run(similar_patients(side))
                except SystemExit:
                    if name == "new":
                        raise
                    figures |= asyncio.run(similar_patients(side))  # 0.1.0's first page can fail in a race.
            if "compare" in options.parts:
                figures |= comparison(side, options.stays)
        print(name, json.dumps(figures), file=sys.stderr, flush=True)

    rounded = {
        name: {key: value and round(value, 3) for key, value in each.items()} for name, each in found.items()
    }
    machine = {"cores": psutil.cpu_count(), "load_before": round(load, 2), "epochs": options.epochs}
    options.out.write_text(json.dumps(machine | rounded, indent=1) + "\n", encoding="utf-8")
    print("| Seconds | 0.1.0 | Today | Ratio |\n| --- | --- | --- | --- |")
    for key, title in ROWS.items():
        if all(each.get(key) for each in found.values()):
            old, new = found["old"][key], found["new"][key]
            print(f"| {title} | {old:.3g} | {new:.3g} | {new / old:.2f} |")


if __name__ == "__main__":
    main()
