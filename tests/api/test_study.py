"""A study's answers, against the patient table and the commands."""

import numpy as np
import pandas as pd
import pytest

import tee4ehr
from tee4ehr.display import SIMULATED, Display

PATIENT = "SIM-0001"


@pytest.fixture
def study():
    return tee4ehr.open().study("demo", "demo")


def test_scores_and_embeddings_agree(study):
    from sklearn.metrics import roc_auc_score

    stays = study.cohort.patients.assign(role=study.model.roles(study.cohort)).merge(study.embeddings())
    tested = stays.query("role == 'test'").dropna(subset="outcome")
    scores = study.evaluate()
    assert scores.auroc == pytest.approx(roc_auc_score(tested["outcome"], tested["risk"]))
    assert scores.table.set_index("score")["value"]["auroc"] == scores.auroc
    assert not hasattr(scores, "aurok")


@pytest.mark.slow
def test_neighbors_meet_conditions_however_they_are_written(study, command, refusal):
    found = study.similar(PATIENT, k=20, where="age=40..60")
    ages = study.cohort.patients.set_index("patient_id")["age"]
    assert len(found.table) == 20 and ages[found.table["patient_id"]].between(40, 60).all()
    for words in (
        ["--range", "age=40:60"],
        ["--range", "age=40..60"],
        ["--where", "age=40..", "--range", "age=:60"],
    ):
        listed = command("neighbors", "demo", "demo", PATIENT, "-k", 20, *words)["neighbors"]
        assert [each["patient_id"] for each in listed] == found.table["patient_id"].tolist()
    assert "known at admission" in refusal("neighbors", "demo", "demo", PATIENT, "--where", "outcome=1")


@pytest.mark.slow
def test_a_new_patient_may_be_a_dataframe_or_a_file(study, tmp_path):
    cohort, row = study.cohort, study.cohort.row_of(PATIENT)
    labs = cohort.observations([row]).rename(columns={"hour": "time"}).drop(columns="known_hour")
    labs = labs.assign(patient_id="new")
    facts = cohort.patients.iloc[[row]][list(cohort.settings.inputs)]
    labs.to_csv(tmp_path / "new.csv", index=False)
    found, filed = (study.similar(each, patients=facts) for each in (labs, str(tmp_path / "new.csv")))
    assert found.table["patient_id"][0] == PATIENT
    pd.testing.assert_frame_equal(found.table, filed.table, atol=1e-4)
    with pytest.raises(tee4ehr.InputError, match="for a new patient only"):
        study.patient(PATIENT, patients=facts)


def test_groups_are_conditions_lists_or_names(study):
    stays = study.cohort.patients[study.cohort.eligible]
    old = stays.query("age >= 70")
    groups = study.subgroups().add("<i>Old</i>", ids=[*old["patient_id"], "nobody"])
    assert groups.stays("<i>Old</i>").equals(old) and "1 of the ids" in groups.notes[0]
    found = study.compare("<i>Old</i>", ["age=..50", "kind=Cardiac"])
    assert found.outcomes["stays"].tolist() == [len(old), len(stays.query("age <= 50 and kind == 'Cardiac'"))]
    np.testing.assert_allclose(
        found.cells.query("matrix == 'C'")["first"], study.attention("age=70..").table["frequency"], rtol=1e-5
    )
    for shown in (found, groups):
        assert "&lt;i&gt;Old" in shown._repr_html_() and "<i>" not in shown._repr_html_()


@pytest.mark.slow
@pytest.mark.parametrize(
    "ask",
    [
        lambda study: study.evaluate(),
        lambda study: study.card(),
        lambda study: study.similar(PATIENT),
        lambda study: study.patient(PATIENT, 12),
        lambda study: study.attention(),
        lambda study: study.compare("kind=Cardiac", "kind=Septic"),
        lambda study: study.check_attention(),
        lambda study: study.map(),
    ],
)
def test_every_result_has_a_table_and_marks_its_simulated_patients(study, ask):
    found = ask(study)
    assert len(found.table) and found.summary
    assert SIMULATED in found._repr_html_() and "simulated" in repr(found) and len(repr(found)) < 100
    for name in found.figures:
        figure = found.figure(name)
        assert figure.data and figure.layout.title.text == "Simulated patients"
    with pytest.raises(tee4ehr.InputError, match="no figure"):
        found.figure("missing")


def test_what_a_study_is_made_of_is_marked_too(study, tmp_path):
    monitored = study.monitor()
    for shown in (study, study.model, study.cohort, monitored):
        assert SIMULATED in shown._repr_html_() and "simulated" in repr(shown) and len(repr(shown)) < 100
    for figure in (monitored.figure("model"), monitored.evidence(0)):
        assert "simulated patients" in figure.layout.title.text.lower()
    monitored.save(tmp_path / "result.json")
    assert type(monitored).load(tmp_path / "result.json").findings == monitored.findings


def test_a_figure_tells_two_long_names_apart(study):
    titles = [each.text for each in study.compare("kind=Cardiac", "kind=Septic").figure().layout.annotations]
    assert "Cardiac" in titles[2] and "Septic" in titles[3]


def test_a_program_starts_no_workers_unless_it_asks(study, monkeypatch):
    asked = []
    monkeypatch.setattr("tee4ehr.api.study.prepare", lambda *_, workers, **__: asked.append(workers))
    study.prepare()
    study.prepare(processes=2)
    assert [each.share(large=True) for each in asked] == [False, True]


def test_no_part_of_a_display_is_markup():
    text = "<script>"
    table = pd.DataFrame({text: [text, [text]]}, pd.Index([text, "b"], name=text))
    html = Display(text, [text], {text: table}).html()
    assert html.count("&lt;script&gt;") == 8 and text not in html
