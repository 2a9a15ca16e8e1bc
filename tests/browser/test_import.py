"""From an uploaded export, through the wizard, to a cohort."""

import json

from playwright.sync_api import expect

from tee4ehr.workspace import Workspace
from tests.hospital_export import ZONE, write_export


def test_from_an_uploaded_export_to_a_cohort(serve, page, settle, tmp_path, home):
    def pick(label, option):
        box = page.get_by_role("combobox", name=label).locator("visible=true")
        box.click()
        box.fill(option)
        page.get_by_role("option", name=option, exact=True).click()
        settle(page)

    (folder := tmp_path / "export").mkdir()
    truth = write_export(folder, stays=240)
    page.goto(f"{serve()}/Data")
    page.get_by_role("tab", name="Import your own").click()
    settle(page)
    page.locator("input[type=file]").first.set_input_files(sorted(folder.iterdir()))
    settle(page)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert").filter(has_text="has a time zone")).to_contain_text("“Time zone”")
    settle(page)
    pick("Time zone", ZONE)
    expect(page.get_by_role("spinbutton", name="Panel tolerance")).to_have_value("5")
    closed = truth[~truth["open"]]
    expect(page.get_by_text(f"{closed['died'].sum()} of {len(closed)}")).to_be_visible()
    expect(page.get_by_text("Went to: no input")).to_be_visible()
    settle(page)

    page.get_by_role("tab", name="labs.csv").click()
    settle(page)
    page.get_by_role("tabpanel").get_by_role("button", name="Clear").last.click()  # no result time
    settle(page)
    page.get_by_text("Merge renamed tests").click()
    pick("This test", "NA")
    pick("is the same as", "Sodium")
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.get_by_role("tab", name="Variables (8)")).to_be_visible()
    page.reload()
    expect(page.get_by_role("tab", name="Variables (8)")).to_be_visible()
    page.get_by_role("tab", name="Rows left out (9)").click()
    expect(page.get_by_text("9999999")).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save the mapping").click()
    mapping = json.loads(saved.value.path().read_text())
    assert mapping["rename"] == {"NA": "Sodium"}
    assert (mapping["map"]["2.time"], mapping["map"]["2.result_time"]) == ("Collected", "")
    assert not list(home.glob("cohorts/*"))

    page.get_by_label("Name of the new cohort").fill("ward")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Import ward: finished")).to_be_visible()
    assert not list(home.rglob("labs.csv"))
    cohort = Workspace.open(home).cohort("ward")
    assert (len(cohort), cohort.settings.window, cohort.settings.inputs) == (240, 24, ["Age", "Sex"])
    assert set(cohort.patients["patient_id"]) == set(truth["stay"])
    settle(page)
    page.get_by_text("Details:").click()
    settle(page)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save its mapping").click()
    assert json.loads(saved.value.path().read_text()) == mapping
