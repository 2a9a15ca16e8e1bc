import json
import shutil

import meds
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from drift.errors import InputError
from tee4ehr.cohort import Draft, Settings, Variable, write_cohort
from tee4ehr.cohort.simulated import simulate_hospital
from tee4ehr.readers import ImportOptions, read, tokens
from tee4ehr.writers import export

START = pd.Timestamp("2020-01-01 08:00")
WARD = [
    (1, None, "SEX//F", None),
    (1, None, "DISCHARGE_STATUS//ALIVE", None),
    (1, -24 * 365.25 * 50, "MEDS_BIRTH", None),
    (1, 0, "ADMISSION//CARDIAC", None),
    (1, 1, "LAB//pH", 7.35),
    (1, 1, "HR", 80),
    (1, 30, "LAB//pH", 7.4),
    (1, 48, "DIAGNOSIS//ICD//9//4280", None),
    (1, 48, "DISCHARGE", None),
    (1, 500, "LAB//pH", 7.2),
    (1, 1000, "ADMISSION//CARDIAC", None),
    (1, 1002, "MEDICATION//Heparin//Given", None),
    (1, 1040, "MEDS_DEATH", None),
    (1, 1040, "ICD10CM/I50.9", None),
    (1, 1040, "DISCHARGE", None),
    (2, None, "SEX//M", None),
    (2, 0, "ADMISSION//LUNG", None),
    (2, 3, "LAB//pH", 7.1),
]


def at(hours):
    return START + pd.to_timedelta(pd.Series(hours, dtype=float), unit="h")


def dataset(folder, events=WARD, splits=None):
    subject, hours, code, value = zip(*events, strict=True)
    table = pd.DataFrame({"subject_id": subject, "time": at(hours), "code": code})
    (folder / "data").mkdir(parents=True)
    (folder / "metadata").mkdir()
    table.assign(numeric_value=np.array(value, dtype=np.float32)).to_parquet(folder / "data/0.parquet")
    if splits:
        listed = pd.DataFrame(splits, columns=["subject_id", "split"])
        listed.to_parquet(folder / meds.subject_splits_filepath)
    return folder


def labels(file, *rows):
    subject, hours, value = zip(*rows, strict=True)
    file.parent.mkdir(parents=True, exist_ok=True)
    table = {"subject_id": subject, "prediction_time": at(hours), "boolean_value": value, "float_value": None}
    pd.DataFrame(table).to_parquet(file)
    return file


def imported(source, **options):
    return write_cohort(read(source, options=ImportOptions.of(**options)), source.with_name("cohort"))


def observations(cohort):
    table = cohort.observations(np.arange(len(cohort))).astype({"variable": str})
    return table.sort_values(list(table), ignore_index=True)


def rows(cohort):
    return observations(cohort).iloc[:, :4].fillna(-1).to_numpy().tolist()


def test_admissions_become_stays(tmp_path):
    cohort = imported(dataset(tmp_path / "in", splits=[(1, "tuning"), (2, "held_out")]))
    assert rows(cohort) == [
        ["1-1", 1, "HR", 80],
        ["1-1", 1, "LAB//pH", 7.35],
        ["1-1", 30, "LAB//pH", 7.4],
        ["1-2", 2, "MEDICATION//Heparin//Given", -1],
        ["2-1", 3, "LAB//pH", 7.1],
    ]
    assert sum(cohort.manifest.dropped.values()) == 1
    table = cohort.patients.fillna({"outcome": -1, "diagnoses": ""})
    assert table["outcome"].tolist() == [0, 1, -1]
    assert table["still_open"].tolist() == [False, False, True]
    assert table["diagnoses"].tolist() == ["428.0", "I50.9", ""]
    assert table["split"].tolist() == ["val", "val", "test"]
    assert table.loc[0, ["age", "sex", "admitted", "end_hour"]].tolist() == [50, "F", START, 48]
    assert cohort.settings.inputs == ["age", "admission_type", "sex"]
    assert [each.name for each in cohort.settings.variables if not each.event] == ["HR"]
    assert cohort.settings.window == 24


def test_without_admissions_each_record_is_a_stay(tmp_path):
    cohort = imported(dataset(tmp_path / "in", [e for e in WARD if not e[2].startswith(("ADM", "DIS"))]))
    table = cohort.patients
    assert table[["patient_id", "outcome", "end_hour"]].to_numpy().tolist() == [["1", 1, 1039], ["2", 0, 0]]
    assert (cohort.settings.window, cohort.manifest.observations) == (24, 6)
    assert table.loc[0, "diagnoses"] == "428.0;I50.9"


