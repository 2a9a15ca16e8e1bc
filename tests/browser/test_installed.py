"""The package as users install it, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

from playwright.sync_api import expect

from tee4ehr.locations import app_folder


def run(*words, **settings):
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, **settings).stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=app_folder())
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of a repository that holds the working tree, so that it doesn't matter what is committed."""
    shutil.copytree(app_folder(), folder, ignore=shutil.ignore_patterns(".git", ".venv*", "*_cache"))
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *step)
    return f"git+{folder.as_uri()}"


def install(source, target):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-compile"]
    run(*pip, "--no-build-isolation", "--target", target, source)
    return target


def test_the_wheel_and_a_git_url_install_the_same_app_which_serves_and_trains(
    serve, page, tiny_p12, tmp_path
):
    def files(site):
        found = (file for package in ("tee4ehr", "drift") for file in (site / package).rglob("*"))
        return {file.relative_to(site) for file in found}

    target = install(wheel(tmp_path / "wheel"), tmp_path / "site")
    assert files(target) == files(install(git_url(tmp_path / "clone"), tmp_path / "from-git"))
    env = {"PYTHONPATH": str(target)}
    # Only the installed copy says this, so the checkout can't answer in its place.
    with (target / "tee4ehr/_app/app.py").open("a", encoding="utf-8") as script:
        script.write("\nimport streamlit\nstreamlit.text('As installed')\n")

    program = [sys.executable, target / "bin/tee4ehr"]
    page.goto(serve(launcher=[*program, "app", "--port"], env=env))
    expect(page.get_by_text("As installed")).to_be_visible()
    expect(page.get_by_test_id("stSidebarNav")).to_have_count(0)  # so its config.toml was read
    page.get_by_role("link", name="See the map").click()
    expect(page.locator(".js-plotly-plot")).to_be_visible()

    outside = {"cwd": tmp_path, "env": os.environ | env}
    run(*program, "import", tiny_p12, "--name", "tiny", **outside)
    trained = run(*program, "train", "tiny", "--name", "tiny", "--epochs", 1, "--json", **outside)
    assert len(json.loads(trained)["history"]) == 1
