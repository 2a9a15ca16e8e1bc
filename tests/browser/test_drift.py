import pandas as pd
from playwright.sync_api import expect

from tests.browser import gestures as user


def upload(page, file):
    page.get_by_role("button", name="Upload").click()
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("heading", name="What to compare")).to_be_visible()


def test_an_uploaded_table_tells_its_story(page, serve, settle, home, real_data, tmp_path):
    def pick(label, *options):
        for option in options:
            page.get_by_role("combobox", name=label).fill(option)
            page.get_by_role("option", name=option).first.click()
            settle(page)
        page.keyboard.press("Escape")

    page.goto(f"{serve()}/Drift?data=nhds")
    expect(page.get_by_role("button", name="Download nhds")).to_be_visible()
    upload(page, real_data / "srag_belo_horizonte" / "sragBH.csv.gz")
    start = page.get_by_role("button", name="Find what changed")
    settle(page)
    user.open_list(page, "Outcome")
    user.option(page, "EVOLUCAO").click()
    settle(page)
    expect(start).to_be_disabled()  # Only the code book says which value is a death.
    page.get_by_role("radio", name="Quarter").click()
    settle(page)
    pick("Values that count as the outcome", "2 (")
    page.get_by_text("Filters, codes and other columns").click()
    pick("Filter by", "CLASSI_FIN", "EVOLUCAO")
    pick("Keep where CLASSI", "5")
    pick("Keep where EVOLUCAO", "1", "2")
    start.click()

    expect(page.locator(".verdict.patients")).to_contain_text("Changed", timeout=180_000)
    expect(page.locator(".drift-timeline")).to_contain_text("2021Q2: 20% (1,571 of 7,846)")
    expect(page.locator(".stMarkdownBadge", has_text="Simulated patients")).to_have_count(0)
    expect(page.get_by_role("tab", name="Codes and values")).to_be_visible(timeout=180_000)
    for tab, chart in {"Outcome": "case-mix", "Codes and values": "shifts"}.items():
        settle(page)
        page.get_by_role("tab", name=tab).click()
        assert any(user.series(page, f"drift-{chart}", "y"))

    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    download.value.save_as(tmp_path / "report.html")
    page.get_by_role("button", name="Remove this table").click()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_role("button", name="Remove this table")).to_have_count(0)
    settle(page)
    assert not list(home.glob("*/table-*"))

    page.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))
    expect(page.get_by_role("heading", name="What changed in sragBH.csv.gz")).to_be_visible()
    page.locator(".lane").first.click()
    expect(page.locator(".drift-timeline .main-svg").first).to_be_visible()


def test_an_ambiguous_date_is_asked_about(page, serve, settle, tmp_path):
    days = [f"{day:02}/{month:02}/2021" for day in (1, 2, 3) for month in (4, 5, 6)]
    pd.DataFrame({"admitted": days, "age": range(50, 59)}).to_excel(tmp_path / "stays.xlsx", index=False)
    page.goto(f"{serve()}/Drift?data=nhds")
    upload(page, tmp_path / "stays.xlsx")
    expect(page.get_by_role("button", name="Find what changed")).to_be_disabled()
    page.get_by_text("day/month/year").click()
    expect(page.get_by_text("From 2021-04 to 2021-06")).to_be_visible()
    page.get_by_text("month/day/year").click()
    expect(page.get_by_text("From 2021-01 to 2021-03")).to_be_visible()
    expect(page.get_by_role("button", name="Find what changed")).to_be_enabled()


def test_the_demo_shows_its_findings_and_takes_no_upload(page, serve, settle):
    page.goto(f"{serve(demo=True)}/Drift")
    expect(page.locator(".verdict.recording")).to_contain_text("Changed")
    expect(page.locator(".stMarkdownBadge", has_text="Simulated patients")).to_be_visible()
    expect(page.get_by_role("button", name="Upload")).to_be_disabled()
    settle(page)
    page.get_by_role("tab", name="Detection").click()
    assert user.series(page, "drift-timeline", "y")[-1][0] > 0