def test_without_any_death_the_outcome_is_unknown(tmp_path):
    assert (
        imported(dataset(tmp_path / "in", [e for e in WARD if "DEATH" not in e[2]])).manifest.outcome_rate
        is None
    )
    bare = imported(dataset(tmp_path / "b/in", [(1, 0, "A", None), (1, 2, "B", None)]))
    assert (bare.manifest.outcome_rate, bare.settings.window, bare.manifest.events) == (None, None, 2)


def test_a_death_dated_the_day_of_a_live_discharge_is_not_in_hospital(tmp_path):
    events = [(subject, 0, "HOSPITAL_ADMISSION", None) for subject in (1, 2)]
    events += [(subject, 1, "LAB//pH", 7) for subject in (1, 2)]
    events += [(subject, 40, "MEDS_DEATH", None) for subject in (1, 2)]  # midnight
    events += [(1, 50, "HOSPITAL_DISCHARGE//HOSPICE", None), (2, 50, "HOSPITAL_DISCHARGE//DIED", None)]
    table = imported(dataset(tmp_path / "in", events)).patients
    assert table["outcome"].tolist() == [0, 1]
    assert table.loc[1, "outcome_hour"] == 50


def test_each_label_is_a_stay_that_ends_at_its_prediction_time(tmp_path):
    source = dataset(tmp_path / "in")
    labels(source / "labels/task/train/0.parquet", (1, 24, True), (1, 600, False))
    labels(source / "labels/task/held_out/0.parquet", (2, 2, False), (9, 2, True))
    cohort = imported(source)
    assert cohort.patients[["patient_id", "outcome", "end_hour"]].to_numpy().tolist() == [
        ["1-1", 1, 24],
        ["1-2", 0, 600],
        ["2-1", 0, 2],
    ]
    assert observations(cohort).groupby("patient_id")["hour"].max().to_dict() == {"1-1": 1, "1-2": 500}
    assert cohort.manifest.dropped == {"outside the stay of every label": 2}

    other = labels(source / "labels/other.parquet", (1, 31, True))
    with pytest.raises(InputError, match="several tasks"):
        read(source)
    recent = imported(source, labels=other, window=12)
    assert (rows(recent), recent.eligible.tolist()) == ([["1", 11, "LAB//pH", 7.4]], [True])


@pytest.mark.slow
def test_icu_stays_take_the_outcome_and_diagnoses_of_their_admission(tmp_path):
    icu = [(1, 1001, "ICU_ADMISSION//MICU", None), (1, 1030, "ICU_DISCHARGE//MICU", None)]
    cohort = imported(dataset(tmp_path / "in", WARD + icu), stays="icu")
    assert rows(cohort) == [["1-1", 1, "MEDICATION//Heparin//Given", -1]]
    columns = ["unit", "end_hour", "outcome", "outcome_hour", "diagnoses"]
    assert cohort.patients.loc[0, columns].tolist() == ["MICU", 29, 1, 39, "I50.9"]

    alone = [event for event in WARD if not event[2].startswith(("ADM", "DIS"))] + icu
    assert imported(dataset(tmp_path / "b/in", alone)).outcomes.tolist() == [0]
    with pytest.raises(InputError, match="No event has the code ICU_ADMISSION"):
        imported(dataset(tmp_path / "c/in"), stays="icu")


def test_without_discharges_a_stay_runs_to_the_next_admission(tmp_path):
    cohort = imported(dataset(tmp_path / "in", [event for event in WARD if event[2] != "DISCHARGE"]))
    assert cohort.outcomes.tolist() == [0, 1, 0]
    assert cohort.patients.loc[0, "end_hour"] == 500


def test_labels_need_no_admissions(tmp_path):
    source = dataset(tmp_path / "in", [event for event in WARD if not event[2].startswith(("ADM", "DIS"))])
    cohort = imported(source, labels=labels(tmp_path / "task.parquet", (1, 30, True), (2, 9, False)))
    assert cohort.patients[["outcome", "end_hour"]].to_numpy().tolist() == [[1, 29], [0, 6]]
    assert (cohort.settings.window, cohort.manifest.observations) == (None, 4)


