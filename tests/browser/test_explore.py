"""From the map to attention to similar patients and back, on set A of PhysioNet 2012."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from tee4ehr.analysis.neighbors import neighbors
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.prepare import prepare
from tee4ehr.readers import read
from tee4ehr.training.models import load_model
from tee4ehr.workspace import Workspace
from tests.browser import gestures as user

EDGE = 2
"""Pixels on either side of a lasso's line, within which a dot may count as in or out."""


@pytest.fixture(scope="module")
def workspace(real_data, tmp_path_factory):
    files, workspace = tmp_path_factory.mktemp("set-a"), Workspace.open(tmp_path_factory.mktemp("home"))
    for file in (real_data / "physionet2012").glob("*-a.*"):
        shutil.copyfile(file, files / file.name)
    workspace.add_cohort("p12", read(files))
    return workspace


@pytest.fixture(scope="module")
def results(workspace):
    return prepare(
        workspace, load_model(workspace, "physionet2012"), workspace.cohort("p12"), methods=["tsne"]
    )


def lasso(page, settle, name, quantile):
    """Names the stays round a dot at that quantile from the left, and returns their rows."""
    rows, places = user.dots(page, "map-chart")
    target = np.quantile(places[:, 0], quantile), np.median(places[:, 1])
    corners = user.loop(places[np.linalg.norm(places - target, axis=1).argmin()])
    user.trace_loop(page, corners)
    page.mouse.up()
    page.get_by_label("Name this subgroup").fill(name)

    chosen = user.series(page, "map-chart", "selectedpoints")
    by_trace = zip(user.series(page, "map-chart", "customdata"), chosen, strict=True)
    selected = {trace[point] for trace, points in by_trace for point in points}
    side = np.diff(corners, axis=0)
    inward = np.column_stack([-side[:, 1], side[:, 0]]) / np.linalg.norm(side, axis=1)[:, None]
    depth = np.vecdot(places[:, None] - corners[:-1], inward).min(axis=1)
    assert set(rows[depth > EDGE]) <= selected <= set(rows[depth > -EDGE])
    assert len(selected) > 50

    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_label("Name this subgroup")).to_have_count(0)
    settle(page)
    return np.array(sorted(selected))


def expect_described(page, results, rows):
    died = int(results.cohort.outcomes[rows].sum())
    said = re.compile(rf"{len(rows):,} stays[\s\S]*\b{died:,} (of {len(rows):,} )?died in hospital")
    expect(page.get_by_text(said)).to_be_visible()


def expect_neighbors(page, results, patient):
    expect(page.get_by_label("Patient id")).to_have_value(patient)
    pool = Pool(results.model, results.cohort, 48, results.embeddings)
    nearest = neighbors(pool, Patient.of(results.cohort, patient))["patient_id"].tolist()
    page.get_by_role("tab", name="What happened").click()
    expect(page.locator("tbody tr > :nth-child(2)")).to_have_text(nearest)


def test_subgroups_and_patient_are_kept_from_page_to_page(page, serve, settle, workspace, results):
    def go(name):
        user.sidebar_link(page, name).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        settle(page)

    page.goto(f"{serve(workspace.root)}/Patient_map?cohort=p12&model=physionet2012")
    expect(page.get_by_text("The model was trained on the outcome")).to_be_visible()
    settle(page)
    groups = {
        name: lasso(page, settle, name, quantile)
        for name, quantile in {"West": 0.2, "*East* <b>": 0.8}.items()
    }

    go("Attention")
    matrices = [results.attention.aggregate(rows) for rows in groups.values()]
    for key in ("frequency", "interaction"):
        first, second = (getattr(each, key) for each in matrices)
        layers = [np.array(z, dtype=float) for z in user.series(page, key, "z") if z]
        drawn = np.fmax(layers[::2], layers[1::2])  # the solid cells, and the faded ones
        np.testing.assert_allclose(drawn, [first, second, first - second], atol=1e-6)
        expect(user.chart(page, key).locator(".annotation-text")).to_contain_text(list(groups))
    for rows in groups.values():
        expect_described(page, results, rows)
    page.get_by_text(f"cover {results.attention.coverage:.0%} of").click()
    expect(page.get_by_role("cell", name="Blood gas: pH, PaO2, PaCO2", exact=True)).to_be_visible()

    go("Similar patients")
    expect(page.get_by_text("Predicted risk").first).to_be_visible()
    settle(page)
    page.get_by_label("Patient id").fill("13254")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert").first).to_contain_text("132540")
    settle(page)
    page.get_by_label("Patient id").fill("132540")
    page.keyboard.press("Enter")
    settle(page)
    expect_neighbors(page, results, "132540")
    settle(page)
    page.get_by_role("tab", name="Research").click()
    settle(page)
    page.get_by_role("radio", name="On the map").click()
    user.chart(page, "locator").scroll_into_view_if_needed()
    settle(page)
    _, places = user.dots(page, "locator")
    clicked = re.search(r"\d+", user.point_at(page, "locator", places[places[:, 0].argmin()]))[0]
    assert clicked != "132540"
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_label("Patient id")).to_have_value(clicked)
    settle(page)
    expect_neighbors(page, results, clicked)

    go("Patient map")
    expect(user.chart(page, "map-chart").locator(".annotation-text")).to_contain_text(list(groups))
    for rows in groups.values():
        expect_described(page, results, rows)
    go("Similar patients")
    expect_neighbors(page, results, clicked)
