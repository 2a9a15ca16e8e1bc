"""What importing a made-up export costs, at a tenth of the rows and at all of them.

    python -m benchmarks.formats omop|fhir|eicu [--rows N] [--once] [--folder FOLDER]

The files and the workspace are written to a temporary folder in FOLDER, and deleted. Each import is the whole
command in a fresh process, so its CPU seconds include loading the libraries. It needs Linux or macOS.
"""

import argparse
import importlib
import json
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import ModuleType

from benchmarks.importing import measure_import


def measure(export: ModuleType, rows: int, parent: Path | None) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        folder = Path(scratch).resolve() / "export"
        folder.mkdir()
        # Written by another process, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as writer:
            writer.submit(export.write, rows, folder).result()
        size = sum(file.stat().st_size for file in folder.rglob("*"))
        cost = measure_import(Path(__file__).parents[2], folder.with_name("workspace"), [str(folder)])
    measured = {"rows": rows, "files_gb": round(size / 1e9, 2), **cost}
    print(json.dumps(measured), flush=True)
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("format", choices=("omop", "fhir", "eicu"))
    parser.add_argument(
        "--rows", type=int, help="20 million for OMOP, 5 million for FHIR, 3 million for eICU"
    )
    parser.add_argument("--once", action="store_true", help="leave out the run at a tenth")
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    export = importlib.import_module(f"benchmarks.formats.{arguments.format}")
    rows = arguments.rows or export.ROWS
    tenth = None if arguments.once else measure(export, rows // 10, arguments.folder)
    whole = measure(export, rows, arguments.folder)
    if tenth:
        print(
            f"Ten times the rows cost {whole['cpu_seconds'] / tenth['cpu_seconds']:.1f} times the CPU seconds."
        )


if __name__ == "__main__":
    main()
