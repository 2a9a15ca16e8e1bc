"""Runs one tool on a stored table, in that tool's environment, and prints its CPU time and alarms as JSON.

python run.py TOOL FOLDER SHUFFLES

The first run has the real periods, and the others shuffled ones. `seconds` is the first run's call alone, and
`cold` adds starting Python, the imports and reading the file.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Tool = Callable[[pd.DataFrame, dict[str, Any]], int]
REFERENCE_SHARE = 0.25


def split(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The peers need a reference: the first periods that together hold a quarter of the rows."""
    early = table["time"] <= table["time"].quantile(REFERENCE_SHARE, interpolation="lower")
    return table[early], table[~early]


def nannyml() -> Tool:
    from nannyml import UnivariateDriftCalculator

    def alarms(table: pd.DataFrame, setup: dict[str, Any]) -> int:
        reference, later = split(table)
        calculator = UnivariateDriftCalculator(
            column_names=setup["numbers"] + setup["categories"],
            treat_as_categorical=setup["categories"],
            timestamp_column_name="time",
            chunk_period=setup["frequency"],
        )
        found = calculator.fit(reference).calculate(later).filter(period="analysis").to_df()
        return int(found.xs("alert", axis="columns", level=2).eq(True).to_numpy().sum())

    return alarms


def evidently() -> Tool:
    from evidently import DataDefinition, Dataset, Report
    from evidently.presets import DataDriftPreset

    def alarms(table: pd.DataFrame, setup: dict[str, Any]) -> int:
        def dataset(rows: pd.DataFrame) -> Dataset:
            return Dataset.from_pandas(rows[numbers + categories], definition)

        reference, later = split(table)
        drifted = 0
        for _, period in later.groupby("time"):
            usable = period.notna().any() & reference.notna().any()  # it refuses an empty column
            numbers, categories = (
                [n for n in setup[kind] if usable[n]] for kind in ("numbers", "categories")
            )
            definition = DataDefinition(numerical_columns=numbers, categorical_columns=categories)
            found = Report([DataDriftPreset()]).run(dataset(period), dataset(reference))
            drifted += int(found.dict()["metrics"][0]["value"]["count"])
        return drifted

    return alarms


def ours() -> Tool:
    from drift import analyse

    return lambda table, setup: len(analyse(table, **setup["options"]).findings)


def main(name: str, folder: Path, shuffles: int) -> None:
    tool = {"nannyml": nannyml, "evidently": evidently, "ours": ours}[name]()
    setup = json.loads((folder / "setup.json").read_text(encoding="utf-8"))
    table = pd.read_parquet(folder / ("raw.parquet" if name == "ours" else "typed.parquet"))
    column = setup["options"]["time"] if name == "ours" else "time"
    if name != "ours":
        table = table.astype(dict.fromkeys(setup["categories"], object))

    start = time.process_time()
    alarms = tool(table, setup)
    cold = time.process_time()
    orders = (np.random.default_rng(seed).permutation(len(table)) for seed in range(shuffles))
    shuffled = [tool(table.assign(**{column: table[column].to_numpy()[order]}), setup) for order in orders]
    print(json.dumps({"seconds": cold - start, "cold": cold, "alarms": alarms, "shuffled": shuffled}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
