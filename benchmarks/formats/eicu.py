"""A made-up eICU, whose rows are those of vitalPeriodic: five values every five minutes for two days."""

from pathlib import Path

import duckdb

ROWS = 3_000_000
PER_STAY = 576


def write(rows: int, folder: Path) -> None:
    stays = rows // PER_STAY + 1
    tables = {
        "patient": f"""SELECT n AS patientunitstayid, '002-' || n AS uniquepid, 20 + n % 70 AS age,
            2880 AS unitdischargeoffset, 5000 AS hospitaldischargeoffset,
            if(n % 10 = 0, 'Expired', 'Alive') AS hospitaldischargestatus FROM range({stays}) AS stays(n)""",
        "lab": f"""SELECT n // 8 AS patientunitstayid, n % 8 * 360 AS labresultoffset, 'sodium' AS labname,
            130 + hash(n) % 15 AS labresult, 'mmol/L' AS labmeasurenamesystem FROM range({8 * stays}) AS labs(n)""",
        "vitalPeriodic": f"""SELECT n AS vitalperiodicid, n // {PER_STAY} AS patientunitstayid,
            n % {PER_STAY} * 5 AS observationoffset, NULL AS temperature, 90 + hash(n, 1) % 10 AS sao2,
            60 + hash(n, 2) % 50 AS heartrate, 12 + hash(n, 3) % 12 AS respiration, NULL AS cvp,
            100 + hash(n, 4) % 50 AS systemicsystolic, 50 + hash(n, 5) % 30 AS systemicdiastolic
            FROM range({rows}) AS vitals(n)""",
    }
    for name, query in tables.items():
        duckdb.sql(query).write_csv(str(folder / f"{name}.csv"))
