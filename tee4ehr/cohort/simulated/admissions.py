"""Who is admitted when, how ill they are, and how it ends."""

import numpy as np
import pandas as pd

from tee4ehr.cohort.settings import Column
from tee4ehr.cohort.simulated.diagnoses import CHRONIC, COMPLICATIONS, COVERED_BY, MAIN
from tee4ehr.cohort.simulated.truths import END, START, TRUTHS

DIAGNOSES = [f"diagnosis_{slot}" for slot in range(1, 8)]
COLUMNS = {
    "age": Column(label="Age", unit="years", input=True),
    "sex": Column(label="Sex", input=True),
    "weight": Column(label="Weight", unit="kg", input=True),
    "unit": Column(label="Unit", input=True),
    TRUTHS.kinds.column: Column(label="Planted kind of patient"),
    TRUTHS.recording.column: Column(label="Sepsis screen"),
    TRUTHS.treatment.column: Column(label="Treatment"),
    **{name: Column(label=name.replace("_", " ").capitalize(), codes="icd10") for name in DIAGNOSES},
}
UNITS = MAIN["unit"].unique()
LONGEST_STAY = 14 * 24
YEAR = pd.Timedelta(days=365.25)


def admit(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """One row per stay, in order of admission.

    Beside the patient table's columns it has what is hidden: the `severity` at admission, its `course`
    over two days, and a true-or-false column for each diagnosis code.
    """
    minutes = np.sort(rng.integers((END - START) // pd.Timedelta(minutes=1), size=count))
    stays = pd.DataFrame({"admitted": START + pd.to_timedelta(minutes, unit="min")})
    stays = stays.join(_people(stays["admitted"], rng)).join(_illnesses(stays["admitted"], rng))
    luck = rng.logistic(size=count)
    _readmit(stays, _dies(stays, luck), rng)
    died = _dies(stays, luck)

    hours = 14 + rng.lognormal(np.log(66) + 0.12 * stays["severity"], 0.52)
    stays["end_hour"] = np.minimum(hours, LONGEST_STAY).round(1)
    stays["outcome"] = died.astype(float)
    stays["outcome_hour"] = stays["end_hour"].where(died)
    stays["patient_id"] = _ids("SIM-", stays.index.to_series())
    stays["person_id"] = _ids("SIM-P", stays.pop("person"))

    for code, threshold in COMPLICATIONS.items():
        stays[code] = stays["severity"] + stays["course"] + rng.normal(0, 1.3, count) > threshold
    infected = (stays["kind"] == "Septic") | stays[TRUTHS.season.code]
    positive = 2 * infected + 0.5 * stays["severity"] + rng.normal(size=count) > 1.7
    screened = stays["admitted"] >= TRUTHS.recording.date
    stays[TRUTHS.recording.column] = positive.map({True: "Positive", False: "Negative"}).where(screened)
    return stays.join(_coded(stays, rng))


def _people(admitted: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    count = len(admitted)
    mean_age = np.interp((admitted - START) / (END - START), (0, 1), TRUTHS.ageing.means)
    male = rng.random(count) < 0.56
    return pd.DataFrame(
        {
            "person": np.arange(count),
            "age": (18 + 80 * rng.beta(6 * (mean_age - 18) / 80, 6 * (98 - mean_age) / 80)).round(),
            "sex": np.where(male, "Male", "Female"),
            "weight": rng.lognormal(np.log(np.where(male, 84, 70)), 0.18).round(),
            **{code: rng.random(count) < share for code, share in CHRONIC.items()},
        }
    )


def _illnesses(admitted: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    count, season, treatment = len(admitted), TRUTHS.season, TRUTHS.treatment
    winter = np.cos(2 * np.pi * (admitted.dt.day_of_year - season.peak_day) / 365.25)
    seasonal = rng.random(count) < np.interp(winter, (-1, 1), season.shares)
    others = rng.choice(MAIN.index.to_numpy(), count, p=MAIN["weight"] / MAIN["weight"].sum())
    main = MAIN.loc[np.where(seasonal, season.code, others)].reset_index()

    uptake = np.where(admitted < treatment.date, *treatment.uptake)
    treated = (main["code"] == treatment.code) & (rng.random(count) < uptake)
    return pd.DataFrame(
        {
            DIAGNOSES[0]: main["code"],
            "kind": main["kind"],
            "unit": main["unit"].where(rng.random(count) < 0.8, rng.choice(UNITS, count)),
            treatment.column: np.where(treated, treatment.level, "Usual care"),
            "severity": main["severity"] + rng.normal(0, 0.95, count),
            "course": rng.normal(-0.2, 0.75, count) - treatment.benefit * treated,
            **{code: main["code"] == code for code in MAIN.index},
        }
    )


def _dies(stays: pd.DataFrame, luck: np.ndarray) -> pd.Series:
    log_odds = -2.6 + 1.45 * (stays["severity"] + stays["course"]) + 0.025 * (stays["age"] - 63)
    return log_odds > luck


def _readmit(stays: pd.DataFrame, died: pd.Series, rng: np.random.Generator) -> None:
    """Gives some odd rows the person of an even row who went home 30 to 400 days before."""
    admitted = stays["admitted"].to_numpy()
    survivors = stays.index[::2][~died.to_numpy()[::2]]
    later = stays.index[1::2][rng.random(len(stays) // 2) < 0.22]
    left_by = admitted[later] - rng.integers(30, 400, len(later)).astype("timedelta64[D]")
    latest = np.searchsorted(admitted[survivors], left_by) - 1
    chosen, first = np.unique(latest, return_index=True)
    earlier, later = survivors[chosen[chosen >= 0]], later[first[chosen >= 0]]
    for column in ("person", "age", "sex", "weight", *CHRONIC):
        stays.loc[later, column] = stays[column].to_numpy()[earlier]
    stays.loc[later, "age"] += ((admitted[later] - admitted[earlier]) / YEAR.to_timedelta64()).round()


def _coded(stays: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The secondary diagnoses as a coder lists them: complications, then chronic conditions."""
    has = stays[[*COMPLICATIONS, *CHRONIC]].copy()
    for code, cover in COVERED_BY.items():
        has[code] &= ~stays[cover]
    slots = np.argsort(~has.to_numpy(), axis=1, kind="stable")[:, : len(DIAGNOSES) - 1]
    codes = pd.DataFrame(has.columns.to_numpy()[slots], columns=DIAGNOSES[1:], dtype="str")
    codes = codes.where(np.take_along_axis(has.to_numpy(), slots, axis=1))

    recoding = TRUTHS.recoding
    successor = pd.Series(rng.choice(recoding.successors, len(stays)))
    spelling = successor.where(stays["admitted"] >= recoding.date, recoding.code)
    return codes.mask(codes == recoding.code, spelling, axis=0)


def _ids(prefix: str, numbers: pd.Series) -> pd.Series:
    return prefix + (numbers + 1).astype("str").str.zfill(len(str(len(numbers))))
