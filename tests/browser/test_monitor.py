"""Is my model still right for today's patients?"""

import re

from playwright.sync_api import expect

from tee4ehr.cohort.simulated import TRUTHS
from tee4ehr.workspace import Workspace
from tests.browser import gestures as user
from tests.browser.test_groups import NO_WEBGL


def test_from_a_finding_to_its_patients_in_one_tab_while_another_keeps_its_view(page, serve, settle):
    address = serve(demo=True)
    page.goto(address)
    settle(page)
    page.get_by_test_id("stMain").get_by_role("link", name="Open the timeline").click()
    expect(page.locator(".verdict.model")).to_contain_text("No sign of change")
    expect(page.locator(".verdict.recording")).to_contain_text("Changed")
    settle(page)
    lane = page.locator("button.lane", has_text="Recording")
    lane.click()
    settle(page)
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    settle(page)
    lane.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("2022Q1")
    settle(page)
    link = page.url
    assert "cohort=" in link and "model=" in link and "demo" not in link

    admitted = Workspace.demo().cohort("demo").patients["admitted"]
    page.get_by_role("button", name="These patients on the map").click()
    expect(page).to_have_title(re.compile("Patient map"))
    settle(page)
    legend = page.locator(".js-plotly-plot .legend")
    expect(legend).to_contain_text("2019Q1 to 2021Q4")
    expect(legend).to_contain_text("2022Q1 to 2024Q4")
    rows, labels = (user.series(page, "map-chart", name)[0] for name in ("customdata", "text"))
    later = [label.endswith("2022Q1 to 2024Q4") for label in map("".join, labels)]
    assert later == (admitted.iloc[rows] >= TRUTHS.recording.date).tolist()

    other = page.context.new_page()
    other.goto(link)
    other.get_by_role("button", name="Their attention, before and after").click()
    expect(other).to_have_title(re.compile("Attention"))
    expect(other.get_by_test_id("stMain")).to_contain_text("2022Q1 to 2024Q4")
    settle(other)
    expect(page).to_have_title(re.compile("Patient map"))
    expect(legend).to_contain_text("2019Q1 to 2021Q4")


def test_homes_pictures_lead_to_their_pages_without_webgl(page, serve, settle):
    page.context.add_init_script(NO_WEBGL)
    page.goto(serve(demo=True))
    for name in ("Patient map", "Attention", "Drift"):
        settle(page)
        box = user.chart(page, f"glance-{name.lower().replace(' ', '-')}").bounding_box()
        page.mouse.click(box["x"] + 50, box["y"] + 20)
        expect(page).to_have_title(re.compile(name))
        expect(page.locator(".js-plotly-plot .main-svg, .drift-timeline svg").first).to_be_attached()
        settle(page)
        assert page.locator(".no-webgl").count() == 0
        user.sidebar_link(page, "Home").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("TEE4EHR")
