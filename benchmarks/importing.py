"""What importing a long CSV file costs, beside what it costs in another checkout of the project.

    python -m benchmarks.importing FOLDER [--rows N] [--against CHECKOUT]

FOLDER takes the made-up tables and the workspaces: about 2 GB for 20 million rows. Each import is the whole
command in a fresh process, so its CPU seconds include loading the libraries. It needs Linux or macOS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

ROWS_A_STAY, STAYS_A_BLOCK, HOURS = 200, 2500, 96
TESTS = {
    "Sodium": (139, "mmol/L"),
    "Potassium": (4.2, "mmol/L"),
    "Creatinine": (1.1, "mg/dL"),
    "Glucose": (120, "mg/dL"),
    "Hemoglobin": (12, "g/dL"),
    "Platelets": (230, "10^9/L"),
    "Lactate": (1.6, "mmol/L"),
    "Heart rate": (85, "bpm"),
    "Respiratory rate": (18, "/min"),
    **{f"Local test {number}": (10 * number, "U/L") for number in range(1, 22)},
}


def write_tables(rows: int, folder: Path) -> None:
    """Clock times, units, and a limit in one value of a hundred."""
    rng, count = np.random.default_rng(0), rows // ROWS_A_STAY
    ids = pa.array([f"S{number:07}" for number in range(count)])
    admitted = np.datetime64("2020-01-01", "s") + 60 * rng.integers(4 * 365 * 24 * 60, size=count)
    names, units = pa.array(list(TESTS)), pa.array([unit for _, unit in TESTS.values()])
    usual = np.array([value for value, _ in TESTS.values()])
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "labs.csv").open("wb") as file:
        file.write(b"patient_id,time,variable,value,unit\n")
        for first in range(0, count, STAYS_A_BLOCK):
            stay = np.arange(first, min(first + STAYS_A_BLOCK, count)).repeat(ROWS_A_STAY)
            test = rng.integers(len(TESTS), size=len(stay))
            value = pd.Series(
                pa.array((usual[test] * rng.normal(1, 0.04, len(stay))).round(2)).cast("string"), dtype="str"
            )
            block = {
                "patient_id": ids.take(stay),
                "time": admitted[stay] + 60 * rng.integers(60 * HOURS, size=len(stay)),
                "variable": names.take(test),
                "value": value.mask(rng.random(len(stay)) < 0.01, "<" + value),
                "unit": units.take(test),
            }
            csv.write_csv(pa.table(block), file, csv.WriteOptions(include_header=False, quoting_style="none"))
    stays = {
        "patient_id": ids.to_pylist(),
        "admitted": admitted,
        "discharged": admitted + 3600 * HOURS,
        "age": rng.integers(18, 95, count),
        "outcome": (rng.random(count) < 0.1).astype(int),
    }
    pd.DataFrame(stays).to_csv(folder / "stays.csv", index=False)


def measure(checkout: Path, tables: Path) -> dict[str, float]:
    arguments = [str(tables / "labs.csv"), "--patients", str(tables / "stays.csv"), "--window", "24"]
    return measure_import(checkout, tables / "workspace", arguments)


def measure_import(checkout: Path, home: Path, arguments: list[str]) -> dict[str, float]:
    """Imports into a new workspace at `home`, and deletes that."""
    shutil.rmtree(home, ignore_errors=True)
    command = [sys.executable, "-c", "from tee4ehr.cli import main; main()", "import", *arguments]
    command += ["--name", "large", "--json"]
    environment = os.environ | {"PYTHONPATH": str(checkout), "TEE4EHR_HOME": str(home)}
    with subprocess.Popen(command, cwd=checkout, env=environment, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The import failed in {checkout}.")
    shutil.rmtree(home)
    return {
        "observations": json.loads(printed)["observations"],
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_gb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--against", type=Path)
    arguments = parser.parse_args()
    tables = arguments.folder.resolve() / str(arguments.rows)
    if not (tables / "stays.csv").exists():
        write_tables(arguments.rows, tables)
    this = measure(Path(__file__).parents[1], tables)
    print("This checkout:", json.dumps(this), flush=True)
    if arguments.against:
        other = measure(arguments.against.resolve(), tables)
        print(f"{arguments.against}:", json.dumps(other))
        print(f"Ratio of CPU seconds: {this['cpu_seconds'] / other['cpu_seconds']:.2f}")


if __name__ == "__main__":
    main()