def test_without_a_tuning_split_held_out_subjects_stay_held_out(tmp_path):
    events = [(subject, 0, "A", 1) for subject in range(20)]
    splits = [(subject, "train" if subject < 14 else "held_out") for subject in range(20)]
    roles = imported(dataset(tmp_path / "in", events, splits)).patients["split"]
    assert roles.value_counts().to_dict() == {"train": 12, "test": 6, "val": 2}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda t: t.drop(columns="code"), "doesn't follow the MEDS schema.*code"),
        (lambda t: t.assign(subject_id="a"), "doesn't follow the MEDS schema.*subject_id"),
        (lambda t: t.assign(code=t["code"].mask(t.index == 3)), "doesn't follow the MEDS schema.*code"),
        (lambda t: t[:0], "No row is left|no stays"),
    ],
)
def test_data_against_the_schema_is_refused(tmp_path, damage, message):
    shard = dataset(tmp_path / "in") / "data/0.parquet"
    damage(pd.read_parquet(shard)).to_parquet(shard)
    with pytest.raises(InputError, match=message):
        imported(tmp_path / "in")


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    cohort = write_cohort(simulate_hospital(60), folder / "own")
    export(cohort, "meds", folder / "out")
    return cohort, folder / "out"


def test_an_export_passes_every_schema(hospital):
    cohort, out = hospital
    splits = pq.read_table(out / meds.subject_splits_filepath)
    codes = pq.read_table(out / meds.code_metadata_filepath)
    meds.SubjectSplitSchema.validate(splits)
    meds.CodeMetadataSchema.validate(codes)
    meds.LabelSchema.validate(pq.read_table(out / "labels/outcome.parquet"))
    meds.DatasetMetadataSchema.validate(json.loads((out / meds.dataset_metadata_filepath).read_text()))
    split_of = splits.to_pandas().set_index("subject_id")["split"]
    assert len(split_of) == split_of.index.nunique() == cohort.patients["person_id"].nunique()
    shards = sorted(out.glob("data/*/*.parquet"))
    assert [shard.parent.name for shard in shards] == ["held_out", "train", "tuning"]
    for shard in shards:
        meds.DataSchema.validate(pq.read_table(shard))
        events = pd.read_parquet(shard)
        ordered = events.sort_values(["subject_id", "time"], na_position="first", kind="stable")
        assert ordered.index.is_monotonic_increasing
        assert set(split_of[events["subject_id"]]) == {shard.parent.name}
        assert set(events["code"]) <= set(codes["code"].to_pylist())


def test_an_export_comes_back_the_same(hospital):
    cohort, out = hospital
    back = imported(out)
    pd.testing.assert_frame_equal(observations(back), observations(cohort), check_exact=True)
    pd.testing.assert_frame_equal(back.patients, cohort.patients, check_like=True)
    assert set(back.settings.variables) == set(cohort.settings.variables)
    assert (back.manifest.events, back.settings.simulated) == (cohort.manifest.events, True)


def test_the_standards_own_columns_carry_the_task(hospital, tmp_path):
    cohort, out = hospital
    source = shutil.copytree(out, tmp_path / "in", ignore=shutil.ignore_patterns("tee4ehr*"))
    for shard in source.glob("data/*/*.parquet"):
        pq.write_table(pq.read_table(shard, columns=["subject_id", "time", "code", "numeric_value"]), shard)
    back = imported(source)
    assert (len(back), back.settings.window) == (cohort.eligible.sum(), 48)
    assert back.outcomes.sum() == cohort.outcomes[cohort.eligible].sum()
    own = cohort.observations(np.flatnonzero(cohort.eligible)).query("known_hour <= 48")
    found, name = observations(back), cohort.settings.events[0].name
    expected = sorted(own.loc[own["variable"] == name, "value"])
    assert sorted(found.loc[found["variable"] == name, "value"]) == pytest.approx(expected)


def test_a_value_is_stamped_with_its_result_and_comes_back_with_its_sampling(tmp_path):
    given = pa.table(
        {
            "patient_id": ["007"],
            "hour": [1 / 3],
            "variable": ["K"],
            "value": [4.123456789],
            "known_hour": [2.0],
        }
    )
    patients = pd.DataFrame({"patient_id": ["007", "7"], "end_hour": 5})
    cohort = write_cohort(Draft(patients, given, Settings(variables=(Variable(name="K"),))), tmp_path / "own")
    export(cohort, "meds", tmp_path / "out")
    events = pd.read_parquet(tmp_path / "out/data").set_index("code")
    assert events.loc["K", "time"] == pd.Timestamp("2100-01-01 02:00")
    assert events["subject_id"].nunique() == 2
    assert imported(tmp_path / "out").digests.tolist() == cohort.digests.tolist()


