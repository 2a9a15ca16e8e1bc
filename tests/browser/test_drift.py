import shutil

from playwright.sync_api import expect

from tee4ehr.readers import downloads, nhds
from tests.browser import gestures as user


def test_from_the_demo_to_the_survey(page, serve, settle, home, real_data):
    mark = page.locator(".stMarkdownBadge", has_text="Simulated patients")
    page.goto(f"{serve()}/Drift")
    expect(page.get_by_text("periods differ from 2019Q1")).to_be_visible()
    expect(mark).to_be_visible()
    assert user.series(page, "drift-timeline", "y")[-1][0] > 0

    def pick(label, option):
        user.open_list(page, label)
        page.get_by_role("option", name=option).click()
        settle(page)

    pick("Data", "US hospital discharges")
    expect(page.get_by_role("button", name="Download nhds")).to_be_visible()
    expect(mark).to_have_count(0)

    folder = home / downloads.FOLDER / "nhds"
    folder.mkdir(parents=True)
    shutil.copyfile(real_data / "nhds" / nhds.FILE, folder / nhds.FILE)
    pick("Data", "Cohort demo")
    pick("Data", "US hospital discharges")
    expect(page.get_by_text("periods differ from 2000")).to_be_visible()
    pick("Compare with", "The period before")
    expect(page.get_by_text("Diagnosis-related group (first in")).to_be_visible()
    expect(page.get_by_text("from the period before")).to_be_visible()
    settle(page)
    divergence = user.series(page, "drift-timeline", "y")[1][1:]
    assert 2001 + divergence.index(max(divergence)) == 2008
