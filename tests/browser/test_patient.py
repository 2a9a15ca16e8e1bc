"""Who was like this patient, walked on the demo."""

import pandas as pd
from playwright.sync_api import expect

from tee4ehr.analysis.neighbors import neighbors
from tee4ehr.analysis.patient.pool import pool_at
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.training.models import load_model
from tee4ehr.workspace import Workspace
from tests.browser import gestures as user


def listed(page):
    return page.get_by_role("tabpanel").locator("tbody tr > :nth-child(2)")


def test_from_a_patient_to_those_like_them_and_on_to_a_new_one(page, serve, settle, tmp_path):
    def open_tab(name, text):
        page.get_by_role("tab", name=name).click()
        expect(page.get_by_role("tabpanel").get_by_text(text).first).to_be_visible()
        settle(page)

    demo = Workspace.demo()
    pool = pool_at(demo, load_model(demo, "demo"), demo.cohort("demo"))
    page.goto(f"{serve()}/Similar_patients")
    expect(page.get_by_text("Such answers had")).to_be_visible()
    settle(page)
    patient = Patient.of(pool.cohort, page.get_by_label("Patient id").input_value())
    found = neighbors(pool, patient)
    died = f"{found['outcome'].sum():.0f} of 10 similar stays died in hospital"
    expect(page.get_by_role("heading", name=died)).to_be_visible()
    expect(page.get_by_text(f"Predicted risk {pool.position(patient).risk:.0%}")).to_be_visible()
    user.chart(page, "course").hover()
    with page.expect_download() as saved:
        user.chart(page, "course").locator(".modebar-btn").click()
    assert saved.value.path().read_bytes().startswith(b"\x89PNG")

    open_tab("What happened", "Nearest first")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download CSV").click()
    columns = ["patient_id", "distance", "risk"]
    table = pd.read_csv(saved.value.path(), dtype={"patient_id": str})
    pd.testing.assert_frame_equal(table[columns], found[columns], check_dtype=False)
    assert {"age", "sex", "unit"} <= set(table)

    assert patient.id not in page.url
    other = page.context.new_page()
    other.goto(page.url)
    expect(listed(other)).to_have_text(found["patient_id"].tolist())
    settle(other)
    for _ in range(4):
        other.get_by_role("slider", name="As of hour").press("ArrowLeft", delay=120)
    expect(other.get_by_text("there at hour 44")).to_be_visible()
    other.close()
    open_tab("Research", "patients that the model never saw")
    page.get_by_role("radio", name="On the map").click()
    expect(page.get_by_text("Each dot is a stay at hour 48.")).to_be_visible()
    settle(page)
    user.chart(page, "locator").scroll_into_view_if_needed()
    label = user.point_at(page, "locator", user.dots(page, "locator")[1][0])
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_label("Patient id")).not_to_have_value(patient.id)
    assert page.get_by_label("Patient id").input_value() in label
    settle(page)

    page.get_by_role("button", name="New patient").click()
    page.get_by_role("tab", name="Upload a file").click()
    with page.expect_download() as saved:
        page.get_by_role("button", name="A simulated file to try").click()
    saved.value.save_as(tmp_path / "new.csv")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "new.csv")
    page.get_by_role("button", name="Find similar stays").click()
    expect(page.get_by_text("is placed among the nearest stays")).to_be_visible()
    expect(page.get_by_text("New patient simulated-patient")).to_be_visible()
    settle(page)
    assert user.series(page, "locator", "customdata")[-1] == [-1]


def test_a_new_patient_is_typed_and_pasted(page, serve, settle):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{serve()}/Similar_patients")
    expect(page.get_by_text("Such answers had")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="New patient").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Age").fill("72")
    grid = dialog.get_by_test_id("stDataFrame")
    expect(grid.get_by_test_id("glide-cell-1-0")).to_be_attached()
    settle(page)

    def select(cell, across, down):
        """The grid takes keys only once it has drawn the selection and has the focus."""
        grid.click(position={"x": across * grid.bounding_box()["width"], "y": down})
        expect(grid.get_by_test_id(cell)).to_have_attribute("aria-selected", "true")
        expect(grid.locator("canvas:focus-within")).to_be_attached()

    select("glide-cell-2-0", 0.65, 52)
    page.keyboard.press("Enter")
    expect(page.locator("textarea.gdg-input")).to_be_focused()
    page.keyboard.type("118", delay=50)
    page.keyboard.press("Enter")
    expect(grid.get_by_test_id("glide-cell-2-0")).to_have_text("118")
    rows = "0\tTemperature\t101.3\n2\tLactic acid\t45\tmg/dL\n\tMood\tlow"
    page.evaluate("text => navigator.clipboard.writeText(text)", rows)
    settle(page)
    select("glide-cell-0-2", 0.1, 122)
    page.keyboard.press("ControlOrMeta+v")
    # The grid draws a paste at once, but updates the table that this test reads only when the selection moves.
    for key in ["ArrowDown", "ArrowUp"] * 20:
        settle(page)
        if grid.get_by_test_id("glide-cell-1-4").text_content() == "Mood":
            break
        page.keyboard.press(key)
    expect(grid.get_by_test_id("glide-cell-1-4")).to_have_text("Mood")
    settle(page)
    dialog.get_by_role("button", name="Find similar stays").click()

    account = page.get_by_text("Read 4 of 5 values.")
    expect(account).to_be_visible()
    expect(page.get_by_text("Not read, not in this cohort: Mood low.")).to_be_visible()
    expect(page.get_by_text("Temperature 101.3 as")).to_contain_text("38.5")
    expect(page.get_by_text("there at hour 2.")).to_be_visible()
    settle(page)
    assert account.bounding_box()["y"] < page.get_by_text("Predicted risk").first.bounding_box()["y"]
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_text("The new patient is no longer here")).to_be_visible()
    expect(other.get_by_label("Patient id")).to_have_value("")
