"""A later month and a new question, on the Data page."""

from playwright.sync_api import expect

import tee4ehr
from tests.cohort.test_append import hospital


def test_a_month_is_appended_and_a_cohort_is_defined(serve, page, settle, tmp_path):
    def pick(label, option):
        page.get_by_role("combobox", name=label).locator("visible=true").click()
        page.get_by_role("option", name=option, exact=True).click()
        page.keyboard.press("Escape")
        settle(page)

    stays, labs = hospital(0, count=300)
    first = stays["admitted"] < "2025-01-01"
    later = labs["patient_id"].isin(stays["patient_id"][~first])
    tee4ehr.open().import_data(labs[~later], "ward", patients=stays[first], window=4)
    stays[~first].to_csv(tmp_path / "ADT.csv", index=False)
    labs[later].to_csv(tmp_path / "LIS.csv", index=False)

    page.goto(f"{serve()}/Data")
    page.get_by_role("tab", name="Append").click()
    settle(page)
    form = page.get_by_role("tabpanel", name="Append")
    form.locator("input[type=file]").first.set_input_files([tmp_path / "ADT.csv", tmp_path / "LIS.csv"])
    settle(page)
    form.get_by_role("button", name="Append").click()
    expect(page.get_by_text(f"New stays: {(~first).sum()}.")).to_be_visible()
    settle(page)
    page.get_by_role("tab", name="Cohorts").click()
    expect(page.get_by_text("300 stays", exact=True)).to_be_visible()
    settle(page)

    page.get_by_role("tab", name="New question").click()
    settle(page)
    pick("Choose stays by", "age")
    page.get_by_role("spinbutton", name="age from").fill("50")
    page.keyboard.press("Enter")
    settle(page)
    pick("Outcome", "A long stay")
    expect(page.get_by_text("No record goes past hour 35")).to_be_visible()
    page.get_by_role("spinbutton", name="Longer than").fill("20")
    page.keyboard.press("Enter")
    older = stays[stays["age"] >= 50]
    expect(page.get_by_text(f"{len(older)} · age from 50")).to_be_visible()
    page.get_by_label("Name of the cohort to make").fill("long")
    page.get_by_role("button", name="Make it").click()
    expect(page.get_by_text("is made, and in use")).to_be_visible()
    long = (older["discharged"] - older["admitted"]).dt.total_seconds() > 20 * 3600
    assert tee4ehr.open().cohort("long").outcomes.sum() == long.sum()
