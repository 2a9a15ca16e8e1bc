"""A simulated hospital's export, as untidy as real ones: labs by person, drugs, vitals and admissions."""

import numpy as np
import pandas as pd

ZONE = "Europe/Berlin"


def write_export(folder, stays=300, seed=0):
    """Writes the files, and returns the admissions as they truly were."""
    random = np.random.default_rng(seed)
    start = pd.Timestamp("2022-01-01", tz=ZONE)
    person = np.arange(stays) % (stays * 9 // 10)
    admitted = start + pd.to_timedelta(np.sort(random.integers(0, 700 * 24 * 60, stays)), "min")
    severity = random.normal(size=stays)
    died = random.random(stays) < 1 / (1 + np.exp(1.2 - 2 * severity))
    hours = random.integers(12, 160, stays)
    truth = pd.DataFrame(
        {
            "stay": [f"E{number:05}" for number in range(stays)],
            "person": [f"{number:07}" for number in person],
            "admitted": admitted,
            "ended": admitted + pd.to_timedelta(hours, "h"),
            "hours": hours,
            "died": died,
            "open": np.arange(stays) >= stays - 4,
        }
    )
    labs, drugs, vitals = [], [], []
    for stay, ill in zip(truth.itertuples(), severity, strict=True):
        late = stay.admitted.year > 2022
        for hour in np.arange(0.5, min(stay.hours, 60) - 2, 6 if ill > 0 else 10):
            time = stay.admitted + pd.Timedelta(hours=hour)
            creatinine, troponin = np.exp(0.3 * ill + 0.1 * random.normal()), random.random() / 20
            panel = [
                ("Sodium" if late else "NA", f"{140 + 3 * random.normal():.0f}", "mmol/L"),
                ("Potassium", "haemolysed" if random.random() < 0.05 else f"{4 + ill / 3:.1f}", "mmol/L"),
                (
                    "Creatinine",
                    *((f"{88.4 * creatinine:.0f}", "µmol/L") if late else (f"{creatinine:.2f}", "mg/dL")),
                ),
                ("Troponin", "<0.01" if troponin < 0.01 else f"{troponin:.2f}", "ng/mL"),
                ("Blood culture", "positive" if ill > 1 else "negative", ""),
            ]
            for minutes, (test, result, unit) in enumerate(panel[: 5 if ill > 0.5 else 4]):
                taken, known = time + pd.Timedelta(minutes=minutes), time + pd.Timedelta(hours=1)
                labs.append((stay.person, _local(taken), _local(known), test, result.replace(".", ","), unit))
            vitals.append((stay.stay, time.isoformat(), round(85 + 12 * ill + 5 * random.normal()), 37.2))
        if ill > 0:
            drugs.append((stay.stay, _local(stay.admitted + pd.Timedelta(hours=3)), "Noradrenaline"))
    labs += [*labs[:7], ("9999999", *labs[0][1:]), (labs[0][0], "not recorded", *labs[0][2:])]
    table = pd.DataFrame(labs, columns=["MRN", "Collected", "Resulted", "Test name", "Result", "Units"])
    text = table.sample(frac=1, random_state=seed).to_csv(sep=";", index=False, lineterminator="\r\n")
    (folder / "labs.csv").write_bytes(f"Simulated laboratory export\r\n\r\n{text}".encode("cp1252"))
    pd.DataFrame(drugs, columns=["Encounter ID", "Given at", "Drug"]).to_csv(
        folder / "drugs.csv.gz", index=False
    )
    pd.DataFrame(vitals, columns=["Encounter ID", "Time", "Heart rate (bpm)", "Temp [°C]"]).to_parquet(
        folder / "vitals.parquet"
    )
    place = np.where(died, "Mortuary", random.choice(["Home", "Care home"], stays))
    pd.DataFrame(
        {
            "Encounter ID": truth["stay"],
            "MRN": truth["person"],
            "Patient name": [f"Simulated {number}" for number in person],
            "Admission time": truth["admitted"].dt.tz_localize(None),
            "Discharge time": truth["ended"].dt.tz_localize(None).mask(truth["open"]),
            "Age": (65 + 8 * severity + 10 * random.normal(size=stays)).round(),
            "Sex": random.choice(["F", "M"], stays),
            "LOS days": (hours / 24).round(1),
            "Went to": pd.Series(place).mask(truth["open"]),
            "Died": np.where(died & ~truth["open"], "Y", "N"),
        }
    ).to_excel(folder / "admissions.xlsx", index=False)
    return truth


def _local(time):
    return f"{time:%d.%m.%Y %H:%M}"
