import numpy as np
import pytest

from drift.errors import InputError
from tee4ehr.readers import read
from tee4ehr.workspace import Workspace

CLEAN = "patient_id,time,variable,value\n007,0.5,NA,141\n007,2,Heart rate,88.5\nb,1,NA,\n"
AS_SAVED = (
    "Export of ward 3\n\nValue;Patient ID;TIME;Variable\n141;007;0,5;NA\n\n88,5;007;2;Heart rate\n;b;1;na\n"
)


def saved(folder, text, name="labs.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("text", [CLEAN, AS_SAVED])
def test_a_table_is_imported_with_its_patients(tmp_path, command, text):
    facts = saved(tmp_path, "patient_id,Outcome,age,sex\n007,yes,71,F\nb,0,,M\nc,,50,F\n", "patients.csv")
    counts = command("import", saved(tmp_path, text), "--patients", facts, "--name", "ward")
    assert [counts[key] for key in ("patients", "observations", "events", "outcome_rate")] == [3, 3, 2, 0.5]
    cohort = Workspace.open().cohort("ward")
    assert cohort.settings.inputs == ["age", "sex"]
    assert cohort.patients["end_hour"].tolist() == [2, 1, 0]
    rows = cohort.observations([0, 1])
    assert rows["patient_id"].tolist() == ["007", "007", "b"]
    assert rows["variable"].tolist() == ["NA", "Heart rate", "NA"]
    np.testing.assert_array_equal(rows[["hour", "value"]], [[0.5, 141], [2, 88.5], [1, np.nan]])


def test_unfit_rows_are_counted(tmp_path):
    draft = read(saved(tmp_path, CLEAN + ",1,K,4\nb,1,,4\nb,soon,K,4\nb,-1,K,4\nb,1,NA,\nb,3,K,high\n"))
    assert list(draft.dropped.values()) == [1] * 6
    assert len(draft.observations) == 4


@pytest.mark.parametrize(
    ("text", "facts", "message"),
    [
        ("patient_id,when,variable,value\na,1,K,4\n", None, "no column 'time'"),
        ("patient_id,time,variable,value\na,2024-01-02 10:00,K,4\n", None, "number of hours"),
        (CLEAN, "patient_id,outcome\n007,dead\n", "1, 0 or a blank, not 'dead'"),
        (CLEAN, "patient_id,outcome\n7,1\n", "No patient_id"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, facts, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, text), patients=facts and saved(tmp_path, facts, "patients.csv"))


def test_one_physionet_record_is_read_alone(tiny_p12):
    draft = read(tiny_p12 / "set-a" / "500004.txt")
    assert draft.patients["patient_id"].tolist() == ["500004"]
    assert "outcome" not in draft.patients
