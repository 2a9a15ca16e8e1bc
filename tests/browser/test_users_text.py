"""Names that hold HTML, Markdown, SQL, a path or a formula stay text everywhere.

Each piece of markup wraps the word `hx`. If any is obeyed, an element holds that word alone, or points to it.
"""

import csv
from itertools import count

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.analysis.monitoring import monitor
from tee4ehr.analysis.prepare import prepare
from tee4ehr.analysis.subgroup_store import SavedSubgroups
from tee4ehr.cohort import Column, Draft, Settings, Variable
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace

MARKUP = "=<i>hx</i> *hx*"
TAILS = [
    "[hx](hx) ![hx](hx)",
    "</script><img src=hx>",
    "'; DROP TABLE x;--",
    '"/../../../escaped',
    "$hx$ :red[hx] `hx`",
    "{0} %{hx} {{hx}} \\",
]
STAYS = 320
OBEYED = """() => [
    ...[...document.querySelectorAll('body *')].filter(each => each.textContent === 'hx'),
    ...document.querySelectorAll('[src$="hx"], [*|href$="hx"], .katex'),
].map(each => each.parentElement.outerHTML.slice(0, 300)).concat(
    [...document.querySelectorAll('.js-plotly-plot')]
        .flatMap(chart => JSON.stringify([chart.data, chart.layout]).match(/.{0,80}<i>hx.{0,40}/) ?? [])
)"""


def name(number):
    return f"{MARKUP}{number}{TAILS[number % len(TAILS)]}"


