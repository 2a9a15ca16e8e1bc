"""A comparison's findings: planted ones, and those of real hospitals."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tee4ehr
from tee4ehr.analysis.comparison.findings import findings
from tee4ehr.analysis.comparison.measures import Measure
from tee4ehr.analysis.comparison.resampling import Amounts, Contrast
from tee4ehr.analysis.comparison.sentences import GUIDED, NOT_REPEATED
from tee4ehr.analysis.comparison.sides import Sides
from tee4ehr.analysis.grouping.describing import portrait, standardised_difference
from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.cohort import Variable
from tee4ehr.training.models import ModelMetadata
from tee4ehr.workspace import Workspace
from tests.made_up import random_draft
from tests.reports import readable

STAYS = 400
NORTH = np.arange(STAYS) < 160


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The north has more deaths, more ferritin, a panel that the south seldom orders, and a rare ward of its own."""
    draft, rng = random_draft(stays=STAYS, most_rows=8), np.random.default_rng(3)
    wards = rng.choice(list("ABCDEFGH"), STAYS).astype(object)
    wards[:44] = "Burns"
    patients = draft.patients.assign(
        person_id=[f"p{stay // 2}" for stay in range(STAYS)],
        site=np.where(NORTH, "north", "south"),
        ward=wards,
        team=np.array(["Red", "Red", "RED", "red", "Blue", "Blue", "Blue", "Blue"])[np.arange(STAYS) % 8],
        outcome=(rng.random(STAYS) < np.where(NORTH, 0.5, 0.1)).astype(float),
    )
    ferritin = rng.lognormal(5 + NORTH, 1).round()
    ferritin[-1] = 1e7
    ids, panel = patients["patient_id"], rng.random(STAYS) < np.where(NORTH, 0.8, 0.2)
    rows = [pd.DataFrame({"patient_id": ids, "hour": 0.5, "variable": "Ferritin", "value": ferritin})]
    rows += [
        pd.DataFrame({"patient_id": ids[panel], "hour": 0.75, "variable": name, "value": 0.1})
        for name in ("TSH", "T3", "T4")
    ]
    added = pd.concat(rows).assign(known_hour=lambda table: table["hour"])
    variables = [
        Variable(name="Ferritin"),
        *(Variable(name=each, panel="Thyroid") for each in ("TSH", "T3", "T4")),
    ]
    draft = replace(
        draft,
        patients=patients,
        observations=pd.concat([draft.observations, added]),
        settings=draft.settings.model_copy(update={"variables": (*draft.settings.variables, *variables)}),
    )
    root = tmp_path_factory.mktemp("sites")
    Workspace.open(root).add_cohort("ward", draft)
    workspace = tee4ehr.open(root)
    model = workspace.train("ward", "ward", epochs=1, settings={"baseline": False})
    with pytest.MonkeyPatch.context() as patch:  # one epoch is too short to settle, and I is to be tested too
        patch.setattr(ModelMetadata, "attention_repeats", True)
        yield workspace.study(model, "ward")


@pytest.fixture(scope="module")
def sites(study):
    return study.compare("site=north", "site=south")


def either_way(study, first, second):
    found, swapped = study.compare(first, second), study.compare(second, first)
    assert found.findings == swapped.findings
    mirrored = swapped.differences.rename(
        columns={
            "first": "second",
            "second": "first",
            "effect_low": "effect_high",
            "effect_high": "effect_low",
        }
    )
    mirrored[["effect", "effect_low", "effect_high"]] *= -1
    pd.testing.assert_frame_equal(found.differences, mirrored, check_like=True, check_exact=True)
    np.testing.assert_array_equal(found.cells["p_adjusted"], swapped.cells["p_adjusted"])
    np.testing.assert_array_equal(found.cells["difference_low"], -swapped.cells["difference_high"])
    return found


def test_the_headline_has_each_planted_difference_once(study, sites):
    verdict, line, *_ = sites.findings
    assert verdict.endswith("by more than chance. Site separates them fully.")
    for planted in ("TSH ordered", "likewise T3 and T4", "Ferritin (median", "ward is Burns"):
        assert line.count(planted) == 1
    assert study.cohort.settings.outcome_label in line and "site is north (" not in line
    found = sites.differences
    assert found["effect"].abs().is_monotonic_decreasing and (found["p_adjusted"] <= 0.025).all()
    assert set(found.query("kind == 'value'")["subject"]) == {"Ferritin"}


def test_the_figures_equal_a_plain_calculation(study, sites):
    found = sites.differences.set_index(["kind", "subject"])
    seen = study.cohort.observations(range(STAYS))
    ferritin = seen.query("variable == 'Ferritin'")["value"].to_numpy()
    ranks = pd.Series(ferritin).rank().to_numpy()
    value = found.loc["value"].loc["Ferritin"]
    assert [value["first"], value["second"]] == [np.median(ferritin[NORTH]), np.median(ferritin[~NORTH])]
    assert value["effect"] == pytest.approx(standardised_difference(ranks[NORTH], ranks[~NORTH]), rel=0.01)
    assert value["effect_low"] < value["effect"] < value["effect_high"]
    had = study.cohort.patients["patient_id"].isin(seen.query("variable == 'T3'")["patient_id"])
    assert found.loc["ordered"].loc["T3", "first"] == pytest.approx(had[NORTH].mean())
    assert found.loc["rate"].loc["T3", "second"] == pytest.approx(
        sites.ordering.set_index("lab")["second"]["T3"]
    )


@pytest.mark.parametrize(
    "rows",
    [(range(160), range(160, STAYS)), (range(160, STAYS), range(STAYS)), (range(201), range(101, STAYS))],
    ids=["apart", "nested", "overlapping, with people on both sides"],
)
def test_swapping_the_groups_changes_no_finding(study, rows):
    found = either_way(study, Subgroup("One", np.array(rows[0])), Subgroup("Two", np.array(rows[1])))
    assert len(found.findings) > 1


