"""Apply, validate, adapt and watch, on the pages, with a small made-up hospital that the model has never seen."""

import re

import pandas as pd
from playwright.sync_api import expect

import tee4ehr
from tests.analysis.test_watch_command import in_unit, month
from tests.browser.test_shell import content, go_to


def exported(folder, number, stays, months=1, lacking=("Marker",)):
    """This hospital gives creatinine in another unit, and lacks one of the model's labs."""
    converted = in_unit("Creatinine", "umol/L", 88.4)
    labs, _, patients = month(
        folder,
        number,
        stays,
        months=months,
        change=lambda rows: converted(rows)[~rows["variable"].isin(lacking)],
    )
    return labs, patients


def test_a_model_is_applied_validated_adapted_and_watched(serve, page, settle, home, tmp_path):
    address, workspace = serve(), tee4ehr.open(home)
    labs, _, patients = month(tmp_path, 1, 400, months=2)
    workspace.train(workspace.import_data(labs, "theirs", patients=patients, window=24), "sent", epochs=2)
    labs, patients = exported(tmp_path, 3, 400, months=2)
    workspace.import_data(labs, "ours", patients=pd.read_csv(patients), window=24)

    def click(locator):
        expect(locator).to_be_visible()
        settle(page)
        locator.scroll_into_view_if_needed()  # A scroll during the click would close a list that it opens.
        settle(page)
        locator.click()

    page.goto(f"{address}/Models?cohort=ours&model=sent")
    click(page.get_by_text("Are its inputs like training's?"))
    expect(content(page).get_by_text("(1 converted), 1 missing")).to_be_visible()
    expect(content(page).get_by_text("Marker (missing)")).to_be_visible()

    click(page.get_by_role("button", name="Score sent on this cohort"))
    expect(page.get_by_role("button", name="Report")).to_be_visible()
    click(score := page.get_by_role("combobox", name="Score in use"))
    score.fill("age")
    page.get_by_role("option", name="age").click()
    expect(content(page).get_by_text("The model minus the score: AUROC +")).to_be_visible()
    settle(page)
    page.get_by_role("slider", name="Alert from a risk of").press("Home")
    expect(page.get_by_role("row", name=re.compile(r"^The model (9\d|100)\."))).to_be_visible()
    with page.expect_download() as download:
        click(page.get_by_role("button", name="Report"))
    report = download.value.path().read_text("utf-8")
    assert "Alerts from a risk of 0.1%" in report and "against age" in report.casefold()

    click(page.get_by_role("tab", name="Adapt"))
    click(page.get_by_label("Name of the adapted model"))
    page.get_by_label("Name of the adapted model").fill("local")
    page.get_by_role("button", name="Adapt", exact=True).click()
    expect(page.get_by_text("Adapt sent as local: finished")).to_be_visible(timeout=180_000)
    click(page.get_by_role("tab", name="This model"))
    expect(content(page).get_by_text(re.compile("local (was|learnt).*'sent'"))).to_be_visible()

    settle(page)
    go_to(page, "Drift")
    click(page.get_by_role("radio", name="Watch"))
    click(page.get_by_role("button", name="Start watching"))
    expect(content(page).get_by_text("Nothing to do")).to_be_visible()
    labs, patients = exported(tmp_path, 5, 200, lacking=("Marker", "Lactate"))
    workspace.append(labs, "ours", patients=pd.read_csv(patients))
    page.reload()
    click(page.get_by_role("button", name="Look now"))
    expect(content(page).get_by_role("alert").filter(has_text="Fix the feed")).to_contain_text("Lactate")
