"""Two ways to make one prediction per stay from P19's hourly labels.

Septic records stop soon after the label turns 1, so where a record ends gives its label away. The landmark
protocol reads every stay at the same hour. The published one reads each to its end, as the literature does.
"""

from collections import Counter

import pandas as pd

from tee4ehr.readers.physionet2019.dictionary import HOUR, LABEL, MEASUREMENTS, SETTINGS

LANDMARK, PUBLISHED = "landmark", "published"
PROTOCOLS = {
    LANDMARK: SETTINGS.model_copy(
        update={"window": 12.0, "title": "PhysioNet 2019: sepsis after the first 12 hours in the ICU"}
    ),
    PUBLISHED: SETTINGS.model_copy(
        update={"title": "PhysioNet 2019, published protocol: where a record ends gives sepsis away"}
    ),
}
MOST_ROWS = 60


def label_hours(rows: pd.DataFrame) -> pd.Series:
    """Beside each row, the hour at which its stay's label turns 1, or NaN."""
    return rows[HOUR].where(rows[LABEL] == 1).groupby(rows["stay"]).transform("min")


def published_rows(rows: pd.DataFrame, dropped: Counter[str]) -> pd.DataFrame:
    """The rows before the label turns 1, of the stays in Raindrop's cohort (Zhang et al., ICLR 2022)."""

    def per_stay(marked: pd.Series) -> pd.Series:
        return marked.groupby(rows["stay"]).transform("sum")

    before = ~(rows[HOUR] >= label_hours(rows))
    reasons = {
        "stay is septic from its first row": per_stay(before) == 0,
        f"stay has over {MOST_ROWS} rows without sepsis": per_stay(before) > MOST_ROWS,
        "stay has no measurement": per_stay(rows[MEASUREMENTS].notna().any(axis=1)) == 0,
        "stay has no HospAdmTime": per_stay(rows["HospAdmTime"].notna()) == 0,
        "the sepsis label has turned 1": ~before,
    }
    kept = pd.Series(True, rows.index)
    for reason, unfit in reasons.items():
        dropped[reason] += int((kept & unfit).sum())
        kept &= ~unfit
    return rows[kept]
