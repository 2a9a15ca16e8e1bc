"""How do these two groups differ? The question is walked on the demo, in a browser without WebGL."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser import gestures as user

NO_WEBGL = """
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind.includes("webgl") ? null : getContext.call(this, kind, ...rest);
};
"""


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return download.value.path()


def test_from_a_loop_and_a_filter_to_a_report(page, serve, settle, tmp_path):
    page.context.add_init_script(NO_WEBGL)
    page.goto(f"{serve(demo=True)}/Patient_map")
    settle(page)
    rows, places = user.dots(page, "map-chart")
    expect(user.chart(page, "map-chart").locator(".scatterlayer .point")).to_have_count(len(rows))

    page.get_by_role("button", name="New subgroup").click()
    user.open_list(page, "Columns")
    page.keyboard.type("kind")
    page.get_by_role("option", name="kind").first.click()
    page.get_by_role("dialog").get_by_text("New subgroup").click()
    page.get_by_role("dialog").get_by_role("combobox").nth(1).click()
    page.get_by_role("option", name="Cardiac").click()
    page.get_by_role("dialog").get_by_text("New subgroup").click()
    page.get_by_role("textbox", name="Name").fill("Hearts")
    page.get_by_role("button", name="Keep").click()
    expect(user.chart(page, "map-chart").get_by_text("Hearts")).to_be_visible()
    settle(page)

    user.trace_loop(page, user.loop(places[places[:, 0].argsort()[len(rows) // 2]]))
    page.mouse.up()
    expect(user.chart(page, "profile")).to_contain_text("Died in hospital")
    page.get_by_label("Name this subgroup").fill("Middle")
    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_text("Drawn on the map")).to_be_visible()
    settle(page)

    page.get_by_role("link", name="Compare lab ordering").click()
    expect(page.get_by_text("Higher in “Hearts”")).to_be_visible()
    expect(page.get_by_text("describes these groups, and is no test")).to_be_visible()
    settle(page)
    link = page.url
    assert "Hearts" not in link and "Middle" not in link
    cells = pd.read_csv(saved(page, "Download all cells")).set_index(["matrix", "earlier", "later"])
    assert cells.loc[("C", "Troponin T", "Coagulation"), "marked"]
    report = tmp_path / "report.html"
    report.write_bytes(saved(page, "Report").read_bytes())
    user.chart(page, "frequency").hover()
    assert saved(page, "Download plot as a PNG").read_bytes().startswith(b"\x89PNG")

    for _ in range(2):  # the same cell opens again
        settle(page)
        user.click_cell(page, "frequency", later=6, earlier=5)
        expect(page.get_by_role("dialog").get_by_text("Stays with this pair")).to_be_visible()
        expect(page.get_by_role("dialog").get_by_text("Troponin T brings on Coagulation")).to_be_visible()
        settle(page)
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_be_hidden()

    other = page.context.new_page()
    other.goto(link)
    expect(other.get_by_text("Higher in “Hearts”")).to_be_visible()
    expect(other.get_by_role("combobox", name="Second subgroup")).to_have_value("Middle")
    settle(other)
    user.open_list(other, "Second subgroup")
    user.option(other, "Everyone else").click()
    expect(other.get_by_text("Higher in “Everyone else”")).to_be_visible()
    settle(page)
    page.get_by_role("radio", name="Who they are").click()
    expect(page.get_by_text("Table 1", exact=True)).to_be_visible()
    expect(page.get_by_role("combobox", name="Second subgroup")).to_have_value("Middle")

    other.set_content(report.read_text(encoding="utf-8"))
    expect(other.get_by_role("heading", level=1)).to_have_text("Hearts against Middle")
    expect(other.locator(".js-plotly-plot")).to_have_count(3)
