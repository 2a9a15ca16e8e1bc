"""Times one comparison among very many stays, with whichever `tee4ehr` is on the path. It prints JSON.

    python comparing.py FOLDER STAYS

The stays are copies of the demo's, each copy of other people. Its stored results are copied with them, which
spares importing and reading them. Among copies nearly every measure differs, and that is the most work.
"""

import json
import sys
import time
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tee4ehr.analysis.comparison import compare
from tee4ehr.analysis.prepare import Prepared, stored_prepared
from tee4ehr.cohort import Cohort
from tee4ehr.training.models import load_model
from tee4ehr.workspace import Workspace

LAST_HOUR = 68
"""As in benchmarks/scale_data.py."""


def copied_cohort(source: Path, folder: Path, copies: int) -> Cohort:
    folder.mkdir(parents=True, exist_ok=True)
    patients, observed = (
        pd.read_parquet(source / "patients.parquet"),
        pq.read_table(source / "observations.parquet"),
    )
    observed = observed.filter(pc.field("hour") <= LAST_HOUR)
    with pq.ParquetWriter(folder / "observations.parquet", observed.schema, compression="zstd") as writer:
        for copy in range(copies):
            stay = pc.add(observed["stay"], np.int32(copy * len(patients)))
            writer.write_table(observed.set_column(0, observed.field(0), stay), 2**16)
    tables = [
        patients.assign(**{name: f"{copy:04}-" + patients[name] for name in ("patient_id", "person_id")})
        for copy in range(copies)
    ]
    pd.concat(tables).to_parquet(folder / "patients.parquet", index=False)
    counts = {
        "patients": copies * len(patients),
        "observations": copies * len(observed),
        "fingerprint": "copies",
    }
    manifest = json.loads((source / "cohort.json").read_bytes()) | counts
    (folder / "cohort.json").write_text(json.dumps(manifest), encoding="utf-8")
    return Cohort(folder)


def copied_results(folder: Path, stays: int) -> Prepared:
    demo = Workspace.demo()
    small = stored_prepared(demo, load_model(demo, "demo"), demo.cohort("demo"))
    copies = max(round(stays / len(small.cohort)), 1)

    def rows(own: np.ndarray) -> np.ndarray:
        return (len(small.cohort) * np.arange(copies)[:, None] + own).ravel().astype(own.dtype)

    def table(own: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([own] * copies, ignore_index=True).assign(row=rows(own["row"].to_numpy()))

    embedded, counted = small.embeddings, small.attention
    arrays = {
        name: np.concatenate([getattr(embedded, name)] * copies) for name in ("risk", "vectors", "counts")
    }
    return replace(
        small,
        cohort=copied_cohort(small.cohort.folder, folder, copies),
        embeddings=replace(embedded, rows=rows(embedded.rows), **arrays),
        attention=replace(counted, stays=table(counted.stays), pairs=table(counted.pairs)),
        roles=np.tile(small.roles, copies),
    )


def main() -> None:
    results = copied_results(Path(sys.argv[1]), int(sys.argv[2]))
    if hasattr(results, "stay_means"):  # As `prepare` does for so many. 0.1.0 compares no values.
        results.stay_means().save(Path(sys.argv[1]))
        results = replace(results, stored_means=Path(sys.argv[1]))
    moved = "grouping." * bool(find_spec("tee4ehr.analysis.grouping").submodule_search_locations)
    subgroup = import_module(f"tee4ehr.analysis.{moved}subgroups").Subgroup
    medical = (results.cohort.patients["unit"] == "Medical ICU").to_numpy()
    groups = subgroup("Medical", np.flatnonzero(medical)), subgroup("Others", np.flatnonzero(~medical))
    started, spent = time.perf_counter(), time.process_time()
    verdict = compare(results, *groups).verdict()
    seconds = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - spent}
    print(json.dumps(seconds | {"stays": len(results.cohort), "verdict": verdict}))


if __name__ == "__main__":
    main()
