"""The steps of the analysis, in order."""

from typing import Any

import numpy as np
import pandas as pd

from drift.detection import detect
from drift.detection.wording import describe
from drift.options import Options
from drift.prepared import Table, prepare
from drift.progress import Progress, part, silent
from drift.result import Period, Result


def analyse(
    frame: pd.DataFrame, options: Options | None = None, *, progress: Progress = silent, **given: Any
) -> Result:
    """Analyses a table with one row per stay or case. Keywords are fields of `Options`, and override them."""
    options = Options.of(**(options.model_dump() if options else {}) | given)
    progress(0, "Preparing the table")
    table = prepare(frame, options)
    detection = detect(table, options, part(progress, 0.2, 1))
    periods = _periods(table)
    return Result(
        options=options,
        unit=table.periods.unit,
        periods=periods,
        features={feature.name: feature.kind for feature in table.features},
        set_aside=table.set_aside,
        dropped=table.dropped,
        notes=table.notes,
        detection=detection,
        summary=describe(detection, periods, options),
    )


def _periods(table: Table) -> tuple[Period, ...]:
    rows, tested = table.per_period(), table.per_period(table.independent)
    outcomes: list[dict[str, Any]] = [{} for _ in rows]
    if (outcome := table.outcome) is not None:
        known, totals = table.per_period(outcome.known), table.per_period(np.nan_to_num(outcome.values))
        for fields, count, total in zip(outcomes, known, totals, strict=True):
            mean = total / count if count else None
            fields["known_outcomes"] = count
            fields |= {"outcomes": total, "outcome_rate": mean} if outcome.binary else {"outcome_mean": mean}
    return tuple(
        Period(label=label, step=step, rows=rows[place], tested_rows=tested[place], **outcomes[place])
        for place, (label, step) in enumerate(zip(table.periods.labels, table.periods.steps, strict=True))
    )