@pytest.mark.parametrize(("label", "window"), [("died", None), ("died", 30), ("had a high K", None)])
def test_an_export_shows_nothing_of_the_label_at_the_prediction_time(tmp_path, label, window):
    patients = pd.DataFrame(
        {
            "patient_id": ["1", "2", "3"],
            "end_hour": [30, 40, 50],
            "outcome": [0, 1, 1],
            "outcome_hour": [None, 40, 35],
            "diagnoses": ["I10", "I46.9", "I46.9"],
        }
    )
    given = pa.table(
        {"patient_id": ["1", "2", "3"], "hour": [30.0, 1, 35], "variable": ["K"] * 3, "value": [4.0] * 3}
    )
    settings = Settings(
        variables=(Variable(name="K"),),
        columns={"diagnoses": tokens.COLUMNS["diagnoses"]},
        outcome_label=label,
        window=window,
    )
    cohort = write_cohort(Draft(patients, given, settings), tmp_path / "own")
    export(cohort, "meds", tmp_path / "out")
    task = pd.read_parquet(tmp_path / "out/labels")
    events = pd.read_parquet(tmp_path / "out/data").merge(task, on="subject_id")
    assert task["boolean_value"].tolist() == [False, True, True]
    assert (events["code"] == "MEDS_DEATH").sum() == 2 * (label == "died")
    seen = events.query("time <= prediction_time")
    assert set(seen["code"]) == {"HOSPITAL_ADMISSION", "K"}
    assert set(seen.query("code == 'K'")["subject_id"]) == (
        {1, 2, 3} if (label, window) == ("died", None) else {1, 2}
    )
    assert imported(tmp_path / "out").digests.tolist() == cohort.digests.tolist()


def test_a_set_of_p12_out_and_in_again_gives_the_same_observations_and_events(real_data, tmp_path):
    cohort = write_cohort(read(real_data / "physionet2012/set-a.tar.gz"), tmp_path / "own")
    export(cohort, "meds", tmp_path / "out")
    back = imported(tmp_path / "out")
    assert (back.manifest.observations, back.manifest.events) == (
        cohort.manifest.observations,
        cohort.manifest.events,
    )
    assert np.array_equal(back.digests, cohort.digests)
    assert np.array_equal(back.outcomes, cohort.outcomes, equal_nan=True)


def test_the_demo_agrees_with_its_published_counts_and_with_the_tables(public_cohort, tmp_path):
    cohort = public_cohort("mimic-iv-demo-meds")
    table, manifest = cohort.patients, cohort.manifest
    assert (len(table), table["outcome"].sum()) == (275, 15)
    assert table.groupby("split")["person_id"].nunique().to_dict() == {"train": 80, "val": 10, "test": 10}
    (described,) = [note for note in manifest.notes if note.startswith("Events that describe")]
    others = int(described.rpartition(": ")[2].strip(".").replace(",", ""))
    pressures = 872  # Each is two rows.
    assert manifest.observations + sum(manifest.dropped.values()) + others == 916_166 + pressures
    numbers = observations(cohort).groupby("variable")["value"].count()
    assert numbers[["225664", "Height (Inches)", "Weight (Lbs)"]].tolist() == [1637, 62, 121]
    assert all(int(each.name[:6].strip()) < 200_000 for each in cohort.settings.events)
    assert "admitted" not in table

    native = public_cohort("mimic-iv-demo")
    assert manifest.events == native.manifest.events
    export(native, "meds", tmp_path / "out")
    back, tables = imported(tmp_path / "out"), native.patients
    assert np.array_equal(back.digests, native.digests)
    assert (set(back.settings.variables), back.settings.periods) == (
        set(native.settings.variables),
        native.settings.periods,
    )
    pd.testing.assert_frame_equal(table[["patient_id", "outcome"]], tables[["patient_id", "outcome"]])
    for ours, theirs in zip(table["diagnoses"], tables["diagnoses"], strict=True):
        assert set(ours.split(";")) == set(theirs.split(";"))