def test_table_one_has_words_for_groups_without_overlap_and_a_groups_own_level(study, sites):
    table = sites.table.set_index("Trait")["Standardised difference"]
    assert table["site: north"] == table["site: south"] == "no overlap" and "ward: Burns" in table
    assert standardised_difference(np.full(3, 0.1), np.full(7, 0.1)) == 0
    others = Subgroup("Others", np.flatnonzero(study.cohort.patients["ward"] != "Burns"))
    assert "ward: never Burns, 0% against 100%" in portrait(sites.prepared, others)


def test_spellings_are_one_level_and_random_groups_differ_only_in_their_column(study, sites):
    levels = sites.table_one.query("column == 'team'").set_index("level")["first"]
    assert levels.to_dict() == {"Red": 0.5, "Blue": 0.5}
    found = study.compare("team=red", "team=Blue")
    assert found.findings == [
        "Team separates them fully. Apart from that, no difference stands out from chance."
    ]
    spelled = [
        Subgroup(each, np.flatnonzero(study.cohort.patients["team"] == each)) for each in ("RED", "red")
    ]
    assert "team" not in set(study.compare(*spelled).differences["subject"])


def test_rates_say_which_hours_they_cover(sites):
    assert f"cover the first {sites.prepared.hours.max():g} hours of each stay" in sites.notes[0]
    assert sites.notes[0] in readable(sites.report_html())[0]


@pytest.mark.parametrize(
    ("other", "shown"),
    [
        (("rate", "Troponin", ""), False),
        (("ordered", "INR", ""), False),
        (("C", "INR", "Troponin"), False),
        (("C", "Troponin", "Troponin"), False),
        (("C", "Lactate", "Troponin"), True),
        (("rate", "Lactate", ""), True),
    ],
)
def test_a_share_of_pairs_yields_to_a_difference_in_their_number(study, other, shown):
    amounts, everyone = Amounts.of(np.arange(STAYS) % 2 * 1.0), Amounts.of(np.ones(STAYS))
    measures = [
        Measure(kind, "share", later, amounts, everyone, earlier, tests=frozenset({later, earlier} - {""}))
        for kind, later, earlier in (("I", "INR", "Troponin"), other)
    ]
    value = np.array([[0.9, 0.6], [0.1, 0.4], [0.8, 0.2]])
    marked = Contrast(value, value, value, np.zeros(2))
    found = findings(
        measures, marked, Sides(np.stack([NORTH, ~NORTH]), np.arange(STAYS)), study.cohort, np.arange(STAYS)
    )
    assert [each.kind for each in found.ranked] == ["I", other[0]]
    assert [each.kind for each in found.headline()] == ["I"] * shown + [other[0]]


def test_attention_that_does_not_repeat_is_labelled_and_not_tested(study, sites):
    assert sites.cells.query("matrix == 'I'")["p_adjusted"].notna().any() and NOT_REPEATED not in sites.notes
    assert readable(sites.report_html())[0].count(GUIDED) == 1
    one_head = study.compare("site=north", "site=south", head=1)
    cells, result = one_head.cells.query("matrix == 'I'"), one_head.to_dict()
    assert cells["first"].notna().any() and cells["p_adjusted"].isna().all() and not cells["marked"].any()
    assert "I" not in set(one_head.differences["kind"]) and result["tested"] < sites.to_dict()["tested"]
    assert result["attention_repeats"] is False and NOT_REPEATED in result["notes"]
    text = readable(one_head.report_html())[0]
    assert text.count(NOT_REPEATED) == 1 and GUIDED not in text


@pytest.mark.slow
def test_the_units_of_physionet_2012(p12_home, home):
    """In set a, a third of the stays, of which 577 are in coronary care."""
    for folder in ("cohorts", "records"):
        shutil.copytree(p12_home / folder, home / folder)
    workspace = tee4ehr.open()
    study = workspace.study("physionet2012", workspace.define("p12", "a", where="set=a"))
    rows, unit = np.arange(len(study.cohort)), study.cohort.patients["unit"]
    found = either_way(study, Subgroup("Others", rows[unit != "Coronary care"]), Subgroup("All", rows))
    assert found.findings[1].startswith("Higher in “All”: Unit is Coronary care (14% against 0%)")
    units = study.compare("unit=Medical ICU", "unit=Surgical ICU")
    assert units.table.set_index("Trait").iloc[:, -1]["Unit: Medical ICU"] == "no overlap"
    assert units.findings[0].endswith("Unit separates them fully.") and "Urea nitrogen" in str(units.findings)


@pytest.mark.slow
def test_eicus_midwest_counts_lymphocytes_more_often_than_its_south(real_data, command):
    hourly, tables = real_data / "eicu-hourly" / "los", real_data / "eicu-demo"
    regions = pd.read_csv(tables / "patient.csv.gz").merge(pd.read_csv(tables / "hospital.csv.gz"))
    regions = regions.rename(columns={"patientunitstayid": "stay_id", "uniquepid": "person_id"})
    stays = pd.read_parquet(hourly / "sta.parquet").merge(regions[["stay_id", "person_id", "region"]])
    tee4ehr.open().import_data(
        hourly / "dyn.parquet", "eicu", patients=stays, window=24, where="region=South,Midwest"
    )
    result = command("compare", "physionet2012", "eicu", "region=South", "region=Midwest")
    assert any("Midwest”: lymph ordered (63% against 46%)" in line for line in result["summary"])
    assert result["differences"][0]["effect"] is None and result["differences"][0]["separates"]