def draft():
    """The second year has other patients, orders and outcomes, so that every name gets into a finding."""
    rng, late = np.random.default_rng(0), np.arange(STAYS) >= STAYS / 2
    level = (rng.random(STAYS) < np.where(late, 0.85, 0.15)).astype(int)
    columns = {
        name(10): [name(20 + each) for each in level],
        name(11): rng.normal(late * 2),
        name(12): [f"{name(24)}{each}".replace(";", "") for each in rng.integers(3, size=STAYS) + late],
        f"unit{name(13)}": [name(25 + each) for each in rng.integers(2, size=STAYS)],
    }
    patients = pd.DataFrame(
        {
            "patient_id": map(name, range(STAYS)),
            "end_hour": 30.0,
            "outcome": rng.random(STAYS) < 0.2 + 0.4 * level,
            "admitted": pd.to_datetime(np.where(late, "2021-06-01", "2020-06-01")),
            "site": [name(30 + each) for each in late],
        }
        | columns
    )
    stay = np.arange(STAYS).repeat(14)
    variable = rng.integers(4 + 2 * late[stay])
    observations = pd.DataFrame(
        {
            "patient_id": map(name, stay),
            "hour": rng.integers(24, size=len(stay)),
            "variable": map(name, variable),
            "value": rng.normal(late[stay]),
        }
    )
    described = {column: Column(label=column, unit=name(4), input=True) for column in columns}
    settings = Settings(
        variables=tuple(
            Variable(name=name(each), unit=name(each + 1), event=each > 0, panel=name(40 + each // 2))
            for each in range(6)
        ),
        columns=described | {name(12): Column(codes="text"), "site": Column()},
        window=24,
        outcome_label=name(0),
        title=name(1),
        credit=name(4),
    )
    return Draft(patients, observations, settings, {name(0): 3})


def formulas(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return [cell for row in csv.reader(stream) for cell in row if cell.lstrip().startswith("=")]


def outside(tmp_path, *kept):
    files = filter(lambda path: path.is_file(), tmp_path.rglob("*"))
    return [file for file in files if not any(file.is_relative_to(each) for each in kept)]


def test_in_pages_figures_reports_and_downloads(page, serve, settle, home, tmp_path):
    workspace = Workspace.open()
    cohort = workspace.add_cohort("odd", draft())
    model = train(workspace, cohort, "odd", Options(epochs=1, settings={"baseline": False}))
    prepare(workspace, model, cohort, methods=["tsne"])
    for by in ("admitted", "site"):
        assert monitor(workspace, model, cohort, by).findings
    for side in (0, 1):
        rows = np.flatnonzero(cohort.patients["site"] == name(30 + side))
        SavedSubgroups(workspace, cohort).add(Subgroup(name(side), rows, origin=name(4)))
    faults, tables, reports = {}, count(), []

    def check(place, downloads=True):
        settle(page)
        expect(page.get_by_test_id("stProgress")).to_have_count(0)
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
        faults[place] = page.evaluate(OBEYED)
        for button in page.get_by_test_id("stDownloadButton").get_by_role("button").all() * downloads:
            if "Report" not in button.inner_text():
                with page.expect_download() as download:
                    button.click()
                faults[place] += formulas(download.value.path())
                next(tables)

    def each_of(role, place):
        for choice in page.get_by_test_id("stMain").get_by_role(role).all_inner_texts():
            if choice and not choice[0].isdigit():
                page.get_by_role(role, name=choice, exact=True).click()
                check(f"{place}: {choice}")

    def go(place):
        page.get_by_test_id("stSidebar").get_by_role("link", name=place).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(place)
        check(place, downloads=False)

    def report():
        with page.expect_download() as download:
            page.get_by_role("button", name="Report").click()
        reports.append(download.value.path().read_text(encoding="utf-8"))

    page.goto(serve())
    check("Home")
    expect(page.get_by_text(MARKUP).first).to_be_visible()
    go("Patient map")
    go("Attention")
    report()
    each_of("radio", "Attention")
    for place in ("Similar patients", "Models", "Drift"):
        go(place)
        if place == "Models":
            report()
        each_of("tab", place)
        if place == "Similar patients":
            each_of("radio", place)
    report()
    page.get_by_role("combobox", name="Compare by").click()
    page.get_by_role("option", name="By site").click()
    check("Drift by site", downloads=False)
    page.locator("button.lane").first.click()
    check("Drift's evidence", downloads=False)
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    settle(page)
    report()
    go("Data")
    for summary in page.get_by_test_id("stMain").locator("summary:visible").all():
        summary.click()
    check("Data, opened", downloads=False)

    for number, html in enumerate(reports):
        shown = page.context.new_page()
        shown.set_content(html)
        shown.locator(".main-svg").first.wait_for(state="attached")
        assert MARKUP in shown.inner_text("body")
        faults[f"report {number}"] = shown.evaluate(OBEYED)
        shown.close()
    assert {place: found[:3] for place, found in faults.items() if found} == {}
    assert next(tables) >= 12
    assert not outside(tmp_path, home)


def test_markup_that_is_obeyed_is_noticed(page):
    page.set_content(name(1))
    assert len(page.evaluate(OBEYED)) == 2


@pytest.mark.parametrize("form", ["long", "wide"])
def test_in_file_names_imports_and_exports(command, home, tmp_path, form):
    made, given, out = draft(), tmp_path / "=<i>hx *hx*'; --{0}[a]", tmp_path / "out"
    given.mkdir()
    labs, patients = given / f"{given.name}.csv", given / f"{given.name} patients.csv"
    made.observations.rename(columns={"hour": "time"}).to_csv(labs, index=False)
    made.patients.drop(columns=["end_hour", "admitted"]).to_csv(patients, index=False)
    assert formulas(labs)
    counts = command("import", labs, "--patients", patients, "--name", "odd")
    cohort = Workspace.open().cohort("odd")
    assert counts["patients"] == STAYS
    assert {variable.name for variable in cohort.settings.variables} == set(map(name, range(6)))
    assert set(cohort.patients["patient_id"]) == set(made.patients["patient_id"])
    command("export", "odd", "--format", form, "--out", out)
    assert [formulas(file) for file in out.glob("*.csv")] == [[], []]
    assert not outside(tmp_path, home, given, out)
