"""Back, Forward and reload, walked on the demo's Similar patients."""

import re

from playwright.sync_api import expect

from tests.browser import gestures as user


def steps(page):
    return page.evaluate("history.length")


def shows(page, *, hour, neighbors, filtered):
    """In the answer and in the hour's two widgets alike."""
    main = page.get_by_test_id("stMain")
    expect(main.get_by_text(f"there at hour {hour}")).to_be_visible()
    expect(main.get_by_role("heading", name=f"of {neighbors} similar stays")).to_be_visible()
    expect(main.get_by_text("filter_alt")).to_have_count(int(filtered))
    expect(page.get_by_label("Type the hour")).to_have_count(1)  # The last view's may linger during a run.
    expect(page.get_by_label("Type the hour")).to_have_value(str(hour))
    expect(page.get_by_role("slider", name="As of hour")).to_have_attribute("aria-valuetext", str(hour))


def test_each_action_is_one_step_that_back_forward_and_reload_restore(page, serve, settle):
    def at(step):
        expect(page.get_by_text(f"there at hour {views[step]['hour']}").first).to_be_visible()
        settle(page)
        shows(page, **views[step])
        settle(page)
        assert page.url == addresses.setdefault(step, page.url)
        assert steps(page) == before + len(addresses)

    usual = {"hour": 48, "neighbors": 10, "filtered": False}
    views = [
        usual,
        usual | {"hour": 12},
        usual | {"hour": 12, "neighbors": 11},
        {"hour": 12, "neighbors": 11, "filtered": True},
    ]
    addresses, before = {}, steps(page)
    page.goto(f"{serve()}/Similar_patients")
    at(0)
    page.get_by_label("Type the hour").fill("12")
    page.keyboard.press("Enter")
    at(1)
    page.get_by_role("button", name="Number and filters").click()
    number = page.get_by_role("slider", name="Neighbors")
    number.press("ArrowRight")
    at(2)
    page.get_by_test_id("stPopoverBody").get_by_text("Unit", exact=True).click()
    at(3)

    for step in (2, 1, 0):
        page.go_back()
        at(step)
    expect(number).to_have_attribute("aria-valuetext", "10")
    for step in (1, 2, 3):
        page.go_forward()
        at(step)

    page.keyboard.press("Escape")
    user.sidebar_link(page, "Attention").click()
    page.wait_for_url(re.compile("/Attention.*second="))
    settle(page)
    addresses["elsewhere"] = page.url
    page.go_back()
    at(3)
    page.reload()
    at(3)
    page.go_forward()
    expect(page.get_by_role("heading", level=1)).to_have_text("Attention")
    assert page.url == addresses["elsewhere"]


def test_nobody_stands_in_for_an_unknown_stay(page, serve, settle):
    def refused():
        expect(page.get_by_role("alert")).to_contain_text("The link's stay isn't in this cohort")
        settle(page)
        expect(search).to_have_value("")
        assert "stay=0123456789abcdef" in page.url and not page.locator(".js-plotly-plot").count()

    search = page.get_by_label("Patient id")
    page.goto(f"{serve()}/Similar_patients?stay=0123456789abcdef")
    refused()
    search.fill("SIM-1697")
    search.press("Enter")
    user.chart(page, "course")
    settle(page)
    assert "1697" not in page.url and not page.get_by_role("alert").count()
    page.go_back()
    refused()
