"""Who was like a patient, against slow and obvious versions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from drift.errors import InputError
from tee4ehr.analysis.embeddings.maps import stored_maps
from tee4ehr.analysis.grouping.subgroups import Outcomes
from tee4ehr.analysis.importing import import_cohort
from tee4ehr.analysis.neighbors import Search, neighbors
from tee4ehr.analysis.patient.answer import answer, interval
from tee4ehr.analysis.patient.course import movers, risk_course, risk_without
from tee4ehr.analysis.patient.likeness import likeness
from tee4ehr.analysis.patient.new_patient import place_on_map, read_new_patient
from tee4ehr.analysis.patient.outlook import forecast, own_attention
from tee4ehr.analysis.patient.pool import pool_at
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.summary import at_a_glance, readings, static_facts
from tee4ehr.analysis.patient.trust import trust, trust_of
from tee4ehr.readers import ImportOptions
from tee4ehr.training.models import load_model
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace
from tests.made_up import LABS, random_draft

HOUR, STAYS = 24, 200
LEFT_BEFORE, LEFT_AFTER, DIED_BEFORE = 3, 5, 7
DEMO = Workspace.demo()


def ward():
    draft = random_draft(stays=STAYS, most_rows=80)
    draft.patients["person_id"] = [f"p{stay // 2}" for stay in range(STAYS)]
    draft.patients.loc[[LEFT_BEFORE, LEFT_AFTER], "end_hour"] = [20.0, 30.0]
    draft.patients.loc[DIED_BEFORE, "outcome_hour"] = 10.0
    return draft


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("patient"))


@pytest.fixture(scope="module")
def pool(workspace):
    cohort = workspace.add_cohort("ward", ward())
    model = train(workspace, cohort, "net", Options(epochs=2, settings={"baseline": False}))
    return pool_at(workspace, model, cohort, HOUR)


@pytest.fixture(scope="module")
def patient(pool):
    return Patient.at(pool.cohort, 10 + int(pool.embeddings.counts[10:].sum(axis=1).argmax()))


@pytest.fixture(scope="module")
def demo():
    return pool_at(DEMO, load_model(DEMO, "demo"), DEMO.cohort("demo"))


def test_neighbors_come_from_those_in_hospital_at_the_hour_and_never_from_the_same_person(pool):
    found = neighbors(pool, Patient.at(pool.cohort, 10), Search(k=1000))
    assert set(range(STAYS)) - set(found["row"]) == {LEFT_BEFORE, DIED_BEFORE, 10, 11}
    with pytest.raises(InputError, match="hour 20 or earlier"):
        Patient.at(pool.cohort, LEFT_BEFORE).hour(pool.model, HOUR)


def test_nothing_after_the_hour_affects_anything(workspace, pool, patient):
    draft = ward()
    rows = draft.observations[draft.observations["hour"] <= HOUR]
    rows = rows.assign(value=rows["value"].mask(rows["known_hour"] > HOUR, 99.0))
    patients = draft.patients.assign(outcome=~draft.patients["outcome"])
    patients.loc[patients["end_hour"] > HOUR, "end_hour"] = HOUR + 1
    cohort = workspace.add_cohort("other-future", replace(draft, observations=rows, patients=patients))
    other, twin = pool_at(workspace, pool.model, cohort, HOUR, store=False), Patient.at(cohort, patient.row)

    found, again = neighbors(pool, patient), neighbors(other, twin)
    pd.testing.assert_frame_equal(found.drop(columns="outcome"), again.drop(columns="outcome"), atol=1e-5)
    pd.testing.assert_frame_equal(likeness(pool, patient, found), likeness(other, twin, again))
    for table in (readings, movers, lambda *args: forecast(*args).labs.drop(columns="came")):
        pd.testing.assert_frame_equal(
            table(pool.model, patient, HOUR), table(pool.model, twin, HOUR), atol=1e-5
        )


def test_the_two_kinds_of_match_add_up_to_both(pool, patient):
    both, ordering, physiology = (
        neighbors(pool, patient, Search(1000, match)).set_index("row")["distance"].sort_index()
        for match in ("both", "ordering", "physiology")
    )
    np.testing.assert_allclose(ordering**2 + physiology**2, both**2, rtol=1e-4)
    assert ordering.min() > 0 and physiology.min() > 0


def test_filters_keep_the_nearest_that_pass_and_know_nothing_of_the_outcome(pool, patient):
    everyone = neighbors(pool, patient, Search(1000)).join(pool.cohort.patients[["unit", "age"]], on="row")
    passing = everyone[(everyone["unit"] == patient.facts["unit"]) & everyone["age"].between(40, 60)]
    found = neighbors(pool, patient, Search(same=("Unit",), where=("age=40..60",)))
    assert found["row"].tolist() == passing["row"].head(10).tolist()
    nobody = answer(pool, patient, Search(where=("age=200..300",)))
    assert nobody.found.empty and likeness(pool, patient, nobody.found).empty
    with pytest.raises(InputError, match="known at admission"):
        neighbors(pool, patient, Search(same=("outcome",)))


def test_trust_is_the_search_repeated_for_each_held_out_stay(pool):
    held_out = pool.rows[~pool.model.seen(pool.cohort)[pool.rows]]
    found = [neighbors(pool, Patient.at(pool.cohort, row), Search(5, "physiology")) for row in held_out]
    rates, checked = np.array([each["outcome"].mean() for each in found]), trust(pool, 5, "physiology")
    assert checked.auroc == pytest.approx(roc_auc_score(pool.cohort.outcomes[held_out], rates))
    assert checked.bands["Over 10 to 20%"] == Outcomes.among(pool.cohort, held_out[rates == 0.2])
    assert 0.95 <= np.mean([checked.close_match(each) for each in found]) < 1
    assert interval(Outcomes(3, 20)) == pytest.approx((0.052, 0.360), abs=1e-3)


@pytest.mark.parametrize(("same", "where"), [(("unit", "sex"), ()), ((), ("age=40..60",))])
def test_one_in_twenty_has_no_close_match_under_any_filters(demo, same, where):
    search, cohort = Search(5, "both", same, where), demo.cohort
    held_out = demo.rows[~demo.model.seen(cohort)[demo.rows]]
    inside = search.in_ranges(cohort, cohort.patients)
    levels = cohort.patients[list(same)].astype("str").to_numpy()
    for side in set(inside[held_out]):
        rows, nearest = held_out[inside[held_out] == side], []
        for row in rows:
            allowed = inside & (levels == levels[row]).all(axis=1) & (cohort.persons != cohort.persons[row])
            vectors = demo.embeddings.vectors[allowed[demo.rows]]
            own = demo.embeddings.vectors[np.searchsorted(demo.rows, row)]
            nearest.append(np.linalg.norm(vectors - own, axis=1).min())
        checked = trust_of(answer(demo, Patient.at(cohort, rows[0]), search))
        assert checked.held_out == len(rows)
        assert 0.04 <= np.mean(np.array(nearest) > checked.far) <= 0.05


def test_a_record_is_empty_until_its_first_order_or_known_value(pool):
    record = pool.cohort.observations(range(30))
    read = record["variable"].isin(LABS) & (record["hour"] <= 3)
    read |= record["value"].notna() & (record["known_hour"] <= 3)
    patients = [Patient.at(pool.cohort, row) for row in range(30)]
    filled = {each.id for each in patients if not each.empty(pool.model, 3)}
    assert filled == set(record["patient_id"][read]) and 0 < len(filled) < 29
    assert patients[0].empty(pool.model, None)


def test_the_risk_course_is_the_risk_of_the_stay_cut_at_each_hour(pool, patient):
    course = risk_course(pool.model, patient).set_index("hour")["risk"]
    assert course[HOUR] == pytest.approx(pool.position(patient).risk, abs=1e-5)
    assert course.index[[0, -1]].tolist() == [0, 48]


def test_the_summary_and_the_reasons_quote_the_record(pool, patient):
    found = neighbors(pool, patient)
    record = pool.cohort.observations([patient.row, *found["row"]])
    past = record[record["hour"] <= HOUR]
    latest = past[past["known_hour"] <= HOUR].groupby(["patient_id", "variable"])["value"].last()
    orders = past.groupby(["patient_id", "variable"], observed=False)["hour"].nunique()
    shown = readings(pool.model, patient, HOUR).set_index("name")["latest"]
    assert shown.to_dict() == latest[patient.id].dropna().to_dict()
    assert static_facts(patient) == {"age": str(patient.facts["age"]), "unit": patient.facts["unit"]}

    why = likeness(pool, patient, found)
    assert why.map(len).sum().min() > 0
    for other, reasons in zip(found["patient_id"], why.itertuples(), strict=True):
        for phrase in reasons.ordering_matches + reasons.ordering_differs:
            lab = phrase.split()[0]
            assert phrase == f"{lab} {orders[patient.id, lab]}× and {orders[other, lab]}×"
        for name, own, _, theirs in map(str.split, reasons.values_match + reasons.values_differ):
            assert [float(own), float(theirs)] == pytest.approx(
                latest.loc[[patient.id, other], name], rel=0.01
            )


def test_at_a_glance_an_old_value_gives_way_to_fresh_ones():
    values = pd.DataFrame(
        [
            ("Old cuff", True, 22, -2.6),
            ("Line", True, 47, 0.2),
            ("Pulse", True, 47, -1.0),
            ("Old lactate", False, 10, 3.0),
            ("Sodium", False, 30, 0.1),
        ],
        columns=["name", "vital", "hour", "score"],
    )
    shown = at_a_glance(values, now=48, each=2)
    assert shown["name"].tolist() == ["Pulse", "Line", "Sodium", "Old lactate"]
    assert shown["old"].tolist() == [False, False, False, True]


def test_the_forecast_is_set_beside_what_came_and_attention_looks_back(pool, patient):
    record = pool.cohort.observations([patient.row])
    later = record[(record["hour"] > HOUR) & record["variable"].isin(LABS)]
    expected, first = forecast(pool.model, patient, HOUR), later["hour"].min()
    assert expected.came_after == first - HOUR
    assert set(expected.labs.query("came")["name"]) == set(later[later["hour"] == first]["variable"])
    assert 0 < expected.wait[0] < expected.wait[1] < expected.wait[2]
    looks = own_attention(pool.model, patient, HOUR)
    assert looks.hours.max() <= HOUR and np.isnan(looks.weights[0, 1])
    np.testing.assert_allclose(np.nanmean(looks.weights, axis=1), 1, rtol=1e-4)


def test_a_stay_without_observations_has_an_answer(pool):
    empty = Patient.at(pool.cohort, 0)
    assert movers(pool.model, empty, HOUR).empty and readings(pool.model, empty, HOUR).empty
    assert np.isfinite(risk_course(pool.model, empty)["risk"]).all()
    assert own_attention(pool.model, empty, HOUR).panels == []
    assert len(likeness(pool, empty, neighbors(pool, empty))) == 10


def test_removing_the_movers_changes_the_risk_more_than_removing_as_many_random_observations(demo):
    rng, wins = np.random.default_rng(0), []
    for row in rng.choice(demo.rows[~demo.model.seen(demo.cohort)[demo.rows]], 8, replace=False):
        stay = Patient.at(demo.cohort, row)
        top = np.concatenate(movers(demo.model, stay, HOUR)["positions"].head(3).tolist())
        random = [rng.choice((stay.stay.hour <= HOUR).sum(), len(top), replace=False) for _ in range(10)]
        whole, without_top, *others = risk_without(demo.model, stay, HOUR, [top[:0], top, *random])
        wins.append(abs(whole - without_top) / np.abs(whole - np.array(others)).mean())
    assert np.median(wins) > 2


@pytest.mark.slow
def test_a_new_patients_file_lands_where_the_same_stay_lies(demo, tmp_path):
    known = Patient.at(demo.cohort, demo.rows[17])
    whole = demo.cohort.observations([known.row]).query("hour <= 48")
    table = whole.rename(columns={"hour": "Time"}).drop(columns="known_hour").assign(patient_id="new")
    table["variable"] = table["variable"].astype(str).str.lower()
    table.loc[len(table)] = ["new", 1, "Unheard of", 1]
    table.to_csv(tmp_path / "new.csv", sep=";", index=False)
    facts = known.facts[demo.cohort.settings.inputs].to_frame().T.assign(patient_id="new", outcome=1)
    facts.to_csv(tmp_path / "facts.csv", index=False)

    new_patient = read_new_patient(demo.cohort, tmp_path / "new.csv", facts=tmp_path / "facts.csv")
    assert [entry.name for entry in new_patient.account.unread] == ["Unheard of"]
    assert not new_patient.patient.cohort.folder.exists()
    assert neighbors(demo, new_patient.patient)["row"].iloc[0] == known.row
    layout = stored_maps(DEMO, demo.embeddings)["tsne"]
    place = place_on_map(demo, new_patient.patient, demo.rows, layout)
    assert np.linalg.norm(place - layout[17]) < 0.02 * np.ptp(layout)

    table.assign(patient_id=known.id).to_csv(tmp_path / "same.csv", index=False)
    assert (
        known.row
        not in neighbors(demo, read_new_patient(demo.cohort, tmp_path / "same.csv").patient)["row"].tolist()
    )


@pytest.mark.slow
def test_what_the_model_cannot_use_of_a_new_patient_is_said(pool, tmp_path):
    def new_patient(rows, facts="50,"):
        (tmp_path / "new.csv").write_text(f"patient_id,time,variable,value\n{rows}\n")
        (tmp_path / "facts.csv").write_text(f"patient_id,age,unit\nx,{facts}\n")
        return read_new_patient(pool.cohort, tmp_path / "new.csv", facts=tmp_path / "facts.csv")

    unit = pool.cohort.patients["unit"].iloc[0]
    clean = new_patient("x,1,A,0.3", f"50,{unit.swapcase()}")
    assert static_facts(clean.patient) == {"age": "50", "unit": unit}
    assert clean.notes + clean.cautions(pool.model) == ["Read 3 of 3 values."]

    odd = new_patient("x,1,pulse,9000\nx,60,A,0.3", "fifty,Attic")
    assert static_facts(odd.patient) == {}
    assert "age fifty" in odd.notes[1] and unit in odd.notes[2]
    late, rare = odd.cautions(pool.model)
    assert "reads 48 hours" in late and "pulse 9,000" in rare
    with pytest.raises(InputError, match="first 48 hours"):
        new_patient("x,60,A,0.3")


@pytest.mark.slow
def test_a_new_patient_is_renamed_and_converted_as_the_cohort_was(home, tmp_path):
    def table(name, *rows):
        (tmp_path / name).write_text(
            "\n".join(["patient_id,time,variable,value,unit", *rows]), encoding="utf-8"
        )
        return tmp_path / name

    labs = table("labs.csv", "a,1,Creatinine,90,µmol/L", "b,1,Crea,1,mg/dL", "b,2,Sodium,140,mmol/L")
    options = ImportOptions(
        rename={"Crea": "Creatinine", "NA": "Sodium"}, convert={"Creatinine (mg/dL)": 88.4}
    )
    cohort = import_cohort(Workspace(home), labs, "labs", options)

    def values(*rows):
        stay = read_new_patient(cohort, table("new.csv", *rows)).patient.stay
        return [cohort.settings.variables[each].name for each in stay.variable], pytest.approx(
            stay.value, nan_ok=True
        )

    assert values("x,1,crea,2,mg/dl", "x,2,Na,135,mmol/L") == (["Creatinine", "Sodium"], [176.8, 135])
    three_units = values("x,1,Creatinine,2,mg/dL", "x,2,Creatinine,80,umol/l", "x,3,Creatinine,20,mg/L")
    assert three_units == (["Creatinine"] * 3, [176.8, 80, 176.8])


@pytest.mark.slow
def test_the_commands_answer_for_a_stay_and_for_a_file(
    workspace, pool, command, refusal, monkeypatch, tmp_path
):
    monkeypatch.setenv("TEE4EHR_HOME", str(workspace.root))
    words = ("net", "ward", "s0010", "--until", HOUR)
    result = command("neighbors", *words, "--same", "unit", "--range", "age=40:", "--against", "net")
    assert result["outcomes"]["positive"] == sum(each["outcome"] for each in result["neighbors"])
    assert result["against"]["neighbors"] == result["neighbors"]
    assert command("patient", *words)["risk"] == pytest.approx(
        pool.position(Patient.at(pool.cohort, 10)).risk, abs=1e-5
    )

    (tmp_path / "new.csv").write_text("patient_id,time,variable,value\nx,1,A,0.3\nx,23.5,pulse,2\n")
    new = command("neighbors", "net", "ward", "--file", tmp_path / "new.csv")
    assert (new["hour"], len(new["neighbors"])) == (HOUR, 10)
    assert command("patient", "net", "ward", "--file", tmp_path / "new.csv")["facts"] == {}
    assert "age=60..80" in refusal("neighbors", *words, "--range", "age=old")


def test_the_demo_ships_rivals_on_the_same_split(demo):
    alone, unsupervised = (load_model(DEMO, f"demo-{name}") for name in ("dam-alone", "self-supervised"))
    assert not unsupervised.card.supervised
    for model in (alone, unsupervised):
        assert (model.roles(demo.cohort) == demo.model.roles(demo.cohort)).all()
    with pytest.raises(InputError, match="can't match on 'ordering'"):
        pool_at(DEMO, alone, demo.cohort).half("ordering")
