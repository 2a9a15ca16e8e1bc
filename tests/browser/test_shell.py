"""The app as a whole. The `page` fixture fails a test on any exception or request that leaves loopback."""

import re
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from playwright.sync_api import expect

from tee4ehr.locations import app_folder
from tee4ehr.readers.downloads import downloaded
from tee4ehr.training.models import load_model
from tee4ehr.ui.common.shell import FOOTER, PAGES
from tee4ehr.workspace import Workspace

CHARTS = ".js-plotly-plot, .drift-timeline svg"
PICTURED = ("Home", "Patient map", "Attention", "Similar patients", "Drift")
SHARE_OF_PICTURE = """charts => {
    const boxes = [...document.querySelectorAll(charts)]
        .filter(each => each.checkVisibility()).map(each => each.getBoundingClientRect());
    let covered = 0;
    for (let x = 0; x < innerWidth; x += 4) for (let y = 0; y < innerHeight; y += 4)
        covered += boxes.some(box => box.left <= x && x < box.right && box.top <= y && y < box.bottom);
    return 16 * covered / (innerWidth * innerHeight);
}"""


def content(page):
    return page.get_by_test_id("stMain")


def go_to(page, name):
    page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
    expect(page).to_have_title(f"{name} · TEE4EHR")


@pytest.mark.parametrize("name", PAGES)
def test_a_deep_link_opens_on_a_cold_server_and_computes_nothing(name, serve, page, settle, home):
    page.goto(f"{serve()}/{name.replace(' ', '_').removeprefix('Home')}")
    expect(page.get_by_role("heading", level=1)).to_have_text(re.compile(".") if name == "Home" else name)
    expect(
        content(page).get_by_text("4,000 stays") if name == "Data" else page.locator(CHARTS).first
    ).to_be_visible()
    settle(page)
    expect(content(page).get_by_text("Simulated patients").first).to_be_visible()
    expect(page.get_by_text(FOOTER)).to_be_visible()
    expect(page.get_by_test_id("stSidebar").get_by_test_id("stPageLink")).to_have_count(len(PAGES))
    if name in PICTURED:
        assert page.viewport_size == {"width": 1280, "height": 720}
        assert page.evaluate(SHARE_OF_PICTURE, CHARTS) >= 0.25
    assert not home.exists()


def test_streamlit_run_listens_on_loopback_and_home_links_to_what_it_found(serve, page, settle):
    launcher = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.port"]
    address = serve(launcher=launcher, cwd=app_folder())
    port = int(address.rpartition(":")[2])
    sockets = [each for child in psutil.Process().children() for each in child.net_connections()]
    assert {each.laddr.ip for each in sockets if each.laddr.port == port} == {"127.0.0.1"}

    page.goto(address)
    for invitation in ("Compare the two groups", "Open the timeline"):
        expect(page.get_by_role("link", name=invitation)).to_be_visible()
    page.get_by_role("link", name="See the map").click()
    expect(page.locator(".colorbar")).to_contain_text("Predicted risk")


def test_the_demo_hides_the_workspace_and_offers_no_change(serve, page, settle, command, tiny_p12, home):
    command("import", tiny_p12, "--name", "private_ward")
    before = sorted(home.rglob("*"))
    page.goto(f"{serve(demo=True)}/Data?cohort=private_ward")
    expect(content(page).get_by_text("The workspace is read-only")).to_be_visible()
    settle(page)
    assert "private_ward" not in page.locator("body").inner_text()
    assert content(page).locator("input").count() == 0
    assert page.get_by_role("button", name=re.compile("^(Download|Import)")).count() == 0

    go_to(page, "Models")
    page.get_by_role("tab", name="Train a model").click()
    expect(content(page).get_by_text("The workspace is read-only")).to_be_visible()
    assert page.get_by_role("button", name="Train", exact=True).count() == 0
    assert sorted(home.rglob("*")) == before


def test_from_files_to_a_trained_model_without_a_terminal(serve, page, settle, tiny_p12, home):
    page.goto(f"{serve()}/Data")
    page.get_by_role("tab", name="Import your own").click()
    settle(page)
    path, name = page.get_by_label("folder or archive"), page.get_by_label("Name of the new cohort")
    look, submit = (page.get_by_role("button", name=label, exact=True) for label in ("Preview", "Import"))

    path.fill(str(tiny_p12 / "nowhere"))
    look.click()
    expect(page.get_by_role("alert").filter(has_text="There is no file")).to_contain_text("nowhere")
    settle(page)
    path.fill(f'"{tiny_p12}"')
    look.click()
    name.fill("demo")
    submit.click()
    expect(page.get_by_text("A cohort called 'demo' exists")).to_be_visible()
    settle(page)
    name.fill("ward")
    submit.click()
    expect(page.get_by_text("Import ward: finished")).to_be_visible()
    expect(page.get_by_text("20 of 80 (25.0%) died in hospital")).to_be_visible()
    expect(page.get_by_role("button", name="Train a model and open its map")).to_be_visible()
    settle(page)

    go_to(page, "Models")
    expect(page.get_by_text("This cohort has no model yet")).to_be_visible()
    page.get_by_role("tab", name="Train a model").click()
    settle(page)
    page.get_by_text("More choices").click()
    page.get_by_label("Name of the new model").fill("first")
    page.get_by_role("spinbutton", name="Epochs").fill("2")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Train first: finished")).to_be_visible(timeout=180_000)
    expect(page.get_by_text("too few outcomes among these stays").first).to_be_visible()
    go_to(page, "Patient map")
    expect(page.locator(CHARTS)).to_contain_text("Yes (20)")
    go_to(page, "Similar patients")
    page.get_by_role("tab", name="What happened").click()
    expect(page.get_by_role("tabpanel").locator("tbody tr > :nth-child(2)")).to_contain_text(["5000"] * 10)

    card = load_model(Workspace.open(home), "first").card
    assert (card.cohort, len(card.history)) == ("ward", 2)


def test_chosen_files_are_imported_and_their_copies_removed(serve, page, settle, tiny_p12, tmp_path, home):
    archive = shutil.make_archive(tmp_path / "set-a", "gztar", tiny_p12, "set-a")
    page.goto(f"{serve()}/Data")
    page.get_by_role("tab", name="Import your own").click()
    settle(page)
    page.locator("input[type=file]").first.set_input_files([archive, tiny_p12 / "Outcomes-a.txt"])
    settle(page)
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Name of the new cohort").fill("ward")
    settle(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Import ward: finished")).to_be_visible()
    expect(page.get_by_text("20 of 80 (25.0%) died in hospital")).to_be_visible()
    assert not list(home.rglob("set-a*"))


def test_the_download_button_fetches_from_a_local_mirror(serve, page, real_data, home):
    handler = partial(SimpleHTTPRequestHandler, directory=real_data / "nhds")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        env = {"TEE4EHR_MIRROR": f"http://127.0.0.1:{mirror.server_port}", "no_proxy": "127.0.0.1"}
        page.goto(f"{serve(env=env)}/Data?tab=download-public-data")
        page.get_by_role("button", name="Download nhds").click()
        expect(page.get_by_role("link", name="Choose it on the Drift page")).to_be_visible()
        mirror.shutdown()
    assert downloaded(Workspace.open(home), "nhds")
