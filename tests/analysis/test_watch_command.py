"""A watch through real appends, the command and the page."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

import tee4ehr
from tee4ehr.cli import cli
from tee4ehr.locations import app_folder
from tee4ehr.ui.common.shell import PAGES

pytestmark = pytest.mark.slow
LABS = {
    "Creatinine": ("mg/dL", 1.0, 0.3),
    "Lactate": ("mmol/L", 1.8, 0.4),
    "Sodium": ("mmol/L", 140, 0.02),
    "Potassium": ("mmol/L", 4.1, 0.1),
    "Marker": ("U", 50, 0.3),
}


def month(folder, number, stays=100, *, months=1, dated=True, change=lambda rows: rows, age=True):
    """Writes the files of the stays from the start of that month of 2024 on."""
    rng, start = np.random.default_rng(number), pd.Timestamp(2024, number, 1)
    ids, ill = [f"{number}-{each}" for each in range(stays)], rng.normal(size=stays)
    patients = pd.DataFrame(
        {
            "patient_id": ids,
            "admitted": start + pd.to_timedelta(rng.integers(28 * 24 * months, size=stays), "h"),
            "end_hour": rng.integers(30, 60, stays),
            "age": rng.integers(20, 90, stays) if age else None,
            "outcome": (rng.logistic(size=stays) < 2 * ill - 1).astype(int),
        }
    )
    rows = pd.concat(
        pd.DataFrame({"patient_id": ids, "hour": hour, "variable": name, "unit": unit}).assign(
            value=(usual * np.exp(spread * (0.7 * ill + 0.7 * rng.normal(size=stays)))).round(2)
        )
        for name, (unit, usual, spread) in LABS.items()
        for hour in (2, 9)
    )
    files = folder / f"labs-{number}.csv", folder / f"stays-{number}.csv"
    change(rows.reset_index(drop=True)).to_csv(files[0], index=False)
    patients.drop(columns=[] if dated else "admitted").to_csv(files[1], index=False)
    return files[0], "--patients", files[1]


def in_unit(name, unit, factor):
    def change(rows):
        rows.loc[rows["variable"] == name, "value"] *= factor
        rows.loc[rows["variable"] == name, "unit"] = unit
        return rows

    return change


def watch(*words, cohort="ward"):
    result = CliRunner().invoke(cli, ["monitor", "model", cohort, "--watch", "--json", *words])
    assert result.exit_code in (0, 3), (result.stderr, result.exception)
    told = json.loads(result.stdout)
    assert (result.exit_code == 3) == any(each["status"] == "new" for each in told["findings"])
    return told


def page():
    app = AppTest.from_file(app_folder() / "app.py", default_timeout=60).switch_page(PAGES["Drift"][0])
    app.query_params.update(cohort="ward", model="model", drift="watch")
    app.run()
    assert not app.exception
    return app


def feed(told):
    return {each["subject"]: (each["kind"], each["status"]) for each in told["findings"] if each["subject"]}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watch")
    labs, _, stays = month(folder, 1, 400, months=2)
    workspace = tee4ehr.open(folder / "home")
    workspace.import_data(labs, "ward", patients=stays, window=24, inputs=["age"])
    workspace.train("ward", "model", epochs=2)
    return folder / "home"


@pytest.fixture(autouse=True)
def _workspace(trained, home):
    shutil.copytree(trained, home)


def test_a_watch_tells_each_fault_once_and_then_its_end(tmp_path, home, command, refusal):
    def append(number, **how):
        command("import", *month(tmp_path, number, **how), "--append", "ward")
        return watch()

    assert page().button(key="watch-start").label == "Start watching"
    first = watch()
    assert (first["action"], first["looks"], first["baseline"]["first"]) == ("nothing", [], "2024-01")
    assert append(3)["findings"] == []

    broken = append(
        4,
        change=lambda rows: in_unit("Marker", "U", 10)(rows.query("variable != 'Lactate'").copy()),
        age=False,
    )
    assert broken["action"] == "fix the feed"
    assert feed(broken) == {
        "Lactate": ("missing", "new"),
        "Marker": ("scale", "new"),
        "age": ("missing", "new"),
    }
    again = watch()
    assert {each["status"] for each in again["findings"]} == {"ongoing"}
    assert [each["id"] for each in again["findings"]] == [each["id"] for each in broken["findings"]]
    assert again["looks"] == broken["looks"]

    app = page()
    assert len(app.get("plotly_chart")) == 1
    assert "Fix the feed" in app.warning[0].value

    units = append(
        5, change=lambda rows: in_unit("Marker", "mg", 3)(in_unit("Creatinine", "umol/L", 88.4)(rows))
    )
    assert feed(units) == {
        "Creatinine": ("converted", "new"),
        "Marker": ("missing", "ongoing"),
        "Lactate": ("missing", "resolved"),
        "age": ("missing", "resolved"),
    }
    assert units["findings"][0]["successor"] == "Marker (mg)"

    mended = append(6)
    assert (mended["action"], mended["baseline"]) == ("nothing", first["baseline"])
    assert [each["label"] for each in mended["looks"]] == ["2024-03", "2024-04", "2024-05", "2024-06"]
    assert not any({"risks", "alerts"} & set(each["findings"]) for each in mended["looks"])
    assert all(each["judged"] for each in mended["looks"])
    assert watch()["findings"] == []

    assert "--restart" in refusal("monitor", "model", "ward", "--watch", "--period", "year")
    assert watch("--restart", "--baseline", "2024-02..2024-03")["baseline"]["last"] == "2024-03"
    command("delete", "model", "model", "--yes")
    assert not list((home / "watches").iterdir())


def test_without_dates_each_append_is_a_look(tmp_path, home, command):
    command("import", *month(tmp_path, 7, 150, dated=False), "--name", "plain", "--window", 24)
    command(
        "import",
        *month(tmp_path, 8, dated=False, change=in_unit("Creatinine", "mg/dL", 88.4)),
        "--append",
        "plain",
    )
    told = watch(cohort="plain")
    assert (told["baseline"]["stays"], [each["label"] for each in told["looks"]]) == (150, ["Append 1"])
    assert (told["action"], list(feed(told))) == ("fix the feed", ["Creatinine"])

    def all_in_other_units(rows):
        return rows.assign(value=rows["value"] * 1000, unit="")

    command("import", *month(tmp_path, 9, 300, dated=False, change=all_in_other_units), "--append", "plain")
    assert set(feed(watch(cohort="plain"))) == set(LABS)
    command("delete", "cohort", "plain", "--yes")
    assert not list((home / "watches").iterdir())
