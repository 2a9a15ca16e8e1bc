import subprocess
import sys

from playwright.sync_api import expect

from tee4ehr.locations import app_folder


def test_the_wheel_serves_the_demo_outside_the_checkout(serve, page, tmp_path):
    target, env = tmp_path / "site", {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=app_folder(),
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", target, wheel], check=True)
    # Only the wheel's copy says this, so the checkout can't answer in its place.
    with (target / "tee4ehr/_app/app.py").open("a", encoding="utf-8") as script:
        script.write("\nimport streamlit\nstreamlit.text('From the wheel')\n")

    page.goto(serve(launcher=[sys.executable, target / "bin/tee4ehr", "app", "--port"], env=env))
    expect(page.get_by_text("From the wheel")).to_be_visible()
    expect(page.get_by_test_id("stSidebarNav")).to_have_count(0)  # so its config.toml was read
    page.get_by_role("link", name="See it on the map").click()
    expect(page.locator(".js-plotly-plot")).to_be_visible()
